"""The joint probability of a state, and slice sampling of the Pitman-Yor hyperparameters."""

import math
from typing import Any

import numpy as np

from agdsl.compiler.back.binarized import NONE
from agdsl.compiler.back.indexed import FIXED_SCALE, record
from agdsl.engine.runtime.kernel import inlined, inner, kernel
from agdsl.engine.runtime.randomness import uniform
from agdsl.engine.runtime.structs import Array, Struct
from agdsl.engine.state.pools import State

FAMILY = record(
    "learns_discount learns_concentration first_size first_restaurant",
    "discount_alpha discount_beta concentration_shape concentration_scale",
)
TABLE_SIZE = record("next customers tables")
MEMO, MEMO_SIZE = record("count", "prior value"), 256

_DISCOUNT, _LOG_CONCENTRATION = 0, 1
_LOG_CONCENTRATION_RANGE = (-230.0, 50.0)


class Families(Struct):
    """Each family's priors, and a histogram of its table sizes as a linked list."""

    families = Array(FAMILY)
    next_restaurant = Array(np.int32)
    sizes = Array(TABLE_SIZE)
    memo = Array(MEMO)  # Most rules share a prior and have a small count.


SMALL_TABLE = 64  # Tables below this size share one histogram entry per size.


@inner
def _tabulate_sizes(state: State, families: Families) -> None:
    count = len(families.families) * SMALL_TABLE
    for entry in range(count):
        families.sizes[entry].customers, families.sizes[entry].tables = entry % SMALL_TABLE, 0
    for family in range(len(families.families)):
        families.families[family].first_size = NONE
    for table in range(state.table_count):
        customers = state.tables[table].customers
        family = state.grammar.symbols[state.tables[table].symbol].family
        entry = family * SMALL_TABLE + customers
        if customers >= SMALL_TABLE:
            entry, count = count, count + 1
            families.sizes[entry].customers, families.sizes[entry].tables = customers, 0
        size = families.sizes[entry]
        if size.tables == 0:
            size.next, families.families[family].first_size = (
                families.families[family].first_size,
                entry,
            )
        size.tables += 1


@inner
def _log_rising(base: float, step: float, count: int) -> float:
    """log of (base + step)(base + 2 step)...(base + count step)."""
    if step * count < 1e-6 * base:
        return count * (math.log(base) + step * (count + 1) / (2 * base))
    ratio = base / step + 1
    return count * math.log(step) + math.lgamma(ratio + count) - math.lgamma(ratio)


@inner
def _log_table_sizes(families: Families, family: int, discount: float) -> float:
    total, single = 0.0, math.lgamma(1 - discount)
    entry = families.families[family].first_size
    while entry != NONE:
        size = families.sizes[entry]
        total += size.tables * (math.lgamma(size.customers - discount) - single)
        entry = size.next
    return total


@inner
def _log_openings(
    state: State, families: Families, family: int, discount: float, concentration: float
) -> float:
    total = 0.0
    slot = families.families[family].first_restaurant
    while slot != NONE:
        restaurant = state.restaurants[slot]
        if restaurant.customers > 1:
            total += _log_rising(concentration, discount, restaurant.tables - 1)
            total -= _log_rising(concentration, 1.0, restaurant.customers - 1)
        slot = families.next_restaurant[slot]
    return total


@inner
def _log_density(state: State, families: Families, family: int, which: int, value: float) -> float:
    prior = families.families[family]
    discount, concentration = state.discount[family], state.concentration[family]
    if which == _DISCOUNT:
        discount = value
        total = _log_table_sizes(families, family, value)
        total += (prior.discount_alpha - 1) * math.log(value)
        total += (prior.discount_beta - 1) * math.log1p(-value)
    else:
        concentration = math.exp(value)
        total = prior.concentration_shape * value - concentration / prior.concentration_scale
    return total + _log_openings(state, families, family, discount, concentration)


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
    _tabulate_sizes(state, families)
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


@inlined
def _log_uses(prior: float, count: int) -> float:
    """log of prior (prior + 1)...(prior + count - 1)."""
    if count == 1 or prior > FIXED_SCALE**0.25:
        return count * math.log(prior)
    return math.lgamma(prior + count) - math.lgamma(prior)


@kernel
def log_joint(state: State, families: Families) -> float:
    """The log probability of the trees and their seating, given the hyperparameters."""
    grammar = state.grammar
    total = 0.0
    rule = distribution = 0
    for slot in range(len(state.rule_counts)):
        rule -= grammar.document_rules * (rule == len(grammar.rules))
        if state.rule_counts[slot]:
            prior, count = grammar.rules[rule].prior, state.rule_counts[slot]
            memo = families.memo[count & (MEMO_SIZE - 1)]
            if memo.prior != prior or memo.count != count:
                memo.prior, memo.count, memo.value = prior, count, _log_uses(prior, count)
            total += memo.value
        rule += 1
    for slot in range(len(state.distribution_counts)):
        if distribution == len(grammar.distribution_prior):
            distribution = grammar.shared_distributions
        count = state.distribution_counts[slot]
        if count:
            total -= _log_uses(grammar.distribution_prior[distribution], count)
        distribution += 1
    _tabulate_sizes(state, families)
    for family in range(len(families.families)):
        discount, concentration = state.discount[family], state.concentration[family]
        total += _log_table_sizes(families, family, discount)
        total += _log_openings(state, families, family, discount, concentration)
    return total
