"""What the learned decoder's kernels are given, and the grammar's probabilities in sums."""

import numpy as np

from agdsl.analysis.learned_decoder.lattice import LENGTHS, Lattice
from agdsl.compiler.back.binarized import NONE
from agdsl.engine.runtime.kernel import inner
from agdsl.engine.runtime.structs import Array, Int, Nested, Struct
from agdsl.engine.state.span import SPAN

ATTRIBUTES = 7  # Of a symbol; see symbols.py.

# One attribute of the symbols from `first` to `end`, counted from the place.
WINDOW = np.dtype(
    [*((name, "i4") for name in ("attribute", "first", "end", "family")), ("power", "u8")]
)
FEATURE = np.dtype([("key", "i8"), ("cell", "i8"), ("value", "f8")])
WEIGHT = np.dtype([("key", "i8"), ("weight", "f4"), ("offset", "i4")])
# A key's first weight, and where they all are.
SLOT = np.dtype([*WEIGHT.descr, ("first", "i4"), ("end", "i4")])


class Scene(Struct):
    """One pass over some items, for one level of outputs."""

    symbols = Array(np.int32)
    offsets = Array(np.int64)
    edges = Array(np.int8)  # Empty if none is known.
    attributes = Array(np.int64)  # [symbol of the vocabulary, attribute]
    unseen = Array(np.int64)  # The same for the symbols after those.
    settled = Array(np.bool_)  # Per symbol, or empty: its item's analysis is known.
    looks = Array(np.int8)  # Per symbol, if the items are records; see looks.py.
    windows = Array(WINDOW)
    used_attributes = Int()
    given = Array(SPAN)  # The grammar's spans, item by item.
    samples = Int()  # What their counts are out of.
    members = Array(np.int32)  # Per symbol of the grammar: its number in the level, or NONE.
    outputs = Array(np.int32)  # Per member: its symbol,
    classes = Array(np.int32)  # and its class.
    lattice = Nested(Lattice)

    item = Int()
    first_given = Int()
    end_given = Int()
    # The grammar's probabilities for the item. A last column sums the members, or for `cover`
    # is what they leave.
    starts = Array(np.float64)  # [place, member]
    ends = Array(np.float64)
    cover = Array(np.float64)
    by_length = Array(np.float64)  # [last symbol, length]
    prefixes = Array(np.uint64)  # [attribute, place]: a hash of the item so far, and of its ends.
    by_class = Array(np.float64)  # For one symbol.
    by_member = Array(np.float64)  # For one span.

    # With `slots`, the features' weights are added to the factors. Without, they are listed.
    slots = Array(SLOT)
    weights = Array(WEIGHT)
    numbered = Array(np.float64)  # The weights of the small keys.
    features = Array(FEATURE)
    spans = Array(SPAN)
    first_at = Array(np.int32)  # Per start: a list of the given spans there.
    next_at = Array(np.int32)
    count = Int()  # Of the features or spans, even if they do not fit.

    def fit(self, length: int) -> None:
        for name in ("starts", "ends", "cover"):
            self.reserve(name, (length + 1) * (len(self.outputs) + 1))
        self.reserve("prefixes", ATTRIBUTES * (length + 3))
        self.reserve("first_at", length)
        self.reserve("by_length", length * LENGTHS)
        self.reserve("by_member", len(self.outputs))
        self.reserve("by_class", self.lattice.classes)


@inner
def tally_given(scene: Scene) -> None:
    """Sum the grammar's spans of the item, which start at `first_given`."""
    origin, columns = scene.offsets[scene.item], len(scene.outputs) + 1
    length, index, total = scene.offsets[scene.item + 1] - origin, scene.first_given, columns - 1
    unit = 1 / scene.samples
    for cell in range((length + 1) * columns):
        scene.starts[cell] = scene.ends[cell] = 0.0
    for cell in range(length * LENGTHS):
        scene.by_length[cell] = 0.0
    while index < len(scene.given) and scene.given[index].start < origin + length:
        span = scene.given[index]
        start, end, member = span.start - origin, span.end - origin, scene.members[span.symbol]
        if member != NONE:
            share = span.count * unit
            scene.starts[start * columns + member] += share
            scene.starts[start * columns + total] += share
            scene.ends[end * columns + member] += share
            scene.ends[end * columns + total] += share
            if end - start < LENGTHS:
                scene.by_length[(end - 1) * LENGTHS + end - start - 1] += share
        index += 1
    scene.end_given = index
    for member in range(columns):
        inside = 0.0
        for cell in range(member, length * columns, columns):
            inside += scene.starts[cell] - scene.ends[cell]
            scene.cover[cell] = max(0.0, 1 - inside if member == total else inside)
