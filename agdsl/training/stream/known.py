"""Known analyses in a stream. An exact run on the sample weighs them and fits the decoder."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agdsl.analysis.analyses import Analyses
from agdsl.analysis.learned_decoder.level import Level
from agdsl.corpus.corpus import Corpus
from agdsl.corpus.ragged import ranges
from agdsl.engine.state.span import CERTAIN
from agdsl.engine.weighted.parser import Spans
from agdsl.render.progress import Progress
from agdsl.training.derivability import screened
from agdsl.training.driver import train
from agdsl.training.estimation.entries import run_keys
from agdsl.training.run.checkpoints import ChainStore
from agdsl.training.run.file import SavedRun
from agdsl.training.run.result import TrainingResult
from agdsl.training.setup import Setup
from agdsl.training.supervision.known_weight import with_known
from agdsl.training.supervision.teaching import spans_of
from agdsl.training.supervision.withholding import HeldOut

_SHORTER, _FEWEST_SWEEPS = 2, 2


@dataclass(frozen=True)
class Taught:
    """What the known analyses add to a stream's model and to its last pass."""

    known: Corpus  # The known items alone.
    spans: Spans  # Their analyses.
    decoder: tuple[Level, ...]
    held_out: HeldOut  # What the sample's chains made of them unaided.

    @cached_property
    def _keys(self) -> tuple[NDArray[np.uint64], NDArray[np.intp]]:
        return np.unique(_spellings(self.known), return_index=True)

    def imposed(self, analyses: Analyses) -> Analyses:
        """With the known analysis of each item that has one."""
        corpus, (keys, numbers) = analyses.corpus, self._keys
        own, offsets = _spellings(corpus), corpus.items.offsets
        places = keys.searchsorted(own) % len(keys)
        is_known = keys[places] == own
        items, matches = np.flatnonzero(is_known), numbers[places[is_known]]
        starts = self.known.items.offsets
        first, end = (self.spans["start"].searchsorted(starts[matches + step]) for step in (0, 1))
        added = self.spans[ranges(first, end - first)]
        for edge in ("start", "end"):
            added[edge] += (offsets[items] - starts[matches]).repeat(end - first)
        owners = corpus.items.owners(analyses.spans)
        spans = np.append(analyses.spans[~is_known[owners]], added)
        lines = np.where(is_known, self.known.known_lines[numbers[places]], 0).astype(np.int32)
        spans = spans[np.argsort(spans["start"], kind="stable")]
        corpus = replace(corpus, known_lines=lines, known_marks=self.known.known_marks)
        return Analyses(corpus, spans, analyses.labels, CERTAIN)


def known_items(corpus: Corpus) -> Corpus | None:
    known = corpus.known_lines > 0
    return corpus.without(np.flatnonzero(~known)) if known.any() else None


def teach(setup: Setup, progress: Progress, client: Any) -> tuple[Setup, Taught]:
    """The setup gains the copies that give the known items their weight."""
    options = setup.options
    sweeps = max(_FEWEST_SWEEPS, options.sweeps // (1 if "sweeps" in setup.given else _SHORTER))
    exact = replace(options, method="mh", sweeps=sweeps, burn_in=sweeps // 2)
    sample = with_known(screened(replace(setup, options=exact)))
    store = ChainStore(SavedRun(sample, [None] * options.chains), None, None)
    result, corpus = TrainingResult(sample, train(store, progress, client)), sample.corpus
    spans = spans_of(
        corpus.items.offsets, np.flatnonzero(corpus.known_lines), result.analyses.spans
    )
    spans["count"] = spans["count"].astype(np.int64) * CERTAIN // result.analyses.samples
    known, decoder = known_items(corpus), result.teaching.levels
    assert known is not None
    options = replace(options, known_weight=sample.options.known_weight)
    setup = replace(setup, binarized=sample.binarized, corpus=corpus, options=options)
    return setup, Taught(known, spans, decoder, result.teaching.held_out)


def _spellings(corpus: Corpus) -> NDArray[np.uint64]:
    """A hash of each item, in any vocabulary. It holds only in this process."""
    names = np.fromiter(map(hash, (*corpus.vocabulary, *corpus.unseen)), np.int64) & 0x7FFFFFFF
    return run_keys(names.astype(np.int32)[corpus.items.symbols], np.diff(corpus.items.offsets))
