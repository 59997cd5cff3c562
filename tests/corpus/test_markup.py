"""Other tools' files as the data."""

import gzip
from pathlib import Path

import pytest

from agdsl import text
from agdsl.errors import DataError
from tests.support.cli import agc
from tests.support.corpus import analyses_of, read, written

REAL = Path(__file__).parents[3] / "shared/data/interlinear"
CONLLU = "1\tDogs\tdog\tNOUN\tNNS\t_\t2\tnsubj\t_\t_\n2\tbark\tbark\tVERB\t_\t_\t0\troot\t_\t_\n"
FILES = [
    ('\ufeff<?xml version="1.0"?>\n<document>\n<interlinear-text guid="1">\n', "FLEx"),
    ('<?xml version="1.0"?>\r\n<ANNOTATION_DOCUMENT AUTHOR="">\r\n', "ELAN"),
    ("\n<html>\n<body>Dogs bark</body></html>", "HTML"),
    ('{\n  "text": "Dogs bark"\n}\n', "JSON.*--column"),
    ('["Dogs bark", "Cats mew"]', "JSON"),
    ("\\t dogs bark\n\\m dog-s bark\n\\l Hunde bellen\n", "backslash tiers.*--known"),
    (CONLLU, "CoNLL-U"),
    ("# sent_id = 1\n# text = Dogs bark\n" + CONLLU, "CoNLL-U"),
    ('File type = "ooTextFile"\nObject class = "TextGrid"\n'.encode("utf-16"), "Praat TextGrid"),
    ("1\n00:00:01,000 --> 00:00:02,000\nDogs bark\n", "subtitles"),
    ("{\\rtf1\\ansi\nDogs bark}", "RTF"),
]


@pytest.mark.parametrize("block", [5, 1 << 18])
@pytest.mark.parametrize("column", [None, "text"])
@pytest.mark.parametrize(("content", "message"), FILES)
def test_a_file_is_refused_by_name(tmp_path, monkeypatch, content, message, column, block):
    monkeypatch.setattr(text, "_BLOCK_BYTES", block)
    if block == 5:  # It is refused before all that tells its kind has come.
        message = ""
    with pytest.raises(DataError, match=rf"data:\d: .*{message}"):
        read(written(tmp_path, "data", content), column=column)


@pytest.mark.parametrize(("content", "message"), FILES)
def test_so_is_standard_input_and_a_file_of_a_folder(tmp_path, content, message):
    kind = message.partition(".*")[0]
    status, out, err = agc("run", "wordseg/unigram", "-", stdin=content)
    assert (status, out) == (1, "") and "<stdin>:" in err and kind in err
    written(tmp_path, "docs/a.txt", "Dogs bark")
    written(tmp_path, "docs/b.txt", content)
    with pytest.raises(DataError, match=rf"b.txt:\d: this is .*{kind}"):
        read(tmp_path / "docs", input="documents", tokens="words")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.html", "<p>Dogs bark</p>", "this is HTML"),
        ("a.json.gz", gzip.compress(b"[1, 2]"), "this is JSON"),
        ("a.txt", '{"text": "Dogs bark"}\n', "JSON Lines; .*--column.*standard input"),
    ],
)
def test_what_only_a_file_shows(tmp_path, name, content, message):
    with pytest.raises(DataError, match=message):
        read(written(tmp_path, name, content))


def test_a_table_is_no_document(tmp_path):
    written(tmp_path, "docs/index.csv", "file,year\na.txt,2020\n")
    with pytest.raises(DataError, match="index.csv:1: this is a table"):
        read(tmp_path / "docs", input="documents", tokens="words")


@pytest.mark.parametrize("rows", ['{"a":1}\n{"a":2}\n', "id,text\n1,ab\n"])
def test_standard_input_gives_the_lines_of_a_table_whole(rows):
    status, out, _ = agc("run", "wordseg/unigram", "-", "--sweeps", 2, stdin=rows)
    assert (status, out.replace(" ", "")) == (0, rows)


@pytest.mark.parametrize(
    "first",
    [
        *("<unk> said so", "<s> <unk> barks </s>", "<3 you", "<<Oui>>, dit-il", "[laughs] yes"),
        *('["Hi"] she said', '["Hi", she said]', "{x} is a set", "{sic}", "\\o/ yes", "# one", "1"),
    ],
)
def test_text_that_opens_with_a_mark_is_read(tmp_path, first):
    corpus = read(written(tmp_path, "data", f"{first}\nDogs bark\n"))
    assert [row.text for row in analyses_of(corpus)] == [first, "Dogs bark"]


def test_a_column_may_hold_markup(tmp_path):
    table = written(tmp_path, "data", "text\n\\t a\n\\m b\n<html>\n")
    assert len(read(table, column="text").rows) == 3


@pytest.mark.skipif(not REAL.exists(), reason="needs the development data")
def test_real_files():
    for path in REAL.iterdir():
        with pytest.raises(DataError, match="this is .*(FLEx|ELAN|LIFT|backslash tiers)"):
            read(path, input="text")
