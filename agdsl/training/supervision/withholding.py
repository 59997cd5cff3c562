"""What the grammar makes of a known item before it is told the answer.

During the burn-in a chain treats one fold of the known items as unlabelled, and counts their spans
over the second half. Then it parses them afresh under their analyses, so that every kept sample
respects them all. The learned decoder is fitted to those counts, and they cost no sweep.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import NONE
from agdsl.compiler.back.indexed import IndexedGrammar
from agdsl.corpus.distinct import distinct_items
from agdsl.corpus.items import FREE, UNCROSSED, Items, Known
from agdsl.corpus.ragged import offsets_of, ranges
from agdsl.engine.chain import Chain, Snapshot, Underivable
from agdsl.engine.state.snapshot import require
from agdsl.engine.state.span import CERTAIN, SPAN
from agdsl.threads import Poll
from agdsl.validation import within


class HeldOut(NamedTuple):
    """One chain's probabilities for some known items, from before it knew their analyses."""

    items: NDArray[np.int64] = np.zeros(0, np.int64)
    spans: NDArray[np.void] = np.zeros(0, SPAN)  # With counts out of CERTAIN.

    def check(self, text: Items, outputs: NDArray[np.bool_]) -> None:
        """Those from a file must be checked before a kernel sees them."""
        items, spans = self
        require(items.dtype == np.int64 and spans.dtype == SPAN, "held-out spans")
        require(items.ndim == spans.ndim == 1 and within(items, 0, len(text)), "held-out items")
        owners = text.owners(spans)
        require(np.isin(owners, items), "held-out spans")
        require(
            within(spans["end"], spans["start"] + 1, text.offsets[owners + 1] + 1), "held-out spans"
        )
        require(np.isin(spans["symbol"], np.flatnonzero(outputs)), "held-out spans")
        require(within(spans["count"], 0, CERTAIN + 1), "held-out spans")

    def and_counts(self, text: Items, items: NDArray, counts: NDArray, samples: int) -> "HeldOut":
        """With those of more `items`, from the counts of all the text's spans."""
        items = np.setdiff1d(items, self.items)
        spans = counts[np.isin(text.owners(counts), items)]
        spans["count"] = spans["count"] / max(samples, 1) * CERTAIN
        return HeldOut(np.append(self.items, items), np.append(self.spans, spans))


class Folds(NamedTuple):
    """Chain c withholds fold c mod `number`."""

    of_items: NDArray[np.int8] = np.zeros(0, np.int8)  # NONE for an item that is never withheld.
    number: int = 0
    originals: int = 0  # The items after these are copies, which give known ones their weight.
    spaced: int = 1  # Whether the data has boundaries of its own, which are no answers.

    def withheld(self, chain: int) -> NDArray[np.bool_]:
        return self.of_items == chain % self.number

    def scored(self, chain: int) -> NDArray[np.intp]:
        return np.flatnonzero(self.withheld(chain)[: self.originals])

    def present(self, chain: int) -> NDArray[np.intp]:
        """The items that a chain has in the burn-in: all but the copies of those withheld."""
        absent = self.withheld(chain)
        absent[: self.originals] = False
        return np.flatnonzero(~absent)

    def items_for(self, chain: int, items: Items) -> Items:
        assert items.known is not None
        known, hidden = items.known, self.withheld(chain)
        lost = hidden.repeat(np.diff(items.offsets)) & (
            (known.edges != UNCROSSED) | (not self.spaced)
        )
        counts = np.diff(known.span_offsets)
        edges, spans = np.where(lost, FREE, known.edges), known.spans[~hidden.repeat(counts)]
        rest = Known(edges.astype(np.int8), offsets_of(counts * ~hidden), spans)
        shown = replace(items, known=rest if edges.any() or len(spans) else None)
        return shown.select(self.present(chain))

    def trees_kept(self, chain: int) -> NDArray[np.intp]:
        """For each item, the number of its tree at the end of the burn-in, or NONE to redraw it."""
        trees, present = np.full(len(self.of_items), NONE), self.present(chain)
        trees[present] = np.arange(len(present))
        return np.where(self.withheld(chain), NONE, trees)


def spellings(items: Items, chosen: NDArray[np.intp]) -> NDArray[np.int64]:
    """For each of the chosen items, a number that equal ones share. They rise in order of use."""
    return distinct_items(replace(items, known=None).select(chosen)).numbers


def reparsed(
    indexed: IndexedGrammar, items: Items, sample: Snapshot, trees: NDArray[np.intp], poll: Poll
) -> Snapshot:
    """A sample of `items`, each with that tree of the given sample, or if NONE with a new one."""
    order, sizes = np.argsort(trees == NONE, kind="stable"), np.diff(sample.tree_offsets)
    chain = Chain(indexed, items.select(order), poll=poll)
    chain.take_trees(_with_trees(sample, trees[trees != NONE], sizes))
    try:
        chain.initialise("incremental")
    except Underivable as error:
        raise Underivable(int(order[error.item])) from None
    sample = chain.snapshot()._replace(priors=sample.priors)
    return _with_trees(sample, np.argsort(order), np.diff(sample.tree_offsets))


def _with_trees(sample: Snapshot, trees: NDArray[np.intp], sizes: NDArray[np.int64]) -> Snapshot:
    return sample._replace(
        trees=sample.trees.take(ranges(sample.tree_offsets[trees], sizes[trees])),
        tree_offsets=offsets_of(sizes[trees]),
        span_counts=sample.span_counts[:0],
        kept=np.zeros_like(sample.kept),
    )
