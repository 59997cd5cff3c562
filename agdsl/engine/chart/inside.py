"""The inside pass. Sampling, scoring, estimation and best parses all use this one."""

import math

from agdsl.compiler.back.binarized import ADAPTED, BRANCH, NONE
from agdsl.engine.chart.cells import (
    LOG_BEST,
    LOG_PROBABILITY,
    LOG_ZERO,
    PROBABILITY,
    Chart,
    anchored_cells,
    cell,
    diagonal,
    encoded,
    split_range,
    zero,
)
from agdsl.engine.chart.freezing import freeze
from agdsl.engine.chart.masks import mask_row, prepare_masks
from agdsl.engine.runtime.kernel import inlined, inner
from agdsl.engine.runtime.vectors import (
    LANES,
    Vector,
    any_above,
    exponential,
    load,
    logarithm,
    maximum,
    multiply_add,
    splat,
    store,
)
from agdsl.engine.state.pools import UNCONSTRAINED, Grammar, State

# No part of a derivation is less probable than the whole, so above this nothing that matters
# has underflowed.
_SAFE = 1e-250
_SURELY_UNSAFE_LENGTH = 1000


@inner
def fill_chart(state: State, chart: Chart) -> None:
    """Freeze the counts and fill a laid-out chart; in logs if probabilities underflow."""
    short = chart.length < _SURELY_UNSAFE_LENGTH
    chart.semiring = PROBABILITY if short else LOG_PROBABILITY
    prepare_masks(state.grammar, chart)
    while True:
        freeze(state, chart)
        _fill(state.grammar, chart)
        least = 1.0
        for lane in range(chart.width):
            least = min(least, _root_value(state.grammar, chart, lane))
        if chart.semiring != PROBABILITY or least > _SAFE:
            return
        chart.semiring = LOG_PROBABILITY


@inlined
def _root_value(grammar: Grammar, chart: Chart, lane: int) -> float:
    root = chart.units[lane].root
    if grammar.symbols[root].shortest <= chart.length <= grammar.symbols[root].longest:
        return cell(chart, root, lane, 0, chart.length)
    return zero(chart)


@inner
def log_inside(grammar: Grammar, chart: Chart, lane: int) -> float:
    """The log probability of a whole unit in a filled chart; -inf if it has no parse."""
    value = _root_value(grammar, chart, lane)
    if chart.semiring == PROBABILITY:
        return math.log(value)
    return value if value > LOG_ZERO / 2 else -math.inf


@inner
def fill_inside(grammar: Grammar, chart: Chart) -> None:
    """Fill a chart that is laid out, weighted, and seeded with its literals and yields."""
    prepare_masks(grammar, chart)
    _fill(grammar, chart)


@inner
def _fill(grammar: Grammar, chart: Chart) -> None:
    program = grammar.programs[chart.program]
    for index in range(program.first_step, program.end_step):
        parent = grammar.steps[index].symbol
        chart.places[parent].reach = 0
        if grammar.symbols[parent].spine:
            # The empty span at a window's end stands for the rest of the item.
            end = diagonal(chart, parent, 0) + chart.length * chart.width
            for lane in range(chart.width):
                exits = chart.units[lane].exit == parent
                chart.values[end + lane] = encoded(chart, 1.0) if exits else zero(chart)

    guard, constrained, gaining = 0, chart.constraint != UNCONSTRAINED, len(chart.gains) > 0
    for lane in range(chart.width):
        guard = max(guard, chart.units[lane].guard)
    for length in range(1, chart.length + 1):
        masked = length <= guard or constrained
        for index in range(program.first_step, program.end_step):
            parent, anchor = grammar.steps[index].symbol, grammar.steps[index].anchor
            symbol = grammar.symbols[parent]
            if (length < symbol.shortest) | (length > symbol.longest):
                continue
            first, end = anchored_cells(chart, anchor, length)
            if first >= end:
                continue
            if symbol.row != parent:
                chart.places[parent].reach = chart.places[symbol.row].reach
                continue
            target = diagonal(chart, parent, length)
            started = symbol.kind != BRANCH
            if symbol.kind == ADAPTED and chart.places[symbol.base].reach == length:
                weight = load(chart.symbol_weights, parent * LANES)
                _apply(chart, target, first, end, weight, symbol.base, NONE, length, 0, 0, True)
            for branch in range(symbol.first_branch, symbol.end_branch):
                left, right = grammar.branches[branch].left, grammar.branches[branch].right
                low, high = split_range(grammar, chart, left, right, length)
                if low <= high:
                    weight = load(chart.branch_weights, branch * LANES)
                    _apply(
                        chart, target, first, end, weight, left, right, length, low, high, started
                    )
                    started = True
            if not started:
                for start in range(first, end, LANES):
                    store(chart.values, target + start, splat(zero(chart)))
                continue
            for start in range(first, end if gaining and symbol.output != NONE else 0, LANES):
                gained = load(chart.values, target + start) + load(chart.gains, target + start)
                store(chart.values, target + start, gained)
            if masked and (symbol.spine or symbol.mask != NONE):
                mask_row(grammar, chart, parent, length, first, end)
            for start in range(first, end, LANES):
                if any_above(load(chart.values, target + start), splat(zero(chart))):
                    chart.places[parent].reach = length
                    break


