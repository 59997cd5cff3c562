"""The type move: split or merge all uses of a yield in a list at once.

A word that hundreds of items share is too probable for any one of them to give up. This move
draws a place in some list, whose number never changes. Inside an element with the yield uv, it
proposes to split every uv; between u and v, to merge every u v. Either needs the other form to be
absent, which makes them each other's reverse. The new customers are seated one by one, as in the
ordinary move, and its importance weights give the Hastings ratio.
"""

import math

import numpy as np

from agdsl.compiler.back.binarized import NONE
from agdsl.engine.chart.batches import FINISHED, OUT_OF_ROOM, PAUSED, has_room
from agdsl.engine.chart.cells import LOG_PROBABILITY, PROBABILITY, cell, decoded
from agdsl.engine.chart.inside import fill_chart
from agdsl.engine.moves.lists import Lists, end_of, put_element, take_element, yield_of
from agdsl.engine.moves.proposal import propose_part, withdraw
from agdsl.engine.moves.tree import Work
from agdsl.engine.runtime.kernel import inlined, inner, kernel
from agdsl.engine.runtime.randomness import shuffle, uniform
from agdsl.engine.runtime.structs import Array, Int, Nested, Struct
from agdsl.engine.state.counts import (
    add_derivation,
    count_rule,
    find_yield,
    remove_derivation,
    rule_probability,
)
from agdsl.engine.state.pools import State

_LONGEST = 32  # Longer yields are seldom shared.
_ATTEMPTS_BETWEEN_PAUSES = 30_000


class TypeMove(Struct):
    lists = Nested(Lists)
    attempts_left = Int()
    # The yield uv: where one use stands in the lists, its length and u's, and its uses.
    start = Int()
    length = Int()
    cut = Int()
    splits = Int()
    sites = Array(np.int32)
    site_count = Int()


@inner
def _find_uses(lists: Lists, move: TypeMove, yield_id: int, most: int) -> int:
    """List the elements with this yield, but stop after `most` + 1."""
    use, count = NONE if yield_id == NONE else lists.first_use[yield_id], 0
    while use != NONE and count <= most:
        move.sites[count] = use
        use, count = lists.places[use].next_use, count + 1
    return count


@inner
def _find_pairs(state: State, move: TypeMove, left: int, right: int, most: int) -> int:
    """Likewise the elements with the yield `left` that come just before `right`."""
    if left == NONE or right == NONE:
        return 0
    lists = move.lists
    from_left = state.yields[left].customers < state.yields[right].customers
    use, count = lists.first_use[left if from_left else right], 0
    while use != NONE and count <= most:
        second = end_of(state, lists, use) if from_left else use
        if not lists.places[second].opens_list:
            first = lists.places[second - 1].element
            if yield_of(state, lists, first) == left and yield_of(state, lists, second) == right:
                move.sites[count] = first
                count += 1
        use = lists.places[use].next_use
    return count


@inner
def _choose_sites(state: State, move: TypeMove) -> bool:
    """Draw a place, and say whether there is a move to try there."""
    lists, text = move.lists, move.lists.text.symbols
    # A type with m uses is drawn m times as often, so it goes on with probability 1/m.
    most = int(min(1e9, 1 / (1 - uniform(state.random))))
    place = int(uniform(state.random) * lists.place_count)
    if most < 2 or lists.places[place].opens_list:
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
    move.start, move.length, move.cut, move.splits = start, length, cut, first == second

    if first == second:
        whole = yield_of(state, lists, first)
        if not 2 <= _find_uses(lists, move, whole, most) <= most:
            return False
        left = find_yield(state, lists.element, 0, text, start, start + cut, False)
        right = find_yield(state, lists.element, 0, text, start + cut, start + length, False)
        if _find_pairs(state, move, left, right, 0):
            return False
        move.site_count = _find_uses(lists, move, whole, most)
    else:
        whole = find_yield(state, lists.element, 0, text, start, start + length, False)
        if _find_uses(lists, move, whole, 0):
            return False
        left, right = yield_of(state, lists, first), yield_of(state, lists, second)
        move.site_count = _find_pairs(state, move, left, right, most)
    return 2 <= move.site_count <= most


