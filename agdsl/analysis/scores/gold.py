"""Scoring a run's own analyses."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from agdsl.analysis.analyses import Analyses
from agdsl.analysis.scores.brackets import score_brackets
from agdsl.analysis.scores.measures import Scores
from agdsl.analysis.scores.metrics import score_files
from agdsl.analysis.scores.rows import analysed_file, known_rows
from agdsl.corpus.analysed import AnalysedFile
from agdsl.corpus.annotations.interlinear import as_word_list
from agdsl.corpus.annotations.table import parse_analyses
from agdsl.corpus.corpus import Corpus
from agdsl.corpus.settings import ReadOptions
from agdsl.corpus.treebank import ROOT, LocalTree, Treebank, holds_trees, parse_treebank
from agdsl.engine.state.span import SPAN
from agdsl.garbage import collector_paused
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
    path: PathLike, corpus: Corpus, metric: str | None = None, gave_labels: bool = False
) -> AnyGold:
    """Gold that fits the data, so that a fault in it is found before any sampling."""
    lines = read_lines(path, corpus.options.encoding)
    if metric == "brackets" or (metric is None and holds_trees(lines)):
        return _tree_gold(parse_treebank(lines, name_of(path), keep_repeats=True), corpus)
    options, unanalysed = corpus.options, Analyses(corpus, np.zeros(0, SPAN), (), 1)
    views = [analysed_file(unanalysed, by_word) for by_word in {False, options.input == "text"}]
    texts = {row.text.lower() for view in views for row in view.rows}
    data = corpus.rows.text.split("\n") if gave_labels else None
    file = parse_analyses(name_of(path), lines, texts, options.tokenizer.of_words, data=data)
    if file.interlinear and options.distinct:
        file = as_word_list(file, options)
    gold = Gold(file, metric or _default_metric(file, options, texts))
    gold.score(unanalysed)
    return gold


def _tree_gold(bank: Treebank, corpus: Corpus) -> TreeGold:
    rows = corpus.rows
    filled = np.flatnonzero(np.diff(rows.offsets)).tolist()
    tokens, bounds = Stretch(corpus, 0, len(rows)).tokens, rows.offsets.tolist()
    leaves = [[t.strip() for t in tokens[bounds[row] : bounds[row + 1]]] for row in filled]
    flat = [LocalTree(ROOT, tuple(words)) for words in leaves]
    lines, trees = [rows.lines[row] for row in filled], [[n] for n in range(len(flat))]
    score_brackets(Treebank(corpus.name, flat, lines, trees, leaves, lines), bank)
    return TreeGold(bank)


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
