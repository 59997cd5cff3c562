"""Scoring a run's own analyses."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from agdsl.analysis.analyses import Analyses
from agdsl.analysis.scores.measures import Scores
from agdsl.analysis.scores.metrics import pair_rows, score_pairs
from agdsl.analysis.scores.pairing import Pairs
from agdsl.corpus.analysed import AnalysedFile, AnalysedRow, parse_analyses
from agdsl.corpus.corpus import Corpus, Rows
from agdsl.corpus.ragged import offsets_of, part_sums
from agdsl.engine.state.span import SPAN
from agdsl.errors import DataError
from agdsl.garbage import collector_paused
from agdsl.text import PathLike, name_of, read_lines


@dataclass(frozen=True)
class Gold:
    file: AnalysedFile
    metric: str

    @collector_paused()
    def score(self, analyses: Analyses) -> Scores:
        """As `evaluate` would, but rows whose analyses were known are left out."""
        pairs, known = self._pairs(analyses)
        scores = score_pairs(pairs, self.metric, analyses.corpus.name, self.file.name)
        note = f"{scores.note}; {known:,} known {'row is' if known == 1 else 'rows are'} left out"
        return replace(scores, note=note) if known else scores

    def _pairs(self, analyses: Analyses) -> tuple[Pairs, int]:
        """The pairs to score, and how many more there are that were known."""
        corpus = analyses.corpus
        found, known = _predicted(analyses, self.file.is_word_list)
        pairs = pair_rows(found, self.file, self.metric)
        scored = [pair for pair in pairs if not known or _key(pair[0], corpus) not in known]
        if not scored:
            raise DataError(f"{self.file.name}: nothing is left to score: every item is --known")
        return scored, len(pairs) - len(scored)


@collector_paused()
def read_gold(path: PathLike, corpus: Corpus, metric: str | None = None) -> Gold:
    """Gold that fits the data, so that a fault in it is found before any sampling."""
    name, words = name_of(path), corpus.options.tokens == "words"
    file = parse_analyses(name, read_lines(path, corpus.options.encoding), words)
    unanalysed = Analyses(corpus, np.zeros(0, SPAN), (), 1)
    gold = Gold(file, metric or _default_metric(file, unanalysed))
    pairs, _ = gold._pairs(unanalysed)
    if gold.metric in ("roles", "bpr"):
        score_pairs(pairs, gold.metric, corpus.name, name)
    return gold


def _default_metric(gold: AnalysedFile, data: Analyses) -> str:
    options, rows = data.corpus.options, gold.filled
    if gold.is_word_list or options.input == "wordlist":
        return "bpr"
    if options.input == "documents":
        return "clusters"
    texts = {"".join(analysis.symbols) for analysis in data[:100]}
    if options.tokens == "words" and any(row.labelled for row in rows):
        return "roles"
    if any(row.text in texts for row in rows[:100]):
        return "segments"
    if all(len(row.units) == 1 for row in rows):
        return "clusters"
    return "roles" if options.tokens == "words" else "segments"


def _predicted(analyses: Analyses, by_word: bool) -> tuple[AnalysedFile, Collection[int | str]]:
    """The analyses as if read from a file, and the keys of the rows that were known."""
    corpus = analyses.corpus
    if corpus.options.input == "text" and by_word:
        corpus = _as_word_list(corpus)
        analyses = Analyses(corpus, analyses.spans, analyses.labels, analyses.samples)
    rows, is_known = corpus.rows, corpus.known_lines > 0
    words, is_list = corpus.options.tokens == "words", corpus.options.input == "wordlist"
    file = parse_analyses(corpus.name, analyses.lines("labelled"), words, True, is_list)
    if not rows.names and not np.array_equal(rows.lines, 1 + np.arange(len(rows))):
        lines = zip(file.rows, rows.lines.tolist(), strict=True)
        file = file._replace(rows=[row._replace(line=line) for row, line in lines])
    if corpus.options.distinct:
        ends, symbols = corpus.items.offsets, corpus.items.symbols
        items = [symbols[ends[item] : ends[item + 1]] for item in np.flatnonzero(is_known)]
        return file, {"".join(corpus.vocabulary[symbol] for symbol in item) for item in items}
    known_rows = np.flatnonzero(part_sums(is_known[rows.items], rows.item_offsets))
    return file, {file.rows[row].line for row in known_rows}


def _key(row: AnalysedRow, corpus: Corpus) -> int | str:
    if not corpus.options.distinct:
        return row.line
    text = " ".join(symbol for unit in row.units for symbol in unit.symbols)
    return "".join(corpus.tokenizer.cut(text))


def _as_word_list(text: Corpus) -> Corpus:
    """Running text, with a row for each of its words."""
    rows = text.rows
    words = Rows(
        rows.spellings,
        rows.tokens[rows.analysed],
        rows.analysed[rows.analysed],
        rows.spaced[rows.analysed],
        offsets_of(np.diff(text.items.offsets)[rows.items]),
        rows.items,
        np.arange(len(rows.items) + 1),
        np.repeat(rows.lines, np.diff(rows.item_offsets)),
    )
    return replace(text, rows=words, options=replace(text.options, input="wordlist"))
