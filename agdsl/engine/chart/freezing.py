"""Copy the current counts into the chart: rule probabilities, literals and cached yields."""

from typing import Any

from agdsl.compiler.back.binarized import ADAPTED, BRANCH, NONE
from agdsl.engine.chart.cells import (
    LOG_ZERO,
    MATCHES_AT_ONCE,
    PROBABILITY,
    Chart,
    diagonal,
    encoded,
    weight_place,
    zero,
)
from agdsl.engine.chart.known_spans import fitting_weight
from agdsl.engine.chart.masks import may_stand
from agdsl.engine.chart.paths import extend_matches, extend_paths, start_paths
from agdsl.engine.chart.twins import copy_to_twins, find_twins, start_twin_paths
from agdsl.engine.runtime.kernel import inlined, inner
from agdsl.engine.runtime.structs import prefetch
from agdsl.engine.runtime.vectors import (
    LANES,
    gather,
    load,
    logarithm,
    maximum,
    multiply_add,
    splat,
    store,
)
from agdsl.engine.state.counts import (
    distribution_slot,
    is_typical,
    rule_slot,
    seating_weights,
)
from agdsl.engine.state.pools import State


@inner
def freeze(state: State, chart: Chart) -> None:
    """After this, filling the chart needs nothing more from the state."""
    program = state.grammar.programs[chart.program]
    for lane in range(chart.width):
        start = chart.units[lane].start
        for position in range(chart.length):
            chart.terminals[position * chart.width + lane] = chart.text.symbols[start + position]
    grammar = state.grammar
    by_document = grammar.document_rules or grammar.document_restaurants
    by_place = chart.constraint and state.lists_tables
    chart.distinct_count = 0 if by_document or by_place else find_twins(chart)
    _freeze_weights(state, chart)
    _seed_literals(state, chart, min(program.longest_literal, chart.length))
    if chart.evidence:
        _seed_yields(state, chart, min(program.longest_yield, chart.length), False)
        _seed_yields(state, chart, min(program.longest_document_yield, chart.length), True)
    if chart.distinct_count:
        copy_to_twins(grammar, chart)


@inlined
def _inverse_total(state: State, chart: Chart, distribution: int, document: int) -> float:
    count = state.distribution_counts[distribution_slot(state, distribution, document)]
    return 1.0 / (chart.evidence * count + state.grammar.distribution_prior[distribution])


@inlined
def _rule_mass(state: State, chart: Chart, rule: int, document: int) -> float:
    count = state.rule_counts[rule_slot(state, rule, document)]
    return chart.evidence * count + state.grammar.rules[rule].prior


@inlined
def _set_lanes(vectors: Any, index: int, lane: int, value: float) -> None:
    """Lane 0 fills the whole vector, so a value that all lanes share is computed once."""
    if lane == 0:
        store(vectors, index * LANES, splat(value))
    else:
        vectors[index * LANES + lane] = value


@inlined
def _freeze_branches(state: State, chart: Chart, symbol: Any, is_copy: bool, lane: int) -> None:
    grammar, unit = state.grammar, chart.units[lane & (chart.width - 1)]
    distribution, scale = NONE, 0.0
    for branch in range(symbol.first_branch, symbol.end_branch):
        rule, weight = grammar.branches[branch].rule, encoded(chart, 1.0)
        if rule != NONE:
            if grammar.rules[rule].distribution != distribution:
                distribution = grammar.rules[rule].distribution
                scale = _inverse_total(state, chart, distribution, unit.document)
            weight = encoded(chart, _rule_mass(state, chart, rule, unit.document) * scale)
            if is_copy:  # An old tree is weighed by the originals.
                _set_lanes(chart.branch_weights, grammar.rules[rule].branch, lane, weight)
        ends_early = grammar.branches[branch].final & (unit.exit != NONE)
        _set_lanes(chart.branch_weights, branch, lane, zero(chart) if ends_early else weight)


