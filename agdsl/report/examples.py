"""The rows that the report shows as analyses and as trees."""

import math
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from agdsl.analysis.analyses import Analyses
from agdsl.analysis.row_trees import RowTrees
from agdsl.corpus.corpus import Corpus
from agdsl.corpus.ragged import part_sums
from agdsl.render.boxes import SHADES, analysis_html
from agdsl.render.drawing import direction, text_width

_MOST_ROWS, _DOUBTFUL_ROWS, _MOST_TREES = 30, 8, 4
_SYMBOLS_IN_ALL, _ROW_SYMBOLS, _TREE_LEAVES = 600, 120, 24


class Example(NamedTuple):
    place: str
    drawing: Markup
    direction: str = "ltr"
    width: int = 0  # A guess, in pixels, of what it needs to stand on one line.


def spread_analyses(analyses: Analyses) -> list[Example]:
    """Rows from all through the data: many if they are short, and few if they are long."""
    rows = _analysed_rows(analyses.corpus)
    length = min(float(np.diff(analyses.corpus.rows.offsets)[rows].mean()), _ROW_SYMBOLS)
    return _drawn(analyses, _spread(rows, min(_MOST_ROWS, math.ceil(_SYMBOLS_IN_ALL / length))))


def doubtful_analyses(analyses: Analyses) -> list[Example]:
    """The rows whose spans are least probable on average, if they are short enough to show."""
    corpus, spans = analyses.corpus, analyses.spans
    item_spans = np.searchsorted(spans["start"], corpus.items.offsets)
    per_item = np.diff(item_spans), part_sums(spans["count"], item_spans)
    sizes, counts = (part_sums(n[corpus.rows.items], corpus.rows.item_offsets) for n in per_item)
    fits = np.diff(corpus.rows.offsets) <= _ROW_SYMBOLS
    rows = np.flatnonzero(fits & (counts < SHADES[1] * analyses.samples * sizes))
    rows = rows[np.argsort(counts[rows] / sizes[rows], kind="stable")]
    distinct = {str(analyses[row]): row for row in rows[: 5 * _DOUBTFUL_ROWS].tolist()}
    return _drawn(analyses, np.array(list(distinct.values())[:_DOUBTFUL_ROWS], np.intp))


def shade_shares(analyses: Analyses) -> list[float]:
    """The share of all the chosen spans that has each shade."""
    probabilities = analyses.spans["count"] / analyses.samples
    at_least = [np.count_nonzero(probabilities >= least) for least in SHADES]
    return (np.diff([0, *at_least]) / max(len(probabilities), 1)).tolist()


def drawn_trees(corpus: Corpus, trees: RowTrees) -> list[Example]:
    """Of the longer rows that fit on the page, or else the beginnings of the shortest."""
    rows = _analysed_rows(corpus)
    lengths = np.diff(corpus.rows.offsets)[rows]
    leaves, fits = _TREE_LEAVES, lengths <= _TREE_LEAVES
    if fits.any():
        least = min(np.median(lengths[fits]), _TREE_LEAVES / 2)
        rows = _spread(rows[fits & (lengths >= least)], _MOST_TREES)
    else:
        rows, leaves = rows[np.argsort(lengths, kind="stable")[:2]], _TREE_LEAVES // 2
    return [Example(_place(corpus, row), Markup(trees[row].svg(leaves))) for row in rows]


def _analysed_rows(corpus: Corpus) -> NDArray[np.intp]:
    return np.flatnonzero(np.diff(corpus.rows.item_offsets))


def _spread(rows: NDArray[np.intp], count: int) -> NDArray[np.intp]:
    return rows[np.linspace(0, len(rows) - 1, min(count, len(rows))).round().astype(np.intp)]


def _drawn(analyses: Analyses, rows: NDArray[np.intp]) -> list[Example]:
    shown = {row: analyses[row] for row in rows.tolist()}
    labelled = len({span.label for analysis in shown.values() for span in analysis.spans}) > 1
    examples = []
    for row, each in shown.items():
        units = each.units[:_ROW_SYMBOLS]
        width = sum(max(14 * text_width(unit[:_ROW_SYMBOLS]), 40 * labelled) + 14 for unit in units)
        drawing = Markup(analysis_html(each, labelled, _ROW_SYMBOLS))
        examples.append(
            Example(_place(analyses.corpus, row), drawing, direction(units), int(width))
        )
    return examples


def _place(corpus: Corpus, row: Any) -> str:
    return corpus.rows.names[row] if corpus.rows.names else f"line {corpus.rows.lines[row]}"
