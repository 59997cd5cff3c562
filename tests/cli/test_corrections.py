"""`agc resume --known`"""

import json

import pytest

import agdsl
from tests.support.cli import agc
from tests.support.runs import Watcher, fit, write
from tests.training.test_known import LINES, clipped, share_right


@pytest.fixture
def run(tmp_path):
    fit(LINES, sweeps=30, init="incremental", out=tmp_path / "run")
    return tmp_path / "run"


def test_corrections_teach_the_other_rows_in_a_few_sweeps(run, tmp_path):
    known = write(tmp_path / "known", list(map(clipped, LINES[:30])))
    status, out, err = agc("resume", run, "--known", known)
    assert status == 0 and "2 chains of 6 sweeps" in err and "Cross-validated on 30" in err
    assert out.splitlines()[:30] == list(map(clipped, LINES[:30]))
    assert share_right(out.splitlines(), LINES) > 0.95
    assert share_right(agdsl.load_model(run / "model.npz").parse(LINES), LINES) > 0.95
    assert agc("resume", run).out == out


def test_later_corrections_add_to_earlier_ones_and_replace_them(run, tmp_path):
    agdsl.resume(run, known=write(tmp_path / "first", list(map(clipped, LINES[:10]))))
    changed = " ".join(LINES[0].replace(" ", ""))
    second = write(tmp_path / "second", [changed, *map(clipped, LINES[10:20]), "zebra s"])
    for _ in range(2):  # The same file again adds nothing.
        again = agdsl.resume(run, known=second)
        assert list(map(str, again.analyses[:20])) == [changed, *map(clipped, LINES[1:20])]
        assert len(again.analyses) == len(LINES) and again.cross_validation.items == 21
        assert again.options.sweeps == 6


def test_a_fault_in_the_corrections_leaves_the_run_as_it_was(run, tmp_path):
    before = {file.name: file.read_bytes() for file in run.iterdir()}
    status, _, err = agc("resume", run, "--known", write(tmp_path / "known", ["the/Noun"]))
    assert status == 1 and "known:1: 'Noun' is not an output" in err
    status, _, err = agc("resume", run, "--known", run / "lexicon.tsv")
    assert status == 1 and "would be overwritten" in err
    assert before == {file.name: file.read_bytes() for file in run.iterdir()}


def test_an_interrupted_correction_goes_on(run, tmp_path):
    def interrupt(note):
        if "chains of" in note:
            raise KeyboardInterrupt

    known, progress = write(tmp_path / "known", list(map(clipped, LINES[:10]))), Watcher()
    fit(LINES, sweeps=30, init="incremental", out=tmp_path / "other")
    wanted, progress.note = agdsl.resume(tmp_path / "other", known=known).analyses, interrupt
    with pytest.raises(KeyboardInterrupt):
        agdsl.resume(run, known=known, progress=progress)
    assert "is unfinished" in agc("resume", run, "--known", known).err
    assert agdsl.resume(run).analyses == wanted


def test_the_report_plots_how_often_probable_spans_are_right(run, tmp_path):
    known = write(tmp_path / "known", LINES[:8])
    gold = write(tmp_path / "gold", list(map(clipped, LINES)))
    corrected = agdsl.resume(run, known=known, gold=gold)
    judged = {}
    for row, line in zip("".join(corrected.text("jsonl")).splitlines()[8:], LINES[8:], strict=True):
        units = clipped(line).split()
        wanted = {(len("".join(units[:n])), len(unit)) for n, unit in enumerate(units)}
        for _, start, end, probability in json.loads(row)["spans"]:
            judged.setdefault(round(probability * 10), []).append((start, end - start) in wanted)
    bins = agdsl.load_model(run).scores.calibration
    counts = [len(judged[step]) for step in sorted(judged)]
    assert [each.spans for each in bins] == pytest.approx(counts, abs=2)  # The rows are rounded.
    assert bins[-1].right == pytest.approx(sum(judged[max(judged)]) / counts[-1], abs=0.01)
    assert bins[-1].right < 0.95
    page = (run / "report.html").read_text()
    assert "Share of spans that are right" in page and "Cross-validated on 8" in page


@pytest.mark.parametrize("more", [["--known-weight", 1], ["--known-weight", 3]])
def test_a_known_word_that_the_list_lacks_joins_the_data(more, tmp_path):
    words = write(tmp_path / "words", ["walking", "talked"])
    known, folder = write(tmp_path / "known", ["jump ing"]), tmp_path / "run"
    status, out, err = agc(
        "run", "morphology/affixes", words, "--known", known, "--out", folder, *more
    )
    assert status == 0 and "1 more joined it" in err and len(out.splitlines()) == 2
    assert agc("resume", folder, "--known", write(known, ["leap ed"])).status == 0
    assert agc("parse", folder, words).status == 0
