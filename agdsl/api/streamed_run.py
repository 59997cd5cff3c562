"""A finished run of `--method stream`. Its analyses come from one more pass over the data."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice
from typing import Any, TypeVar

import numpy as np

from agdsl.analysis.analyses import Analyses
from agdsl.analysis.labelled_table import LabelledTable
from agdsl.analysis.row_trees import RowTrees
from agdsl.analysis.topic_scores import coherence
from agdsl.analysis.topics import require_topics
from agdsl.api.run import Run
from agdsl.corpus.corpus import Corpus
from agdsl.corpus.reading import Reader
from agdsl.corpus.settings import ReadOptions
from agdsl.corpus.sources.rows import HeldRows, RowBlock, merged, row_blocks, source_name
from agdsl.corpus.usage import Forms, forms_in
from agdsl.engine.state.span import SPAN
from agdsl.engine.weighted.parser import Spans
from agdsl.errors import DataError, OptionError
from agdsl.model.learned import Learned
from agdsl.model.model import Model
from agdsl.model.respanning import with_spans
from agdsl.options import TABLE_FORMATS, Options, check_options, usable_cores
from agdsl.render.progress_bars import Problems, counted, skipped_warning
from agdsl.render.tables import Table
from agdsl.threads import in_order
from agdsl.training.estimation.estimate import Estimate
from agdsl.training.estimation.findings import Findings
from agdsl.training.estimation.model import learned_from
from agdsl.training.estimation.privacy import shared
from agdsl.training.run.tables import listed_rules, rule_table
from agdsl.training.stream.files import SavedStream
from agdsl.training.stream.findings import streamed_findings
from agdsl.training.stream.rounds import TRACE_COLUMNS
from agdsl.training.supervision.teaching import CrossValidation, Teaching

Result = TypeVar("Result")
COHERENCE_CHARACTERS, _SHOWN_CHARACTERS = 2_000_000, 50_000


class StreamedRun(Run):
    """What `fit` returns for a stream. `text` keeps memory flat; `analyses` holds all the rows."""

    stability = None  # It has no chains to compare.
    model_agreement = None  # Its model is what analyses its rows.
    perplexity = math.nan  # It has kept no document's own counts, to take out of the topics.

    def __init__(self, stream: SavedStream, spans: str | None = None) -> None:
        """`spans` are other outputs for its analyses than those that it was trained with."""
        self._spans = spans
        self.frame = None
        self.typed_source: Any = None  # The data, if it is Arrow's or Parquet, with typed columns.
        self.stream, self.setup, self.scores = stream, stream.plan.setup, stream.scores

    def __repr__(self) -> str:
        return f"<Run of {self.setup.grammar.name} on {self.setup.corpus.name}>"

    @property
    def options(self) -> Options:
        return self.setup.options

    def findings(self) -> Findings:
        findings, plan = streamed_findings(self.stream), self.stream.plan
        own = forms_in(plan.data.blocks(), plan.reading) if plan.reading.distinct else Forms()
        return replace(findings, forms=own.after(self.setup.earlier_forms))

    def learned_anew(self, keep_rare: bool) -> Learned:
        if not keep_rare and self.options.keep_rare and self.stream.plan.from_model:
            raise OptionError(
                "this stream went on from a model under --keep-rare, and cannot tell which of that"
                " model's words are rare; keep the rare words again, or repeat the stream without"
                " --keep-rare"
            )
        return super().learned_anew(keep_rare)

    def with_spans(self, spans: str) -> "StreamedRun":
        """The same run with other outputs."""
        run = StreamedRun(self.stream, spans)
        run.frame, run.typed_source, run.model_file = self.frame, self.typed_source, self.model_file
        return run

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
        plan = self.stream.plan
        blocks = plan.data.blocks()
        if self.typed_source is not None:
            blocks = _with_cells(blocks, self.typed_source, plan.reading)
        return LabelledTable(self._last_pass(analysed, blocks), labels, self.options.column)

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

    @cached_property
    def estimate(self) -> Estimate:
        return Estimate.from_counts(self.setup.binarized, "mh", self.stream.state.evidence.rules)

    @cached_property
    def listed_rules(self) -> Table:
        """Those of rules.tsv and the report."""
        rules = listed_rules(self.setup.binarized, self.estimate)
        return rule_table(self.setup, self.estimate, rules)

    @cached_property
    def cross_validation(self) -> CrossValidation | None:
        """The score on the known analyses, each left out of the sample's chains in turn."""
        taught = self.stream.taught
        return Teaching(self.setup, [taught.held_out]).cross_validation() if taught else None

    @property
    def examples(self) -> tuple[Corpus, Spans]:
        taught = self.stream.taught
        return (taught.known, taught.spans) if taught else (self.setup.corpus, np.zeros(0, SPAN))

    @cached_property
    def coherence(self) -> float:
        """The mean NPMI of each topic's top ten words, by a sample of the documents."""
        plan = self.stream.plan
        rows = HeldRows(plan.data.name, [plan.sample_rows(COHERENCE_CHARACTERS)])
        (sample,) = plan.job.reader.chunks(rows)
        return coherence(sample, self.topics.top_words())

    @cached_property
    def shown(self) -> tuple[Analyses, RowTrees]:
        """Those of a sample of the rows, from which the report takes its examples."""
        chunk = self._chunk(self.stream.plan.sample_rows(_SHOWN_CHARACTERS), 0)
        return self._analyses(chunk), self._trees(chunk)

    def training_lines(self) -> list[str]:
        batches, symbols = len(self.trace), self.stream.plan.symbols
        lines = [
            f"Streamed {counted(symbols, 'symbol')} in {batches:,} batch{'es' * (batches != 1)}."
            " The result is approximate; --method mh is exact, and holds all the data in memory."
        ]
        if self.topic_family:
            lines.append(f"Coherence is measured on up to {COHERENCE_CHARACTERS:,} characters.")
        return lines

    @cached_property
    def _own(self) -> Model:
        """The model with its rare symbols and literals, without which some rows have no parse.

        But where the labels come from examples, a run prints just what its model does.
        """
        if self.options.keep_rare or self.setup.grammar.labels is not None:
            learned = self.learned
        else:
            findings = shared(streamed_findings(self.stream), self.setup)
            findings = replace(findings, forgotten_literals=np.zeros(0, np.intp))
            learned = learned_from(self.setup, findings, keep_rare=True)
        return Model(with_spans(learned, self._spans) if self._spans else learned)

    @cached_property
    def _parsing(self) -> Options:
        return replace(self.options, jobs=1, threshold=self._own.options.threshold)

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

    def _last_pass(
        self,
        work: Callable[[Corpus], tuple[Corpus, Result]],
        blocks: Iterable[RowBlock] | None = None,
    ) -> Iterator[Result]:
        """`work` also gives back its chunk, less the items that it skipped."""

        def numbered() -> Iterator[tuple[RowBlock, int]]:
            rows, first = blocks or self.stream.plan.data.blocks(), 0
            for block in [merged(rows)] if self.options.group else rows:
                yield block, first
                first += len(block.rows)

        def done(task: tuple[RowBlock, int], poll: Any) -> tuple[int, Result]:
            parsed, result = work(chunk := self._chunk(*task))
            return len(chunk.items) - len(parsed.items), result

        _ = self._own.parser, self._own_reader  # Made once, before threads share them.
        skipped = 0
        for count, result in in_order(done, numbered(), self.options.jobs or usable_cores()):
            skipped += count
            yield result
        if skipped:
            Problems().warn(skipped_warning(skipped))


def _with_cells(
    blocks: Iterable[RowBlock], source: Any, reading: ReadOptions
) -> Iterator[RowBlock]:
    """Each block with its cells from the source, since the copy on disk has only their text."""
    again = (zip(each.rows, each.cells, strict=True) for each in row_blocks(source, reading))
    rows_and_cells = chain.from_iterable(again)
    for block in blocks:
        own = list(islice(rows_and_cells, len(block.rows)))
        if [row for row, _ in own] != block.rows:
            raise DataError(f"{source_name(source)} has changed since the run read it")
        yield block._replace(cells=[cells for _, cells in own])
