"""The same grammar over other terminals: its lexical rules are listed anew."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import NONE, BinarizedGrammar
from agdsl.corpus.ragged import offsets_of, ranges, spelling_order, sums_by


class LexicalRules(NamedTuple):
    symbols: NDArray[np.integer]
    terminals: NDArray[np.integer]
    priors: NDArray[np.float64]


def relisted(
    grammar: BinarizedGrammar,
    terminals: Sequence[str],
    kept: NDArray[np.bool_],
    added: LexicalRules,
) -> tuple[BinarizedGrammar, NDArray[np.intp]]:
    """The `kept` rules, whose terminals must all be there, and those `added` to their symbols.

    Also returns the new number of each kept rule and then of each added one; equal rules share one.
    """
    places = {name: place for place, name in enumerate(terminals)}
    numbers = np.array([places.get(name, NONE) for name in grammar.terminals], np.int32)
    old = grammar.rule_literal[kept]
    runs = np.unique(old[old >= len(numbers)])
    lengths = np.diff(grammar.literal_offsets)[runs]
    spelled = numbers[grammar.literal_terminals[ranges(grammar.literal_offsets[runs], lengths)]]
    order = spelling_order(spelled, lengths)  # The old order tells what came first in the data.
    literals = np.append(numbers, np.full(len(grammar.literal_offsets) - len(numbers), NONE))
    literals[runs[order]] = len(terminals) + np.arange(len(runs))
    spelled = spelled[ranges(offsets_of(lengths)[order], lengths[order])]

    symbol = np.append(grammar.rule_symbol[kept], added.symbols)
    literal = np.append(literals[old], added.terminals)
    lexical = literal != NONE
    blocks = 2 * grammar.symbol_per_document[symbol] + lexical
    within = np.where(lexical, literal.astype(np.int64) << 28 | symbol, np.arange(len(symbol)))
    _, first, new = np.unique(blocks << 60 | within, return_index=True, return_inverse=True)

    def column(values: NDArray, of_added: object) -> NDArray:
        tail = np.broadcast_to(np.asarray(of_added, values.dtype), len(added.symbols))
        return np.append(values[kept], tail)[first]

    return replace(
        grammar,
        terminals=tuple(terminals),
        rule_symbol=symbol[first].astype(np.int32),
        rule_left=column(grammar.rule_left, NONE),
        rule_right=column(grammar.rule_right, NONE),
        rule_literal=literal[first].astype(np.int32),
        rule_distribution=column(
            grammar.rule_distribution, distributions_of(grammar)[added.symbols]
        ),
        rule_prior=sums_by(new, np.append(grammar.rule_prior[kept], added.priors)),
        literal_offsets=offsets_of(np.append(np.ones(len(terminals), np.int64), lengths[order])),
        literal_terminals=np.append(np.arange(len(terminals)), spelled).astype(np.int32),
    ), new


def distributions_of(grammar: BinarizedGrammar) -> NDArray[np.int32]:
    """Per symbol: the distribution of its nonterminal's rules, or 0 for a helper with none."""
    owners = enumerate(grammar.distribution_symbol[1:].tolist(), 1)
    numbers = {grammar.symbol_names[symbol]: number for number, symbol in owners}
    names = (name.removesuffix("@base").removesuffix("@literals") for name in grammar.symbol_names)
    return np.array([numbers.get(name, 0) for name in names], np.int32)
