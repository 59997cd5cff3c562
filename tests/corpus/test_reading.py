import numpy as np
import pytest

from agdsl import text
from agdsl.corpus import building
from agdsl.corpus.items import UNCROSSED
from agdsl.corpus.reading import Reader, ReadOptions
from agdsl.errors import DataError, OptionError
from agdsl.options import Options
from tests.support.corpus import analyses_of, item_texts, read, written

DOCUMENTS = {"input": "documents", "tokens": "words", "lowercase": True}


def row_items(corpus):
    rows = corpus.rows
    return [items.tolist() for items in np.split(rows.items, rows.item_offsets[1:-1])]


def reader_of(corpus):
    return Reader(corpus.options, corpus.vocabulary, corpus.stop_words)


def breaks(corpus):
    return np.flatnonzero(corpus.edges == UNCROSSED).tolist()


def test_rows_follow_lines(tmp_path):
    corpus = read(written(tmp_path, "data", "a b\n\n \nab\nc"))
    assert item_texts(corpus) == ["a b", "a b", "c"]
    assert row_items(corpus) == [[0], [], [], [1], [2]]
    assert corpus.items.documents.tolist() == [0, 1, 2]
    assert corpus.place(2).endswith("data:5")


def test_spaces_reach_the_model_only_when_kept():
    for source in (["ab c d"], [list("ab c d")]):
        assert read(source).items.known is None
        assert item_texts(read(source)) == ["a b c d"]
        assert breaks(read(source, keep_spaces=True)) == [2, 3]
    assert breaks(read([" a ", "b c"], keep_spaces=True)) == [2]


def test_lists_of_symbols_are_not_cut_again():
    assert item_texts(read([["ng", "a"], "nga", None])) == ["ng a", "n g a"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([], "it is empty"),
        (["", " "], "it is empty"),
        (["a", 3], "<data>:2: an item is a string"),
        (b"abc", "not bytes"),
        ([{"text": "a"}], "<data>:1"),
    ],
)
def test_faulty_python_data(source, message):
    with pytest.raises(DataError, match=message):
        read(source)


def test_rare_symbols_become_gaps_but_keep_their_spelling():
    corpus = read(["AbX", "aB"], lowercase=True, min_count=2)
    assert item_texts(corpus) == ["a b ?", "a b"]
    assert analyses_of(corpus, [("W", 0, 2)]).lines() == ["Ab X", "aB"]


def test_long_items_are_refused(monkeypatch):
    monkeypatch.setattr(building, "MAX_ITEM", 3)
    for kind in ("lines", "text"):
        with pytest.raises(
            DataError, match="<data>:2: this item has 4 symbols, and the limit is 3"
        ):
            read(["abc", "abcd"], input=kind)


def test_running_text_has_an_item_for_each_distinct_word():
    corpus = read(["Don't walk, 2 WALK.", "", "walk"], input="text", lowercase=True)
    assert item_texts(corpus) == ["d o n ' t", "w a l k"]
    assert row_items(corpus)[0] == [0, 1, 1]


def test_groups_keep_their_own_words():
    rows = [{"t": "ab ab", "g": "é"}, {"t": "ab", "g": "y"}, {"t": "c ab", "g": "e\u0301 "}]
    corpus = read(rows, input="text", column="t", group="g")
    assert item_texts(corpus) == ["a b", "a b", "c"]
    assert corpus.items.documents.tolist() == [0, 1, 0]


def test_documents_lose_stop_words_punctuation_and_rare_words():
    texts = ["The Bank of England, bank zebra England bank", "Of the!", "bank"]
    corpus = read(texts, **DOCUMENTS, min_count=2)
    assert item_texts(corpus) == ["bank england bank england bank", "bank"]
    assert breaks(corpus) == [1, 2, 3]
    assert len(corpus.rows) == 3
    assert read(texts, **DOCUMENTS, close_gaps=True).items.known is None


def test_short_runs_of_stop_words_can_stay_inside():
    texts = ["the bank of england, of kings out of the way of", "men of the sea of.", "x of", "y"]
    corpus = read(texts, **DOCUMENTS, inner_stop_words=2)
    assert item_texts(corpus) == ["bank (of) england kings way", "men (of) (the) sea", "x", "y"]
    assert breaks(corpus) == [3, 4]


