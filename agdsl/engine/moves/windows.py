"""Cut items into units. A short item is one unit, and a long one is cut along its spine.

Grid points are drawn without looking at the tree, and each cuts the item at the first spine node
that starts at or after it. A window's move may start no spine node between the grid point and
the window's end, so no move shifts a cut, and the windows can be resampled in any order.
"""

import math

from agdsl.compiler.back.binarized import NONE
from agdsl.compiler.back.indexed import PLAIN_MASKS
from agdsl.engine.chart.cells import Chart
from agdsl.engine.chart.known_spans import trace
from agdsl.engine.runtime.kernel import inlined, inner
from agdsl.engine.runtime.randomness import uniform
from agdsl.engine.state.plan import Plan
from agdsl.engine.state.pools import KNOWN_SPANS, State


@inlined
def _grid_gap(state: State, window: int) -> int:
    """About `window`, but unbounded, so that elements of any length can split and merge."""
    return max(1, int(window * (0.75 - 0.25 * math.log(1.0 - uniform(state.random))) + 0.5))


@inner
def cut_units(state: State, chart: Chart, plan: Plan, window: int, trees: int) -> None:
    """List the units of all items, in order. Only the first `trees` items have a tree yet."""
    grammar, text = state.grammar, chart.text
    # Only the items with known spans need roles.
    plain = len(grammar.programs) - 1 if len(grammar.masks) > PLAIN_MASKS else 0
    count = 0
    for item in range(len(text.documents)):
        item_start, item_end = text.offsets[item], text.offsets[item + 1]
        first = end = 0
        if item < trees:
            first, end = state.tree_offsets[item], state.tree_offsets[item + 1]
        program = 0 if text.constraints[item] == KNOWN_SPANS else plain
        start, root, grid = item_start, grammar.programs[program].root, item_end
        node, first_node, copied = end, first, root != grammar.start
        if item_end - item_start > window and item < trees:
            for index in range(
                trace(state, chart, NONE, root, first, end - first, 0) if copied else 0
            ):
                if state.visits[index].node != NONE:
                    state.draft[state.visits[index].node - first].choice = state.visits[
                        index
                    ].entered
            node, grid = first, start + 1 + int(uniform(state.random) * _grid_gap(state, window))
        while root != NONE:
            position, following = start, NONE
            while node < end:
                choice = state.nodes[node].choice
                if position >= grid and (copied or choice >= 0):
                    symbol = (
                        state.draft[node - first_node].choice
                        if copied
                        else grammar.rules[choice].symbol
                    )
                    if grammar.symbols[symbol].spine:
                        following = symbol
                        break
                if choice < 0 or grammar.rules[choice].branch == NONE:
                    position += state.nodes[node].length
                node += 1
            if following == NONE:
                position = item_end
            unit = plan.units[count]
            count += 1
            unit.start, unit.length, unit.document = start, position - start, text.documents[item]
            unit.root, unit.first_node, unit.nodes = root, first, node - first
            unit.item, unit.table, unit.exit, unit.program = item, NONE, following, program
            unit.tail, unit.guard = item_end - position, max(0, position - grid)
            start, root, first = position, following, node
            while grid <= position < item_end:
                grid += _grid_gap(state, window)
    plan.unit_count = count
