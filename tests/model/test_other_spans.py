"""`--spans` after training, for a run's folder and for a bare model."""

import pytest

import agdsl
from tests.corpus.test_interlinear import MORPHS, glossed, raw
from tests.support.cli import agc
from tests.support.runs import fit, sentences, write

LINES = glossed(60)


def test_fewer_outputs_keep_their_analyses(tmp_path):
    known = write(tmp_path / "known", LINES[:20])
    run = fit(raw(LINES), MORPHS, known=known, out=tmp_path / "run", sweeps=20)
    both = "".join(run.text()).splitlines()
    words = agc("resume", tmp_path / "run", "--spans", "Word", "--format", "plain").out
    assert words.splitlines() == [line.replace("-", "") for line in both]
    morphs = agdsl.load_model(tmp_path / "run" / "model.npz").parse(raw(LINES), spans="Morph")
    assert agdsl.evaluate(list(morphs), [x.replace("-", " ") for x in LINES])["token"].f > 0.9


def test_inner_outputs_are_found_after_training(tmp_path):
    """The words are known, and the morphs were never counted."""
    known = write(tmp_path / "known", [line.replace("-", "") for line in LINES])
    fit(raw(LINES), MORPHS, known=known, out=tmp_path / "run", sweeps=40, chains=4)
    before = (tmp_path / "run" / "training-data.npz").read_bytes()
    data = write(tmp_path / "data", raw(LINES))
    for command in (["resume", tmp_path / "run"], ["parse", tmp_path / "run", data]):
        lines = agc(*command, "--format", "interlinear").out.splitlines()
        assert agdsl.evaluate(lines, LINES)["word_token"].f > 0.95
        rows = agc(*command, "--spans", "Morph", "--format", "labelled").out.split()
        assert all(unit.endswith("/Morph") for unit in rows) and len(rows) >= 3 * len(LINES)
    assert (tmp_path / "run" / "training-data.npz").read_bytes() == before


def test_outer_outputs_hold_the_inner_ones():
    grammar = "output Word\nS -> Run+\nadapt Run -> Word+\nadapt Word -> .+"
    lines = [*sentences(60), *["the big dog"] * 40]
    run = fit(lines, grammar, sweeps=30)
    for rows in (run.with_spans("Run").analyses, run.parse(lines, spans="Run")):
        assert {span.label for row in rows for span in row.spans} == {"Run"}
        assert str(rows[-1]) == "thebigdog"


def test_documents_and_a_wrong_name():
    grammar = (
        "output T\nindex k = 1..2\nS[doc] -> C[doc]+\nC[doc] -> T[k]\nadapt T[k] -> W+\nW -> ."
    )
    run = fit(sentences(20), grammar)
    assert run.parse(["thedog"], spans="W")[0].units == list("thedog")
    with pytest.raises(agdsl.AgdslError, match="no nonterminal 'V'"):
        run.parse(["thedog"], spans="V")
