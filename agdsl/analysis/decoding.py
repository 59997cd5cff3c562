"""From the span counts of all chains to one analysis of each item."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from agdsl.analysis.nesting import find_nesting
from agdsl.compiler.back.binarized import BinarizedGrammar
from agdsl.engine.decode import choose_spans, merge_counts
from agdsl.engine.state.span import SPAN


class Decoder:
    def __init__(
        self, grammar: BinarizedGrammar, threshold: float = 0.5, decode: str = "spans"
    ) -> None:
        self.nesting = find_nesting(grammar)
        self.threshold, self.boundaries = float(threshold), decode == "boundaries"

    def choose(
        self, chains: Iterable[NDArray[np.void]], offsets: NDArray[np.int64], samples: int
    ) -> NDArray[np.void]:
        """The best spans in preorder, given each chain's counts and the samples kept in all."""
        counts = pool_counts(chains)
        found = choose_spans(
            counts, offsets, int(samples), self.threshold, self.boundaries, self.nesting
        )
        spans = counts[found > 0]
        # An output that derives itself over one span may be counted twice in a sample.
        spans["count"] = np.minimum(found[found > 0], samples)
        return spans


def pool_counts(chains: Iterable[NDArray[np.void]]) -> NDArray[np.void]:
    pooled = np.zeros(0, SPAN)
    for counts in chains:
        pooled = merge_counts(pooled, np.ascontiguousarray(counts, SPAN))
    return pooled
