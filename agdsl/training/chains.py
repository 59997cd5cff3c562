"""One chain of a run: what it learns with, its trace, and its state between sweeps."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.dirichlet import Reals
from agdsl.compiler.back.indexed import IndexedGrammar
from agdsl.corpus.items import Items
from agdsl.engine.chain import Chain, Snapshot
from agdsl.options import Options
from agdsl.store.archive import Arrays
from agdsl.threads import Poll, carry_on
from agdsl.training.schedule import type_move_interval
from agdsl.training.supervision.withholding import Folds, HeldOut

# A trace has these columns, then each of FAMILY_COLUMNS for every adapted family in turn.
TRACE_COLUMNS = ("seconds", "log_probability", "acceptance")
FAMILY_COLUMNS = ("tables", "discount", "concentration")
NO_STATISTICS = np.zeros((0, 0))

SomeChain = TypeVar("SomeChain", bound=Chain)


@dataclass(frozen=True)
class ChainState:
    """All that is needed to go on. Before the first sweep, some items may have no tree yet."""

    snapshot: Snapshot
    trace: NDArray[np.float64]  # One row per sweep made.
    sample_bytes: int = 0  # How much this chain has written for --samples.
    statistics: NDArray[np.float64] = field(default_factory=NO_STATISTICS.copy)  # See its Learner.
    held_out: HeldOut = HeldOut()

    @property
    def sweeps(self) -> int:
        return len(self.trace)

    @property
    def log_probability(self) -> float:
        return float(objectives_of(self.trace)[-1])

    def to_arrays(self) -> Arrays:
        own = {"trace": self.trace, "sample_bytes": np.array(self.sample_bytes)}
        own |= {"held_out_items": self.held_out.items, "held_out_spans": self.held_out.spans}
        return self.snapshot._asdict() | own | {"statistics": self.statistics}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any], families: int) -> "ChainState":
        """The snapshot is not checked here: a chain does that when it is restored."""
        trace = arrays["trace"]
        if trace.dtype != np.float64 or trace.shape[1:] != (trace_width(families),):
            raise ValueError("a trace does not fit the grammar")
        snapshot = Snapshot(*(arrays[n] for n in Snapshot._fields if n in arrays or n != "priors"))
        statistics = arrays.get("statistics", NO_STATISTICS)
        if statistics.dtype != np.float64 or not ((statistics >= 0) & (statistics < 1e30)).all():
            raise ValueError("a chain's statistics are not counts")
        held_out = HeldOut()
        if "held_out_items" in arrays:
            held_out = HeldOut(arrays["held_out_items"], arrays["held_out_spans"])
        return cls(snapshot, trace, int(arrays["sample_bytes"]), statistics, held_out)


def objectives_of(trace: Reals) -> Reals:
    return trace[:, TRACE_COLUMNS.index("log_probability")]


def trace_width(families: int) -> int:
    return len(TRACE_COLUMNS) + len(FAMILY_COLUMNS) * families


class Learner(Protocol):
    """One Markov chain, or one restart of an optimiser."""

    def __init__(
        self, job: "Job", number: int, state: ChainState | None, poll: Poll = carry_on
    ) -> None: ...

    @staticmethod
    def has_converged(objectives: Reals, options: Options) -> bool:
        """Whether more sweeps would change nothing, given the objective after each so far."""

    def sweep(self, sweep: int) -> tuple[list[float], bytes]:
        """Returns its row of the trace, less the seconds, and its rows of the samples file."""

    def state(self) -> tuple[Snapshot, Reals]:
        """Its trees and tables, and its statistics: rows of reals with a column for each rule."""


@dataclass(frozen=True)
class Job:
    """What every chain of a run shares."""

    grammar: IndexedGrammar
    items: Items
    options: Options
    learner: type[Learner]
    # From a chain's number, a sweep's and its spans, to that sample's rows of the samples file.
    sample_rows: Callable[[int, int, NDArray[np.void]], bytes] | None = None
    folds: Folds = Folds()

    def new_chain(
        self, kind: type[SomeChain], number: int, state: ChainState | None, poll: Poll
    ) -> SomeChain:
        chain = kind(
            self.grammar,
            self.items,
            (self.options.seed, number),
            self.options.window,
            poll,
            type_moves=type_move_interval(self.options),
        )
        if self.options.learn_priors and self.options.method == "mh":
            chain.learn_priors()
        if state:
            chain.restore(state.snapshot, state.sweeps)
        return chain

    def finished(self, trace: Reals) -> bool:
        converged = self.learner.has_converged(objectives_of(trace), self.options)
        return converged or len(trace) >= self.options.sweeps

    def unfinished(self, state: ChainState | None) -> bool:
        return state is None or not self.finished(state.trace)


class RunningChain:
    def __init__(
        self, job: Job, number: int, state: ChainState | None, poll: Poll = carry_on
    ) -> None:
        self._origin = time.perf_counter()
        self._job, self._learner = job, job.learner(job, number, state, poll)
        width = trace_width(len(job.grammar.binarized.family_names))
        self._trace = state.trace if state else np.empty((0, width))
        self._sample_bytes = state.sample_bytes if state else 0
        self.sweeps = len(self._trace)
        if self.sweeps:
            self._origin -= self._trace[-1, 0]

    @property
    def finished(self) -> bool:
        return self._job.finished(self._trace[: self.sweeps])

    def sweep(self) -> bytes:
        """Make one sweep, and return its rows of the samples file."""
        figures, rows = self._learner.sweep(self.sweeps + 1)
        if self.sweeps == len(self._trace):
            self._trace = np.resize(self._trace, (2 * self.sweeps + 64, self._trace.shape[1]))
        self._trace[self.sweeps] = time.perf_counter() - self._origin, *figures
        self.sweeps += 1
        self._sample_bytes += len(rows)
        return rows

    def state(self) -> ChainState:
        snapshot, statistics = self._learner.state()
        trace = self._trace[: self.sweeps].copy()
        held_out = getattr(self._learner, "held_out", HeldOut())
        return ChainState(snapshot, trace, self._sample_bytes, statistics, held_out)
