"""A dictionary's lines, and what every format reads them into."""

import math
import re
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from agdsl.counts import NUMBER, read_counts
from agdsl.errors import DataError
from agdsl.options import WHOLE

SAMPLE_LINES = 1000
COUNT = rf"(?:{NUMBER}|{WHOLE})"
_IS_COUNT = re.compile(COUNT).fullmatch


class Entry(NamedTuple):
    text: str
    uses: float | None = None  # Its count. 0 forbids it, and infinity keeps it whole.


class DictionaryFile(NamedTuple):
    name: str
    lines: dict[int, str]  # By their numbers, without blank ones and comments.
    comments: str

    @property
    def sample(self) -> list[str]:
        return list(islice(self.lines.values(), SAMPLE_LINES))

    def mostly(self, shows: Iterable[object]) -> bool:
        """Whether most lines of the sample show something."""
        return 2 * sum(map(bool, shows)) > len(self.sample)

    def fault(self, number: int, cause: str) -> DataError:
        return DataError(f"{self.name}:{number}: {self.lines[number][:60]!r} {cause}")

    def matches(self, pattern: re.Pattern[str], shape: str) -> dict[int, re.Match[str]]:
        """That of every line."""
        matches = {}
        for number, line in self.lines.items():
            if not (match := pattern.fullmatch(line)):
                raise self.fault(number, f"is not {shape}, as the other lines are")
            matches[number] = match
        return matches

    def entries(self, rows: dict[int, tuple[str, str]]) -> list[Entry]:
        """From each line's text and the cell of its count, which may be empty."""
        cells = {number: cell for number, (_, cell) in rows.items() if cell not in ("", WHOLE)}
        for number, cell in cells.items():
            if not _IS_COUNT(cell):
                raise self.fault(number, f"has {cell[:20]!r} where a count should be")
        values = read_counts(list(cells.values()), list(cells), self.name)
        counts = dict(zip(cells, values, strict=True))
        for number, (text, cell) in rows.items():
            if cell == WHOLE and _is_written_as_affix(text, self.lines[number]):
                raise self.fault(
                    number, "would keep an affix whole anywhere in a word; give it a count"
                )
        return [
            Entry(text, math.inf if cell == WHOLE else counts.get(number))
            for number, (text, cell) in rows.items()
        ]


def _is_written_as_affix(text: str, line: str) -> bool:
    cells = re.split(r"[\s,;|:]", line)
    return f"-{text}" in cells or f"{text}-" in cells


def unquoted(cell: str) -> str:
    quoted = len(cell) > 1 and cell[0] == cell[-1] == '"'
    return cell[1:-1].replace('""', '"') if quoted else cell
