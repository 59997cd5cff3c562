"""A mixture's trees as a flat list of words, phrases and fillers, and their probabilities."""

from typing import Any

import numpy as np

from agdsl.compiler.back.binarized import NONE
from agdsl.compiler.back.indexed import record
from agdsl.compiler.back.mixture import CLASS, ELEMENT
from agdsl.engine.runtime.kernel import inlined, inner, kernel
from agdsl.engine.runtime.structs import Array, Int, Struct
from agdsl.engine.state.counts import (
    add_derivation,
    count_customer,
    count_rule,
    remove_derivation,
    rule_probability,
)
from agdsl.engine.state.plan import Plan
from agdsl.engine.state.pools import State

# An element's `leaf` is its last node's choice, and its class is NONE if it is a filler.
_PLACE = record("length k leaf")


class Elements(Struct):
    classes = Array(CLASS)
    kinds = Array(ELEMENT)
    kind_of = Array(np.int32)  # Per terminal, that of an element which starts with it.
    first_rule = Int()
    top_rule = Int()  # From the start symbol to the list, or NONE.
    places = Array(_PLACE)  # Per place in the text. The length is 0 where no element starts.
    item_end = Int()  # Of the item in hand,
    document = Int()  # and its document.


@kernel
def read_elements(state: State, elements: Elements) -> None:
    text = state.text
    for item in range(len(text.documents)):
        node, position = state.tree_offsets[item] + (elements.top_rule != NONE), text.offsets[item]
        while position < text.offsets[item + 1]:
            kind, place = elements.kind_of[text.symbols[position]], elements.places[position]
            node += 1 + (elements.kinds[kind].rule != NONE)
            place.k = state.nodes[node].choice - elements.first_rule if kind == 0 else NONE
            node += 2 * (kind == 0)
            place.length, place.leaf = state.nodes[node].length, state.nodes[node].choice
            for inside in range(position + 1, position + place.length):
                elements.places[inside].length = 0
            node, position = node + 1, position + place.length


@inlined
def _append(state: State, node: int, choice: int, length: int, wanted: bool) -> int:
    state.nodes[node].choice, state.nodes[node].length = choice, length
    return node + wanted


@kernel
def write_elements(state: State, elements: Elements, plan: Plan) -> None:
    """Add the trees to the pool, as the plan's units. An element takes up to five nodes."""
    text, node = state.text, state.node_count
    for item in range(len(text.documents)):
        position, end, unit = text.offsets[item], text.offsets[item + 1], plan.units[item]
        unit.first_node = node
        node = _append(state, node, elements.top_rule, end - position, elements.top_rule != NONE)
        while position < end:
            place = elements.places[position]
            kind, length = elements.kinds[elements.kind_of[text.symbols[position]]], place.length
            own = elements.classes[max(place.k, 0)]
            listing = kind.last if position + length == end else kind.more
            node = _append(state, node, listing, end - position, True)
            node = _append(state, node, kind.rule, length, kind.rule != NONE)
            node = _append(state, node, elements.first_rule + place.k, length, place.k != NONE)
            rule = own.word_rule if length == 1 else own.phrase_rule
            node = _append(state, node, rule, length, place.k != NONE)
            node, position = _append(state, node, place.leaf, length, True), position + length
        unit.nodes = node - unit.first_node
    state.node_count = node


@inlined
def _rules_above(
    state: State, elements: Elements, k: int, start: int, length: int
) -> tuple[Any, ...]:
    kind = elements.kinds[elements.kind_of[state.text.symbols[start]]]
    listing = kind.last if start + length == elements.item_end else kind.more
    picking = below = NONE
    if k != NONE:
        own = elements.classes[k]
        picking, below = elements.first_rule + k, own.word_rule if length == 1 else own.phrase_rule
    return np.int64(listing), np.int64(kind.rule), np.int64(picking), np.int64(below)


@inlined
def probability_above(state: State, elements: Elements, k: int, start: int, length: int) -> float:
    """That of the rules above an element's leaf. No two of them share a distribution."""
    masses = totals = 1.0
    for rule in _rules_above(state, elements, k, start, length):
        if rule != NONE:
            mass, total = rule_probability(state, rule, elements.document)
            masses, totals = masses * mass, totals * total
    return masses / totals


@inner
def count_element(state: State, elements: Elements, start: int, change: int) -> None:
    place, document = elements.places[start], elements.document
    for rule in _rules_above(state, elements, place.k, start, place.length):
        if rule != NONE:
            count_rule(state, rule, document, change)
    if place.leaf >= 0:
        count_rule(state, place.leaf, document, change)
    elif count_customer(state, ~place.leaf, change):
        table = state.tables[~place.leaf]
        if change > 0:
            add_derivation(state, table.first_node, table.nodes, document)
        else:
            remove_derivation(state, table.first_node, table.nodes, document)
