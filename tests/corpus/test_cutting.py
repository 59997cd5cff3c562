"""Text is cut in bulk as it is alone, and output is the source with separators in it."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from agdsl import load
from agdsl.corpus.reading import Reader, ReadOptions, read_corpus
from agdsl.corpus.symbols import pieces, tokens
from agdsl.errors import DataError
from agdsl.render import layout
from agdsl.training.setup import declared_reading
from tests.support.corpus import analyses_of, item_texts, read, written

TRICKY = [
    *"ab1 .,'\t\r\xa0\u3000\u200b\u200c\u200d\xad\ufeffeAÅ\u212b\u0301\u0e47กำ👩ʰː˥ⁿİकि्\u0958",
    *("\u1100\u1161", "ch", "中国人民银行", "🇫🇷", "http://a.b/c"),
]
TEXTS = st.lists(st.sampled_from(TRICKY), max_size=10).map("".join)
READINGS = [
    {},
    {"lowercase": True, "keep_spaces": True},
    {"token_pattern": r"\d+|ch|^a.", "keep_spaces_at": r"(?<=\d)\s+"},
    {"token_pattern": r"(?<=a)b+|[^a中国人民银行]{2}$"},
    {"letters": ("ch", "a'")},
    {"tokens": "ipa"},
    {"tokens": "words", "token_pattern": r",|a b"},
]


def reading_of(grammar):
    return declared_reading(load(grammar), {})


def symbols_by_row(chunk):
    names = chunk.vocabulary + chunk.unseen
    symbols = [names[symbol] for symbol in chunk.items.symbols]
    return [symbols[a:b] for a, b in zip(chunk.rows.offsets, chunk.rows.offsets[1:], strict=False)]


def cut_everywhere(corpus):
    lengths = np.diff(corpus.items.offsets).tolist()
    return analyses_of(corpus, *([("S", n, n + 1) for n in range(size)] for size in lengths))


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.lists(TEXTS, min_size=1, max_size=4), st.sampled_from(READINGS))
def test_rows_are_cut_in_bulk_as_each_is_alone(rows, reading):
    options = ReadOptions(**reading)
    (chunk,) = Reader(options, ("", "a", "中", "ch"), frozenset()).chunks(rows)
    alone = [list(map(options.tokenizer.fold, options.spell(row))) for row in rows]
    assert symbols_by_row(chunk) == alone
    for row, analysis in zip(rows, analyses_of(chunk), strict=True):
        assert analysis.text == row
        shown = [tokens.without_spaces(row[start:end]) for start, end in analysis.offsets]
        assert shown == list(map(tokens.without_spaces, analysis.symbols))


@pytest.mark.parametrize("few", [0, 1000])
@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(TEXTS, min_size=1, max_size=4), st.sampled_from(READINGS[:6]))
def test_without_its_separators_the_output_is_the_input(few, rows, reading):
    rows = [row.rstrip("\r") for row in rows] + ["ab"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(layout, "_FEW_MARKS", few)
        patch.setattr(pieces, "_BATCH_CHARACTERS", few)
        lines = cut_everywhere(read(rows, input="text", **reading)).lines(separator="|")
        assert [line.replace("|", "") for line in lines] == rows
        assert lines[-1].count("|") == 1 or "token_pattern" in reading
        assume(not reading.get("keep_spaces") and "keep_spaces_at" not in reading)
        lines = cut_everywhere(read(rows, **reading)).lines(separator="|")
        assert [line.replace("|", "") for line in lines] == list(map(layout.without_spaces, rows))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(TEXTS, max_size=3), st.sampled_from([*READINGS, {"input": "text"}]), st.booleans())
def test_a_row_is_the_same_alone_and_among_others(rows, reading, cut):
    corpus = read([*rows, "ab"], **reading)
    analyses = cut_everywhere(corpus) if cut else analyses_of(corpus)
    for alone, among in zip(analyses[:], analyses, strict=True):
        assert (alone, alone.offsets) == (among, among.offsets) or not alone.symbols
        assert len(alone.units) == len(alone.labels)


def test_running_text_keeps_its_spelling():
    text = "walked\u200bhome pa\u0308a\u0308to\u0308s infor\xadmation www.a.org/b"
    corpus = read([text, "päätös"], input="text")
    assert item_texts(corpus) == [" ".join(w) for w in ("walked", "home", "päätös", "information")]
    spans = [("S", 0, 4)], [], [("S", 0, 3)], [("S", 0, 5)]
    assert analyses_of(corpus, *spans).lines(separator="|") == [
        "walk|ed\u200bhome pa\u0308a\u0308|to\u0308s infor\xad|mation www.a.org/b",
        "pää|tös",
    ]


@pytest.mark.parametrize(
    ("text", "symbols"),
    [
        ("I love New York 2019 2020年", "I love New York 2019 2020 年"),
        ("在14:30看https://example.org/a。", "在 14:30 看 https://example.org/a 。"),
        ("用C++和C#写MP3，5G", "用 C++ 和 C# 写 MP3 ， 5G"),
        ("2020-01-02发a.b@c.cn谈COVID-19", "2020-01-02 发 a.b@c.cn 谈 COVID-19"),
        ("v1.2.3版 占 3.5% 3. 5", "v1.2.3 版 占 3.5% 3 . 5"),
        ("किताबों", "कि ता बों"),
    ],
)
def test_raw_text_has_whole_words_numbers_and_codes(text, symbols):
    assert item_texts(read_corpus([text], reading_of("wordseg/text"))) == [symbols]


def test_latin_spaces_are_kept_unless_they_are_the_answers(tmp_path):
    options, rows = reading_of("wordseg/text"), ["New York 12 年 了"]
    corpus = read_corpus(rows, options)
    assert corpus.edges.tolist() == [0, 1, 1, 0, 0]
    assert analyses_of(corpus, [("W", 3, 4)]).lines(separator="|") == ["New York 12|年|了"]
    scored = read_corpus(rows, options, gold=written(tmp_path, "gold", rows[0]))
    assert item_texts(scored) == item_texts(read_corpus(["NewYork12年了"], options))
    assert scored.items.known is None and scored.options.keep_spaces_at is None


@pytest.mark.parametrize("data", ["2019 2020年", "20192020年"])
def test_real_gold_is_a_known_analysis(tmp_path, data):
    known = written(tmp_path, "known", "2019 2020 年")
    corpus = read_corpus([data], reading_of("wordseg/text").for_new_data(known=known))
    assert item_texts(corpus)[-1] == "2019 2020 年" and corpus.known_lines[-1] == 1
    assert ("cuts a symbol of its row" in corpus.known_note) == (" " not in data)


def test_no_symbol_crosses_a_kept_space(tmp_path):
    known = written(tmp_path, "known", "mac hat")
    corpus = read(["mac hat"], token_pattern="ch", keep_spaces=True, known=known)
    assert (item_texts(corpus), corpus.known_lines.tolist()) == (["m a c h a t"], [1])


def test_morphs_start_at_vowel_signs_and_non_joiners(tmp_path):
    known = written(tmp_path, "known", "किताबों\tकिताब ों")
    options = reading_of("morphology/affixes").for_new_data(known=known)
    corpus = read_corpus(["किताबों", "کتاب\u200cها", "کتاب"], options)
    assert corpus.known_lines.tolist() == [1, 0, 0]
    assert item_texts(corpus)[1].startswith(item_texts(corpus)[2])
    assert analyses_of(corpus)[1].units == ["کتاب\u200c", "ها"]


def test_a_runaway_pattern_is_named_with_its_row(monkeypatch):
    monkeypatch.setattr(tokens, "PATTERN_SECONDS", 0.05)
    for padding in ("", "x" * 500):
        with pytest.raises(DataError, match="<data>:2: the pattern .* passed its limit"):
            read(["b", "a" * 80 + "b" + padding], token_pattern=r"(a|aa)+$")


def test_a_reader_is_shared_by_threads_and_pickles_small():
    reader = Reader(ReadOptions(lowercase=True), ("", "a", "b"), frozenset())
    rows = [f"Ab{chr(0x4E00 + n)}" for n in range(300)]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda row: item_texts(next(reader.chunks([row]))), rows))
    assert found == [[" ".join(row.lower())] for row in rows]
    assert len(pickle.dumps(reader)) < 1000


def test_a_copy_of_an_analysis_has_no_other_row():
    first, _ = analyses_of(read(["ab", "secret"]), [("S", 0, 1)])
    assert pickle.loads(pickle.dumps(first)) == first and b"secret" not in pickle.dumps(first)
