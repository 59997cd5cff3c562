"""Items as arrays: all that the engine knows of the data."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from agdsl.corpus.ragged import offsets_of, ranges

GAP = 0  # Terminal 0 of every vocabulary stands for a dropped symbol.

# What is known of the edge just before a symbol.
FREE = 0
UNCROSSED = 1  # No output span crosses it.
CUT = 2  # An output span starts or ends there.
JOINED = 3  # No output span starts or ends there.

# An output `symbol` lies exactly over start..end of the item, or (exact = 0) covers them.
REQUIRED_SPAN = np.dtype([("symbol", "i4"), ("start", "i4"), ("end", "i4"), ("exact", "i4")])
NO_OUTPUT = -1  # As the `symbol` of one that is not exact: no output touches start..end.


@dataclass(frozen=True)
class Known:
    """What every sample must respect."""

    edges: NDArray[np.int8]  # One per symbol of the corpus.
    span_offsets: NDArray[np.int64]  # Item i requires spans[span_offsets[i]:span_offsets[i + 1]].
    spans: NDArray[np.void]  # REQUIRED_SPAN


@dataclass(slots=True)
class Items:
    """Item i is symbols[offsets[i]:offsets[i + 1]], and is never empty."""

    symbols: NDArray[np.int32]
    offsets: NDArray[np.int64]
    documents: NDArray[np.int32]  # The value of `doc` for each item, from 0.
    known: Known | None = None

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def owners(self, spans: NDArray[np.void]) -> NDArray[np.intp]:
        """The item in which each span starts."""
        return self.offsets.searchsorted(spans["start"], "right") - 1

    def select(
        self, chosen: NDArray[np.intp], documents: NDArray[np.intp] | None = None
    ) -> "Items":
        """These items, in other `documents` if given."""
        lengths = self.offsets[chosen + 1] - self.offsets[chosen]
        taken, known = ranges(self.offsets[chosen], lengths), self.known
        if known is not None:
            counts = np.diff(known.span_offsets)[chosen]
            spans = known.spans[ranges(known.span_offsets[chosen], counts)]
            known = Known(known.edges[taken], offsets_of(counts), spans)
        own = self.documents[chosen] if documents is None else documents
        return Items(self.symbols[taken], offsets_of(lengths), own.astype(np.int32), known)

    def part(self, first: int, end: int) -> "Items":
        """These items alone, with nothing known of them. Their symbols keep their places."""
        return Items(self.symbols, self.offsets[first : end + 1], self.documents[first:end])


NO_ITEMS = Items(np.zeros(0, np.int32), np.zeros(1, np.int64), np.zeros(0, np.int32))
