"""The yields that a trained model remembers, as plain arrays."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agdsl.corpus.items import Items
from agdsl.corpus.ragged import offsets_of, ranges
from agdsl.engine.state.building import spelling_trie
from agdsl.engine.weighted.job import ENTRY, INNER_SPAN, Entries


class Lexicon(NamedTuple):
    """Each entry is one more rule of an adapted symbol. Entries may differ only in their spans."""

    symbols: NDArray[np.int32]
    counts: NDArray[np.float64]  # Over its symbol's total, a count is the entry's probability.
    lengths: NDArray[np.int32]
    terminals: NDArray[np.int32]  # The yields, end to end.
    span_counts: NDArray[np.int32]
    spans: NDArray[np.void]  # INNER_SPAN

    @classmethod
    def empty(cls) -> "Lexicon":
        none = np.zeros(0, np.int32)
        return cls(none, np.zeros(0), none, none, none, np.zeros(0, INNER_SPAN))

    @classmethod
    def joined(cls, parts: Iterable["Lexicon"]) -> "Lexicon":
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))

    @property
    def yields(self) -> Items:
        documents = np.zeros(len(self.lengths), np.int32)
        return Items(self.terminals, offsets_of(self.lengths), documents)

    def select(self, entries: NDArray[np.intp]) -> "Lexicon":
        lengths, span_counts = self.lengths[entries], self.span_counts[entries]
        terminals = self.terminals[ranges(offsets_of(self.lengths)[entries], lengths)]
        spans = self.spans.take(ranges(offsets_of(self.span_counts)[entries], span_counts))
        return Lexicon(
            self.symbols[entries], self.counts[entries], lengths, terminals, span_counts, spans
        )

    def opening(self, totals: NDArray[np.float64]) -> NDArray[np.float64]:
        """Per symbol, the probability that its entries leave to its base."""
        return np.maximum(1 - np.bincount(self.symbols, self.counts, len(totals)) / totals, 1e-100)

    def indexed(self, totals: NDArray[np.float64]) -> Entries:
        entries, bounds = np.zeros(len(self.symbols), ENTRY), offsets_of(self.span_counts)
        trie, entries["next"] = spelling_trie(self.terminals, offsets_of(self.lengths))
        entries["symbol"], entries["weight"] = self.symbols, self.counts / totals[self.symbols]
        entries["first_span"], entries["end_span"] = bounds[:-1], bounds[1:]
        return Entries(
            trie=trie,
            entries=entries,
            spans=self.spans,
            opening=self.opening(totals),
            longest=self.lengths.max(initial=0),
        )
