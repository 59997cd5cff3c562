"""Where each symbol can stand in a tree: anchoring, the spine, nesting and ambiguity."""

from collections.abc import Iterable, Sequence
from graphlib import TopologicalSorter
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import (
    ADAPTED,
    BRANCH,
    LEXICAL,
    NONE,
    UNLIMITED,
    BinarizedGrammar,
)
from agdsl.compiler.back.lengths import productions
from agdsl.graphs import components, reached

# An anchor is a set of these bits: the symbol's span always starts, or ends, with the root's.
AT_START, AT_END = 1, 2
WHOLE = AT_START | AT_END


class Graph:
    """From each symbol to its children. `rules` has each symbol's pairs (left, right or NONE)."""

    def __init__(self, rules: list[list[tuple[int, int]]]) -> None:
        self.rules = rules
        # Each child comes with the edges of its parent's span that it shares.
        self.children: list[set[tuple[int, int]]] = [set() for _ in rules]
        self.parents: list[set[int]] = [set() for _ in rules]
        for parent, pairs in enumerate(rules):
            for left, right in pairs:
                edges = [(left, WHOLE)] if right == NONE else [(left, AT_START), (right, AT_END)]
                self.children[parent].update(edges)
                for child, _ in edges:
                    self.parents[child].add(parent)
        self._child_symbols = [{child for child, _ in edges} for edges in self.children]

    def anchors(self, root: int) -> dict[int, int]:
        """The anchor of every symbol that `root` reaches, itself included."""
        anchors = {root: WHOLE}
        waiting = [root]
        while waiting:
            parent = waiting.pop()
            for child, shared in self.children[parent]:
                anchor = anchors[parent] & shared & anchors.get(child, WHOLE)
                if anchors.get(child) != anchor:
                    anchors[child] = anchor
                    waiting.append(child)
        return anchors

    def below(self, symbols: Iterable[int]) -> set[int]:
        """The symbols that can stand strictly below one of these."""
        return _reached(symbols, self._child_symbols)

    def above(self, symbols: Iterable[int]) -> set[int]:
        """The symbols that can stand strictly above one of these."""
        return _reached(symbols, self.parents)

    def unary_heights(self) -> list[int]:
        """The longest chain of unary rules below each symbol."""
        graph = {
            parent: [child for child, shared in children if shared == WHOLE]
            for parent, children in enumerate(self.children)
        }
        heights = [0] * len(graph)
        for symbol in TopologicalSorter(graph).static_order():
            heights[symbol] = max((heights[child] + 1 for child in graph[symbol]), default=0)
        return heights


class Structure(Graph):
    def __init__(self, grammar: BinarizedGrammar) -> None:
        rules: list[list[tuple[int, int]]] = [[] for _ in grammar.symbol_names]
        for parent, left, right in productions(grammar).tolist():
            rules[parent].append((left, right))
        super().__init__(rules)
        self.grammar = grammar

    def bare(self) -> set[int]:
        """The symbols that can derive a terminal with no output between the two."""
        is_output = self.grammar.symbol_output
        parents = [() if is_output[s] else self.parents[s] for s in range(len(is_output))]
        lexical = np.flatnonzero(self.grammar.symbol_kind == LEXICAL).tolist()
        return _reached(lexical, parents).union(lexical)

    def adaptor_nesting(self) -> int:
        """The most adapted nodes on a path down a tree."""
        adapted, children = (self.grammar.symbol_kind == ADAPTED).tolist(), self._child_symbols
        depths = [0] * len(adapted)
        for group in components(range(len(adapted)), children.__getitem__):
            own = any(adapted[symbol] for symbol in group)
            if own and len(group) > 1:
                return UNLIMITED
            depth = own + max((depths[c] for symbol in group for c in children[symbol]), default=0)
            for symbol in group:
                depths[symbol] = depth
        return max(depths)

    def spine(self) -> NDArray[np.bool_]:
        """The symbols that only ever stand on the right edge of an item's unadapted top.

        A tree can be cut into windows at any of them, as the list in `Sentence -> Word+` is.
        """
        grammar = self.grammar
        spine = (grammar.symbol_kind == BRANCH) & (grammar.symbol_limit == UNLIMITED)
        spine &= ~grammar.symbol_output
        on_left = {child for edges in self.children for child, edge in edges if edge == AT_START}
        spine[list(on_left)] = False
        spine[list(self.below(np.flatnonzero(~spine).tolist()))] = False
        return spine

    def choosing(self, shortest: list[int], longest: list[int]) -> list[int]:
        """The symbols whose span may leave a choice: of rule, of split or of table."""

        def is_forced(symbol: int) -> bool:
            spans = []
            for left, right in self.rules[symbol]:
                children = [left] if right == NONE else [left, right]
                if sum(shortest[child] != longest[child] for child in children) > 1:
                    return False
                spans.append([sum(bound[c] for c in children) for bound in (shortest, longest)])
            return all(before[1] < after[0] for before, after in pairwise(sorted(spans)))

        adapted = self.grammar.symbol_kind == ADAPTED
        return [s for s in range(len(adapted)) if adapted[s] or not is_forced(s)]


def _reached(symbols: Iterable[int], neighbours: Sequence[Iterable[int]]) -> set[int]:
    next_to = (other for symbol in symbols for other in neighbours[symbol])
    return set(reached(next_to, neighbours.__getitem__))
