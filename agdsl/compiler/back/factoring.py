"""The part of binarization that no data changes: the symbols, and the branching rules."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from agdsl.compiler.back.binarized import ADAPTED, BRANCH, LEXICAL, NONE
from agdsl.compiler.back.sets import error_at
from agdsl.compiler.front.expanded import ExpandedGrammar, Literal, Nonterminal, TerminalSet
from agdsl.corpus.symbols.tokens import Tokenizer

HELPERS = 0  # The distribution of helper rules.
SHARED_PAIR_USES = 3
SHARED_PAIR_AVERAGE_USES = 4

Run = tuple[str, ...]  # A literal, cut into symbols.


@dataclass
class Symbol:
    name: str
    kind: int
    per_document: bool
    base: int = NONE


class BranchingRule(NamedTuple):
    symbol: int
    left: int
    right: int
    distribution: int
    prior: float


class LexicalEntry(NamedTuple):
    """One lexical rule, or one for each member of a set."""

    symbol: int
    members: Run | TerminalSet
    distribution: int
    prior: float
    owner: Nonterminal


class Factoring:
    """Nonterminal i is symbol i, and distribution d > 0 is that of `owners[d - 1]`."""

    def __init__(self, grammar: ExpandedGrammar, tokenizer: Tokenizer) -> None:
        nonterminals = grammar.nonterminals
        self.numbers = {each.name: number for number, each in enumerate(nonterminals)}
        self.symbols = [Symbol(each.name, BRANCH, each.per_document) for each in nonterminals]
        self.owners = sorted(nonterminals, key=lambda each: each.per_document)
        self.branching: list[BranchingRule] = []
        self.lexical: list[LexicalEntry] = []
        self._tokenizer = tokenizer
        self._literal_helpers: dict[Run, int] = {}
        self._pair_helpers: dict[tuple[int, int], int] = {}
        for distribution, owner in enumerate(self.owners, HELPERS + 1):
            self._add_nonterminal(owner, distribution)
        self._share_pairs()

    def _add_nonterminal(self, owner: Nonterminal, distribution: int) -> None:
        scale = 1.0 if owner.fixed else owner.prior
        sequences: dict[tuple[int, ...], float] = defaultdict(float)
        literals: list[tuple[Run | TerminalSet, float]] = []
        for alternative in owner.alternatives:
            prior = scale * alternative.weight
            if not isinstance(alternative.body, tuple):
                literals.append((alternative.body, prior))
                continue
            parts = self._cut(alternative.body, owner)
            if len(parts) == 1 and isinstance(parts[0], tuple):
                literals.append((parts[0], prior))
            else:
                sequences[tuple(self._child(part, owner) for part in parts)] += prior

        symbol = self.numbers[owner.name]
        if owner.adaptor is not None:
            adapted = self.symbols[symbol]
            symbol = self._add_symbol(f"{owner.name}@base", BRANCH, owner.per_document)
            adapted.kind, adapted.base = ADAPTED, symbol
        for (left, *rest), prior in sequences.items():
            right = rest.pop() if rest else NONE
            for child in reversed(rest):
                right = self._pair(child, right)
            self.branching.append(BranchingRule(symbol, left, right, distribution, prior))
        if not sequences:
            self.symbols[symbol].kind = LEXICAL
        elif literals:
            helper = self._add_symbol(f"{owner.name}@literals", LEXICAL, owner.per_document)
            self.branching.append(BranchingRule(symbol, helper, NONE, HELPERS, 1.0))
            symbol = helper
        self.lexical += [
            LexicalEntry(symbol, members, distribution, prior, owner) for members, prior in literals
        ]

    def _cut(self, body: Iterable[str | Literal], owner: Nonterminal) -> list[str | Run]:
        """Neighbouring literals become one, so that `"a" "b"` and `"ab"` are the same rule."""
        parts: list[str | Run] = []
        for part in body:
            if isinstance(part, str):
                parts.append(part)
                continue
            run = tuple(self._tokenizer.cut(part.text))
            if not run:
                raise error_at(
                    owner,
                    "empty-literal",
                    f"{json.dumps(part.text)} in the rules of '{owner.name}' holds no symbol",
                    "white space is never a symbol, and nothing derives the empty string; "
                    "write X? for something optional",
                )
            if parts and isinstance(parts[-1], tuple):
                parts[-1] += run
            else:
                parts.append(run)
        return parts

    def _add_symbol(self, name: str, kind: int, per_document: bool) -> int:
        self.symbols.append(Symbol(name, kind, per_document))
        return len(self.symbols) - 1

    def _child(self, part: str | Run, owner: Nonterminal) -> int:
        if isinstance(part, str):
            return self.numbers[part]
        if part not in self._literal_helpers:
            name = "@" + "".join(json.dumps(symbol, ensure_ascii=False) for symbol in part)
            helper = self._literal_helpers[part] = self._add_symbol(name, LEXICAL, False)
            self.lexical.append(LexicalEntry(helper, part, HELPERS, 1.0, owner))
        return self._literal_helpers[part]

    def _pair(self, left: int, right: int) -> int:
        if (left, right) not in self._pair_helpers:
            per_document = self.symbols[left].per_document or self.symbols[right].per_document
            helper = self._add_symbol(f"@{len(self._pair_helpers) + 1}", BRANCH, per_document)
            self._pair_helpers[left, right] = helper
            self.branching.append(BranchingRule(helper, left, right, HELPERS, 1.0))
        return self._pair_helpers[left, right]

    def _share_pairs(self) -> None:
        """In a dense grammar, sum over a pair's split points once for all the rules that use it."""
        binary = {
            number: (rule.left, rule.right)
            for number, rule in enumerate(self.branching)
            if rule.right != NONE and rule.distribution != HELPERS
        }
        uses = Counter(binary.values())
        shared = {n: pair for n, pair in binary.items() if uses[pair] >= SHARED_PAIR_USES}
        above = self._ancestors(self.branching[number].symbol for number in shared)
        if not any(left in above for left, _ in shared.values()):
            # Recursion on the right alone is a list, which windows need in the form A -> B A.
            shared = {n: pair for n, pair in shared.items() if pair[1] not in above}
        pair_count = len(set(shared.values()))
        if 2 * len(shared) > len(binary) and len(shared) >= SHARED_PAIR_AVERAGE_USES * pair_count:
            for number, pair in shared.items():
                helper = self._pair(*pair)
                self.branching[number] = self.branching[number]._replace(left=helper, right=NONE)

    def _ancestors(self, symbols: Iterable[int]) -> set[int]:
        """The symbols, and all that derive one of them."""
        parents = defaultdict(list)
        for rule in self.branching:
            parents[rule.left].append(rule.symbol)
            parents[rule.right].append(rule.symbol)
        for number, symbol in enumerate(self.symbols):
            parents[symbol.base].append(number)
        found = set(symbols)
        pending = list(found)
        while pending:
            fresh = set(parents[pending.pop()]) - found
            found |= fresh
            pending += fresh
        return found
