"""Cut items into units. A short item is one unit, and a long one is cut along its spine.

Grid points are drawn without looking at the tree, and each cuts the item at the first spine node
that starts at or after it. A window's move may start no spine node between the grid point and
the window's end, so no move shifts a cut, and the windows can be resampled in any order.
"""

import math

from agdsl.compiler.back.binarized import NONE
from agdsl.engine.runtime.kernel import inlined, inner
from agdsl.engine.runtime.randomness import uniform
from agdsl.engine.state.plan import Plan
from agdsl.engine.state.pools import KNOWN_SPANS, State, Text


@inlined
def _grid_gap(state: State, window: int) -> int:
    """About `window`, but unbounded, so that elements of any length can split and merge."""
    return max(1, int(window * (0.75 - 0.25 * math.log(1.0 - uniform(state.random))) + 0.5))


@inner
def cut_units(state: State, text: Text, plan: Plan, window: int, trees: int) -> None:
    """List the units of all items, in order. Only the first `trees` items have a tree yet."""
    grammar = state.grammar
    count = 0
    for item in range(len(text.documents)):
        item_start, item_end = text.offsets[item], text.offsets[item + 1]
        first = end = 0
        if item < trees:
            first, end = state.tree_offsets[item], state.tree_offsets[item + 1]
        start, root, grid = item_start, grammar.programs[0].root, item_end
        node = end
        if (
            item_end - item_start > window
            and item < trees
            and text.constraints[item] != KNOWN_SPANS
        ):
            node, grid = first, start + 1 + int(uniform(state.random) * _grid_gap(state, window))
        while root != NONE:
            position, following = start, NONE
            while node < end:
                choice = state.nodes[node].choice
                if choice < 0 or grammar.rules[choice].branch == NONE:
                    position += state.nodes[node].length
                elif position >= grid and grammar.symbols[grammar.rules[choice].symbol].spine:
                    following = grammar.rules[choice].symbol
                    break
                node += 1
            if following == NONE:
                position = item_end
            unit = plan.units[count]
            count += 1
            unit.start, unit.length, unit.document = start, position - start, text.documents[item]
            unit.root, unit.first_node, unit.nodes = root, first, node - first
            unit.item, unit.table, unit.exit = item, NONE, following
            unit.tail, unit.guard = item_end - position, max(0, position - grid)
            start, root, first = position, following, node
            while grid <= position < item_end:
                grid += _grid_gap(state, window)
    plan.unit_count = count
