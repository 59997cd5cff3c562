"""One estimate of the rule probabilities, and each item's most probable tree under it."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.dirichlet import Distributions, Reals, log_of
from agdsl.engine.chain import Chain, Snapshot, Underivable
from agdsl.engine.state.building import document_count
from agdsl.engine.state.snapshot import require
from agdsl.engine.state.span import CERTAIN
from agdsl.engine.weighted_chain import WeightedChain
from agdsl.options import Options
from agdsl.threads import Poll, carry_on
from agdsl.training.chains import ChainState, Job
from agdsl.training.diagnostics.convergence import Convergence, unsampled
from agdsl.training.run.trained import Trained
from agdsl.training.trainers.trainer import ChainTrainer

SAMPLING_OPTIONS = (
    *("burn_in", "thin", "init", "window", "type_moves", "learn_priors"),
    *("converge", "max_sweeps", "stop_when_stable", "auto_threshold"),
    *("known", "samples", "threshold", "decode"),
)


def distributions_of(chain: Chain) -> Distributions:
    return Distributions(chain.indexed.binarized, document_count(chain.state.text))


def tree_counts(chain: Chain, distributions: Distributions) -> Reals:
    return chain.state.rule_counts[: len(distributions.rules)].astype(np.float64)


def random_of(chain: Chain) -> np.random.Generator:
    """A generator that depends only on what a snapshot holds."""
    return np.random.default_rng(chain.state.random.state % 2**64)


def total(scores: Reals) -> float:
    for item in np.flatnonzero(scores == -np.inf)[:1]:
        raise Underivable(int(item))  # Its known edges rule out every tree.
    return float(scores.sum())


class Estimator:
    """It keeps the grammar's own weights. Its statistics are a count for each rule's slot."""

    def __init__(
        self, job: Job, number: int, state: ChainState | None, poll: Poll = carry_on
    ) -> None:
        self.parser = job.new_chain(WeightedChain, number, state, poll)
        self.distributions = distributions_of(self.parser)
        self.counts = tree_counts(self.parser, self.distributions)
        if state and state.sweeps:
            require(state.statistics.shape == (1, len(self.counts)), "statistics")
            self.counts = state.statistics[0]

    @staticmethod
    def has_converged(objectives: Reals, options: Options) -> bool:
        return len(objectives) > 0

    def probabilities(self) -> Reals:
        return self.distributions.prior_mean

    def use_estimate(self) -> None:
        probabilities = self.probabilities()
        self.parser.weigh(probabilities, log_of(probabilities))

    def sweep(self, sweep: int) -> tuple[list[float], bytes]:
        self.use_estimate()
        log_probability = total(self.parser.reparse(best=True))
        self.counts = tree_counts(self.parser, self.distributions)
        return [log_probability, 1.0], b""

    def state(self) -> tuple[Snapshot, Reals]:
        return self.parser.snapshot(), self.counts[None]


class Untrained(ChainTrainer):
    learner: type[Estimator] = Estimator
    unused: tuple[str, ...] = (
        *SAMPLING_OPTIONS,
        *("sweeps", "budget", "min_sweeps", "chains", "tolerance", "from_"),
    )
    objective: str | None = None
    draws_samples = False

    def settled(self, options: Options) -> Options:
        return replace(options, chains=1, sweeps=1, burn_in=0, thin=1)

    def plan(self, options: Options) -> str:
        return "best parses, with no training"

    def chosen_spans(self, trained: Trained) -> tuple[NDArray[np.void], int]:
        best = trained.best_chain
        estimator = self.learner(self.job(trained.setup), best, trained.states[best])
        estimator.use_estimate()
        return estimator.parser.best_spans(), CERTAIN

    def span_counts(self, trained: Trained) -> tuple[Iterable[NDArray[np.void]], int]:
        return [trained.chain(trained.best_chain).spans()], 1

    def assess(self, trained: Trained) -> Convergence:
        return unsampled("exact", "", "")

    def summary(self, trained: Trained) -> list[str]:
        return [f"Log probability of the trees: {trained.last_objectives(decimals=4)}"]
