"""Bounds on the length of each symbol's yield, which keep the chart small."""

import heapq

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import NONE, UNLIMITED, BinarizedGrammar

# Each round gives a sound bound, so a very deep grammar only gets looser ones.
_ROUNDS = 100


def productions(grammar: BinarizedGrammar) -> NDArray[np.int32]:
    """Rows of (parent, left, right): the branching rules, and each adaptor over its base."""
    rules = np.flatnonzero(grammar.rule_left != NONE)
    adapted = np.flatnonzero(grammar.symbol_base != NONE)
    columns = (
        (grammar.rule_symbol[rules], adapted),
        (grammar.rule_left[rules], grammar.symbol_base[adapted]),
        (grammar.rule_right[rules], np.full(len(adapted), NONE)),
    )
    return np.column_stack([np.concatenate(column) for column in columns]).astype(np.int32)


def yield_lengths(grammar: BinarizedGrammar) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The shortest and longest span that each symbol can have in the tree of an item."""
    count = len(grammar.symbol_names)
    parent, left, right = productions(grammar).T
    lexical = grammar.rule_literal != NONE
    literal_lengths = np.diff(grammar.literal_offsets)[grammar.rule_literal[lexical]]

    def refine(bound: NDArray[np.int64], best: np.ufunc, worst: int, cap: object) -> NDArray:
        from_literals = np.full(count, worst)
        best.at(from_literals, grammar.rule_symbol[lexical], literal_lengths)
        for _ in range(_ROUNDS):
            padded = np.append(bound, 0)  # A missing right child, NONE, adds nothing.
            refined = from_literals.copy()
            best.at(refined, parent, padded[left] + padded[right])
            refined = np.minimum(refined, np.asarray(cap))
            if np.array_equal(refined, bound):
                break
            bound = refined
        return bound

    limits = grammar.symbol_limit.astype(np.int64)
    shortest = refine(np.ones(count, np.int64), np.minimum, UNLIMITED, UNLIMITED)
    longest = refine(limits, np.maximum, 0, limits)
    return shortest, _bounded_from_above(grammar, shortest.tolist(), longest.tolist())


def _bounded_from_above(
    grammar: BinarizedGrammar, shortest: list[int], longest: list[int]
) -> NDArray[np.int64]:
    """A symbol is never longer than the room that its roomiest parent leaves it."""
    children: list[set[tuple[int, int]]] = [set() for _ in longest]
    for parent, left, right in productions(grammar).tolist():
        children[parent].add((left, shortest[right] if right != NONE else 0))
        if right != NONE:
            children[parent].add((right, shortest[left]))
    room = [0] * len(longest)
    waiting = [(-longest[grammar.start], grammar.start)]
    while waiting:
        negated, symbol = heapq.heappop(waiting)
        if -negated > room[symbol]:
            room[symbol] = length = -negated
            for child, sibling in children[symbol]:
                left_over = length if length == UNLIMITED else length - sibling
                heapq.heappush(waiting, (-min(left_over, longest[child]), child))
    return np.array(room, np.int64)
