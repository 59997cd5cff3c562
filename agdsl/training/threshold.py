"""Choosing the threshold for a cut from the chains' votes, with no gold.

Each chain makes its own mistakes. If most disputed cuts have few votes, the mistakes are cuts too
many, and a cut should need more votes.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from agdsl.training.setup import Setup

_SLOPE, _MOST_RISE = 2.0, 0.15


def is_automatic(setup: Setup) -> bool:
    options = setup.options
    is_ensemble = options.chains > 1 and not options.converge
    return options.auto_threshold and is_ensemble and "threshold" not in setup.given


def threshold_for(setup: Setup, chains: Iterable[NDArray[np.void]], samples: int) -> float:
    """The grammar's threshold, raised as far as the mean share in disputes is under a half."""
    size, innermost = len(setup.corpus.items.symbols) + 1, setup.indexed.symbols["has_outputs"] == 0
    votes = np.zeros((2, size))
    for counts in chains:
        weights = counts["count"] * innermost[counts["symbol"]]
        votes += [np.bincount(counts[edge], weights, size) for edge in ("start", "end")]
    shares = np.minimum(votes.max(axis=0) / max(samples, 1), 1)
    dispute = shares * (1 - shares)
    lean = dispute @ shares / dispute.sum() if dispute.any() else 0.5
    rise = min(max(_SLOPE * (0.5 - float(lean)), 0), _MOST_RISE)
    return round(min(setup.options.threshold + rise, 1), 2) if rise else setup.options.threshold
