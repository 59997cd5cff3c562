"""Read derivations: their output spans, and their nodes with labels written in line."""

import numpy as np

from agdsl.compiler.back.binarized import NONE
from agdsl.compiler.back.indexed import record
from agdsl.corpus.items import UNCROSSED
from agdsl.engine.runtime.kernel import inlined, inner, kernel
from agdsl.engine.runtime.structs import Array, Int, Struct
from agdsl.engine.state.plan import Plan
from agdsl.engine.state.pools import NODE, PINNED, State, Text, push_frame
from agdsl.engine.state.span import SPAN

TALLY = record("next length symbol depth count")


class SpanList(Struct):
    """The output spans of one derivation, in preorder."""

    spans = Array(SPAN)
    count = Int()
    enclosing_ends = Array(np.int64)


class SpanCounts(Struct):
    """How often each span has been seen, as one linked list per start."""

    heads = Array(np.int32)
    tallies = Array(TALLY)
    count = Int()


@inlined
def is_crossing(text: Text, start: int, end: int) -> bool:
    crossing = False
    for position in range(start + 1, end):
        crossing |= text.edges[position] == UNCROSSED
    return crossing


# Which of the tables that hold output spans `list_spans` pins.
PIN_NONE, PIN_CROSSING, PIN_ALL = 0, 1, 2


@inner
def list_spans(state: State, first: int, size: int, start: int, found: SpanList, pin: int) -> None:
    grammar = state.grammar
    end, position = first + size, start
    waiting = depth = count = 0
    while first < end or waiting:
        if first == end:
            waiting -= 1
            first, end = state.stack[waiting].start, state.stack[waiting].length
            continue
        choice, length = state.nodes[first].choice, state.nodes[first].length
        first += 1
        index = grammar.rules[choice].symbol if choice >= 0 else state.tables[~choice].symbol
        symbol = grammar.symbols[index]
        if symbol.output != NONE:
            while depth and found.enclosing_ends[depth - 1] <= position:
                depth -= 1
            span = found.spans[count]
            span.start, span.end, span.symbol, span.depth = (
                position,
                position + length,
                index,
                depth,
            )
            span.count = 1
            found.enclosing_ends[depth] = position + length
            count, depth = count + 1, depth + 1
        if choice < 0 and symbol.has_outputs:
            table = state.tables[~choice]
            if pin == PIN_ALL or (pin and is_crossing(state.text, position, position + length)):
                table.pinned = PINNED
            waiting = push_frame(state, waiting, NONE, first, end)
            first, end = table.first_node, table.first_node + table.nodes
        elif choice < 0 or grammar.rules[choice].branch == NONE:
            position += length
    found.count = count


@inner
def tally(counts: SpanCounts, found: SpanList) -> None:
    for index in range(found.count):
        span = found.spans[index]
        length = span.end - span.start
        previous, current = NONE, counts.heads[span.start]
        while current != NONE:
            entry = counts.tallies[current]
            if (entry.length ^ length) | (entry.symbol ^ span.symbol) | (entry.depth ^ span.depth):
                previous, current = current, entry.next
            else:
                break
        if current == NONE:
            current = counts.count
            counts.count += 1
            entry = counts.tallies[current]
            entry.next, entry.length, entry.symbol = NONE, length, span.symbol
            entry.depth, entry.count = span.depth, 0
            if previous == NONE:
                counts.heads[span.start] = current
            else:
                counts.tallies[previous].next = current
        counts.tallies[current].count += span.count


@kernel
def tally_list(counts: SpanCounts, found: SpanList) -> None:
    tally(counts, found)


@kernel
def tally_trees(state: State, counts: SpanCounts, found: SpanList, first_item: int) -> int:
    """Count the items' spans while there is room. Returns the first item not counted."""
    offsets, items = state.tree_offsets, len(state.text.documents)
    for item in range(first_item, items):
        size = offsets[item + 1] - offsets[item]
        list_spans(state, offsets[item], size, state.text.offsets[item], found, PIN_NONE)
        if counts.count + found.count > len(counts.tallies):
            return item
        tally(counts, found)
    return items


@kernel
def export_tallies(counts: SpanCounts, found: SpanList) -> None:
    """List the spans by start, and otherwise in the order in which they were first seen."""
    for start in range(len(counts.heads)):
        current = counts.heads[start]
        while current != NONE:
            entry, span = counts.tallies[current], found.spans[found.count]
            span.start, span.end, span.symbol = start, start + entry.length, entry.symbol
            span.depth, span.count = entry.depth, entry.count
            found.count += 1
            current = entry.next


class InlineTrees(Struct):
    nodes = Array(NODE)
    offsets = Array(np.int64)


@kernel
def write_inline(state: State, plan: Plan, trees: InlineTrees) -> int:
    """Write each unit's tree with ~symbol and the label in place of each customer.

    Returns the number of nodes, which were all written only if they fit.
    """
    count = 0
    for index in range(plan.unit_count):
        first = plan.units[index].first_node
        end, waiting = first + plan.units[index].nodes, 0
        while first < end or waiting:
            if first == end:
                waiting -= 1
                first, end = state.stack[waiting].start, state.stack[waiting].length
                continue
            choice, length = state.nodes[first].choice, state.nodes[first].length
            first += 1
            if choice < 0:
                table = state.tables[~choice]
                waiting = push_frame(state, waiting, NONE, first, end)
                choice, first, end = ~table.symbol, table.first_node, table.first_node + table.nodes
            if count < len(trees.nodes):
                trees.nodes[count].choice, trees.nodes[count].length = choice, length
            count += 1
        trees.offsets[index + 1] = count
    return count


def inline_trees(state: State, plan: Plan) -> tuple[np.ndarray, np.ndarray]:
    """The trees of the plan's units, which must be whole items."""
    trees = InlineTrees(offsets=np.zeros(plan.unit_count + 1, np.int64))
    trees.nodes = np.empty(write_inline(state, plan, trees), NODE)
    write_inline(state, plan, trees)
    return trees.nodes, trees.offsets


def new_span_counts(positions: int) -> SpanCounts:
    return SpanCounts(heads=np.full(positions, NONE, np.int32))


def listed_counts(counts: SpanCounts) -> np.ndarray:
    found = SpanList(spans=np.zeros(counts.count, SPAN))
    export_tallies(counts, found)
    return found.spans
