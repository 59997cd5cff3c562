"""What folding and cutting hide of a word: its capitals, and whether a space comes before it."""

import numpy as np
from numpy.typing import NDArray

from agdsl.corpus.corpus import Corpus
from agdsl.corpus.ragged import ranges
from agdsl.corpus.symbols.characters import code_points


def looks_of(corpus: Corpus) -> NDArray[np.int8]:
    """For each symbol of the items, a number from 1 to 8; or 0 in an item that has no row."""
    rows, offsets = corpus.rows, corpus.items.offsets
    points = code_points(f" {rows.text} ")
    distinct = np.flatnonzero(np.bincount(points)).tolist()
    is_capital, is_space = np.zeros((2, distinct[-1] + 1), np.int8)
    is_capital[distinct] = [chr(point).isupper() for point in distinct]
    is_space[distinct] = [chr(point).isspace() for point in distinct]
    before, first, second = (points[rows.starts[rows.analysed] + step] for step in range(3))
    looks = np.zeros(offsets[-1], np.int8)
    looks[ranges(offsets[rows.items], np.diff(offsets)[rows.items])] = (
        1 + is_space[before] + 2 * is_capital[first] + 4 * is_capital[second]
    )
    return looks