@inner
def _freeze_weights(state: State, chart: Chart) -> None:
    grammar = state.grammar
    program, has_exits = grammar.programs[chart.program], False
    for lane in range(chart.width):
        has_exits |= chart.units[lane].exit != NONE
    for step in range(program.first_step, program.end_step):
        index = grammar.steps[step].symbol
        symbol = grammar.symbols[index]
        for lane in range(LANES if symbol.per_document or (symbol.spine and has_exits) else 1):
            unit = chart.units[lane & (chart.width - 1)]
            if symbol.kind == BRANCH:
                _freeze_branches(state, chart, symbol, symbol.origin != index, lane)
            elif symbol.kind == ADAPTED:
                opening, scale = seating_weights(state, symbol, unit.document)
                opening = opening * scale if chart.evidence else 1.0
                _set_lanes(chart.symbol_weights, index, lane, encoded(chart, opening))
                _set_lanes(chart.symbol_scales, index, lane, scale)
                chart.discounts[index] = state.discount[symbol.family]
            else:
                scale = _inverse_total(state, chart, symbol.distribution, unit.document)
                _set_lanes(chart.symbol_scales, index, lane, scale)
        if symbol.kind != BRANCH:
            first, nothing = diagonal(chart, index, 0), splat(zero(chart))
            end = diagonal(chart, index, min(symbol.longest, chart.length) + 1)
            for offset in range(first, end, LANES):
                store(chart.values, offset, nothing)


@inlined
def _seed(chart: Chart, symbol: int, offset: int, lane: int, mass: float) -> None:
    """Write to the symbol's row, or to the spare cell 0 if it is not in the program."""
    row = chart.places[symbol].offset
    value = encoded(chart, mass * chart.symbol_scales[weight_place(symbol, lane)])
    chart.values[(row + offset) * (row != NONE)] = value


@inlined
def _seed_literal(
    state: State, chart: Chart, literal: int, start: int, length: int, first_scope: int
) -> None:
    grammar = state.grammar
    lane = start & (chart.width - 1)
    offset = chart.diagonals[length] + start
    for scope in range(first_scope, 2 if grammar.document_rules else 1):
        bounds = scope * (grammar.literal_count + 1) + literal
        shift = scope * chart.units[lane].document * grammar.document_rules
        for rule in range(grammar.literal_rules[bounds], grammar.literal_rules[bounds + 1]):
            info = grammar.rules[rule]
            if length <= grammar.symbols[info.symbol].longest:
                mass = chart.evidence * state.rule_counts[rule + shift] + info.prior
                _seed(chart, info.symbol, offset, lane, mass)


@inlined
def _seed_typical(state: State, chart: Chart, first: int) -> None:
    """Seed a vector of terminals at once. Lanes that are not typical get zeros."""
    grammar = state.grammar
    typical = grammar.literal_rules[grammar.typical_terminal]
    for lane in range(LANES):
        terminal = chart.terminals[min(first + lane, chart.length * chart.width - 1)]
        usable = is_typical(state.grammar, terminal)
        chart.first_rules[lane] = grammar.literal_rules[terminal] if usable else typical
        chart.typical_lanes[lane] = usable
    usable_lanes, evidence = load(chart.typical_lanes, 0), splat(chart.evidence)
    for rule in range(typical, grammar.literal_rules[grammar.typical_terminal + 1]):
        info = grammar.rules[rule]
        row = chart.places[info.symbol].offset
        if row != NONE and grammar.symbols[info.symbol].longest:
            counts = gather(state.rule_counts, chart.first_rules, rule - typical)
            scale = load(chart.symbol_scales, info.symbol * LANES) * usable_lanes
            value = multiply_add(counts, evidence, splat(info.prior)) * scale
            if chart.semiring != PROBABILITY:
                value = maximum(logarithm(value), splat(LOG_ZERO))
            store(chart.values, row + first, value)


