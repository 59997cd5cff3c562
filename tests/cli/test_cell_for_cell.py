"""Tables come out as the csv and json modules read them, whatever their cells hold."""

import csv
import io
import json
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import agdsl
from tests.support.cli import agc

GRAMMAR = "tokens words\noutput Word\nset sweeps = 2\nset chains = 1\nRow -> Word+\nWord -> .\n"
ADDED = ["Word", "confidence"]
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)

CELLS = st.lists(st.sampled_from([*' ",;|\t\r\nab\xa0é', "\r\n", "e\u0301"]), max_size=5).map(
    "".join
)
ITEMS = st.sampled_from(["a b", " a", "b\r\na ", "a\rb", ""])
BLOCK_BYTES = st.sampled_from([3, 1 << 18])


class Number(str):
    pass


NUMBERS = st.from_regex(
    r"-?(0|[1-9][0-9]{0,22})(\.[0-9]{1,3})?([eE][-+]?[0-9]{1,3})?", fullmatch=True
)
VALUES = st.recursive(
    NUMBERS.map(Number) | CELLS | st.booleans() | st.none(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(CELLS, inner, max_size=2),
    max_leaves=4,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    (folder / "g.ag").write_text(GRAMMAR)
    return folder


@pytest.fixture(scope="module")
def model():
    return agdsl.fit(agdsl.loads(GRAMMAR), ["a b"], quiet=True)


@st.composite
def tables(draw, least_rows=0):
    """A header with the column `item`, and rows."""
    width = draw(st.integers(0, 3))
    place = draw(st.integers(0, width))
    rows = []
    for item in ["item", *["a"] * least_rows, *draw(st.lists(ITEMS, max_size=3))]:
        cells = draw(st.lists(CELLS, min_size=width, max_size=width))
        rows.append([*cells[:place], item, *cells[place:]])
    return rows


def saved(path, rows, delimiter=",", end="\r\n", quoting=csv.QUOTE_MINIMAL):
    lines = []
    for row in rows:
        csv.writer(line := io.StringIO(), delimiter=delimiter, quoting=quoting).writerow(row)
        lines.append(line.getvalue().removesuffix("\r\n") + end)
    path.write_bytes("".join(lines).encode())
    return path


def own_cells(text, delimiter=","):
    rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))
    assert rows[0][-2:] == ADDED
    return [row[:-2] for row in rows]


@seeded
@given(
    rows=tables(),
    delimiter=st.sampled_from(",;|\t"),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    block=BLOCK_BYTES,
)
def test_delimited_tables(folder, model, rows, delimiter, end, quoting, block):
    # The reader must tell the delimiter, and with tabs a quoted line break from a stray quote.
    rows[0] = [cell.translate(dict.fromkeys(map(ord, ",;|\t"))) for cell in rows[0]]
    if delimiter == "\t":
        for row in rows:
            if {"\r", "\n"} & set("".join(row)):
                row[:] = [cell.replace("\t", " ") for cell in row]
    path = saved(folder / "in.csv", rows, delimiter, end, quoting)
    with mock.patch("agdsl.text._BLOCK_BYTES", block):
        for format, mark in (("csv", ","), ("tsv", "\t")):
            text = "".join(model.parse_text(path, column="item", format=format))
            assert own_cells(text, mark) == rows
        table = model.parse_table(path, column="item")
    assert [list(row.values())[:-2] for row in table] == rows[1:]


def json_text(value):
    if isinstance(value, list):
        return "[" + ",".join(map(json_text, value)) + "]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{json.dumps(k)}:{json_text(v)}" for k, v in value.items()) + "}"
    return value if isinstance(value, Number) else json.dumps(value)


def exactly(text):
    def tagged(number):
        return ("number", number)

    return json.loads(text, parse_int=tagged, parse_float=tagged)


@seeded
@given(values=st.lists(VALUES, min_size=1, max_size=3), key=CELLS, block=BLOCK_BYTES)
def test_json_lines(folder, model, values, key, block):
    path = folder / "in.jsonl"
    path.write_text("".join(json_text({"item": "a", key: value}) + "\n" for value in values))
    with mock.patch("agdsl.text._BLOCK_BYTES", block):
        header, *rows = own_cells("".join(model.parse_text(path, column="item", format="csv")))
    assert header == ["item", key]
    for (_, cell), value in zip(rows, values, strict=True):
        if value is None or isinstance(value, str):
            assert cell == (value or "")
        else:
            assert exactly(cell) == exactly(json_text(value))


@pytest.mark.parametrize("method", ["mh", "stream"])
@settings(seeded, max_examples=6)
@given(rows=tables(least_rows=1))
def test_run_and_resume(folder, method, rows):
    rows[0] = [cell.translate(dict.fromkeys(map(ord, ";|\t"))) for cell in rows[0]]
    path, out = saved(folder / "in.csv", rows), folder / method
    options = "--column", "item", "--format", "csv", "--method", method, "--out", out, "--force"
    assert own_cells(agc("run", folder / "g.ag", path, *options).out) == rows
    assert own_cells(agc("resume", out, "--format", "tsv").out, "\t") == rows
