"""Rows cut into tokens. A piece is what may become one item: a row, or a word of running text."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from itertools import chain, count
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray

from agdsl.corpus.corpus import MAX_ITEM
from agdsl.corpus.ragged import first_of_parts, offsets_of, part_sums
from agdsl.corpus.settings import ReadOptions
from agdsl.corpus.sources import RowBlock
from agdsl.corpus.tokens import normalise
from agdsl.errors import DataError

TEXT_WORD = r"\p{L}(?:[\p{L}\p{M}]|['’\u200c\u200d](?=\p{L}))*"
_TEXT_PIECE = regex.compile(rf"{TEXT_WORD}|\s+|\d+|\X")
_IS_WORD = regex.compile(r"\p{L}").match
_LINE_BREAK = regex.compile(r"[\n\r]")
_SPACE = ""  # Marks a kept space among a row's tokens.


def numbering(*first: Hashable) -> defaultdict[Any, int]:
    """A dictionary that numbers its keys as they are first looked up."""
    return defaultdict(count(len(first)).__next__, zip(first, count()))


def numbers_of(keys: Iterable[Hashable], numbers: defaultdict[Any, int]) -> NDArray[np.int32]:
    return np.fromiter(map(numbers.__getitem__, keys), np.int32)


@lru_cache(maxsize=1 << 16)
def _given(symbol: str) -> str:
    """A symbol that came already cut."""
    return " ".join(normalise(symbol).split())


class Pieces:
    """Gathers blocks of rows; `close` then makes the arrays."""

    def __init__(self, name: str, options: ReadOptions) -> None:
        self.name, self.options, self.tokenizer = name, options, options.tokenizer
        self.spellings = numbering(_SPACE)
        self.group_numbers = numbering()
        self.names: list[str] = []
        self._text_pieces = numbering()
        self._parts: defaultdict[str, list[NDArray[Any]]] = defaultdict(list)

    def add_rows(self, block: RowBlock) -> None:
        self.names += block.names
        self._parts["lines"].append(np.asarray(block.lines, np.int64))
        self._parts["counts"].append(np.asarray(block.counts, np.float64))
        if self.options.input == "text":
            self._add_text(block)
            return
        spell = self._spell if self.options.keep_spaces else self.tokenizer.spell
        rows: list[list[str]] = []
        try:
            for row in block.rows:
                rows.append(spell(row) if isinstance(row, str) else list(map(_given, row)))
        except DataError as error:
            raise DataError(f"{self._place(block, len(rows))}: {error}") from None
        lengths = self.add_pieces(rows, block.groups)
        for row_number in np.flatnonzero(lengths > MAX_ITEM)[:1]:
            raise self._too_long(self._place(block, row_number), lengths[row_number])

    def add_pieces(
        self, pieces: Sequence[list[str]], groups: Sequence[str] = (), words: Sequence[bool] = ()
    ) -> NDArray[np.int64]:
        """Returns their lengths. Only `words` can become items; by default all can."""
        tokens = numbers_of(chain.from_iterable(pieces), self.spellings)
        lengths = np.fromiter(map(len, pieces), np.int64, len(pieces))
        spaced = np.zeros(len(tokens), np.bool_)
        if not tokens.all():
            real = tokens != 0
            spaced[1:] = ~real[:-1] & self.options.keep_spaces
            tokens, spaced = tokens[real], spaced[real]
            lengths = part_sums(real, offsets_of(lengths))
            spaced &= ~first_of_parts(offsets_of(lengths))
        parts, size = self._parts, len(pieces)
        parts["tokens"].append(tokens)
        parts["spaced"].append(spaced)
        parts["lengths"].append(lengths)
        parts["words"].append(np.array(words) if words else np.ones(size, np.bool_))
        parts["groups"].append(
            numbers_of(groups, self.group_numbers) if groups else np.full(size, -1, np.int32)
        )
        return lengths

    def close(self) -> None:
        def joined(name: str, dtype: type) -> NDArray[Any]:
            return np.concatenate([np.zeros(0, dtype), *self._parts.pop(name, ())])

        self.tokens = joined("tokens", np.int32)
        self.spaced = joined("spaced", np.bool_)
        self.lengths = joined("lengths", np.int64)
        self.offsets = offsets_of(self.lengths)
        self.words = joined("words", np.bool_)
        self.groups = joined("groups", np.int32)  # -1 for none.
        self.lines = joined("lines", np.int64)
        self.counts = joined("counts", np.float64)  # Of each row, if a word list has them.
        # Running text only: the pieces of each row. Elsewhere, piece i is row i.
        self.row_pieces = joined("row_pieces", np.int32)
        self.row_offsets = offsets_of(joined("row_lengths", np.int64))

    def _add_text(self, block: RowBlock) -> None:
        texts = (row if isinstance(row, str) else " ".join(row) for row in block.rows)
        rows = [
            _TEXT_PIECE.findall(_LINE_BREAK.sub(" ", normalise(text).rstrip("\r\n")))
            for text in texts
        ]
        keys: Sequence[Any] = rows
        if block.groups:
            pairs = zip(rows, block.groups, strict=True)
            keys = [[(text, group) for text in row] for row, group in pairs]
        known = len(self._text_pieces)
        numbers = numbers_of(chain.from_iterable(keys), self._text_pieces)
        self._parts["row_pieces"].append(numbers)
        self._parts["row_lengths"].append(np.fromiter(map(len, rows), np.int64, len(rows)))

        added = range(len(self._text_pieces) - known)
        new = [key for _, key in zip(added, reversed(self._text_pieces), strict=False)][::-1]
        new_texts = [key[0] for key in new] if block.groups else new
        words = [bool(_IS_WORD(text)) for text in new_texts]
        spell = self.tokenizer.spell
        pieces = [spell(t) if word else [t] for t, word in zip(new_texts, words, strict=True)]
        lengths = self.add_pieces(pieces, [key[1] for key in new] if block.groups else (), words)
        for piece in np.flatnonzero(lengths > MAX_ITEM)[:1]:
            row = next(number for number, row in enumerate(rows) if new_texts[piece] in row)
            raise self._too_long(self._place(block, row), lengths[piece])

    def _spell(self, text: str) -> list[str]:
        tokens = []
        for run in normalise(text).split():
            tokens += self.tokenizer.spell(run)
            tokens.append(_SPACE)
        return tokens

    def _place(self, block: RowBlock, row: int) -> str:
        return (
            f"{self.name}/{block.names[row]}" if block.names else f"{self.name}:{block.lines[row]}"
        )

    def _too_long(self, place: str, length: int) -> DataError:
        return DataError(
            f"{place}: this item has {length:,} symbols, and the limit is {MAX_ITEM:,};"
            " cut it into shorter lines or files"
        )
