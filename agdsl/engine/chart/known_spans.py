"""Hold samples to what is known of their items.

The chart's masks rule out most violations, but they cannot see into a table's label or force a
span to be there. So each proposal is checked, and a label that known spans rest on is pinned.
"""

from typing import Any

from agdsl.corpus.items import CUT
from agdsl.engine.chart.masks import constraint, suits_known
from agdsl.engine.runtime.kernel import inner
from agdsl.engine.state.derivations import (
    PIN_ALL,
    PIN_CROSSING,
    PIN_NONE,
    SpanList,
    is_crossing,
    list_spans,
)
from agdsl.engine.state.pools import KNOWN_SPANS, UNCONSTRAINED, State, Text


@inner
def respects_known(state: State, text: Text, unit: Any, size: int, found: SpanList) -> bool:
    """Whether the last `size` nodes of the pool are a permitted derivation of the unit."""
    known = constraint(text, unit)
    if known == UNCONSTRAINED or (known != KNOWN_SPANS and not state.grammar.labels_hold_outputs):
        return True
    list_spans(state, state.node_count - size, size, unit.start, found, PIN_NONE)
    for index in range(found.count):
        span = found.spans[index]
        start, length = span.start - unit.start, span.end - span.start
        if is_crossing(text, span.start, span.end) or (
            known == KNOWN_SPANS
            and not suits_known(state.grammar, text, unit.item, span.symbol, start, length)
        ):
            return False
    return known != KNOWN_SPANS or _has_required(text, unit, found)


@inner
def _has_required(text: Text, unit: Any, found: SpanList) -> bool:
    for position in range(unit.start + 1, unit.start + unit.length):
        if text.edges[position] == CUT:
            met = False
            for index in range(found.count):
                met |= found.spans[index].start == position or found.spans[index].end == position
            if not met:
                return False
    for wanted in range(text.span_offsets[unit.item], text.span_offsets[unit.item + 1]):
        required = text.spans[wanted]
        met = False
        for index in range(found.count):
            span = found.spans[index]
            before = unit.start + required.start - span.start
            after = span.end - unit.start - required.end
            if span.symbol == required.symbol and min(before, after) >= 0:
                met |= not required.exact or before + after == 0
        if not met:
            return False
    return True


@inner
def pin_tables(state: State, plan: Any, found: SpanList) -> None:
    """Which tables are pinned does not depend on any unpinned label, so relabelling stays exact."""
    for index in range(plan.unit_count if state.grammar.labels_hold_outputs else 0):
        unit = plan.units[index]
        known = constraint(state.text, unit)
        if known != UNCONSTRAINED:
            pin = PIN_ALL if known == KNOWN_SPANS else PIN_CROSSING
            list_spans(state, unit.first_node, unit.nodes, unit.start, found, pin)
