"""One weighted grammar from all the chains of a run.

The chains' rule probabilities and tables are averaged. But an average favours any long yield that
one chain happens to have, so the innermost outputs share out their remembered mass by the counts
of the pooled analyses, in which the chains have voted.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import ADAPTED, NONE, BinarizedGrammar
from agdsl.compiler.back.dirichlet import Distributions, Reals, with_priors
from agdsl.compiler.back.indexed import IndexedGrammar
from agdsl.corpus.ragged import spelling_order, sums_by
from agdsl.engine.chain import Snapshot
from agdsl.engine.weighted.lexicon import Lexicon
from agdsl.model.documents import group_digest
from agdsl.model.weighted_grammar import COUNT_STEP, WeightedGrammar
from agdsl.training.forgetting import Kept, forget
from agdsl.training.privacy import Users, item_users, sample_users, terminal_users, with_counts
from agdsl.training.remembered import Remembered, merged, span_entries, table_entries, yield_keys
from agdsl.training.result import TrainingResult

_POOLED_DISCOUNT = 0.5


def pooled_grammar(result: TrainingResult, keep_rare: bool) -> WeightedGrammar:
    setup, grammar = result.setup, result.setup.binarized
    samples, users = _aligned_samples(result), item_users(setup.corpus, keep_rare)
    counted = with_counts(users, setup.corpus)
    of_tables, of_rules = zip(
        *(sample_users(sample, users, len(grammar.rule_symbol)) for sample in samples), strict=True
    )
    rule_users = Users(*map(np.concatenate, zip(*of_rules, strict=True)))
    literals = np.tile(grammar.rule_literal, len(samples)) + 1
    kept_literals = rule_users.gathered(literals, len(grammar.literal_offsets)).shared[1:]
    if len(samples[0].priors):
        grammar = with_priors(grammar, np.mean([sample.priors for sample in samples], axis=0))
    kept = forget(
        replace(setup, binarized=grammar),
        *_rule_probabilities(result, grammar, samples),
        terminal_users(setup.corpus.items, counted, len(grammar.terminals)).shared,
        kept_literals | keep_rare,
    )
    weighted = with_lexicon(kept, *_lexicon(result, samples, of_tables, counted, keep_rare))
    return _with_groups(weighted, result, samples, users, kept.rule_numbers)


def with_lexicon(kept: Kept, lexicon: Lexicon, totals: Reals) -> WeightedGrammar:
    """Entries with a forgotten terminal go too."""
    lexicon = lexicon._replace(terminals=kept.terminal_numbers[lexicon.terminals])
    known = np.minimum.reduceat(np.append(lexicon.terminals, 0), _starts(lexicon)) != NONE
    lexicon = lexicon.select(np.flatnonzero(known))
    lexicon = lexicon.select(spelling_order(lexicon.terminals, lexicon.lengths))
    return WeightedGrammar(kept.rules, kept.probabilities, lexicon, totals, kept.open_sets)


def voted_symbols(indexed: IndexedGrammar) -> NDArray[np.bool_]:
    """The shared, adapted and innermost outputs."""
    symbols = indexed.symbols
    voted = (symbols["kind"] == ADAPTED) & (symbols["output"] != NONE)
    return voted & (symbols["has_outputs"] == 0) & (symbols["per_document"] == 0)  # type: ignore[no-any-return]


def _starts(lexicon: Lexicon) -> NDArray[np.int64]:
    return np.cumsum(lexicon.lengths, dtype=np.int64) - lexicon.lengths


def _aligned_samples(result: TrainingResult) -> list[Snapshot]:
    """The chains' last samples. Only outputs can be aligned, so other families leave the best."""
    grammar, outputs = result.grammar, set(result.grammar.outputs)
    indexes = {index for each in grammar.nonterminals for index, _ in each.indexes}
    aligned = {i for each in grammar.nonterminals if each.name in outputs for i, _ in each.indexes}
    if not outputs or indexes - aligned or not result.trainer.draws_samples:
        return [result.states[result.best_chain].snapshot]
    pairs = zip(result.states, result.alignments, strict=True)
    return [each.rename(state.snapshot, result.setup.binarized) for state, each in pairs]


