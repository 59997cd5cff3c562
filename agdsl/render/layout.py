"""Spans carried over from items to the rows that hold them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agdsl.corpus.corpus import Corpus
from agdsl.corpus.ragged import first_of_parts, offsets_of, ranges


class Layout(NamedTuple):
    """Some consecutive rows. Positions count their tokens from 0."""

    first_row: int
    tokens: NDArray[np.int32]
    analysed: NDArray[np.bool_]
    offsets: NDArray[np.int64]  # Of each row in `tokens`.
    spans: NDArray[np.void]  # SPAN, in preorder.
    span_offsets: NDArray[np.int64]  # Of each row in `spans`.
    cuts: NDArray[np.bool_]  # Per token: a unit starts with it.


def lay_out(
    corpus: Corpus, spans: NDArray[np.void], item_spans: NDArray[Any], first: int, last: int
) -> Layout:
    """Rows first..last. Item i has spans[item_spans[i]:item_spans[i + 1]]."""
    rows, item_starts = corpus.rows, corpus.items.offsets
    tokens = slice(rows.offsets[first], rows.offsets[last])
    offsets = rows.offsets[first : last + 1] - tokens.start
    analysed = rows.analysed[tokens]
    row_items = rows.item_offsets[first : last + 1]
    items = rows.items[row_items[0] : row_items[-1]]

    counts = item_spans[items + 1] - item_spans[items]
    placed = spans[ranges(item_spans[items], counts)]
    lengths = item_starts[items + 1] - item_starts[items]
    shift = np.repeat(offsets_of(lengths)[:-1] - item_starts[items], counts)
    token_of = np.flatnonzero(analysed)
    starts, ends = token_of[placed["start"] + shift], token_of[placed["end"] + shift - 1] + 1
    placed["start"], placed["end"] = starts, ends

    cuts = np.append(first_of_parts(offsets) | rows.spaced[tokens], True)
    cuts[starts] = cuts[ends] = True
    if corpus.tokenizer.documents:  # A word outside every span is a unit of its own.
        size = len(cuts)
        cuts |= np.cumsum(np.bincount(starts, None, size) - np.bincount(ends, None, size)) == 0
    elif corpus.options.input == "text":  # So is each space and punctuation mark.
        cuts[:-1] |= ~analysed
        cuts[1:] |= ~analysed
    span_offsets = offsets_of(counts)[row_items - row_items[0]]
    return Layout(first, rows.tokens[tokens], analysed, offsets, placed, span_offsets, cuts[:-1])
