"""The tree move: Metropolis-Hastings on the derivation of one item, window or label.

Uncount the old derivation t, freeze the other counts, and fill a chart with them. A new derivation
t' is drawn from the top in preorder. At a cell with inside probability I, a rule r and a split are
drawn with probability frozen(r) I(left) I(right) / I. An adapted node joins a table or opens one by
the live weights, which count all that t' has drawn so far: join, and open x I(base). The insides
cancel down the tree, so t' is drawn with probability q(t') = P(t' | rest) / (I(root) w(t')), where

    w(t) = product over rules used            live(r) / frozen(r)
         x product over adapted nodes visited (join + open x I(base)) / I

and P(t | rest) is the product of the live probabilities. The chart does not depend on t, so t' is
accepted with probability min(1, P(t') q(t) / (P(t) q(t'))) = min(1, w(t') / w(t)).

Johnson, Griffiths and Goldwater (2007, "Adaptor grammars: a framework for specifying compositional
nonparametric Bayesian models", NIPS 19) draw all of t' from the frozen PCFG. There the second `ab`
of `abab` can never join the table that the first has opened; here it can, and w allows for that.
"""

import math
from typing import NamedTuple

from agdsl.compiler.back.binarized import NONE
from agdsl.engine.chart.batches import READY, next_batch, planned_unit
from agdsl.engine.chart.inside import fill_chart, log_inside
from agdsl.engine.moves.passes import Work, plan_pass
from agdsl.engine.moves.proposal import propose, withdraw
from agdsl.engine.moves.workspace import Workspace
from agdsl.engine.runtime.kernel import inlined, kernel
from agdsl.engine.runtime.randomness import uniform
from agdsl.engine.state.counts import add_derivation, remove_derivation
from agdsl.engine.state.pools import State

RESAMPLE, FIRST_PARSE = 0, 1


class TreeMove(NamedTuple):
    window: int  # Longer items are redrawn in windows of about this many terminals.

    def run(self, space: Workspace) -> None:
        space.unfold()
        plan_pass(space.state, space.work, self.window, space.parsed)
        space.run(advance, space.work)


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
        fill_chart(state, chart)
        for lane in range(chart.width):
            unit = chart.units[lane]
            add_derivation(state, unit.first_node, unit.nodes, unit.document)
        for lane in range(chart.width):
            if work.task == RESAMPLE:
                _resample(state, work, lane)
            else:
                _parse_first(state, work, lane)


@inlined
def _resample(state: State, work: Work, lane: int) -> None:
    """One Metropolis-Hastings step on the lane's unit."""
    chart = work.chart
    unit = chart.units[lane]
    old_weight, old_log_weight = withdraw(state, chart, lane, chart.length)
    size, weight, log_weight = propose(state, chart, lane, True)
    if log_weight != old_log_weight:
        weight *= math.exp(log_weight - old_log_weight)
    work.proposed += 1
    if uniform(state.random) * old_weight < weight:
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
    """Give the unit a tree if it has one. It is counted only if the chart saw the counts."""
    chart = work.chart
    if log_inside(state.grammar, chart, lane) > -math.inf:
        size, _, _ = propose(state, chart, lane, chart.evidence > 0)
        _adopt(state, work, lane, size)
