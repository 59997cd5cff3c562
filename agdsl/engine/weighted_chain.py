"""A chain whose trees come from given rule weights, in a grammar with no adaptors."""

from collections.abc import Sequence

import numpy as np

from agdsl.compiler.back.indexed import IndexedGrammar
from agdsl.compiler.back.roles import with_roles
from agdsl.corpus.distinct import distinct_items
from agdsl.corpus.items import Items
from agdsl.corpus.ragged import offsets_of, ranges
from agdsl.engine.chain import Chain
from agdsl.engine.weighted.parser import Reals, Spans, WeightedParser, rule_table
from agdsl.threads import Poll, carry_on


class WeightedChain(Chain):
    """Weights and counts are per slot: the shared rules, then each document's copy of the others.

    Equal items share one chart.
    """

    def __init__(
        self,
        indexed: IndexedGrammar,
        items: Items,
        seed: int | Sequence[int] = 0,
        window: int | None = None,
        poll: Poll = carry_on,
        type_moves: int = 0,
    ) -> None:
        super().__init__(indexed, items, seed, window, poll, type_moves=type_moves)
        self._shared_rules = int(np.count_nonzero(indexed.rules["per_document"] == 0))
        self._distinct = distinct_items(items, by_document=self._shared_rules < len(indexed.rules))
        self._copies = np.bincount(self._distinct.numbers)
        self._parser = WeightedParser(with_roles(indexed, items.known), poll=poll)

    def weigh(self, weights: Reals, log_weights: Reals) -> None:
        """No weight may pass 1. The logs serve where probabilities underflow."""
        own = self._shared_rules
        self._shared = rule_table(weights[:own], log_weights[:own])
        self._documents = rule_table(weights[own:], log_weights[own:])
        self._parser.weigh(self._shared)

    def expected_counts(self) -> tuple[Reals, Reals]:
        """Each slot's expected count over all items, and the items' scores."""
        counts = np.zeros(self._shared_rules + len(self._documents.weights))
        self._shared.counts, self._documents.counts = np.split(counts, [self._shared_rules])
        scores = self._parser.count_rules(self._distinct.items, self._documents, self._copies)
        return counts, scores[self._distinct.numbers]

    def best_spans(self) -> Spans:
        """The output spans of the most probable trees, with their probabilities."""
        return self._parser.best_trees(self.items, self._documents, probabilities=True).spans

    def reparse(self, best: bool) -> Reals:
        """Give each item a tree, the best or a draw, unless one has none. Returns the scores.

        With `best` they are those of the trees, and no random number is used up.
        """
        items, _, numbers = self._distinct
        if best:
            nodes, offsets, _, scores = self._parser.best_trees(items, self._documents)
            trees = numbers
        else:
            drawn = self._parser.draw_trees(items, self._documents, self._copies, self.state.random)
            nodes, scores = drawn.nodes, drawn.scores
            is_root = self.indexed.rules["symbol"][nodes["choice"]] == self.indexed.binarized.start
            lengths = np.repeat(np.diff(items.offsets), np.diff(drawn.offsets))
            offsets = np.append(np.flatnonzero(is_root & (nodes["length"] == lengths)), len(nodes))
            trees = np.argsort(np.argsort(numbers, kind="stable"))
        if scores.min(initial=0) > -np.inf:
            sizes = np.diff(offsets)[trees]
            self.replace_trees(nodes.take(ranges(offsets[trees], sizes)), offsets_of(sizes))
        return scores[numbers]
