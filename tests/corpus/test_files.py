"""Files as people have them, and what a run says of them."""

import pytest

from agdsl import text
from agdsl.corpus.account import account
from agdsl.corpus.reading import Reader, ReadOptions, read_corpus
from agdsl.corpus.symbols.letters import read_letters
from agdsl.errors import DataError, OptionError
from agdsl.store.corpora import corpus_from_arrays, corpus_to_arrays
from tests.support.corpus import analyses_of, item_texts, read, written

DOCUMENTS = {"input": "documents", "tokens": "words", "lowercase": True}
PREPARED = ["y uw k uh d iy t ih t", "w ih dh ax s p uw n", "hh ae v t ax k ah t"] * 3
TAGGED = "y uw ;esyll ;eword b ax ;esyll n ae ;esyll ;eword"


@pytest.mark.parametrize("block", [1, 3, 1000])
@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("one\rtwo\nthree\n", ["one\rtwo", "three"]),
        ("one\ntwo\rthree", ["one", "two\rthree"]),
        ("one\rtwo\r\rthree\r", ["one", "two", "", "three"]),
        ("one\r\r\ntwo\r\n\r\nthree\r", ["one", "two", "", "three"]),
    ],
)
def test_a_lone_carriage_return_ends_lines_only_if_nothing_else_does(
    tmp_path, monkeypatch, block, content, rows
):
    monkeypatch.setattr(text, "_BLOCK_BYTES", block)
    assert [row.text for row in analyses_of(read(written(tmp_path, "t", content)))] == rows


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"PAR1\x15\x00\x15\x9c", "this is a Parquet file"),
        (b"PK\x03\x04\x14\x00", "Excel or Word"),
        ("@UTF8\n@Begin\n*MOT:\tyou want .\n", "CHAT transcript.*flo"),
    ],
)
def test_other_formats_are_named(tmp_path, content, message):
    with pytest.raises(DataError, match=message):
        read(written(tmp_path, "t", content))


def test_linked_folders_are_read_but_not_in_circles(tmp_path):
    written(tmp_path, "docs/a", "cats")
    written(tmp_path, "other/b", "dogs")
    (tmp_path / "docs/more").symlink_to(tmp_path / "other")
    (tmp_path / "docs/up").symlink_to(tmp_path)
    (tmp_path / "other/back").symlink_to(tmp_path / "docs")
    assert read(tmp_path / "docs", **DOCUMENTS).rows.names == ["a", "more/b"]


@pytest.mark.parametrize(
    ("content", "layout"),
    [
        ('["the", "and"]', "JSON"),
        ('[\n  "the",\n  "and"\n]', "JSON"),
        ("{'the', 'and'}", "Python"),
        ("i\nme | object\n", ":2: .*Snowball"),
    ],
)
def test_a_stop_list_in_another_layout_is_refused(tmp_path, content, layout):
    with pytest.raises(DataError, match=layout):
        read(["the dog"], **DOCUMENTS, stop_words=written(tmp_path, "stop", content))


def test_documents_say_what_they_lost():
    corpus = read(["The goal https://t.co/Ab3x!", "", "goal zebra", "of"], **DOCUMENTS, min_count=2)
    assert item_texts(corpus) == ["goal", "goal"]
    assert account(corpus) == (
        "Read 4 rows (1 blank) in language en;"
        " dropped 2 stop words, 1 rare word, 1 punctuation mark, 1 link;"
        " 1 row had nothing to analyse."
    )


def test_a_run_stops_when_most_rows_come_to_nothing():
    rows = ["cats cats", "dogs", "mice"]
    with pytest.raises(DataError, match="2 of its 3 rows have nothing to analyse"):
        read(rows, **DOCUMENTS, min_count=2)
    corpus = read_corpus(rows, ReadOptions(**DOCUMENTS, min_count=2), lenient=True)
    assert (len(corpus.items), corpus.options.min_count) == (3, 1)


def test_raw_chinese_is_no_document():
    raw = ["我很高兴通过广播电台，向全国各族人民致以问候。"] * 5
    with pytest.raises(DataError, match="Segment it first"):
        read(raw, **DOCUMENTS)
    trained = read([" ".join(row) for row in raw], **DOCUMENTS)
    with pytest.raises(DataError, match="Segment it first"):
        list(Reader(trained.options, trained.vocabulary, trained.stop_words).chunks(raw))


