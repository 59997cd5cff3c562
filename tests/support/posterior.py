"""The posterior of an adaptor grammar on a tiny corpus, by listing every state.

It reads the ExpandedGrammar and shares no code with the compiler's later passes or the engine.
A tree is (name, child, ...), where a child is a tree or a symbol. A state is the items' trees
and the seating of their adapted nodes, and its probability is

    prod over learned nonterminals  B(prior + counts) / B(prior)
    × prod over fixed rules         p ^ count
    × prod over restaurants         prod_{k<m} (b + k a) prod_t (1 - a)_{n_t - 1} / (b + 1)_{n - 1}
"""

import math
from collections import Counter, defaultdict
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
import regex
from scipy import stats

from agdsl.compiler.front import expanded
from agdsl.corpus.items import CUT, JOINED, UNCROSSED

GRID = 200  # Even, so that half of the points lie below the prior's median.


class State(NamedTuple):
    trees: tuple
    tables: tuple  # Sorted (nonterminal, document or -1, yield, customers).
    high: tuple = ()  # For each learned hyperparameter: is it above its prior's median?


class Constraint(NamedTuple):
    edges: dict = {}  # position -> UNCROSSED, CUT or JOINED
    spans: tuple = ()  # (nonterminal, start, end, exact)


def members(described, cut, items):
    """A set, as tuples of symbols."""
    seen = {(symbol,) for item in items for symbol in item if symbol}
    match described:
        case expanded.AnySymbol():
            return seen
        case expanded.Gap():
            return {("",)}
        case expanded.Matching(pattern):
            return {each for each in seen if regex.fullmatch(pattern, each[0])}
        case expanded.SymbolsOf(text):
            return {(symbol,) for symbol in cut(text)}
        case expanded.Listed(texts):
            return {tuple(cut(text)) for text in texts} - {()}
        case expanded.Substrings(shortest, longest):
            sizes = range(shortest, longest + 1)
            runs = {
                tuple(x[i : i + n]) for x in items for n in sizes for i in range(len(x) - n + 1)
            }
            return {run for run in runs if "" not in run}
        case expanded.Union(parts):
            return set().union(*(members(part, cut, items) for part in parts))
        case expanded.Difference(kept, removed):
            return members(kept, cut, items) - members(removed, cut, items)


def leaves(tree):
    return (tree,) if isinstance(tree, str) else sum(map(leaves, tree[1:]), ())


def spans_of(tree, start=0):
    if isinstance(tree, str):
        return
    yield tree[0], start, start + len(leaves(tree))
    for child in tree[1:]:
        yield from spans_of(child, start)
        start += len(leaves(child))


def body_of(tree):
    """A nonterminal is (name,), to tell it from a symbol."""
    return tuple(child if isinstance(child, str) else child[:1] for child in tree[1:])


def rising(base, count):
    return math.prod(base + step for step in range(count))


def prior_of(hyperparameter, is_discount):
    first, second = hyperparameter.prior
    return stats.beta(first, second) if is_discount else stats.gamma(first, scale=second)


@cache
def grid(hyperparameter, is_discount):
    """Points of equal prior mass, in one row if it is held, else in a low and a high row."""
    if hyperparameter.value is not None:
        return np.array([[hyperparameter.value]], float)
    return prior_of(hyperparameter, is_discount).ppf((np.arange(GRID) + 0.5) / GRID).reshape(2, -1)


@cache
def seating_probabilities(adaptor, restaurants):
    """For restaurants that share hyperparameters, by the halves in which the learned ones lie."""
    discounts, concentrations = grid(adaptor.discount, True), grid(adaptor.concentration, False)
    result = {}
    for (i, a), (j, b) in product(enumerate(discounts), enumerate(concentrations)):
        a, b = np.meshgrid(a, b)
        density = np.ones_like(a)
        for sizes in restaurants:
            density *= math.prod(b + k * a for k in range(1, len(sizes)))
            density *= math.prod(rising(1 - a, size - 1) for size in sizes)
            density /= rising(b + 1, sum(sizes) - 1)
        high = (bool(i),) * (len(discounts) - 1) + (bool(j),) * (len(concentrations) - 1)
        result[high] = density.mean() / len(discounts) / len(concentrations)
    return result


