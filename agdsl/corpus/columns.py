"""Columns of CSV, TSV and JSON Lines tables."""

import csv
import json
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import regex

from agdsl.corpus.table_rows import TableRow, is_missing
from agdsl.corpus.tokens import normalise
from agdsl.errors import DataError
from agdsl.text import MAX_LINE

# A row's first line, its cells in the wanted columns, and all its cells.
Record = tuple[int, list[Any], Mapping[str, Any]]

_DELIMITERS = "\t,;|"
_NO_DELIMITER = "\x1f"
_TITLE_LINES = 20  # How far down a header is looked for.
# A cell that opens with a quotation and goes on after it, as only unquoted tables have.
_BARE_QUOTE = regex.compile(r'(?:^|\t)"(?:[^"]|"")*+"(?!\t|$)')
_PADDED_QUOTE = regex.compile(r'(?:^|[,;|]) +"')
_OPEN_QUOTE = regex.compile(r'(?:^|\t)"(?:[^"]|"")*+$')


class _Lines:
    """Numbered lines, which know whether another has arrived yet."""

    def __init__(self, blocks: Iterator[list[str]]) -> None:
        self.blocks = blocks
        self.waiting: deque[str] = deque()
        self.number = 0

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        while not self.waiting:
            self.waiting.extend(next(self.blocks))
        self.number += 1
        return self.waiting.popleft()

    def peek(self) -> str | None:
        """The next line that is not blank."""
        while (line := next(filter(str.strip, self.waiting), None)) is None:
            if (block := next(self.blocks, None)) is None:
                break
            self.waiting.extend(block)
        return line


def read_table(
    name: str, blocks: Iterator[list[str]], columns: Sequence[str]
) -> Iterator[list[Record]]:
    """The rows under the header, some at a time."""
    lines = _Lines(blocks)
    first = next((line for line in lines if line.strip()), None)
    if first is None:
        return
    if regex.match(r"\s*\[\s*(?:\{|$)", first):
        raise DataError(f"{name}:{lines.number}: this is a JSON array; save one object to a line")
    rows = chain([first], lines)
    read = _json_records if first.lstrip().startswith("{") else _delimited_records
    block, block_start = [], 0
    for record in read(name, rows, lines, columns):
        block.append(record)
        if not lines.waiting or lines.number - block_start > 10_000:
            yield block
            block, block_start = [], lines.number
    if block:
        yield block


def cells_of(record: Mapping[Any, Any], columns: Sequence[str], place: str) -> list[Any]:
    """The wanted values of a JSON object or a Python mapping. A missing value is blank."""
    cells = []
    for column in columns:
        if column not in record:
            raise _no_column(place, column, map(str, record))
        value = record[column]
        if is_missing(value):
            value = ""
        elif isinstance(value, Mapping):
            raise DataError(f"{place}: {column!r} holds an object, not text")
        cells.append(value if isinstance(value, Iterable) else str(value))
    return cells


def json_object(line: str, place: str) -> dict[str, Any]:
    try:
        record = json.loads(line)
        if "\\ud" in line or "\\uD" in line:
            json.dumps(record, ensure_ascii=False).encode()  # Half a pair cannot be printed.
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", None) or getattr(error, "reason", "too large")
        raise DataError(f"{place}: this line is not one whole JSON object ({cause})") from None
    if not isinstance(record, dict):
        raise DataError(f"{place}: this line is not a JSON object")
    return record


def _json_records(
    name: str, rows: Iterator[str], lines: _Lines, columns: Sequence[str]
) -> Iterator[Record]:
    for line in rows:
        place = f"{name}:{lines.number}"
        record = json_object(line, place) if line.strip() else dict.fromkeys(columns)
        yield lines.number, cells_of(record, columns, place), record


def _delimited_records(
    name: str, rows: Iterator[str], lines: _Lines, columns: Sequence[str]
) -> Iterator[Record]:
    csv.field_size_limit(max(MAX_LINE, csv.field_size_limit()))
    delimiter, header, wanted = _find_header(name, rows, lines, columns)
    width = len(header)
    for line in rows:
        number = lines.number
        if '"' not in line or _is_unquoted(line, lines, delimiter, width):
            cells = line.split(delimiter)
        else:
            cells = _quoted_cells(f"{name}:{number}", line, rows, delimiter)
            if lines.number > number and _may_be_rows(name, cells, delimiter):
                raise DataError(
                    f'{name}:{number}: the quote (") on this line is closed on line'
                    f" {lines.number}, and the lines between could be rows of their own. Save the"
                    " table as .csv with each such cell quoted, or as JSON Lines"
                )
        if not "".join(cells).strip():
            yield number, [""] * len(wanted), TableRow(header, cells)
        elif len(cells) <= max(wanted) or "".join(cells[width:]).strip():
            raise DataError(
                f"{name}:{number}: this row has {len(cells)} cells, but the header has {width};"
                f" a cell that holds {delimiter!r} or a line break must be in double quotes"
            )
        else:
            yield number, [cells[index] for index in wanted], TableRow(header, cells)


