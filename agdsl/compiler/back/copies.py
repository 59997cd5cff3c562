"""Copies of symbols, which let a chart tell apart the places where one symbol can stand.

A copy's branches name the original rules, so they share their counts, and a derivation by copies
is written as one by the originals. A branch with no rule has weight 1 and leaves no node.
"""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from agdsl.compiler.back.binarized import BRANCH, NONE, UNLIMITED
from agdsl.compiler.back.indexed import (
    BRANCH_RULE,
    SYMBOL,
    IndexedGrammar,
    index_programs,
    longest_element,
)
from agdsl.compiler.back.structure import Graph

Key = TypeVar("Key", bound=Hashable)

# What can be true of a node. Branches with one rule are told apart by the facts that rule them out.
LEFT_ENDS_OUTPUT, LEFT_ENDS_BARE, ENDS_ITEM, ENDS_EARLIER = 1, 2, 4, 8


class TooManyCopies(Exception):
    pass


class Branch(NamedTuple):
    left: int
    right: int = NONE
    rule: int = NONE
    unless: int = 0


def branches_of(indexed: IndexedGrammar) -> list[list[Branch]]:
    """Per symbol. An adapted one has a branch to its base."""
    every = [Branch(*row) for row in indexed.branches[list(Branch._fields)].tolist()]
    return [
        every[first:end] if base == NONE else [Branch(base)]
        for first, end, base in indexed.symbols[["first_branch", "end_branch", "base"]].tolist()
    ]


class Copies(Generic[Key]):
    """Copies are numbered as they are first asked for, and must be defined in that order."""

    def __init__(self, indexed: IndexedGrammar) -> None:
        self._indexed, self._numbers = indexed, dict[Key, int]()
        self._keys: list[Key] = []
        self._rules = branches_of(indexed)
        self._fields: list[tuple[int, dict[str, int]]] = []

    def __iter__(self) -> Iterator[Key]:
        return iter(self._keys)

    def number(self, key: Key) -> int:
        if key not in self._numbers:
            if len(self._keys) > 20_000 + 20 * len(self._indexed.symbols):
                raise TooManyCopies
            self._numbers[key] = len(self._indexed.symbols) + len(self._keys)
            self._keys.append(key)
        return self._numbers[key]

    def define(self, like: int, branches: list[Branch], **fields: int) -> None:
        """A copy of `like`, but for these fields."""
        self._rules.append(branches)
        self._fields.append((like, fields))

    def define_helper(self, like: int, branches: list[Branch], **fields: int) -> None:
        """A symbol with no node of its own, and the lengths of `like`."""
        plain = {"kind": BRANCH, "base": NONE, "origin": NONE, "output": NONE, "mask": NONE}
        self.define(like, branches, **plain | {"has_outputs": 1} | fields)

    def define_state(self, branches: list[Branch]) -> None:
        self.define_helper(0, branches, spine=1, shortest=0, longest=UNLIMITED)

    def grammar(self) -> IndexedGrammar:
        """Its program 0 starts at the first copy, and its last is the old program 0."""
        old = self._indexed
        first = len(old.symbols)
        symbols = old.symbols[[*range(first), *(like for like, _ in self._fields)]].astype(SYMBOL)
        added: list[Branch] = []
        for number, (_, fields) in enumerate(self._fields, first):
            symbol = symbols[number]
            for name, value in (fields | {"row": number, "program": NONE}).items():
                symbol[name] = value
            symbol["first_branch"] = len(old.branches) + len(added)
            if symbol["kind"] == BRANCH:
                added += self._rules[number]
            else:
                symbol["base"] = self._rules[number][0].left
            if symbol["origin"] != NONE:
                origin = symbols[symbol["origin"]]
                symbol["next_copy"], origin["next_copy"] = origin["next_copy"], number
            symbol["end_branch"] = len(old.branches) + len(added)

        branches = np.zeros(len(added), BRANCH_RULE)
        for name, column in zip(Branch._fields, zip(*added, strict=True), strict=False):
            branches[name] = column
        counts = (symbols["end_branch"] - symbols["first_branch"])[first:]
        last = np.where(branches["right"] == NONE, branches["left"], branches["right"])
        branches["final"] = np.repeat(symbols["spine"][first:], counts) > symbols["spine"][last]

        graph = Graph([[(each.left, each.right) for each in rules] for rules in self._rules])
        program, steps = index_programs(graph, symbols, graph.unary_heights(), [first])
        program["first_step"] += len(old.steps)
        program["end_step"] += len(old.steps)
        return replace(
            old,
            symbols=symbols,
            branches=np.append(old.branches, branches),
            programs=np.concatenate([program, old.programs[1:], old.programs[:1]]),
            steps=np.append(old.steps, steps),
            longest_element=longest_element(symbols, branches),
        )
