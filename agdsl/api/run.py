"""A finished run, which is also the model that it learned."""

import io
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from agdsl.analysis.analyses import Analyses
from agdsl.analysis.row_trees import RowTrees
from agdsl.analysis.scores import Scores
from agdsl.corpus.corpus import Corpus
from agdsl.corpus.known.constraints import without_answers
from agdsl.engine.state.span import CERTAIN
from agdsl.engine.weighted.parser import Spans
from agdsl.errors import ModelError
from agdsl.model.learned import Learned, read_model
from agdsl.model.model import Model
from agdsl.store.archive import interpreting, replacing
from agdsl.store.folder import RunFolder
from agdsl.text import PathLike
from agdsl.training.chains import ChainState
from agdsl.training.diagnostics.stability import span_f_score, span_identities, spread_items
from agdsl.training.estimation.findings import Findings
from agdsl.training.estimation.model import learned_from
from agdsl.training.estimation.pooling import pooled_findings
from agdsl.training.run.file import SavedRun
from agdsl.training.run.respanning import with_spans
from agdsl.training.run.result import TrainingResult
from agdsl.training.setup import Setup

_COMPARED_SYMBOLS = 30_000


class ShippedModel(NamedTuple):
    """A folder's model file, as it was when the run was read."""

    path: Path
    contents: bytes

    @classmethod
    def of(cls, folder: RunFolder) -> "ShippedModel | None":
        return cls(folder.model, contents) if (contents := folder.shipped_model()) else None

    def read(self) -> Learned:
        try:
            return read_model(io.BytesIO(self.contents))
        except ModelError:
            raise ModelError(
                f"{self.path} is damaged; delete it, and the run beside it makes its model anew"
            ) from None