class Model:
    def __init__(self, grammar, cut, items):
        self.grammar, self.items = grammar, [tuple(item) for item in items]
        self.nonterminals = {each.name: each for each in grammar.nonterminals}
        self.families = {x.family: x.adaptor for x in grammar.nonterminals if x.adaptor}
        self.weights = {name: Counter() for name in self.nonterminals}
        for each in grammar.nonterminals:
            for alternative in each.alternatives:
                if isinstance(alternative.body, tuple):
                    parts = [
                        [(x,)] if isinstance(x, str) else cut(x.text) for x in alternative.body
                    ]
                    bodies = [tuple(sum(parts, []))]
                else:
                    bodies = members(alternative.body, cut, items)
                for body in bodies:
                    self.weights[each.name][body] += alternative.weight
        self.parses = cache(self._parses)

    def _parses(self, name, symbols):
        if len(symbols) > (self.nonterminals[name].limit or math.inf):
            return []
        return [(name, *row) for body in self.weights[name] for row in self._rows(body, symbols)]

    def _rows(self, body, symbols):
        """Every way for the parts of a body to derive the symbols."""
        if not body or not symbols:
            return [] if body or symbols else [()]
        first, rest = body[0], body[1:]
        if isinstance(first, str):
            rows = self._rows(rest, symbols[1:]) if symbols[0] == first else []
            return [(first, *row) for row in rows]
        return [
            (tree, *row)
            for mid in range(1, len(symbols) - len(rest) + 1)
            for row in self._rows(rest, symbols[mid:])
            for tree in self.parses(first[0], symbols[:mid])
        ]

    def allows(self, tree, constraint):
        spans = [span for span in spans_of(tree) if span[0] in self.grammar.outputs]
        for position, kind in constraint.edges.items():
            crossed = any(start < position < end for _, start, end in spans)
            cut = any(position in (start, end) for _, start, end in spans)
            if {UNCROSSED: crossed, CUT: not cut, JOINED: cut}[kind]:
                return False
        return all(
            (name, start, end) in spans
            if exact
            else any(other == name and s <= start and end <= e for other, s, e in spans)
            for name, start, end, exact in constraint.spans
        )

    def seatings(self, pending, tables=(), uses=()):
        """Each (tables, rule uses) once. A table is (restaurant, label, customers)."""
        if not pending:
            yield tables, uses
            return
        (tree, document), rest = pending[0], pending[1:]
        nonterminal = self.nonterminals[tree[0]]
        place = (tree[0], document if nonterminal.per_document else -1)
        if nonterminal.adaptor:
            for n, (restaurant, label, customers) in enumerate(tables):
                if (restaurant, label) == (place, tree):
                    joined = (*tables[:n], (place, tree, customers + 1), *tables[n + 1 :])
                    yield from self.seatings(rest, joined, uses)
            tables = (*tables, (place, tree, 1))
        below = [(child, document) for child in tree[1:] if not isinstance(child, str)]
        yield from self.seatings(below + rest, tables, (*uses, (place, body_of(tree))))

    def rule_probability(self, uses):
        """With the rule probabilities integrated out, one use after another."""
        probability, counts = 1.0, defaultdict(Counter)
        for place, body in uses:
            nonterminal, weights = self.nonterminals[place[0]], self.weights[place[0]]
            prior = nonterminal.prior
            probability *= prior * weights[body] + counts[place][body]
            probability /= prior * weights.total() + counts[place].total()
            counts[place][body] += not nonterminal.fixed
        return probability

    def table_probabilities(self, tables):
        """Pairs (State.high, probability)."""
        sizes = defaultdict(lambda: defaultdict(list))
        for place, _, customers in tables:
            sizes[self.nonterminals[place[0]].family][place].append(customers)
        families = [
            seating_probabilities(adaptor, tuple(tuple(sorted(x)) for x in sizes[name].values()))
            for name, adaptor in self.families.items()
        ]
        for choice in product(*(each.items() for each in families)):
            yield sum((high for high, _ in choice), ()), math.prod(p for _, p in choice)

    def states(self, documents=None, constraints=None):
        """Each seating's State and joint probability. `constraints` is keyed by item number."""
        forests = [self.parses(self.grammar.start, item) for item in self.items]
        for item, constraint in (constraints or {}).items():
            forests[item] = [tree for tree in forests[item] if self.allows(tree, constraint)]
        for trees in product(*forests):
            pending = list(zip(trees, documents or range(len(trees)), strict=True))
            for tables, uses in self.seatings(pending):
                seen = tuple(sorted((*place, leaves(label), n) for place, label, n in tables))
                rules = self.rule_probability(uses)
                for high, probability in self.table_probabilities(tables):
                    yield State(trees, seen, high), rules * probability


def summed(pairs):
    totals = Counter()
    for key, mass in pairs:
        totals[key] += mass
    return totals


def normalised(masses):
    total = sum(masses.values())
    return {state: mass / total for state, mass in masses.items()}


def total_variation(first, second):
    first, second = normalised(first), normalised(second)
    return sum(abs(first.get(key, 0) - second.get(key, 0)) for key in first | second) / 2
