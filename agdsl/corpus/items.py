"""Items as arrays: all that the engine knows of the data."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

GAP = 0  # Terminal 0 of every vocabulary stands for a dropped symbol.

# What is known of the edge just before a symbol.
FREE = 0
UNCROSSED = 1  # No output span crosses it.
CUT = 2  # An output span starts or ends there.
JOINED = 3  # No output span starts or ends there.

# An output `symbol` lies exactly over start..end of the item, or (exact = 0) covers them.
REQUIRED_SPAN = np.dtype([("symbol", "i4"), ("start", "i4"), ("end", "i4"), ("exact", "i4")])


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