@inlined
def _part(move: TypeMove, index: int, parts: int) -> tuple[int, int]:
    """The start and length, within uv, of the index-th customer when each use has `parts`."""
    if parts == 1:
        return 0, move.length
    return (move.cut, move.length - move.cut) if index & 1 else (0, move.cut)


@inner
def _try_move(state: State, work: Work, move: TypeMove) -> None:
    lists, chart, count = move.lists, work.chart, move.site_count
    unit = chart.units[0]
    old_parts, new_parts = (1, 2) if move.splits else (2, 1)
    shuffle(state.random, move.sites, 0, count)
    old, new = state.node_count, state.node_count + count * old_parts
    for index in range(count * old_parts):
        element = move.sites[index // old_parts] + _part(move, index, old_parts)[0]
        customer = state.nodes[old + index]
        customer.choice, customer.length = (
            ~lists.places[element].table,
            _part(move, index, old_parts)[1],
        )
    remove_derivation(state, old, new - old, 0)
    fill_chart(state, chart, PROBABILITY, LOG_PROBABILITY)
    add_derivation(state, old, new - old, 0)

    whole = decoded(chart, cell(chart, lists.element, 0, 0, move.length))
    apart = decoded(chart, cell(chart, lists.element, 0, 0, move.cut))
    apart *= decoded(chart, cell(chart, lists.element, 0, move.cut, move.length - move.cut))
    if min(whole, apart) < 1e-280:
        return
    change = new_parts - old_parts
    log_ratio = change * count * math.log(apart / whole)
    for index in range(count * old_parts - 1, -1, -1):
        start, length = _part(move, index, old_parts)
        unit.first_node, unit.nodes = old + index, 1
        weight, log_weight = withdraw(state, chart, 0, start + length)
        log_ratio -= math.log(weight) + log_weight
    state.node_count = new + count * new_parts
    for index in range(count * new_parts):
        start, length = _part(move, index, new_parts)
        _, weight, log_weight = propose_part(state, chart, 0, True, start, length)
        log_ratio += math.log(weight) + log_weight
        state.node_count -= 1
        state.nodes[new + index] = state.nodes[state.node_count]
    mass, total = rule_probability(state, lists.more, 0)
    for step in range(count):
        more = step if move.splits else step - count
        log_ratio += change * math.log((mass + more) / (total + more))

    if math.log1p(-uniform(state.random)) >= log_ratio and work.hastings:
        remove_derivation(state, new, count * new_parts, 0)
        add_derivation(state, old, new - old, 0)
        state.node_count = old
        return
    count_rule(state, lists.more, 0, change * count)
    for index in range(count * old_parts):
        take_element(
            state, lists, move.sites[index // old_parts] + _part(move, index, old_parts)[0]
        )
    for index in range(count * new_parts):
        element = move.sites[index // new_parts] + _part(move, index, new_parts)[0]
        put_element(state, lists, element, ~state.nodes[new + index].choice)


@kernel
def attempt_moves(state: State, work: Work, move: TypeMove) -> int:
    chart, lists = work.chart, move.lists
    for _ in range(_ATTEMPTS_BETWEEN_PAUSES):
        if move.attempts_left == 0:
            return FINISHED
        random_state = state.random.state
        if _choose_sites(state, move):
            unit = chart.units[0]
            unit.start, unit.length, unit.root = move.start, move.length, lists.element
            unit.item = unit.table = unit.exit = NONE
            unit.document = unit.tail = unit.guard = 0
            chart.width, chart.length, chart.program = 1, move.length, lists.program
            fits = has_room(state, chart, work.room, 2 * move.site_count)
            if not fits or work.room.yields > len(lists.first_use):
                state.random.state = random_state
                return OUT_OF_ROOM
            _try_move(state, work, move)
        move.attempts_left -= 1
    return PAUSED
