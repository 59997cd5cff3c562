"""The probabilities of the `[doc]` rules in documents that a model is applied to."""

import hashlib

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarize import check_document_rules
from agdsl.compiler.back.dirichlet import Reals
from agdsl.corpus.corpus import Corpus
from agdsl.corpus.items import Items
from agdsl.engine.weighted.job import RuleTable
from agdsl.engine.weighted.parser import WeightedParser, rule_table
from agdsl.model.weighted_grammar import WeightedGrammar

ITERATIONS = 12


def group_digest(name: str) -> str:
    """A model knows a group by this, and does not hold its name."""
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:16]


class Documents:
    """Counts are [document, rule]. A rule's probability is its posterior mean, given them."""

    def __init__(self, weighted: WeightedGrammar, parser: WeightedParser) -> None:
        grammar = self._grammar = weighted.rules
        own = grammar.symbol_per_document[grammar.rule_symbol]
        distributions = grammar.rule_distribution[own]
        self._parser, self._group_counts = parser, weighted.group_counts
        self._groups = {digest: number for number, digest in enumerate(weighted.groups)}
        self._prior, self._prior_total = (
            grammar.rule_prior[own],
            grammar.distribution_prior[distributions],
        )
        self._learned = grammar.distribution_learned[distributions]
        self._distribution = np.unique(distributions, return_inverse=True)[1]

    def trained_counts(self, chunk: Corpus) -> Reals:
        """Those that training left in each of the chunk's documents: none, unless it is a group."""
        check_document_rules(self._grammar, chunk.document_count)
        counts = np.zeros((chunk.document_count, len(self._prior)))
        for name, document in chunk.groups.items():
            if (group := self._groups.get(group_digest(name))) is not None:
                counts[document] = self._group_counts[group]
        return counts

    def weights(self, counts: Reals) -> RuleTable:
        counts = counts * self._learned
        return rule_table((self._prior + counts) / (self._prior_total + self._totals(counts)))

    def _totals(self, counts: Reals) -> Reals:
        """For each rule, the sum over its distribution."""
        width = self._distribution.max() + 1
        slots = np.arange(len(counts))[:, None] * width + self._distribution
        return np.bincount(slots.ravel(), counts.ravel(), len(counts) * width)[slots]

    def inferred(self, items: Items, trained: Reals) -> RuleTable:
        """Expectation maximisation over each document's own rules, for a fixed number of steps."""
        counts = trained
        for _ in range(ITERATIONS if self._learned.any() else 0):
            counts = trained + self._expect(items, self.weights(counts))[0]
        return self.weights(counts)

    def scores(self, items: Items, trained: Reals) -> Reals:
        """Each item's, given the expected counts of its document's earlier items."""
        by_document = np.argsort(items.documents, kind="stable")
        documents = items.documents[by_document]
        turns = np.arange(len(items)) - documents.searchsorted(documents)
        if not turns.any():
            return self._marginal(items, trained)[1]
        scores, counts = np.zeros(len(items)), trained.copy()
        by_turn = by_document[np.argsort(turns, kind="stable")]
        for chosen in np.split(by_turn, np.cumsum(np.bincount(turns))[:-1]):
            own = items.documents[chosen]
            turn = items.select(chosen, np.arange(len(chosen)))
            expected, scores[chosen] = self._marginal(turn, counts[own])
            counts[own] += expected
        return scores

    def _marginal(self, items: Items, earlier: Reals) -> tuple[Reals, Reals]:
        """The expected counts and the scores of items that each have a document to themselves.

        The mean probabilities are exact for an item that makes each choice once. They miss that
        a long one keeps to a few topics, so it gets the variational bound, if that is higher:

            log P(item | weights exp E[log p]) - KL(q || Dirichlet(prior + earlier))

        where q is Dirichlet(prior + earlier + the item's expected counts).
        """
        from scipy.special import digamma, gammaln

        counts, scores = self._expect(items, self.weights(earlier))
        if self._totals(counts * self._learned).max(initial=0) < 1.001:
            return counts, scores
        for _ in range(ITERATIONS // 2):  # Unlike variational steps, these drop no topic early.
            counts = self._expect(items, self.weights(earlier + counts))[0]
        prior = self._prior + earlier * self._learned
        before = self._prior_total + self._totals(earlier * self._learned)
        for _ in range(ITERATIONS // 2):
            own = counts * self._learned
            after = before + self._totals(own)
            logs = np.where(
                self._learned, digamma(prior + own) - digamma(after), np.log(prior / before)
            )
            counts, bounds = self._expect(items, rule_table(np.exp(logs), logs))
        divergences = own * logs + gammaln(prior) - gammaln(prior + own)
        divergences += (gammaln(after) - gammaln(before)) / self._totals(np.ones_like(own))
        return counts, np.maximum(scores, bounds - divergences.sum(axis=1)[items.documents])

    def _expect(self, items: Items, table: RuleTable) -> tuple[Reals, NDArray[np.float64]]:
        table.counts = np.zeros(len(table.weights))
        scores = self._parser.count_rules(items, table)
        return table.counts.reshape(-1, len(self._prior)), scores
