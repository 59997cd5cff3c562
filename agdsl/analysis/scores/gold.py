"""Scoring a run's own analyses."""

from dataclasses import dataclass

import numpy as np

from agdsl.analysis.analyses import Analyses
from agdsl.analysis.scores.measures import Scores
from agdsl.analysis.scores.metrics import score_files
from agdsl.analysis.scores.rows import analysed_file, known_rows
from agdsl.corpus.analysed import AnalysedFile
from agdsl.corpus.analysis_files import parse_analyses
from agdsl.corpus.corpus import Corpus
from agdsl.corpus.interlinear import as_word_list
from agdsl.corpus.settings import ReadOptions
from agdsl.engine.state.span import SPAN
from agdsl.garbage import collector_paused
from agdsl.text import PathLike, name_of, read_lines


@dataclass(frozen=True)
class Gold:
    file: AnalysedFile
    metric: str

    @collector_paused()
    def score(self, analyses: Analyses) -> Scores:
        """As `evaluate` would, but rows whose analyses were known are left out."""
        found = analysed_file(analyses, self.file.is_word_list)
        return score_files(found, self.file, self.metric, known_rows(analyses, found))


@collector_paused()
def read_gold(
    path: PathLike, corpus: Corpus, metric: str | None = None, gave_labels: bool = False
) -> Gold:
    """Gold that fits the data, so that a fault in it is found before any sampling."""
    options, unanalysed = corpus.options, Analyses(corpus, np.zeros(0, SPAN), (), 1)
    views = [analysed_file(unanalysed, by_word) for by_word in {False, options.input == "text"}]
    texts = {row.text.lower() for view in views for row in view.rows}
    lines = read_lines(path, options.encoding)
    data = corpus.rows.text.split("\n") if gave_labels else None
    file = parse_analyses(name_of(path), lines, texts, options.tokenizer.of_words, data=data)
    if file.interlinear and options.distinct:
        file = as_word_list(file, options)
    gold = Gold(file, metric or _default_metric(file, options, texts))
    gold.score(unanalysed)
    return gold


def _default_metric(gold: AnalysedFile, options: ReadOptions, texts: set[str]) -> str:
    if gold.complete:
        return "roles"
    if gold.is_word_list or options.input == "wordlist":
        return "bpr"
    if options.input == "documents":
        return "clusters"
    if options.tokenizer.of_words and gold.labelled:
        return "roles"
    if any(row.text.lower() in texts for row in gold.filled[:100]):
        return "segments"
    if all(len(row.cuts) <= 2 for row in gold.rows):
        return "clusters"
    return "roles" if options.tokenizer.of_words else "segments"
