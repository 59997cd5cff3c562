"""A treebank's trees as derivations of a binarized grammar, with its hidden nodes put back."""

from collections import defaultdict
from functools import cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import NONE, BinarizedGrammar
from agdsl.compiler.back.rule_text import quoted
from agdsl.corpus.items import GAP
from agdsl.corpus.sources.treebank import LocalTree, Treebank, nonterminal_name
from agdsl.corpus.symbols.escapes import unescaped
from agdsl.corpus.symbols.tokens import Tokenizer
from agdsl.errors import DataError
from agdsl.interop.unary_cycles import without_unary_cycles

Parts = tuple[int, ...]  # Visible symbols s, and terminals t as ~t.
CHILD = -1  # Among rules in preorder: the place of a visible child.
Opening = tuple[list[int], Parts]  # Rules and CHILDs, and the symbols that they leave to derive.
Template = list[list[int]]  # A node's rules in preorder, cut at each CHILD.


class _Matcher:
    """Derives a node's children from left to right. Hidden symbols recurse only on the right,
    so few stacks of symbols can be pending, and the time is linear in the children."""

    def __init__(self, grammar: BinarizedGrammar) -> None:
        self._visible = grammar.symbol_visible.tolist()
        columns = grammar.rule_left, grammar.rule_right, grammar.rule_literal
        self._bodies = np.column_stack(columns).tolist()
        self._rules: list[list[int]] = [[] for _ in self._visible]
        for rule, symbol in enumerate(grammar.rule_symbol.tolist()):
            self._rules[symbol].append(rule)
        self._terminals = (~grammar.literal_terminals).tolist()
        self._offsets = grammar.literal_offsets.tolist()
        self.openings = cache(self._openings)

    def _forced(self, rule: int) -> tuple[Parts, Opening]:
        """Follow a rule as far as its first hidden choice: for most rules, to its end."""
        parts: list[int] = []
        steps, stack = [], []
        while True:
            steps.append(rule)
            left, right, literal = self._bodies[rule]
            if literal != NONE:
                parts += self._terminals[self._offsets[literal] : self._offsets[literal + 1]]
            else:
                stack += [left] if right == NONE else [right, left]
            while stack and self._visible[stack[-1]]:
                parts.append(stack.pop())
                steps.append(CHILD)
            if not stack or len(self._rules[stack[-1]]) != 1:
                return tuple(parts), (steps, tuple(reversed(stack)))
            (rule,) = self._rules[stack.pop()]

    def _openings(self, symbol: int) -> tuple[dict[Parts, list[Opening]], set[int]]:
        """The symbol's ways to begin, by the parts that they derive; and the lengths of those."""
        found: dict[Parts, list[Opening]] = defaultdict(list)
        for parts, (steps, stack) in map(self._forced, self._rules[symbol]):
            if parts:
                found[parts].append((steps, stack))
                continue
            for parts, ways in self.openings(stack[0])[0].items():
                found[parts] += [(steps + below, rest + stack[1:]) for below, rest in ways]
        return dict(found), set(map(len, found))

    def templates(self, symbol: int, parts: Parts) -> list[Template]:
        """The derivation of these children; two if there are several, and none if none."""
        # After each number of parts: for each pending stack, the last step of up to two ways.
        reached: list[dict[Parts, list]] = [{} for _ in range(len(parts) + 1)]
        reached[0][symbol,] = [None]
        for position, part in enumerate(parts):
            for stack, ways in reached[position].items():
                if not stack:
                    continue
                if position and self._visible[stack[0]]:
                    moves: list[tuple[int, Opening]] = [(1, ([CHILD], ()))] * (stack[0] == part)
                else:
                    openings, lengths = self.openings(stack[0])
                    moves = [
                        (length, opening)
                        for length in lengths
                        if position + length <= len(parts)
                        for opening in openings.get(parts[position : position + length], ())
                    ]
                for length, (steps, pending) in moves:
                    known = reached[position + length].setdefault(pending + stack[1:], [])
                    known += [(way, steps) for way in ways][: 2 - len(known)]
        return [_template(way) for way in reached[-1].get((), [])]


def _template(way: tuple | None) -> Template:
    pieces = []
    while way is not None:
        way, steps = way
        pieces.append(steps)
    template: Template = [[]]
    for step in chain.from_iterable(reversed(pieces)):
        if step == CHILD:
            template.append([])
        else:
            template[-1].append(step)
    return template


