"""The outside pass: how often each cell and each rule of a filled chart is expected to be used.

It works with a cell's marginal, inside x outside / the item's probability. A cell hands its
marginal down to each (rule, split) in proportion to that term's share of its inside probability.
Marginals never need logs, whatever the chart holds, and a masked cell is handed nothing.
"""

import numpy as np

from agdsl.compiler.back.binarized import BRANCH, NONE
from agdsl.engine.chart.cells import PROBABILITY, Chart, anchored_cells, diagonal, split_range
from agdsl.engine.chart.freezing import extend_paths, start_paths
from agdsl.engine.chart.inside import log_term
from agdsl.engine.runtime.kernel import inlined, inner
from agdsl.engine.runtime.structs import Array, Struct
from agdsl.engine.runtime.vectors import (
    LANES,
    Vector,
    any_above,
    exponential,
    load,
    splat,
    store,
    where_positive,
)
from agdsl.engine.state.counts import rule_slot
from agdsl.engine.state.pools import Grammar, State

_LEAST_POWER = -700.0  # `exponential` goes no lower.


class Outside(Struct):
    marginals = Array(np.float64)  # Laid out as the chart's values are.
    factors = Array(np.float64)  # For one diagonal: what its terms are multiplied by.
    branch_counts = Array(np.float64)  # The batch's, as vectors.
    counts = Array(np.float64)  # Laid out as a state's rule counts are.


@inner
def fill_marginals(grammar: Grammar, chart: Chart, outside: Outside) -> None:
    """Hand down the marginals of the roots. All others must be 0."""
    program = grammar.programs[chart.program]
    for length in range(chart.length, 0, -1):
        for index in range(program.end_step - 1, program.first_step - 1, -1):
            parent, anchor = grammar.steps[index].symbol, grammar.steps[index].anchor
            symbol = grammar.symbols[parent]
            if symbol.kind != BRANCH or symbol.row != parent:
                continue
            first, end = anchored_cells(chart, anchor, length)
            if first >= end or not symbol.shortest <= length <= symbol.longest:
                continue
            target = diagonal(chart, parent, length)
            used = False
            for start in range(first, end, LANES):
                factor = load(outside.marginals, target + start)
                used |= any_above(factor, splat(0.0))
                if chart.semiring == PROBABILITY:
                    factor = where_positive(factor, factor / load(chart.values, target + start))
                store(outside.factors, start, factor)
            for branch in range(symbol.first_branch, symbol.end_branch if used else 0):
                left, right = grammar.branches[branch].left, grammar.branches[branch].right
                low, high = split_range(grammar, chart, left, right, length)
                if low <= high:
                    _hand_down(
                        chart, outside, branch, target, first, end, left, right, length, low, high
                    )


@inlined
def _add(values: np.ndarray, index: int, vector: Vector) -> None:
    store(values, index, load(values, index) + vector)


@inlined
def _hand_down(
    chart: Chart,
    outside: Outside,
    branch: int,
    target: int,
    first: int,
    end: int,
    left: int,
    right: int,
    length: int,
    low: int,
    high: int,
) -> None:
    """One rule's share of cells first..end of the diagonal `target`, over splits low..high.

    The lanes past a diagonal's end hold rubbish, but their factor is 0.
    """
    values, marginals, factors = chart.values, outside.marginals, outside.factors
    weight, total = load(chart.branch_weights, branch * LANES), splat(0.0)
    if chart.semiring == PROBABILITY and right == NONE:
        source = diagonal(chart, left, length)
        for start in range(first, end, LANES):
            factor = load(factors, start)
            share = where_positive(factor, factor * weight * load(values, source + start))
            _add(marginals, source + start, share)
            total = total + share
    else:
        for split in range(low, high + 1):
            head, rest = diagonal(chart, left, split), 0
            if right != NONE:
                rest = diagonal(chart, right, length - split) + split * chart.width
            for start in range(first, end, LANES):
                factor = load(factors, start)
                if chart.semiring == PROBABILITY:
                    share = weight * load(values, head + start) * load(values, rest + start)
                else:
                    power = weight + log_term(chart, left, right, length, split, start)
                    power = power - load(values, target + start)
                    share = where_positive(power - splat(_LEAST_POWER), exponential(power))
                share = where_positive(factor, factor * share)
                _add(marginals, head + start, share)
                if right != NONE:
                    _add(marginals, rest + start, share)
                total = total + share
    _add(outside.branch_counts, branch * LANES, total)


@inlined
def count_use(state: State, outside: Outside, symbol: int, document: int, count: float) -> None:
    """A symbol that shares its child's row is never visited, so its parents count its one rule."""
    grammar = state.grammar
    while symbol != NONE and grammar.symbols[symbol].row != symbol:
        branch = grammar.branches[grammar.symbols[symbol].first_branch]
        outside.counts[rule_slot(state, branch.rule, document)] += count
        symbol = branch.left


@inner
def count_branches(state: State, chart: Chart, outside: Outside) -> None:
    """Move `branch_counts` to the documents of the batch."""
    grammar = state.grammar
    documents = chart.width if grammar.document_rules else 1
    for index in range(len(grammar.branches)):
        branch = grammar.branches[index]
        for lane in range(documents):
            count, document = 0.0, chart.units[lane].document
            for other in range(lane, LANES, documents):
                count += outside.branch_counts[index * LANES + other]
            outside.counts[rule_slot(state, branch.rule, document)] += count
            count_use(state, outside, branch.left, document, count)
            count_use(state, outside, branch.right, document, count)
        store(outside.branch_counts, index * LANES, splat(0.0))


@inlined
def _count_literal(
    state: State, chart: Chart, outside: Outside, literal: int, start: int, length: int
) -> None:
    grammar = state.grammar
    document = chart.units[start & (chart.width - 1)].document
    offset = chart.diagonals[length] + start
    for scope in range(2 if grammar.document_rules else 1):
        bounds = scope * (grammar.literal_count + 1) + literal
        shift = scope * document * grammar.document_rules
        for rule in range(grammar.literal_rules[bounds], grammar.literal_rules[bounds + 1]):
            symbol = grammar.rules[rule].symbol
            row = chart.places[symbol].offset
            if row != NONE and length <= grammar.symbols[symbol].longest:
                outside.counts[rule + shift] += outside.marginals[row + offset]


@inner
def count_literals(state: State, chart: Chart, outside: Outside) -> None:
    """A lexical symbol's cell has one rule, so that rule's count is the cell's marginal."""
    for start in range(chart.length * chart.width):
        _count_literal(state, chart, outside, chart.terminals[start], start, 1)
    longest = min(state.grammar.programs[chart.program].longest_literal, chart.length)
    if longest > 1:
        count = start_paths(chart, False)
        for length in range(1, longest + 1):
            count, matched = extend_paths(state.grammar.literals, chart, count, length)
            for index in range(matched):
                match = chart.matches[index]
                _count_literal(state, chart, outside, match.node, match.cell, length)
