"""Known spans and the tables whose labels hold output spans, into which no mask can see.

A node may join only the tables whose labels fit where it stands. A label that known spans rest on
is pinned: it is not resampled, though its table may still close.
"""

from agdsl.compiler.back.binarized import ADAPTED, BRANCH, NONE
from agdsl.compiler.back.copies import ENDS_EARLIER, ENDS_ITEM, LEFT_ENDS_BARE, LEFT_ENDS_OUTPUT
from agdsl.compiler.back.indexed import OUTER_OUTPUT
from agdsl.engine.chart.cells import Chart
from agdsl.engine.chart.masks import constraint, may_stand
from agdsl.engine.runtime.kernel import inlined, inner
from agdsl.engine.state.counts import joining_weight
from agdsl.engine.state.derivations import PIN_ALL, PIN_CROSSING, SpanList, list_spans
from agdsl.engine.state.plan import Plan
from agdsl.engine.state.pools import HELD, KNOWN_SPANS, PINNED, UNCONSTRAINED, State


@inner
def _list_visits(state: State, first: int, size: int, position: int) -> int:
    """List the nodes, and those of labels that hold outputs, after `state.visit_count` others."""
    grammar, end, count, waiting = state.grammar, first + size, state.visit_count, 0
    while first < end or waiting:
        if first == end:
            waiting -= 1
            first, end = state.detours[waiting].start, state.detours[waiting].length
            continue
        choice, length = state.nodes[first].choice, state.nodes[first].length
        visit = state.visits[count]
        visit.choice, visit.start, visit.length = choice, position, length
        visit.node = NONE if waiting else first
        visit.origin = grammar.rules[choice].symbol if choice >= 0 else state.tables[~choice].symbol
        first, count = first + 1, count + 1
        if choice < 0 and grammar.symbols[visit.origin].has_outputs:
            state.detours[waiting].start, state.detours[waiting].length = first, end
            first, waiting = state.tables[~choice].first_node, waiting + 1
            end = first + state.tables[~choice].nodes
        elif choice < 0 or grammar.rules[choice].branch == NONE:
            position += length
    return count


@inlined
def _facts(state: State, node: int, left: int, count: int) -> int:
    """What is true of a visit, whose left child is the visit `left`."""
    visits, ending = state.visits, LEFT_ENDS_BARE
    end = visits[left].start + visits[left].length
    while left < count and visits[left].start < end:
        is_output = state.grammar.symbols[visits[left].origin].output != NONE
        if is_output and visits[left].start + visits[left].length == end:
            ending = LEFT_ENDS_OUTPUT
        left += 1
    return ending | (ENDS_EARLIER if visits[node].length else ENDS_ITEM)


@inner
def _branch_taken(state: State, index: int, node: int, count: int) -> int:
    """The symbol's branch for a visit: one with its rule, or else one with no rule, or NONE."""
    grammar, choice = state.grammar, state.visits[node].choice
    symbol, taken = grammar.symbols[index], NONE
    if symbol.origin == index:
        return grammar.rules[choice].branch
    for branch in range(symbol.first_branch, symbol.end_branch):
        rule, unless = grammar.branches[branch].rule, grammar.branches[branch].unless
        if (rule == NONE) | (rule == choice):
            if unless and unless & _facts(state, node, node + (rule != NONE), count):
                continue
            if rule != NONE:
                return branch
            taken = branch
    return taken


@inner
def trace(
    state: State, chart: Chart, lane: int, root: int, first: int, size: int, start: int
) -> int:
    """Find the copies that derive these nodes from `root`, and note them in the visits.

    Returns the end of the visits; or NONE if the nodes break the masks of a given lane.
    """
    grammar, count = state.grammar, _list_visits(state, first, size, start)
    index, waiting = root, 0
    for node in range(state.visit_count, count):
        visit = state.visits[node]
        visit.entered = index
        while True:
            symbol, visit.copy = grammar.symbols[index], index
            if lane != NONE and not may_stand(
                grammar, chart, symbol.mask, lane, visit.start, visit.length
            ):
                return NONE
            if symbol.kind == ADAPTED and symbol.has_outputs:
                index = symbol.base
            elif symbol.kind != BRANCH:
                waiting = max(0, waiting - 1)
                index = state.detours[waiting].symbol
            else:
                branch = _branch_taken(state, index, node, count)
                if branch == NONE:
                    return NONE
                index = grammar.branches[branch].left
                state.detours[waiting].symbol = grammar.branches[branch].right
                waiting += grammar.branches[branch].right != NONE
                if grammar.branches[branch].rule == NONE:
                    continue
            break
    return count


@inlined
def is_choosy(state: State, chart: Chart, index: int, lane: int, start: int, length: int) -> bool:
    """Whether some label of the adapted symbol may not fit this span."""
    return chart.constraint != UNCONSTRAINED and _is_choosy(
        state, chart, index, lane, start, length
    )


@inner
def _is_choosy(state: State, chart: Chart, index: int, lane: int, start: int, length: int) -> bool:
    if not state.grammar.symbols[index].has_outputs:
        return False
    is_copy = state.grammar.symbols[index].origin != index
    return is_copy or not may_stand(state.grammar, chart, OUTER_OUTPUT, lane, start, length)


@inner
def fitting_tables(
    state: State, chart: Chart, index: int, lane: int, start: int, yield_id: int, enough: float
) -> tuple[float, int]:
    """Sum (customers - discount) over the tables that fit, until past `enough`. Also the last."""
    symbol = state.grammar.symbols[index]
    total, last, table = 0.0, NONE, state.first_tables[yield_id]
    while table != NONE and total <= enough:
        info = state.tables[table]
        if info.customers > 0 and (
            trace(state, chart, lane, symbol.base, info.first_node, info.nodes, start) != NONE
        ):
            total, last = total + (info.customers - state.discount[symbol.family]), table
        table = state.next_tables[table]
    return total, last


@inlined
def fitting_weight(
    state: State, chart: Chart, index: int, lane: int, start: int, length: int, yield_id: int
) -> float:
    if is_choosy(state, chart, index, lane, start, length):
        return fitting_tables(state, chart, index, lane, start, yield_id, 1e300)[0]
    return joining_weight(state, state.grammar.symbols[index], yield_id)


@inner
def pin_tables(state: State, plan: Plan, found: SpanList) -> None:
    """Which tables are pinned does not depend on any unpinned label, so relabelling stays exact."""
    for index in range(plan.unit_count if state.grammar.labels_hold_outputs else 0):
        unit = plan.units[index]
        known = constraint(state.text, unit)
        if known != UNCONSTRAINED:
            pin = PIN_ALL if known == KNOWN_SPANS else PIN_CROSSING
            list_spans(state, unit.first_node, unit.nodes, unit.start, found, pin)
    for table in range(state.table_count if state.lists_tables else 0):
        info = state.tables[table]
        for node in range(info.first_node, info.first_node + info.nodes * (info.pinned == PINNED)):
            choice = state.nodes[node].choice
            if choice < 0 and not state.tables[~choice].pinned:
                state.tables[~choice].pinned = HELD


@inlined
def free_nodes(state: State, plan: Plan, index: int) -> tuple[int, int]:
    """Where the index-th derivation starts, counting the plan's units and then the labels.

    Its size is given as 0 if known spans rest on it, as `pin_tables` last found.
    """
    if index < plan.unit_count:
        unit = plan.units[index]
        return unit.first_node, unit.nodes * (constraint(state.text, unit) == UNCONSTRAINED)
    table = state.tables[index - plan.unit_count]
    return table.first_node, table.nodes * (table.pinned != PINNED)
