"""The terminals at which an item falls apart, as a sentence does at its punctuation."""

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import BRANCH, NONE, UNLIMITED, BinarizedGrammar
from agdsl.compiler.back.structure import Structure


def find_separators(grammar: BinarizedGrammar) -> NDArray[np.bool_]:
    """Per terminal: an item is a plain list, and this is always a whole element. Or empty."""
    structure, symbol, none = Structure(grammar), grammar.start, np.zeros(0, np.bool_)
    plain = (grammar.symbol_kind == BRANCH) & (grammar.symbol_limit == UNLIMITED)
    plain &= ~grammar.symbol_output
    while plain[symbol] and [right for _, right in structure.rules[symbol]] == [NONE]:
        symbol = structure.rules[symbol][0][0]
    rules = set(structure.rules[symbol])
    element = next((left for left, right in rules if right == NONE), NONE)
    is_list = rules - {(element, NONE)} in ({(element, symbol)}, {(symbol, element)})
    if not (plain[symbol] and is_list) or symbol in (inside := structure.below([element])):
        return none

    pairs = [rule for parent in {element, *inside} for rule in structure.rules[parent]]
    joined = {child for pair in pairs if pair[1] != NONE for child in pair}
    is_joined = np.zeros(len(plain), np.bool_)
    is_joined[list(joined | structure.below(joined))] = True
    count = len(grammar.terminals)
    literals = grammar.rule_literal[is_joined[grammar.rule_symbol]]
    separates = np.ones(count, np.bool_)
    separates[literals[(literals != NONE) & (literals < count)]] = False
    separates[grammar.literal_terminals[count:]] = False
    return separates if separates.any() else none
