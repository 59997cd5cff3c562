import contextlib
import csv
import datetime
import io
import json
import sys
from functools import partial

import dask.dataframe
import numpy as np
import pandas
import polars
import pyarrow
import pyarrow.parquet
import pytest

import agdsl
from agdsl.cli import main
from tests.support.cli import agc

GRAMMAR = """\
tokens words
output Code, Word
set sweeps = 4
set chains = 1
Row -> (Code | Word | "&")+
Code -> /\\d+/
Word -> /[^\\d&].*/
"""
ROWS = [
    ["id", "item", "", "note", "note", "Word"],
    ["007", "12 red  hat", "x", ' a "b"', "-12.5", "w"],
    ["", "", "", "", "", ""],
    ["008", "hat & cap 3", "", "two\nlines", "+44 20 7946 0000", "é"],
    ["009", "", "", "kept", "a,b", ""],
]
ADDED = [
    ["Code", "Word_2", "confidence"],
    ["12", "red hat", "1.0"],
    ["", "", ""],
    ["3", "hat; cap", "1.0"],
    ["", "", ""],
]
WANTED = [own + added for own, added in zip(ROWS, ADDED, strict=True)]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "g.ag").write_text(GRAMMAR)
    with open("in.csv", "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(ROWS)


def cells(command, delimiter=",", **more):
    status, out, err = agc(*command.split(), "--quiet", **more)
    assert status == 0, err
    return list(csv.reader(io.StringIO(out, newline=""), delimiter=delimiter))


def parquet(command):
    out = io.TextIOWrapper(io.BytesIO())
    with contextlib.redirect_stdout(out):
        assert main([*command.split(), "--quiet", "--format", "parquet"]) == 0
    return pyarrow.parquet.read_table(pyarrow.BufferReader(out.buffer.getvalue()))


@pytest.mark.parametrize("method", ["mh", "stream"])
def test_run_resume_and_parse_keep_every_cell(method):
    assert cells(f"run g.ag in.csv --column item --format csv --method {method} --out o") == WANTED
    assert cells("resume o --format tsv", "\t") == WANTED
    assert cells("parse o in.csv --column item --format csv") == WANTED


@pytest.mark.parametrize("method", ["mh", "stream"])
def test_another_format_stores_no_other_column(method):
    cells(f"run g.ag in.csv --column item --method {method} --out o")
    _, out, err = agc("resume", "o", "--format", "csv")
    assert out.splitlines()[:2] == ["item,Code,Word,confidence", "12 red  hat,12,red hat,1.0"]
    assert "other columns" in err


def test_no_cell_is_a_formula():
    table = "=h,item\n@SUM(A1),=cmd|x 5\n-1+A2,-ing\n"
    assert cells("run g.ag - --column item --format csv", stdin=table) == [
        ["'=h", "item", "Code", "Word", "confidence"],
        ["'@SUM(A1)", "'=cmd|x 5", "5", "'=cmd|x", "1.0"],
        ["'-1+A2", "'-ing", "", "'-ing", "1.0"],
    ]


def test_lines_and_json_lines():
    assert cells("run g.ag - --format csv --spans Code", stdin="a 1\n\nb\n") == [
        ["text", "Code", "confidence"],
        ["a 1", "1", "1.0"],
        ["", "", ""],
        ["b", "", "0.0"],
    ]
    lines = [{"item": "a", "n": None}, {"tags": ["é"], "item": "2", "n": True}]
    table = cells("run g.ag - --column item --format csv", stdin="\n".join(map(json.dumps, lines)))
    assert [row[:4] for row in table[1:]] == [["a", "", "", ""], ["2", "true", '["é"]', "2"]]


def test_confidence_is_that_of_the_least_probable_span():
    grammar = agdsl.loads('output A, B, C\nfixed S -> A (B @3 | C)\nA -> "a"\nB -> "b"\nC -> "b"')
    model = agdsl.fit(grammar, ["ab"], sweeps=2, quiet=True)
    (row,) = model.parse_table(["ab"])
    assert row == {"text": "ab", "A": "a", "B": "b", "C": None, "confidence": 0.75}


def test_parquet_keeps_its_types_across_blocks():
    size = 25_000
    day = pyarrow.array([None] * (size - 1) + [datetime.date(2020, 1, 2)])
    table = pyarrow.table({"day": day, "item": [f"hat {n % 7}" for n in range(size)]})
    pyarrow.parquet.write_table(table, "in.parquet")
    cells("run g.ag in.csv --column item --out o")
    found = parquet("parse o in.parquet --column item")
    assert found.select(["day", "item"]).equals(table)
    assert found["Code"].to_pylist() == [str(n % 7) for n in range(size)]
    text = cells("parse o in.parquet --column item --format csv")
    assert len(text) == size + 1 and text[-1] == ["2020-01-02", "hat 2", "2", "hat", "1.0"]
    assert parquet("run g.ag in.csv --column item").to_pylist()[0] == dict(
        zip(
            ["id", "item", "", "note", "note_2", "Word", *ADDED[0]],
            [*WANTED[1][:-1], 1.0],
            strict=True,
        )
    )


def test_faults_are_named(tmp_path, monkeypatch):
    (tmp_path / "bad.parquet").write_bytes(b"PAR1 cut short")
    (tmp_path / "bare.ag").write_text("S -> .+")
    assert "not a whole Parquet" in agc("run", "g.ag", "bad.parquet", "--column", "item").err
    assert "--column" in agc("run", "g.ag", "bad.parquet").err
    assert "no outputs" in agc("run", "bare.ag", "-", "--format", "csv", stdin="ab\n").err
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    assert "agdsl[parquet]" in agc("run", "g.ag", "in.csv", "--format", "parquet").err


@pytest.mark.parametrize("method", ["mh", "stream"])
def test_pandas_comes_back_with_its_index(method):
    index = pandas.MultiIndex.from_tuples([("b", 2), ("a", 1), ("a", 1)], names=["x", "y"])
    frame = pandas.DataFrame({"item": ["=hat 1", None, "cap"], 5: [1.5, 2, 3]}, index=index)
    before = frame.copy()
    run = agdsl.fit("g.ag", frame, column="item", method=method, quiet=True)
    for found in (run.table(), run.parse_table(frame, column="item")):
        pandas.testing.assert_frame_equal(found[["item", 5]], before)
        assert found["Word"].fillna("none").tolist() == ["=hat", "none", "cap"]
    pandas.testing.assert_frame_equal(frame, before)
    assert run.parse_table(frame["item"]).index.equals(index)
    assert list(run.parse_table(frame[:0], column="item"))[2:] == ["Code", "Word", "confidence"]


def test_polars_and_arrow_come_back():
    frame = polars.DataFrame({"item": ["hat 1", None], "Code": [7, 8]})
    run = agdsl.fit("g.ag", frame, column="item", quiet=True)
    wanted = {"Code_2": ["1", None], "Word": ["hat", None], "confidence": [1.0, None]}
    wanted = frame.to_dict(as_series=False) | wanted
    assert run.table().to_dict(as_series=False) == wanted
    assert run.parse_table(frame.lazy(), column="item").to_dict(as_series=False) == wanted
    assert run.parse_table(frame.to_arrow(), column="item").to_pydict() == wanted
    assert run.parse_table(frame["item"])["Word"].to_list() == ["hat", None]


@pytest.mark.parametrize("method", ["mh", "stream"])
def test_json_numbers_keep_their_digits(method):
    line = '{"item": 1.10, "a": 12345678901234567890.12, "b": -1e5, "c": {"d": [1.10, "1.10"]}}'
    wanted = ["1.10", "12345678901234567890.12", "-1e5", '{"d": [1.10, "1.10"]}']
    command = f"run g.ag - --column item --format csv --method {method} --out o"
    with open("g.ag", "w") as grammar:
        grammar.write(GRAMMAR.replace("/\\d+/", "/\\d.*/"))
    assert cells(command, stdin=line)[1][:4] == wanted
    assert list(parquet("resume o").to_pylist()[0].values())[:4] == wanted


def test_a_header_alone_gets_the_label_columns():
    cells("run g.ag in.csv --column item --out o")
    header = ["id", " item", "Code", "Word", "confidence"]
    assert cells("parse o - --column item --format csv", stdin="id, item\n") == [header]
    assert cells("parse o - --column item", stdin="id, item\n") == []
    table = pyarrow.table({"id": [1], " item": ["a"]})[:0]
    pyarrow.parquet.write_table(table, "in.parquet")
    found = parquet("parse o in.parquet --column item")
    assert found.schema.names == header and found.select([0, 1]).equals(table)
    assert list(agdsl.load_model("o").parse_table("in.parquet", column="item").columns) == header
    assert "no column 'name'" in agc("parse", "o", "in.parquet", "--column", "name").err


def test_a_key_that_comes_late_is_a_column_in_python():
    rows = [{"item": "a"}] * 10_000 + [{"item": "b", "n": 1}]
    table = agdsl.fit("g.ag", ["a"], quiet=True).parse_table(rows, column="item")
    assert table["n"][-2:].tolist() == ["", "1"]


@pytest.mark.parametrize(
    ("input", "item", "stems"),
    [("text", "the birds asked", "the; bird; ask"), ("wordlist", "thebirds", "the; bird")],
)
def test_each_morph_is_an_entry(input, item, stems):
    rules = 'Word -> Stem+ Suffix?\nStem -> "the" | "bird" | "ask"\nSuffix -> "s" | "ed"'
    grammar = agdsl.loads(f"output Stem, Suffix\n{rules}")
    run = agdsl.fit(grammar, [{"t": item}], column="t", input=input, sweeps=2, quiet=True)
    assert run.table()["Stem"].tolist() == [stems]


ITEMS = ["hat 1", None, "cap"]
FRAME = pandas.DataFrame({"n": [1, 2, 3], "item": ITEMS})


@pytest.mark.parametrize(
    ("data", "column"),
    [
        (pyarrow.array(ITEMS), None),
        (pyarrow.chunked_array([ITEMS[:1], ITEMS[1:]]).dictionary_encode(), None),
        (pyarrow.RecordBatch.from_pandas(FRAME), "item"),
        (pyarrow.table([[1, 2, 3], ITEMS, [4, 5, 6]], ["n", "item", "n"]), "item"),
        (dask.dataframe.from_pandas(FRAME, npartitions=2), "item"),
        (dask.dataframe.from_pandas(FRAME, npartitions=2)["item"], None),
        (FRAME[["n", "item", "n"]], "item"),
        (FRAME["item"].astype("category"), None),
        (pandas.Index(ITEMS), None),
        (polars.Series(ITEMS), None),
        (polars.LazyFrame({"item": ITEMS}), "item"),
        (np.array(ITEMS), None),
        (np.array(["hat 1", "", "cap"]), None),
    ],
    ids=lambda value: type(value).__name__,
)
def test_columns_and_frames_are_data(data, column):
    run = agdsl.fit("g.ag", data, column=column, quiet=True)
    assert [row.text for row in run.parse(data, column=column)] == ["hat 1", "", "cap"]
    assert np.isnan(agdsl.score(run, data, column=column)).tolist() == [False, True, False]
    for table in (run.table(), run.parse_table(data, column=column)):
        assert list(map(str, table["Word"]))[::2] == ["hat", "cap"]
    assert b"".join(run.text("parquet")).startswith(b"PAR1")


@pytest.mark.parametrize(
    ("data", "column", "message"),
    [
        (FRAME[["item", "item"]], "item", "two columns have the name 'item'"),
        (pyarrow.table([ITEMS, ITEMS], ["item", "item"]), "item", "two columns"),
        (dask.dataframe.from_pandas(FRAME), None, "column="),
        (FRAME[:0], "name", "no column 'name'"),
        (FRAME.to_numpy(str), None, "2 dimensions"),
        (np.array("hat"), None, "0 dimensions"),
        (pyarrow.array([1]), None, "<data>:1: an item is a string"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_faulty_frames_are_named(data, column, message):
    model = agdsl.fit("g.ag", ["a"], quiet=True)
    for use in (
        partial(agdsl.fit, "g.ag"),
        model.parse,
        model.parse_table,
        partial(agdsl.score, model),
    ):
        with pytest.raises(agdsl.DataError, match=message):
            use(data, column=column)