@inlined
def _seed_terminals(state: State, chart: Chart) -> None:
    grammar, cells, count = state.grammar, chart.length * chart.width, chart.distinct_count
    if not count:
        for first in range(0, cells if len(grammar.is_typical) else 0, LANES):
            _seed_typical(state, chart, first)
        for start in range(cells):
            chart.distinct[count] = start
            count += (grammar.document_rules > 0) | (
                not is_typical(grammar, chart.terminals[start])
            )
    for index in range(count):
        start = chart.distinct[index]
        seeded = not chart.distinct_count and is_typical(grammar, chart.terminals[start])
        _seed_literal(state, chart, chart.terminals[start], start, 1, 1 * seeded)


@inner
def _seed_literals(state: State, chart: Chart, longest: int) -> None:
    _seed_terminals(state, chart)
    if longest > 1:
        count = start_paths(chart, False)
        for length in range(1, longest + 1):
            count, matched = extend_paths(state.grammar.literals, chart, count, length)
            for index in range(matched):
                match = chart.matches[index]
                _seed_literal(state, chart, match.node, match.cell, length, 0)


@inner
def _seed_fitting(state: State, chart: Chart, matched: int, length: int) -> None:
    """Seed each match's symbols, and their copies, with the tables whose labels fit there."""
    grammar = state.grammar
    for match in range(matched):
        cell, yield_id = chart.matches[match].cell, chart.matches[match].node
        lane, start = cell & (chart.width - 1), cell // chart.width
        while yield_id != NONE:
            index = state.yields[yield_id].symbol
            while index != NONE:
                mask, placed = grammar.symbols[index].mask, chart.places[index].offset != NONE
                if placed and may_stand(grammar, chart, mask, lane, start, length):
                    mass = fitting_weight(state, chart, index, lane, start, length, yield_id)
                    _seed(chart, index, chart.diagonals[length] + cell, lane, mass)
                    chart.yield_ids[diagonal(chart, index, length) + cell] = yield_id
                index = grammar.symbols[index].next_copy
            yield_id = state.yields[yield_id].next


@inlined
def _seed_round(state: State, chart: Chart, matched: int, linear: bool) -> int:
    """Take one more restaurant from every match's list. Returns how many lists go on."""
    lanes, kept = chart.width - 1, 0
    for index in range(matched):
        offset, yield_id = chart.matches[index].cell, chart.matches[index].node
        entry = state.yields[yield_id]
        symbol, following = entry.symbol, entry.next
        mass = entry.customers - chart.discounts[symbol] * entry.tables
        mass *= chart.symbol_scales[weight_place(symbol, offset & lanes)]
        row = chart.places[symbol].offset
        place = (row + offset) * (row != NONE)
        chart.values[place] = mass if linear else encoded(chart, mass)
        chart.yield_ids[place] = yield_id
        chart.matches[kept].cell, chart.matches[kept].node = offset, following
        kept += following != NONE
        prefetch(state.yields, following)
    return kept


@inner
def _seed_matches(state: State, chart: Chart, matched: int) -> None:
    while matched:
        if chart.semiring == PROBABILITY:  # A loop with no call keeps all in registers.
            matched = _seed_round(state, chart, matched, True)
        else:
            matched = _seed_round(state, chart, matched, False)


@inner
def _seed_yields(state: State, chart: Chart, longest: int, per_document: bool) -> None:
    fitting = chart.constraint and state.lists_tables
    count = length = matched = 0
    if longest and chart.distinct_count:
        length, (count, matched) = 1, start_twin_paths(state.yield_trie, chart)
    elif longest:
        count = start_paths(chart, per_document)
    while count and length < longest:
        length += 1
        offset = 0 if fitting else chart.diagonals[length]
        count, matched = extend_matches(state.yield_trie, chart, count, length, matched, offset)
        if fitting:
            _seed_fitting(state, chart, matched, length)
            matched = 0
        elif matched >= MATCHES_AT_ONCE:
            _seed_matches(state, chart, matched)
            matched = 0
    _seed_matches(state, chart, matched)
