"""A trained grammar with a dictionary, as if it had seen the dictionary's uses beside its own."""

from dataclasses import replace

import numpy as np

from agdsl.compiler.back.binarize import binarize
from agdsl.compiler.back.binarized import ADAPTED, LEXICAL, NONE
from agdsl.compiler.back.dirichlet import Distributions, Reals
from agdsl.compiler.back.open_sets import memberships
from agdsl.compiler.back.relisting import LexicalRules, distributions_of, relisted
from agdsl.compiler.back.renumber import renumber
from agdsl.compiler.front.expanded import ExpandedGrammar
from agdsl.corpus.items import GAP, Items
from agdsl.corpus.ragged import sums_by
from agdsl.corpus.symbols.tokens import Tokenizer
from agdsl.engine.weighted.parser import WeightedParser, rule_table
from agdsl.model.dictionary.counts import Sample
from agdsl.model.dictionary.entries import Dictionary
from agdsl.model.dictionary.extension import Extension
from agdsl.model.dictionary.spelling import NUMERAL
from agdsl.model.weighted_grammar import COUNT_STEP, OPEN_SET, UNSEEN, WeightedGrammar

_DOUBT = 3  # The power of its share of the uses by which a remembered count is multiplied.


def remembered_text(weighted: WeightedGrammar) -> Sample:
    lexicon = weighted.lexicon
    return Sample(weighted.vocabulary, lexicon.yields, np.ceil(lexicon.counts).astype(int))


def with_extension(
    grammar: ExpandedGrammar,
    weighted: WeightedGrammar,
    dictionary: Dictionary,
    extension: Extension,
) -> WeightedGrammar:
    """The terminals and the nonterminals keep their numbers, but for UNSEEN, which stays last."""
    if not extension.weights:
        return weighted
    known = {*weighted.vocabulary, UNSEEN}
    added = [symbol for symbol in dictionary.vocabulary if symbol not in known]
    weighted = _with_symbols(grammar, weighted, added, dictionary.tokenizer)
    mixed = _mixed(_recompiled(weighted, extension.grammar, dictionary.tokenizer), extension)
    return _without_overruled(_doubted(mixed, weighted.totals))


def _with_symbols(
    grammar: ExpandedGrammar, weighted: WeightedGrammar, added: list[str], tokenizer: Tokenizer
) -> WeightedGrammar:
    """Each new symbol has the probability that it had as an unseen one."""
    sets, rules = weighted.open_sets, weighted.rules
    owners = [grammar.nonterminals[number] for number in sets["nonterminal"]]
    described: list = [
        (owner.alternatives[place].body, owner)
        for owner, place in zip(owners, sets["alternative"], strict=True)
    ]
    joined, members = np.nonzero(memberships(described, added, tokenizer))
    new = LexicalRules(
        sets["symbol"][joined], len(weighted.vocabulary) + members, np.ones(len(joined))
    )
    kept = np.ones(len(rules.rule_symbol), np.bool_)
    rules, numbers = relisted(rules, (*weighted.vocabulary, *added, UNSEEN), kept, new)
    probabilities = sums_by(numbers, np.append(weighted.probabilities, sets["probability"][joined]))
    return replace(weighted, rules=rules, probabilities=probabilities)


def _recompiled(
    weighted: WeightedGrammar, grammar: ExpandedGrammar, tokenizer: Tokenizer
) -> WeightedGrammar:
    """The old rules keep their probabilities, and the new ones have those of their weights."""
    old = weighted.rules
    # `substrings` finds its members again in the model's own literals.
    count = len(old.literal_offsets) - 1
    literals = Items(old.literal_terminals, old.literal_offsets, np.zeros(count, np.int32))
    literals = literals.select(np.delete(np.arange(count), [GAP, len(old.terminals) - 1]))
    rules = binarize(grammar, tokenizer, weighted.vocabulary, literals)
    places = {name: number for number, name in enumerate(rules.symbol_names)}
    # A symbol that had only literals has handed them to a helper.
    holders = tuple(
        f"{name.removesuffix('@base')}@literals"
        if kind == LEXICAL and rules.symbol_kind[places[name]] != LEXICAL
        else name
        for name, kind in zip(old.symbol_names, old.symbol_kind, strict=True)
    )
    moved = np.array([places.get(name, NONE) for name in holders])
    spare = moved[old.rule_symbol[old.rule_literal == len(old.terminals) - 1]]
    unseen = LexicalRules(spare, np.full(len(spare), len(rules.terminals)), np.ones(len(spare)))
    rules, _ = relisted(rules, (*rules.terminals, UNSEEN), rules.rule_symbol >= 0, unseen)

    numbers = renumber(old, rules).rules
    if holders != old.symbol_names:
        lexical = renumber(replace(old, symbol_names=holders), rules).rules
        numbers = np.where(old.rule_literal == NONE, numbers, lexical)
    probabilities = Distributions(rules).prior_mean.copy()
    probabilities[(rules.rule_literal != NONE) & np.isin(rules.rule_symbol, moved)] = 0.0
    probabilities[numbers[numbers != NONE]] = weighted.probabilities[numbers != NONE]

    sets = weighted.open_sets.copy()
    sets["symbol"] = moved[sets["symbol"]]
    numerals = [
        (1 / rules.distribution_prior[distributions_of(rules)[number]], 1.0, number, 0, number)
        for number, each in enumerate(grammar.nonterminals)
        if each.name not in old.symbol_names and each.alternatives[0].body == NUMERAL
    ]
    totals = np.ones(len(rules.symbol_names))
    adapted = np.flatnonzero(old.symbol_kind == ADAPTED)
    totals[adapted] = weighted.totals[adapted]
    sets = np.append(sets, np.array(numerals, OPEN_SET))
    return replace(
        weighted, rules=rules, probabilities=probabilities, totals=totals, open_sets=sets
    )


