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
        counts, width = counts * self._learned, self._distribution.max() + 1
        slots = np.arange(len(counts))[:, None] * width + self._distribution
        totals = np.bincount(slots.ravel(), counts.ravel(), len(counts) * width)[slots]
        return rule_table((self._prior + counts) / (self._prior_total + totals))

    def inferred(self, items: Items, trained: Reals) -> RuleTable:
        """Expectation maximisation over each document's own rules, for a fixed number of steps."""
        counts = trained
        for _ in range(ITERATIONS if self._learned.any() else 0):
            counts = trained + self._expect(items, counts)[0]
        return self.weights(counts)

    def scores(self, items: Items, trained: Reals) -> Reals:
        """Each item's, given the expected counts of its document's earlier items."""
        by_document = np.argsort(items.documents, kind="stable")
        documents = items.documents[by_document]
        turns = np.arange(len(items)) - documents.searchsorted(documents)
        if not turns.any():
            return self._parser.scores(items, self.weights(trained))
        scores, counts = np.zeros(len(items)), trained.copy()
        by_turn = by_document[np.argsort(turns, kind="stable")]
        for chosen in np.split(by_turn, np.cumsum(np.bincount(turns))[:-1]):
            own = items.documents[chosen]
            turn = items.select(chosen, np.arange(len(chosen)))
            expected, scores[chosen] = self._expect(turn, counts[own])
            counts[own] += expected
        return scores

    def _expect(self, items: Items, counts: Reals) -> tuple[Reals, NDArray[np.float64]]:
        table = self.weights(counts)
        table.counts = np.zeros(counts.size)
        scores = self._parser.count_rules(items, table)
        return table.counts.reshape(counts.shape), scores
