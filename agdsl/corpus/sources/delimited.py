"""The rows of CSV and TSV tables, cell for cell as the csv module reads them.

Beyond that, a quoted cell may have spaces before it, and with tabs a stray quote is text.
"""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, count, islice
from typing import Any

from agdsl.errors import DataError
from agdsl.text import MAX_LINE

DELIMITERS = "\t,;|"
NO_DELIMITER = "\x1f"  # For a table of one column.

_HEADER_LINES = 1000  # How many lines a header's quoted cells may take.
_QUOTED = r'"(?:[^"]|"")*+'  # Up to its closing quote.
_HIDDEN_RETURN = "\0"  # No text has it.


class Lines:
    """Numbered lines, with or without their ends, which know whether another has arrived yet."""

    def __init__(self, blocks: Iterator[list[str]]) -> None:
        self._blocks = blocks
        self.waiting: deque[str] = deque()
        self.number = 0

    def __iter__(self) -> "Lines":
        return self

    def __next__(self) -> str:
        while not self.waiting:
            self.waiting.extend(next(self._blocks))
        self.number += 1
        return self.waiting.popleft()

    def ahead(self) -> Iterator[str]:
        """The lines to come, which stay to be read."""
        for place in count():
            while place == len(self.waiting):
                if (block := next(self._blocks, None)) is None:
                    return
                self.waiting.extend(block)
            yield self.waiting[place]

    def skip(self, lines: int) -> None:
        for _ in range(lines):
            next(self)


class Dialect:
    """How one delimiter parts lines into cells."""

    def __init__(self, delimiter: str) -> None:
        csv.field_size_limit(max(MAX_LINE, csv.field_size_limit()))
        self.delimiter = delimiter
        self._may_be_unquoted = delimiter in ("\t", NO_DELIMITER)
        mark = re.escape(delimiter)
        whole_cells = rf'(?:(?:{_QUOTED}"|(?!")[^{mark}]*+){mark})*+'
        self._has_bare_quote = re.compile(rf'{whole_cells}{_QUOTED}"[^{mark}]').match
        self._has_open_quote = re.compile(whole_cells + _QUOTED).fullmatch
        self._padded_cell = re.compile(rf'(?:^|(?<={mark})) *({_QUOTED}"?)')

    def header(self, lines: Lines) -> tuple[list[str], int]:
        """The next row, which stays to be read, and how many lines it has."""
        reader = self._reader(islice(lines.ahead(), _HEADER_LINES), strict=True)
        try:
            return _with_returns(next(reader)), reader.line_num
        except csv.Error:  # It is a title, or has another delimiter.
            cells = next(self._reader(islice(lines.ahead(), 1), strict=False))
            return _with_returns([cell.rstrip("\r\n") for cell in cells]), 1

    def rows(self, name: str, lines: Lines, width: int) -> Iterator[tuple[int, list[str]]]:
        """Each row's first line, and its cells. The header has `width` cells."""
        for line in lines:
            number, text = lines.number, line.rstrip("\r\n")
            if '"' not in text or (self._may_be_unquoted and self._is_unquoted(text, lines, width)):
                yield number, text.split(self.delimiter)
                continue
            try:
                cells = next(self._reader(chain([line], lines), strict=True))
            except csv.Error:
                raise DataError(
                    f"{name}:{number}: a quoted cell is not closed where it ends; a quote inside"
                    ' one is written ""'
                ) from None
            if lines.number > number and self._may_be_rows(name, cells):
                raise DataError(
                    f'{name}:{number}: the quote (") on this line is closed on line'
                    f" {lines.number}, and the lines between could be rows of their own. Save the"
                    " table as .csv with each such cell quoted, or as JSON Lines"
                )
            yield number, _with_returns(cells) if "\r" in text or lines.number > number else cells

    def _reader(self, lines: Iterable[str], strict: bool) -> Any:
        return csv.reader(self._prepared(lines), delimiter=self.delimiter, strict=strict)

    def _prepared(self, lines: Iterable[str]) -> Iterator[str]:
        """The lines of one row, for the csv module, which takes any CR for a row's end."""
        opening = ""
        for line in lines:
            text = line.rstrip("\r\n")
            end = line[len(text) :] or "\n"
            if ' "' in text and not self._may_be_unquoted:
                text = self._padded_cell.sub(r"\1", opening + text).removeprefix(opening)
            yield text.replace("\r", _HIDDEN_RETURN) + end
            opening = '"'  # A row goes on only inside a quoted cell.

    def _is_unquoted(self, text: str, lines: Lines, width: int) -> bool:
        """Whether a line's quotes are text, as they are in many tables with tabs."""
        if self._has_bare_quote(text):
            return True
        if self.delimiter != "\t" or text.count("\t") + 1 != width:
            return False
        if not self._has_open_quote(text):
            return False
        # A quoted cell would not go on with a whole row's tabs.
        following = next(filter(str.strip, lines.ahead()), None)
        return following is None or following.count("\t") + 1 == width

    def _may_be_rows(self, name: str, cells: list[str]) -> bool:
        """Whether a row that has several lines may be several rows, with stray quotes."""
        if self.delimiter == NO_DELIMITER:
            return not name.lower().removesuffix(".gz").endswith(".csv")
        lines = filter(None, re.split("[\r\n]", self.delimiter.join(cells)))
        starts = [line.partition(self.delimiter) for line in lines]
        return len(starts) > 1 and all(first.isdigit() and found for first, found, _ in starts)


def _with_returns(cells: list[str]) -> list[str]:
    return [cell.replace(_HIDDEN_RETURN, "\r") for cell in cells]
