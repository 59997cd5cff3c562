"""The joint probability of a state: its rule counts, and the seating in each family."""

import math

import numpy as np

from agdsl.compiler.back.binarized import ADAPTED, NONE
from agdsl.compiler.back.indexed import FIXED_SCALE, IndexedGrammar, record
from agdsl.engine.runtime.kernel import inlined, inner, kernel
from agdsl.engine.runtime.structs import Array, Struct
from agdsl.engine.runtime.vectors import lowest_bit
from agdsl.engine.state.pools import State

FAMILY = record(
    "learns_discount learns_concentration first_size first_restaurant",
    "discount_alpha discount_beta concentration_shape concentration_scale",
)
TABLE_SIZE = record("next customers tables")
_MASK_BITS = 56
MEMO, MEMO_SIZE = record("count", "prior value"), 256


class Families(Struct):
    """Each family's priors, and a histogram of its table sizes as a linked list."""

    families = Array(FAMILY)
    next_restaurant = Array(np.int32)
    sizes = Array(TABLE_SIZE)
    memo = Array(MEMO)  # Most rules share a prior and have a small count.


SMALL_TABLE = 64  # Tables below this size share one histogram entry per size.


@inner
def tabulate_sizes(state: State, families: Families) -> None:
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
def log_table_sizes(families: Families, family: int, discount: float) -> float:
    total, single = 0.0, math.lgamma(1 - discount)
    entry = families.families[family].first_size
    while entry != NONE:
        size = families.sizes[entry]
        total += size.tables * (math.lgamma(size.customers - discount) - single)
        entry = size.next
    return total


@inner
def log_openings(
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
    shared, distribution = len(grammar.rules) - grammar.document_rules, 0
    for first in range(0, len(state.rule_counts), _MASK_BITS):
        used = 0  # Most rules are unused, and a branch on each could not be predicted.
        for offset in range(min(_MASK_BITS, len(state.rule_counts) - first)):
            used |= int(state.rule_counts[first + offset] != 0) << offset
        while used:
            slot, used = first + lowest_bit(used), used & (used - 1)
            rule = slot if slot < shared else shared + (slot - shared) % grammar.document_rules
            prior, count = grammar.rules[rule].prior, state.rule_counts[slot]
            memo = families.memo[count & (MEMO_SIZE - 1)]
            if memo.prior != prior or memo.count != count:
                memo.prior, memo.count, memo.value = prior, count, _log_uses(prior, count)
            total += memo.value
    for slot in range(len(state.distribution_counts)):
        if distribution == len(grammar.distribution_prior):
            distribution = grammar.shared_distributions
        count = state.distribution_counts[slot]
        if count:
            total -= _log_uses(grammar.distribution_prior[distribution], count)
        distribution += 1
    tabulate_sizes(state, families)
    for family in range(len(families.families)):
        discount, concentration = state.discount[family], state.concentration[family]
        total += log_table_sizes(families, family, discount)
        total += log_openings(state, families, family, discount, concentration)
    return total


def restaurant_families(state: State) -> np.ndarray:
    """The family of each restaurant, those of every document included."""
    symbols = state.grammar.symbols
    adapted = symbols[(symbols["kind"] == ADAPTED) & (symbols["origin"] == np.arange(len(symbols)))]
    families = adapted["family"][np.argsort(adapted["restaurant"])]
    per_document = families[len(families) - state.grammar.document_restaurants :]
    return np.append(families, np.resize(per_document, len(state.restaurants) - len(families)))


def new_families(indexed: IndexedGrammar, state: State) -> Families:
    adaptors = indexed.binarized.family_adaptors
    families = np.zeros(len(adaptors), FAMILY)
    for family, adaptor in zip(families, adaptors, strict=True):
        family["learns_discount"] = adaptor.discount.value is None
        family["learns_concentration"] = adaptor.concentration.value is None
        family["discount_alpha"], family["discount_beta"] = adaptor.discount.prior
        family["concentration_shape"], family["concentration_scale"] = adaptor.concentration.prior
    first = [NONE] * len(adaptors)
    following = []
    for slot, family in enumerate(restaurant_families(state).tolist()):
        following.append(first[family])
        first[family] = slot
    families["first_restaurant"] = first
    return Families(families=families, next_restaurant=following, memo=np.zeros(MEMO_SIZE, MEMO))
