"""The type move: split or merge all uses of a yield in a list at once.

A word that hundreds of items share is too probable for any one of them to give up. This move
draws a place in some list, whose number never changes. Inside an element with the yield uv, it
proposes to split every uv; between u and v, to merge every u v. Either needs the other form to be
absent, which makes them each other's reverse. The new customers are seated one by one, as in the
ordinary move, and its importance weights give the Hastings ratio.
"""

import math
from typing import NamedTuple

import numpy as np

from agdsl.compiler.back.binarized import NONE
from agdsl.engine.chart.batches import FINISHED, OUT_OF_ROOM, PAUSED, has_room
from agdsl.engine.chart.cells import cell, decoded
from agdsl.engine.chart.inside import fill_chart
from agdsl.engine.moves.lists import (
    Lists,
    end_of,
    put_element,
    read_lists,
    take_element,
    write_lists,
    yield_of,
)
from agdsl.engine.moves.passes import Work, run_pass
from agdsl.engine.moves.proposal import propose_part, withdraw
from agdsl.engine.moves.workspace import Workspace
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
from agdsl.engine.state.pools import State, Text

_LONGEST = 32  # Longer yields are seldom shared.
_ATTEMPTS_BETWEEN_PAUSES = 30_000


class Attempt(Struct):
    lists = Nested(Lists)
    attempts_left = Int()
    # The yield uv: where one use stands in the lists, its length and u's, and its uses.
    start = Int()
    length = Int()
    cut = Int()
    splits = Int()
    sites = Array(np.int32)
    site_count = Int()


class TypeMove(NamedTuple):
    """Tries to split or merge each shared yield in each list about once, every so many sweeps."""

    every: int

    def run(self, space: Workspace) -> None:
        if (space.sweeps + 1) % self.every == 0:
            for entry in space.indexed.lists.tolist():
                lists = Lists(text=Text())
                lists.element, lists.more, lists.last, lists.program = entry
                _edit(space, lists)


def _edit(space: Workspace, lists: Lists) -> None:
    state, work = space.state, space.work

    def grow_and_poll() -> None:
        unused = np.full(len(state.yields) - len(lists.first_use), NONE)
        lists.first_use = np.append(lists.first_use, unused)
        space.poll()

    space.list_trees()
    while lists.place_count >= len(lists.places):
        lists.reserve("places", lists.place_count + 1)
        lists.text.reserve("symbols", len(lists.places))
        lists.first_use = np.full(len(state.yields), NONE)
        read_lists(state, work.plan, lists, work.found)
    attempt = Attempt(lists=lists, attempts_left=lists.place_count)
    attempt.reserve("sites", lists.place_count)
    work.chart.text = lists.text
    run_pass(_attempt_moves, state, work, grow_and_poll, attempt)
    work.chart.text = state.text
    state.reserve("nodes", 2 * (state.node_count + lists.place_count), state.node_count)
    write_lists(state, work.plan, lists)
    space.untidy = True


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
    """Likewise the elements with the yield `left` that come just before `right`."""
    if left == NONE or right == NONE:
        return 0
    lists = attempt.lists
    from_left = state.yields[left].customers < state.yields[right].customers
    use, count = lists.first_use[left if from_left else right], 0
    while use != NONE and count <= most:
        second = end_of(state, lists, use) if from_left else use
        if not lists.places[second].opens_list:
            first = lists.places[second - 1].element
            if yield_of(state, lists, first) == left and yield_of(state, lists, second) == right:
                attempt.sites[count] = first
                count += 1
        use = lists.places[use].next_use
    return count


@inner
def _choose_sites(state: State, attempt: Attempt) -> bool:
    """Draw a place, and say whether there is a move to try there."""
    lists, text = attempt.lists, attempt.lists.text.symbols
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
    attempt.start, attempt.length, attempt.cut, attempt.splits = start, length, cut, first == second

    if first == second:
        whole = yield_of(state, lists, first)
        if not 2 <= _find_uses(lists, attempt, whole, most) <= most:
            return False
        left = find_yield(state, lists.element, 0, text, start, start + cut, False)
        right = find_yield(state, lists.element, 0, text, start + cut, start + length, False)
        if _find_pairs(state, attempt, left, right, 0):
            return False
        attempt.site_count = _find_uses(lists, attempt, whole, most)
    else:
        whole = find_yield(state, lists.element, 0, text, start, start + length, False)
        if _find_uses(lists, attempt, whole, 0):
            return False
        left, right = yield_of(state, lists, first), yield_of(state, lists, second)
        attempt.site_count = _find_pairs(state, attempt, left, right, most)
    return 2 <= attempt.site_count <= most


