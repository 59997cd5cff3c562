"""The chart: where the inside probabilities of a batch of units are kept.

A unit is what one move resamples: an item, a window of an item, or a table's label. A batch is
1, 2, 4, 8, 16 or 32 units of one length, one per lane. For each symbol and span length the chart
has a diagonal, which runs through the starts and, within a start, through the lanes. A rule is then
applied to a whole diagonal with plain vector arithmetic, whatever the batch's width. Weights are
kept as one vector, so the units of a batch that is wider than a vector must agree on them.
"""

import math

import numpy as np

from agdsl.compiler.back.binarized import BRANCH, NONE
from agdsl.compiler.back.indexed import PLAIN_MASKS, record
from agdsl.compiler.back.structure import AT_END, AT_START
from agdsl.engine.runtime.kernel import inlined, inner
from agdsl.engine.runtime.structs import Array, Int, Nested, Real, Struct
from agdsl.engine.runtime.vectors import LANES
from agdsl.engine.state.plan import UNIT
from agdsl.engine.state.pools import Grammar, Text

# `reach` is the greatest length so far at which any cell of the row is not zero.
PLACE = np.dtype([("offset", "i8"), ("diagonals", "i4"), ("reach", "i4")])
PATH = record("cell node")

# What the chart holds. Probabilities are fastest; their logs never underflow.
PROBABILITY, LOG_PROBABILITY, LOG_BEST = 0, 1, 2
WIDEST = 32
RECENT = 256  # A power of two, and room for an alphabet.
LONGEST_SHARED = 128  # Longer units fill the vectors alone, and their charts are large.
MATCHES_AT_ONCE = 256  # So many are collected from the trie before their yields are read.
LOG_ZERO = -1e200  # Finite, so that differences of logs are never NaN.


class Chart(Struct):
    text = Nested(Text)
    units = Array(UNIT)  # The batch, one per lane.
    width = Int()
    length = Int()
    program = Int()
    semiring = Int()
    evidence = Real()  # 1 to use the counts, 0 to see only the prior.

    values = Array(np.float64)
    places = Array(PLACE)  # Per symbol; the offset is NONE outside the program.
    placed_program = Int()
    diagonals = Array(np.int64)  # Each length's offset in a row: free rows, then anchored ones.

    # Frozen for the batch, as vectors.
    branch_weights = Array(np.float64)
    symbol_weights = Array(np.float64)  # An adaptor's probability of a new table.
    symbol_scales = Array(np.float64)  # What turns a symbol's counts into probabilities.
    discounts = Array(np.float64)  # Per symbol, and not a vector.

    terminals = Array(np.int32)  # The batch's text, laid out as a diagonal.
    # If few terminals fill many cells, one cell for each is seeded, and its twins copy it.
    distinct = Array(np.int32)
    distinct_count = Int()  # 0 if all cells are seeded.
    twins = Array(np.int32)  # Per cell, the seeded one with its terminal.
    recent_cells = Array(np.int32)  # Per terminal, modulo RECENT.
    first_nodes = Array(np.int32)  # In the trie, per seeded cell.
    paths = Array(PATH)  # Scratch for walking a trie from every start.
    matches = Array(PATH)
    yield_ids = Array(np.int32)  # Laid out as `values`. Stale where no yield was seeded.
    first_rules = Array(np.int32)  # Of a vector of terminals.
    typical_lanes = Array(np.float64)
    gains = Array(np.float64)  # Laid out as `values`; added to the outputs' logs, if there are any.
    first_mask = Int()  # In `values`.
    constraint = Int()  # The most that is known of any unit.


@inlined
def diagonal(chart: Chart, symbol: int, length: int) -> int:
    """Where the cell for start 0 and lane 0 is, or would be."""
    place = chart.places[symbol]
    return place.offset + chart.diagonals[place.diagonals + length]


@inlined
def cell(chart: Chart, symbol: int, lane: int, start: int, length: int) -> float:
    return chart.values[diagonal(chart, symbol, length) + start * chart.width + lane]


@inlined
def weight_place(index: int, lane: int) -> int:
    """Where a lane's weight for this branch or symbol is."""
    return index * LANES + (lane & (LANES - 1))


@inlined
def has_cell(chart: Chart, symbol: int, start: int, length: int) -> bool:
    """Whether the symbol is in the program, and its anchor leaves it this span."""
    place = chart.places[symbol]
    wanted = chart.length - length if place.diagonals > chart.length + 2 else 0
    return place.offset != NONE and (place.diagonals == 0 or start == wanted)


