import pytest

import agdsl
from agdsl.errors import GrammarError

GRAMMAR = """\
tokens words
output Listed
Line -> Listed | Other
Listed -> spellings("words.txt")
Other -> . except Listed
"""


@pytest.fixture
def grammar(tmp_path):
    (tmp_path / "words.txt").write_text("Dr.\ngarcia\ndoña\nm.a\no'\n", "utf-8")
    (tmp_path / "own.ag").write_text(GRAMMAR)
    return tmp_path / "own.ag"


def test_case_accents_and_a_closing_stop_may_be_added(grammar, tmp_path):
    held = ["dr", "DR.", "García", "GARCIA", "Doña", "M.A.", "O’"]
    others = ["d.r.", "dona", "ma", "o", "drs"]
    run = agdsl.fit(grammar, held + others, sweeps=2, quiet=True)
    assert [a.text for a in run.analyses if a.spans] == held

    run.save(tmp_path / "model.npz")
    (tmp_path / "words.txt").unlink()
    parsed = agdsl.load_model(tmp_path / "model.npz").parse(["gArcía.", "garcias", *held])
    assert [a.text for a in parsed if a.spans] == ["gArcía.", *held]


def test_a_line_of_several_words_is_refused(grammar, tmp_path):
    (tmp_path / "words.txt").write_text("dr\nvice admiral\n")
    with pytest.raises(GrammarError, match="'vice admiral' in words.txt is several words"):
        agdsl.load(grammar)
