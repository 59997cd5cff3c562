"""The model so far, as the prior of a batch.

Each rule's prior gains the rule's counts. An adaptor's base becomes a choice between its own rules
and the remembered yields, so a batch's restaurants lie below the stream's, as in a hierarchical
Pitman-Yor process. The result is an ordinary grammar, which the exact moves sample.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from agdsl.compiler.back.binarized import BRANCH, LEXICAL, NONE, UNLIMITED, BinarizedGrammar
from agdsl.compiler.back.dirichlet import Reals
from agdsl.corpus.ragged import offsets_of, sums_by
from agdsl.engine.weighted.lexicon import Lexicon
from agdsl.training.estimation.entries import run_keys, yield_keys


class Primed(NamedTuple):
    grammar: BinarizedGrammar  # The original's symbols keep their numbers.
    origins: NDArray[np.intp]  # Per rule: its number in the original, or NONE.


def primed(grammar: BinarizedGrammar, rule_counts: Reals, yields: Lexicon) -> Primed:
    """`yields` are distinct for each symbol, and no output lies below those symbols."""
    counts = rule_counts * grammar.distribution_learned[grammar.rule_distribution]
    totals = sums_by(grammar.rule_distribution, counts, len(grammar.distribution_prior))
    grammar = replace(
        grammar,
        rule_prior=grammar.rule_prior + counts,
        distribution_prior=grammar.distribution_prior + totals,
    )
    if not len(yields.symbols):
        return Primed(grammar, np.arange(len(counts)))
    adapted, owners = np.unique(yields.symbols, return_inverse=True)
    grammar, literals = _with_literals(grammar, yields)
    size, old = len(adapted), grammar
    choices, lists = len(old.symbol_names) + np.arange(2 * size).reshape(2, size)
    # Each document's distributions stay last.
    shared = 1 + np.count_nonzero(~old.symbol_per_document[old.distribution_symbol[1:]])
    of_choices, of_lists = shared + np.arange(2 * size).reshape(2, size)
    distributions = old.rule_distribution + 2 * size * (old.rule_distribution >= shared)

    def rules(own: NDArray, of_choice: ArrayLike, of_yield: ArrayLike) -> NDArray:
        added = (
            np.broadcast_to(of_choice, (2, size)).ravel(),
            np.broadcast_to(of_yield, len(owners)),
        )
        return np.concatenate([own, *added]).astype(own.dtype)

    symbol = rules(old.rule_symbol, choices, lists[owners])
    literal = rules(old.rule_literal, NONE, literals)
    per_document = np.append(old.symbol_per_document, np.zeros(2 * size, np.bool_))
    order = np.lexsort((symbol, literal, per_document[symbol]))

    def symbols(own: NDArray, value: ArrayLike) -> NDArray:
        return np.append(own, np.broadcast_to(value, 2 * size)).astype(own.dtype)

    bases = symbols(old.symbol_base, NONE)
    bases[adapted] = choices
    names = [f"{old.symbol_names[s]}@{role}" for role in ("choice", "known") for s in adapted]
    grammar = replace(
        old,
        symbol_names=(*old.symbol_names, *names),
        symbol_kind=symbols(old.symbol_kind, np.repeat([BRANCH, LEXICAL], size)),
        symbol_visible=symbols(old.symbol_visible, False),
        symbol_output=symbols(old.symbol_output, False),
        symbol_per_document=per_document,
        symbol_limit=symbols(old.symbol_limit, UNLIMITED),
        symbol_base=bases,
        symbol_family=symbols(old.symbol_family, NONE),
        rule_symbol=symbol[order],
        rule_left=rules(old.rule_left, np.stack([lists, old.symbol_base[adapted]]), NONE)[order],
        rule_right=rules(old.rule_right, NONE, NONE)[order],
        rule_literal=literal[order],
        rule_distribution=rules(distributions, of_choices, of_lists[owners])[order],
        rule_prior=rules(old.rule_prior, 1.0, yields.counts)[order],
        distribution_symbol=np.insert(old.distribution_symbol, shared, np.append(choices, lists)),
        distribution_learned=np.insert(
            old.distribution_learned, shared, np.arange(2 * size) < size
        ),
        distribution_prior=np.insert(
            old.distribution_prior, shared, np.append([2.0] * size, sums_by(owners, yields.counts))
        ),
    )
    return Primed(grammar, np.where(order < len(counts), order, NONE))


def _with_literals(
    grammar: BinarizedGrammar, yields: Lexicon
) -> tuple[BinarizedGrammar, NDArray[np.intp]]:
    """The grammar with a literal for every yield, and the number of each yield's."""
    lengths = np.diff(grammar.literal_offsets)
    keys = np.append(run_keys(grammar.literal_terminals, lengths), yield_keys(yields))
    _, first, distinct = np.unique(keys, return_index=True, return_inverse=True)
    is_new = first >= len(lengths)
    new = yields.select(first[is_new] - len(lengths))
    first[is_new] = len(lengths) + np.arange(len(new.lengths))
    return replace(
        grammar,
        literal_offsets=offsets_of(np.append(lengths, new.lengths)),
        literal_terminals=np.append(grammar.literal_terminals, new.terminals),
    ), first[distinct[len(lengths) :]]
