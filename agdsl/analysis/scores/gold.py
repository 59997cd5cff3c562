"""Scoring a run's own analyses."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from agdsl.analysis.analyses import Analyses
from agdsl.analysis.scores.brackets import score_brackets
from agdsl.analysis.scores.measures import Scores
from agdsl.analysis.scores.metrics import score_files
from agdsl.analysis.scores.rows import analysed_file, known_rows
from agdsl.corpus.annotations.analysed import AnalysedFile
from agdsl.corpus.annotations.data import Data
from agdsl.corpus.annotations.file import AnnotationFile
from agdsl.corpus.annotations.table import read_annotations
from agdsl.corpus.annotations.trees import are_trees
from agdsl.corpus.corpus import Corpus
from agdsl.corpus.known.file import word_finder
from agdsl.corpus.known.levels import as_word_list, with_words_of
from agdsl.corpus.settings import ReadOptions
from agdsl.corpus.sources.treebank import ROOT, LocalTree, Treebank, parse_treebank
from agdsl.errors import DataError
from agdsl.garbage import collector_paused
from agdsl.options import Options
from agdsl.render.layout import Stretch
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


@dataclass(frozen=True)
class TreeGold:
    bank: Treebank
    metric: str = "brackets"

    def score(self, text: Iterable[str]) -> Scores:
        """`text` has the rows' trees, in blocks of whole lines."""
        found = parse_treebank("".join(text).split("\n"), "the data", keep_repeats=True)
        return score_brackets(found, self.bank)


AnyGold = Gold | TreeGold


@collector_paused()
def read_gold(
    path: PathLike,
    corpus: Corpus,
    options: Options = Options(),  # noqa: B008
    gave_labels: bool = False,
    name: str | None = None,
) -> AnyGold:
    """Gold that fits the data, so that a fault in it is found before any sampling.

    `options` give the metric, the format and the tiers. `name` is the file's, if `path` is a copy.
    """
    reading, metric, name = corpus.options, options.metric, name or name_of(path)
    lines, rows = read_lines(path, reading.encoding), corpus.rows.text.split("\n")
    data = Data(lambda: rows, word_finder(reading))
    source = AnnotationFile.of_gold(name, lines, data, reading, options)
    source.takes_labels = gave_labels
    if metric == "brackets" or are_trees(source):
        if metric not in (None, "brackets"):
            raise DataError(f"{name}: these are trees, which only --metric brackets scores")
        return _tree_gold(parse_treebank(lines, name, keep_repeats=True), corpus)
    file, unanalysed = read_annotations(source), Analyses.none_of(corpus)
    if file.interlinear and reading.distinct:
        file = as_word_list(with_words_of(data, file) if data.is_running_text else file, reading)
    elif data.is_running_text and not file.is_word_list:
        file = _cut_between_words(file, analysed_file(unanalysed))
    gold = Gold(file, metric or _default_metric(file, reading, data))
    gold.score(unanalysed)
    return gold


def _cut_between_words(file: AnalysedFile, unanalysed: AnalysedFile) -> AnalysedFile:
    """A run cuts running text at each punctuation mark, though gold has no space there."""
    given = {row.text: row.cuts for row in unanalysed.rows}
    rows = [row._replace(cuts=sorted({*row.cuts, *given.get(row.text, ())})) for row in file.rows]
    return file._replace(rows=rows)


def _tree_gold(bank: Treebank, corpus: Corpus) -> TreeGold:
    rows = corpus.rows
    filled = np.flatnonzero(np.diff(rows.offsets)).tolist()
    tokens, bounds = Stretch(corpus, 0, len(rows)).tokens, rows.offsets.tolist()
    leaves = [[t.strip() for t in tokens[bounds[row] : bounds[row + 1]]] for row in filled]
    flat = [LocalTree(ROOT, tuple(words)) for words in leaves]
    lines, trees = [rows.lines[row] for row in filled], [[n] for n in range(len(flat))]
    score_brackets(Treebank(corpus.name, flat, lines, trees, leaves, lines), bank)
    return TreeGold(bank)


def _default_metric(gold: AnalysedFile, options: ReadOptions, data: Data) -> str:
    if gold.complete:
        return "roles"
    if gold.is_word_list or options.input == "wordlist":
        return "bpr"
    if options.input == "documents":
        return "clusters"
    if options.tokenizer.of_words and gold.labelled:
        return "roles"
    if any(row.text in data for row in gold.filled[:100]):
        return "segments"
    if all(len(row.cuts) <= 2 for row in gold.rows):
        return "clusters"
    return "roles" if options.tokenizer.of_words else "segments"
