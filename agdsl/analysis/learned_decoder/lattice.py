"""The posterior over all ways to cut an item into spans and give each a class.

Each symbol has a row of factors, and an analysis weighs the product of those that it meets and of
the transitions between its classes. A state is a class and how long its span is so far. The last
length stands for all greater ones, so the cost is linear and no span is too long.
"""

import math

import numpy as np

from agdsl.engine.runtime.kernel import inlined, inner, kernel
from agdsl.engine.runtime.structs import Array, Int, Struct

LENGTHS = 8
# The columns of a row: no cut before the symbol; a cut; a span of each length ends with it; and,
# from CLASSES, it lies in a span of each class, and then it starts one.
JOIN, CUT, SPANS, CLASSES = 0, 1, 2, 2 + LENGTHS


def row_width(classes: int) -> int:
    return CLASSES + 2 * classes


class Lattice(Struct):
    classes = Int()
    factors = Array(np.float64)  # [symbol, column]
    transitions = Array(np.float64)  # [class before, class after]
    forward = Array(np.float64)  # [symbol, class, length], scaled to sum to 1 at each symbol.
    backward = Array(np.float64)
    closed = Array(np.float64)  # [symbol, class]: the forward weight, if a span ends there.
    onward = Array(np.float64)  # Likewise, the backward weight.
    scales = Array(np.float64)  # What each symbol's forward weights were multiplied by.

    def fit(self, length: int) -> None:
        for name, size in (
            ("forward", LENGTHS),
            ("backward", LENGTHS),
            ("closed", 1),
            ("onward", 1),
        ):
            self.reserve(name, length * self.classes * size)
        self.reserve("scales", length)


@inlined
def _enter(lattice: Lattice, position: int) -> None:
    """Lend `closed` the weight of entering each class here. No sum waits for its last term."""
    classes, closed, transitions = lattice.classes, lattice.closed, lattice.transitions
    here = position * classes
    for kind in range(classes):
        closed[here + kind] = 0.0 if position else 1.0
    for other in range(classes if position else 0):
        weight = closed[here - classes + other]
        for kind in range(classes):
            closed[here + kind] += weight * transitions[other * classes + kind]


@inner
def fill_forward(lattice: Lattice, first: int, length: int) -> float:
    """For the item in the rows from `first`. Returns the log of its total weight."""
    classes, factors, forward = lattice.classes, lattice.factors, lattice.forward
    log_total, product, ending = 0.0, 1.0, 0.0
    for position in range(length):
        row, total = (first + position) * (CLASSES + 2 * classes), 0.0
        _enter(lattice, position)
        for kind in range(classes):
            state, cover = (position * classes + kind) * LENGTHS, factors[row + CLASSES + kind]
            before, entering = state - classes * LENGTHS, lattice.closed[position * classes + kind]
            opening = factors[row + CUT] * factors[row + CLASSES + classes + kind]
            forward[state], going = entering * opening * cover, factors[row + JOIN] * cover
            for size in range(1, LENGTHS):
                forward[state + size] = forward[before + size - 1] * going if position else 0.0
            if position:
                forward[state + LENGTHS - 1] += forward[before + LENGTHS - 1] * going
            for size in range(LENGTHS):
                total += forward[state + size]
        scale = lattice.scales[position] = 1.0 / max(total, 1e-290)
        product, ending = product * scale, 0.0
        if not 1e-10 < product < 1e10:
            log_total, product = log_total - math.log(product), 1.0
        for kind in range(classes):
            state, closed = (position * classes + kind) * LENGTHS, 0.0
            for size in range(LENGTHS):
                forward[state + size] *= scale
                closed += forward[state + size] * factors[row + SPANS + size]
            lattice.closed[position * classes + kind] = closed
            ending += closed
    ending = max(ending, 1e-290)
    for kind in range(classes):
        lattice.onward[(length - 1) * classes + kind] = 1.0 / ending
    return log_total + math.log(ending / product)


@inner
def fill_backward(lattice: Lattice, first: int, length: int) -> None:
    """After `fill_forward`. A state's probability is then the product of its two weights."""
    classes, factors, backward = lattice.classes, lattice.factors, lattice.backward
    width = CLASSES + 2 * classes
    for position in range(length - 1, -1, -1):
        row, is_last = (first + position) * width, position == length - 1
        for kind in range(0 if is_last else classes):
            lattice.onward[position * classes + kind] = 0.0
        for other in range(0 if is_last else classes):
            opened = _opened(lattice, first, position + 1, other)
            for kind in range(classes):
                step = lattice.transitions[kind * classes + other]
                lattice.onward[position * classes + kind] += step * opened
        for kind in range(classes):
            state, onward = (position * classes + kind) * LENGTHS, position * classes + kind
            for size in range(LENGTHS):
                backward[state + size] = lattice.onward[onward] * factors[row + SPANS + size]
            if not is_last:
                going = continuing(lattice, first, position + 1, kind)
                for size in range(LENGTHS):
                    later = state + classes * LENGTHS + min(size + 1, LENGTHS - 1)
                    backward[state + size] += going * backward[later]


@inlined
def continuing(lattice: Lattice, first: int, position: int, kind: int) -> float:
    """The scaled weight of a span's going on over this symbol."""
    row = (first + position) * (CLASSES + 2 * lattice.classes)
    going = lattice.factors[row + JOIN] * lattice.factors[row + CLASSES + kind]
    return going * lattice.scales[position]


@inlined
def _opened(lattice: Lattice, first: int, position: int, kind: int) -> float:
    """The scaled weight of all that follows, if a span of this class starts here."""
    classes, factors = lattice.classes, lattice.factors
    row = (first + position) * (CLASSES + 2 * classes)
    own = factors[row + CLASSES + kind] * factors[row + CLASSES + classes + kind]
    later = lattice.backward[(position * classes + kind) * LENGTHS]
    return factors[row + CUT] * own * lattice.scales[position] * later


@kernel
def add_expectations(
    lattice: Lattice, offsets: np.ndarray, sign: float, uses: np.ndarray, steps: np.ndarray
) -> float:
    """Add `sign` times each factor's and transition's expected count. Returns the log weight."""
    classes, total = lattice.classes, 0.0
    for item in range(len(offsets) - 1):
        first, length = offsets[item], offsets[item + 1] - offsets[item]
        total += fill_forward(lattice, first, length)
        fill_backward(lattice, first, length)
        for position in range(length):
            row = (first + position) * (CLASSES + 2 * classes)
            for kind in range(classes):
                state = (position * classes + kind) * LENGTHS
                onward, inside = sign * lattice.onward[position * classes + kind], 0.0
                for size in range(LENGTHS):
                    forward = lattice.forward[state + size]
                    inside += forward * lattice.backward[state + size]
                    ending = forward * lattice.factors[row + SPANS + size]
                    uses[row + SPANS + size] += ending * onward
                starting = sign * lattice.forward[state] * lattice.backward[state]
                uses[row + CUT] += starting
                uses[row + CLASSES + kind] += sign * inside
                uses[row + CLASSES + classes + kind] += starting
                opened = sign * _opened(lattice, first, position, kind)
                for other in range(classes if position else 0):
                    step = other * classes + kind
                    closed = lattice.closed[(position - 1) * classes + other]
                    steps[step] += closed * lattice.transitions[step] * opened
    return total
