"""The phrase move, for a list whose elements are a word or an adapted phrase of some class.

It redraws each phrase's class and table from their exact conditional. Then it visits each pair of
neighbouring words, fillers aside. If one phrase has both, it proposes to split it there; if two
elements of one class have them, to merge those (`boundaries.py`).
"""

import numpy as np

from agdsl.compiler.back.binarized import NONE
from agdsl.compiler.back.indexed import IndexedGrammar
from agdsl.compiler.back.mixture import Mixture
from agdsl.corpus.items import UNCROSSED
from agdsl.engine.chart.batches import FINISHED, OUT_OF_ROOM, PAUSED, Room, pools_fit
from agdsl.engine.moves.boundaries import try_merging, try_splitting
from agdsl.engine.moves.hyperparameters import HyperparameterMove
from agdsl.engine.moves.passes import Work
from agdsl.engine.moves.seating import base_probabilities, draw_table
from agdsl.engine.moves.workspace import Workspace
from agdsl.engine.runtime.kernel import inlined, kernel
from agdsl.engine.runtime.randomness import uniform
from agdsl.engine.runtime.structs import Array, Int, Nested, Struct
from agdsl.engine.state.counts import joining_weight, rule_probability, seating_weights
from agdsl.engine.state.elements import (
    Elements,
    count_element,
    read_elements,
    write_elements,
)
from agdsl.engine.state.pools import State, yields_end
from agdsl.engine.state.trie import ROOT, find_node

# The move costs several class moves, and boundaries settle long before classes do.
_SMALL_TEXT, _INTERVAL, _SETTLED = 50_000, 4, 64
_PLACES_BETWEEN_PAUSES = 1_000_000


class Phrases(Struct):
    elements = Nested(Elements)
    longest = Int()
    shares_base = Int()  # Whether a new table's yield has one probability in all classes.
    class_of = Array(np.int32)  # Per symbol, for the classes' own adaptors.
    # Per class: the weight of one unit of `joining_weight`, and that of a new table.
    scales = Array(np.float64)
    openings = Array(np.float64)
    weights = Array(np.float64)
    item = Int()  # Where the pass has got to.
    position = Int()


class PhraseMove:
    def __init__(self, indexed: IndexedGrammar, mixture: Mixture, state: State) -> None:
        classes, kinds, grammar = mixture.classes, mixture.elements, indexed.binarized
        kind_of = np.zeros(len(grammar.terminals), np.int32)
        for kind, filler in enumerate(kinds["symbol"][1:].tolist(), start=1):
            kind_of[grammar.rule_literal[grammar.rule_symbol == filler]] = kind
        top_rule = indexed.branches["rule"][indexed.symbols["first_branch"][grammar.start]]
        elements = Elements(
            classes=classes,
            kinds=kinds,
            kind_of=kind_of,
            first_rule=mixture.first_rule,
            top_rule=NONE if grammar.rule_symbol[kinds["more"][0]] == grammar.start else top_rule,
        )
        elements.reserve("places", len(state.text.symbols))
        self.every = 1 if len(state.text.symbols) < _SMALL_TEXT else _INTERVAL
        class_of = np.full(len(indexed.symbols), NONE)
        class_of[classes["phrases"]] = np.arange(len(classes))
        self._phrases = Phrases(
            elements=elements,
            longest=indexed.symbols["longest"][mixture.symbol],
            shares_base=len(set(classes["body"].tolist())) == 1,
            class_of=class_of,
            **{name: np.zeros(len(classes)) for name in ("scales", "openings", "weights")},
        )

    def run(self, space: Workspace) -> None:
        if space.sweeps % self.every:
            return
        state, phrases = space.state, self._phrases
        space.list_trees()
        read_elements(state, phrases.elements)
        cuts = space.sweeps < _SETTLED or space.sweeps % self.every**2 == 0
        for cutting in (False, True)[: 1 + cuts]:
            phrases.item = phrases.position = 0
            space.run(_advance, space.work, phrases, cutting)
        room = state.node_count + 5 * len(state.text.symbols) + space.parsed
        state.reserve("nodes", room, state.node_count)
        write_elements(state, phrases.elements, space.work.plan)
        HyperparameterMove().run(space)


