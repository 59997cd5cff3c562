"""How often the words of a word list or a text are used, as it spells them."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from agdsl.corpus.corpus import Corpus
from agdsl.corpus.scripts import text_word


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


def usage_of(corpus: Corpus, keep_rare: bool) -> Usage:
    """Unless `keep_rare`, without what is listed with a count of 1, or is in one line of a text."""
    counts: Counter[str] = Counter()
    lines, rows = corpus.rows.text.split("\n"), corpus.rows
    if corpus.options.input == "wordlist":
        listed = np.flatnonzero(np.diff(rows.item_offsets)).tolist()
        per_row = corpus.item_counts[rows.items] / np.bincount(rows.items)[rows.items]
        for row, count in zip(listed, per_row.tolist(), strict=True):
            counts[" " + lines[row].strip()] += round(count)
        uses = counts
    else:
        word = text_word(corpus.options.letters)
        # Digits go three at a time, so that no long number is kept.
        forms = regex.compile(rf" ?(?:{word}|\d{{1,3}}|[^\s\d\p{{L}}]+)|\s+?(?= \S)|\s+").findall
        uses = Counter()
        for line in dict.fromkeys(filter(None, lines)):
            counts.update(found := forms(" " + line))
            uses.update(set(found))
    kept = sorted(form for form, count in uses.items() if count > 1 or keep_rare)
    return Usage("\n".join(kept), np.array([max(counts[form], 1) for form in kept], np.int64))
