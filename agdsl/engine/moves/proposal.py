"""Draw a derivation from the frozen chart, and weigh derivations against the live counts.

The weight is the w of `tree.py`.
"""

import math
from typing import Any

from agdsl.compiler.back.binarized import ADAPTED, BRANCH, NONE
from agdsl.engine.chart.cells import (
    PROBABILITY,
    Chart,
    cell,
    decoded,
    diagonal,
    weight_place,
)
from agdsl.engine.chart.choices import choose_branch, lexical_rule, literal_at
from agdsl.engine.chart.known_spans import fitting_tables, fitting_weight, is_choosy, trace
from agdsl.engine.runtime.kernel import inlined, inner
from agdsl.engine.runtime.randomness import uniform
from agdsl.engine.state.counts import (
    choose_table,
    count_customer,
    count_rule,
    find_yield,
    list_table,
    rule_probability,
    seating_weights,
)
from agdsl.engine.state.pools import KNOWN_SPANS, State, push_frame, yields_end

_TINY = 1e-270
Cells = tuple[int, float, float]


@inlined
def _times(weight: float, log_weight: float, factor: float) -> tuple[float, float]:
    """Weights are weight x exp(log_weight), so that most never need a logarithm."""
    weight *= factor
    if 1e-30 < weight < 1e30:
        return weight, log_weight
    return 1.0, log_weight + math.log(weight)


@inlined
def _cells(state: State, chart: Chart, index: int, lane: int, start: int, length: int) -> Cells:
    """An adapted symbol's place in the chart, its value there, and its base's."""
    place = diagonal(chart, index, length) + start * chart.width + lane
    base = cell(chart, state.grammar.symbols[index].base, lane, start, length)
    return place, chart.values[place], base


@inlined
def _seeded_yield(
    chart: Chart, index: int, lane: int, start: int, length: int, cells: Cells
) -> int:
    """The cell's yield if it has clearly more than its base gave it, or else NONE."""
    place, total, base = cells
    from_base = chart.symbol_weights[weight_place(index, lane)] * base
    seeded = (chart.semiring == PROBABILITY) & (total > 1.001 * from_base)
    own = start * chart.width + lane
    place += (chart.twins[own] - own) * ((length == 1) & (chart.distinct_count > 0))
    return chart.yield_ids[place] if seeded else NONE


@inlined
def _seating_odds(
    state: State, chart: Chart, index: int, lane: int, cells: Cells, joining: float
) -> tuple[float, float]:
    """The live probabilities of joining a table and of opening one, over the frozen total."""
    symbol, (_, total, base) = state.grammar.symbols[index], cells
    opening, scale = seating_weights(state, symbol, chart.units[lane].document)
    if chart.semiring == PROBABILITY:
        scale /= max(total, _TINY)
        return joining * scale, opening * max(base, _TINY) * scale
    return joining * scale * math.exp(min(-total, 600.0)), opening * scale * math.exp(base - total)


@inlined
def new_table(
    state: State, symbol: int, yield_id: int, document: int, text: Any, start: int, length: int
) -> int:
    table = state.table_count
    state.table_count += 1
    info = state.tables[table]
    info.customers = info.tickets = info.pinned = 0
    info.symbol, info.yield_id, info.document = symbol, yield_id, document
    info.start, info.length = yields_end(state, table), length
    for offset in range(length):
        state.table_text.symbols[info.start + offset] = text[start + offset]
    return table


@inlined
def store_draft(state: State, first: int, end: int) -> int:
    """Move nodes from the draft to the pool. Returns where they start."""
    stored = state.node_count
    for index in range(first, end):
        state.nodes[stored + index - first] = state.draft[index]
    state.node_count = stored + end - first
    return stored


@inlined
def propose(state: State, chart: Chart, lane: int, counting: bool) -> tuple[int, float, float]:
    return propose_part(state, chart, lane, counting, 0, chart.length)