class Run(Model, ABC):
    """What `fit` and `resume` return. Saving it or pickling it keeps the model alone."""

    setup: Setup
    scores: Scores | None  # Against `gold`, if it was given.
    frame: Any  # The data, if it was a data frame.
    model_file: ShippedModel | None = None  # That of a run which was read from its folder.

    @abstractmethod
    def findings(self) -> Findings:
        """All that its model is made of."""

    @abstractmethod
    def training_lines(self) -> list[str]:
        """What the summary says of the training."""

    @abstractmethod
    def text(self, format: str | None = None, separator: str | None = None) -> Iterator[Any]:
        """What `agc run` prints, as blocks of whole lines, or of bytes for Parquet."""

    @property
    @abstractmethod
    def examples(self) -> tuple[Corpus, Spans]:
        """A corpus that has its known items, and the spans that it prints for them."""

    @cached_property
    def missed_examples(self) -> list[int]:
        """Where the labels come from examples, the lines of those that the model gets wrong."""
        if self.setup.grammar.labels is None:
            return []
        corpus, spans = self.examples
        both = self._own_and_parsed(corpus, spans, np.flatnonzero(corpus.known_lines))
        own, parsed = map(span_identities, both)
        differing = np.setxor1d(own, parsed)
        return sorted(set(corpus.known_lines[corpus.items.owners(differing)].tolist()))

    def _own_and_parsed(
        self, corpus: Corpus, own: Spans, items: NDArray[np.intp]
    ) -> tuple[Spans, Spans]:
        """The spans that the run has for these items, and those that its model gives unaided."""
        unaided = without_answers(corpus, np.flatnonzero(corpus.known_lines))
        _, parsed = self.spans_in(unaided, items, jobs=1)
        return own[np.isin(corpus.items.owners(own), items)], parsed

    @cached_property
    def learned(self) -> Learned:  # type: ignore[override]
        """A run that was read keeps the model that it shipped, whichever version made that."""
        setup = self.setup
        shipped = self.model_file.read() if self.model_file else None
        if not shipped or shipped.weighted.rules.symbol_names != setup.binarized.symbol_names:
            return self.learned_anew(setup.options.keep_rare)
        options = replace(shipped.options, decode=setup.options.decode)
        if "threshold" in setup.given:
            options = replace(options, threshold=setup.options.threshold)
        return replace(shipped, options=options)

    def learned_anew(self, keep_rare: bool) -> Learned:
        return learned_from(self.setup, self.findings(), keep_rare)

    def save(self, path: PathLike | IO[bytes], keep_rare: bool | None = None) -> None:
        """Write the model alone. With `keep_rare`, it is made anew under that choice."""
        Model(self.learned if keep_rare is None else self.learned_anew(keep_rare)).save(path)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write the page that `out` calls report.html."""
        with replacing(Path(path)) as file:
            file.write(self.report_html().encode())

    def report_html(self) -> str:
        from agdsl.report.page import report_html

        return report_html(self)


class ExactRun(TrainingResult, Run):
    """A run whose chains held all the data."""

    def findings(self) -> Findings:
        return pooled_findings(self)

    def training_lines(self) -> list[str]:
        return [*self.trainer.summary(self), *str(self.convergence).splitlines()]

    @property
    def shown(self) -> tuple[Analyses, RowTrees]:
        """Those from which the report takes its examples."""
        return self.analyses, self.trees

    @cached_property
    def analyses(self) -> Analyses:
        """For each row of the training data, its analysis."""
        pooled = self.pooled_analyses
        if not self.prints_as_parsed:
            return pooled
        corpus = self.setup.corpus
        unknown = np.flatnonzero(corpus.known_lines == 0)
        parsed, spans = self.spans_in(corpus, unknown, jobs=self.options.jobs)
        others = pooled.spans[~np.isin(corpus.items.owners(pooled.spans), parsed)]
        others["count"] = others["count"].astype(np.int64) * CERTAIN // pooled.samples
        spans = np.append(spans, others)
        spans = spans[np.argsort(spans["start"], kind="stable")]
        return Analyses(corpus, spans, pooled.labels, CERTAIN)

    @cached_property
    def model_agreement(self) -> float | None:
        """The F-score of the model's spans against the run's, on a sample of the items."""
        if not self.grammar.outputs or self.topic_family:
            return None
        corpus = self.setup.corpus
        chosen = np.unique(corpus.rows.items).astype(np.intp)
        chosen = chosen[spread_items(corpus.items.select(chosen), _COMPARED_SYMBOLS)]
        both = self._own_and_parsed(corpus, self.analyses.spans, chosen)
        return span_f_score(*both, self.options.decode != "boundaries")

    @property
    def examples(self) -> tuple[Corpus, Spans]:
        return self.setup.corpus, self.analyses.spans

    def with_spans(self, spans: str) -> "ExactRun":
        """The same run with other outputs. Those that it had keep their analyses."""
        run = ExactRun(*with_spans(self, spans))
        run.frame, outputs = self.frame, run.setup.binarized.symbol_output
        if self.setup.binarized.symbol_output[outputs].all():
            own = self.analyses if self.prints_as_parsed else self.derived_analyses
            kept = own.spans[outputs[own.spans["symbol"]]]
            run.derived_analyses = Analyses(run.setup.corpus, kept, own.labels, own.samples)
        return run


def checked_run(path: str, saved: SavedRun) -> ExactRun:
    """Restoring a chain checks each of its numbers, before any other kernel sees them."""
    items = len(saved.setup.corpus.items)
    with interpreting(path):
        for state in saved.states:
            if not (state and state.sweeps and len(state.snapshot.tree_offsets) == items + 1):
                raise ModelError(f"{path} is the start of a run, not a trained model")
            state.held_out.check(saved.setup.corpus.items, saved.setup.binarized.symbol_output)
        run = ExactRun(saved.setup, cast(list[ChainState], saved.states), saved.scores)
        for number in range(len(run.states)):
            if not run.chain(number).kept and run.trainer.draws_samples:
                raise ValueError("a chain has kept no sample")
        if run.states[run.best_chain].statistics.size:
            _ = run.estimate  # Checks their shape.
        elif not run.trainer.draws_samples:
            raise ValueError("its estimate is missing")
    if saved.analyses is not None:
        run.analyses = saved.analyses
    elif saved.format_version == 2 and run.prints_as_parsed:  # It printed the chains' analyses.
        run.analyses = run.pooled_analyses
    return run
