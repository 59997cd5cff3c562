"""What known analyses say of one level of outputs, as the cells of a lattice that they allow."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agdsl.analysis.learned_decoder.lattice import CLASSES, CUT, JOIN, row_width
from agdsl.compiler.back.binarized import NONE
from agdsl.corpus import items as edge
from agdsl.corpus.items import Items
from agdsl.corpus.ragged import part_sums, ranges


class Answers(NamedTuple):
    """For each symbol of some items."""

    cut: NDArray[np.bool_]  # A span must start with it.
    joined: NDArray[np.bool_]  # None may.
    given: NDArray[np.bool_]  # The data itself has a boundary there.
    kind: NDArray[np.int32]  # Its class, or NONE.

    def select(self, symbols: NDArray[np.int64]) -> "Answers":
        return Answers._make(each[symbols] for each in self)

    def telling(self, offsets: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Which items are mostly settled. A few listed spans would teach only that spans abound."""
        lengths, edges = np.diff(offsets), part_sums(self.cut | self.joined, offsets) - 1
        labelled = part_sums(self.kind != NONE, offsets)
        return (2 * edges >= np.maximum(lengths - 1, 1)) | (2 * labelled >= lengths)

    def masks(self, classes: int) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """[symbol, column]: what the data allows, and what the answers allow as well."""
        possible = np.ones((len(self.cut), row_width(classes)), np.bool_)
        possible[self.given, JOIN] = False
        right = possible.copy()
        right[self.cut, JOIN] = right[self.joined, CUT] = False
        kind = self.kind[:, None]
        right[:, CLASSES : CLASSES + classes] = (kind == NONE) | (kind == np.arange(classes))
        return possible, right


def classes_of(items: Items, outputs: NDArray[np.int32]) -> NDArray[np.int32]:
    """Each output that the analyses name is a class, and the rest are class 0.

    Examples of one label alone say nothing of where it is wrong, so they make no class.
    """
    assert items.known is not None
    named = np.isin(outputs, items.known.spans["symbol"])
    return (np.cumsum(named) * named * (named.sum() > 1)).astype(np.int32)


def answers_for(
    items: Items, outputs: NDArray[np.int32], classes: NDArray[np.int32], innermost: bool
) -> Answers:
    known = items.known
    assert known is not None
    given = known.edges == edge.UNCROSSED
    given[items.offsets[:-1]] = True
    cut, joined = given | (known.edges == edge.CUT) & innermost, known.edges == edge.JOINED
    origins = np.repeat(items.offsets[:-1], np.diff(known.span_offsets))
    own = np.isin(known.spans["symbol"], outputs)
    spans, starts = known.spans[own], (origins + known.spans["start"])[own]
    lengths = spans["end"] - spans["start"]
    joined[ranges(starts + 1, lengths - 1)] = True
    exact = spans["exact"] == 1
    cut[np.append(starts[exact], (starts + lengths)[exact]) % len(cut)] = True
    kind = np.full(len(cut), NONE, np.int32)
    if classes.any():
        bare = known.spans[known.spans["symbol"] == edge.NO_OUTPUT]
        first = (origins + known.spans["start"])[known.spans["symbol"] == edge.NO_OUTPUT]
        kind[ranges(first, bare["end"] - bare["start"])] = 0
        kind[ranges(starts, lengths)] = classes[outputs.searchsorted(spans["symbol"])].repeat(
            lengths
        )
        cut[1:] |= (kind[1:] != kind[:-1]) & (np.minimum(kind[1:], kind[:-1]) != NONE)
    return Answers(cut, joined & ~cut, given, kind)
