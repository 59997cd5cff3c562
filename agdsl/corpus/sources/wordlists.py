"""Word lists: `word`, `count word` or `word count`, one layout throughout."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import compress
from typing import Any, NamedTuple

from agdsl.corpus.sources.row_block import RowBlock, merged
from agdsl.counts import NUMBER, read_counts
from agdsl.errors import DataError

MAX_WORD_LINE = 1000  # Characters.

_SAMPLE_LINES = 200  # How many lines decide the layout.
_COUNT = rf'(?P<quote>"?)(?P<count>{NUMBER})(?P=quote)'
_IS_NUMERIC = re.compile(rf"(?:(?:{NUMBER}|\"{NUMBER}\")(?!\d)|[\s,;])*+").fullmatch
_MAY_BE_COLUMNS = re.compile(r"[\d,;]").search
_BARE = rf'[^\s,;"\u200b\ufeff]{{1,{MAX_WORD_LINE - 20}}}+'
_LEAST_TOTAL = 20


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


def word_blocks(blocks: Iterable[RowBlock], name: str, spaces: bool) -> Iterator[RowBlock]:
    """A list's words and counts. With `spaces`, a word may hold spaces, as between its phones."""
    last, total, size = (0, "", 0.0), 0.0, 0
    for block in _counted(_with_sample(iter(blocks)), _WordList(name, spaces)):
        if counts := block.counts:
            backwards: Any = zip(*map(reversed, (block.lines, block.rows, counts)), strict=True)
            last = next((entry for entry in backwards if entry[1]), last)
            total, size = total + sum(counts), size + len(counts)
        yield block
    line, word, count = last
    if size and _is_total(str(word), count, total - count, size - 1):
        raise DataError(
            f"{name}:{line}: the count of {word!r} is the sum of all the others. If this is a row"
            " of totals, delete it; if it is a word, move it up the list"
        )


def _with_sample(blocks: Iterator[RowBlock]) -> Iterator[RowBlock]:
    """The first block has the lines that decide the layout. Plain words in a pipe need not wait."""
    for opening in blocks:
        first = next(filter(None, opening.rows), None)
        if isinstance(first, str) and _MAY_BE_COLUMNS(first):
            while len(opening.rows) < _SAMPLE_LINES and (block := next(blocks, None)):
                opening = merged([opening, block])
        yield opening
        if first:
            yield from blocks


def _counted(blocks: Iterable[RowBlock], word_list: "_WordList") -> Iterator[RowBlock]:
    """What `1.029` means may show only in the last line, so blocks wait from the first mark on."""
    waiting: list[tuple[RowBlock, Sequence[str]]] = []
    longest = ""  # Of the whole numbers that have gone ahead, which bear on the reading too.
    for block in blocks:
        block, cells = word_list.split(block)
        if not cells:
            yield block
        elif waiting or not "".join(cells).isdecimal():
            waiting.append((block, cells))
        else:
            if len(longest) < 4:
                longest = max(longest, *cells, key=len)
            digits = cells if all(cells) else [cell or "0" for cell in cells]
            yield block._replace(counts=list(map(float, digits)))
    if waiting:
        cells = [longest, *(cell for _, own in waiting for cell in own)]
        lines = [0, *(line for block, _ in waiting for line in block.lines)]
        filled = list(filter(None, cells))
        counts = iter(read_counts(filled, list(compress(lines, cells)), word_list.name))
        if longest:
            next(counts)
        for block, own in waiting:
            yield block._replace(counts=[next(counts) if cell else 0 for cell in own])


class _WordList:
    """Takes the words from a list's lines, a block at a time."""

    def __init__(self, name: str, spaces: bool) -> None:
        self.name = name
        self.alone, self.counted = _layouts(spaces)
        self.layout: _Layout | None = None

    def split(self, block: RowBlock) -> tuple[RowBlock, Sequence[str]]:
        """The block with only its words, and the cells of their counts if the list has any."""
        rows: Any = block.rows
        try:
            words, cells = self._read(rows, block.lines)
        except TypeError:  # A list of symbols is a word as it is.
            texts = [row if isinstance(row, str) else "" for row in rows]
            words, cells = self._read(texts, block.lines)
            words = [w if isinstance(r, str) else r for w, r in zip(words, rows, strict=True)]
        return block if words is rows else block._replace(rows=words), cells

    def _read(
        self, lines: Sequence[str], numbers: Sequence[int]
    ) -> tuple[Sequence[str], Sequence[str]]:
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
            return cells[word::2], cells[not word :: 2]
        matches = [self._match(layout, *entry) for entry in zip(numbers, lines, strict=True)]
        words = [_unquoted(match["word"]) if match else "" for match in matches]
        if layout.name == "word":
            return words, ()
        return words, [match["count"] if match else "" for match in matches]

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
            if sample and number + 1 - sample[0][0] >= _SAMPLE_LINES:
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


def _is_total(word: str, count: float, others: float, other_rows: int) -> bool:
    """Whether a last row is a spreadsheet's sum of the others."""
    by_chance = count < _LEAST_TOTAL and "total" not in word.lower()
    return count == others and other_rows > 1 and not word.islower() and not by_chance


def _filled(line: str) -> bool:
    return bool(line.strip(',; \t"'))


def _unquoted(cell: str) -> str:
    quoted = len(cell) > 2 and cell[0] == cell[-1] == '"'
    return cell[1:-1].replace('""', '"') if quoted else cell