@inner
def propose_part(
    state: State, chart: Chart, lane: int, counting: bool, start: int, length: int
) -> tuple[int, float, float]:
    """Draw a derivation of a span from the root of the lane's unit, top-down and left to right.

    It becomes the last nodes of the pool. Returns their number and the weight. If `counting`, each
    choice is counted at once, so that a second `ab` can join the table that the first has opened.
    """
    grammar, text, unit = state.grammar, chart.text.symbols, chart.units[lane]
    document = unit.document
    weight, log_weight = 1.0, 0.0
    drafted = depth = 0
    index = unit.root
    while True:
        symbol = grammar.symbols[index]
        node = state.draft[drafted]
        node.length = length + symbol.spine * unit.tail
        drafted += 1
        if symbol.kind == BRANCH:
            branch, split = symbol.first_branch, length
            if symbol.end_branch - branch > 1 or grammar.branches[branch].right != NONE:
                draw = uniform(state.random)
                branch, split = choose_branch(grammar, chart, index, lane, start, length, draw)
            info = grammar.branches[branch]
            node.choice = info.rule
            drafted -= info.rule == NONE
            if counting and info.rule != NONE:
                mass, total = rule_probability(state, info.rule, document)
                count_rule(state, info.rule, document, 1)
                frozen = decoded(chart, chart.branch_weights[weight_place(branch, lane)])
                weight, log_weight = _times(weight, log_weight, mass / (total * frozen))
            push_frame(state, depth, info.right, start + split, length - split)
            depth += split < length
            index, length = info.left, split
            continue
        position = unit.start + start
        if symbol.kind == ADAPTED:
            cells = _cells(state, chart, index, lane, start, length)
            yield_id, fitting = _seeded_yield(chart, index, lane, start, length, cells), 0.0
            if chart.evidence and yield_id == NONE:
                end = position + length
                yield_id = find_yield(state, symbol.origin, document, text, position, end, counting)
            if yield_id != NONE:
                fitting = fitting_weight(state, chart, index, lane, start, length, yield_id)
            joining, opening = _seating_odds(state, chart, index, lane, cells, fitting)
            weight, log_weight = _times(weight, log_weight, joining + opening)
            joins = uniform(state.random) * (joining + opening) < joining
            if joins and is_choosy(state, chart, index, lane, start, length):
                enough = fitting * uniform(state.random)
                _, table = fitting_tables(state, chart, index, lane, start, yield_id, enough)
            elif joins:
                table = choose_table(state, symbol, yield_id)
            else:
                table = new_table(state, symbol.origin, yield_id, document, text, position, length)
                if counting and state.lists_tables:
                    list_table(state, table)
            node.choice = ~table
            if counting:
                count_customer(state, table, 1)
            if not joins:
                depth = push_frame(state, depth, ~table, drafted, 0)
                index = symbol.base
                continue
        else:
            node.choice = lexical_rule(grammar, index, literal_at(grammar, text, position, length))
            if counting:
                mass, total = rule_probability(state, node.choice, document)
                count_rule(state, node.choice, document, 1)
                frozen = decoded(chart, cell(chart, index, lane, start, length))
                weight, log_weight = _times(weight, log_weight, mass / (total * frozen))
        while True:
            if depth == 0:
                store_draft(state, 0, drafted)
                return drafted, weight, log_weight
            depth -= 1
            frame = state.stack[depth]
            index, start, length = frame.symbol, frame.start, frame.length
            if index >= 0:
                break
            opened = state.tables[~index]  # Its label is complete.
            opened.first_node, opened.nodes = store_draft(state, start, drafted), drafted - start
            drafted = start


@inner
def withdraw(state: State, chart: Chart, lane: int, position: int) -> tuple[float, float]:
    """Uncount the unit's derivation, backwards from the position of its end, and weigh it."""
    grammar, unit = state.grammar, chart.units[lane]
    weight, log_weight = 1.0, 0.0
    first, end = unit.first_node, unit.first_node + unit.nodes
    depth = visit = 0
    if chart.constraint == KNOWN_SPANS and grammar.labels_hold_outputs:
        visit = state.visit_count = trace(state, chart, NONE, unit.root, first, unit.nodes, 0)
    while end > first or depth > 0:
        if end == first:
            depth -= 1
            frame = state.stack[depth]
            table, first, end = frame.symbol, frame.start, frame.length
        else:
            end -= 1
            node = state.nodes[end]
            if node.choice >= 0:
                rule = grammar.rules[node.choice]
                count_rule(state, node.choice, unit.document, -1)
                mass, total = rule_probability(state, node.choice, unit.document)
                if rule.branch == NONE:
                    position -= node.length
                    frozen = cell(chart, rule.symbol, lane, position, node.length)
                else:
                    frozen = chart.branch_weights[weight_place(rule.branch, lane)]
                factor = mass / (total * decoded(chart, frozen))
                weight, log_weight = _times(weight, log_weight, factor)
                continue
            table = ~node.choice
            info = state.tables[table]
            if info.customers == 1:  # It opened the table, so the label goes first.
                depth = push_frame(state, depth, table, first, end)
                first, end = info.first_node, info.first_node + info.nodes
                continue
            position -= node.length
        count_customer(state, table, -1)
        info = state.tables[table]
        index = info.symbol
        if visit and grammar.symbols[index].has_outputs:
            visit -= 1
            while state.visits[visit].choice != ~table or state.visits[visit].start != position:
                visit -= 1
            index = state.visits[visit].copy
        fitting = fitting_weight(state, chart, index, lane, position, info.length, info.yield_id)
        cells = _cells(state, chart, index, lane, position, info.length)
        joining, opening = _seating_odds(state, chart, index, lane, cells, fitting)
        weight, log_weight = _times(weight, log_weight, joining + opening)
    state.visit_count = 0
    return weight, log_weight
