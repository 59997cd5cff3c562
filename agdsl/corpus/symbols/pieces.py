"""Rows cut into tokens. A piece is what may become one item: a row, or a word of running text."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import count, groupby, pairwise
from typing import Any, NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from agdsl.corpus.ragged import NO_PLACES, offsets_of, ranges
from agdsl.corpus.sources.rows import Row
from agdsl.corpus.symbols import scripts
from agdsl.corpus.symbols.characters import line_starts
from agdsl.corpus.symbols.cutting import Cutter
from agdsl.corpus.symbols.tokens import normalise
from agdsl.corpus.symbols.vocabulary import Codes
from agdsl.errors import DataError

_BATCH_CHARACTERS = 1 << 20
_TWO_CAPITALS = regex.compile(r"\p{Lu}\p{M}*\p{Lu}").search
_IN_SMALL_LETTERS = regex.compile(r"\p{Ll}[^.]*$").search
_MIXED_ROWS = regex.compile(r"(?m)^(?=.*?\p{Lu}\p{M}*\p{Lu})(?=.*?\p{Ll}).*").finditer


def numbering(*first: Hashable) -> defaultdict[Any, int]:
    """A dictionary that numbers its keys as they are first looked up."""
    return defaultdict(count(len(first)).__next__, zip(first, count()))


def numbers_of(keys: Iterable[Hashable], numbers: defaultdict[Any, int]) -> NDArray[np.int32]:
    return np.fromiter(map(numbers.__getitem__, keys), np.int32)


class Pieces(NamedTuple):
    text: str  # A line for each piece.
    starts: NDArray[np.int64]  # Of each token in `text`.
    codes: NDArray[np.int32]
    offsets: NDArray[np.int64]  # Of each piece in the tokens.
    after_spaces: NDArray[np.int64]  # The tokens that a kept space parts from the one before.


def as_lines(rows: Sequence[str]) -> str:
    text = "\n".join(rows)
    if "\n" in text and text.count("\n") >= len(rows):
        return "\n".join([row.replace("\n", " ") for row in rows])
    return text


def cut_rows(rows: Sequence[Row], cutter: Cutter, codes: Codes, keep_spaces: bool) -> Pieces:
    try:
        text = as_lines(rows)  # type: ignore[arg-type]
    except TypeError:  # Some rows are lists of symbols.
        runs = [list(run) for _, run in groupby(rows, lambda row: isinstance(row, str))]
        if len(runs) == 1:
            return _with_capitals(_given_symbols(rows, codes, keep_spaces), codes)
        return joined([cut_rows(run, cutter, codes, keep_spaces) for run in runs])
    if len(text) > _BATCH_CHARACTERS and len(rows) > 1:  # What cutting needs is kept small.
        halves = rows[: len(rows) // 2], rows[len(rows) // 2 :]
        return joined([cut_rows(half, cutter, codes, keep_spaces) for half in halves])
    starts, found, after_spaces = cutter.cut(text, codes)
    if len(rows) == 1:
        offsets = np.array((0, len(starts)))
    else:
        offsets = starts.searchsorted(line_starts(text))[: len(rows) + 1]
    if len(after_spaces):
        after_spaces = np.setdiff1d(after_spaces, offsets)
    return _with_capitals(Pieces(text, starts, found, offsets, after_spaces), codes)


def _with_capitals(pieces: Pieces, codes: Codes) -> Pieces:
    """Under --row-case, give back their case to the words in capitals that stand out in a row."""
    text, starts = pieces.text, pieces.starts
    for row in _MIXED_ROWS(text) if codes.keeps_capitals else ():
        first, last = starts.searchsorted(row.span()).tolist()
        edges = pairwise([*starts[first:last].tolist(), row.end()])
        words = [" ".join(normalise(text[start:end]).split()) for start, end in edges]
        capitals = [n for n, word in enumerate(words) if word.isupper() and _TWO_CAPITALS(word)]
        # `Mr. JOHN SMITH Jr.` and `JOHN McDONALD` are rows in capitals.
        small = sum(bool(_IN_SMALL_LETTERS(word)) and not _TWO_CAPITALS(word) for word in words)
        for number in capitals if len(capitals) <= small else ():
            pieces.codes[first + number] = codes.unfolded(words[number])
    return pieces


def joined(parts: Sequence[Pieces]) -> Pieces:
    places = offsets_of([len(part.text) + 1 for part in parts])
    tokens = offsets_of([len(part.starts) for part in parts])

    def shifted(arrays: Iterable[NDArray[np.int64]], shifts: NDArray[np.int64]) -> NDArray[Any]:
        return np.concatenate([array + n for array, n in zip(arrays, shifts, strict=False)])

    return Pieces(
        "\n".join(part.text for part in parts),
        shifted((part.starts for part in parts), places),
        np.concatenate([part.codes for part in parts]),
        np.append(shifted((part.offsets[:-1] for part in parts), tokens), tokens[-1]),
        shifted((part.after_spaces for part in parts), tokens),
    )


def _given_symbols(rows: Sequence[Sequence[str]], codes: Codes, keep_spaces: bool) -> Pieces:
    """Rows that came already cut. Their text has a space between symbols; a blank is a space."""
    lines, lengths, after_spaces = [], [], []
    widths: list[int] = []
    found: list[int] = []
    for row in rows:
        symbols = list(map(_given, row))
        if not all(symbols):
            gaps = np.cumsum([bool(symbol) for symbol in symbols])[[not s for s in symbols]]
            symbols = [symbol for symbol in symbols if symbol]
            after_spaces += [len(found) + gap for gap in gaps if 0 < gap < len(symbols)]
        lines.append(" ".join(symbols))
        widths += map(len, symbols)
        found += map(codes.__getitem__, symbols)
        lengths.append(len(symbols))
    blank_rows = np.cumsum(np.equal(lengths, 0)).repeat(lengths)
    return Pieces(
        "\n".join(lines),
        offsets_of(np.add(widths, 1))[:-1] + blank_rows,
        np.array(found, np.int32),
        offsets_of(lengths),
        np.unique(after_spaces) if after_spaces and keep_spaces else NO_PLACES,
    )


@lru_cache(maxsize=1 << 16)
def _given(symbol: str) -> str:
    return " ".join(normalise(symbol.replace("\0", " ")).split())


class RunningText:
    """Rows as their words, and what lies between. Each distinct spelling is one piece."""

    def __init__(self, rows: Sequence[Row], groups: Sequence[str], letters: Sequence[str]) -> None:
        lines = [row.rstrip("\r\n") if isinstance(row, str) else " ".join(row) for row in rows]
        self.text = as_lines(lines)
        if "\0" in self.text:
            raise DataError("the data holds '\\x00', which is not text")
        word = scripts.text_word(letters)
        # Most words are followed by a space, and then they are no address.
        cut = regex.compile(
            rf"{word}(?= )|[^\S\n]+|{scripts.ADDRESS}|{word}|\d+"
            r"|[\r\n]|\X"
        )
        numbers = numbering("\n")
        found = [numbers_of(cut.findall(part), numbers) for part in _batches(self.text)]
        used, spellings = np.concatenate(found), list(numbers)
        starts = offsets_of(np.fromiter(map(len, spellings), np.int64)[used])[:-1]
        row_of = np.cumsum(used == 0)[used > 0]
        self._starts, self.used = starts[used > 0], used[used > 0]
        self.offsets = row_of.searchsorted(np.arange(len(rows) + 1))  # Of each row in `used`.

        is_word = regex.compile(word).fullmatch
        # What is not a word is an empty piece, which becomes no item.
        self.words = [spelling if is_word(spelling) else "" for spelling in spellings]
        self.groups: Sequence[str] = ()
        if groups:
            pairs = numbering()
            keys = zip(self.used.tolist(), map(groups.__getitem__, row_of.tolist()), strict=True)
            self.used = numbers_of(keys, pairs)
            self.words = [self.words[word] for word, _ in pairs]
            self.groups = [group for _, group in pairs]

    def row_of(self, piece: int) -> int:
        return int(self.offsets.searchsorted(np.argmax(self.used == piece), "right")) - 1

    def tokens(
        self, words: Pieces, analysed: NDArray[np.bool_]
    ) -> tuple[NDArray[np.int64], NDArray[np.bool_], NDArray[np.int64], NDArray[np.int64]]:
        """The rows' tokens: starts, which are analysed, offsets, and those after kept spaces."""
        lengths = np.diff(words.offsets)
        inside = words.starts - line_starts(words.text)[: len(lengths)].repeat(lengths)
        sizes = lengths[self.used].clip(1)
        taken = ranges(words.offsets[self.used], sizes)
        taken[(lengths[self.used] == 0).repeat(sizes)] = len(inside)
        spaced = np.zeros(len(inside) + 1, np.bool_)
        spaced[words.after_spaces] = True
        return (
            self._starts.repeat(sizes) + np.append(inside, 0)[taken],
            np.append(analysed, False)[taken],
            offsets_of(sizes)[self.offsets],
            spaced[taken].nonzero()[0],
        )


def _batches(text: str) -> Iterator[str]:
    start = 0
    while (end := text.find("\n", start + 1 + _BATCH_CHARACTERS)) >= 0:
        yield text[start:end]
        start = end
    yield text[start:]
