"""What 0.2.0 stored opens whole.

runs-format-2.zip is never written again. It holds the folders that 0.2.0 wrote for 2 chains of 4
sweeps, with what each run printed and what its model made of the same data, and two of those runs
interrupted. They have known analyses, a dictionary, gold, counts, topics and streams.
"""

import json
import zipfile
from pathlib import Path

import pytest

import agdsl
from tests.support.cli import agc

DATA = {
    "words": "zh.txt",
    "morphs": "words.txt",
    "topics": "news.txt",
    "stream": "zh.txt",
    "stream-of-gold": "zh.txt",
}


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    zipfile.ZipFile(Path(__file__).with_name("runs-format-2.zip")).extractall(tmp_path)
    monkeypatch.chdir(tmp_path)


def rows(text):
    """Another type of processor may round a probability otherwise."""
    records = map(json.loads, text.splitlines())
    return [(row["symbols"], [span[:3] for span in row["spans"]]) for row in records]


@pytest.mark.parametrize("name", DATA)
def test_a_run_and_its_model_answer_as_they_did(name):
    folder = Path("finished", name)
    printed, parsed = (
        Path(f"{folder}.{kind}").read_text("utf-8") for kind in ("printed", "parsed")
    )
    assert rows(agc("resume", folder, "--format", "jsonl").out) == rows(printed)
    agdsl.load_model(folder / "model.npz").save("again.npz")
    for model in (folder, "again.npz"):
        assert rows(agc("parse", model, DATA[name], "--format", "jsonl").out) == rows(parsed)


@pytest.mark.parametrize("name", ["words", "stream"])
def test_an_unfinished_run_ends_as_it_would_have(name):
    status, out, _ = agc("resume", Path("unfinished", name), "--format", "jsonl")
    assert status == 0 and rows(out) == rows(Path("finished", f"{name}.printed").read_text("utf-8"))


def test_its_model_takes_a_dictionary_beside_its_own():
    model = agdsl.load_model("finished/words/model.npz").with_dictionary({"河边": 0})
    assert model.parse(["狐狸去河边"])[0].units[-2:] == ["河", "边"]
