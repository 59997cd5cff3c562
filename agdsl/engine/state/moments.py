"""Sums over samples, from which each rule's posterior mean and variance follow."""

import numpy as np
from numpy.typing import NDArray

from agdsl.engine.runtime.kernel import kernel
from agdsl.engine.state.counts import rule_probability
from agdsl.engine.state.pools import State


@kernel
def add_moments(state: State, sums: NDArray[np.float64]) -> None:
    """Add each rule's count, and E[p] and E[p^2] given the counts, to the three rows of `sums`."""
    for rule in range(sums.shape[1]):
        mass, total = rule_probability(state, rule, 0)
        mean = mass / total
        sums[0, rule] += state.rule_counts[rule]
        sums[1, rule] += mean
        sums[2, rule] += mean * (mass + 1) / (total + 1)
