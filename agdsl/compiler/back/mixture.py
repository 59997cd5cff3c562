"""Grammars that only choose a class for each word or phrase, and so need no chart."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import ADAPTED, BRANCH, LEXICAL, NONE
from agdsl.compiler.back.factoring import HELPERS
from agdsl.compiler.back.structure import AT_END, AT_START, WHOLE, Structure
from agdsl.graphs import reached


def _record(fields: str) -> np.dtype:
    return np.dtype([(name, "i4") for name in fields.split()])


CLASS = _record(
    "symbol words"  # The class, and the LEXICAL symbol of its single words: itself or its child.
    " word_rule phrase_rule"  # To that child and to `phrases`, or NONE.
    " phrases"  # Its own adaptor.
    " stock_rule stock"  # From the base of `phrases` to a second adaptor, or NONE.
    " body"  # The base of the last adaptor, which has one derivation of each length.
)
ELEMENT = _record(
    "symbol more last"  # L -> X L (more) | X (last)
    " rule"  # X -> symbol, or NONE if X is the symbol.
)


@dataclass(frozen=True, eq=False)
class Mixture:
    """Class k is picked by rule `first_rule + k`."""

    symbol: int
    first_rule: int
    classes: NDArray[np.void]
    # With phrases, an item is a list of these: the mixture first, then fillers of one terminal.
    elements: NDArray[np.void]


def find_mixture(
    structure: Structure, choosing: list[int], symbols: NDArray, branches: NDArray
) -> Mixture | None:
    return _Finder(structure, set(choosing), symbols, branches).mixture()


class _Finder:
    def __init__(
        self, structure: Structure, choosing: set[int], symbols: NDArray, branches: NDArray
    ) -> None:
        self.structure, self.grammar, self.choosing = structure, structure.grammar, choosing
        self.symbols, self.branches, self.kinds = symbols, branches, symbols["kind"].tolist()

    def mixture(self) -> Mixture | None:
        if len(self.choosing) == 1:
            return self._of_words(min(self.choosing))
        return self._of_phrases()

    def _rules(self, symbol: int) -> NDArray[np.void]:
        own = self.symbols[symbol]
        return self.branches[own["first_branch"] : own["end_branch"]]

    def _options(self, symbol: int) -> dict[int, int]:
        """The rule to each child, if all the symbol's rules are unary and their children differ."""
        rules = self._rules(symbol)
        options = dict(zip(rules["left"].tolist(), rules["rule"].tolist(), strict=True))
        return options if len(options) == len(rules) and (rules["right"] == NONE).all() else {}

    def _is_shared(self, symbol: int, kind: int) -> bool:
        return self.kinds[symbol] == kind and not self.symbols["per_document"][symbol]

    def _of_words(self, symbol: int) -> Mixture | None:
        """The only choice, so the rest of a tree never changes."""
        options = self._options(symbol)
        if self.symbols["longest"][symbol] != 1 or not options:
            return None
        if not all(self._is_shared(child, LEXICAL) for child in options):
            return None
        if HELPERS in self.grammar.rule_distribution[list(options.values())]:
            return None
        classes = np.array([(child, child, *[NONE] * 6) for child in options], CLASS)
        return Mixture(symbol, min(options.values()), classes, np.zeros(0, ELEMENT))

    def _of_phrases(self) -> Mixture | None:
        elements = self._elements()
        if not elements or any(self.kinds[each[0]] != LEXICAL for each in elements[1:]):
            return None
        symbol, fillers = elements[0][0], [each[0] for each in elements[1:]]
        found = [self._class(child) for child in self._options(symbol)]
        if not found or None in found or (self.symbols["longest"][fillers] != 1).any():
            return None
        classes = np.array(found, CLASS)
        if any(len(set(classes[part].tolist())) < len(classes) for part in ("words", "phrases")):
            return None
        if not self._can_split(classes, fillers):
            return None
        first = int(self._rules(symbol)["rule"][0])
        return Mixture(symbol, first, classes, np.array(elements, ELEMENT))

    def _elements(self) -> list[tuple[int, int, int, int]]:
        """Those of `L -> A L | B L | A | B` or `(A | B)+`, with the ones that branch first."""
        symbol = self.grammar.start
        if len(options := self._options(symbol)) == 1:
            symbol = min(options)
        rules = self._rules(symbol)[["left", "right", "rule"]].tolist()
        more = {left: rule for left, right, rule in rules if right == symbol}
        last = {left: rule for left, right, rule in rules if right == NONE}
        if more.keys() != last.keys() or len(rules) != 2 * len(more):
            return []
        if not self.symbols["spine"][symbol]:
            return []
        elements = []
        for child in more:
            group = self._options(child)
            is_group = any(self._class(each) is None for each in group)
            for element, rule in group.items() if is_group else [(child, NONE)]:
                elements.append((element, more[child], last[child], rule))
        return sorted(elements, key=lambda each: self.kinds[each[0]] != BRANCH)

    def _class(self, symbol: int) -> tuple[int, ...] | None:
        """An output that is one word or an adapted phrase."""
        options = self._options(symbol)
        if len(options) != 2 or self.symbols["output"][symbol] == NONE:
            return None
        words, phrases = sorted(options, key=self.kinds.__getitem__)
        if not (self._is_shared(words, LEXICAL) and self._is_shared(phrases, ADAPTED)):
            return None
        if self.symbols["per_document"][symbol]:
            return None
        body, stock, stock_rule = int(self.symbols["base"][phrases]), NONE, NONE
        if len(below := self._options(body)) == 1 and self._is_shared(min(below), ADAPTED):
            ((stock, stock_rule),) = below.items()
            body = int(self.symbols["base"][stock])
        return symbol, words, options[words], options[phrases], phrases, stock_rule, stock, body

    def _can_split(self, classes: NDArray[np.void], fillers: list[int]) -> bool:
        """Whether splits at fillers or between words lead from every tree to single words."""
        leaves = self._leaves(set(classes["body"].tolist()))
        longest = self.symbols["longest"]
        if leaves is None or (longest[classes["words"]] != 1).any():
            return False
        for part in ("symbol", "phrases", "body"):
            if (longest[classes[part]] != longest[classes["body"][0]]).any():
                return False
        sets = self._terminals({*leaves[0], *leaves[1], *fillers, *classes["words"].tolist()})
        words = sets[classes["words"][0]]
        owners = words + sum((sets[filler].astype(int) for filler in fillers), 0)
        inner = sets[min(leaves[1])] if leaves[1] else words
        return bool(
            all((sets[each] == words).all() for each in (*classes["words"], *leaves[0]))
            and all((sets[each] == inner).all() for each in leaves[1])
            and (words <= inner).all()
            and ((inner <= owners) & (owners <= 1)).all()
        )

    def _leaves(self, bodies: set[int]) -> tuple[set[int], set[int]] | None:
        """The LEXICAL symbols at a phrase's edges and inside it, if each length has one tree."""
        children, shortest = self.structure.children, self.symbols["shortest"].tolist()
        longest = self.symbols["longest"].tolist()
        places = set(
            reached(
                [(body, WHOLE) for body in bodies],
                lambda place: [(child, place[1] & edge) for child, edge in children[place[0]]],
            )
        )
        for symbol in {symbol for symbol, _ in places}:
            spans = sorted(
                [sum(bound[c] for c in rule if c != NONE) for bound in (shortest, longest)]
                for rule in self.structure.rules[symbol]
            )
            is_leaf = self.kinds[symbol] == LEXICAL
            if symbol in self.choosing or (is_leaf and longest[symbol] != 1):
                return None
            if any(before[1] + 1 != after[0] for before, after in pairwise(spans)):
                return None
        if any(shortest[body] != 2 for body in bodies):
            return None
        leaves = [(symbol, edge) for symbol, edge in places if self.kinds[symbol] == LEXICAL]
        outer = {symbol for symbol, edge in leaves if edge & (AT_START | AT_END)}
        return outer, {symbol for symbol, edge in leaves if not edge}

    def _terminals(self, symbols: set[int]) -> dict[int, NDArray[np.bool_]]:
        grammar, rows = self.grammar, np.full(len(self.kinds), len(symbols))
        rows[list(symbols)] = np.arange(len(symbols))
        # The last row and column take the other symbols and the branching rules.
        derives = np.zeros((len(symbols) + 1, len(grammar.literal_offsets)), bool)
        derives[rows[grammar.rule_symbol], grammar.rule_literal] = True
        return {symbol: derives[rows[symbol], :-1] for symbol in symbols}
