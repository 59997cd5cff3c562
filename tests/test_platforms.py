"""What Windows and macOS do otherwise, as far as Linux can imitate it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import agdsl
from agdsl.render.progress_bars import Problems, default_progress
from agdsl.shell import quoted_for_windows
from agdsl.store.archive import replacing
from tests.support.cli import agc
from tests.support.runs import WORDS, fit, sentences, write

ROOT = Path(__file__).parents[1]
LIKE_WINDOWS = [
    sys.executable,
    "-X",
    "warn_default_encoding",
    ROOT / "tests/support/like_windows.py",
]
needs_proc = pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="needs Linux's /proc")

RUN = "run words.ag data.txt --sweeps 30 --chains 2"
EXACT = f"{RUN} --out run --samples run/samples.jsonl --gold data.txt"
STREAM = f"{RUN} --method stream --out big"
COMPARE = "compare words.ag --data data.txt --seeds 2 --sweeps 5 --out study"
COMMANDS = [
    *(EXACT, f"{EXACT} --force", f"{EXACT} --force ^C", "resume run", "resume run --sweeps 40"),
    *("resume run --known known.txt", "report run", "parse run data.txt", "lexicon run"),
    *(f"{STREAM} ^C", "resume big", "resume big", f"{STREAM} --from big --force"),
    *(f"{RUN} --out big --force", f"{RUN} --samples samples.jsonl", "check words.ag data.txt"),
    *("fmt untidy.ag", "new mine", COMPARE, COMPARE),
]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(os.path.abspath, [ROOT, *sys.path])))
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "words.ag", WORDS)
    write(tmp_path / "untidy.ag", 'S   ->   "狐"')
    write(tmp_path / "data.txt", [*sentences(60), "狐 狸"])
    write(tmp_path / "known.txt", ["狐 狸"])


@needs_proc
def test_the_main_commands_need_nothing_that_windows_lacks():
    write(Path("commands.json"), json.dumps([command.split() for command in COMMANDS]))
    process = subprocess.run([*LIKE_WINDOWS, "commands.json"], capture_output=True)
    assert process.returncode == 0, process.stderr.decode()
    outcomes = json.loads(process.stdout)
    for command, (status, _, err) in zip(COMMANDS, outcomes, strict=True):
        assert status == (130 if command.endswith("^C") else 0), f"{command}: {err}"
    assert outcomes[0][1] == outcomes[COMMANDS.index("resume run")][1] == agc(*RUN.split()).out
    assert Path("untidy.ag").read_bytes() == 'S -> "狐"\n'.encode()
    assert not [*Path().rglob("*.partial"), *Path().rglob("checkpoints")]


@needs_proc
def test_results_and_messages_are_utf8_and_results_end_in_line_feeds():
    process = subprocess.run([*LIKE_WINDOWS, "-", "show", "untidy.ag"], capture_output=True)
    assert process.stdout == Path("untidy.ag").read_bytes() + b"\n"
    process = subprocess.run([*LIKE_WINDOWS, "-", "show", "狐.ag"], capture_output=True)
    assert process.returncode == 1 and "狐.ag" in process.stderr.decode()


@needs_proc
def test_a_closed_pipe_is_no_error():
    reading, writing = os.pipe()
    os.close(reading)
    process = subprocess.run([*LIKE_WINDOWS, "-", "list"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (process.returncode, process.stderr) == (0, b"")


def test_a_file_that_is_open_for_a_moment_is_replaced_after_it(monkeypatch):
    refusals, replace = [PermissionError(), PermissionError()], Path.replace

    def busy_at_first(source, target):
        if refusals:
            raise refusals.pop()
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", busy_at_first)
    with replacing(Path("data.txt")) as file:
        file.write(b"new")
    assert Path("data.txt").read_bytes() == b"new"


@pytest.mark.parametrize("samples", ["run/Model.npz", "RUN/Checkpoints/samples"])
def test_samples_cannot_be_a_runs_own_file_in_another_case(samples):
    with pytest.raises(agdsl.OptionError, match="which --out writes too"):
        fit(out="run", samples=samples)


def test_a_program_without_a_console_can_train(monkeypatch):
    monkeypatch.setattr(sys, "stderr", None)
    assert type(default_progress(quiet=False)) is Problems


@pytest.mark.parametrize(
    ("word", "typed"),
    [
        (r"C:\runs\café", r"C:\runs\café"),
        ("my run\\", r'"my run\\"'),
        ("R&D", '"R&D"'),
        (r"a\"b", r'"a\\\"b"'),
        ("", '""'),
    ],
)
def test_a_word_is_quoted_as_windows_reads_it(word, typed):
    assert quoted_for_windows(word) == typed
