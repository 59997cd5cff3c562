"""A finished run of `--method stream`. Its analyses come from one more pass over the data."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, NoReturn, TypeVar

import numpy as np

from agdsl.analysis.analyses import Analyses
from agdsl.analysis.labelled_table import LabelledTable
from agdsl.analysis.row_trees import RowTrees
from agdsl.analysis.topics import require_topics
from agdsl.api.run import Run
from agdsl.corpus.corpus import Corpus
from agdsl.corpus.reading import Reader
from agdsl.corpus.sources import HeldRows, RowBlock, merged
from agdsl.errors import ModelError
from agdsl.model.model import Model
from agdsl.model.respanning import with_spans
from agdsl.options import TABLE_FORMATS, Options, check_options, usable_cores
from agdsl.render.progress_bars import Problems, counted, skipped_warning
from agdsl.render.tables import Table
from agdsl.report.summary import with_findings
from agdsl.training.estimation.findings import Findings
from agdsl.training.estimation.model import learned_from
from agdsl.training.estimation.privacy import shared
from agdsl.training.stream.files import SavedStream
from agdsl.training.stream.findings import streamed_findings
from agdsl.training.stream.rounds import TRACE_COLUMNS
from agdsl.training.threads import in_order

Result = TypeVar("Result")


class StreamedRun(Run):
    """What `fit` returns for a stream. `text` keeps memory flat; `analyses` holds all the rows."""

    stability = None  # It has no chains to compare.

    def __init__(self, stream: SavedStream, spans: str | None = None) -> None:
        """`spans` are other outputs for its analyses than those that it was trained with."""
        self._spans = spans
        self.frame = None
        self.stream, self.setup, self.scores = stream, stream.plan.setup, stream.scores

    def __repr__(self) -> str:
        return f"<StreamedRun of {self.setup.grammar.name} on {self.setup.corpus.name}>"

    @property
    def options(self) -> Options:
        return self.setup.options

    def findings(self) -> Findings:
        return streamed_findings(self.stream)

    def with_spans(self, spans: str) -> "StreamedRun":
        """The same run with other outputs."""
        return StreamedRun(self.stream, spans)

    def text(self, format: str | None = None, separator: str | None = None) -> Iterator[Any]:
        """What `agc run` prints, as blocks of whole lines, or of bytes for Parquet."""
        options = replace(self.options, **check_options({"format": format, "separator": separator}))
        format = options.format or self._own.grammar.usual_format
        if format in TABLE_FORMATS:
            return self._labelled_table().printed(format)

        def printed(chunk: Corpus) -> tuple[Corpus, str]:
            if format == "trees":
                trees = self._trees(chunk)
                return trees.corpus, "".join(trees.text())
            analyses = self._analyses(chunk)
            return analyses.corpus, "".join(analyses.text(format, options.separator))

        return self._last_pass(printed)

    def table(self) -> Any:
        """The training data with a column for each label: a frame if it was one, or a Table."""
        return self._labelled_table().beside(self.frame)

    def _labelled_table(self) -> LabelledTable:
        def analysed(chunk: Corpus) -> tuple[Corpus, Analyses]:
            return (analyses := self._analyses(chunk)).corpus, analyses

        labels = self._own.grammar.outputs
        return LabelledTable(self._last_pass(analysed), labels, self.options.column)

    @cached_property
    def analyses(self) -> Analyses:
        return self._analyses(self.corpus)

    @cached_property
    def trees(self) -> RowTrees:
        return self._trees(self.corpus)

    @cached_property
    def corpus(self) -> Corpus:
        """All the data, in memory."""
        return self._chunk(merged(self.stream.plan.data.blocks()), 0)

    @property
    def documents(self) -> Table:
        """For each row of the training data, its main topic and topic proportions."""
        tables = list(self.document_blocks())
        return Table({n: np.concatenate([each[n] for each in tables]) for n in tables[0].columns})

    def document_blocks(self) -> Iterator[Table]:
        family = require_topics(self.topic_family, self.grammar)

        def table(chunk: Corpus) -> tuple[Corpus, Table]:
            parsed, spans = self._own.parser.likely_spans(chunk, self._parsing)
            return parsed, family.document_table(parsed, family.document_counts(parsed, [spans]))

        return self._last_pass(table)

    @cached_property
    def trace(self) -> Table:
        """One row for each batch."""
        columns = zip(TRACE_COLUMNS, self.stream.state.trace.T, strict=True)
        reals = ("log_probability", "acceptance")
        return Table({name: c if name in reals else c.astype(np.int64) for name, c in columns})

    def summary(self) -> str:
        batches, symbols = len(self.trace), self.stream.plan.symbols
        line = (
            f"Streamed {counted(symbols, 'symbol')} in {batches:,} batch{'es' * (batches != 1)}."
            " The result is approximate; --method mh is exact, and holds all the data in memory."
        )
        return with_findings(self, [line], [])

    def report(self, path: str | os.PathLike[str]) -> NoReturn:
        raise ModelError("a run with --method stream has no chains, so no report; see its tables")

    @cached_property
    def _own(self) -> Model:
        """The model with its rare symbols and literals, without which some rows have no parse.

        But where the labels come from examples, a run prints just what its model does.
        """
        if self.options.keep_rare or self.setup.grammar.labels is not None:
            learned = self.learned
        else:
            findings = shared(self.findings(), self.setup)
            findings = replace(findings, forgotten_literals=np.zeros(0, np.intp))
            learned = learned_from(self.setup, findings, keep_rare=True)
        return Model(with_spans(learned, self._spans) if self._spans else learned)

    @cached_property
    def _parsing(self) -> Options:
        own = self.stream.taught is None or "threshold" in self.setup.given
        threshold = self.options.threshold if own else self._own.options.threshold
        return replace(self.options, jobs=1, threshold=threshold)

    @cached_property
    def _own_reader(self) -> Reader:
        learned = self._own.learned
        return Reader(self.stream.plan.reading, learned.weighted.vocabulary, learned.stop_words)

    def _chunk(self, block: RowBlock, first: int) -> Corpus:
        (chunk,) = self._own_reader.chunks(HeldRows(self.setup.corpus.name, [block]))
        chunk.rows.first = first
        return chunk

    def _analyses(self, chunk: Corpus) -> Analyses:
        analyses = self._own.parser.analyses(chunk, self._parsing, best_tree=False)
        taught = self.stream.taught
        return taught.imposed(analyses) if taught and not self._spans else analyses

    def _trees(self, chunk: Corpus) -> RowTrees:
        return self._own.parser.trees(chunk, self._parsing)

    def _last_pass(self, work: Callable[[Corpus], tuple[Corpus, Result]]) -> Iterator[Result]:
        """`work` also gives back its chunk, less the items that it skipped."""

        def numbered() -> Iterator[tuple[RowBlock, int]]:
            blocks, first = self.stream.plan.data.blocks(), 0
            for block in [merged(blocks)] if self.options.group else blocks:
                yield block, first
                first += len(block.rows)

        def done(task: tuple[RowBlock, int], poll: Any) -> tuple[int, Result]:
            parsed, result = work(chunk := self._chunk(*task))
            return len(chunk.items) - len(parsed.items), result

        skipped, _ = (
            0,
            (self._own.parser, self._own_reader),
        )  # Made once, before threads share them.
        for count, result in in_order(done, numbered(), self.options.jobs or usable_cores()):
            skipped += count
            yield result
        if skipped:
            Problems().warn(skipped_warning(skipped))
