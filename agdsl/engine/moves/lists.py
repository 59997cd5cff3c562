"""The lists `L -> X | X L` of all trees and labels, laid end to end so that they can be edited.

There is one place per symbol under a list. An element is named by its first place, and the
elements with one yield are linked. Lists that known spans rest on are left out.
"""

import numpy as np

from agdsl.compiler.back.binarized import NONE
from agdsl.compiler.back.indexed import record
from agdsl.engine.chart.known_spans import free_nodes, pin_tables
from agdsl.engine.chart.masks import constraint
from agdsl.engine.runtime.kernel import inlined, inner, kernel
from agdsl.engine.runtime.structs import Array, Int, Nested, Struct
from agdsl.engine.state.derivations import SpanList
from agdsl.engine.state.plan import Plan
from agdsl.engine.state.pools import PINNED, UNCONSTRAINED, State, Text

PLACE = record("element opens_list table next_use previous_use")  # The last three, of an element.


class Lists(Struct):
    element = Int()  # X
    more = Int()  # L -> X L
    last = Int()  # L -> X
    program = Int()
    places = Array(PLACE)  # One more opens no real list, and closes the last.
    place_count = Int()
    text = Nested(Text)  # One terminal per place.
    first_use = Array(np.int32)  # Per yield.
    tables = Int()  # How many there were when the lists were read.


@inlined
def yield_of(state: State, lists: Lists, element: int) -> int:
    return state.tables[lists.places[element].table].yield_id


@inlined
def end_of(state: State, lists: Lists, element: int) -> int:
    return element + state.tables[lists.places[element].table].length


@inner
def put_element(state: State, lists: Lists, element: int, table: int) -> None:
    place, yield_id = lists.places[element], state.tables[table].yield_id
    place.table, place.previous_use, place.next_use = table, NONE, lists.first_use[yield_id]
    if place.next_use != NONE:
        lists.places[place.next_use].previous_use = element
    lists.first_use[yield_id] = element
    for index in range(element, end_of(state, lists, element)):
        lists.places[index].element = element


@inner
def take_element(state: State, lists: Lists, element: int) -> None:
    place = lists.places[element]
    if place.previous_use == NONE:
        lists.first_use[yield_of(state, lists, element)] = place.next_use
    else:
        lists.places[place.previous_use].next_use = place.next_use
    if place.next_use != NONE:
        lists.places[place.next_use].previous_use = place.previous_use


@inner
def _read(state: State, lists: Lists, first: int, size: int) -> None:
    opens_list = True
    for node in range(first, first + size):
        choice = state.nodes[node].choice
        if choice == lists.more or choice == lists.last:
            customer, element = state.nodes[node + 1], lists.place_count
            lists.place_count += customer.length
            if lists.place_count < len(lists.places):
                start = state.tables[~customer.choice].start
                for offset in range(customer.length):
                    lists.places[element + offset].opens_list = opens_list and not offset
                    lists.text.symbols[element + offset] = state.table_text.symbols[start + offset]
                put_element(state, lists, element, ~customer.choice)
                lists.places[lists.place_count].opens_list = True
            opens_list = choice == lists.last


@kernel
def read_lists(state: State, items: Plan, lists: Lists, found: SpanList) -> None:
    """The lists are whole only if `place_count` ends up below the number of places."""
    pin_tables(state, items, found)
    lists.place_count, lists.tables = 0, state.table_count
    for index in range(items.unit_count + lists.tables):
        first, size = free_nodes(state, items, index)
        _read(state, lists, first, size)


@inner
def _rewrite(state: State, lists: Lists, node: int, size: int) -> int:
    """Copy a derivation to the end of the pool with its lists as they are now."""
    first, end = state.node_count, node + size
    while node < end:
        choice, length = state.nodes[node].choice, state.nodes[node].length
        if choice != lists.more and choice != lists.last:
            state.nodes[state.node_count] = state.nodes[node]
            state.node_count += 1
            node += 1
            continue
        while state.nodes[node].choice == lists.more:
            node += 2
        node += 2
        while length:
            table = lists.places[lists.place_count].table
            rule, customer = state.nodes[state.node_count], state.nodes[state.node_count + 1]
            customer.choice, customer.length = ~table, state.tables[table].length
            rule.choice, rule.length = (
                lists.more if customer.length < length else lists.last,
                length,
            )
            state.node_count += 2
            lists.place_count += customer.length
            length -= customer.length
    return first


@kernel
def write_lists(state: State, items: Plan, lists: Lists) -> None:
    """The pool needs room for its nodes again, and for two more per place."""
    lists.place_count = 0
    for index in range(items.unit_count):
        unit = items.units[index]
        if constraint(state.text, unit) == UNCONSTRAINED:
            unit.first_node = _rewrite(state, lists, unit.first_node, unit.nodes)
            unit.nodes = state.node_count - unit.first_node
    for table in range(lists.tables):
        info = state.tables[table]
        if info.pinned != PINNED:
            info.first_node = _rewrite(state, lists, info.first_node, info.nodes)
            info.nodes = state.node_count - info.first_node
