"""A trained grammar with a dictionary, as if it had seen the dictionary's uses beside its own."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarize import binarize
from agdsl.compiler.back.binarized import ADAPTED, LEXICAL, NONE, BinarizedGrammar
from agdsl.compiler.back.dirichlet import Distributions, Reals
from agdsl.compiler.back.indexed import index_grammar
from agdsl.compiler.back.open_sets import memberships
from agdsl.compiler.back.relisting import LexicalRules, distributions_of, relisted
from agdsl.compiler.back.renumber import renumber
from agdsl.compiler.front.expanded import ExpandedGrammar
from agdsl.corpus.items import Items
from agdsl.corpus.ragged import offsets_of, sums_by
from agdsl.corpus.tokens import Tokenizer
from agdsl.engine.weighted.lexicon import Lexicon
from agdsl.engine.weighted.parser import WeightedParser, rule_table
from agdsl.model.dictionary.counts import Sample
from agdsl.model.dictionary.entries import Dictionary
from agdsl.model.dictionary.extension import Extension, extended
from agdsl.model.dictionary.spelling import NUMERAL
from agdsl.model.weighted_grammar import COUNT_STEP, OPEN_SET, UNSEEN, WeightedGrammar

_DOUBT = 1.0


def with_dictionary(
    grammar: ExpandedGrammar, weighted: WeightedGrammar, dictionary: Dictionary
) -> tuple[ExpandedGrammar, WeightedGrammar]:
    """The terminals and the nonterminals keep their numbers, but for UNSEEN, which stays last."""
    lexicon = weighted.lexicon
    remembered = Sample(weighted.vocabulary, _yields(lexicon), np.ceil(lexicon.counts).astype(int))
    extension = extended(grammar, dictionary, remembered)
    known = {*weighted.vocabulary, UNSEEN}
    added = [symbol for symbol in dictionary.vocabulary if symbol not in known]
    weighted = _with_symbols(grammar, weighted, added, dictionary.tokenizer)
    mixed = _mixed(_recompiled(weighted, extension, dictionary.tokenizer), extension, len(grammar.nonterminals))
    return extension.grammar, _following(mixed, weighted, extension)


def _yields(lexicon: Lexicon) -> Items:
    documents = np.zeros(len(lexicon.lengths), np.int32)
    return Items(lexicon.terminals, offsets_of(lexicon.lengths), documents)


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
    new = LexicalRules(sets["symbol"][joined], len(weighted.vocabulary) + members, np.ones(len(joined)))
    kept = np.ones(len(rules.rule_symbol), np.bool_)
    rules, numbers = relisted(rules, (*weighted.vocabulary, *added, UNSEEN), kept, new)
    probabilities = sums_by(numbers, np.append(weighted.probabilities, sets["probability"][joined]))
    return replace(weighted, rules=rules, probabilities=probabilities)


def _recompiled(
    weighted: WeightedGrammar, extension: Extension, tokenizer: Tokenizer
) -> WeightedGrammar:
    """The old rules keep their probabilities, and the new ones have those of their weights."""
    old, grammar = weighted.rules, extension.grammar
    # `substrings` finds its members again in the model's own literals.
    spelled = np.flatnonzero(np.arange(len(old.literal_offsets) - 1) != len(old.terminals) - 1)[1:]
    literals = Items(old.literal_terminals, old.literal_offsets, np.zeros(len(spelled) + 2, np.int32))
    rules = binarize(grammar, tokenizer, weighted.vocabulary, literals.select(spelled))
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
    return replace(weighted, rules=rules, probabilities=probabilities, totals=totals, open_sets=sets)


def _mixed(weighted: WeightedGrammar, extension: Extension, old_count: int) -> WeightedGrammar:
    """Each output's base shares its mass between its own rules and the dictionary's."""
    rules, probabilities, totals = weighted.rules, weighted.probabilities, weighted.totals
    opening, sets = weighted.lexicon.opening(totals) * totals, weighted.open_sets
    distributions = distributions_of(rules)
    is_added = (rules.rule_left >= old_count) & (rules.rule_left < len(extension.grammar.nonterminals))
    for name, evidence in extension.evidence.items():
        symbol = rules.symbol_names.index(name)
        own = rules.rule_distribution == distributions[symbol]
        added = own & is_added
        shares = rules.rule_prior[added] / rules.rule_prior[added].sum()
        mass = opening[symbol] if rules.symbol_kind[symbol] == ADAPTED else evidence * shares.min()
        evidence = max(evidence, mass) if name != extension.main else evidence
        probabilities[own] *= mass / (mass + evidence)
        sets["probability"][distributions[sets["symbol"]] == distributions[symbol]] *= mass / (mass + evidence)
        probabilities[added] = shares * evidence / (mass + evidence)
        totals[symbol] += evidence
    return weighted


def _following(mixed: WeightedGrammar, trained: WeightedGrammar, extension: Extension) -> WeightedGrammar:
    """With less trust in what was remembered, and none in labels that the dictionary overrules."""
    lexicon, main = mixed.lexicon, mixed.rules.symbol_names.index(extension.main)
    trust = trained.totals[main] / mixed.totals[main] if (lexicon.symbols == main).any() else 1.0
    outer = lexicon.span_counts > 0
    counts = lexicon.counts * np.where(outer, trust**_OUTER, 1)
    totals = mixed.totals.copy()
    mine = lexicon.symbols == main
    counts[mine] *= trust**_DOUBT
    totals[main] -= (lexicon.counts - counts)[mine].sum()
    lexicon = lexicon._replace(counts=np.floor(counts / COUNT_STEP) * COUNT_STEP)
    lexicon = lexicon.select(np.flatnonzero(lexicon.counts))
    mixed = replace(mixed, lexicon=lexicon, totals=totals)
    return replace(mixed, lexicon=lexicon.select(np.flatnonzero(_agreeing(mixed, extension))))


_OUTER = 1.0
_CHECK = True


def _agreeing(weighted: WeightedGrammar, extension: Extension) -> NDArray[np.bool_]:
    lexicon, rules = weighted.lexicon, weighted.rules
    kept = np.ones(len(lexicon.symbols), np.bool_)
    if rules.symbol_per_document.any() or not _CHECK:
        return kept
    outer = lexicon.span_counts > 0
    inner = lexicon.select(np.flatnonzero(~outer)).indexed(weighted.totals)
    parser = WeightedParser(weighted.indexed, inner)
    parser.weigh(rule_table(weighted.probabilities))
    entries = np.flatnonzero(outer)
    own = lexicon.select(entries)
    items = _yields(own)
    best = parser.best_trees(items).spans
    origins = np.repeat(items.offsets[:-1], own.span_counts)
    before, after = np.zeros((2, len(items.symbols) + 1), np.bool_)
    before[own.spans["start"] + origins] = before[own.spans["end"] + origins] = True
    after[best["start"]] = after[best["end"]] = True
    before[items.offsets] = after[items.offsets] = True
    kept[entries[items.offsets.searchsorted(np.flatnonzero(before != after), "right") - 1]] = False
    return kept
