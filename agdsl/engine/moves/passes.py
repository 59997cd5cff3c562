"""Drive kernels over the units of a text, and grow the pools whenever they ask."""

from collections.abc import Callable
from typing import Any

import numpy as np

from agdsl.engine.chart.batches import FINISHED, OUT_OF_ROOM, Room, plan_items
from agdsl.engine.chart.cells import Chart, aligned, new_chart
from agdsl.engine.moves.windows import cut_units
from agdsl.engine.runtime.kernel import kernel
from agdsl.engine.runtime.structs import Int, Nested, Struct
from agdsl.engine.state.building import longest_item
from agdsl.engine.state.derivations import SpanList
from agdsl.engine.state.plan import Plan
from agdsl.engine.state.pools import KNOWN_SPANS, State, Text
from agdsl.engine.state.trie import grown
from agdsl.threads import Poll

WHOLE_ITEMS = 2**31  # A window that cuts nothing.


class Work(Struct):
    """What a pass over some units needs, besides the state."""

    chart = Nested(Chart)
    plan = Nested(Plan)
    room = Nested(Room)
    found = Nested(SpanList)
    task = Int()
    proposed = Int()
    accepted = Int()


@kernel
def begin_items(state: State, work: Work, window: int, trees: int, only_unparsed: bool) -> None:
    cut_units(state, work.chart, work.plan, window, trees)
    plan_items(state, work.plan, only_unparsed)


def new_work(state: State, text: Text, chart: Chart | None = None) -> Work:
    longest = longest_item(text)
    most_nodes = 2 * longest * state.grammar.unary_depth + 2
    found = SpanList()
    for name in ("stack", "draft", "detours"):
        state.reserve(name, most_nodes)
    state.reserve("visits", 2 * most_nodes)
    found.reserve("spans", most_nodes)
    found.reserve("enclosing_ends", most_nodes)
    return Work(
        chart=chart or new_chart(state.grammar, text, longest),
        plan=Plan(group_ends=np.zeros(2 * longest + 2, np.int32)),
        room=Room(),
        found=found,
    )


def _reserve_units(plan: Plan, count: int) -> None:
    plan.reserve("units", count, plan.unit_count)
    plan.reserve("order", len(plan.units), len(plan.order))
    plan.reserve("batches", len(plan.units), plan.batch_count)


def plan_pass(state: State, work: Work, window: int = WHOLE_ITEMS, trees: int = 0) -> None:
    """Plan to visit the units of the work's text: all if all have trees, else those with none."""
    text = work.chart.text
    items = len(text.documents)
    _reserve_units(work.plan, 2 * items + len(text.symbols) // max(1, window * 3 // 4))
    begin_items(state, work, window, trees, trees < items)


def put_known_first(work: Work) -> None:
    """Reorder a pass over whole items, so that the others start from what the known ones teach."""
    plan = work.plan
    batches = plan.batches[: plan.batch_count]
    items = plan.units["item"][plan.order[batches >> 4]]
    is_free = work.chart.text.constraints[items] != KNOWN_SPANS
    batches[:] = batches[np.argsort(is_free, kind="stable")]


def plan_whole_items(state: State, work: Work, trees: int = 0) -> None:
    """As `plan_pass`, but it uses up no random numbers, so later samples stay as they would be."""
    random_state = state.random.state
    plan_pass(state, work, WHOLE_ITEMS, trees)
    state.random.state = random_state


def run_pass(step: Callable[..., int], state: State, work: Work, poll: Poll, *args: Any) -> None:
    """Call a kernel until it has finished. In between, the pools grow and then `poll` is called."""
    while (status := step(state, work, *args)) != FINISHED:
        if status == OUT_OF_ROOM:
            _make_room(state, work)
        poll()


def fit_table_lists(state: State) -> None:
    if state.lists_tables:
        state.reserve("first_tables", len(state.yields), len(state.first_tables))
        state.reserve("next_tables", len(state.tables), len(state.next_tables))


def _make_room(state: State, work: Work) -> None:
    room = work.room
    if len(work.chart.values) < room.values:
        work.chart.values = aligned(room.values + room.values // 4)
    work.chart.reserve("yield_ids", room.values)
    state.reserve("nodes", room.nodes, state.node_count)
    state.reserve("tables", room.tables, state.table_count)
    state.table_text.reserve("symbols", room.terminals, len(state.table_text.symbols))
    state.reserve("yields", room.yields, state.yield_count)
    fit_table_lists(state)
    state.reserve("tickets", room.tickets, state.ticket_count)
    if len(work.plan.groups):
        _reserve_units(work.plan, state.table_count)
    if 2 * room.trie_nodes >= len(state.yield_trie.slots):
        state.yield_trie = grown(state.yield_trie, room.trie_nodes)
