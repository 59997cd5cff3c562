"""The course of a run, new or resumed: screen, sample, decode, score and write."""

import shlex
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from agdsl.analysis.analyses import Analyses
from agdsl.analysis.scores import Gold
from agdsl.corpus.corpus import Corpus
from agdsl.engine.chain import InvalidSnapshot, Underivable
from agdsl.errors import ModelError, printable
from agdsl.render.progress import Progress, announcing_compilation
from agdsl.render.progress_bars import counted, skipped_warning
from agdsl.training.chains import ChainState, Job
from agdsl.training.checkpoints import ChainStore
from agdsl.training.cluster import connected, run_on_cluster
from agdsl.training.derivability import screened, unmet_spans
from agdsl.training.pcfg.methods import is_iterative, is_sampling
from agdsl.training.result import TrainingResult
from agdsl.training.setup import Setup
from agdsl.training.threads import run_on_threads
from agdsl.training.warm_start import other_grammar

Finished = TypeVar("Finished")


@dataclass(frozen=True)
class SampleRows:
    """A class, so that it can be sent to a cluster."""

    corpus: Corpus
    labels: Sequence[str]

    def __call__(self, chain: int, sweep: int, spans: NDArray[np.void]) -> bytes:
        sample = Analyses(self.corpus, spans, self.labels, 1)
        return "".join(sample.sample_text(chain, sweep)).encode()


@dataclass(frozen=True)
class Training:
    setup: Setup
    store: ChainStore
    progress: Progress
    folder: Path | None  # Locked, and begun.
    samples: Path | None
    gold: Gold | None
    client: Any

    def complete(self, finish: Callable[[TrainingResult], Finished]) -> Finished:
        try:
            with announcing_compilation(self.progress.note), ExitStack() as stack:
                if self.samples and not self.store.samples:
                    self.store.samples = stack.enter_context(_scratch_folder(self.samples))
                return finish(self._result(self._sample()))
        except KeyboardInterrupt:
            self.progress.warn(f"Interrupted. {self._kept()}")
            raise
        except Exception as error:
            if self.folder and any(self.store.sweeps()):
                error.add_note(self._kept())
            raise

    def _sample(self) -> Setup:
        setup, store, progress = screened(self.setup), self.store, self.progress
        if setup.skipped:
            progress.warn(skipped_warning(setup.skipped))
        progress.note(plan(setup, sum(store.sweeps())))
        rows = SampleRows(setup.corpus, setup.binarized.symbol_names) if self.samples else None
        job = Job(setup.indexed, setup.corpus.items, setup.options, rows)
        try:
            for number, state in enumerate(store.states):
                if state and state.finished(setup.options):
                    job.restored(number, state.snapshot)  # No sweep is left to check it.
            if self.client is not None:
                run_on_cluster(job, store, progress, self.client)
            elif setup.options.scheduler:
                with connected(setup.options.scheduler) as client:
                    run_on_cluster(job, store, progress, client)
            else:
                run_on_threads(job, store, progress)
        except Underivable as error:
            raise unmet_spans(setup.corpus, error.item) from None
        except InvalidSnapshot as error:
            if self.folder and any(store.sweeps()):
                raise ModelError(f"{self.folder}: a chain is damaged: {error}") from None
            raise other_grammar(setup, error) from None
        finally:
            store.closed = True
            progress.close()
        return setup

    def _result(self, setup: Setup) -> TrainingResult:
        model = TrainingResult(setup, cast(list[ChainState], self.store.states))
        if self.samples:
            self.store.join_samples(self.samples)
        if self.gold:
            model.scores = self.gold.score(model.analyses)
        return model

    def _kept(self) -> str:
        if not self.folder:
            return "Nothing was kept; with --out DIR, a run can be resumed."
        options, path = self.setup.options, shlex.quote(str(self.folder))
        return (
            f"{sum(self.store.sweeps()):,} of {options.chains * options.sweeps:,} sweeps are kept;"
            f" go on with `agc resume {path}`."
        )


def plan(setup: Setup, done: int) -> str:
    items, options = setup.corpus.items, setup.options
    work = f"{counted(options.chains, 'chain')} of {counted(options.sweeps, 'sweep')}"
    if is_iterative(options):
        work = f"{options.method}, {work.replace(' of ', ' of at most ')}"
    work += f", {counted(done, 'sweep')} made already" if done else ""
    if not is_sampling(options) and not is_iterative(options):
        work = "counting the trees' rules" if options.trees else "best parses, with no training"
    return printable(
        f"{setup.grammar.name} on {setup.corpus.name}: {counted(len(items), 'item')},"
        f" {counted(len(items.symbols), 'symbol')}; {work}"
    )


@contextmanager
def _scratch_folder(samples: Path) -> Iterator[Path]:
    """Beside the samples file if it is one, since the temporary folder may be small."""
    beside = samples.resolve().parent if samples.is_file() or not samples.exists() else None
    with tempfile.TemporaryDirectory(prefix=".samples-", dir=beside) as folder:
        yield Path(folder)
