"""What the decoder sees: the grammar's probabilities, and the symbols around each place.

A feature is a key and a value at a cell of the lattice's factors. The key is a hash of what was
seen, and its low bits say which family it is of. A weight may stand at an offset from that cell,
which is how a feature of the symbols speaks for a cut or for a class.
"""

import math

import numpy as np

from agdsl.analysis.learned_decoder.lattice import CLASSES, CUT, LENGTHS, SPANS, Lattice
from agdsl.compiler.back.binarized import NONE
from agdsl.compiler.back.indexed import record
from agdsl.engine.runtime.kernel import inlined, inner, kernel
from agdsl.engine.runtime.structs import Array, Int, Nested, Struct
from agdsl.engine.state.span import SPAN

# The families. Those from PLACE on get a weight for a cut and for each class that they occur with.
BIAS, ODDS, COVER, BOUNDARY, EDGE, SPAN_ODDS, LENGTH, YIELD, PLACE, SHAPE, SYMBOLS = range(11)
FAMILIES = 16
ATTRIBUTES = 7  # Of a symbol; see symbols.py.
FLOOR = 0.01  # Added to a probability before its log is taken.

# One attribute of the symbols from `first` to `end`, counted from the place.
WINDOW = record("attribute first end family")
FEATURE = np.dtype([("key", "i8"), ("cell", "i8"), ("value", "f8")])
WEIGHT = np.dtype([("key", "i8"), ("weight", "f4"), ("offset", "i4")])
SLOT = np.dtype([("key", "i8"), ("first", "i4"), ("end", "i4")])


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
    by_class = Array(np.float64)  # For one symbol.

    # With `slots`, the features' weights are added to the factors. Without, they are listed.
    slots = Array(SLOT)
    weights = Array(WEIGHT)
    features = Array(FEATURE)
    spans = Array(SPAN)
    first_at = Array(np.int32)  # Per start: a list of the given spans there.
    next_at = Array(np.int32)
    count = Int()  # Of the features or spans, even if they do not fit.

    def fit(self, length: int) -> None:
        for name in ("starts", "ends", "cover"):
            self.reserve(name, (length + 1) * (len(self.outputs) + 1))
        self.reserve("first_at", length)
        self.reserve("by_length", length * LENGTHS)
        self.reserve("by_class", self.lattice.classes)


@inlined
def _mixed(key: int, value: int) -> int:
    bits = (np.uint64(key) ^ np.uint64(value)) * np.uint64(0x9E3779B97F4A7C15)
    return np.int64(bits ^ (bits >> np.uint64(29)))


@inlined
def find_slot(slots: np.ndarray, key: int) -> int:
    """The key's slot, or the empty one where it would go."""
    index = (key >> 24) & (len(slots) - 1)
    while slots[index].end and slots[index].key != key:
        index = (index + 1) & (len(slots) - 1)
    return index


@inlined
def _attribute(scene: Scene, position: int, attribute: int) -> int:
    index = scene.symbols[position] * ATTRIBUTES + attribute
    if index < len(scene.attributes):
        return scene.attributes[index]
    return scene.unseen[index - len(scene.attributes)]


@inner
def _add(scene: Scene, family: int, seen: int, cell: int, value: float) -> None:
    key = _mixed(seen, family + 1) * FAMILIES + family
    if len(scene.slots):
        slot = scene.slots[find_slot(scene.slots, key)]
        for index in range(slot.first, slot.end):
            weight = scene.weights[index]
            scene.lattice.factors[cell + weight.offset] += weight.weight * value
    else:
        if scene.count < len(scene.features):
            feature = scene.features[scene.count]
            feature.key, feature.cell, feature.value = key, cell, value
        scene.count += 1


@inner
def tally_given(scene: Scene) -> None:
    """Sum the grammar's spans of the item, which start at `first_given`."""
    origin, columns = scene.offsets[scene.item], len(scene.outputs) + 1
    length, index, total = scene.offsets[scene.item + 1] - origin, scene.first_given, columns - 1
    for cell in range((length + 1) * columns):
        scene.starts[cell] = scene.ends[cell] = 0.0
    for cell in range(length * LENGTHS):
        scene.by_length[cell] = 0.0
    while index < len(scene.given) and scene.given[index].start < origin + length:
        span = scene.given[index]
        start, end, member = span.start - origin, span.end - origin, scene.members[span.symbol]
        if member != NONE:
            share = span.count / scene.samples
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


@inlined
def _boundary(scene: Scene, position: int) -> float:
    cell = (position + 1) * (len(scene.outputs) + 1) - 1
    return min(1.0, max(scene.starts[cell], scene.ends[cell]))


