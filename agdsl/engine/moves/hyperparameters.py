"""The hyperparameter move: slice sampling of each family's discount and concentration."""

import math
from typing import Any

from agdsl.engine.moves.workspace import Workspace
from agdsl.engine.runtime.kernel import inner, kernel
from agdsl.engine.runtime.randomness import uniform
from agdsl.engine.state.joint import Families, log_openings, log_table_sizes, tabulate_sizes
from agdsl.engine.state.pools import State

_DISCOUNT, _LOG_CONCENTRATION = 0, 1
_LOG_CONCENTRATION_RANGE = (-230.0, 50.0)


class HyperparameterMove:
    def run(self, space: Workspace) -> None:
        space.tidy()
        resample_hyperparameters(space.state, space.families)


@inner
def _log_density(state: State, families: Families, family: int, which: int, value: float) -> float:
    prior = families.families[family]
    discount, concentration = state.discount[family], state.concentration[family]
    if which == _DISCOUNT:
        discount = value
        total = log_table_sizes(families, family, value)
        total += (prior.discount_alpha - 1) * math.log(value)
        total += (prior.discount_beta - 1) * math.log1p(-value)
    else:
        concentration = math.exp(value)
        total = prior.concentration_shape * value - concentration / prior.concentration_scale
    return total + log_openings(state, families, family, discount, concentration)


@inner
def _slice_sample(
    state: State, families: Families, family: int, which: int, value: float, bounds: Any
) -> float:
    """Neal's (2003) shrinkage procedure, from the whole range."""
    low, high = bounds
    level = _log_density(state, families, family, which, value)
    level += math.log1p(-uniform(state.random))
    for _ in range(200):
        candidate = low + uniform(state.random) * (high - low)
        if _log_density(state, families, family, which, candidate) >= level:
            return candidate
        low, high = (candidate, high) if candidate < value else (low, candidate)
    return value


@kernel
def resample_hyperparameters(state: State, families: Families) -> None:
    tabulate_sizes(state, families)
    for family in range(len(families.families)):
        if families.families[family].learns_concentration:
            value, bounds = math.log(state.concentration[family]), _LOG_CONCENTRATION_RANGE
            value = _slice_sample(state, families, family, _LOG_CONCENTRATION, value, bounds)
            state.concentration[family] = math.exp(value)
        if families.families[family].learns_discount:
            value, bounds = state.discount[family], (1e-12, 1 - 1e-6)
            state.discount[family] = _slice_sample(
                state, families, family, _DISCOUNT, value, bounds
            )
