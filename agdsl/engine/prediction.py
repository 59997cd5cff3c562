"""Draw trees for new items from a trained state, which stays as it is."""

import math

import numpy as np

from agdsl.engine.chart.batches import OUT_OF_ROOM, READY, next_batch, planned_unit
from agdsl.engine.chart.cells import LOG_PROBABILITY, PROBABILITY, Chart
from agdsl.engine.chart.inside import fill_chart, log_inside
from agdsl.engine.chart.known_spans import respects_known
from agdsl.engine.moves.passes import Work
from agdsl.engine.moves.proposal import propose
from agdsl.engine.runtime.kernel import inlined, kernel
from agdsl.engine.runtime.randomness import scrambled
from agdsl.engine.runtime.structs import Array, Int, Nested, Struct
from agdsl.engine.state.counts import count_rule, distribution_slot
from agdsl.engine.state.derivations import PIN_NONE, SpanCounts, list_spans, tally
from agdsl.engine.state.pools import State

# A new document's own rule probabilities are estimated from its previous draw, and settle in
# about this many.
_DOCUMENT_BURN_IN = 12


class Prediction(Struct):
    counts = Nested(SpanCounts)
    samples = Int()  # 0 draws one tree, and keeps it in place of counting spans.
    seed = Int()
    # Terminals from this one on are new. Their numbers depend on the other items, so no seed does.
    new_terminals = Int()
    spare_document = Int()  # The first of LANES documents that hold no counts.
    needed_tallies = Int()
    lane_seeds = Array(np.int64)


@inlined
def _item_seed(chart: Chart, prediction: Prediction, lane: int) -> int:
    unit = chart.units[lane]
    seed = prediction.seed
    for position in range(unit.start, unit.start + unit.length):
        terminal = min(chart.text.symbols[position], prediction.new_terminals)
        seed = np.int64(scrambled(seed ^ (terminal + 1)))  # type: ignore[assignment]
    return seed


@inlined
def _clear_document(state: State, document: int) -> None:
    grammar = state.grammar
    end = len(grammar.rules) + document * grammar.document_rules
    for slot in range(end - grammar.document_rules, end):
        state.rule_counts[slot] = 0
    for distribution in range(grammar.shared_distributions, len(grammar.distribution_prior)):
        state.distribution_counts[distribution_slot(state, distribution, document)] = 0


@inlined
def _draw(state: State, work: Work, prediction: Prediction, lane: int, turn: int) -> None:
    """Turns count down to 0, and the last `samples` of them are kept."""
    chart = work.chart
    unit = chart.units[lane]
    nodes, tables = state.node_count, state.table_count
    state.random.state = np.int64(scrambled(prediction.lane_seeds[lane] ^ (turn << 32)))  # type: ignore[assignment]
    size, _, _ = propose(state, chart, lane, False)
    for index in range(nodes, state.node_count if turn and state.grammar.document_rules else 0):
        choice = state.nodes[index].choice
        if choice >= 0 and state.grammar.rules[choice].per_document:
            count_rule(state, choice, unit.document, 1)
    if turn == 0 and prediction.samples == 0:
        kept = work.plan.units[planned_unit(work.plan, lane)]
        kept.first_node, kept.nodes = state.node_count - size, size
        return
    if turn < prediction.samples and respects_known(state, chart.text, unit, size, work.found):
        list_spans(state, state.node_count - size, size, unit.start, work.found, PIN_NONE)
        tally(prediction.counts, work.found)
    state.node_count, state.table_count = nodes, tables


@kernel
def predict(state: State, work: Work, prediction: Prediction) -> int:
    chart, grammar = work.chart, state.grammar
    turns = max(1, prediction.samples) + (_DOCUMENT_BURN_IN if grammar.document_rules else 0)
    while True:
        status = next_batch(state, chart, work.plan, work.room)
        if status != READY:
            return status
        most = (work.room.nodes - state.node_count) * prediction.samples
        prediction.needed_tallies = prediction.counts.count + most
        if prediction.needed_tallies > len(prediction.counts.tallies):
            work.plan.next_batch -= 1
            return OUT_OF_ROOM
        for lane in range(chart.width):
            chart.units[lane].document = prediction.spare_document + lane
            prediction.lane_seeds[lane] = _item_seed(chart, prediction, lane)
        for turn in range(turns - 1, -1, -1):
            refill = turn == turns - 1 or grammar.document_rules > 0
            if refill:
                fill_chart(state, chart, PROBABILITY, LOG_PROBABILITY)
            for lane in range(chart.width):
                unit = chart.units[lane]
                if refill:
                    _clear_document(state, unit.document)
                    work.scores[unit.item] = log_inside(grammar, chart, lane)
                if work.scores[unit.item] > -math.inf:
                    _draw(state, work, prediction, lane, turn)
