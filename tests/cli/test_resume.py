import errno
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import agdsl
from agdsl.store.archive import read_archive
from agdsl.training.run import checkpoints as store
from tests.support.cli import agc
from tests.support.runs import WORDS, Watcher, fit, sentences, without_seconds, write

ROOT = Path(__file__).parents[2]
EAGER_AGC = """
import sys, agdsl.cli, agdsl.training.run.checkpoints as store
store.CHECKPOINT_SECONDS, store.CHECKPOINT_SHARE = 0.02, 0.5
sys.exit(agdsl.cli.main())
"""


@pytest.fixture
def run(tmp_path):
    """The arguments of a run into a folder of this name, with its samples inside."""
    files = write(tmp_path / "words.ag", WORDS), write(tmp_path / "data", sentences(40))

    def arguments(name, sweeps):
        out = tmp_path / name
        options = f"--sweeps {sweeps} --burn-in 3 --thin 2 --chains 3 --jobs 2 --format jsonl"
        places = ["--out", out, "--samples", out / "samples", "--gold", files[1]]
        return ["run", *files, *options.split(), *places]

    return arguments


def assert_same_run(one, other):
    for name in ("analyses.jsonl", "lexicon.tsv", "rules.tsv", "samples"):
        assert (one / name).read_bytes() == (other / name).read_bytes(), name
    traces = [without_seconds((folder / "trace.csv").read_text()) for folder in (one, other)]
    assert traces[0] == traces[1]
    assert not (one / "checkpoints").exists()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_resumes_byte_for_byte(stop, run, tmp_path):
    command = [sys.executable, "-c", EAGER_AGC, *run("stopped", 10**9)]
    checkpoints = tmp_path / "stopped/checkpoints"
    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, text=True) as process:
        while not (checkpoints / "training-data-chain-1.npz").exists():
            assert process.poll() is None
            time.sleep(0.01)
        time.sleep(0.05)
        process.send_signal(stop)
        err = process.stderr.read()
    if stop != signal.SIGKILL:
        assert process.returncode == 128 + stop
        assert "sweeps are kept; go on with `agc resume" in err and "Traceback" not in err
    assert "unfinished" in agc(*run("stopped", 5)).err
    assert "unfinished" in agc("parse", tmp_path / "stopped", "-").err

    traces = [read_archive(path, "checkpoint")[1]["trace"] for path in checkpoints.glob("*chain*z")]
    sweeps = max(map(len, traces)) + 10
    shutil.move(tmp_path / "stopped", tmp_path / "moved")
    resumed = agc("resume", tmp_path / "moved", "--sweeps", sweeps, "--jobs", 1)
    assert resumed.out == agc(*run("whole", sweeps)).out and "token" in resumed.err
    assert_same_run(tmp_path / "moved", tmp_path / "whole")


def test_a_finished_run_goes_on_with_the_same_burn_in(run, tmp_path):
    short = agc(*run("short", 10))
    assert agc("resume", tmp_path / "short").out == short.out
    assert agc("resume", tmp_path / "short", "--sweeps", 9).status == 2
    assert agc("resume", tmp_path / "short", "--sweeps", 25).out == agc(*run("long", 25)).out
    assert_same_run(tmp_path / "short", tmp_path / "long")
    write(tmp_path / "short/samples", "my notes")
    assert agc("resume", tmp_path / "short", "--sweeps", 30).status == 1
    assert (tmp_path / "short/samples").read_text() == "my notes"
    (tmp_path / "short/samples").unlink()
    status, _, err = agc("resume", tmp_path / "short", "--sweeps", 30)
    assert status == 0 and "no more samples" in err


def test_a_full_disk_at_any_write_loses_nothing(run, tmp_path, monkeypatch):
    monkeypatch.setattr(store, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(store, "CHECKPOINT_SHARE", float("inf"))
    writes, room = [0], [float("inf")]

    def fsync(_):
        writes[0] += 1
        if writes[0] > room[0]:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fsync)
    whole, total = agc(*run("whole", 6)), writes[0]
    for allowed in (9, total // 2, total - 6, total - 5, total - 1):
        writes[0], room[0] = 0, allowed
        status, _, err = agc(*run(name := f"full{allowed}", 6))
        assert status == 1 and "No space left" in err and "agc resume" in err
        room[0] = float("inf")
        assert agc("resume", tmp_path / name).out == whole.out
        assert_same_run(tmp_path / name, tmp_path / "whole")


def test_a_run_stopped_before_its_first_sweep(tmp_path):
    def interrupt(note):
        if "3 chains" in note:
            raise KeyboardInterrupt

    fit(out=tmp_path / "old")
    options = {"from_": tmp_path / "old", "data": ["newdog"], "chains": 3}
    expected, progress = fit(**options).analyses, Watcher()
    progress.note = interrupt
    with pytest.raises(KeyboardInterrupt):
        fit(**options, out=tmp_path / "run", progress=progress)
    assert "0 of 30 sweeps are kept" in progress.warnings[0]
    shutil.rmtree(tmp_path / "old")
    assert agdsl.resume(tmp_path / "run").analyses == expected


def test_a_folder_with_no_run(tmp_path):
    status, _, err = agc("resume", tmp_path / "nothing")
    assert status == 1 and "holds no run" in err and not (tmp_path / "nothing").exists()
