"""A table's rows, whole, so that results can be set beside them."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

Cells = Mapping[str, Any]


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
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if is_missing(value) else str(value)


def packed(rows: Sequence[Cells]) -> list[list[str]]:
    """The header and the rows, as text that JSON can hold."""
    header = header_of(rows)
    return [list(map(str, header)), *as_text(rows, header)] if rows else []


def unpacked(table: Sequence[Sequence[str]]) -> list[Cells]:
    """Where the names are distinct, rows are dicts, since other parts may have other columns."""
    if table and len(set(table[0])) < len(table[0]):
        return [TableRow(table[0], cells) for cells in table[1:]]
    return [dict(zip(table[0], cells, strict=True)) for cells in table[1:]]
