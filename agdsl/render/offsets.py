"""`offsets`: each row as it came, with its spans in characters. It is a form of example too."""

from collections.abc import Sequence
from json.encoder import encode_basestring

import numpy as np
from numpy.typing import NDArray

from agdsl.corpus.annotations.counting import HAS_PAIRS
from agdsl.corpus.symbols.characters import code_points, line_starts
from agdsl.render.formats import objects
from agdsl.render.layout import Layout, is_blank, joined


def character_spans(layout: Layout) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Where each span starts and ends in the layout's text, without the white space after it."""
    spans, points = layout.spans, code_points(layout.text)
    blanks = [point for point in np.unique(points).tolist() if point == 10 or is_blank(chr(point))]
    filled = np.flatnonzero(~np.isin(points, blanks))
    row_ends = np.repeat(line_starts(layout.text)[1:] - 1, np.diff(layout.span_offsets))
    following = np.minimum(np.append(layout.starts, len(points))[spans["end"]], row_ends)
    return layout.starts[spans["start"]], filled[filled.searchsorted(following) - 1] + 1


class OffsetFormat:
    def __init__(self, labels: Sequence[str]) -> None:
        self.labels = objects(map(encode_basestring, labels))

    def text(self, layout: Layout) -> str:
        origins = np.repeat(line_starts(layout.text)[:-1], np.diff(layout.span_offsets))
        starts, ends = ((edges - origins).tolist() for edges in character_spans(layout))
        labels = self.labels[layout.spans["symbol"]].tolist()
        spans = list(map("[{}, {}, {}]".format, starts, ends, labels))
        rows = zip(layout.text.split("\n"), joined(spans, layout.span_offsets, ", "), strict=True)
        return "\n".join(
            f'{{"text": {encode_basestring(text)}, "label": [{row}]{_unit(text)}}}'
            for text, row in rows
        )


def _unit(text: str) -> str:
    """Said only where the offsets of a tool that counts UTF-16 units would differ."""
    return "" if text.isascii() or not HAS_PAIRS(text) else ', "unit": "code point"'