def _is_unquoted(line: str, lines: _Lines, delimiter: str, width: int) -> bool:
    """Whether a line's quotes are text, as they are in many tables with tabs."""
    if delimiter not in ("\t", _NO_DELIMITER):
        return False
    if _BARE_QUOTE.search(line):
        return True
    if delimiter != "\t" or line.count("\t") + 1 != width or not _OPEN_QUOTE.search(line):
        return False
    following = lines.peek()  # A quoted cell would not go on with a whole row's tabs.
    return following is None or following.count("\t") + 1 == width


def _quoted_cells(place: str, first: str, rows: Iterator[str], delimiter: str) -> list[str]:
    # A cell keeps its opening spaces, unless the row may have some before a quoted cell.
    padded = delimiter not in ("\t", _NO_DELIMITER) and bool(
        first.count('"') % 2 or _PADDED_QUOTE.search(first)
    )
    rest = (line.replace("\r", " ") + "\n" for line in chain([first], rows))
    try:
        return next(csv.reader(rest, delimiter=delimiter, strict=True, skipinitialspace=padded))
    except csv.Error:
        raise DataError(
            f'{place}: a quoted cell is not closed where it ends; a quote inside one is written ""'
        ) from None


def _may_be_rows(name: str, cells: list[str], delimiter: str) -> bool:
    """Whether a row that has several lines may be several rows, with stray quotes."""
    if delimiter == _NO_DELIMITER:
        return not name.lower().removesuffix(".gz").endswith(".csv")
    starts = [line.partition(delimiter) for line in delimiter.join(cells).split("\n") if line]
    return len(starts) > 1 and all(first.isdigit() and found for first, found, _ in starts)


def _find_header(
    name: str, rows: Iterator[str], lines: _Lines, columns: Sequence[str]
) -> tuple[str, list[str], list[int]]:
    """The delimiter, the header and the places of the wanted columns.

    The header is the first line, unless each line above it has fewer cells, as a title has.
    """
    widest: list[str] = []
    place, most_above = name, dict.fromkeys(_DELIMITERS, 0)
    for _, line in zip(range(_TITLE_LINES), rows, strict=False):
        if regex.fullmatch(r"sep=.\W*", line):  # Excel's hint.
            continue
        headers = {delimiter: _header(line, delimiter) for delimiter in _DELIMITERS}
        for delimiter, header in headers.items():
            found = [_places(header, column) for column in columns]
            filled = sum(map(bool, header))
            if all(found) and filled > most_above[delimiter]:
                if any(len(places) > 1 for places in found):
                    raise DataError(f"{name}:{lines.number}: two columns have the wanted name")
                delimiter = delimiter if len(header) > 1 else _NO_DELIMITER
                return delimiter, header, [places[0] for places in found]
            most_above[delimiter] = max(most_above[delimiter], filled)
        header = max(headers.values(), key=len)
        if len(widest) < 2 and len(named := list(filter(None, header))) > len(widest):
            widest, place = named, f"{name}:{lines.number}"
    missing = next((column for column in columns if not _places(widest, column)), columns[0])
    raise _no_column(place, missing, widest)


def _header(line: str, delimiter: str) -> list[str]:
    cells = csv.reader([line.replace("\r", " ")], delimiter=delimiter, skipinitialspace=True)
    return [normalise(cell).strip() for cell in next(cells, [])]


def _places(header: list[str], column: str) -> list[int]:
    column = normalise(column).strip()
    exact = [index for index, cell in enumerate(header) if cell == column]
    return exact or [index for index, cell in enumerate(header) if cell.lower() == column.lower()]


def _no_column(place: str, column: str, header: Iterable[str]) -> DataError:
    names = ", ".join(repr(name[:30]) for name in list(header)[:20])
    return DataError(f"{place}: there is no column {column!r}; the columns are {names}")