class _Reader:
    def __init__(self, bank: Treebank, grammar: BinarizedGrammar, tokenizer: Tokenizer) -> None:
        self._bank, self._grammar, self._tokenizer = bank, grammar, tokenizer
        self._matcher = _Matcher(grammar)
        visible = np.flatnonzero(grammar.symbol_visible).tolist()
        self._symbols = {grammar.symbol_names[symbol]: symbol for symbol in visible}
        self._terminals = {text: number for number, text in enumerate(grammar.terminals)}
        self.symbol, self.leaf = cache(self._symbol), cache(self._leaf)

    def _symbol(self, label: str) -> int | None:
        spellings = label, unescaped(label), nonterminal_name(label)
        return next((self._symbols[each] for each in spellings if each in self._symbols), None)

    def _leaf(self, leaf: str) -> Parts:
        symbols = self._tokenizer.cut(unescaped(leaf))
        return tuple(~self._terminals.get(symbol, GAP) for symbol in symbols)

    def has_unary_rule(self, label: str, child: str) -> bool:
        parent, below = self.symbol(label), self.symbol(child)
        return None not in (parent, below) and bool(
            self._matcher.templates(parent or 0, (below or 0,))
        )

    def template(self, local: LocalTree, line: int) -> Template:
        labels = [local.label, *(child[0] for child in local.children if isinstance(child, tuple))]
        unknown = [label for label in labels if self.symbol(label) is None]
        found = []
        if not unknown:
            parts: list = []
            for child in local.children:
                parts += self.leaf(child) if isinstance(child, str) else [self.symbol(child[0])]
            found = self._matcher.templates(self.symbol(local.label) or 0, tuple(parts))
        if len(found) == 1:
            return found[0]
        body = [quoted(child) if isinstance(child, str) else child[0] for child in local.children]
        rule = f"{local.label} -> {' '.join(body[:20])}{' ...' * (len(body) > 20)}"
        problem = f"the grammar has no rule {rule}"
        if unknown:
            problem += f", and no nonterminal {unknown[0]!r}"
        if found:
            problem = (
                f"the grammar's repetitions or groups derive {rule} in more than one way, so the"
                " tree does not give their counts; name them, and show them in the trees"
            )
        raise DataError(f"{self._bank.name}:{line}: {problem}")

    def above_root(self, label: str, line: int) -> Template:
        """A tree may leave out the start symbol, where that has a rule to the tree's root."""
        grammar, root = self._grammar, self.symbol(label)
        if root == grammar.start:
            return [[], []]
        start = grammar.symbol_names[grammar.start]
        found = [] if root is None else self._matcher.templates(grammar.start, (root,))
        if len(found) != 1:
            raise DataError(
                f"{self._bank.name}:{line}: the tree's root is {label}, but the grammar starts"
                f" at {start} and has no rule {start} -> {label}"
            )
        return found[0]


def derive_trees(
    bank: Treebank, grammar: BinarizedGrammar, tokenizer: Tokenizer
) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.int64]]:
    """The rule and the length of every node, in preorder, and each tree's offset among them."""
    reader = _Reader(bank, grammar, tokenizer)
    bank = without_unary_cycles(bank, grammar, reader.symbol, reader.has_unary_rule)
    templates: list[Template] = [[]] * len(bank.local_trees)
    for local in sorted(sorted(set().union(*bank.trees)), key=bank.local_lines.__getitem__):
        templates[local] = reader.template(bank.local_trees[local], bank.local_lines[local])

    rules: list[int] = []
    offsets, tops = [0], {}
    for tree, line in zip(bank.trees, bank.lines, strict=True):
        root = bank.local_trees[tree[0]].label
        if root not in tops:
            tops[root] = reader.above_root(root, line)
        waiting: list[list[int] | None] = []  # The rules that follow, and None for each child.
        for template in (tops[root], *map(templates.__getitem__, tree)):
            rules += template[0]
            for following in template[:0:-1]:
                waiting += (following, None)
            while waiting and (segment := waiting.pop()) is not None:
                rules += segment
        offsets.append(len(rules))

    choices = np.array(rules, np.int32)
    lengths = _lengths(grammar, choices)
    symbols = grammar.rule_symbol[choices]
    for node in np.flatnonzero(lengths > grammar.symbol_limit[symbols])[:1]:
        raise DataError(
            f"{bank.name}:{bank.lines[np.searchsorted(offsets, node, 'right') - 1]}:"
            f" {grammar.symbol_names[symbols[node]]} spans {lengths[node]} symbols here, and its"
            f" limit is {grammar.symbol_limit[symbols[node]]}"
        )
    return choices, lengths, np.array(offsets)


def _lengths(grammar: BinarizedGrammar, rules: NDArray[np.int32]) -> NDArray[np.int32]:
    """A subtree ends at the first node that leaves one child fewer to come than it found."""
    literals = grammar.rule_literal[rules]
    leaves = np.where(literals == NONE, 0, np.diff(grammar.literal_offsets)[literals])
    change = (grammar.rule_right[rules] != NONE).astype(np.int64) - (literals != NONE)
    after, places = np.cumsum(change), np.arange(len(rules))
    keys = np.sort(after * len(rules) + places)
    last = keys[np.searchsorted(keys, (after - change - 1) * len(rules) + places)] % len(rules)
    ends = np.cumsum(leaves)
    return (ends[last] - ends + leaves).astype(np.int32)
