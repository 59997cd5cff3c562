import pandas as pd
import pytest

from agdsl.errors import DataError
from tests.support.corpus import item_texts, read, written


@pytest.mark.parametrize(
    "content",
    [
        'who,text\nx,"a, ""b"""\n,\ny,"c\nd"\nx,e\n',
        '\ufeffsep=;\r\nWho; Text;\r\nx;"a, ""b""";\r\n;;\r\ny;c d;\r\nx;e;',
        'A title\n\ntext\twho\na, "b"\tx\n\nc d\ty\ne\tx\n',
        '{"who": 1, "text": "a, \\"b\\""}\n\n{"text": ["c", "d"], "who": 2}\n{"who":1,"text":"e"}',
    ],
)
def test_tables_as_people_save_them(tmp_path, content):
    corpus = read(written(tmp_path, "t", content), tokens="words", column="text", group="who")
    assert item_texts(corpus) == ['a, "b"', "c d", "e"]
    assert (len(corpus.rows), corpus.items.documents.tolist()) == (4, [0, 1, 0])


@pytest.mark.parametrize(
    ("content", "column", "header"),
    [
        ('id,name,"gift\n(EUR)"\n1,Ana,5\n', "name", ["id", "name", "gift\n(EUR)"]),
        ('"donor\r\nid",name\r\n1,Ana\r\n', "name", ["donor\r\nid", "name"]),
        ('id\t"full\nname"\n1\tAna\n', "Full name", ["id", "full\nname"]),
        ('"Gifts by\nname, 2020"\nid, name\n1,Ana\n', "name", ["id", " name"]),
        ('"Gifts\nid,name\n1,"Ana"\n', "name", ["id", "name"]),
        ('id,"a\nb",name\r1,"c\nd",Ana\r', "name", ["id", "a\nb", "name"]),
        ("name, first;name;x\nA, B;Ana;1\n", "name", ["name, first", "name", "x"]),
    ],
)
def test_a_header_stays_as_it_came(tmp_path, content, column, header):
    corpus = read(written(tmp_path, "t", content), tokens="words", column=column)
    assert (item_texts(corpus), corpus.rows.cells[0].header) == (["Ana"], header)


@pytest.mark.parametrize(
    ("row", "cells"),
    [
        ('  1, Ana Cruz,"a\nb"', ["  1", " Ana Cruz", "a\nb"]),
        (' 1, "Cruz,\n, ""A""", "a, b"', [" 1", 'Cruz,\n, "A"', "a, b"]),
        (' 1, Ana "Annie" Cruz, 5"', [" 1", ' Ana "Annie" Cruz', ' 5"']),
        ('a\rb,"c\rd","e\r\nf"', ["a\rb", "c\rd", "e\r\nf"]),
    ],
)
def test_rows_typed_by_hand(tmp_path, row, cells):
    (found,) = read(written(tmp_path, "t", f"a,b,c\n{row}\n"), column="b").rows.cells
    assert list(found.values()) == cells


def test_unquoted_tables(tmp_path):
    tabs = written(tmp_path, "t", 'n\ttext\n1\t"Hi" he said\n2\tso\n')
    assert item_texts(read(tabs, tokens="words", column="text")) == ['"Hi" he said', "so"]
    single = written(tmp_path, "t", 'name\nCruz, Ana\n"Li, Bo"\n')
    assert item_texts(read(single, tokens="words", column="name")) == ["Cruz, Ana", "Li, Bo"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,2\n", "t:1: there is no column 'text'; the columns are 'a', 'b'"),
        ("term,count\napple,3\ntext,5\nwalked,4\n", "t:1: there is no column 'text'"),
        ("term\napple\ntext\nwalked\n", "t:1: there is no column 'text'"),
        ('id,text\n1,"Prices rose.\n2,They fell."\n', "t:2: the quote .* closed on line 3"),
        ('text\n"Prices rose.\nThey fell."\n', "t:2: the quote .* closed on line 3"),
        ("text,text\n1,2\n", "two columns"),
        ('text,n\n"a\nb",1\nx,y,2\n', "t:4: this row has 3 cells, but the header has 2"),
        ("n,text\n1\n", "t:2: this row has 1 cells"),
        ('n,text\n1,"a\n2,b\n', "t:2: a quoted cell is not closed"),
        ('{"text": "a"}\n{"text": \n', "t:2: this line is not one whole JSON object"),
        ('{"text": "\\ud800"}\n', "t:1: .*surrogates"),
        ('[\n{"text": "a"}]', "t:1: this is a JSON array"),
        ('{"body": "a"}\n', "t:1: there is no column 'text'"),
    ],
)
def test_faulty_tables(tmp_path, content, message):
    with pytest.raises(DataError, match=message):
        read(written(tmp_path, "t", content), column="text")


def test_a_stray_quote_joins_no_rows(tmp_path):
    texts = ['"Prices rose.', "Prices fell.", 'We were surprised."', '"Prices held.']
    table = "id\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(texts))
    corpus = read(written(tmp_path, "t", table), tokens="words", column="text")
    assert item_texts(corpus) == texts
    assert corpus.rows.cells[1] == {"id": "1", "text": "Prices fell."}
    quoted = written(tmp_path, "t", 'id\ttext\n1\t"a\n\nb"\n2\tc\n')
    assert item_texts(read(quoted, tokens="words", column="text")) == ["a b", "c"]


def test_a_table_is_not_taken_for_lines(tmp_path):
    with pytest.raises(DataError, match="this is a table; .*--column"):
        read(written(tmp_path, "t.csv", "id,text\n1,ab\n"))


def test_data_frames():
    frame = pd.DataFrame({"text": ["ab", None, "c"], "who": [7, 8, 7]})
    corpus = read(frame, column="text", group="who")
    assert (item_texts(corpus), corpus.groups) == (["a b", "c"], {"7": 0})
    assert len(read(frame["text"]).rows) == 3
    with pytest.raises(DataError, match="column="):
        read(frame)
