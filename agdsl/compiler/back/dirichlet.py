"""From counts of rules to their probabilities, in each of the ways that the estimators need."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import NONE, BinarizedGrammar
from agdsl.compiler.back.factoring import HELPERS

Reals = NDArray[np.float64]


def log_of(values: Reals) -> Reals:
    with np.errstate(divide="ignore"):
        return np.log(values)


def document_choices(grammar: BinarizedGrammar) -> NDArray[np.intp]:
    """The rules whose priors can be learned: those of `[doc]` choices between nonterminals."""
    own = np.flatnonzero(grammar.symbol_per_document[grammar.rule_symbol])
    distributions = grammar.rule_distribution[own]
    chooses = np.bincount(distributions, minlength=len(grammar.distribution_learned)) > 1
    chooses[distributions[grammar.rule_literal[own] != NONE]] = False
    return own[(chooses & grammar.distribution_learned)[distributions]]


def with_priors(grammar: BinarizedGrammar, priors: Reals) -> BinarizedGrammar:
    """The grammar with these pseudo-counts for its `document_choices`."""
    rules, rule_prior = document_choices(grammar), grammar.rule_prior.copy()
    rule_prior[rules] = priors
    sums = np.bincount(grammar.rule_distribution[rules], priors, len(grammar.distribution_prior))
    totals: Reals = np.where(sums > 0, sums, grammar.distribution_prior).astype(np.float64)
    return replace(grammar, rule_prior=rule_prior, distribution_prior=totals)


class Distributions:
    """A grammar's rules as slots: the shared rules, then each document's copy of the others.

    Every method takes one count per slot. Fixed distributions ignore theirs.
    """

    def __init__(self, grammar: BinarizedGrammar, documents: int = 1) -> None:
        per_document = grammar.symbol_per_document[grammar.rule_symbol]
        own = np.flatnonzero(per_document)
        self.shared = len(per_document) - len(own)
        self.rules = np.concatenate([np.arange(self.shared), np.tile(own, documents)])
        # A group is a distribution, or one document's copy of it.
        copied = 1 + np.flatnonzero(grammar.symbol_per_document[grammar.distribution_symbol[1:]])
        shared = np.arange(len(grammar.distribution_prior) - len(copied))
        distributions = np.concatenate([shared, np.tile(copied, documents)])
        self._groups = grammar.rule_distribution[self.rules].astype(np.intp)
        shifts = len(copied) * np.repeat(np.arange(documents), len(own))
        self._groups[self.shared :] += shifts * (self._groups[self.shared :] != HELPERS)
        self._group_learned = grammar.distribution_learned[distributions]
        self._group_prior = grammar.distribution_prior[distributions]
        self.learned = self._group_learned[self._groups]
        self.prior = grammar.rule_prior[self.rules]
        self.prior_total = self._group_prior[self._groups]

    @cached_property
    def prior_mean(self) -> Reals:
        return self.prior / self.prior_total

    def _sums(self, values: Reals) -> Reals:
        return np.bincount(self._groups, values, len(self._group_prior)).astype(np.float64)

    def posterior(self, counts: Reals) -> tuple[Reals, Reals]:
        """Each slot's Dirichlet parameter, and the sum of those in its distribution."""
        counts = counts * self.learned
        return self.prior + counts, self.prior_total + self._sums(counts)[self._groups]

    def mean(self, counts: Reals) -> Reals:
        parameters, totals = self.posterior(counts)
        return parameters / totals

    def relative_frequency(self, counts: Reals) -> Reals:
        """A nonterminal that was never used keeps its weights."""
        totals = (self._sums(counts) * self._group_learned)[self._groups]
        return np.divide(counts, totals, out=self.prior_mean.copy(), where=totals > 0)

    def variational(self, counts: Reals) -> tuple[Reals, float]:
        """E[log p] under q = Dirichlet(prior + counts), and KL(q || prior).

        E[log p_r] = digamma(prior_r + count_r) - digamma(their sum)
        KL = sum of count_r E[log p_r] + log B(prior) - log B(prior + counts)
        """
        from scipy.special import digamma, gammaln

        used = np.flatnonzero((counts > 0) & self.learned)
        counts, prior = counts[used], self.prior[used]
        prior_totals, learned = self._group_prior, self._group_learned
        totals = prior_totals + np.bincount(self._groups[used], counts, len(learned))
        expected = self._prior_terms.copy()
        expected[used] = digamma(prior + counts)
        expected -= np.where(learned, digamma(totals), np.log(totals))[self._groups]
        divergence = (counts * expected[used] + gammaln(prior) - gammaln(prior + counts)).sum()
        return expected, float(divergence + (gammaln(totals) - gammaln(prior_totals)).sum())

    @cached_property
    def _prior_terms(self) -> Reals:
        from scipy.special import digamma

        return np.where(self.learned, digamma(self.prior), np.log(self.prior))

    def log_draw(self, counts: Reals, random: np.random.Generator) -> Reals:
        """The log of one draw from the posterior.

        Gamma(a) is Gamma(a + 1) U^(1/a), whose log is finite however small `a` is.
        """
        shapes = self.prior + counts
        logs = np.log(random.standard_gamma(shapes + 1))
        logs -= random.standard_exponential(len(shapes)) / shapes
        return self.normalised_logs(logs)

    def normalised_logs(self, logs: Reals) -> Reals:
        greatest = np.full(len(self._group_prior), -np.inf)
        np.maximum.at(greatest, self._groups, logs)
        logs = logs - greatest[self._groups]
        logs -= log_of(self._sums(np.exp(logs)))[self._groups]
        return np.where(self.learned, logs, self._log_prior_mean)

    @cached_property
    def _log_prior_mean(self) -> Reals:
        return np.log(self.prior) - np.log(self.prior_total)
