"""SplitMix64 (Steele, Lea and Flood 2014): one word of state, which a checkpoint can hold."""

from typing import Any

import numpy as np

from agdsl.engine.runtime.kernel import inlined, inner
from agdsl.engine.runtime.structs import Int, Struct

_STEP = np.uint64(0x9E3779B97F4A7C15)


class Random(Struct):
    state = Int()


@inlined
def scrambled(word: int) -> Any:
    bits = np.uint64(word)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def uniform(random: Random) -> float:
    """A draw from [0, 1)."""
    state = np.int64(np.uint64(random.state) + _STEP)  # Unsigned sums may wrap.
    random.state = state
    return np.int64(scrambled(state) >> np.uint64(11)) * 2.0**-53  # type: ignore[arg-type]


@inner
def shuffle(random: Random, values: Any, first: int, end: int) -> None:
    """Put values[first:end] in random order."""
    for last in range(end - 1, first, -1):
        other = first + int(uniform(random) * (last - first + 1))
        values[last], values[other] = values[other], values[last]
