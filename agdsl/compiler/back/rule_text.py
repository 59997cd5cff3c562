"""Binarized rules written as a grammar would write them."""

import json
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import NONE, BinarizedGrammar
from agdsl.compiler.back.factoring import HELPERS
from agdsl.corpus.items import GAP
from agdsl.corpus.symbols.tokens import Tokenizer
from agdsl.errors import printable


def quoted(text: str) -> str:
    return printable(json.dumps(text, ensure_ascii=False))


def literal_symbols(grammar: BinarizedGrammar, literal: int) -> list[str]:
    start, end = grammar.literal_offsets[literal : literal + 2]
    return [grammar.terminals[each] for each in grammar.literal_terminals[start:end].tolist()]


def literal_text(grammar: BinarizedGrammar, literal: int, tokenizer: Tokenizer | None) -> str:
    """In one pair of quotes if the tokenizer cuts that back into the same symbols."""
    if literal == GAP:
        return "Gap"
    symbols = literal_symbols(grammar, literal)
    if tokenizer is not None and len(symbols) > 1:
        joined = (" " * tokenizer.spaced).join(symbols)
        if tokenizer.cut(joined) == symbols:
            return quoted(joined)
    return " ".join(map(quoted, symbols))


def written_rules(grammar: BinarizedGrammar) -> NDArray[np.int64]:
    """The rules that are not helpers, nonterminal by nonterminal."""
    rules = np.flatnonzero(grammar.rule_distribution != HELPERS)
    owners = grammar.distribution_symbol[grammar.rule_distribution[rules]]
    return rules[np.argsort(owners, kind="stable")]


class RuleBodies:
    """Undoes binarization: a rule's children are nonterminals s, and literals l as ~l."""

    def __init__(self, grammar: BinarizedGrammar) -> None:
        self._grammar = grammar
        rules = np.flatnonzero(grammar.rule_distribution == HELPERS)
        rules = rules[~np.isin(grammar.rule_symbol[rules], grammar.distribution_symbol)]
        self._helper_rule = {int(grammar.rule_symbol[rule]): int(rule) for rule in rules}

    def of(self, rule: int) -> list[int]:
        body, pending = [], self._children_reversed(rule)
        while pending:
            child = pending.pop()
            if child in self._helper_rule:
                pending += self._children_reversed(self._helper_rule[child])
            else:
                body.append(child)
        return body

    def _children_reversed(self, rule: int) -> list[int]:
        grammar = self._grammar
        if grammar.rule_literal[rule] != NONE:
            return [~int(grammar.rule_literal[rule])]
        children = (grammar.rule_right[rule], grammar.rule_left[rule])
        return [int(child) for child in children if child != NONE]


def rule_texts(
    grammar: BinarizedGrammar,
    rules: Sequence[int] | NDArray[np.integer],
    tokenizer: Tokenizer | None = None,
) -> list[str]:
    """Such as `NP -> Det "big" Noun`, for rules that are not helpers."""
    rules = np.asarray(rules, np.int64)
    names, literals = grammar.symbol_names, grammar.rule_literal[rules]
    lexical = literals != NONE
    bodies = np.empty(len(rules), object)
    distinct, inverse = np.unique(literals[lexical], return_inverse=True)
    texts = [literal_text(grammar, literal, tokenizer) for literal in distinct.tolist()]
    bodies[lexical] = np.array(texts, object)[inverse]
    children = RuleBodies(grammar)
    for position in np.flatnonzero(~lexical):
        bodies[position] = " ".join(
            names[child] if child >= 0 else literal_text(grammar, ~child, tokenizer)
            for child in children.of(rules[position])
        )
    heads = np.array([f"{names[symbol]} -> " for symbol in grammar.distribution_symbol], object)
    return (heads[grammar.rule_distribution[rules]] + bodies).tolist()
