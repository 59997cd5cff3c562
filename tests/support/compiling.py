"""Compiling a grammar for a few lines, and reading the engine's nodes as plain trees."""

import numpy as np

from agdsl.compiler.back.binarize import binarize
from agdsl.compiler.back.binarized import NONE
from agdsl.compiler.front.load import parse_grammar
from agdsl.corpus.items import FREE, REQUIRED_SPAN, Items, Known
from agdsl.corpus.symbols.tokens import Tokenizer
from tests.support.posterior import Constraint, Model


class Compiled:
    """In `lines`, `_` stands for a dropped symbol."""

    def __init__(self, text, lines, documents=None, params=None, path="<string>"):
        self.grammar = grammar = parse_grammar(text, params, path=path)
        self.tokenizer = Tokenizer(grammar.tokens, grammar.token_pattern)
        self.rows = [["" if x == "_" else x for x in self.tokenizer.cut(line)] for line in lines]
        self.vocabulary = tuple(dict.fromkeys(["", *(x for row in self.rows for x in row)]))
        numbers = {symbol: number for number, symbol in enumerate(self.vocabulary)}
        self.items = Items(
            np.array([numbers[symbol] for row in self.rows for symbol in row], np.int32),
            np.cumsum([0, *map(len, self.rows)]),
            np.array(documents or range(len(lines)), np.int32),
        )
        self.binarized = binarize(grammar, self.tokenizer, self.vocabulary, self.items)

    def model(self):
        return Model(self.grammar, self.tokenizer.cut, self.rows)


def known_arrays(compiled, constraints):
    offsets, names = compiled.items.offsets, compiled.binarized.symbol_names
    edges, spans, ends = np.full(offsets[-1], FREE, np.int8), [], [0]
    for item in range(len(compiled.items)):
        constraint = constraints.get(item, Constraint())
        for position, kind in constraint.edges.items():
            edges[offsets[item] + position] = kind
        spans += [(names.index(name), *rest) for name, *rest in constraint.spans]
        ends.append(len(spans))
    return Known(edges, np.array(ends), np.array(spans, REQUIRED_SPAN))


def table_yields(grammar, snapshot):
    yields = np.split(snapshot.table_yields, np.cumsum(snapshot.table_length))[:-1]
    return [tuple(grammar.terminals[terminal] for terminal in each) for each in yields]


def plain_tree(grammar, choices, label=None):
    """(name, child, ...) with hidden nonterminals but no helpers, from choices in preorder.

    `label(table)` gives a customer's symbol and choices; without it, labels are written in line.
    """

    def wrapped(symbol, children):
        own = symbol in grammar.distribution_symbol
        return [(grammar.symbol_names[symbol], *children)] if own else children

    def read(choices):
        choice = next(choices)
        if choice < 0:
            symbol, below = label(~choice) if label else (~choice, choices)
            return wrapped(symbol, read(iter(below)))
        if (literal := grammar.rule_literal[choice]) != NONE:
            start, end = grammar.literal_offsets[literal : literal + 2]
            children = [grammar.terminals[each] for each in grammar.literal_terminals[start:end]]
        else:
            children = read(choices)
            if grammar.rule_right[choice] != NONE:
                children = children + read(choices)
        return wrapped(grammar.rule_symbol[choice], children)

    (tree,) = read(iter(choices))
    return tree