def test_prepared_text_is_read_as_phones_unless_the_user_says_otherwise():
    corpus = read_corpus(PREPARED, ReadOptions(), tokens_given=False)
    assert item_texts(corpus) == PREPARED and "phones" in account(corpus)
    assert analyses_of(corpus, [("W", 0, 2)]).lines()[0] == "yuw kuhdiytiht"
    assert item_texts(read(PREPARED))[0].startswith("y u w")
    words = ["the dog sees a big cat", "my bird ate his old hat", "we ran to it"] * 9
    assert read_corpus(words, ReadOptions(), tokens_given=False).options.tokens == "chars"


def test_tags_are_boundaries_that_the_model_sees_only_if_kept():
    corpus = read_corpus([TAGGED], ReadOptions(), tokens_given=False)
    assert (item_texts(corpus), corpus.items.known) == (["y uw b ax n ae"], None)
    kept = read_corpus([TAGGED], ReadOptions(keep_spaces=True), tokens_given=False)
    assert analyses_of(kept).lines() == ["yuw baxnae"]
    of_lt = read_corpus([TAGGED], ReadOptions(tokens="words"), tokens_given=False)
    assert analyses_of(of_lt).lines() == ["yuwbaxnae"]
    assert item_texts(read([TAGGED])) == ["y u w b a x n a e"]


@pytest.mark.parametrize(
    "content",
    [
        "a t w i ' ng",
        "# Mine\r\na\r\nt\r\nw\r\ni\r\n'\r\nng\r\n",
        "Grapheme\tIPA\na\ta\nt\tt\n^w\tw\ni\ti\n'$\tʔ\nng\tŋ\n",
        'Mine\n\n"Grapheme"\t"IPA"\n"ng"\t"ŋ"\n"\'"\t"ʔ"\n',
        "IPA,Grapheme\na,a\nt,t\nw,w\ni,i\nʔ,'\nŋ,ng\n",
    ],
)
def test_letters_make_words_and_symbols(tmp_path, content):
    letters = read_letters(written(tmp_path, "letters", content))
    corpus = read(["ta' wi', Nga."], input="text", letters=letters)
    assert item_texts(corpus) == ["t a '", "w i '", "Ng a"]
    assert corpus_from_arrays(*corpus_to_arrays(corpus)).options.letters == letters
    assert item_texts(read(["ta' wi'"], **DOCUMENTS, letters=letters)) == ["ta' wi'"]


@pytest.mark.parametrize(
    "content",
    [
        "Grapheme\tIPA\n'\tʔ\n,\tNULL\n^\tNULL\n",
        "Grapheme\tfrequency\tmapping\n'\t3\tʔ\n,\t2\tNULL\n",
        "Grapheme\tComment\tIPA\n'\tNULL\tʔ\n,\ta pause\tNULL\n",
        "Grapheme\tCount\tPhoneme\tNote\n'\t3\tʔ\tNULL\n,\t2\tNULL\t\n",
        'Grapheme, IPA\n\', ʔ\n",", NULL\n',
    ],
)
def test_a_grapheme_with_no_sound_is_no_letter(tmp_path, content):
    letters = read_letters(written(tmp_path, "letters", content))
    assert letters == ("'",)
    assert item_texts(read(["ta', wi"], input="text", letters=letters)) == ["t a '", "w i"]


def test_a_writing_system_in_xml_is_no_list_of_letters(tmp_path):
    with pytest.raises(DataError, match="letters:1: this is XML; --letters takes"):
        read_letters(written(tmp_path, "letters", '<?xml version="1.0"?>\n<ldml/>'))


def test_a_list_that_matches_little_is_mentioned(tmp_path):
    stop_words = written(tmp_path, "stop", "der die")
    assert "none of the 2 stop words" in account(read(["a"], **DOCUMENTS, stop_words=stop_words))
    assert "1 of 2 letters occur" in account(read(["Nga"], letters=("ng", "ch")))


def test_running_text_counts_what_is_outside_its_words():
    assert account(read(["ta' wi' ta."], input="text")).startswith(
        "Read 1 row: 3 words, 2 distinct; left 3 marks and numbers outside words, led by ' ."
    )
    with pytest.raises(OptionError, match="--letters has no effect"):
        read(["a"], tokens="words", letters=("ng",))
