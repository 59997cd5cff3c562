"""A grammar less the symbols and literals that it must not keep, whose mass goes to new ones."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarize import binarize
from agdsl.compiler.back.binarized import NONE, BinarizedGrammar
from agdsl.compiler.back.dirichlet import Reals
from agdsl.compiler.back.factoring import HELPERS, Factoring
from agdsl.compiler.back.open_sets import is_open, memberships
from agdsl.compiler.back.relisting import LexicalRules, distributions_of, relisted
from agdsl.compiler.back.renumber import renumber
from agdsl.corpus.items import GAP, NO_ITEMS
from agdsl.corpus.ragged import sums_by
from agdsl.model.weighted_grammar import OPEN_SET, UNSEEN
from agdsl.training.setup import Setup


class Kept(NamedTuple):
    rules: BinarizedGrammar
    probabilities: Reals
    open_sets: NDArray[np.void]
    terminal_numbers: NDArray[np.int32]  # The new number of each old terminal, or NONE.
    rule_numbers: NDArray[np.intp]  # Likewise for the rules.


def forget(
    setup: Setup, probabilities: Reals, unit: Reals, kept_literals: NDArray[np.bool_]
) -> Kept:
    """What the grammar itself spells is always kept, and joins the open sets that would hold it.

    `unit` is, per distribution, the probability of an unused rule whose prior is 1. Each open set
    gains one such member, and a new symbol has the mean probability of it and the forgotten ones.
    """
    grammar, tokenizer = setup.binarized, setup.corpus.tokenizer
    count, symbol_count = len(grammar.terminals), len(grammar.symbol_names)
    written = renumber(binarize(setup.grammar, tokenizer, ("",), NO_ITEMS), grammar)
    kept_terminals = kept_literals[:count].copy()
    kept_terminals[written.terminals[written.terminals != NONE]] = True
    kept_terminals[GAP] = True
    kept_terminals[[n for n, name in enumerate(grammar.terminals) if name == UNSEEN]] = False
    kept_literals = np.append(kept_terminals, kept_literals[count:])
    kept_literals[grammar.rule_literal[written.rules[written.rules != NONE]].clip(0)] = True
    kept_literals &= np.logical_and.reduceat(
        kept_terminals[grammar.literal_terminals], grammar.literal_offsets[:-1]
    )
    kept = np.append(kept_literals, True)[grammar.rule_literal]
    # In the order of the data, the terminals would spell out its first items.
    terminals = [*sorted(np.array(grammar.terminals, object)[kept_terminals]), UNSEEN]
    places = {name: place for place, name in enumerate(terminals[:-1])}

    def per_symbol(values: Reals, rules: NDArray[np.bool_]) -> Reals:
        return sums_by(grammar.rule_symbol[rules], values[rules], symbol_count)

    sets, priors, described = _open_sets(setup)
    distributions, single = distributions_of(grammar), ~kept & (grammar.rule_literal < count)
    spare_prior = sums_by(sets["symbol"], priors, symbol_count)
    spare = spare_prior * unit[distributions]
    room = (spare_prior + per_symbol(grammar.rule_prior, single))[sets["symbol"]]
    sets["probability"] = (
        priors * (spare + per_symbol(probabilities, single))[sets["symbol"]] / room
    )
    sets["room"] = room / spare_prior[sets["symbol"]]

    absent = [name for name in grammar.terminals[len(setup.corpus.vocabulary) :] if name in places]
    joined, members = np.nonzero(memberships(described, absent, tokenizer))
    spare_prior += per_symbol(grammar.rule_prior, ~kept)
    holders = np.flatnonzero(spare_prior)
    added = LexicalRules(
        np.append(sets["symbol"][joined], holders),
        np.append(
            np.array([places[name] for name in absent], np.int32)[members],
            np.full(len(holders), len(places)),
        ),
        np.append(priors[joined], spare_prior[holders]),
    )
    rules, numbers = relisted(grammar, terminals, kept, added)
    reserved = (spare + per_symbol(probabilities, ~kept))[holders]
    masses = sums_by(
        numbers, np.concatenate([probabilities[kept], sets["probability"][joined], reserved])
    )

    def sums(values: Reals) -> Reals:
        totals = sums_by(rules.rule_distribution, values, len(unit))
        totals[HELPERS] = 1.0
        return np.where(totals > 0, totals, 1.0)

    totals = sums(masses)
    totals[np.abs(totals - 1) < 1e-12] = 1.0  # Rules that gained no neighbour stay to the last bit.
    sets["probability"] /= totals[distributions[sets["symbol"]]]
    rule_numbers = np.full(len(kept), NONE)
    rule_numbers[kept] = numbers[: np.count_nonzero(kept)]
    return Kept(
        replace(rules, distribution_prior=sums(rules.rule_prior)),
        masses / totals[rules.rule_distribution],
        sets,
        np.array([places.get(name, NONE) for name in grammar.terminals], np.int32),
        rule_numbers,
    )


def _open_sets(setup: Setup) -> tuple[NDArray[np.void], Reals, list]:
    """Each one's record, its prior for a member, and its description with its owner."""
    factoring = Factoring(setup.grammar, setup.corpus.tokenizer)
    symbols = {entry.owner.name: entry.symbol for entry in factoring.lexical if entry.distribution}
    records, priors, described = [], [], []
    for number, owner in enumerate(setup.grammar.nonterminals):
        for place, alternative in enumerate(owner.alternatives):
            if not isinstance(alternative.body, tuple) and is_open(alternative.body):
                records.append((0.0, 0.0, number, place, symbols[owner.name]))
                priors.append(alternative.weight * (1.0 if owner.fixed else owner.prior))
                described.append((alternative.body, owner))
    return np.array(records, OPEN_SET), np.array(priors), described
