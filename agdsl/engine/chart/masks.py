"""Zeros in the chart: spans that a window's guard or an item's known spans rule out.

For each mask of the grammar, a batch has two diagonals: the longest span that may start at each
place, and the longest that may end there. compiler/back/roles.py says why such masks are enough.
"""

from typing import Any

from agdsl.compiler.back.binarized import NONE
from agdsl.compiler.back.indexed import ABOVE, ALIKE, OWN, PLAIN_MASKS
from agdsl.corpus.items import CUT, FREE, JOINED, NO_OUTPUT, UNCROSSED
from agdsl.engine.chart.cells import Chart, diagonal, mask_size, zero
from agdsl.engine.runtime.kernel import inlined, inner
from agdsl.engine.runtime.vectors import LANES, load, maximum, splat, store, where_positive
from agdsl.engine.state.pools import KNOWN_SPANS, UNCONSTRAINED, Grammar, Text


@inlined
def constraint(text: Text, unit: Any) -> int:
    return UNCONSTRAINED if unit.item == NONE else text.constraints[unit.item]


@inlined
def _limits(chart: Chart, mask: int) -> tuple[int, int]:
    """Where in `values` the mask's diagonals are: that for starts, and that for ends."""
    size = mask_size(chart)
    return chart.first_mask + 2 * mask * size, chart.first_mask + (2 * mask + 1) * size


@inlined
def _known_spans(chart: Chart, mask: int, lane: int) -> tuple[int, int]:
    """Those of the lane's unit that the mask heeds. None crosses a window's edge."""
    start, offsets = chart.units[lane].start, chart.text.span_offsets
    if mask < PLAIN_MASKS or not len(offsets):
        return 0, 0
    return offsets[start], offsets[start + chart.length]


@inlined
def _label_place(grammar: Grammar, mask: int, span: Any) -> int:
    return grammar.mask_labels[mask * grammar.label_count + grammar.symbols[span.symbol].label]


@inlined
def _lower(chart: Chart, limits: int, position: int, length: int) -> None:
    index = limits + position * chart.width
    chart.values[index] = min(chart.values[index], 1.0 * length)


@inner
def prepare_masks(grammar: Grammar, chart: Chart) -> None:
    """Work out the masks of a batch that is laid out."""
    has_roles = chart.program == 0 and len(grammar.masks) > PLAIN_MASKS
    chart.constraint = KNOWN_SPANS if has_roles else UNCONSTRAINED
    for lane in range(chart.width):
        chart.constraint = max(chart.constraint, constraint(chart.text, chart.units[lane]))
    if chart.constraint != UNCONSTRAINED:
        for mask in range(len(grammar.masks) if has_roles else PLAIN_MASKS):
            for lane in range(chart.width):
                _prepare_lane(grammar, chart, mask, lane)


@inner
def _prepare_lane(grammar: Grammar, chart: Chart, mask: int, lane: int) -> None:
    kind, text, origin, width = (
        grammar.masks[mask],
        chart.text,
        chart.units[lane].start,
        chart.width,
    )
    starts, ends = _limits(chart, mask)
    starts, ends = starts + lane, ends + lane
    first_span, end_span = _known_spans(chart, mask, lane)
    for position in range(chart.length + 1):
        chart.values[starts + position * width] = chart.length - position

    # First the terminals and edges that no span may include, which bound all earlier starts too.
    for index in range(first_span, end_span if kind.leaf | kind.output else 0):
        span = text.spans[index]
        if span.symbol == NO_OUTPUT:
            for position in range(span.start - origin, span.end - origin if kind.output else 0):
                _lower(chart, starts, position, 0)
        elif not kind.leaf:
            continue
        elif span.exact:
            _lower(chart, starts, span.end - origin - 1, 1)
            if span.start > origin:
                _lower(chart, starts, span.start - origin - 1, 1)
        elif not _label_place(grammar, mask, span) & (ABOVE | OWN):
            for position in range(span.start - origin, span.end - origin):
                _lower(chart, starts, position, 0)
    room = 0.0
    for position in range(chart.length, -1, -1):
        edge = text.edges[origin + position] if len(text.edges) else FREE
        room = min(room + 1, chart.values[starts + position * width])
        joined = kind.output & (edge == JOINED)
        cut = kind.follows_bare & (edge == CUT)
        chart.values[starts + position * width] = 0.0 if joined | cut else room
        chart.values[ends + position * width] = 0.0 if joined else position
        if (kind.output & (edge == UNCROSSED)) | (kind.leaf & (edge == CUT)):
            room = 0.0

    for index in range(first_span, end_span):
        span = text.spans[index]
        if span.symbol == NO_OUTPUT:
            continue
        start, end = span.start - origin, span.end - origin
        inside = kind.element == 0 if span.exact else _label_place(grammar, mask, span) & ABOVE != 0
        for position in range(start + 1, end if span.exact or not inside else 0):
            _lower(chart, starts, position, inside * (end - position))
            _lower(chart, ends, position, inside * (position - start))


@inlined
def _misses(grammar: Grammar, mask: int, span: Any, length: int) -> bool:
    """Whether the lowest node over a known span of this length leaves it without its label."""
    wanted = span.exact != 0 and span.end - span.start == length
    return wanted and _label_place(grammar, mask, span) & (ALIKE | OWN) == 0


@inner
def may_stand(
    grammar: Grammar, chart: Chart, mask: int, lane: int, start: int, length: int
) -> bool:
    """Whether a symbol with this mask may have this span of the lane's unit."""
    if mask == NONE or chart.constraint == UNCONSTRAINED:
        return True
    starts, ends = _limits(chart, mask)
    cell, text = start * chart.width + lane, chart.text
    if length > min(chart.values[starts + cell], chart.values[ends + cell + length * chart.width]):
        return False
    if grammar.masks[mask].lowest and len(text.span_offsets):
        position = chart.units[lane].start + start
        for index in range(text.span_offsets[position], text.span_offsets[position + 1]):
            if _misses(grammar, mask, text.spans[index], length):
                return False
    return True


@inner
def mask_row(
    grammar: Grammar, chart: Chart, symbol: int, length: int, first: int, end: int
) -> None:
    """Zero those of the cells first..end of one diagonal that may not be used."""
    info, width, values = grammar.symbols[symbol], chart.width, chart.values
    target, nothing = diagonal(chart, symbol, length), zero(chart)
    for lane in range(width if info.spine else 0):
        if length <= chart.units[lane].guard:
            values[target + first + lane] = nothing
    if info.mask == NONE or chart.constraint == UNCONSTRAINED:
        return
    starts, ends = _limits(chart, info.mask)
    wanted = splat(length - 0.5)
    for start in range(first, end, LANES):
        excess = wanted - load(values, starts + start)
        excess = maximum(excess, wanted - load(values, ends + start + length * width))
        kept = where_positive(splat(0.0) - excess, load(values, target + start))
        store(values, target + start, kept + where_positive(excess, splat(nothing)))
    for lane in range(width if grammar.masks[info.mask].lowest else 0):
        first_span, end_span = _known_spans(chart, info.mask, lane)
        for index in range(first_span, end_span):
            span = chart.text.spans[index]
            cell = (span.start - chart.units[lane].start) * width + lane
            if first <= cell < end and _misses(grammar, info.mask, span, length):
                values[target + cell] = nothing
