"""From the probabilities of spans to one analysis of each item, which the grammar derives."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from agdsl.analysis.learned_decoder.decoder import LearnedDecoder
from agdsl.analysis.learned_decoder.symbols import Text
from agdsl.corpus.items import Items
from agdsl.engine.state.span import CERTAIN, SPAN
from agdsl.engine.weighted.parser import Spans, WeightedParser

_BLOCK_SYMBOLS = 200_000


@dataclass(frozen=True)
class Decoder:
    parser: WeightedParser
    threshold: float = 0.5
    decode: str = "spans"
    learned: LearnedDecoder | None = None
    text: Text | None = None  # Of the items, for the learned decoder.

    def choose(self, items: Items, spans: Spans, samples: int) -> Spans:
        """The best of the spans, in preorder. Their counts are out of `samples`.

        A learned decoder first puts its own in their place, with counts out of CERTAIN.
        """
        settings = self.threshold, self.decode == "boundaries"
        if self.learned is None or self.text is None:
            return self.parser.decode(items, spans, samples, *settings)
        spans = self.learned.revised(self.text, items.offsets, spans, samples)
        return self.parser.decode(items, spans, CERTAIN, *settings, True, self.learned.any_label)

    def pool(self, items: Items, chains: Iterable[NDArray[np.void]], samples: int) -> Spans:
        """The same, from each chain's counts, sorted by start, and the samples kept in all."""
        chains, offsets = list(chains), items.offsets
        marks = np.arange(0, offsets[-1], _BLOCK_SYMBOLS)
        edges = np.unique(np.append(offsets.searchsorted(marks), len(items)))
        bounds = [np.ascontiguousarray(c["start"]).searchsorted(offsets[edges]) for c in chains]
        chosen = [np.zeros(0, SPAN)]
        for block, (first, end) in enumerate(zip(edges, edges[1:], strict=False)):
            parts = [c[at[block] : at[block + 1]] for c, at in zip(chains, bounds, strict=True)]
            votes = np.concatenate(parts)
            votes = votes.take(np.argsort(votes["start"], kind="stable"))
            chosen.append(self.choose(items.part(first, end), votes, samples))
        return np.concatenate(chosen)
