"""A trained model: the result of a run, and a parser for new data."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agdsl.analysis.analyses import Analysis
from agdsl.api.best_parses import BestParser
from agdsl.api.prediction import Parsed, Predictor
from agdsl.corpus.corpus import Corpus
from agdsl.corpus.reading import Reader
from agdsl.corpus.sources import Source
from agdsl.errors import DataError
from agdsl.options import PARSE_OPTIONS, READ_OPTIONS, Options, check_options
from agdsl.render.progress_bars import Problems, skipped_warning
from agdsl.render.tables import Table
from agdsl.render.trees import Tree
from agdsl.store.archive import replacing
from agdsl.text import STDIN
from agdsl.training.result import TrainingResult
from agdsl.training.run_file import SavedRun, save_run


class Model(TrainingResult):
    """What `fit`, `resume` and `load_model` return."""

    def document_tables(self, data: Source, **options: Any) -> Iterator[Table]:
        """The same for new documents, a chunk at a time."""
        family, resolved = self._topic_family(), self._parse_options(options)
        for chunk in self.chunks(data, options):
            parsed, counts = self.predictor.span_counts(chunk, resolved)
            yield family.document_table(parsed, family.document_counts(parsed, counts))

    def topic_proportions(self, data: Source, **options: Any) -> NDArray[np.float64]:
        """[row, topic] for new documents. The model stays as it is."""
        names, tables = self._topic_family().names, self.document_tables(data, **options)
        blocks = [np.column_stack([table[name] for name in names]) for table in tables]
        return np.vstack([np.zeros((0, len(names))), *blocks])

    def parse(self, data: Source, **options: Any) -> Parsed[Analysis]:
        """Analyse new data with all chains. The model stays as it is."""
        if isinstance(data, str) and data != STDIN and not os.path.exists(data):
            raise DataError(f"{data[:60]}: no such file; to parse one item, put it in a list")
        return Parsed(list(self._parsed(data, options, trees=False)))

    def parse_trees(self, data: Source, **options: Any) -> Parsed[Tree | None]:
        """A tree for each row of new data, drawn from the best chain."""
        return Parsed(list(self._parsed(data, options, trees=True)))

    def parse_text(self, data: Source, **options: Any) -> Iterator[str]:
        """What `agc parse` prints, as blocks of whole lines. The data is read as they are."""
        resolved = self._parse_options(options)
        format = self._format(resolved)
        for chunk in self._parsed(data, options, trees=format == "trees"):
            yield from chunk.text() if format == "trees" else chunk.text(format, resolved.separator)

    def chunks(self, data: Source, given: Mapping[str, Any]) -> Iterator[Corpus]:
        """New data, read as the training data was unless the given options say otherwise."""
        trained = self.setup.corpus
        reader = Reader(trained.options, trained.vocabulary, trained.stop_words)
        for chunk in reader.chunks(data, **{name: given.get(name) for name in READ_OPTIONS}):
            yield replace(chunk, vocabulary=chunk.vocabulary + chunk.unseen, unseen=())

    @cached_property
    def best_parser(self) -> BestParser:
        return BestParser(self.setup, self.states[self.best_chain].snapshot, self.estimate)

    @cached_property
    def predictor(self) -> Predictor:
        if not self.trainer.draws_samples:
            return self.best_parser
        snapshots = [state.snapshot for state in self.states]
        return Predictor(self.setup, snapshots, self.alignments, self.best_chain)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as one file, which `load_model` reads."""
        save_run(Path(path), SavedRun(self.setup, self.states, self.scores))

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write the page that `out` calls report.html."""
        with replacing(Path(path)) as file:
            file.write(self.report_html().encode())

    def report_html(self) -> str:
        from agdsl.report.page import report_html

        return report_html(self)

    def _parse_options(self, given: Mapping[str, Any]) -> Options:
        # How the training run printed its own rows says nothing about new ones.
        plain = replace(self.options, format=None, separator=Options.separator)
        return replace(plain, **check_options(given, PARSE_OPTIONS))

    def _parsed(self, data: Source, given: Mapping[str, Any], trees: bool) -> Iterator[Any]:
        options, skipped = self._parse_options(given), 0
        predict = self.predictor.trees if trees else self.predictor.analyses
        for chunk in self.chunks(data, given):
            rows, failed = predict(chunk, options)
            skipped += failed
            yield rows
        if skipped:
            Problems().warn(skipped_warning(skipped))
