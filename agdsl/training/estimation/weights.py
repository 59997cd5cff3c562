"""From evidence to one weighted grammar.

An average of tables favours any long yield that one sample happens to have. So an innermost output
takes its yields from the analyses, in which the samples have voted.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import ADAPTED, NONE, BinarizedGrammar
from agdsl.compiler.back.dirichlet import Distributions, Reals, with_priors
from agdsl.compiler.back.indexed import IndexedGrammar
from agdsl.corpus.ragged import offsets_of, spelling_order, sums_by
from agdsl.engine.weighted.lexicon import Lexicon
from agdsl.model.documents import group_digest
from agdsl.model.weighted_grammar import COUNT_STEP, WeightedGrammar
from agdsl.training.estimation.evidence import Evidence, Yields, is_shared_and_learned
from agdsl.training.estimation.findings import Findings
from agdsl.training.estimation.forgetting import Kept, forget
from agdsl.training.setup import Setup

OUTPUT_DISCOUNT = 0.5


def weighted_grammar(setup: Setup, findings: Findings) -> WeightedGrammar:
    grammar = with_learned_priors(setup.binarized, findings.evidence.priors)
    literals = np.ones(len(grammar.literal_offsets) - 1, np.bool_)
    literals[findings.forgotten_literals] = False
    kept = forget(replace(setup, binarized=grammar), *_probabilities(grammar, findings), literals)
    lexicon, totals = lexicon_of(setup.indexed, findings.evidence)
    lexicon = _in_kept_terminals(lexicon, kept)
    weighted = WeightedGrammar(kept.rules, kept.probabilities, lexicon, totals, kept.open_sets)
    if not findings.groups:
        return weighted
    names = sorted(findings.groups, key=group_digest)
    counts = _in_kept_rules(np.array([findings.groups[name] for name in names]), kept)
    return replace(weighted, groups=tuple(map(group_digest, names)), group_counts=counts)


def with_learned_priors(grammar: BinarizedGrammar, priors: Reals) -> BinarizedGrammar:
    return with_priors(grammar, priors) if len(priors) else grammar


def voted_symbols(indexed: IndexedGrammar) -> NDArray[np.bool_]:
    """The shared, adapted and innermost outputs."""
    symbols = indexed.symbols
    voted = (symbols["kind"] == ADAPTED) & (symbols["output"] != NONE)
    return voted & (symbols["has_outputs"] == 0) & (symbols["per_document"] == 0)  # type: ignore[no-any-return]


def lexicon_of(indexed: IndexedGrammar, evidence: Evidence) -> tuple[Lexicon, Reals]:
    """The entries, and each symbol's total."""
    voted = voted_symbols(indexed) & evidence.outputs.totals.any()

    def entries(yields: Yields, symbols: NDArray[np.bool_], discount: float) -> Lexicon:
        counts = np.floor((yields.lexicon.counts - discount) / COUNT_STEP) * COUNT_STEP
        wanted = symbols[yields.lexicon.symbols] & (counts > 0)
        return yields.lexicon._replace(counts=counts).select(np.flatnonzero(wanted))

    tables, votes = evidence.tables, entries(evidence.outputs, voted, OUTPUT_DISCOUNT)
    totals = np.where(voted, evidence.outputs.totals, tables.totals)
    # The votes share out the mass that the tables have.
    at_tables = sums_by(tables.lexicon.symbols, tables.lexicon.counts, len(totals))
    in_votes = sums_by(votes.symbols, votes.counts, len(totals))
    np.divide(in_votes * tables.totals, at_tables, out=totals, where=in_votes * at_tables > 0)
    return Lexicon.joined([entries(tables, ~voted, 0.0), votes]), np.where(totals > 0, totals, 1.0)


def _probabilities(grammar: BinarizedGrammar, findings: Findings) -> tuple[Reals, Reals]:
    """Those of the rules; and per distribution, that of an unused rule with a prior of 1."""
    distributions, estimate = Distributions(grammar), findings.estimate
    if estimate is None:
        counts = findings.evidence.rules
        probabilities = distributions.mean(counts)
    else:
        counts = estimate.counts * is_shared_and_learned(grammar) * (estimate.method != "none")
        of_documents = grammar.symbol_per_document[grammar.rule_symbol]
        probabilities = np.where(of_documents, distributions.prior_mean, estimate.probabilities)
    used = sums_by(grammar.rule_distribution, counts, len(grammar.distribution_prior))
    unit = 1 / (grammar.distribution_prior + used)
    if estimate and estimate.method == "em":
        unit[used > 0] = 0.0
    return probabilities, unit


def _in_kept_terminals(lexicon: Lexicon, kept: Kept) -> Lexicon:
    """Entries with a forgotten terminal go too. The order of the rest shows nothing of the data."""
    lexicon = lexicon._replace(terminals=kept.terminal_numbers[lexicon.terminals])
    starts = offsets_of(lexicon.lengths)[:-1]
    is_spelled = np.minimum.reduceat(np.append(lexicon.terminals, 0), starts) != NONE
    lexicon = lexicon.select(np.flatnonzero(is_spelled))
    return lexicon.select(spelling_order(lexicon.terminals, lexicon.lengths))


def _in_kept_rules(counts: Reals, kept: Kept) -> Reals:
    """[group, `[doc]` rule]. Those rules come last, in the old numbers and in the new."""
    rules = kept.rules
    width = np.count_nonzero(rules.symbol_per_document[rules.rule_symbol])
    columns = kept.rule_numbers[-counts.shape[1] :] - (len(rules.rule_symbol) - width)
    renumbered = np.zeros((len(counts), width))
    renumbered[:, columns[columns >= 0]] = counts[:, columns >= 0]
    return renumbered
