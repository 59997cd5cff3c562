"""What 0.1.0 stored opens whole.

runs-format-1.zip is never written again. It holds the folders that 0.1.0 wrote for 2 chains of 8
sweeps of each method, and for the same runs interrupted after 5 sweeps of the second chain. The
`mh` run also has a skipped item, a known analysis and --samples.
"""

import json
import shutil
import zipfile
from pathlib import Path

import pytest

import agdsl
from tests.support.cli import agc

METHODS = ["mh", "gibbs", "em", "vb", "documents"]


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    zipfile.ZipFile(Path(__file__).with_name("runs-format-1.zip")).extractall(tmp_path)
    monkeypatch.chdir(tmp_path)


def spans(text):
    return [json.loads(row)["spans"] for row in text.splitlines()]


@pytest.mark.parametrize("name", [*METHODS, "trees"])
def test_a_model_file_is_still_its_whole_run(name):
    shutil.copy(f"finished/{name}/model.npz", "alone.npz")
    run, folder = agdsl.load_model("alone.npz"), Path("finished", name)
    expected = spans((folder / "analyses.jsonl").read_text())
    assert spans("".join(run.text("jsonl"))) == expected
    assert "".join(run.rules.text("\t")) == (folder / "rules.tsv").read_text()
    assert spans(agc("resume", folder, "--format", "jsonl").out) == expected
    assert agc("report", "alone.npz", "--out", "report.html").status == 0
    line = "a b" if name == "documents" else "ba"
    assert "".join(run.parse([line])[0].symbols) == line.replace(" ", "")
    further = agdsl.fit(run.grammar, [line], from_="alone.npz", sweeps=2, chains=1)
    assert len(further.setup.corpus.items) == len(run.setup.corpus.items) + 1


@pytest.mark.parametrize("name", METHODS)
def test_finished_and_unfinished_runs_go_on(name):
    whole, cut = Path("finished", name), Path("unfinished", name)
    old_trace = agdsl.load_model(whole).trace
    old_samples = (whole / "samples.jsonl").read_text().splitlines() if name == "mh" else []
    extended, resumed = agdsl.resume(whole, sweeps=10), agdsl.resume(cut, sweeps=10)
    for folder, run in ((whole, extended), (cut, resumed)):
        assert [state.sweeps for state in run.states] == [10, 10]
        assert list(run.trace["log_probability"][:8]) == list(old_trace["log_probability"][:8])
        assert agdsl.load_model(folder).analyses == run.analyses
        assert (folder / "training-data.npz").exists() and not (folder / "checkpoints").exists()
        if old_samples:
            samples = (folder / "samples.jsonl").read_text().splitlines()
            assert samples[:20] == old_samples[:20] and len(samples) == 2 * 6 * 5
            assert run.analyses[-1].units == ["ab", "c", "ab"]
    if name in ("em", "vb"):
        assert extended.rules["probability"] == pytest.approx(resumed.rules["probability"])
