"""Zeros in the chart: spans that a window's guard or an item's known spans rule out."""

from typing import Any

from agdsl.compiler.back.binarized import NONE
from agdsl.corpus.items import CUT, JOINED, UNCROSSED
from agdsl.engine.chart.cells import PROBABILITY, Chart, diagonal, encoded, zero
from agdsl.engine.runtime.kernel import inlined, inner
from agdsl.engine.runtime.vectors import LANES, load, store
from agdsl.engine.state.pools import KNOWN_SPANS, UNCONSTRAINED, Grammar, Text


@inlined
def constraint(text: Text, unit: Any) -> int:
    return UNCONSTRAINED if unit.item == NONE else text.constraints[unit.item]


@inner
def prepare_masks(grammar: Grammar, chart: Chart, length: int) -> bool:
    """Work out the masks for spans of this length, if the batch needs any. Lengths go upwards.

    The first vector of `masks` is for the spine, and the diagonal after it is for outputs.
    """
    text, width = chart.text, chart.width
    guarded = False
    chart.constraint = UNCONSTRAINED
    for lane in range(width):
        chart.constraint = max(chart.constraint, constraint(text, chart.units[lane]))
        guarded |= length <= chart.units[lane].guard
        chart.masks[lane] = encoded(chart, 1.0 * (length > chart.units[lane].guard))
    if chart.constraint == UNCONSTRAINED:
        return guarded
    allowed, forbidden = encoded(chart, 1.0), zero(chart)
    for lane in range(width if length <= grammar.longest_output else 0):
        last = chart.units[lane].start + length - 1
        for start in range(chart.length - length + 1):
            if length == 1:
                chart.masks[LANES + start * width + lane] = allowed
            elif text.edges[last + start] == UNCROSSED:
                chart.masks[LANES + start * width + lane] = forbidden
    return True


@inner
def mask_row(
    grammar: Grammar, chart: Chart, symbol: int, length: int, first: int, end: int
) -> None:
    info = grammar.symbols[symbol]
    target = diagonal(chart, symbol, length)
    if info.spine or (info.output != NONE and chart.constraint != UNCONSTRAINED and length > 1):
        for start in range(first, end, LANES):
            mask = load(chart.masks, 0 if info.spine else LANES + start)
            value = load(chart.values, target + start)
            masked = value * mask if chart.semiring == PROBABILITY else value + mask
            store(chart.values, target + start, masked)
    if chart.constraint == KNOWN_SPANS:
        for index in range(first, end):
            unit, start = chart.units[index % chart.width], index // chart.width
            known = constraint(chart.text, unit) == KNOWN_SPANS
            if known and not suits_known(grammar, chart.text, unit.item, symbol, start, length):
                chart.values[target + index] = zero(chart)


@inner
def suits_known(
    grammar: Grammar, text: Text, item: int, symbol: int, start: int, length: int
) -> bool:
    """False if no tree with this node can respect what is known of the item."""
    info, end, origin = grammar.symbols[symbol], start + length, text.offsets[item]
    if info.output != NONE:
        if start > 0 and text.edges[origin + start] == JOINED:
            return False
        if origin + end < text.offsets[item + 1] and text.edges[origin + end] == JOINED:
            return False
        for position in range(origin + start + 1, origin + end):
            edge = text.edges[position]
            if edge == UNCROSSED or (edge == CUT and not info.has_outputs):
                return False
    for index in range(text.span_offsets[item], text.span_offsets[item + 1]):
        span = text.spans[index]
        if span.end <= start or end <= span.start:
            continue
        around = start <= span.start and span.end <= end
        within = span.start <= start and end <= span.end
        if span.exact and not (around or within):
            return False
        if info.output != NONE:
            required = grammar.symbols[span.symbol].output
            above = grammar.output_dominates[info.output * grammar.output_count + required] != 0
            below = grammar.output_dominates[required * grammar.output_count + info.output] != 0
            fits = within or not span.exact
            if not (
                (above and around)
                or (below and fits)
                or (symbol == span.symbol and around and fits)
            ):
                return False
    return True
