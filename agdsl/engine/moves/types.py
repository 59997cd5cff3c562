"""The type move: split or merge many uses of a yield in a list at once.

A word that hundreds of items share is too probable for any one of them to give up. This move takes
all the sites of a type, each of which is now `uv` or `u v`. It draws how many are to be merged,
from an estimate that depends on none of them, and then which ones must change. Their new customers
are seated one by one, as in the ordinary move. Its importance weights give the true odds of the
change, and the Hastings ratio is those over the estimated odds.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from agdsl.compiler.back.binarized import NONE
from agdsl.engine.chart.batches import FINISHED, OUT_OF_ROOM, PAUSED, has_room
from agdsl.engine.chart.cells import cell, decoded
from agdsl.engine.chart.inside import fill_chart
from agdsl.engine.moves.lists import (
    Lists,
    put_element,
    read_lists,
    take_element,
    write_lists,
)
from agdsl.engine.moves.passes import Work, run_pass
from agdsl.engine.moves.proposal import propose_part, withdraw
from agdsl.engine.moves.sites import (
    PLACES_PER_ATTEMPT,
    Attempt,
    choose_sites,
    part_of,
    put_customers,
)
from agdsl.engine.moves.workspace import Workspace
from agdsl.engine.runtime.kernel import inlined, inner, kernel
from agdsl.engine.runtime.randomness import shuffle, uniform
from agdsl.engine.state.counts import (
    add_derivation,
    count_rule,
    remove_derivation,
    rule_probability,
    seating_weights,
)
from agdsl.engine.state.pools import State, Text

_ATTEMPTS_BETWEEN_PAUSES = 30_000


class TypeMove(NamedTuple):
    """Tries to split or merge each shared yield in each list, every so many sweeps."""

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
    attempt = Attempt(lists=lists, attempts_left=math.ceil(lists.place_count / PLACES_PER_ATTEMPT))
    attempt.reserve("sites", lists.place_count)
    attempt.reserve("log_odds", lists.place_count + 1)
    work.chart.text = lists.text
    run_pass(_attempt_moves, state, work, grow_and_poll, attempt)
    work.chart.text = state.text
    state.reserve("nodes", 2 * (state.node_count + lists.place_count), state.node_count)
    write_lists(state, work.plan, lists)
    space.untidy = True


@inlined
def _next_mass(first: float, earlier: int, discount: float) -> float:
    return first + (earlier - discount) * (earlier > 0)


@inner
def _draw_merged(state: State, attempt: Attempt, insides: Any, scale: float) -> int:
    """How many sites to have merged, as if all new customers of a yield shared one table."""
    lists, count = attempt.lists, attempt.site_count
    whole, left, right = insides
    discount = state.discount[state.grammar.symbols[lists.element].family]
    mass, total = rule_probability(state, lists.more, 0)
    log_ways, log_total, chosen = 0.0, 0.0, 0
    attempt.log_odds[0] = 0.0
    for merged in range(count):
        split, more = count - merged - 1, attempt.merged - merged - 1
        ratio = _next_mass(whole / scale, merged, discount) * (1 / scale + count + split)
        ratio *= (total + more) / (mass + more)
        log_ratio = math.log(ratio) - math.log(_next_mass(left / scale, split, discount))
        log_ratio -= math.log(_next_mass(right / scale, split, discount))
        attempt.log_odds[merged + 1] = attempt.log_odds[merged] + log_ratio
        log_ways += math.log((split + 1) / (merged + 1))
        log_odds = attempt.log_odds[merged + 1] + log_ways
        log_total = np.logaddexp(log_total, log_odds)
        if uniform(state.random) < math.exp(log_odds - log_total):
            chosen = merged + 1
    return chosen


@inner
def _try_move(state: State, work: Work, attempt: Attempt) -> None:
    lists, chart, length, cut = attempt.lists, work.chart, attempt.length, attempt.cut
    size = put_customers(state, attempt, 0, attempt.site_count)
    remove_derivation(state, state.node_count, size, 0)
    fill_chart(state, chart)
    _, scale = seating_weights(state, state.grammar.symbols[lists.element], 0)
    add_derivation(state, state.node_count, size, 0)

    whole = decoded(chart, cell(chart, lists.element, 0, 0, length))
    left = decoded(chart, cell(chart, lists.element, 0, 0, cut))
    right = decoded(chart, cell(chart, lists.element, 0, cut, length - cut))
    if min(whole, left * right) < 1e-280:
        return
    merged = _draw_merged(state, attempt, (whole, left, right), scale)
    if merged != attempt.merged:
        log_ratio = (merged - attempt.merged) * math.log(whole / (left * right))
        log_ratio -= attempt.log_odds[merged] - attempt.log_odds[attempt.merged]
        _change_sites(state, work, attempt, merged, log_ratio)


@inner
def _change_sites(
    state: State, work: Work, attempt: Attempt, merged: int, log_ratio: float
) -> None:
    """The Metropolis-Hastings step. `log_ratio` lacks what depends on the live counts."""
    lists, chart = attempt.lists, work.chart
    unit = chart.units[0]
    first, count = min(merged, attempt.merged), abs(merged - attempt.merged)
    old_parts, new_parts = (1, 2) if merged < attempt.merged else (2, 1)
    shuffle(state.random, attempt.sites, 0, attempt.merged)
    shuffle(state.random, attempt.sites, attempt.merged, attempt.site_count)
    old = state.node_count
    new = old + put_customers(state, attempt, first, first + count)
    change = new_parts - old_parts
    for index in range(count * old_parts - 1, -1, -1):
        start, length = part_of(attempt, index, old_parts)
        unit.first_node, unit.nodes = old + index, 1
        weight, log_weight = withdraw(state, chart, 0, start + length)
        log_ratio -= math.log(weight) + log_weight
    state.node_count = new + count * new_parts
    for index in range(count * new_parts):
        start, length = part_of(attempt, index, new_parts)
        _, weight, log_weight = propose_part(state, chart, 0, True, start, length)
        log_ratio += math.log(weight) + log_weight
        state.node_count -= 1
        state.nodes[new + index] = state.nodes[state.node_count]
    mass, total = rule_probability(state, lists.more, 0)
    for step in range(count):
        more = step if change > 0 else step - count
        log_ratio += change * math.log((mass + more) / (total + more))

    if math.log1p(-uniform(state.random)) >= log_ratio:
        remove_derivation(state, new, count * new_parts, 0)
        add_derivation(state, old, new - old, 0)
        state.node_count = old
        return
    count_rule(state, lists.more, 0, change * count)
    for index in range(count * old_parts):
        element = attempt.sites[first + index // old_parts] + part_of(attempt, index, old_parts)[0]
        take_element(state, lists, element)
    for index in range(count * new_parts):
        element = attempt.sites[first + index // new_parts] + part_of(attempt, index, new_parts)[0]
        put_element(state, lists, element, ~state.nodes[new + index].choice)


@kernel
def _attempt_moves(state: State, work: Work, attempt: Attempt) -> int:
    chart, lists = work.chart, attempt.lists
    for _ in range(_ATTEMPTS_BETWEEN_PAUSES):
        if attempt.attempts_left == 0:
            return FINISHED
        random_state = state.random.state
        if choose_sites(state, attempt):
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
