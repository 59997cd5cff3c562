"""What a way of training must provide, and the part that those with chains share."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.front.expanded import ExpandedGrammar
from agdsl.corpus.sources.rows import Source
from agdsl.options import Options
from agdsl.render.progress import Progress
from agdsl.training.chains import Job, Learner
from agdsl.training.cluster import connected, run_on_cluster
from agdsl.training.derivability import screened
from agdsl.training.diagnostics.convergence import Convergence
from agdsl.training.run.checkpoints import ChainStore
from agdsl.training.run.file import SavedRun
from agdsl.training.run.trained import Trained
from agdsl.training.setup import Setup, set_up
from agdsl.training.supervision.known_weight import with_known
from agdsl.training.threads import run_on_threads
from agdsl.training.warm_start import warm_starts

Given = Mapping[str, Any]  # The options that the user gave.


class Trainer(Protocol):
    """It reads the data itself, and leaves any number of states in the store."""

    unused: tuple[str, ...]  # The options that it refuses, since they would change nothing.
    objective: str | None  # What its trace's `log_probability` is, if that is worth a plot.
    draws_samples: bool

    def prepare(
        self, grammar: ExpandedGrammar, data: Source, given: Given, earlier: Trained | None
    ) -> SavedRun:
        """The run before its first step. It writes nothing."""

    def plan(self, options: Options) -> str:
        """The work ahead, in a few words."""

    def train(self, store: ChainStore, progress: Progress, client: Any) -> None:
        """Bring the store's states to the end, from wherever they are."""

    def chosen_spans(self, trained: Trained) -> tuple[NDArray[np.void], int]:
        """The spans of each item's analysis, and the count that stands for certainty."""

    def span_counts(self, trained: Trained) -> tuple[Iterable[NDArray[np.void]], int]:
        """The spans that topics are counted from, and how many samples they are of in all."""

    def assess(self, trained: Trained) -> Convergence: ...

    def summary(self, trained: Trained) -> list[str]: ...


class ChainTrainer:
    """Holds the whole corpus, and sweeps it with one `learner` for each of --chains."""

    learner: type[Learner]

    def settled(self, options: Options) -> Options:
        return options

    def prepare(
        self, grammar: ExpandedGrammar, data: Source, given: Given, earlier: Trained | None
    ) -> SavedRun:
        setup = set_up(grammar, data, given, earlier.setup if earlier else None)
        setup = with_known(screened(replace(setup, options=self.settled(setup.options))))
        if earlier:
            return SavedRun(setup, warm_starts(setup, earlier.setup.binarized, earlier.states))
        return SavedRun(setup, [None] * setup.options.chains)

    def job(self, setup: Setup) -> Job:
        return Job(setup.indexed, setup.corpus.items, setup.options, self.learner)

    def train(self, store: ChainStore, progress: Progress, client: Any) -> None:
        job = self.job(store.run.setup)
        for number, state in enumerate(store.states):
            if state and job.finished(state.trace):
                job.learner(job, number, state)  # No sweep is left to check it.
        with connected(job.options.scheduler if client is None else client) as client:
            if client is None:
                run_on_threads(job, store, progress)
            else:
                run_on_cluster(job, store, progress, client)
