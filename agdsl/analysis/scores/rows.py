"""A model's analyses as analysed rows."""

from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray

from agdsl.analysis.analyses import Analyses
from agdsl.corpus.annotations.analysed import AnalysedFile, AnalysedRow, spelled
from agdsl.corpus.ragged import offsets_of, part_sums, ranges
from agdsl.render.layout import Layout


def analysed_file(analyses: Analyses, by_word: bool = False) -> AnalysedFile:
    """With `by_word`, running text gives a row for each of its words."""
    corpus, rows = analyses.corpus, analyses.corpus.rows
    layout = analyses.layout(0, len(rows))
    starts, ends = layout.offsets[:-1], layout.offsets[1:]
    lines = rows.first + 1 + np.arange(len(rows)) if rows.names else np.array(rows.lines)
    if by_word := by_word and corpus.options.input == "text":
        tokens = np.flatnonzero(layout.analysed)
        edges = offsets_of(np.diff(corpus.items.offsets)[rows.items])
        starts, ends = tokens[edges[:-1]], tokens[edges[1:] - 1] + 1
        lines = np.repeat(lines, np.diff(rows.item_offsets))
    is_word_list = by_word or corpus.options.input == "wordlist"
    found = list(_rows(analyses, layout, starts, ends, lines.tolist()))
    counts = np.zeros(0, np.int64)
    if is_word_list and corpus.item_counts.max(initial=0) > 1:
        counts = corpus.item_counts[rows.items]
        counts = counts if by_word else part_sums(counts, rows.item_offsets)
    file = AnalysedFile(corpus.name, found, is_word_list, labelled=True, exact=True)
    return file._replace(counts=counts.tolist())


def known_rows(analyses: Analyses, file: AnalysedFile) -> Iterable[AnalysedRow]:
    """The rows of `analysed_file(analyses)` whose analyses were given."""
    corpus, rows = analyses.corpus, analyses.corpus.rows
    known: NDArray = corpus.known_lines[rows.items] > 0
    if not (file.is_word_list and corpus.options.input == "text"):
        known = part_sums(known, rows.item_offsets)
    return (file.rows[row] for row in np.flatnonzero(known))


def _rows(
    analyses: Analyses, layout: Layout, starts: NDArray, ends: NDArray, lines: list[int]
) -> Iterator[AnalysedRow]:
    """Each row has the tokens from its start to its end."""
    letters = list(map(cache(spelled), layout.tokens))
    at, text = offsets_of(list(map(len, letters))), "".join(letters)
    words = analyses.corpus.options.tokenizer.of_words
    origins, stops = at[starts], at[ends]

    def within_rows(first: NDArray, last: NDArray, *columns: NDArray) -> list[list[int]]:
        """Some stretches of the columns, end to end, as offsets from the start of their rows."""
        taken, shifts = ranges(first, last - first), np.repeat(origins, last - first)
        moved = [(column[taken] - shifts).tolist() for column in columns]
        return [offsets_of(last - first).tolist(), *moved]

    cuts = np.unique(np.concatenate([at[:-1][layout.cuts], origins, stops]))
    cut_bounds, all_cuts = within_rows(
        cuts.searchsorted(origins), cuts.searchsorted(stops) + 1, cuts
    )
    spans = layout.spans
    first, last = spans["start"].searchsorted(starts), spans["start"].searchsorted(ends)
    span_bounds, *edges = within_rows(first, last, at[spans["start"]], at[spans["end"]])
    labels = np.array([label.replace(" ", "") for label in analyses.labels], object)
    all_spans = list(zip(labels[spans["symbol"]].tolist(), *edges, strict=True))
    probabilities = (spans["count"] / analyses.samples).tolist()
    symbols = layout.tokens if words else []
    places = zip(origins.tolist(), stops.tolist(), starts.tolist(), ends.tolist(), strict=True)
    for row, (origin, stop, start, end) in enumerate(places):
        yield AnalysedRow(
            lines[row],
            text[origin:stop],
            all_cuts[cut_bounds[row] : cut_bounds[row + 1]],
            all_spans[span_bounds[row] : span_bounds[row + 1]],
            [symbol for symbol in symbols[start:end] if symbol.strip()] if words else (),
            probabilities=probabilities[span_bounds[row] : span_bounds[row + 1]],
        )
