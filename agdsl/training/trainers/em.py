"""Expectation maximisation and variational Bayes. Each of --chains is a restart."""

from dataclasses import replace

import numpy as np

from agdsl.compiler.back.dirichlet import Reals
from agdsl.engine.chain import Snapshot
from agdsl.options import Options
from agdsl.render.progress_bars import counted
from agdsl.threads import Poll, carry_on
from agdsl.training.chains import ChainState, Job, objectives_of
from agdsl.training.diagnostics.convergence import Convergence, more_sweeps, unsampled
from agdsl.training.run.trained import Trained
from agdsl.training.trainers.best_trees import (
    SAMPLING_OPTIONS,
    Estimator,
    Untrained,
    random_of,
    total,
)

_SAME_OPTIMUM = 1e-5  # A share of the objective.


class InsideOutside(Estimator):
    """Its counts are the expected ones that its estimate comes from.

    A sweep is an M step and then an E step, so it reports the likelihood of that same estimate.
    """

    def __init__(
        self, job: Job, number: int, state: ChainState | None, poll: Poll = carry_on
    ) -> None:
        super().__init__(job, number, state, poll)
        self._next_counts: Reals | None = None
        if not (state and state.sweeps):
            # The weights, and the counts of any earlier run's trees.
            logs = np.log(self.distributions.mean(self.counts))
            if number > 0:
                noise = random_of(self.parser).normal(size=len(logs))
                logs = self.distributions.normalised_logs(logs + noise)
            self.parser.weigh(np.exp(logs), logs)
            self._next_counts, _ = self.parser.expected_counts()

    @staticmethod
    def has_converged(objectives: Reals, options: Options) -> bool:
        if len(objectives) < 2:
            return False
        before, last = objectives[-2:]
        return bool(abs(last - before) < options.tolerance * (abs(last) + 1))

    def probabilities(self) -> Reals:
        return self.distributions.relative_frequency(self.counts)

    def maximise(self) -> float:
        """Set the next E step's weights. Returns what the objective lacks of their likelihood."""
        self.use_estimate()
        return 0.0

    def sweep(self, sweep: int) -> tuple[list[float], bytes]:
        if self._next_counts is None:  # It has just been restored.
            self.maximise()
            self._next_counts, _ = self.parser.expected_counts()
        self.counts = self._next_counts
        penalty = self.maximise()
        self._next_counts, scores = self.parser.expected_counts()
        return [total(scores) - penalty, 1.0], b""

    def state(self) -> tuple[Snapshot, Reals]:
        self.use_estimate()
        self.parser.reparse(best=True)
        return super().state()


class MeanField(InsideOutside):
    def probabilities(self) -> Reals:
        return self.distributions.mean(self.counts)

    def maximise(self) -> float:
        logs, divergence = self.distributions.variational(self.counts)
        self.parser.weigh(np.exp(logs), logs)
        return divergence


class ExpectationMaximisation(Untrained):
    learner = InsideOutside
    unused: tuple[str, ...] = SAMPLING_OPTIONS
    objective: str | None = "Log likelihood"

    def settled(self, options: Options) -> Options:
        return replace(options, burn_in=0, thin=1)

    def plan(self, options: Options) -> str:
        chains, sweeps = counted(options.chains, "chain"), counted(options.sweeps, "sweep")
        return f"{options.method}, {chains} of at most {sweeps}"

    def assess(self, trained: Trained) -> Convergence:
        options, states, best = trained.setup.options, trained.states, trained.best_chain
        state, sweeps = states[best], counted(states[best].sweeps, "sweep")
        if not self.learner.has_converged(objectives_of(state.trace), options):
            figures = f"Kept chain {best}, which had not converged after {sweeps}."
            advice = f"The estimate was still improving; try --sweeps {more_sweeps(options)}."
            return unsampled("rising", figures, advice)
        least = state.log_probability - _SAME_OPTIMUM * (abs(state.log_probability) + 1)
        reached = sum(each.log_probability >= least for each in states)
        advice = f"{reached:,} of {len(states):,} chains reached this optimum."
        if reached == 1:
            advice = "No other chain reached this optimum, so more --chains may find a better one."
        return unsampled("converged", f"Kept chain {best}, which converged in {sweeps}.", advice)

    def summary(self, trained: Trained) -> list[str]:
        return [f"{self.objective}: {trained.last_objectives(decimals=4)}"]


class VariationalBayes(ExpectationMaximisation):
    learner = MeanField
    objective: str | None = "Lower bound on the log evidence"
