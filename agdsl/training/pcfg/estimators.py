"""Each estimator is a chain, so that it is run, checkpointed and resumed as any other is."""

from functools import cached_property

import numpy as np

from agdsl.compiler.back.binarized import BinarizedGrammar
from agdsl.compiler.back.dirichlet import Distributions, Reals, log_of
from agdsl.engine.chain import Chain, Snapshot, Underivable
from agdsl.engine.state.building import document_count
from agdsl.engine.state.moments import add_moments
from agdsl.engine.state.snapshot import require
from agdsl.engine.weighted import WeightedChain

NO_STATISTICS = np.zeros((0, 0))
SPAN_SCALE = 10**9  # A span's probability is kept as a count out of this many.


class Estimator(Chain):
    """The collapsed sampler. The others change its sweep.

    `statistics` are what a snapshot lacks: rows of reals, with a column for each slot. A sampler's
    are the sums of `add_moments` over its kept samples, if its grammar is a plain PCFG.
    """

    statistics = NO_STATISTICS
    statistic_rows = 3
    perturbed = False  # Whether it starts away from the grammar's weights.

    @cached_property
    def distributions(self) -> Distributions:
        return Distributions(self.indexed.binarized, document_count(self.state.text))

    def restore_statistics(self, statistics: Reals) -> None:
        if statistics.size:
            shape = self.statistic_rows, len(self.distributions.rules)
            require(statistics.shape == shape, "statistics")
            self.statistics = statistics.copy()

    def tree_counts(self) -> Reals:
        return self.state.rule_counts[: len(self.distributions.rules)].astype(np.float64)

    def random(self) -> np.random.Generator:
        """A generator that depends only on what a snapshot holds."""
        return np.random.default_rng(self.state.random.state % 2**64)

    def keep_sample(self) -> None:
        super().keep_sample()
        if is_plain(self.indexed.binarized):
            if not self.statistics.size:
                self.statistics = np.zeros((self.statistic_rows, len(self.indexed.rules)))
            add_moments(self.state, self.statistics)


def is_plain(grammar: BinarizedGrammar) -> bool:
    return not grammar.family_names and not grammar.symbol_per_document.any()


class Gibbs(Estimator, WeightedChain):
    """Draws the rule probabilities given the trees, and then every tree given them."""

    def sweep(self) -> float:
        logs = self.distributions.log_draw(self.tree_counts(), self.random())
        self.weigh(np.exp(logs), logs)
        self.reparse(best=False)
        return 1.0


def best_spans(chain: WeightedChain) -> np.ndarray:
    """The output spans of the chain's trees, with their posterior probabilities as counts."""
    spans = chain.spans()
    spans["count"] = np.maximum(1, np.rint(chain.span_probabilities(spans) * SPAN_SCALE))
    return spans


class Untrained(Estimator, WeightedChain):
    """Finds the best trees under the grammar's own weights. Its statistics are their counts."""

    statistic_rows = 1
    _objective = 0.0

    def initialise(self, init: str) -> None:
        """There is nothing to learn."""

    def sweep(self) -> float:
        self._use(self.distributions.prior_mean)
        self._objective = _total(self.reparse(best=True))
        self.statistics = self.tree_counts()[None]
        return 1.0

    def _use(self, probabilities: Reals) -> None:
        self.weigh(probabilities, log_of(probabilities))

    def log_probability(self) -> float:
        return self._objective

    def keep_sample(self) -> None:
        """There are no samples."""

    def snapshot(self) -> Snapshot:
        spans = best_spans(self)
        return super().snapshot()._replace(span_counts=spans, kept=np.array([SPAN_SCALE]))


def _total(scores: Reals) -> float:
    for item in np.flatnonzero(scores == -np.inf)[:1]:
        raise Underivable(int(item))  # Its known edges rule out every tree.
    return float(scores.sum())


class InsideOutside(Untrained):
    """Expectation maximisation. Its statistics are the counts that its estimate comes from.

    A sweep is an M step and then an E step, so it reports the likelihood of that same estimate.
    """

    _next_counts: Reals | None = None

    def initialise(self, init: str) -> None:
        """Start from the weights, and the counts of any earlier model's trees."""
        logs = np.log(self.distributions.mean(self.tree_counts()))
        if self.perturbed:
            logs = self.distributions.normalised_logs(logs + self.random().normal(size=len(logs)))
        self.weigh(np.exp(logs), logs)
        self._next_counts = self._expect(0.0)

    def sweep(self) -> float:
        if self._next_counts is None:  # It has just been restored.
            require(self.statistics.size, "statistics")
            self._next_counts = self._expect(self._maximise())
        self.statistics = self._next_counts[None]
        self._next_counts = self._expect(self._maximise())
        return 1.0

    def _expect(self, penalty: float) -> Reals:
        counts, scores = self.expected_counts()
        self._objective = _total(scores) - penalty
        return counts

    def _maximise(self) -> float:
        """Set the next E step's weights. Returns what the objective lacks of their likelihood."""
        self._use(self._probabilities())
        return 0.0

    def _probabilities(self) -> Reals:
        return self.distributions.relative_frequency(self.statistics[0])

    def snapshot(self) -> Snapshot:
        """Its trees are the most probable ones under the estimate."""
        self._use(self._probabilities())
        self.reparse(best=True)
        return super().snapshot()


class VariationalBayes(InsideOutside):
    """Mean-field variational Bayes. Its objective is the lower bound on the log evidence."""

    def _maximise(self) -> float:
        logs, divergence = self.distributions.variational(self.statistics[0])
        self.weigh(np.exp(logs), logs)
        return divergence

    def _probabilities(self) -> Reals:
        return self.distributions.mean(self.statistics[0])


ESTIMATORS: dict[str, type[Estimator]] = {
    "mh": Estimator,
    "gibbs": Gibbs,
    "em": InsideOutside,
    "vb": VariationalBayes,
    "none": Untrained,
}
