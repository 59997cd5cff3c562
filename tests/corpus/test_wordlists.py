import pytest

from agdsl import text
from agdsl.corpus.reading import ReadOptions
from agdsl.corpus.sources.rows import merged, row_blocks
from agdsl.errors import DataError
from tests.support.corpus import analyses_of, item_texts, read, written


@pytest.mark.parametrize(
    "row",
    [
        *("{w}", '"{w}"', "{w};;", "  {n} {w}", "{w}\t{n}", "{w}\xa0{n}", "{w},{n}", "{n};{w};"),
        *("{w}\t1\xa000{n}", "1\u202f00{n};{w}"),
        *('"{w}", {n}', "1,00{n} {w}", "{w} 1,00{n}", '{w},"1,00{n}"', "{w};{n},5", "{n}e-3\t{w}"),
    ],
)
def test_every_layout_gives_the_same_words(tmp_path, row):
    words = ["1990", "Ab", "", "ab", "Ab"]
    lines = [word and row.format(w=word, n=n) for n, word in enumerate(words)]
    corpus = read(written(tmp_path, "list", "\r\n".join(lines)), input="wordlist")
    assert item_texts(corpus) == ["1 9 9 0", "A b", "a b"]
    assert analyses_of(corpus).lines() == [word and f"{word}\t{word}" for word in words]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("word,count\nab,1\n", ":1: .*header.*--column"),
        ("word,count\nab,1\ncd,2\n", ":1: .*header.*--column"),
        ("Wort Anzahl\nab 1\n", ":1: .*header.*--column"),
        ("The dog ran.\nIt sat.\n", ":1: 'The dog ran.' is not one word.*--input text"),
        ("ab,V\ncd,N\n", ":1: .*--column"),
        ("ab\t1\ncd\t2\nTotal\t3\n\n", ":3: the count of 'Total' is the sum of all the others"),
        ("1 ab\ncd\n", ":2: 'cd' breaks the layout `count word`"),
        ("1 ab\ncd 2\n", ":2: .*breaks the layout"),
        ("ab\ncd\nef,2\n", ":3: .*breaks the layout `word`"),
        ("ab\ncd ef\n", ":2: .*--input text"),
        ("ab,1\ncd,V,2\n", ":2: .*breaks the layout `word,count`"),
    ],
)
def test_a_header_or_a_broken_layout_is_an_error(tmp_path, content, message):
    with pytest.raises(DataError, match=message):
        read(written(tmp_path, "list", content), input="wordlist")


def test_phones_may_be_spaced():
    assert item_texts(read(["AA R\t3", "D UW\t1"], input="wordlist", tokens="words")) == [
        "AA R",
        "D UW",
    ]


def test_the_least_count_is_over_distinct_words():
    corpus = read(["9 ax", "9 ax", "1 ab", "1 b"], input="wordlist", min_count=2)
    assert item_texts(corpus) == ["a ?", "a b", "b"]


def test_a_total_is_known_by_its_sum_and_not_by_its_name(tmp_path):
    with pytest.raises(DataError, match=":3: the count of 'Yhteensä'"):
        read(written(tmp_path, "list", "ab,30\ncd,12\nYhteensä,42\n"), input="wordlist")
    for words in ("word\nTotal\n", "ab 2\nTotal 1\n"):
        assert len(read(written(tmp_path, "list", words), input="wordlist").items) == 2


@pytest.mark.parametrize(
    ("count", "value"), [("1,200", 1200), ("1.200,0", 1200), ("1'200.6", 1201), ("2,5e3", 2500)]
)
def test_counts_as_people_write_them(count, value):
    assert read([f"ab\t{count}"], input="wordlist").item_counts.tolist() == [value]


@pytest.fixture(params=[1, 7, 1 << 18])
def listed(request, tmp_path, monkeypatch):
    """Reads a list in blocks of several sizes."""
    monkeypatch.setattr(text, "_BLOCK_BYTES", request.param)
    monkeypatch.setattr("agdsl.corpus.sources.wordlists._SAMPLE_LINES", 2)

    def words_and_counts(content):
        path = written(tmp_path, "list", content)
        block = merged(row_blocks(path, ReadOptions(input="wordlist")))
        return list(zip(block.rows, block.counts, strict=True))

    return words_and_counts


@pytest.mark.parametrize(
    ("content", "wanted"),
    [
        ("of 1029.391\nwalk 512.250\n", [("of", 1029.391), ("walk", 512.25)]),
        ("a 2\nb 3\nc 5.250\n\nd 0.5", [("a", 2), ("b", 3), ("c", 5.25), ("", 0), ("d", 0.5)]),
        ("a;1,029\nb;2,000\nc;3,5\n", [("a", 1.029), ("b", 2), ("c", 3.5)]),
        ("a 1.029\nb 7\nc 1.000.000\n", [("a", 1029), ("b", 7), ("c", 1e6)]),
        ("\n1990 12\nab 3\n", [("", 0), ("1990", 12), ("ab", 3)]),
    ],
)
def test_counts_have_one_reading_wherever_blocks_end(listed, content, wanted):
    assert listed(content) == wanted


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a 30\nb 20\nc 9.743\n", ":3: the count '9.743' may be thousands"),
        ("a 3\nb 2000\nc 4\nd 9,743\n", ":4: the count '9,743' may be thousands"),
        ("a 1.5\nb 2\nc 2,5\n", ":3: the count '2,5' .* '1.5' on line 1"),
    ],
)
def test_doubtful_counts_are_refused_wherever_blocks_end(listed, content, message):
    with pytest.raises(DataError, match=message):
        listed(content)
