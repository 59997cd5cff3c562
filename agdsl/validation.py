"""Checks on arrays that were read from a file. Kernels index with them, and check no bounds."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Validator(NamedTuple):
    """Raises `error`, with the fault put into `message`, unless a condition holds throughout."""

    error: Callable[[str], Exception]
    message: str

    def __call__(self, holds: Any, fault: str) -> None:
        if holds is not True and not np.all(holds):
            raise self.error(self.message.format(fault))


def is_vector(array: NDArray[Any], dtype: Any, length: int | None = None) -> bool:
    return array.dtype == dtype and array.ndim == 1 and length in (None, len(array))


def within(values: NDArray[Any], low: Any, stop: Any) -> bool:
    return bool(((values >= low) & (values < stop)).all())


def divides(offsets: NDArray[Any], length: int, least: int = 0) -> bool:
    """Whether these are the edges of parts that fill a length, each at least so long."""
    ends_fit = len(offsets) and offsets[0] == 0 and offsets[-1] == length
    return bool(ends_fit and within(offsets, 0, length + 1) and (np.diff(offsets) >= least).all())
