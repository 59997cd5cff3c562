"""One chain of a run: its sweeps, its trace, its kept samples and its state between sweeps."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.indexed import IndexedGrammar
from agdsl.corpus.items import Items
from agdsl.engine.chain import Chain, Snapshot
from agdsl.engine.parsing import Poll, carry_on
from agdsl.options import Options
from agdsl.store.archive import Arrays
from agdsl.training.pcfg.estimators import ESTIMATORS, NO_STATISTICS, Estimator
from agdsl.training.pcfg.methods import has_converged
from agdsl.training.schedule import kept_sweeps

# A trace has these columns, then each of FAMILY_COLUMNS for every adapted family in turn.
TRACE_COLUMNS = ("seconds", "log_probability", "acceptance")
FAMILY_COLUMNS = ("tables", "discount", "concentration")


@dataclass(frozen=True)
class Job:
    """What every chain of a run shares."""

    grammar: IndexedGrammar
    items: Items
    options: Options
    # From a chain's number, a sweep's and its spans, to that sample's rows of the samples file.
    sample_rows: Callable[[int, int, NDArray[np.void]], bytes] | None = None

    def new_chain(self, number: int, poll: Poll = carry_on) -> Estimator:
        seed, estimator = (self.options.seed, number), ESTIMATORS[self.options.method]
        chain = estimator(self.grammar, self.items, seed, self.options.window, poll)
        chain.perturbed = number > 0
        return chain

    def restored(self, number: int, snapshot: Snapshot) -> Chain:
        """A chain to read or to predict with, whichever method made it."""
        chain = Chain(self.grammar, self.items, (self.options.seed, number), self.options.window)
        chain.restore(snapshot)
        return chain


@dataclass(frozen=True)
class ChainState:
    """All that is needed to go on. Before the first sweep, some items may have no tree yet."""

    snapshot: Snapshot
    trace: NDArray[np.float64]  # One row per sweep made.
    sample_bytes: int = 0  # How much this chain has written for --samples.
    statistics: NDArray[np.float64] = field(default_factory=NO_STATISTICS.copy)  # An Estimator's.

    @property
    def sweeps(self) -> int:
        return len(self.trace)

    @property
    def log_probability(self) -> float:
        return float(self.trace[-1, TRACE_COLUMNS.index("log_probability")])

    def finished(self, options: Options) -> bool:
        return _finished(self.trace, options)

    def to_arrays(self) -> Arrays:
        own = {"trace": self.trace, "sample_bytes": np.array(self.sample_bytes)}
        return self.snapshot._asdict() | own | {"statistics": self.statistics}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any], families: int) -> "ChainState":
        """The snapshot is not checked here: a chain does that when it is restored."""
        trace = arrays["trace"]
        if trace.dtype != np.float64 or trace.shape[1:] != (trace_width(families),):
            raise ValueError("a trace does not fit the grammar")
        snapshot = Snapshot(*(arrays[name] for name in Snapshot._fields))
        statistics = arrays.get("statistics", NO_STATISTICS)
        if statistics.dtype != np.float64 or not ((statistics >= 0) & (statistics < 1e30)).all():
            raise ValueError("a chain's statistics are not counts")
        return cls(snapshot, trace, int(arrays["sample_bytes"]), statistics)


def _finished(trace: NDArray[np.float64], options: Options) -> bool:
    objectives = trace[:, TRACE_COLUMNS.index("log_probability")]
    return len(trace) >= options.sweeps or has_converged(objectives, options)


def trace_width(families: int) -> int:
    return len(TRACE_COLUMNS) + len(FAMILY_COLUMNS) * families


class RunningChain:
    def __init__(
        self,
        job: Job,
        number: int,
        state: ChainState | None,
        poll: Poll = carry_on,
    ) -> None:
        self._origin = time.perf_counter()
        self._job, self._number = job, number
        self._kept = kept_sweeps(job.options)
        self._chain = job.new_chain(number, poll)
        self._trace = np.empty((0, trace_width(len(job.grammar.binarized.family_names))))
        self._sample_bytes = 0
        if state is not None:
            self._chain.restore(state.snapshot)
            self._chain.restore_statistics(state.statistics)
            self._trace, self._sample_bytes = state.trace, state.sample_bytes
        self.sweeps = len(self._trace)
        if self.sweeps:
            self._origin -= self._trace[-1, 0]
        else:
            self._chain.initialise(job.options.init)

    @property
    def finished(self) -> bool:
        return _finished(self._trace[: self.sweeps], self._job.options)

    def sweep(self) -> bytes:
        """Make one sweep, and return its rows of the samples file."""
        chain, rows = self._chain, b""
        acceptance, every = chain.sweep(), self._job.options.type_moves
        if every and (self.sweeps + 1) % every == 0:
            chain.move_types()
        if self.sweeps + 1 in self._kept:
            chain.keep_sample()
            if self._job.sample_rows:
                rows = self._job.sample_rows(self._number, self.sweeps + 1, chain.spans())
                self._sample_bytes += len(rows)
        self._record(acceptance)
        return rows

    def state(self) -> ChainState:
        trace = self._trace[: self.sweeps].copy()
        snapshot, statistics = self._chain.snapshot(), self._chain.statistics.copy()
        return ChainState(snapshot, trace, self._sample_bytes, statistics)

    def _record(self, acceptance: float) -> None:
        if self.sweeps == len(self._trace):
            self._trace = np.resize(self._trace, (2 * self.sweeps + 64, self._trace.shape[1]))
        chain, row = self._chain, self._trace[self.sweeps]
        row[:3] = time.perf_counter() - self._origin, chain.log_probability(), acceptance
        row[3::3], row[4::3], row[5::3] = chain.table_counts(), chain.discount, chain.concentration
        self.sweeps += 1
