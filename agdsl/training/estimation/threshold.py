"""Choosing the threshold for a cut from the chains' votes, with no gold.

Each chain makes its own mistakes. If most disputed cuts have few votes, the mistakes are cuts too
many, and a cut should need more votes; if they have many, it should need fewer.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from agdsl.training.setup import Setup

_SLOPE, _MOST_FALL, _HIGHEST = 3.0, 0.2, 0.7


def is_automatic(setup: Setup) -> bool:
    options = setup.options
    is_ensemble = options.chains > 1 and not options.converge
    return options.auto_threshold and is_ensemble and "threshold" not in setup.given


def threshold_for(setup: Setup, chains: Iterable[NDArray[np.void]], samples: int) -> float:
    """The grammar's threshold, moved by how far the mean share in disputes is from a half."""
    size, innermost = len(setup.corpus.items.symbols) + 1, setup.indexed.symbols["has_outputs"] == 0
    votes = np.zeros((2, size))
    for counts in chains:
        weights = counts["count"] * innermost[counts["symbol"]]
        votes += [np.bincount(counts[edge], weights, size) for edge in ("start", "end")]
    shares = np.minimum(votes.max(axis=0) / max(samples, 1), 1)
    dispute = shares * (1 - shares)
    lean = dispute @ shares / dispute.sum() if dispute.any() else 0.5
    own = setup.options.threshold
    moved = own + max(_SLOPE * (0.5 - float(lean)), -_MOST_FALL)
    return round(min(max(moved, 0), max(own, _HIGHEST)), 2) if moved != own else own
