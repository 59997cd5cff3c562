"""How often the words of a word list or a text are used, as it spells them."""

from collections.abc import Iterable, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from agdsl.corpus.corpus import Corpus
from agdsl.corpus.ragged import sums_by
from agdsl.corpus.settings import ReadOptions
from agdsl.corpus.sources.row_block import RowBlock
from agdsl.corpus.symbols.pieces import as_lines, numbering, numbers_of
from agdsl.corpus.symbols.scripts import text_word
from agdsl.corpus.users import NOBODY, SEVERAL, Users, gathered, row_keys, together
from agdsl.options import LARGEST_COUNT


class Usage(NamedTuple):
    """A form is a word, a few digits or a run of other marks, with the space before it."""

    lines: str = ""  # A form on each, in alphabetical order.
    counts: NDArray[np.int64] = np.zeros(0, np.int64)

    @property
    def forms(self) -> list[str]:
        return self.lines.split("\n") if self.lines else []

    @property
    def counted(self) -> dict[str, int]:
        return dict(zip(self.forms, self.counts.tolist(), strict=True))


class Forms(NamedTuple):
    """The forms of some data, before it is settled which a model may keep."""

    texts: tuple[str, ...] = ()
    counts: NDArray[np.float64] = np.zeros(0)
    users: Users = np.zeros(0, np.int32)

    @classmethod
    def of_model(cls, usage: Usage, keeps_rare: bool) -> "Forms":
        """Nothing shows which forms of a model that keeps rare ones are shared."""
        users = np.full(len(usage.counts), NOBODY if keeps_rare else SEVERAL, np.int32)
        return cls(tuple(usage.forms), usage.counts.astype(np.float64), users)

    def after(self, earlier: "Forms") -> "Forms":
        """With those of earlier data, whose counts are added unless these hold them all."""
        if not earlier.texts:
            return self
        numbers = numbering(*self.texts)
        places = numbers_of(earlier.texts, numbers)
        new = 0, len(numbers) - len(self.texts)
        counts, users = np.pad(self.counts, new), np.pad(self.users, new)
        if (counts[places] < earlier.counts).any():
            counts[places] += earlier.counts
        users[places] = together(users[places], earlier.users)
        return Forms(tuple(numbers), counts, users)

    def where(self, wanted: NDArray[np.bool_]) -> "Forms":
        return Forms(tuple(compress(self.texts, wanted)), self.counts[wanted], self.users[wanted])

    @property
    def usage(self) -> Usage:
        order = sorted(range(len(self.texts)), key=self.texts.__getitem__)
        counts = self.counts[order].round().astype(np.int64).clip(1)
        return Usage("\n".join(self.texts[number] for number in order), counts)


def forms_of(corpus: Corpus) -> Forms:
    lines, rows, tally = corpus.rows.text.split("\n"), corpus.rows, _Tally(corpus.options.letters)
    if corpus.options.input != "wordlist":
        tally.add_text(lines)
        return tally.forms
    counts = corpus.item_counts[rows.items] / np.bincount(rows.items)[rows.items]
    listed = compress(lines, np.diff(rows.item_offsets).tolist())
    tally.add_words(listed, counts, corpus.item_users[rows.items])
    return tally.forms


def forms_in(blocks: Iterable[RowBlock], options: ReadOptions) -> Forms:
    """The same for rows that are never all in memory."""
    tally = _Tally(options.letters)
    for block in blocks:
        texts = as_lines([row if isinstance(row, str) else " ".join(row) for row in block.rows])
        lines = texts.split("\n")[: len(block.rows)]
        if options.input != "wordlist":
            tally.add_text(lines)
            continue
        counts = np.minimum(block.counts or np.ones(len(lines)), LARGEST_COUNT).round()
        filled = np.array([bool(line.strip()) for line in lines], np.bool_)
        tally.add_words(compress(lines, filled), counts[filled], block.users[filled])
    return tally.forms


class _Tally:
    def __init__(self, letters: Sequence[str]) -> None:
        # Digits go three at a time, so that no long number is kept.
        pattern = rf" ?(?:{text_word(letters)}|\d{{1,3}}|[^\s\d\p{{L}}]+)|\s+?(?= \S)|\s+"
        self._find, self._numbers = regex.compile(pattern).findall, numbering()
        self._counts, self._users = np.zeros(0), np.zeros(0, np.int32)

    @property
    def forms(self) -> Forms:
        return Forms(tuple(self._numbers), self._counts, self._users)

    def add_text(self, lines: Iterable[str]) -> None:
        distinct = list(dict.fromkeys(filter(None, lines)))
        by_line = [numbers_of(self._find(" " + line), self._numbers) for line in distinct]
        forms = np.concatenate([np.zeros(0, np.int32), *by_line])
        self._add(forms, np.ones(len(forms)), row_keys(distinct).repeat(list(map(len, by_line))))

    def add_words(self, words: Iterable[str], counts: NDArray[np.float64], users: Users) -> None:
        self._add(numbers_of((" " + word.strip() for word in words), self._numbers), counts, users)

    def _add(self, forms: NDArray[np.int32], counts: NDArray[np.float64], users: Users) -> None:
        size = len(self._numbers)
        new = 0, size - len(self._counts)
        self._counts = np.pad(self._counts, new) + sums_by(forms, counts, size)
        self._users = together(np.pad(self._users, new), gathered(users, forms, size))