def _mixed(weighted: WeightedGrammar, extension: Extension) -> WeightedGrammar:
    """Each output's base shares its mass between its own rules and the dictionary's."""
    rules, probabilities = weighted.rules, weighted.probabilities.copy()
    totals, sets = weighted.totals.copy(), weighted.open_sets.copy()
    opening, distributions = weighted.lexicon.opening(totals) * totals, distributions_of(rules)
    for name, weights in extension.weights.items():
        symbol, uses = rules.symbol_names.index(name), np.array(list(weights.values()))
        mass = opening[symbol] if rules.symbol_kind[symbol] == ADAPTED else uses[-1]
        whole, own = mass + uses.sum(), rules.rule_distribution == distributions[symbol]
        probabilities[own] *= mass / whole
        sets["probability"][distributions[sets["symbol"]] == distributions[symbol]] *= mass / whole
        for helper, weight in zip(weights, uses, strict=True):
            probabilities[rules.rule_left == rules.symbol_names.index(helper)] = weight / whole
        totals[symbol] += uses.sum()
    return replace(weighted, probabilities=probabilities, totals=totals, open_sets=sets)


def _doubted(weighted: WeightedGrammar, own_totals: Reals) -> WeightedGrammar:
    """What the model remembers is a guess, which counts less as the dictionary outweighs it."""
    lexicon, symbols = weighted.lexicon, weighted.lexicon.symbols
    trust = (own_totals[symbols] / weighted.totals[symbols]) ** _DOUBT
    is_run = lexicon.span_counts > 0
    counts = lexicon.counts * np.where(is_run, trust.min(initial=1), trust)
    counts = np.floor(counts / COUNT_STEP) * COUNT_STEP
    # A run's mass goes to new runs, and a unit's to all that its symbol derives.
    totals = weighted.totals - sums_by(
        symbols, (lexicon.counts - counts) * ~is_run, len(weighted.totals)
    )
    lexicon = lexicon._replace(counts=counts).select(np.flatnonzero(counts))
    return replace(weighted, lexicon=lexicon, totals=totals)


def _without_overruled(weighted: WeightedGrammar) -> WeightedGrammar:
    """Less each remembered run of units, such as a collocation, that would now be cut otherwise."""
    lexicon = weighted.lexicon
    runs, units = (np.flatnonzero((lexicon.span_counts > 0) == side) for side in (True, False))
    if not len(runs) or weighted.rules.symbol_per_document.any():
        return weighted
    parser = WeightedParser(weighted.indexed, lexicon.select(units).indexed(weighted.totals))
    parser.weigh(rule_table(weighted.probabilities))
    own = lexicon.select(runs)
    items = own.yields
    best, origins = parser.best_trees(items).spans, np.repeat(items.offsets[:-1], own.span_counts)
    before, after = cuts = np.zeros((2, len(items.symbols) + 1), np.bool_)
    before[own.spans["start"] + origins] = before[own.spans["end"] + origins] = True
    after[best["start"]] = after[best["end"]] = cuts[:, items.offsets] = True
    overruled = runs[items.offsets.searchsorted(np.flatnonzero(before != after), "right") - 1]
    kept = np.delete(np.arange(len(lexicon.symbols)), overruled)
    return replace(weighted, lexicon=lexicon.select(kept))