@inlined
def _part(attempt: Attempt, index: int, parts: int) -> tuple[int, int]:
    """The start and length, within uv, of the index-th customer when each use has `parts`."""
    if parts == 1:
        return 0, attempt.length
    return (attempt.cut, attempt.length - attempt.cut) if index & 1 else (0, attempt.cut)


@inner
def _try_move(state: State, work: Work, attempt: Attempt) -> None:
    lists, chart, count = attempt.lists, work.chart, attempt.site_count
    unit = chart.units[0]
    old_parts, new_parts = (1, 2) if attempt.splits else (2, 1)
    shuffle(state.random, attempt.sites, 0, count)
    old, new = state.node_count, state.node_count + count * old_parts
    for index in range(count * old_parts):
        element = attempt.sites[index // old_parts] + _part(attempt, index, old_parts)[0]
        customer = state.nodes[old + index]
        customer.choice, customer.length = (
            ~lists.places[element].table,
            _part(attempt, index, old_parts)[1],
        )
    remove_derivation(state, old, new - old, 0)
    fill_chart(state, chart)
    add_derivation(state, old, new - old, 0)

    whole = decoded(chart, cell(chart, lists.element, 0, 0, attempt.length))
    apart = decoded(chart, cell(chart, lists.element, 0, 0, attempt.cut))
    apart *= decoded(
        chart, cell(chart, lists.element, 0, attempt.cut, attempt.length - attempt.cut)
    )
    if min(whole, apart) < 1e-280:
        return
    change = new_parts - old_parts
    log_ratio = change * count * math.log(apart / whole)
    for index in range(count * old_parts - 1, -1, -1):
        start, length = _part(attempt, index, old_parts)
        unit.first_node, unit.nodes = old + index, 1
        weight, log_weight = withdraw(state, chart, 0, start + length)
        log_ratio -= math.log(weight) + log_weight
    state.node_count = new + count * new_parts
    for index in range(count * new_parts):
        start, length = _part(attempt, index, new_parts)
        _, weight, log_weight = propose_part(state, chart, 0, True, start, length)
        log_ratio += math.log(weight) + log_weight
        state.node_count -= 1
        state.nodes[new + index] = state.nodes[state.node_count]
    mass, total = rule_probability(state, lists.more, 0)
    for step in range(count):
        more = step if attempt.splits else step - count
        log_ratio += change * math.log((mass + more) / (total + more))

    if math.log1p(-uniform(state.random)) >= log_ratio:
        remove_derivation(state, new, count * new_parts, 0)
        add_derivation(state, old, new - old, 0)
        state.node_count = old
        return
    count_rule(state, lists.more, 0, change * count)
    for index in range(count * old_parts):
        take_element(
            state, lists, attempt.sites[index // old_parts] + _part(attempt, index, old_parts)[0]
        )
    for index in range(count * new_parts):
        element = attempt.sites[index // new_parts] + _part(attempt, index, new_parts)[0]
        put_element(state, lists, element, ~state.nodes[new + index].choice)


@kernel
def _attempt_moves(state: State, work: Work, attempt: Attempt) -> int:
    chart, lists = work.chart, attempt.lists
    for _ in range(_ATTEMPTS_BETWEEN_PAUSES):
        if attempt.attempts_left == 0:
            return FINISHED
        random_state = state.random.state
        if _choose_sites(state, attempt):
            unit = chart.units[0]
            unit.start, unit.length, unit.root = attempt.start, attempt.length, lists.element
            unit.item = unit.table = unit.exit = NONE
            unit.document = unit.tail = unit.guard = 0
            chart.width, chart.length, chart.program = 1, attempt.length, lists.program
            fits = has_room(state, chart, work.room, 2 * attempt.site_count)
            if not fits or work.room.yields > len(lists.first_use):
                state.random.state = random_state
                return OUT_OF_ROOM
            _try_move(state, work, attempt)
        attempt.attempts_left -= 1
    return PAUSED