@inner
def _add_probabilities(scene: Scene, position: int, length: int, row: int) -> None:
    members, classes = len(scene.outputs), scene.lattice.classes
    first = position * (members + 1)
    if position:
        boundary = _boundary(scene, position)
        _add(scene, ODDS, 0, row + CUT, math.log((boundary + FLOOR) / (1 - boundary + FLOOR)))
        _add(scene, BIAS, 0, row + CUT, 1.0)
        _add(scene, BOUNDARY, 1, row + CUT, 2 * boundary - 1)
        if position > 1:
            _add(scene, BOUNDARY, 2, row + CUT, _boundary(scene, position - 1))
        if position < length - 1:
            _add(scene, BOUNDARY, 3, row + CUT, _boundary(scene, position + 1))
    for member in range(members if members > 1 and position else 0):
        if scene.starts[first + member]:
            _add(scene, EDGE, 4 * member, row + CUT, scene.starts[first + member])
        if scene.ends[first + member]:
            _add(scene, EDGE, 4 * member + 1, row + CUT, scene.ends[first + member])
        if classes == 1 and scene.cover[first + member] > FLOOR:
            inside = scene.cover[first + member] - scene.starts[first + member]
            _add(scene, EDGE, 4 * member + 2, row + CUT, inside)
    if classes > 1:
        for kind in range(classes):
            scene.by_class[kind] = 0.0 if kind else scene.cover[first + members]
        for member in range(members):
            own = scene.classes[member]
            scene.by_class[own] += scene.cover[first + member]
        for kind in range(classes):
            share = scene.by_class[kind]
            if share > 1e-9:
                _add(scene, COVER, 0, row + CLASSES + kind, math.log1p(share / FLOOR))
                _add(scene, BOUNDARY, 4, row + CLASSES + kind, share)


@inner
def _add_spans(scene: Scene, position: int, length: int, row: int) -> None:
    """Those that end with this symbol."""
    origin, spelled = scene.offsets[scene.item], 0
    for size in range(min(LENGTHS, position + 1)):
        cell, sides = row + SPANS + size, (size == position) + 2 * (position == length - 1)
        if size == LENGTHS - 1:
            _add(scene, LENGTH, 4 * size + 2 * (position == length - 1), cell, 1.0)
            break
        _add(scene, LENGTH, 4 * size + sides, cell, 1.0)
        share = scene.by_length[position * LENGTHS + size]
        if share:
            _add(scene, SPAN_ODDS, 0, cell, math.log1p(share / FLOOR) / 4)
            _add(scene, SPAN_ODDS, 1, cell, share)
        spelled = _mixed(spelled, _attribute(scene, origin + position - size, 0))
        _add(scene, YIELD, spelled, cell, 1.0)


@inner
def _add_symbols(scene: Scene, position: int, length: int, row: int) -> None:
    origin = scene.offsets[scene.item]
    _add(scene, PLACE, 0, row, 1.0)
    _add(scene, PLACE, 1 + 3 * min(position, 8), row, 1.0)
    _add(scene, PLACE, 2 + 3 * min(length - position, 8), row, 1.0)
    if scene.lattice.classes > 1:
        _add(scene, PLACE, 3 + 3 * (10 * position // length), row, 1.0)
    for number in range(len(scene.windows)):
        window = scene.windows[number]
        first, end, seen = position + window.first, position + window.end, number + 1
        if first < -1 or end > length + 1:
            continue
        for place in range(first, end):
            attribute = 1  # Of the item's two ends.
            if 0 <= place < length:
                attribute = _attribute(scene, origin + place, window.attribute)
            seen = _mixed(seen, attribute)
        _add(scene, window.family, seen, row, 1.0)


@inner
def _add_looks(scene: Scene, position: int, length: int, row: int) -> None:
    place = scene.offsets[scene.item] + position
    if len(scene.looks) and scene.looks[place]:
        own = scene.looks[place]
        before = scene.looks[place - 1] if position else 0
        after = scene.looks[place + 1] if position < length - 1 else 0
        _add(scene, PLACE, -own, row, 1.0)
        _add(scene, PLACE, -100 - 10 * before - own, row, 1.0)
        _add(scene, PLACE, -200 - 10 * after - own, row, 1.0)


@inner
def add_features(scene: Scene, first_row: int) -> None:
    """After `tally_given`, those of the item, whose first symbol has this row."""
    length = scene.offsets[scene.item + 1] - scene.offsets[scene.item]
    for position in range(length):
        row = (first_row + position) * (CLASSES + 2 * scene.lattice.classes)
        _add_probabilities(scene, position, length, row)
        _add_spans(scene, position, length, row)
        _add_symbols(scene, position, length, row)
        _add_looks(scene, position, length, row)


@kernel
def list_features(scene: Scene) -> None:
    scene.count = scene.first_given = 0
    for item in range(len(scene.offsets) - 1):
        scene.item = item
        tally_given(scene)
        add_features(scene, scene.offsets[item])
        scene.first_given = scene.end_given


@kernel
def fill_slots(slots: np.ndarray, weights: np.ndarray) -> None:
    """`weights` are sorted by key, and the slots are empty and more than the keys."""
    for index in range(len(weights)):
        slot = slots[find_slot(slots, weights[index].key)]
        if not slot.end:
            slot.key, slot.first = weights[index].key, index
        slot.end = index + 1