def test_other_stop_words(tmp_path):
    path = written(tmp_path, "stop", "# Mine\r\nDer, die\r\n")
    assert item_texts(read(["der the Hund"], **DOCUMENTS, stop_words=path)) == ["the hund"]
    assert item_texts(read(["the, dog"], **DOCUMENTS, stop_words="none")) == ["the dog"]
    assert item_texts(read(["so, dog."], **DOCUMENTS, token_pattern=",")) == [", dog"]
    with pytest.raises(DataError, match="takes english, none or"):
        read(["a"], **DOCUMENTS, stop_words="german")


def test_a_folder_holds_a_document_to_a_file(tmp_path):
    for name, content in {"b.txt": "cats\ndogs", "a/z": "mice", "c": "", ".git/x": "\0"}.items():
        written(tmp_path, name, content)
    corpus = read(tmp_path, **DOCUMENTS)
    assert item_texts(corpus) == ["mice", "cats dogs"]
    assert corpus.rows.names == ["a/z", "b.txt", "c"]
    assert corpus.place(1) == str(tmp_path / "b.txt")
    with pytest.raises(DataError, match="only as documents"):
        read(tmp_path)


def test_without_leaves_rows_unanalysed():
    corpus = read(["ab", "c d", "ef"], keep_spaces=True).without([0])
    assert (item_texts(corpus), breaks(corpus)) == (["c d", "e f"], [1])
    assert analyses_of(corpus, [], [("W", 0, 1)]).lines() == ["ab", "c d", "e f"]
    assert corpus.place(1) == "<data>:3"


def test_new_data_follows_an_earlier_corpus():
    first = read([{"t": "ab", "g": "x"}, {"t": "b", "g": "y"}], column="t", group="g")
    both = read([{"t": "ca", "g": "z"}, {"t": "ab", "g": "x"}], first, column="t", group="g")
    assert both.vocabulary == ("", "a", "b", "c")
    assert item_texts(both) == ["a b", "b", "c a", "a b"]
    assert both.items.documents.tolist() == [0, 1, 2, 0]
    assert both.rows.items.tolist() == [2, 3]
    with pytest.raises(OptionError, match="cut into symbols as the model's was"):
        read(["a"], first, tokens="words")


def test_a_word_of_the_earlier_list_is_still_one_item():
    both = read(["c", "ab"], read(["ab", "b"], input="wordlist"), input="wordlist")
    assert item_texts(both) == ["a b", "b", "c"]
    assert both.rows.items.tolist() == [2, 0]


def test_streams_keep_the_trained_vocabulary(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "_BLOCK_BYTES", 4)
    trained, path = read(["ab"]), written(tmp_path, "new", "bxa\n\n\n\n\nyyb\n")
    chunks = list(reader_of(trained).chunks(path))
    assert [chunk.unseen for chunk in chunks] == [("x",), (), ("y",)]
    assert [item_texts(chunk) for chunk in chunks] == [["b x a"], [], ["y y b"]]
    assert chunks[2].items.documents.tolist() == [0]
    assert [analysis.line for chunk in chunks for analysis in analyses_of(chunk)] == [*range(1, 7)]


def test_a_stream_drops_what_training_would_have():
    trained = read(["aab"], min_count=2)
    (chunk,) = reader_of(trained).chunks(["abbbcc"])
    assert item_texts(chunk) == ["a ? ? ? ? ?"]


def test_a_group_is_one_document_of_one_chunk(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "_BLOCK_BYTES", 4)
    path = written(tmp_path, "new", "t,g\nab,x\nb,y\na,x\n")
    (chunk,) = reader_of(read(["ab"])).chunks(path, column="t", group="g")
    assert (chunk.items.documents.tolist(), chunk.groups) == ([0, 1, 0], {"x": 0, "y": 1})


@pytest.mark.parametrize(
    ("rows", "kind", "counts"),
    [
        (["3 ab", "", "1,200 b", "4 ab"], "wordlist", [7, 1200]),
        (["ab", "b", "ab"], "wordlist", [1, 1]),
        (["ab, b ab", "ab"], "text", [3, 1]),
        (["ab", "ab"], "lines", [1, 1]),
    ],
)
def test_item_counts(rows, kind, counts):
    assert read(rows, input=kind).item_counts.tolist() == counts


def test_options_override_declarations():
    assert ReadOptions.of(Options(), "text", "chars", "x").token_pattern == "x"
    options = ReadOptions.of(Options(tokens="words", column="c"), "text", "chars", "x")
    assert (options.tokens, options.token_pattern, options.column) == ("words", None, "c")
    assert options.for_new_data(encoding="cp1252", input=None) == ReadOptions(
        "text", "words", encoding="cp1252"
    )
