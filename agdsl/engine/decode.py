"""Choosing one analysis from span counts. Counts are sorted by (start, depth, end, symbol)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agdsl.engine.runtime.kernel import kernel
from agdsl.engine.state.span import SPAN

# A label's own probability counts this much, in samples, so it only settles ties.
LABEL_WEIGHT = 1 / 1024
_FIELD = 2**21  # Above any symbol, item length or depth, so that the three make one sort key.
_TOUCHING, _APART = 0, 1


class Nesting(NamedTuple):
    """Which outputs may stand next to each other inside an item (context 0) or an output.

    In each context, outputs that behave alike share a class. Class 0 is the context's edge.
    """

    output_of: NDArray[np.int32]  # Per symbol: its number among the outputs.
    context_of: NDArray[np.int32]  # Per output: the context of its children.
    class_of: NDArray[np.int32]  # [context, output]; 0 where it cannot occur.
    class_count: NDArray[np.int32]
    covered: NDArray[np.bool_]  # Per context: its children leave no symbol out.
    follows_offset: NDArray[np.int64]
    follows: NDArray[np.bool_]  # [follows_offset + before * class_count + after]


@kernel
def merge_counts(first: NDArray[np.void], second: NDArray[np.void]) -> NDArray[np.void]:
    """The sum of two sets of counts, which need only be sorted by start."""
    merged = np.empty(len(first) + len(second), SPAN)
    keys, counts = np.empty(len(merged), np.int64), np.empty(len(merged), np.int32)
    i = j = size = 0
    while i < len(first) or j < len(second):
        from_first = j == len(second) or (i < len(first) and first[i]["start"] < second[j]["start"])
        start = first[i]["start"] if from_first else second[j]["start"]
        run = 0
        while True:
            if i < len(first) and first[i]["start"] == start:
                span = first[i]
                i += 1
            elif j < len(second) and second[j]["start"] == start:
                span = second[j]
                j += 1
            else:
                break
            keys[run] = (span["depth"] * _FIELD + span["end"] - start) * _FIELD + span["symbol"]
            counts[run] = span["count"]
            run += 1
        _shell_sort(keys, counts, run)
        for k in range(run):
            if k == 0 or keys[k] != keys[k - 1]:
                span = merged[size]
                span["start"], span["end"] = start, start + keys[k] // _FIELD % _FIELD
                span["symbol"], span["depth"] = keys[k] % _FIELD, keys[k] // (_FIELD * _FIELD)
                span["count"] = 0
                size += 1
            merged[size - 1]["count"] += counts[k]
    return merged[:size]


@kernel
def _shell_sort(keys: NDArray[np.int64], values: NDArray[np.int32], size: int) -> None:
    step = 1
    while step < size // 3:
        step = 3 * step + 1
    while step:
        for last in range(step, size):
            key, value, place = keys[last], values[last], last
            while place >= step and keys[place - step] > key:
                keys[place], values[place] = keys[place - step], values[place - step]
                place -= step
            keys[place], values[place] = key, value
        step //= 3


class _Level(NamedTuple):
    """One depth of one item. Its arrays are indexed by position in the item."""

    first_span: NDArray[np.int64]  # The first of the counts that start there, at any depth.
    cover: NDArray[np.int64]  # Samples in which a span covers the symbol there,
    starts: NDArray[np.int64]  # starts there,
    ends: NDArray[np.int64]  # or ends there.


class _Paths(NamedTuple):
    """The best path to each [position, class of its last span, whether that span ends there]."""

    gain: NDArray[np.float64]
    span: NDArray[np.int64]  # That last span, or -1.
    before: NDArray[np.int64]  # Where it ends there: 2 * class + touch of the path before it.


@kernel
def choose_spans(
    counts: NDArray[np.void],
    offsets: NDArray[np.int64],
    samples: int,
    threshold: float,
    boundaries: bool,
    nesting: Nesting,
) -> NDArray[np.int32]:
    """For each of the counts: 0, or if it is chosen, how many samples have it at any depth.

    Depth by depth, the spans inside an item or a chosen span maximise the sum of
    (probability - threshold), over those spans or over their inner boundaries. They cover what
    every sample covers at that depth, and stand in an order that `nesting` allows. The children
    that a chosen span had in any sample do both, so there is always an answer.
    """
    size = 1
    for item in range(len(offsets) - 1):
        size = max(size, offsets[item + 1] - offsets[item] + 1)
    work = np.zeros((4, size), np.int64)
    level = _Level(work[0], work[1], work[2], work[3])
    shape = (size, nesting.class_count.max(), 2)
    paths = _Paths(np.empty(shape), np.empty(shape, np.int64), np.empty(shape, np.int64))
    chosen = np.zeros(len(counts), np.int32)
    wanted = threshold * samples
    high = 0
    for item in range(len(offsets) - 1):
        origin, length = offsets[item], offsets[item + 1] - offsets[item]
        low, depths = high, 0
        for position in range(length + 1):
            level.first_span[position] = high
            while position < length and high < len(counts):
                if counts[high]["start"] != origin + position:
                    break
                depths = max(depths, counts[high]["depth"] + 1)
                high += 1
        for depth in range(depths):
            _count_level(counts, origin, length, depth, level)
            for parent in range(low, high if depth else low + 1):
                span, start, end, context = counts[parent], 0, length, 0
                if depth:
                    if span["depth"] != depth - 1 or not chosen[parent]:
                        continue
                    start, end = span["start"] - origin, span["end"] - origin
                    context = nesting.context_of[nesting.output_of[span["symbol"]]]
                region = (origin, start, end, depth, context)
                _find_paths(counts, region, samples, wanted, boundaries, nesting, level, paths)
                _mark_best(counts, region, nesting, level, paths, chosen)
    return chosen


@kernel
def _count_level(
    counts: NDArray[np.void], origin: int, length: int, depth: int, level: _Level
) -> None:
    for position in range(length + 1):
        level.starts[position] = level.ends[position] = 0
    for index in range(level.first_span[0], level.first_span[length]):
        span = counts[index]
        if span["depth"] == depth:
            level.starts[span["start"] - origin] += span["count"]
            level.ends[span["end"] - origin] += span["count"]
    cover = 0
    for position in range(length):
        cover += level.starts[position] - level.ends[position]
        level.cover[position] = cover


@kernel
def _find_paths(
    counts: NDArray[np.void],
    region: tuple[int, int, int, int, int],
    samples: int,
    wanted: float,
    boundaries: bool,
    nesting: Nesting,
    level: _Level,
    paths: _Paths,
) -> None:
    """Fills `paths` from the region's start to its end."""
    origin, start, end, depth, context = region
    classes, table = nesting.class_count[context], nesting.follows_offset[context]
    gain, last, before = paths
    first_span, cover, starts, ends = level
    follows, class_of, output_of = nesting.follows, nesting.class_of, nesting.output_of
    for position in range(start, end + 1):
        for kind in range(classes):
            gain[position, kind, _TOUCHING] = gain[position, kind, _APART] = -np.inf
    gain[start, 0, _TOUCHING], last[start, 0, _TOUCHING] = 0.0, -1

    for position in range(start, end):
        if cover[position] < samples and not nesting.covered[context]:
            for kind in range(classes):
                touch = int(gain[position, kind, _APART] > gain[position, kind, _TOUCHING])
                gain[position + 1, kind, _APART] = gain[position, kind, touch]
                last[position + 1, kind, _APART] = last[position, kind, touch]
        # A boundary is counted by the span that ends at it, or else by the one that starts there.
        opening = max(starts[position], ends[position]) - wanted if boundaries else 0.0
        index, stop = first_span[position], first_span[position + 1]
        while index < stop and counts[index]["depth"] < depth:
            index += 1
        while index < stop and counts[index]["depth"] == depth:
            same, target, pooled = index, counts[index]["end"] - origin, 0
            if target > end:
                break
            while index < stop and counts[index]["depth"] == depth:
                if counts[index]["end"] - origin != target:
                    break
                pooled += counts[index]["count"]
                index += 1
            credit = pooled - wanted
            if boundaries:
                credit = max(starts[target], ends[target]) - wanted if target < end else 0.0
            for labelled in range(same, index):
                kind = class_of[context, output_of[counts[labelled]["symbol"]]]
                own = credit + LABEL_WEIGHT * counts[labelled]["count"] / samples
                for earlier in range(classes if kind else 0):
                    if follows[table + earlier * classes + kind]:
                        for touch in range(2):
                            total = gain[position, earlier, touch] + own + touch * opening
                            if total > gain[target, kind, _TOUCHING]:
                                gain[target, kind, _TOUCHING] = total
                                last[target, kind, _TOUCHING] = labelled
                                before[target, kind, _TOUCHING] = 2 * earlier + touch


@kernel
def _mark_best(
    counts: NDArray[np.void],
    region: tuple[int, int, int, int, int],
    nesting: Nesting,
    level: _Level,
    paths: _Paths,
    chosen: NDArray[np.int32],
) -> None:
    """Walks back along the best path that may end the region, and marks its spans `chosen`."""
    origin, _, end, _, context = region
    classes, table = nesting.class_count[context], nesting.follows_offset[context]
    best, index, kind = -np.inf, -1, 0
    for state in range(2 * classes):
        gain = paths.gain[end, state // 2, state % 2]
        if nesting.follows[table + state // 2 * classes] and gain > best:
            best, index, kind = gain, paths.span[end, state // 2, state % 2], state // 2
    while index >= 0:
        span = counts[index]
        position = span["start"] - origin
        for other in range(level.first_span[position], level.first_span[position + 1]):
            if counts[other]["end"] == span["end"] and counts[other]["symbol"] == span["symbol"]:
                chosen[index] += counts[other]["count"]
        state = paths.before[span["end"] - origin, kind, _TOUCHING]
        index, kind = paths.span[position, state // 2, state % 2], state // 2
