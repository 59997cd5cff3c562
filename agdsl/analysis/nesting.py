"""Which output spans a grammar lets stand first, next to each other and last, inside each other.

Sets of outputs are Python integers: bit i + 1 is output i, and bit 0 is the context's edge.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from agdsl.compiler.back.binarized import ADAPTED, LEXICAL, NONE, BinarizedGrammar
from agdsl.corpus.ragged import offsets_of
from agdsl.engine.decode import Nesting
from agdsl.graphs import reached

_EDGE = 1


class _Ends(NamedTuple):
    """Of the outermost outputs in a symbol's derivations."""

    first: int = 0
    last: int = 0
    empty: bool = False  # There may be none.
    bare: bool = False  # A terminal may lie outside them all.


_TERMINAL = _Ends(empty=True, bare=True)


def find_nesting(grammar: BinarizedGrammar) -> Nesting:
    outputs = np.flatnonzero(grammar.symbol_output).tolist()
    order = _Order(grammar, outputs)
    contexts: dict[tuple[bool, tuple[tuple[int, int], ...]], int] = {}
    context_of = [
        contexts.setdefault(order.inside(symbol), len(contexts)) for symbol in [NONE, *outputs]
    ]
    class_of = np.zeros((len(contexts), len(outputs)), np.int32)
    tables = []
    for context, (_, pairs) in enumerate(contexts):
        after = dict(pairs)
        before: defaultdict[int, int] = defaultdict(int)
        for following, members in _grouped(after).items():
            for member in _members(following):
                before[member] |= members
        classes: dict[tuple[int, int], int] = {}
        examples = [0]
        for member in sorted(after.keys() - {0}):
            number = classes.setdefault((before[member], after[member]), len(classes) + 1)
            class_of[context, member - 1] = number
            if number == len(examples):
                examples.append(member)
        tables.append([after.get(left, 0) >> right & 1 for left in examples for right in examples])
    return Nesting(
        output_of=(np.cumsum(grammar.symbol_output) - 1).astype(np.int32),
        context_of=np.array(context_of[1:], np.int32),
        class_of=class_of,
        class_count=class_of.max(axis=1, initial=0) + np.int32(1),
        covered=np.array([covered for covered, _ in contexts]),
        follows_offset=offsets_of([len(table) for table in tables]),
        follows=np.concatenate(tables).astype(np.bool_),
    )


class _Order:
    def __init__(self, grammar: BinarizedGrammar, outputs: list[int]) -> None:
        self.atoms = {symbol: _Ends(2 << n, 2 << n) for n, symbol in enumerate(outputs)}
        self.rules: defaultdict[int, list[tuple[int, ...]]] = defaultdict(list)
        self.rules[NONE].append((grammar.start,))
        branching = grammar.rule_left != NONE
        columns = (grammar.rule_symbol, grammar.rule_left, grammar.rule_right)
        for symbol, left, right in zip(*(c[branching].tolist() for c in columns), strict=True):
            self.rules[symbol].append((left,) if right == NONE else (left, right))
        for symbol in np.flatnonzero(grammar.symbol_kind == ADAPTED).tolist():
            self.rules[symbol].append((int(grammar.symbol_base[symbol]),))
        self.ends: defaultdict[int, _Ends] = defaultdict(_Ends)
        for symbol in np.flatnonzero(grammar.symbol_kind == LEXICAL).tolist():
            self.ends[symbol] = _TERMINAL
        self._spread_ends()

    def inside(self, parent: int) -> tuple[bool, tuple[tuple[int, int], ...]]:
        """Whether outputs cover all of it, and the set that may follow each of them there."""
        ends = self.ends[parent]
        follows: defaultdict[int, int] = defaultdict(int)
        follows[_EDGE] = ends.first | (_EDGE if ends.empty else 0)
        follows[ends.last] |= _EDGE

        def opened(symbol: int) -> list[int]:
            children = (child for rule in self.rules[symbol] for child in rule)
            return [c for c in children if c not in self.atoms and self.ends[c].first]

        for symbol in reached([parent], opened):
            for children in self.rules[symbol]:
                if len(children) == 2:
                    follows[self._of(children[0]).last] |= self._of(children[1]).first
        after: defaultdict[int, int] = defaultdict(int)
        for members, following in follows.items():
            for member in _members(members):
                after[member] |= following
        return not ends.bare, tuple(sorted(after.items()))

    def _of(self, child: int) -> _Ends:
        return self.atoms.get(child) or self.ends[child]

    def _spread_ends(self) -> None:
        uses = defaultdict(list)
        waiting = [(symbol, rule) for symbol, rules in self.rules.items() for rule in rules]
        for symbol, rule in waiting:
            for child in set(rule) - self.atoms.keys():
                uses[child].append((symbol, rule))
        while waiting:
            changed = set()
            for symbol, rule in waiting:
                old, left, right = self.ends[symbol], self._of(rule[0]), self._of(rule[-1])
                self.ends[symbol] = _Ends(
                    old.first | left.first | (right.first if left.empty else 0),
                    old.last | right.last | (left.last if right.empty else 0),
                    old.empty or (left.empty and right.empty),
                    old.bare or left.bare or right.bare,
                )
                if self.ends[symbol] != old:
                    changed.add(symbol)
            waiting = [use for symbol in changed for use in uses[symbol]]


def _grouped(sets: dict[int, int]) -> dict[int, int]:
    """For each distinct set, the set of the keys that have it."""
    groups: defaultdict[int, int] = defaultdict(int)
    for member, found in sets.items():
        groups[found] |= 1 << member
    return groups


def _members(members: int) -> Iterator[int]:
    while members:
        lowest = members & -members
        yield lowest.bit_length() - 1
        members ^= lowest
