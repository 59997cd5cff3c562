"""The outside pass: how often each cell of a filled chart is expected to be used.

It works with a cell's marginal, inside x outside / the item's probability. A cell hands its
marginal down to each (rule, split) in proportion to that term's share of its inside probability.
Marginals never need logs, whatever the chart holds, and a masked cell is handed nothing.
"""

import math

import numpy as np

from agdsl.compiler.back.binarized import ADAPTED, LEXICAL, NONE
from agdsl.engine.chart.cells import PROBABILITY, anchored_cells, diagonal, split_range
from agdsl.engine.chart.inside import log_term
from agdsl.engine.runtime.kernel import inlined, inner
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
from agdsl.engine.weighted.job import COUNT_RULES, Job

_LEAST_POWER = -700.0  # `exponential` goes no lower.


@inner
def fill_marginals(job: Job) -> None:
    """Hand down the marginals of the roots; all others must be 0.

    Unless rules are counted, nothing is handed down from a symbol with no outputs below it.
    """
    chart, grammar = job.chart, job.grammar
    program = grammar.programs[chart.program]
    for length in range(chart.length, 0, -1):
        for index in range(program.end_step - 1, program.first_step - 1, -1):
            parent, anchor = grammar.steps[index].symbol, grammar.steps[index].anchor
            symbol = grammar.symbols[parent]
            if length > chart.places[parent].reach or length < symbol.shortest:
                continue
            if symbol.kind == LEXICAL or symbol.row != parent:
                continue
            first, end = anchored_cells(chart, anchor, length)
            if first >= end or not (symbol.has_outputs or job.task == COUNT_RULES):
                continue
            target = diagonal(chart, parent, length)
            used = False
            for start in range(first, end, LANES):
                factor = load(job.marginals, target + start)
                used |= any_above(factor, splat(0.0))
                if chart.semiring == PROBABILITY:
                    factor = where_positive(factor, factor / load(chart.values, target + start))
                store(job.factors, start, factor)
            if not used:
                continue
            if symbol.kind == ADAPTED:
                weight = load(chart.symbol_weights, parent * LANES)
                low, high = split_range(grammar, chart, symbol.base, NONE, length)
                if low <= high:
                    _hand_down(
                        job, weight, target, first, end, symbol.base, NONE, length, low, high
                    )
            for branch in range(symbol.first_branch, symbol.end_branch):
                left, right = grammar.branches[branch].left, grammar.branches[branch].right
                low, high = split_range(grammar, chart, left, right, length)
                if low <= high:
                    weight = load(chart.branch_weights, branch * LANES)
                    uses = _hand_down(
                        job, weight, target, first, end, left, right, length, low, high
                    )
                    _add(job.branch_counts, branch * LANES, uses)


@inlined
def seed_marginal(job: Job, index: int) -> float:
    """A seed's share of its cell's marginal."""
    seed, chart = job.seeds[index], job.chart
    marginal, value = job.marginals[seed.cell], chart.values[seed.cell]
    if not marginal > 0:
        return 0.0
    share = seed.weight / value if chart.semiring == PROBABILITY else math.exp(seed.weight - value)
    return marginal * share


@inlined
def _add(values: np.ndarray, index: int, vector: Vector) -> None:
    store(values, index, load(values, index) + vector)


@inlined
def _hand_down(
    job: Job,
    weight: Vector,
    target: int,
    first: int,
    end: int,
    left: int,
    right: int,
    length: int,
    low: int,
    high: int,
) -> Vector:
    """One rule's share of cells first..end of the diagonal `target`, over splits low..high.

    Returns its expected uses. The lanes past a diagonal's end hold rubbish, but their factor is 0.
    """
    chart, marginals, factors = job.chart, job.marginals, job.factors
    values, total = chart.values, splat(0.0)
    for split in range(low, high + 1):
        head, rest = diagonal(chart, left, split), 0
        if right != NONE:
            rest = diagonal(chart, right, length - split) + split * chart.width
        for start in range(first, end, LANES):
            factor = load(factors, start)
            if chart.semiring == PROBABILITY:
                share = weight * load(values, head + start)
                if right != NONE:
                    share = share * load(values, rest + start)
            else:
                power = weight + log_term(chart, left, right, length, split, start)
                power = power - load(values, target + start)
                share = where_positive(power - splat(_LEAST_POWER), exponential(power))
            share = where_positive(factor, factor * share)
            _add(marginals, head + start, share)
            if right != NONE:
                _add(marginals, rest + start, share)
            total = total + share
    return total