def _rule_probabilities(
    result: TrainingResult, grammar: BinarizedGrammar, samples: list[Snapshot]
) -> tuple[Reals, Reals]:
    """Those of the rules; and per distribution, that of an unused rule with a prior of 1."""
    method, distributions = result.options.method, Distributions(grammar)
    if len(samples) == 1:
        counts, probabilities = result.estimate.counts, result.estimate.probabilities
    else:
        uses = (np.append(each.trees["choice"], each.labels["choice"]) for each in samples)
        size = len(grammar.rule_symbol)
        counts = np.mean([np.bincount(used[used >= 0], minlength=size) for used in uses], axis=0)
        probabilities = distributions.mean(counts)
    own = grammar.symbol_per_document[grammar.rule_symbol]
    counts = counts * (distributions.learned & ~own & (method != "none"))
    used = sums_by(grammar.rule_distribution, counts, len(grammar.distribution_prior))
    unit = np.where((used > 0) & (method == "em"), 0.0, 1 / (grammar.distribution_prior + used))
    return np.where(own, distributions.prior_mean, probabilities), unit


def _lexicon(
    result: TrainingResult,
    samples: list[Snapshot],
    of_tables: tuple[Users, ...],
    users: Users,
    keep_rare: bool,
) -> tuple[Lexicon, Reals]:
    indexed, count = result.setup.indexed, len(result.setup.indexed.symbols)
    parts, all_totals = zip(
        *(table_entries(indexed, *each) for each in zip(samples, of_tables, strict=True)),
        strict=True,
    )
    totals = np.mean(all_totals, axis=0)
    for part, own in zip(parts, all_totals, strict=True):
        part.lexicon.counts[:] *= (totals / own / len(parts))[part.lexicon.symbols]
    entries, holders = merged(list(parts))
    tables, shared = entries.lexicon, _is_shared(entries)

    voted = voted_symbols(indexed) & (len(samples) > 1)
    # What only one of several chains has is more often wrong than right.
    agreed = keep_rare | (holders > (len(samples) > 2))
    lexicon = tables.select(np.flatnonzero(shared & agreed & ~voted[tables.symbols]))
    if voted.any():
        spans = result.derived_analyses.spans
        spans = spans[voted[spans["symbol"]]]
        chosen, _ = merged([span_entries(result.setup.corpus.items, spans, users)])
        votes = chosen.lexicon.select(np.flatnonzero(_is_shared(chosen)))
        votes.counts[:] -= _POOLED_DISCOUNT
        mass = sums_by(tables.symbols, tables.counts * shared, count) / totals
        sums = sums_by(votes.symbols, votes.counts, count)
        mass = np.where(mass > 0, mass, 0.5)
        totals = np.where(sums > 0, sums / mass, totals)
        lexicon = Lexicon.joined([lexicon, votes])
    lexicon = lexicon._replace(counts=np.floor(lexicon.counts / COUNT_STEP) * COUNT_STEP)
    return lexicon.select(np.flatnonzero(lexicon.counts)), totals


def _is_shared(entries: Remembered) -> NDArray[np.bool_]:
    """Whether more than one distinct item uses each entry's yield, under any symbol."""
    keys, yields = np.unique(yield_keys(entries.lexicon), return_inverse=True)
    return entries.users.gathered(yields, len(keys)).shared[yields]


def _with_groups(
    weighted: WeightedGrammar,
    result: TrainingResult,
    samples: list[Snapshot],
    users: Users,
    rule_numbers: NDArray[np.intp],
) -> WeightedGrammar:
    """With the mean counts of the `[doc]` rules in each group of more than one distinct item."""
    corpus, rules = result.setup.corpus, weighted.rules
    width = np.count_nonzero(rules.symbol_per_document[rules.rule_symbol])
    if not width or not corpus.groups:
        return weighted
    shared = users.gathered(corpus.items.documents, corpus.document_count).shared
    named = sorted((group_digest(name), d) for name, d in corpus.groups.items() if shared[d])
    rows = np.full(corpus.document_count, NONE)
    rows[[document for _, document in named]] = np.arange(len(named))
    counts = np.zeros((len(named), width))
    for sample in samples:
        documents = np.append(
            np.repeat(corpus.items.documents, np.diff(sample.tree_offsets)),
            np.repeat(sample.table_document, np.diff(sample.label_offsets)),
        )
        choices = np.append(sample.trees["choice"], sample.labels["choice"])
        columns = rule_numbers[choices.clip(0)] - (len(rules.rule_symbol) - width)
        counted = (choices >= 0) & (columns >= 0) & (rows[documents] != NONE)
        np.add.at(counts, (rows[documents[counted]], columns[counted]), 1 / len(samples))
    return replace(weighted, groups=tuple(digest for digest, _ in named), group_counts=counts)
