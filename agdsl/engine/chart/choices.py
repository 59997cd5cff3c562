"""The choices that lead down from a cell of a filled chart."""

import math
from typing import Any

from agdsl.compiler.back.binarized import NONE
from agdsl.engine.chart.cells import PROBABILITY, Chart, cell, split_range, weight_place
from agdsl.engine.runtime.kernel import inlined
from agdsl.engine.state.counts import first_like_rule
from agdsl.engine.state.pools import Grammar
from agdsl.engine.state.trie import ROOT, find_node


@inlined
def choose_branch(
    grammar: Grammar, chart: Chart, index: int, lane: int, start: int, length: int, draw: float
) -> tuple[int, int]:
    """A rule and the length of its left child, by their share of the cell. `draw` is uniform."""
    symbol = grammar.symbols[index]
    total = cell(chart, index, lane, start, length)
    linear = chart.semiring == PROBABILITY
    left_over = draw * (total if linear else 1.0)
    while True:
        for branch in range(symbol.first_branch, symbol.end_branch):
            left, right = grammar.branches[branch].left, grammar.branches[branch].right
            weight = chart.branch_weights[weight_place(branch, lane)]
            if linear and right == NONE:  # A family has many of these, so they go first and fast.
                if grammar.symbols[left].shortest <= length <= chart.places[left].reach:
                    left_over -= weight * cell(chart, left, lane, start, length)
                    if left_over < 0:
                        return branch, length
                continue
            low, high = split_range(grammar, chart, left, right, length)
            for split in range(low, high + 1):
                head = cell(chart, left, lane, start, split)
                rest = 0.0
                if right != NONE:
                    rest = cell(chart, right, lane, start + split, length - split)
                if linear:
                    left_over -= weight * (head * rest)
                else:
                    left_over -= math.exp(weight + (head + rest) - total)
                if left_over < 0:
                    return branch, split
        left_over = 0.0  # Rounding left something over: take the first that is possible.


@inlined
def best_branch(
    grammar: Grammar, chart: Chart, index: int, lane: int, start: int, length: int
) -> tuple[int, int]:
    """The first rule and left length that give the cell its value, in a chart of best logs."""
    symbol = grammar.symbols[index]
    best, chosen = -math.inf, (0, 0)
    for branch in range(symbol.first_branch, symbol.end_branch):
        left, right = grammar.branches[branch].left, grammar.branches[branch].right
        low, high = split_range(grammar, chart, left, right, length)
        for split in range(low, high + 1):
            value = cell(chart, left, lane, start, split)
            if right != NONE:
                value += cell(chart, right, lane, start + split, length - split)
            value += chart.branch_weights[weight_place(branch, lane)]
            if value > best:
                best, chosen = value, (branch, split)
    return chosen


@inlined
def literal_at(grammar: Grammar, text: Any, start: int, length: int) -> int:
    """The literal at this place, given that there is one."""
    if length == 1:
        return text[start]
    node = find_node(grammar.literals, ROOT, text, start, start + length, False)
    return grammar.literals.slots[node].value


@inlined
def lexical_rule(grammar: Grammar, symbol: int, literal: int) -> int:
    """The symbol's rule for the literal, given that it has one."""
    bounds = grammar.symbols[symbol].per_document * (grammar.literal_count + 1) + literal
    rule = grammar.literal_rules[bounds]
    count = grammar.literal_rules[bounds + 1] - rule
    like, index = (
        rule if grammar.symbols[symbol].per_document else first_like_rule(grammar, literal),
        0,
    )
    while count > 1:
        half = count >> 1
        index += half * (grammar.rules[like + index + half].symbol <= symbol)
        count -= half
    return rule + index


@inlined
def rule_if_any(grammar: Grammar, symbol: int, terminal: int) -> int:
    """A shared symbol's rule for the terminal, or NONE."""
    rule = lexical_rule(grammar, symbol, terminal)
    found = rule < grammar.literal_rules[terminal + 1] and grammar.rules[rule].symbol == symbol
    return rule if found else NONE
