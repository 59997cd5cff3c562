"""Columns of CSV, TSV and JSON Lines tables."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Any

from agdsl.corpus.sources.delimited import DELIMITERS, NO_DELIMITER, Dialect, Lines
from agdsl.corpus.sources.table_rows import TableRow, decode_exactly, is_missing
from agdsl.corpus.symbols.tokens import normalise
from agdsl.errors import DataError

# A row's first line, its cells in the wanted columns, and all its cells.
Record = tuple[int, list[Any], Mapping[str, Any]]
Decode = Callable[[str], Any]  # For JSON.

_TITLE_ROWS = 20  # How far down a header is looked for.
_BLOCK_LINES = 10_000


def open_table(
    name: str, blocks: Iterator[list[str]], columns: Sequence[str], decode: Decode = decode_exactly
) -> tuple[list[str], Iterator[list[Record]]]:
    """The header, which JSON Lines lack, and the rows under it, some at a time."""
    lines = Lines(blocks)
    lines.skip(len(list(takewhile(lambda line: not line.strip(), lines.ahead()))))
    first = next(lines.ahead(), None)
    if first is None:
        return [], iter(())
    if re.match(r"\s*\[\s*(?:\{|$)", first):
        place = f"{name}:{lines.number + 1}"
        raise DataError(f"{place}: this is a JSON array; save one object to a line")
    if first.lstrip().startswith("{"):
        return [], _in_blocks(_json_records(name, lines, columns, decode), lines)
    dialect, header, wanted = _find_header(name, lines, columns)
    return header, _in_blocks(_delimited_records(name, lines, dialect, header, wanted), lines)


def read_table(
    name: str, blocks: Iterator[list[str]], columns: Sequence[str]
) -> Iterator[list[Record]]:
    """Rows to look cells up in: names have no spaces around them, and JSON's numbers are values."""
    header, tables = open_table(name, blocks, columns, json.loads)
    header[:] = [normalise(cell).strip() for cell in header]  # The rows share it.
    yield from tables


def column_places(header: Sequence[str], columns: Sequence[str], place: str) -> list[int]:
    """Where the header has each of the wanted columns."""
    places = []
    for column in columns:
        found = _places(header, column)
        if not found:
            raise _no_column(place, column, header)
        if len(found) > 1:
            raise DataError(f"{place}: two columns have the name {column!r}; rename one of them")
        places += found
    return places


def cells_of(record: Mapping[Any, Any], columns: Sequence[str], place: str) -> list[Any]:
    """The wanted values of a JSON object or a Python mapping."""
    cells = []
    for column in columns:
        if column not in record:
            raise _no_column(place, column, map(str, record))
        cells.append(wanted_cell(record[column], column, place))
    return cells


def wanted_cell(value: Any, column: str, place: str) -> Any:
    """Text, or else a list that may hold symbols. A missing value is blank."""
    if type(value) is str:
        return value
    if is_missing(value):
        return ""
    if isinstance(value, bytes) and value.isascii():  # A JSON number; NaN is pandas's empty cell.
        return "" if value == b"NaN" else value.decode()
    if isinstance(value, Mapping):
        raise DataError(f"{place}: {column!r} holds an object, not text")
    return value if isinstance(value, Iterable) else str(value)


def json_object(line: str, place: str, decode: Decode = json.loads) -> dict[str, Any]:
    try:
        record = decode(line)
        if "\\ud" in line or "\\uD" in line:
            # Half a pair cannot be printed.
            json.dumps(record, ensure_ascii=False, default=str).encode()
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", None) or getattr(error, "reason", "too large")
        raise DataError(f"{place}: this line is not one whole JSON object ({cause})") from None
    if not isinstance(record, dict):
        raise DataError(f"{place}: this line is not a JSON object")
    return record


def _in_blocks(records: Iterator[Record], lines: Lines) -> Iterator[list[Record]]:
    block, block_start = [], 0
    for record in records:
        block.append(record)
        if not lines.waiting or lines.number - block_start > _BLOCK_LINES:
            yield block
            block, block_start = [], lines.number
    if block:
        yield block


def _json_records(
    name: str, lines: Lines, columns: Sequence[str], decode: Decode
) -> Iterator[Record]:
    for line in lines:
        place = f"{name}:{lines.number}"
        record = json_object(line, place, decode) if line.strip() else dict.fromkeys(columns)
        yield lines.number, cells_of(record, columns, place), record


def _delimited_records(
    name: str, lines: Lines, dialect: Dialect, header: list[str], wanted: list[int]
) -> Iterator[Record]:
    width, last_wanted = len(header), max(wanted)
    for number, cells in dialect.rows(name, lines, width):
        if len(cells) == width or (len(cells) > last_wanted and _are_blank(cells[width:])):
            yield number, [cells[index] for index in wanted], TableRow(header, cells)
        elif _are_blank(cells):
            yield number, [""] * len(wanted), TableRow(header, cells)
        else:
            raise DataError(
                f"{name}:{number}: this row has {len(cells)} cells, but the header has {width};"
                f" a cell that holds {dialect.delimiter!r} or a line break must be in double quotes"
            )


def _are_blank(cells: list[str]) -> bool:
    return not "".join(cells).strip()


def _find_header(
    name: str, lines: Lines, columns: Sequence[str]
) -> tuple[Dialect, list[str], list[int]]:
    """The dialect, the header and the places of the wanted columns.

    The header is the first row, unless each row above it has fewer cells, as a title has.
    """
    most_above = dict.fromkeys(map(Dialect, DELIMITERS), 0)
    likeliest: list[str] = []  # The row that an error shows.
    likeliest_place = name
    for _ in range(_TITLE_ROWS):
        if (line := next(lines.ahead(), None)) is None:
            break
        if re.fullmatch(r"sep=.\W*", line):  # Excel's hint.
            lines.skip(1)
            continue
        place = f"{name}:{lines.number + 1}"
        readings = [(dialect, *dialect.header(lines)) for dialect in most_above]
        readings.sort(key=lambda reading: -len(reading[1]))
        for dialect, header, line_count in readings:
            filled = len(_named(header))
            if filled > most_above[dialect] and all(_places(header, each) for each in columns):
                lines.skip(line_count)
                dialect = dialect if len(header) > 1 else Dialect(NO_DELIMITER)
                return dialect, header, column_places(header, columns, place)
            most_above[dialect] = max(most_above[dialect], filled)
        _, widest, line_count = readings[0]
        lines.skip(line_count)
        if len(likeliest) < 2 and len(_named(widest)) > len(likeliest):
            likeliest, likeliest_place = _named(widest), place
    missing = next((column for column in columns if not _places(likeliest, column)), columns[0])
    raise _no_column(likeliest_place, missing, likeliest)


def _named(header: list[str]) -> list[str]:
    return list(filter(None, map(str.strip, header)))


def _places(header: Sequence[str], column: str) -> list[int]:
    """A name that no column has exactly is found whatever its spacing, and then its case."""
    for spelled in (str, _spaced_alike, lambda name: _spaced_alike(name).lower()):
        if found := [n for n, cell in enumerate(header) if spelled(cell) == spelled(column)]:
            return found
    return []


def _spaced_alike(name: str) -> str:
    return " ".join(normalise(name).split())


def _no_column(place: str, column: str, header: Iterable[str]) -> DataError:
    names = ", ".join(repr(name[:30]) for name in list(header)[:20])
    return DataError(f"{place}: there is no column {column!r}; the columns are {names}")
