"""The sites of a type: every place in some lists where the yields u and v meet, or could.

A place is drawn, which gives u and v: it lies between them, or inside an element uv. No split or
merge changes which places are the sites, nor anything else that their chance of a try depends on.
"""

import numpy as np

from agdsl.compiler.back.binarized import NONE
from agdsl.engine.moves.lists import Lists, end_of, yield_of
from agdsl.engine.runtime.kernel import inlined, inner
from agdsl.engine.runtime.randomness import uniform
from agdsl.engine.runtime.structs import Array, Int, Nested, Struct
from agdsl.engine.state.counts import find_yield
from agdsl.engine.state.pools import State

_LONGEST = 32  # Longer yields are seldom shared.
# So a type is tried four times a pass, or less if it has few sites, which other moves can change.
PLACES_PER_ATTEMPT, _MANY_SITES = 4, 16
_NEW_PART_CHANCE = 1 / 8  # Most cuts give a yield that is found nowhere else, and fail.


class Attempt(Struct):
    lists = Nested(Lists)
    attempts_left = Int()
    # The yield uv: where one use stands in the lists, its length and u's.
    start = Int()
    length = Int()
    cut = Int()
    sites = Array(np.int32)  # The elements uv, and then the elements u that come before a v.
    site_count = Int()
    merged = Int()  # How many are of the first kind.
    log_odds = Array(np.float64)  # Estimated, of one way to have so many sites merged.


@inner
def _find_uses(lists: Lists, attempt: Attempt, yield_id: int, most: int) -> int:
    """List the elements with this yield, but stop after `most` + 1."""
    use, count = NONE if yield_id == NONE else lists.first_use[yield_id], 0
    while use != NONE and count <= most:
        attempt.sites[count] = use
        use, count = lists.places[use].next_use, count + 1
    return count


@inner
def _find_pairs(state: State, attempt: Attempt, left: int, right: int, most: int) -> int:
    """Go on to the elements with the yield `left` that come just before `right`."""
    lists, count = attempt.lists, attempt.merged
    if left == NONE or right == NONE:
        return count
    from_left = state.yields[left].customers < state.yields[right].customers
    use = lists.first_use[left if from_left else right]
    while use != NONE and count <= most:
        second = end_of(state, lists, use) if from_left else use
        if not lists.places[second].opens_list:
            first = lists.places[second - 1].element
            if yield_of(state, lists, first) == left and yield_of(state, lists, second) == right:
                attempt.sites[count] = first
                count += 1
        use = lists.places[use].next_use
    return count


@inlined
def _yield_over(state: State, lists: Lists, start: int, end: int) -> int:
    if lists.places[start].element == start and end_of(state, lists, start) == end:
        return yield_of(state, lists, start)
    return find_yield(state, lists.element, 0, lists.text.symbols, start, end, False)


@inner
def choose_sites(state: State, attempt: Attempt) -> bool:
    """Draw a place, and say whether there is a move to try there."""
    lists, text = attempt.lists, attempt.lists.text.symbols
    # A type with m sites is drawn m times as often, so its chance of going on falls as 1/m.
    most = int(min(1e9, _MANY_SITES / (1 - uniform(state.random))))
    place = int(uniform(state.random) * lists.place_count)
    if lists.places[place].opens_list:
        return False
    first, second = lists.places[place - 1].element, lists.places[place].element
    start, cut = first, place - first
    length = end_of(state, lists, second) - first
    symbol = state.grammar.symbols[lists.element]
    if length > min(_LONGEST, symbol.longest) or min(cut, length - cut) < symbol.shortest:
        return False
    doubled = 2 * cut == length  # The pairs in `u u u` overlap.
    for offset in range(cut if doubled else 0):
        doubled &= text[start + offset] == text[start + cut + offset]
    if doubled:
        return False
    attempt.start, attempt.length, attempt.cut = start, length, cut

    whole = _yield_over(state, lists, start, start + length)
    attempt.merged = _find_uses(lists, attempt, whole, most)
    if attempt.merged > most:
        return False
    left = _yield_over(state, lists, start, place)
    right = _yield_over(state, lists, place, start + length)
    attempt.site_count = _find_pairs(state, attempt, left, right, most)
    chance = 1.0
    for part in (left, right):
        is_new = part == NONE or state.yields[part].customers == attempt.site_count - attempt.merged
        chance *= _NEW_PART_CHANCE if is_new else 1.0
    return 2 <= attempt.site_count <= most and uniform(state.random) < chance


@inlined
def part_of(attempt: Attempt, index: int, parts: int) -> tuple[int, int]:
    """The start and length, within uv, of the index-th customer when each use has `parts`."""
    if parts == 1:
        return 0, attempt.length
    return (attempt.cut, attempt.length - attempt.cut) if index & 1 else (0, attempt.cut)


@inner
def put_customers(state: State, attempt: Attempt, first: int, end: int) -> int:
    """Copy the customers of these sites to the end of the pool. Returns how many there are."""
    node = state.node_count
    for site in range(first, end):
        parts = 1 + (site >= attempt.merged)
        for index in range(parts):
            start, length = part_of(attempt, index, parts)
            customer, node = state.nodes[node], node + 1
            table = attempt.lists.places[attempt.sites[site] + start].table
            customer.choice, customer.length = ~table, length
    return node - state.node_count
