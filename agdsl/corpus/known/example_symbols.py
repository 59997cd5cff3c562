"""Fitting examples and symbols to each other, where a span ends inside a symbol."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from agdsl.corpus.annotations.analysed import NO_LABEL, AnalysedRow, Span, edges_of
from agdsl.corpus.settings import ReadOptions

_SLIPS = 0.1  # The share of examples that may cut a symbol by a slip of the hand.
_LETTER, _DIGIT = r"[\p{L}\p{M}]", r"\p{N}"


def with_fine_symbols(options: ReadOptions, rows: Sequence[AnalysedRow]) -> ReadOptions:
    """The first of these that the examples do not cut: the symbols as declared; runs of letters
    and of digits; the same with single digits, or single letters; and characters."""
    own = options.token_pattern
    letters, digits = (f"(?:(?!{own}){c})+" if own else f"{c}+" for c in (_LETTER, _DIGIT))
    for runs in (None, [letters, digits], [letters], [digits], []):
        pattern = own if runs is None else "|".join([*runs, r"(?=\S)\X"])
        finer = replace(options, token_pattern=pattern)
        edges = [edges_of(finer.spell(" ".join(row.symbols))) for row in rows]
        cut = [pair for pair in zip(rows, edges, strict=True) if set(pair[0].cuts) - set(pair[1])]
        is_lost = any(len(_moved(row.spans, at)) < len(row.spans) for row, at in cut)
        if len(cut) <= max(1, _SLIPS * len(rows)) and len(cut) < len(rows) and not is_lost:
            break
    return finer


def on_symbols(row: AnalysedRow, symbols: Sequence[str]) -> AnalysedRow:
    """Each span's ends at the nearest edges of symbols, and what no span covers as NO_LABEL."""
    row = row.cut_at(_moved(row.spans, edges_of(symbols)))
    bare = [
        (NO_LABEL, start, end)
        for start, end in pairwise(row.cuts)
        if not any(span[1] <= start < span[2] for span in row.spans)
    ]
    return row._replace(spans=[*row.spans, *bare])


def _moved(spans: Sequence[Span], edges: Sequence[int]) -> list[Span]:
    def nearest(offset: int) -> int:
        after = bisect_left(edges, offset, hi=len(edges) - 1)
        return min(edges[after], edges[max(after - 1, 0)], key=lambda edge: abs(edge - offset))

    moved = ((label, nearest(start), nearest(end)) for label, start, end in spans)
    return [span for span in moved if span[1] < span[2]]
