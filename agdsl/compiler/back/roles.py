"""Compile known spans into the grammar, so that masks on cells allow just the trees that fit.

A mask can forbid a node, but cannot demand one. So each symbol above the outputs is copied once
for each role that it can have, and then a missing span shows as a node that is forbidden:

- a stretch that must lie in an A is forbidden to a leaf with no A above it;
- a stretch that must lie in no output is forbidden to every output;
- a span that must be an A is forbidden to the lowest node over it, if no node over it is an A;
- a cut that must be an output's edge is forbidden to a bare leaf that follows a bare leaf.

A leaf here is a symbol with no outputs below it, and it is bare if it is no output itself.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from agdsl.compiler.back.binarized import LEXICAL, NONE
from agdsl.compiler.back.copies import (
    LEFT_ENDS_BARE,
    LEFT_ENDS_OUTPUT,
    Branch,
    Copies,
    TooManyCopies,
    branches_of,
)
from agdsl.compiler.back.indexed import ABOVE, ALIKE, MASK, OWN, IndexedGrammar
from agdsl.corpus.items import CUT, JOINED, NO_OUTPUT, Known
from agdsl.errors import DataError
from agdsl.graphs import reached

_ANY, _OUTPUT, _BARE = 0, 1, 2


class _Role(NamedTuple):
    symbol: int
    above: frozenset[int] = frozenset()  # The labels of covering spans that its ancestors have.
    alike: frozenset[int] = frozenset()  # The labels of exact spans, among those with its span.
    follows_bare: bool = False
    ends: int = _ANY  # What its last leaf must be in: an output below this node, or none.
    element: bool = False  # It is a spine symbol's left child. Masks cannot see the spine's spans.
    splitting: bool = False  # It stands for just the symbol's rules with two children.


def with_roles(indexed: IndexedGrammar, known: Known | None) -> IndexedGrammar:
    """The same grammar if nothing is known but edges that no output crosses."""
    if known is None or not (len(known.spans) or np.isin(known.edges, (CUT, JOINED)).any()):
        return indexed
    try:
        return _Roles(indexed, known).grammar()
    except TooManyCopies:
        raise DataError(
            "the known analyses name too many labels that can stand inside one another\n"
            "  hint: give them as jsonl, which says exactly where each span lies"
        ) from None


class _Roles:
    def __init__(self, indexed: IndexedGrammar, known: Known) -> None:
        self.indexed, self.rules = indexed, branches_of(indexed)
        symbols, spans = indexed.symbols, known.spans[known.spans["symbol"] != NO_OUTPUT]
        self.covering = frozenset(np.unique(spans["symbol"][spans["exact"] == 0]).tolist())
        self.exact = frozenset(np.unique(spans["symbol"][spans["exact"] != 0]).tolist())
        self.outputs = set(np.flatnonzero(symbols["output"] != NONE).tolist())
        lexical = set(np.flatnonzero(symbols["kind"] == LEXICAL).tolist())
        # Without cuts, nothing needs to know what is bare.
        bare = lexical - self.outputs if np.any(known.edges == CUT) else set()
        self.starts_bare = self._edged(bare, False)
        self.can_end = {_BARE: self._edged(bare, True), _OUTPUT: self._edged(self.outputs, True)}
        self.copies = Copies[_Role](indexed)
        self.masks: dict[tuple, int] = {}

    def _edged(self, symbols: Iterable[int], at_end: bool) -> set[int]:
        """The symbols that can start, or end, with one of these that lies in no further output."""
        parents: list[list[int]] = [[] for _ in self.rules]
        for parent, rules in enumerate(self.rules):
            for rule in () if parent in self.outputs else rules:
                parents[rule.right if at_end and rule.right != NONE else rule.left].append(parent)
        return set(reached(symbols, parents.__getitem__))

    def grammar(self) -> IndexedGrammar:
        self.copies.number(_Role(int(self.indexed.programs["root"][0])))
        for role in self.copies:
            self._define(role)
        grammar, labels = self.copies.grammar(), sorted(self.covering | self.exact)
        grammar.symbols["label"][labels] = np.arange(len(labels))
        masks = np.append(grammar.masks, np.array([key[0] for key in self.masks], MASK))
        places = np.zeros((len(masks), len(labels)), np.int8)
        for key, mask in self.masks.items():
            for place, members in zip((ABOVE, ALIKE, OWN), key[1:], strict=True):
                places[mask, grammar.symbols["label"][list(members)]] |= place
        return replace(grammar, masks=masks, mask_labels=places)

    def _number(self, role: _Role) -> int:
        """Roles that differ in nothing that matters to the symbol share a copy."""
        either = all(role.symbol in symbols for symbols in self.can_end.values())
        follows_bare = role.follows_bare and role.symbol in self.starts_bare
        ends = role.ends if either else _ANY
        return self.copies.number(role._replace(follows_bare=follows_bare, ends=ends))

    def _mask(self, role: _Role, leaf: bool, lowest: bool) -> int:
        output = role.symbol in self.outputs and not role.splitting
        if not (output or leaf or self.exact) or self.indexed.symbols["spine"][role.symbol]:
            return NONE
        flags = output, leaf, lowest, role.element, leaf and role.follows_bare
        own = (self.covering | self.exact).intersection([role.symbol])
        number = len(self.indexed.masks) + len(self.masks)
        return self.masks.setdefault((flags, role.above, role.alike, own), number)

    def _define(self, role: _Role) -> None:
        symbol, info = role.symbol, self.indexed.symbols[role.symbol]
        if not (info["has_outputs"] or info["spine"]):
            self.copies.define_helper(symbol, [Branch(symbol)], mask=self._mask(role, True, True))
            return
        rules = [rule for rule in self.rules[symbol] if rule.right != NONE or not role.splitting]
        unary = [rule for rule in rules if rule.right == NONE]
        branches = []
        if self.exact and 0 < len(unary) < len(rules) and not info["spine"]:
            rules, branches = unary, [Branch(self.copies.number(role._replace(splitting=True)))]
        branches += [branch for rule in rules for branch in self._branches(role, rule)]
        mask = self._mask(role, False, not unary)
        if role.splitting:
            self.copies.define_helper(symbol, branches, mask=mask)
        else:
            self.copies.define(symbol, branches, mask=mask)

    def _branches(self, role: _Role, rule: Branch) -> Iterable[Branch]:
        above = role.above | self.covering.intersection([role.symbol])
        last = rule.left if rule.right == NONE else rule.right
        if role.ends != _ANY and last not in self.can_end[role.ends]:
            return
        if rule.right == NONE:
            alike = role.alike | self.exact.intersection([role.symbol])
            child = _Role(rule.left, above, alike, role.follows_bare, role.ends)
            yield rule._replace(left=self._number(child))
            return
        element = bool(self.exact and self.indexed.symbols["spine"][role.symbol])
        ways = [(_ANY, 0)]
        if rule.left in self.can_end[_BARE] and rule.right in self.starts_bare:
            ways = [(_BARE, LEFT_ENDS_OUTPUT), (_OUTPUT, LEFT_ENDS_BARE)]
        for ends, unless in ways:
            if ends == _ANY or rule.left in self.can_end[ends]:
                left = _Role(
                    rule.left, above, follows_bare=role.follows_bare, ends=ends, element=element
                )
                right = _Role(rule.right, above, follows_bare=ends == _BARE, ends=role.ends)
                children = self._number(left), self._number(right)
                yield Branch(*children, rule.rule, rule.unless | unless)
