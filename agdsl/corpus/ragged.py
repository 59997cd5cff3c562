"""Lists of lists, kept as one array and the offsets at which its parts start."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

NO_PLACES = np.zeros(0, np.int64)
_COUNTING = np.arange(1 << 12)
_COUNTING.flags.writeable = False


def counting(count: int) -> NDArray[np.int64]:
    """`np.arange` for reading only, and quicker for a short range."""
    return _COUNTING[:count] if count <= len(_COUNTING) else np.arange(count)


def offsets_of(lengths: ArrayLike) -> NDArray[np.int64]:
    lengths = np.asarray(lengths)
    offsets = np.zeros(lengths.size + 1, np.int64)
    offsets[1:] = lengths
    np.add.accumulate(offsets, out=offsets)
    return offsets


def ranges(starts: NDArray[Any], lengths: NDArray[Any]) -> NDArray[np.int64]:
    """range(start, start + length) for each pair, one after another."""
    offsets = offsets_of(lengths)
    return (starts - offsets[:-1]).repeat(lengths) + np.arange(offsets[-1])


def part_sums(values: NDArray[Any], offsets: NDArray[np.int64]) -> NDArray[np.int64]:
    sums = offsets_of(values)[offsets]
    return sums[1:] - sums[:-1]


def first_of_parts(offsets: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Whether each element opens a part."""
    first = np.zeros(offsets[-1] + 1, np.bool_)
    first[offsets] = True
    return first[:-1]


def spelling_order(values: NDArray[Any], lengths: NDArray[Any]) -> NDArray[np.intp]:
    """The parts' numbers, as a dictionary would list them. No value may be negative."""
    data, ends = values.astype(">u4").tobytes(), (4 * offsets_of(lengths)).tolist()
    keys = [data[start:end] for start, end in zip(ends, ends[1:], strict=False)]
    return np.array(sorted(range(len(keys)), key=keys.__getitem__), np.intp)


def sums_by(owners: NDArray[Any], values: NDArray[Any], count: int = 0) -> NDArray[np.float64]:
    """For each of at least `count` owners, the sum of its values."""
    return np.bincount(owners, values, count).astype(np.float64, copy=False)
