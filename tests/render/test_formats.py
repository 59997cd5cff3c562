import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agdsl.analysis import analyses as analyses_module
from agdsl.analysis.analyses import Span
from agdsl.corpus.annotations.analysed import composed, edges_of, spelled
from tests.support.corpus import analyses_of, annotations, read


@pytest.mark.parametrize("block", [1, 1000])
def test_the_three_formats(monkeypatch, block):
    monkeypatch.setattr(analyses_module, "_BLOCK_TOKENS", block)
    spans = [("Out", 0, 3, 3), ("In", 0, 2, 2)]
    analyses = analyses_of(read(["ab/de", "", "x", ""]), spans, [("In", 0, 1)], samples=3)
    assert analyses.lines() == ["ab / de", "", "x", ""]
    assert analyses.lines("labelled") == [r"ab/Out/In \//Out de", "", "x/In", ""]
    assert analyses.lines("jsonl")[:2] == [
        '{"line": 1, "symbols": ["a","b","/","d","e"], "spans": [["Out",0,3,1.0], ["In",0,2,0.6667]]}',  # noqa: E501
        '{"line": 2, "symbols": [], "spans": []}',
    ]
    assert "".join(analyses.sample_text(1, 20)).splitlines()[1:] == [
        '{"chain": 1, "sweep": 20, "line": 3, "spans": [["In",0,1]]}'
    ]
    assert analyses[0].units == ["ab", "/", "de"]
    assert analyses[0].labels == [("Out", "In"), ("Out",), ()]
    assert analyses[-2].spans == [Span("In", 0, 1, 1.0)]
    assert analyses[:] == list(analyses)


def test_word_lists():
    corpus = read(["2 Walks", "1 walks"], input="wordlist", lowercase=True)
    analyses = analyses_of(corpus, [("Stem", 0, 4), ("Suffix", 4, 5)])
    assert analyses.lines(separator="@@ ") == ["Walks\tWalk@@ s", "walks\twalk@@ s"]
    assert analyses.lines("labelled")[0] == "Walks\tWalk/Stem s/Suffix"


def test_running_text_is_rebuilt():
    corpus = read([" Cats,  (cats) 12\t中.", "..."], input="text", lowercase=True)
    analyses = analyses_of(corpus, [("A", 0, 3), ("B", 3, 4)])
    assert analyses.lines(separator="@@ ") == [" Cat@@ s,  (cat@@ s) 12\t中.", "..."]
    assert analyses.lines("labelled")[0] == "Cat/A s/B , ( cat/A s/B ) 12 中 ."
    assert "".join(analyses[0].symbols) == " Cats,  (cats) 12\t中."
    assert analyses[0].spans[2] == Span("A", 8, 11, 1.0)


def test_documents_show_their_source_words():
    options = {"input": "documents", "tokens": "words", "lowercase": True, "inner_stop_words": 1}
    corpus = read(["In the Bank of England, cats or dogs", "the"], **options)
    analyses = analyses_of(corpus, [("T[1]", 0, 3), ("T[2]", 3, 4)])
    assert analyses.lines("labelled") == ["In the Bank_of_England/T[1] , cats/T[2] or dogs", "the"]
    assert json.loads(analyses.lines("jsonl")[0])["spans"] == [["T[1]", 2, 5, 1], ["T[2]", 6, 7, 1]]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(
        st.lists(st.text('a_/\\",A', min_size=1, max_size=3), min_size=1), min_size=1, max_size=4
    ),
    st.booleans(),
)
def test_every_format_reads_back(units, words):
    units = units if words else [list("".join(unit)) for unit in units]
    corpus = read(
        [[symbol for unit in units for symbol in unit]], tokens="words" if words else "chars"
    )
    ends = [sum(map(len, units[:count])) for count in range(len(units) + 1)]
    analyses = analyses_of(corpus, [("S[1,2]", a, b) for a, b in zip(ends, ends[1:], strict=False)])
    for name in ("plain", "labelled", "jsonl"):
        tokens = corpus.options.tokens
        (row,) = annotations(analyses.lines(name), format=name, tokens=tokens, heads="").rows
        assert row.text == spelled("".join(map("".join, units)))
        assert list(row.cuts) == edges_of(map("".join, units))
        assert [span[0] for span in row.spans] == ["S[1,2]"] * len(units) * (name != "plain")
        if words:
            assert list(map(composed, row.symbols)) == [symbol for unit in units for symbol in unit]