@inlined
def zero(chart: Chart) -> float:
    return 0.0 if chart.semiring == PROBABILITY else LOG_ZERO


@inlined
def encoded(chart: Chart, probability: float) -> float:
    if chart.semiring == PROBABILITY:
        return probability
    return math.log(probability) if probability > 0 else LOG_ZERO


@inlined
def decoded(chart: Chart, value: float) -> float:
    return value if chart.semiring == PROBABILITY else math.exp(value)


@inlined
def split_range(
    grammar: Grammar, chart: Chart, left: int, right: int, length: int
) -> tuple[int, int]:
    """The least and greatest length of a rule's left child. `right` may be NONE."""
    low = high = length
    if right != NONE:
        low, high = low - chart.places[right].reach, high - grammar.symbols[right].shortest
    return max(grammar.symbols[left].shortest, low), min(chart.places[left].reach, high)


@inlined
def anchored_cells(chart: Chart, anchor: int, length: int) -> tuple[int, int]:
    """The part of a diagonal that a symbol with this anchor can use; empty if there is none."""
    last = (chart.length - length) * chart.width
    return (last if anchor & AT_END else 0), (0 if anchor & AT_START else last) + chart.width


@inlined
def mask_size(chart: Chart) -> int:
    """Whole vectors, with a cell for each lane at each edge."""
    return (chart.length * chart.width + max(chart.width, LANES) + 2 * LANES - 1) & -LANES


@inner
def lay_out(grammar: Grammar, chart: Chart) -> int:
    """Give each symbol of the batch's program its row. Returns how many values that takes."""
    length, width = chart.length, chart.width
    stride, last = length + 2, max(width, LANES)  # Whole vectors fit at the last start.
    offset = 0
    for span in range(length + 2):
        chart.diagonals[span] = offset
        chart.diagonals[stride + span] = span * last
        chart.diagonals[2 * stride + span] = span * last - (length - span) * width
        if span > 0:
            offset += (length - span) * width + last

    placed = grammar.programs[chart.placed_program]
    if chart.placed_program != chart.program:
        for index in range(placed.first_step, placed.end_step):
            chart.places[grammar.steps[index].symbol].offset = NONE
    chart.placed_program = chart.program

    size = LANES  # The first vector takes writes that belong nowhere.
    program = grammar.programs[chart.program]
    for index in range(program.first_step, program.end_step):
        step = grammar.steps[index]
        symbol, place = grammar.symbols[step.symbol], chart.places[step.symbol]
        spans = min(symbol.longest, length) + 1
        if symbol.row != step.symbol:
            chart.places[step.symbol] = chart.places[symbol.row]
        elif symbol.kind == BRANCH and step.anchor:
            place.offset, place.diagonals = size, stride * (2 if step.anchor & AT_END else 1)
            size += spans * last
        else:
            place.offset, place.diagonals = size, 0
            size += (chart.diagonals[spans] + LANES - 1) & -LANES
    chart.first_mask = size
    is_masked = len(chart.text.edges) > 0 or len(grammar.masks) > PLAIN_MASKS
    return size + is_masked * 2 * len(grammar.masks) * mask_size(chart)


def aligned(size: int) -> np.ndarray:
    """Reals that start on a cache line, so that no whole vector straddles two."""
    values = np.zeros(size + LANES)
    skipped = -values.ctypes.data % 64 // 8
    return values[skipped : skipped + size]


def new_chart(grammar: Grammar, text: Text, longest: int) -> Chart:
    """A chart for units up to this length. Its `values` come when a batch asks for them."""
    cells = max(longest, WIDEST * min(longest, LONGEST_SHARED))
    chart = Chart(
        text=text,
        units=np.zeros(WIDEST, UNIT),
        evidence=1.0,
        places=np.full(len(grammar.symbols), NONE, PLACE),
        diagonals=np.zeros(3 * (longest + 2), np.int64),
        branch_weights=aligned(LANES * len(grammar.branches)),
        symbol_weights=aligned(LANES * len(grammar.symbols)),
        symbol_scales=aligned(LANES * len(grammar.symbols)),
        discounts=np.zeros(len(grammar.symbols)),
        recent_cells=np.zeros(RECENT),
        first_rules=np.zeros(LANES),
        typical_lanes=aligned(LANES),
    )
    for name in ("terminals", "distinct", "twins", "first_nodes", "paths", "matches"):
        chart.reserve(name, cells + WIDEST + MATCHES_AT_ONCE)
    return chart
