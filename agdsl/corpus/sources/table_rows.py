"""A table's rows, whole, so that results can be set beside them."""

import json
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from agdsl.errors import DataError

Cells = Mapping[str, Any]

# A JSON number is kept as the bytes that spell it, since a float would lose digits. A class of
# its own would double the time that a file takes to read.
decode_exactly = json.JSONDecoder(
    parse_float=str.encode, parse_int=str.encode, parse_constant=str.encode
).decode
_json_scalar = json.JSONEncoder(ensure_ascii=False, default=str).encode


class NoRows(tuple[Cells, ...]):
    """The rows of a table that has only its header."""

    header: Sequence[str]
    arrow: Any  # The Arrow table, if it was one, whose columns have types.

    @classmethod
    def under(cls, header: Sequence[str], arrow: Any = None) -> "NoRows":
        rows = cls()
        rows.header, rows.arrow = header, arrow
        return rows


class TableRow(Mapping[str, Any]):
    """Unlike a dict, it keeps columns that share a name or have none."""

    __slots__ = ("_cells", "header")

    def __init__(self, header: Sequence[str], cells: Sequence[Any]) -> None:
        self.header, self._cells = header, cells

    def cell(self, place: int) -> Any:
        return self._cells[place] if place < len(self._cells) else ""

    def __getitem__(self, name: str) -> Any:
        if name not in self.header:
            raise KeyError(name)
        return self.cell(self.header.index(name))

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(self.header))

    def __len__(self) -> int:
        return len(set(self.header))


def is_missing(value: Any) -> bool:
    """None, or what pandas leaves in an empty cell."""
    return value is None or (
        not hasattr(value, "__iter__") and str(value) in ("nan", "<NA>", "NaT")
    )


def header_of(rows: Sequence[Cells]) -> list[str]:
    """JSON objects need not all have the same keys."""
    if isinstance(rows, NoRows):
        return list(rows.header)
    if rows and isinstance(rows[0], TableRow):
        return list(rows[0].header)
    return list(dict.fromkeys(key for row in rows for key in row))


def as_text(rows: Sequence[Cells], header: Sequence[str]) -> list[list[str]]:
    places = range(len(header))
    return [
        list(
            map(_text, map(row.cell, places) if isinstance(row, TableRow) else map(row.get, header))
        )
        for row in rows
    ]


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, bool | list | dict):
        try:
            return _json_text(value)
        except RecursionError:
            raise DataError("a cell of the table is nested too deeply to be written") from None
    if isinstance(value, np.ndarray):  # Its own text leaves out the middle.
        return _text(value.tolist())
    if isinstance(value, Decimal):
        return format(value, "f")
    return "" if is_missing(value) else str(value)


def _json_text(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, list):
        return f"[{', '.join(map(_json_text, value))}]"
    if isinstance(value, dict):
        keys, values = map(_json_scalar, map(str, value)), map(_json_text, value.values())
        return f"{{{', '.join(map('{}: {}'.format, keys, values))}}}"
    return _json_scalar(value)


def packed(rows: Sequence[Cells]) -> list[list[str]]:
    """The header and the rows, as text that JSON can hold."""
    header = header_of(rows)
    return [list(map(str, header)), *as_text(rows, header)] if rows else []


def unpacked(table: Sequence[Sequence[str]]) -> list[Cells]:
    """Where the names are distinct, rows are dicts, since other parts may have other columns."""
    if table and len(set(table[0])) < len(table[0]):
        return [TableRow(table[0], cells) for cells in table[1:]]
    return [dict(zip(table[0], cells, strict=True)) for cells in table[1:]]
