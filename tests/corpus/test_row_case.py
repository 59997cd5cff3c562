import pytest

from agdsl.corpus.reading import read_corpus
from agdsl.corpus.settings import ReadOptions

ROWS = {
    "ANA CRUZ": "ana cruz",
    "Ana Cruz": "ana cruz",
    "CRUZ Ana M": "CRUZ ana m",
    "ÉLUARD, Paul": "ÉLUARD , paul",
    "Mr. JOHN SMITH Jr.": "mr. john smith jr.",
    "Miss ANN LEE": "miss ann lee",
    "JOHN McDONALD": "john mcdonald",
}


def symbols(rows, **options):
    corpus = read_corpus(rows, ReadOptions("lines", "words", ",", row_case=True, **options))
    words = [corpus.vocabulary[symbol] for symbol in corpus.items.symbols]
    offsets = corpus.items.offsets
    return [" ".join(words[a:b]) for a, b in zip(offsets, offsets[1:], strict=False)]


@pytest.mark.parametrize("row", [str, lambda text: text.replace(",", " ,").split()])
def test_only_capitals_that_stand_out_stay(row):
    assert symbols(list(map(row, ROWS))) == list(ROWS.values())


def test_lowercase_folds_those_too():
    assert symbols(["CRUZ Ana"], lowercase=True) == ["cruz ana"]


def test_a_known_analysis_matches_a_row_in_another_case(tmp_path):
    (tmp_path / "known").write_text("Ana/First Cruz/Last\nLEE/Last Ann/First\n")
    assert len(symbols(["ANA CRUZ", "LEE Ann"], known=str(tmp_path / "known"))) == 2
