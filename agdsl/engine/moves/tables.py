"""The table move: share out afresh the customers of two tables with one yield.

One customer at a time, the sizes of two large tables take as many sweeps to change as they have
customers. Here each yield's tables are paired at random, and stay open with their labels. Only the
factors (1 - a)...(c - 1 - a) of the two sizes can change, so this is a Gibbs step. Customers that
known spans rest on stay where they are.
"""

from typing import Any

import numpy as np

from agdsl.compiler.back.binarized import NONE
from agdsl.engine.chart.known_spans import free_nodes, pin_tables
from agdsl.engine.moves.passes import Work
from agdsl.engine.moves.workspace import Workspace
from agdsl.engine.runtime.kernel import inlined, inner, kernel
from agdsl.engine.runtime.randomness import shuffle, uniform
from agdsl.engine.runtime.structs import Array, Struct
from agdsl.engine.state.pools import State


class Customers(Struct):
    """The nodes that may change their table, as one linked list per table."""

    first = Array(np.int32)  # Per table.
    following = Array(np.int32)  # Per node.
    of_pair = Array(np.int32)
    table_order = Array(np.int32)
    unpaired = Array(np.int32)  # Per yield, a table that waits for its partner.


class TableMove:
    def run(self, space: Workspace) -> None:
        space.list_trees()
        state = space.state
        customers = Customers(
            first=np.full(state.table_count, NONE),
            table_order=np.arange(state.table_count),
            unpaired=np.full(state.yield_count, NONE),
        )
        customers.reserve("following", state.node_count)
        customers.reserve("of_pair", state.node_count)
        _reseat_pairs(state, space.work, customers)
        space.untidy = True
        space.tidy()  # For new tickets.


@inlined
def _list_customers(state: State, customers: Customers, first: int, size: int) -> None:
    for node in range(first, first + size):
        table = ~state.nodes[node].choice
        if table >= 0:
            customers.following[node], customers.first[table] = customers.first[table], node


@inlined
def _take_customers(customers: Customers, table: int, count: int) -> int:
    node = customers.first[table]
    while node != NONE:
        customers.of_pair[count] = node
        node, count = customers.following[node], count + 1
    return count


@inner
def _draw_share(state: State, one: Any, other: Any, free: int) -> int:
    """How many of the free customers join `one`. The tables hold only the others, if any."""
    discount = state.discount[state.grammar.symbols[one.symbol].family]
    chosen, total = int(one.customers == 0), 1.0  # The weights so far, over the last of them.
    for share in range(chosen, free - (other.customers == 0)):
        left = free - share
        ratio = left * (one.customers + share - discount)
        ratio /= (share + 1) * (other.customers + left - 1 - discount)
        total = 1 + total / ratio
        if uniform(state.random) * total < 1:
            chosen = share + 1
    return chosen


@inner
def _reseat(state: State, customers: Customers, first: int, second: int) -> None:
    one, other = state.tables[first], state.tables[second]
    share = _take_customers(customers, first, 0)
    free = _take_customers(customers, second, share)
    one.customers -= share
    other.customers -= free - share
    share = _draw_share(state, one, other, free)
    one.customers += share
    other.customers += free - share
    shuffle(state.random, customers.of_pair, 0, free)
    for index in range(free):
        state.nodes[customers.of_pair[index]].choice = ~first if index < share else ~second


@kernel
def _reseat_pairs(state: State, work: Work, customers: Customers) -> None:
    pin_tables(state, work.plan, work.found)
    for index in range(work.plan.unit_count + state.table_count):
        first, size = free_nodes(state, work.plan, index)
        _list_customers(state, customers, first, size)
    shuffle(state.random, customers.table_order, 0, state.table_count)
    for index in range(state.table_count):
        table = customers.table_order[index]
        yield_id = state.tables[table].yield_id
        partner = customers.unpaired[yield_id]
        customers.unpaired[yield_id] = table if partner == NONE else NONE
        if partner != NONE:
            _reseat(state, customers, partner, table)
