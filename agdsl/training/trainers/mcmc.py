"""Collapsed Metropolis-Hastings, whose chains' samples are pooled."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agdsl.analysis.analyses import Analyses
from agdsl.compiler.back.dirichlet import Reals
from agdsl.compiler.front.expanded import ExpandedGrammar
from agdsl.corpus.corpus import Corpus
from agdsl.corpus.sources.rows import Source
from agdsl.engine.chain import Chain, Snapshot
from agdsl.engine.state.moments import add_moments
from agdsl.engine.state.snapshot import require
from agdsl.engine.state.span import CERTAIN
from agdsl.options import Options
from agdsl.render.progress import Progress
from agdsl.render.progress_bars import counted
from agdsl.threads import Poll, carry_on
from agdsl.training.chains import NO_STATISTICS, ChainState, Job, Learner
from agdsl.training.diagnostics.convergence import Convergence, assess_samples
from agdsl.training.estimation.estimate import is_plain
from agdsl.training.estimation.threshold import is_automatic
from agdsl.training.run.checkpoints import ChainStore
from agdsl.training.run.file import SavedRun
from agdsl.training.run.known_cuts import with_known_cuts
from agdsl.training.run.trained import Trained
from agdsl.training.schedule import kept_sweeps
from agdsl.training.setup import Setup
from agdsl.training.supervision.withholding import HeldOut, reparsed
from agdsl.training.trainers.rounds import halved, run_until_mixed, run_until_stable
from agdsl.training.trainers.trainer import ChainTrainer, Given


class Sampler:
    """In a plain PCFG, its statistics are the sums of `add_moments` over its kept samples."""

    chain_type: type[Chain] = Chain

    def __init__(
        self, job: Job, number: int, state: ChainState | None, poll: Poll = carry_on
    ) -> None:
        self._job, self._number, self._kept = job, number, kept_sweeps(job.options)
        self.held_out = state.held_out if state else HeldOut()
        self.held_out.check(job.items, job.grammar.binarized.symbol_output)
        # It withholds its fold until this sweep ends.
        self._release = (job.options.burn_in or 0) if job.folds.number else 0
        if (state.sweeps if state else 0) < self._release:
            job = replace(job, items=job.folds.items_for(number, job.items))
        self.chain = job.new_chain(self.chain_type, number, state, poll)
        shape = 3, len(job.grammar.rules)
        self._moments = np.zeros(shape) if is_plain(job.grammar.binarized) else NO_STATISTICS
        if state and state.statistics.size:
            require(state.statistics.shape == self._moments.shape, "statistics")
            self._moments = state.statistics.copy()
        if not (state and state.sweeps):
            self.chain.initialise(job.options.init)

    @staticmethod
    def has_converged(objectives: Reals, options: Options) -> bool:
        return False

    def move(self) -> float:
        """Resample everything once. Returns the share of moves that were accepted."""
        return self.chain.sweep()

    def sweep(self, sweep: int) -> tuple[list[float], bytes]:
        chain, job, rows = self.chain, self._job, b""
        acceptance = self.move()
        if self._release // 2 < sweep <= self._release:
            chain.keep_sample()
        if sweep == self._release:
            chain = self.chain = self._released()
        if sweep in self._kept:
            chain.keep_sample()
            if self._moments.size:
                add_moments(chain.state, self._moments)
            if job.sample_rows:
                rows = job.sample_rows(self._number, sweep, chain.spans())
        families = np.array([chain.table_counts(), chain.discount, chain.concentration])
        return [chain.log_probability(), acceptance, *families.T.ravel().tolist()], rows

    def _released(self) -> Chain:
        """The chain with all the known analyses, and no samples kept."""
        chain, job, number = self.chain, self._job, self._number
        counts = chain.span_counts(), chain.kept
        self.held_out = self.held_out.and_counts(job.items, job.folds.scored(number), *counts)
        trees = job.folds.trees_kept(number)
        sample = reparsed(job.grammar, job.items, chain.snapshot(), trees, chain.poll)
        state = ChainState(sample, np.empty((self._release, 0)))
        return job.new_chain(self.chain_type, number, state, chain.poll)

    def state(self) -> tuple[Snapshot, Reals]:
        return self.chain.snapshot(), self._moments.copy()


@dataclass(frozen=True)
class SampleRows:
    """A class, so that it can be sent to a cluster."""

    corpus: Corpus
    labels: Sequence[str]

    def __call__(self, chain: int, sweep: int, spans: NDArray[np.void]) -> bytes:
        sample = Analyses(self.corpus, spans, self.labels, 1)
        return "".join(sample.sample_text(chain, sweep)).encode()


class MetropolisHastings(ChainTrainer):
    learner: type[Learner] = Sampler
    unused: tuple[str, ...] = ("tolerance",)
    objective: str | None = "Log probability"
    draws_samples = True

    def prepare(
        self, grammar: ExpandedGrammar, data: Source, given: Given, earlier: Trained | None
    ) -> SavedRun:
        run = super().prepare(grammar, data, given, earlier)
        return run._replace(setup=halved(run.setup))

    def job(self, setup: Setup) -> Job:
        rows = SampleRows(setup.corpus, setup.binarized.symbol_names)
        job = replace(super().job(setup), folds=setup.folds)
        return replace(job, sample_rows=rows if setup.options.samples else None)

    def plan(self, options: Options) -> str:
        chains = counted(options.chains, "chain")
        if options.converge:
            return f"{chains}, until they converge or make {options.max_sweeps:,} sweeps each"
        longer = f", or {options.max_sweeps:,} if not stable by then" if options.max_sweeps else ""
        return f"{chains} of {counted(options.sweeps, 'sweep')}{longer}"

    def train(self, store: ChainStore, progress: Progress, client: Any) -> None:
        run_round = partial(super().train, store, progress, client)
        if store.run.setup.options.converge:
            run_until_mixed(store, progress, run_round)
        elif store.run.setup.options.stop_when_stable:
            run_until_stable(store, progress, run_round)
        else:
            run_round()

    def chosen_spans(self, trained: Trained) -> tuple[NDArray[np.void], int]:
        counts, samples = self.span_counts(trained)
        decoder, items = trained.decoder()
        certain = CERTAIN if decoder.learned else samples
        return with_known_cuts(trained, decoder.pool(items, counts, samples), certain), certain

    def span_counts(self, trained: Trained) -> tuple[Iterable[NDArray[np.void]], int]:
        return trained.votes()

    def assess(self, trained: Trained) -> Convergence:
        return assess_samples(trained)

    def summary(self, trained: Trained) -> list[str]:
        options, trace = trained.setup.options, trained.trace
        acceptance = np.mean(trace["acceptance"][trace["sweep"] > (options.burn_in or 0)])
        cut = ""
        if is_automatic(trained.setup) and not trained.teaching.levels:
            cut = f" The votes set --threshold to {trained.span_decoder.threshold}."
        return [
            f"Kept {counted(options.chains * len(kept_sweeps(options)), 'sample')};"
            f" {acceptance:.0%} of moves were accepted.{cut}",
        ]
