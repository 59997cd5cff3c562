"""Word lists: `word`, `count word` or `word count`, one layout throughout."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from agdsl.errors import DataError

MAX_WORD_LINE = 1000  # Characters.

_SAMPLE_LINES = 200  # How many lines decide the layout.
_NUMBER = r"\d+(?:[.,'’]\d+|[\xa0\u202f]\d{3})*(?:[eE][-+]?\d+)?"
_COUNT = rf'(?P<count>{_NUMBER}|"{_NUMBER}")'
_IS_NUMERIC = re.compile(rf"(?:(?:{_NUMBER}|\"{_NUMBER}\")(?!\d)|[\s,;])*+").fullmatch
_IN_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:\D\d{3})+").fullmatch
_BARE = rf'[^\s,;"\u200b\ufeff]{{1,{MAX_WORD_LINE - 20}}}+'
_LARGEST_COUNT, _LEAST_TOTAL = 1e15, 20


class _Layout(NamedTuple):
    name: str
    pattern: re.Pattern[str]  # With the groups `word` and, if it has one, `count`.
    tidy: re.Pattern[str] | None = None  # Lines that need only be split.


def _tidy(line: str) -> re.Pattern[str]:
    return re.compile(rf"{line}(?:\n{line})*+")


_ARE_BARE_WORDS = _tidy(rf"(?:{_BARE})?").fullmatch
# With a spreadsheet's empty columns.
_PADDED = _Layout("word", re.compile(r"[,;]*(?P<word>[^\s,;]+)[,;]*"))


@cache
def _layouts(spaces: bool) -> tuple[_Layout, list[_Layout]]:
    """That of words alone, and those with counts."""
    layouts = []
    for separator in (";", " ", ","):  # Commas last, since a count may hold them.
        between = r"\s+" if separator == " " else rf"\s*{separator}\s*"
        banned = (r"\t" if spaces else r"\s") + separator.strip()
        word = rf'(?P<word>"(?:[^"\s]|"")+"|[^{banned}]+?)'
        padding = rf"[\s{separator}]*"
        for order in (1, -1):
            name = separator.join(("count", "word")[::order])
            pattern = re.compile(padding + between.join((_COUNT, word)[::order]) + padding)
            tidy = _tidy(r"[ \t]".join((r"[0-9]{1,15}+", _BARE)[::order]))
            layouts.append(_Layout(name, pattern, tidy if separator == " " else None))
    return _Layout("word", re.compile(r"(?P<word>[^\t]+)" if spaces else r"(?P<word>\S+)")), layouts


class WordList:
    """Takes the words from a list's lines, a block at a time."""

    def __init__(self, name: str, spaces: bool) -> None:
        """With `spaces`, a word may hold spaces, as between its phones."""
        self.name = name
        self.alone, self.counted = _layouts(spaces)
        self.layout: _Layout | None = None

    def read(
        self, lines: Sequence[str], numbers: Sequence[int]
    ) -> tuple[Sequence[str], Sequence[float]]:
        """Each line's word and, if the list has counts, its count."""
        text = "\n".join(lines)
        whole = text.count("\n") < len(lines)  # In Python, a row may have line ends of its own.
        if whole and self.layout in (None, self.alone) and _ARE_BARE_WORDS(text):
            self.layout = self.alone if text.strip() else self.layout
            return lines, ()
        if self.layout is None:
            self._choose_layout(lines, numbers)
        layout = self.layout or self.alone
        if whole and layout.tidy and layout.tidy.fullmatch(text):
            cells, word = text.split(), layout.name.startswith("count")
            return cells[word::2], list(map(float, cells[not word :: 2]))
        matches = [self._match(layout, *entry) for entry in zip(numbers, lines, strict=True)]
        words = [_unquoted(match["word"]) if match else "" for match in matches]
        if layout.name == "word":
            return words, ()
        return words, [_count(match["count"]) if match else 0 for match in matches]

    def _match(self, layout: _Layout, number: int, line: str) -> re.Match[str] | None:
        line = self._trimmed(number, line)
        match = self._fitting(layout, line)
        if match is None and _filled(line):
            raise DataError(
                f"{self.name}:{number}: {line[:60]!r} breaks the layout `{layout.name}`;"
                " a word list has one layout throughout: `word`, `count word` or `word count`."
                " Use --input text for running text, or --column for a table with a header"
            )
        return match

    def _trimmed(self, number: int, line: str) -> str:
        if len(line := line.replace("\ufeff", "").replace("\u200b", " ").strip()) > MAX_WORD_LINE:
            raise DataError(
                f"{self.name}:{number}: a word list's line may have {MAX_WORD_LINE:,}"
                " characters at most; use --input text for running text"
            )
        return line

    def _fitting(self, layout: _Layout, line: str) -> re.Match[str] | None:
        counted = layout.name == "word" and self._counted_layout(line)
        return None if counted else layout.pattern.fullmatch(line)

    def _counted_layout(self, line: str) -> _Layout | None:
        """The one that a line clearly has. `12 1990` could have either."""
        if line.isalpha() or _IS_NUMERIC(line):
            return None
        for layout in self.counted:
            # In `walk, 12` the comma is between the columns, not at the end of the word.
            match = layout.pattern.fullmatch(line)
            if match and match["word"] == match["word"].strip(",;"):
                return layout
        return None

    def _choose_layout(self, lines: Sequence[str], numbers: Sequence[int]) -> None:
        sample = []
        for number, line in zip(numbers, lines, strict=True):
            if _filled(line := self._trimmed(number, line)):
                sample.append((number, line))
                if len(sample) == _SAMPLE_LINES:
                    break
        if not sample:
            return
        votes = Counter(
            self._counted_layout(line) or (self.alone if line == line.strip(",;") else _PADDED)
            for _, line in sample
            if not _IS_NUMERIC(line)
        )
        number, first = sample[0]
        numeric = (layout for layout in self.counted if layout.pattern.fullmatch(first))
        layout = self.layout = votes.most_common(1)[0][0] if votes else next(numeric, self.alone)
        if layout.name == "word":
            sentences = [
                (n, line)
                for n, line in sample
                if not layout.pattern.fullmatch(line) and not self._counted_layout(line)
            ]
            if 2 * len(sentences) > len(sample):
                number, line = sentences[0]
                raise DataError(
                    f"{self.name}:{number}: {line[:60]!r} is not one word, and the grammar reads a"
                    " word list. Give --input text for running text, or --column for a table"
                )
        columns = layout.name == "word" and re.search(r"[^\d,;][,;]+[^,;]", first)
        if len(sample) > 1 and (columns or not self._fitting(layout, first)):
            raise DataError(
                f"{self.name}:{number}: {first[:60]!r} does not have the layout `{layout.name}`."
                " If it is a header, name the column of the words with --column, or delete the line"
            )


def is_total(word: str, count: float, others: float, other_rows: int) -> bool:
    """Whether a last row is a spreadsheet's sum of the others."""
    by_chance = count < _LEAST_TOTAL and "total" not in word.lower()
    return count == others and other_rows > 1 and not word.islower() and not by_chance


def _count(cell: str) -> float:
    cell = cell.strip('"')
    if _IN_THOUSANDS(cell):
        return min(float(re.sub(r"\D", "", cell)), _LARGEST_COUNT)
    # All but the last of the marks part thousands.
    cell = re.sub(r"['’\s]|[.,](?=.*[.,])", "", cell)
    return min(float(cell.replace(",", ".")), _LARGEST_COUNT)


def _filled(line: str) -> bool:
    return bool(line.strip(',; \t"'))


def _unquoted(cell: str) -> str:
    quoted = len(cell) > 2 and cell[0] == cell[-1] == '"'
    return cell[1:-1].replace('""', '"') if quoted else cell
