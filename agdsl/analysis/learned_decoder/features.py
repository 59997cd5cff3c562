"""What the decoder sees: the grammar's probabilities, and the symbols around each place.

A feature is a key and a value at a cell of the lattice's factors. The key is a number, or a hash
of what was seen, and its low bits say which family it is of. A weight may stand at an offset from
that cell, which is how a feature of the symbols speaks for a cut or for a class.
"""

import math
from typing import Any

import numpy as np

from agdsl.analysis.learned_decoder.lattice import CLASSES, CUT, LENGTHS, SPANS
from agdsl.analysis.learned_decoder.scene import ATTRIBUTES, Scene, tally_given
from agdsl.engine.runtime.kernel import inlined, inner, kernel

# The families. Those from PLACE on get a weight for a cut and for each class that they occur with.
BIAS, ODDS, COVER, BOUNDARY, EDGE, SPAN_ODDS, LENGTH, YIELD, PLACE, SHAPE, SYMBOLS = range(11)
FAMILIES = 16
FLOOR = 0.01  # Added to a probability before its log is taken.
BASE = 0xD6E8FEB86659FD93  # Of the polynomial that hashes a stretch of symbols.
_BASE, _EDGE_MARK = np.uint64(BASE), 0x5851F42D4C957F2D


@inlined
def _mixed(key: int | np.uint64, value: int) -> Any:
    bits = (np.uint64(key) ^ np.uint64(value)) * np.uint64(0x9E3779B97F4A7C15)
    return np.int64(bits ^ (bits >> np.uint64(29)))


@inlined
def find_slot(slots: np.ndarray, key: int) -> int:
    """The key's slot, or the empty one where it would go."""
    index = (key >> 24) & (len(slots) - 1)
    # One test, which nearly always passes, whether the key is there or not.
    while min(np.uint64(slots[index].key ^ key), np.uint64(slots[index].end)):
        index = (index + 1) & (len(slots) - 1)
    return index


@inlined
def _list(scene: Scene, key: int, cell: int, value: float) -> None:
    if scene.count < len(scene.features):
        feature = scene.features[scene.count]
        feature.key, feature.cell, feature.value = key, cell, value
    scene.count += 1


@inlined
def _add(scene: Scene, family: int, number: int, cell: int, value: float) -> None:
    """A feature of a family before YIELD, whose key is small."""
    key = number * FAMILIES + family
    if len(scene.slots):
        scene.lattice.factors[cell] += scene.numbered[key] * value
    else:
        _list(scene, key, cell, value)


@inlined
def _add_seen(scene: Scene, family: int, seen: int | np.uint64, cell: int) -> None:
    key = (_mixed(seen, family) & -FAMILIES) + family
    if len(scene.slots):
        slot, factors = scene.slots[find_slot(scene.slots, key)], scene.lattice.factors
        factors[cell + slot.offset] += slot.weight
        for index in range(slot.first + 1, slot.end):
            factors[cell + scene.weights[index].offset] += scene.weights[index].weight
    else:
        _list(scene, key, cell, 1.0)


@inlined
def _boundary(scene: Scene, position: int) -> float:
    cell = (position + 1) * (len(scene.outputs) + 1) - 1
    return min(1.0, max(scene.starts[cell], scene.ends[cell]))


@inlined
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
                _add(scene, COVER, 0, row + CLASSES + kind, math.log(1 + share / FLOOR))
                _add(scene, BOUNDARY, 4, row + CLASSES + kind, share)


@inlined
def _add_spans(scene: Scene, position: int, length: int, row: int) -> None:
    """Those that end with this symbol."""
    is_last, power = 2 * (position == length - 1), _BASE
    for size in range(min(LENGTHS - 1, position + 1)):
        cell, share = row + SPANS + size, scene.by_length[position * LENGTHS + size]
        _add(scene, LENGTH, 4 * size + is_last + (size == position), cell, 1.0)
        if share:
            _add(scene, SPAN_ODDS, 0, cell, math.log(1 + share / FLOOR) / 4)
            _add(scene, SPAN_ODDS, 1, cell, share)
        _add_seen(scene, YIELD, _spelled(scene, position - size, position + 1, power), cell)
        power *= _BASE
    if position >= LENGTHS - 1:
        _add(scene, LENGTH, 4 * (LENGTHS - 1) + is_last, row + SPANS + LENGTHS - 1, 1.0)


@inlined
def _spelled(scene: Scene, first: int, end: int, power: np.uint64) -> np.uint64:
    """A hash of a stretch of `prefixes`. `power` is the base to its length."""
    return scene.prefixes[end + 1] - scene.prefixes[first + 1] * power


@inlined
def _add_symbols(scene: Scene, position: int, length: int, row: int) -> None:
    _add_seen(scene, PLACE, 0, row)
    _add_seen(scene, PLACE, (1 + 3 * min(position, 8)) * FAMILIES, row)
    _add_seen(scene, PLACE, (2 + 3 * min(length - position, 8)) * FAMILIES, row)
    if scene.lattice.classes > 1:
        _add_seen(scene, PLACE, (3 + 3 * (10 * position // length)) * FAMILIES, row)
    for number in range(len(scene.windows)):
        window = scene.windows[number]
        first, end = position + window.first, position + window.end
        if first >= -1 and end <= length + 1:
            shift = window.attribute * (length + 3)
            seen = _spelled(scene, shift + first, shift + end, window.power)
            _add_seen(scene, window.family, seen + np.uint64(number << 40), row)


@inlined
def _add_looks(scene: Scene, position: int, length: int, row: int) -> None:
    place = scene.offsets[scene.item] + position
    if len(scene.looks) and scene.looks[place]:
        own = scene.looks[place]
        before = scene.looks[place - 1] if position else 0
        after = scene.looks[place + 1] if position < length - 1 else 0
        _add_seen(scene, PLACE, -own * FAMILIES, row)
        _add_seen(scene, PLACE, (-100 - 10 * before - own) * FAMILIES, row)
        _add_seen(scene, PLACE, (-200 - 10 * after - own) * FAMILIES, row)


@inner
def add_features(scene: Scene, first_row: int) -> None:
    """After `tally_given`, those of the item, whose first symbol has this row."""
    origin = scene.offsets[scene.item]
    length = scene.offsets[scene.item + 1] - origin
    for attribute in range(scene.used_attributes):
        first = attribute * (length + 3)
        scene.prefixes[first], scene.prefixes[first + 1] = 0, _EDGE_MARK
        for position in range(length + 1):
            own = (
                _attribute(scene, origin + position, attribute) if position < length else _EDGE_MARK
            )
            before = scene.prefixes[first + position + 1]
            scene.prefixes[first + position + 2] = before * _BASE + np.uint64(own)
    for position in range(length):
        row = (first_row + position) * (CLASSES + 2 * scene.lattice.classes)
        _add_probabilities(scene, position, length, row)
        _add_spans(scene, position, length, row)
        _add_symbols(scene, position, length, row)
        _add_looks(scene, position, length, row)


@inlined
def _attribute(scene: Scene, position: int, attribute: int) -> int:
    index = scene.symbols[position] * ATTRIBUTES + attribute
    if index < len(scene.attributes):
        return scene.attributes[index]
    return scene.unseen[index - len(scene.attributes)]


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
            slot.weight, slot.offset = weights[index].weight, weights[index].offset
        slot.end = index + 1