@inlined
def _has_room(state: State, room: Room, length: int) -> bool:
    """A step opens up to two tables for each of two phrases."""
    room.values, room.tickets = 0, 5 * state.ticket_count + 64
    room.nodes = state.node_count + 4 * length * state.grammar.unary_depth + 4
    room.tables, room.yields = state.table_count + 4, state.yield_count + 4
    room.terminals = yields_end(state, state.table_count) + 2 * length
    room.trie_nodes = state.yield_trie.size + length
    return pools_fit(state, room)


@kernel
def _advance(state: State, work: Work, phrases: Phrases, cutting: bool) -> int:
    """Go on with a pass over the phrases' classes or, if `cutting`, over the boundaries."""
    text, elements, pause = state.text, phrases.elements, phrases.position + _PLACES_BETWEEN_PAUSES
    for item in range(phrases.item, len(text.documents)):
        first, end = text.offsets[item], text.offsets[item + 1]
        phrases.item, elements.item_end, elements.document = item, end, text.documents[item]
        if first > pause:
            phrases.position = first
            return PAUSED
        for k in range(0 if cutting else len(elements.classes)):
            _refresh(state, phrases, k)
        for position in range(max(first, phrases.position), end):
            left = start = position
            stop = position + elements.places[position].length
            if cutting:
                left, start, stop = _neighbours(state, phrases, first, position)
            if stop - start < 2:
                continue
            if not _has_room(state, work.room, stop - start):
                phrases.position = position
                return OUT_OF_ROOM
            if not cutting:
                _redraw_class(state, phrases, position)
            elif elements.places[position].length:
                try_merging(state, elements, start, left + 1, position, stop)
            else:
                try_splitting(state, elements, start, left + 1, position, stop)
    return FINISHED


@inlined
def _refresh(state: State, phrases: Phrases, k: int) -> None:
    elements = phrases.elements
    own = elements.classes[k]
    picking, _ = rule_probability(state, elements.first_rule + k, elements.document)
    mass, total = rule_probability(state, own.phrase_rule, 0)
    opening, scale = seating_weights(state, state.grammar.symbols[own.phrases], 0)
    phrases.scales[k] = picking * scale * mass / total
    phrases.openings[k] = opening * phrases.scales[k]


@inlined
def _redraw_class(state: State, phrases: Phrases, start: int) -> None:
    elements, weights = phrases.elements, phrases.weights
    place, size = elements.places[start], len(elements.classes)
    count_element(state, elements, start, -1)
    _refresh(state, phrases, place.k)
    base, body = base_probabilities(state, elements.classes[0], start, place.length)
    for k in range(size):
        weights[k] = phrases.openings[k] * base
    for k in range(size if phrases.shares_base else 1, size):
        own = elements.classes[k]
        weights[k] = phrases.openings[k] * base_probabilities(state, own, start, place.length)[0]
    trie = state.yield_trie
    node = find_node(trie, ROOT, state.text.symbols, start, start + place.length, False)
    found = trie.slots[node].value
    while found != NONE:
        symbol = state.yields[found].symbol
        k = phrases.class_of[symbol]
        if k != NONE:
            joining = joining_weight(state, state.grammar.symbols[symbol], found)
            weights[k] += phrases.scales[k] * joining
        found = state.yields[found].next
    total = 0.0
    for k in range(size):
        weights[k] = total = total + weights[k]
    if total > 0:  # Or else the phrase is so long that its probability underflows.
        target, k = uniform(state.random) * total, 0
        for other in range(size - 1):
            k += weights[other] <= target
        if not phrases.shares_base:
            base, body = base_probabilities(state, elements.classes[k], start, place.length)
        place.k = k
        place.leaf = ~draw_table(state, elements.classes[k], start, place.length, base, body)
    count_element(state, elements, start, 1)
    _refresh(state, phrases, place.k)


@inlined
def _neighbours(state: State, phrases: Phrases, first: int, right: int) -> tuple[int, int, int]:
    """The word before the one at `right`, and the span of a phrase with both, or an empty one."""
    text, elements, places = state.text, phrases.elements, phrases.elements.places
    if right == first or elements.kind_of[text.symbols[right]]:
        return 0, 0, 0
    left = right - 1
    while left > first and elements.kind_of[text.symbols[left]]:
        left -= 1
    start = left
    while places[start].length == 0:
        start -= 1
    if places[right].length == 0:
        return left, start, start + places[start].length
    end = right + places[right].length
    allowed = places[start].k == places[right].k and end - start <= phrases.longest
    for position in range(left + 1, right + 1 if allowed and len(text.edges) else 0):
        allowed &= text.edges[position] != UNCROSSED
    return left, start, end if allowed else start