@inlined
def _apply(
    chart: Chart,
    target: int,
    first: int,
    end: int,
    weight: Vector,
    left: int,
    right: int,
    length: int,
    low: int,
    high: int,
    started: bool,
) -> None:
    """Add one rule, over the splits low..high, to cells first..end of the diagonal `target`."""
    if chart.semiring != PROBABILITY:
        _apply_in_logs(chart, target, first, end, weight, left, right, length, low, high, started)
    elif right == NONE:
        source = diagonal(chart, left, length)
        for start in range(first, end, LANES):
            _add(chart, target + start, weight, load(chart.values, source + start), started)
    else:
        while first + LANES < end:  # Two vectors share the work of finding each split's cells.
            total, second = _sum_splits(chart, left, right, length, low, high, first, LANES)
            _add(chart, target + first, weight, total, started)
            _add(chart, target + first + LANES, weight, second, started)
            first += 2 * LANES
        if first < end:
            total, _ = _sum_splits(chart, left, right, length, low, high, first, 0)
            _add(chart, target + first, weight, total, started)


@inlined
def _add(chart: Chart, place: int, weight: Vector, value: Vector, started: bool) -> None:
    before = load(chart.values, place) if started else splat(0.0)
    store(chart.values, place, multiply_add(weight, value, before))


@inlined
def _sum_splits(
    chart: Chart, left: int, right: int, length: int, low: int, high: int, start: int, gap: int
) -> tuple[Vector, Vector]:
    """The sums for the vector at `start`, and for the one `gap` cells after it."""
    values, total, second = chart.values, splat(0.0), splat(0.0)
    while low <= high:
        head = diagonal(chart, left, low) + start
        rest = diagonal(chart, right, length - low) + low * chart.width + start
        total = multiply_add(load(values, head), load(values, rest), total)
        second = multiply_add(load(values, head + gap), load(values, rest + gap), second)
        low += 1
    return total, second


@inlined
def log_term(chart: Chart, left: int, right: int, length: int, split: int, start: int) -> Vector:
    if right == NONE:
        return load(chart.values, diagonal(chart, left, length) + start)
    head = load(chart.values, diagonal(chart, left, split) + start)
    rest = diagonal(chart, right, length - split) + split * chart.width
    return head + load(chart.values, rest + start)


@inner
def _apply_in_logs(
    chart: Chart,
    target: int,
    first: int,
    end: int,
    weight: Vector,
    left: int,
    right: int,
    length: int,
    low: int,
    high: int,
    started: bool,
) -> None:
    for start in range(first, end, LANES):
        best = before = load(chart.values, target + start) if started else splat(LOG_ZERO)
        for split in range(low, high + 1):
            best = maximum(best, weight + log_term(chart, left, right, length, split, start))
        if chart.semiring != LOG_BEST and (started or low < high):
            total = exponential(before - best)
            for split in range(low, high + 1):
                term = weight + log_term(chart, left, right, length, split, start)
                total = total + exponential(term - best)
            best = best + logarithm(total)
        store(chart.values, target + start, best)
