"""The exact move, and the first parse of an item."""

import math

import numpy as np

from agdsl.compiler.back.binarized import NONE
from agdsl.engine.chart.batches import READY, Plan, Room, next_batch, plan_items, planned_unit
from agdsl.engine.chart.cells import LOG_BEST, LOG_PROBABILITY, PROBABILITY, Chart
from agdsl.engine.chart.inside import fill_chart, log_inside
from agdsl.engine.chart.known_spans import pin_tables, respects_known
from agdsl.engine.moves.proposal import propose, withdraw
from agdsl.engine.moves.windows import cut_units
from agdsl.engine.runtime.kernel import inlined, kernel
from agdsl.engine.runtime.randomness import uniform
from agdsl.engine.runtime.structs import Array, Int, Nested, Struct
from agdsl.engine.state.counts import add_derivation, remove_derivation
from agdsl.engine.state.derivations import SpanList
from agdsl.engine.state.pools import State

RESAMPLE, FIRST_PARSE, SCORE, RECOGNISE = 0, 1, 2, 3

# Tries at a first parse that respects an item's known spans. The chart's masks make most succeed.
_PRIOR_TRIES = 5000


class Work(Struct):
    """What a pass over some units needs, besides the state."""

    chart = Nested(Chart)
    plan = Nested(Plan)
    room = Nested(Room)
    found = Nested(SpanList)
    task = Int()
    hastings = Int()  # 0 accepts every proposal.
    proposed = Int()
    accepted = Int()
    scores = Array(np.float64)  # Per item.


@kernel
def begin_items(state: State, work: Work, window: int, trees: int, only_unparsed: bool) -> None:
    """Plan a pass over the chart's text. A window of 0 keeps the units as they are."""
    if window:
        cut_units(state, work.chart.text, work.plan, window, trees)
    plan_items(state, work.plan, only_unparsed)


@kernel
def begin_labels(state: State, items: Work, labels: Work) -> None:
    pin_tables(state, items.plan, items.found)
    plan = labels.plan
    plan.batch_count = plan.next_batch = plan.next_group = plan.listed_tables = 0


@kernel
def advance(state: State, work: Work) -> int:
    """Do the work's task on batch after batch, until `next_batch` says to stop."""
    chart = work.chart
    while True:
        status = next_batch(state, chart, work.plan, work.room)
        if status != READY:
            return status
        # A proposal must not depend on the tree that it may replace. The batch's charts are
        # filled together, so they see none of its trees; each move then sees all but its own.
        for lane in range(chart.width):
            unit = chart.units[lane]
            remove_derivation(state, unit.first_node, unit.nodes, unit.document)
        fill_chart(
            state, chart, PROBABILITY, LOG_BEST if work.task == RECOGNISE else LOG_PROBABILITY
        )
        for lane in range(chart.width):
            unit = chart.units[lane]
            add_derivation(state, unit.first_node, unit.nodes, unit.document)
        for lane in range(chart.width):
            if work.task == RESAMPLE:
                _resample(state, work, lane)
            elif work.task == FIRST_PARSE:
                _parse_first(state, work, lane)
            else:
                work.scores[chart.units[lane].item] = log_inside(state.grammar, chart, lane)


@inlined
def _resample(state: State, work: Work, lane: int) -> None:
    """One Metropolis-Hastings step on the lane's unit."""
    chart = work.chart
    unit = chart.units[lane]
    old_weight, old_log_weight = withdraw(state, chart, lane, chart.length)
    size, weight, log_weight = propose(state, chart, lane, True)
    if log_weight != old_log_weight:
        weight *= math.exp(log_weight - old_log_weight)
    accepted = uniform(state.random) * old_weight < weight or not work.hastings
    work.proposed += 1
    if accepted and respects_known(state, chart.text, unit, size, work.found):
        work.accepted += 1
        _adopt(state, work, lane, size)
    else:
        remove_derivation(state, state.node_count - size, size, unit.document)
        add_derivation(state, unit.first_node, unit.nodes, unit.document)


@inlined
def _adopt(state: State, work: Work, lane: int, size: int) -> None:
    """Make the pool's last nodes the unit's derivation, in the old one's place if they fit."""
    old, first = work.chart.units[lane], state.node_count - size
    if size <= old.nodes:
        for index in range(size):
            state.nodes[old.first_node + index] = state.nodes[first + index]
        state.node_count, first = first, old.first_node
    if old.table == NONE:
        unit = work.plan.units[planned_unit(work.plan, lane)]
        unit.first_node, unit.nodes = first, size
    else:
        state.tables[old.table].first_node, state.tables[old.table].nodes = first, size


@inlined
def _parse_first(state: State, work: Work, lane: int) -> None:
    """Give the unit a tree if one can be found. It is counted only if the chart saw the counts."""
    chart = work.chart
    unit, counting = chart.units[lane], chart.evidence > 0
    if log_inside(state.grammar, chart, lane) == -math.inf:
        return
    for _ in range(1 if counting else _PRIOR_TRIES):
        nodes, tables = state.node_count, state.table_count
        size, _, _ = propose(state, chart, lane, counting)
        if respects_known(state, chart.text, unit, size, work.found):
            _adopt(state, work, lane, size)
            return
        if counting:
            remove_derivation(state, state.node_count - size, size, unit.document)
        else:
            state.node_count, state.table_count = nodes, tables
