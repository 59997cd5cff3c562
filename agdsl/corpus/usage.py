"""How often the words of a word list or a text are used, as it spells them."""

from itertools import compress
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from agdsl.corpus.corpus import Corpus
from agdsl.corpus.pieces import numbering, numbers_of
from agdsl.corpus.ragged import sums_by
from agdsl.corpus.scripts import text_word
from agdsl.corpus.users import Users, gathered, row_keys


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

    def where(self, wanted: NDArray[np.bool_]) -> "Forms":
        return Forms(tuple(compress(self.texts, wanted)), self.counts[wanted], self.users[wanted])

    @property
    def usage(self) -> Usage:
        order = sorted(range(len(self.texts)), key=self.texts.__getitem__)
        counts = self.counts[order].round().astype(np.int64).clip(1)
        return Usage("\n".join(self.texts[number] for number in order), counts)


def forms_of(corpus: Corpus) -> Forms:
    lines, rows, numbers = corpus.rows.text.split("\n"), corpus.rows, numbering()
    if corpus.options.input == "wordlist":
        listed = compress(lines, np.diff(rows.item_offsets).tolist())
        forms = numbers_of((" " + line.strip() for line in listed), numbers)
        counts = corpus.item_counts[rows.items] / np.bincount(rows.items)[rows.items]
        users = corpus.item_users[rows.items]
    else:
        word = text_word(corpus.options.letters)
        # Digits go three at a time, so that no long number is kept.
        find = regex.compile(rf" ?(?:{word}|\d{{1,3}}|[^\s\d\p{{L}}]+)|\s+?(?= \S)|\s+").findall
        lines = list(dict.fromkeys(filter(None, lines)))
        by_line = [numbers_of(find(" " + line), numbers) for line in lines]
        forms = np.concatenate([np.zeros(0, np.int32), *by_line])
        counts, users = np.ones(len(forms)), row_keys(lines).repeat(list(map(len, by_line)))
    size = len(numbers)
    return Forms(tuple(numbers), sums_by(forms, counts, size), gathered(users, forms, size))
