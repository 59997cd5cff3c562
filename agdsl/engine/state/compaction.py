"""Tidy the pools between sweeps.

Afterwards all that can affect a later sample follows from the trees and tables alone, so a chain
that is restored from those goes on exactly as if it had never stopped.
"""

import numpy as np

from agdsl.compiler.back.binarized import NONE
from agdsl.engine.runtime.kernel import inlined, kernel
from agdsl.engine.runtime.structs import Array, Struct
from agdsl.engine.state.counts import add_derivation, find_yield, list_table
from agdsl.engine.state.plan import Plan
from agdsl.engine.state.pools import NODE, State


class Spare(Struct):
    nodes = Array(NODE)


@inlined
def _copy_nodes(state: State, spare: Spare, first: int, size: int, stored: int) -> int:
    for index in range(size):
        choice = state.nodes[first + index].choice
        renumbered = ~state.tables[max(~choice, 0)].link
        spare.nodes[stored + index].choice = choice if choice >= 0 else renumbered
        spare.nodes[stored + index].length = state.nodes[first + index].length
    return stored + size


@kernel
def compact(state: State, plan: Plan, spare: Spare) -> None:
    """Drop closed tables, and copy the trees and then the labels to `spare`, in order."""
    open_tables = 0
    for table in range(state.table_count):
        state.tables[table].link = open_tables
        open_tables += state.tables[table].customers > 0
    stored = 0
    for index in range(plan.unit_count):
        unit = plan.units[index]
        stored = _copy_nodes(state, spare, unit.first_node, unit.nodes, stored)
        state.tree_offsets[unit.item + 1] = stored
    for table in range(state.table_count):
        info = state.tables[table]
        if info.customers > 0:
            first = stored
            stored = _copy_nodes(state, spare, info.first_node, info.nodes, stored)
            info.first_node, info.pinned = first, 0
    terminals, spelled = state.table_text.symbols, 0
    for table in range(state.table_count):
        info = state.tables[table]
        if info.customers > 0:
            for offset in range(info.length):
                terminals[spelled + offset] = terminals[info.start + offset]
            info.start, spelled = spelled, spelled + info.length
            state.tables[info.link] = info
    state.node_count, state.table_count = stored, open_tables


@kernel
def issue_tickets(state: State) -> None:
    """Give each customer one ticket, in the order of the tables, and list each yield's tables."""
    issued = 0
    for yield_id in range(state.yield_count):
        entry = state.yields[yield_id]
        entry.first_ticket, entry.tickets = issued, 0
        entry.ticket_room = entry.customers + (entry.customers >> 3) + 2 * (entry.customers > 0)
        issued += entry.ticket_room
    state.ticket_count = issued
    for table in range(state.table_count):
        info = state.tables[table]
        entry = state.yields[info.yield_id]
        first = entry.first_ticket + entry.tickets
        for ticket in range(first, first + info.customers):
            state.tickets[ticket] = table
        info.tickets = info.customers
        entry.tickets += info.customers
    if state.lists_tables:
        for yield_id in range(state.yield_count):
            state.first_tables[yield_id] = NONE
        for table in range(state.table_count):
            list_table(state, table)


@kernel
def index_yields(state: State) -> bool:
    """Enter every table's yield in an empty trie. False if the trie is too small."""
    state.yield_count = 0
    trie = state.yield_trie
    for table in range(state.table_count):
        info = state.tables[table]
        if 2 * (trie.size + info.length) >= len(trie.slots):
            return False
        text, end = state.table_text.symbols, info.start + info.length
        info.yield_id = find_yield(state, info.symbol, info.document, text, info.start, end, True)
        state.yields[info.yield_id].customers += info.customers
        state.yields[info.yield_id].tables += info.customers > 0
    return True


@kernel
def count_trees(state: State, plan: Plan) -> None:
    """Count the units' trees into a state whose counts are all zero. No tickets are issued."""
    for table in range(state.table_count):
        state.tables[table].tickets = np.iinfo(np.int32).max
    for index in range(plan.unit_count):
        unit = plan.units[index]
        add_derivation(state, unit.first_node, unit.nodes, unit.document)
