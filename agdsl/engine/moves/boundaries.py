"""Split a mixture's phrase between two words, or merge two neighbours, within one class.

Each proposal is the other's reverse, and draws tables by the live counts. So with w for the product
of the elements' probabilities, each summed over its tables and given those before it, Barker's rule
accepts with probability w' / (w + w').
"""

from agdsl.compiler.back.binarized import NONE
from agdsl.engine.chart.choices import lexical_rule
from agdsl.engine.moves.seating import base_probabilities, draw_table, phrase_probability
from agdsl.engine.runtime.kernel import inlined, inner
from agdsl.engine.runtime.randomness import uniform
from agdsl.engine.state.counts import rule_probability
from agdsl.engine.state.elements import (
    Elements,
    count_element,
    probability_above,
)
from agdsl.engine.state.pools import State


@inlined
def _word_rule(state: State, elements: Elements, k: int, start: int) -> int:
    terminal = state.text.symbols[start]
    symbol = elements.kinds[elements.kind_of[terminal]].symbol
    return lexical_rule(state.grammar, symbol if k == NONE else elements.classes[k].words, terminal)


@inner
def _weigh(state: State, elements: Elements, k: int, start: int, length: int) -> float:
    """The probability of one more element."""
    above = probability_above(state, elements, k, start, length)
    if length > 1:
        return above * phrase_probability(state, elements.classes[k], start, length)
    mass, total = rule_probability(state, _word_rule(state, elements, k, start), elements.document)
    return above * mass / total


@inner
def _add(state: State, elements: Elements, k: int, start: int, length: int) -> None:
    place = elements.places[start]
    place.k, place.length = k, length
    if length > 1:
        base, body = base_probabilities(state, elements.classes[k], start, length)
        place.leaf = ~draw_table(state, elements.classes[k], start, length, base, body)
    else:
        place.leaf = _word_rule(state, elements, k, start)
    count_element(state, elements, start, 1)


@inlined
def try_merging(
    state: State, elements: Elements, start: int, gap: int, right: int, end: int
) -> None:
    """Fillers stand from `gap` up to `right`."""
    places, parts = elements.places, 1.0
    for step in range(right, gap - 2, -1):
        position = step if step >= gap else start
        count_element(state, elements, position, -1)
        parts *= _weigh(state, elements, places[position].k, position, places[position].length)
    whole = _weigh(state, elements, places[start].k, start, end - start)
    if uniform(state.random) * (parts + whole) < whole:
        for position in range(gap, right + 1):
            places[position].length = 0
        _add(state, elements, places[start].k, start, end - start)
    else:
        for step in range(gap - 1, right + 1):
            count_element(state, elements, step if step >= gap else start, 1)


@inlined
def try_splitting(
    state: State, elements: Elements, start: int, gap: int, right: int, end: int
) -> None:
    places = elements.places
    k, leaf = places[start].k, places[start].leaf
    count_element(state, elements, start, -1)
    whole = _weigh(state, elements, k, start, end - start)
    parts = _weigh(state, elements, k, start, gap - start)
    _add(state, elements, k, start, gap - start)
    for position in range(gap, right):
        parts *= _weigh(state, elements, NONE, position, 1)
        _add(state, elements, NONE, position, 1)
    parts *= _weigh(state, elements, k, right, end - right)
    if uniform(state.random) * (parts + whole) < parts:
        _add(state, elements, k, right, end - right)
        return
    for position in range(gap, right):
        count_element(state, elements, position, -1)
        places[position].length = 0
    count_element(state, elements, start, -1)
    places[start].length, places[start].leaf = end - start, leaf
    count_element(state, elements, start, 1)
