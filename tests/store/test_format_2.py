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


@pytest.mark.parametrize(("name", "least"), [("words", 1), ("stream", 0.9)])
def test_an_unfinished_run_ends_as_it_would_have(name, least):
    """A stream ends with today's estimate of its model, which may cut a few words otherwise."""
    status, out, _ = agc("resume", Path("unfinished", name), "--format", "jsonl")
    printed = Path("finished", f"{name}.printed").read_text("utf-8")
    assert status == 0 and [row[0] for row in rows(out)] == [row[0] for row in rows(printed)]
    assert agdsl.evaluate(out.splitlines(), printed.splitlines())["token"].f >= least


def test_a_run_that_is_read_is_the_model_that_it_shipped():
    run, model = map(agdsl.load_model, ("finished/morphs", "finished/morphs/model.npz"))
    assert run.learned.weighted.totals.tolist() == model.learned.weighted.totals.tolist()
    assert run.learned_anew(False).weighted.totals.tolist() != run.learned.weighted.totals.tolist()


def test_a_stream_that_goes_on_from_a_run_makes_the_run_s_model_anew():
    options = {"from_": "finished/morphs", "method": "stream", "sweeps": 4, "quiet": True}
    first = agdsl.fit("morphology/affixes", ["walked"], **options)
    Path("finished/morphs/model.npz").unlink()
    second = agdsl.fit("morphology/affixes", ["walked"], **options)
    assert first.learned.weighted.totals.tolist() == second.learned.weighted.totals.tolist()


def test_a_damaged_model_beside_its_run_is_named():
    Path("finished/morphs/model.npz").write_bytes(b"damaged")
    with pytest.raises(agdsl.ModelError, match=r"model\.npz is damaged; delete it"):
        agdsl.load_model("finished/morphs").parse(["walked"])


def test_its_model_takes_a_dictionary_beside_its_own():
    model = agdsl.load_model("finished/words/model.npz").with_dictionary({"河边": 0})
    assert model.parse(["狐狸去河边"])[0].units[-2:] == ["河", "边"]
