"""Draw items top-down, with no chart."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import NONE
from agdsl.compiler.back.indexed import record
from agdsl.engine.runtime.kernel import kernel

# One way to expand a symbol: into one or two symbols, or else into terminals[start:end].
EXPANSION = record("left right start end", "cumulative")
# A symbol with a `memory` repeats its earlier draws, as a Pitman-Yor process does.
SOURCE = record("first end limit memory per_document", "discount concentration")
NO_MEMORY, REMEMBERS_EXPANSIONS, REMEMBERS_YIELDS = 0, 1, 2

_MOST_WASTED_STEPS = 10_000_000  # Between one item and the next.


class Process(NamedTuple):
    sources: NDArray[np.void]  # One per symbol. Its expansions are first..end.
    expansions: NDArray[np.void]
    terminals: NDArray[np.int32]
    start: int


@kernel
def draw_items(
    sources: Any, expansions: Any, terminals: Any, root: int, count: int, random: Any
) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """The symbols and offsets of `count` items, or of fewer if nearly every try fails.

    A try fails where the model gives probability 0: past a limit, at an empty set, or on joining
    a table whose label is unfinished; and at an empty expansion, which stands for an unseen symbol.
    It is then undone whole, so the rest keep their proportions.
    """
    output, offsets = [np.int32(0)][:0], [0]
    # Symbol s has its tables in bag 2 s, and in bag 2 s + 1 one entry for each later customer.
    bags = [[0][:0] for _ in range(2 * len(sources))]
    filled, yield_starts, yield_ends = [0][:0], [0][:0], [0][:0]
    wasted = 0
    while len(offsets) <= count and wasted < _MOST_WASTED_STEPS:
        # A frame is a symbol and where it must end by, or ~table when that label is complete.
        frames, failed, tables = [(root, 2**62)], False, len(yield_starts)
        while frames and not failed:
            symbol, deadline = frames.pop()
            wasted += 1
            if symbol < 0:
                yield_ends[~symbol] = len(output)
                continue
            source = sources[symbol]
            deadline = min(deadline, len(output) + source.limit)
            if len(output) >= deadline or source.first == source.end:
                failed = True
                continue

            chosen = NONE
            if source.memory != NO_MEMORY and len(bags[2 * symbol]):
                opened, repeats = bags[2 * symbol], bags[2 * symbol + 1]
                draw = random.random() * (len(opened) + len(repeats) + source.concentration)
                place = (draw - len(repeats)) / (1 - source.discount)
                if draw < len(repeats):
                    chosen = repeats[int(draw)]
                elif place < len(opened):
                    chosen = opened[int(place)]
                if chosen != NONE:
                    repeats.append(chosen)
                    filled.append(2 * symbol + 1)
            if chosen != NONE and source.memory == REMEMBERS_YIELDS:
                for position in range(yield_starts[chosen], yield_ends[chosen]):
                    output.append(output[position])
                failed = yield_ends[chosen] == NONE or len(output) > deadline
                continue

            if chosen == NONE:
                chosen, last = source.first + 0, source.end - 1
                draw = random.random() * expansions[last].cumulative
                while chosen < last:
                    middle = (chosen + last) >> 1
                    if draw < expansions[middle].cumulative:
                        last = middle
                    else:
                        chosen = middle + 1
                if source.memory == REMEMBERS_EXPANSIONS:
                    bags[2 * symbol].append(chosen)
                    filled.append(2 * symbol)
                elif source.memory == REMEMBERS_YIELDS:
                    bags[2 * symbol].append(len(yield_starts))
                    filled.append(2 * symbol)
                    frames.append((~len(yield_starts), 0))
                    yield_starts.append(len(output))
                    yield_ends.append(NONE)

            expansion = expansions[chosen]
            if expansion.right != NONE:
                frames.append((expansion.right + 0, deadline))  # The sum has 64 bits.
                deadline -= 1
            if expansion.left != NONE:
                frames.append((expansion.left + 0, deadline))
            for position in range(expansion.start, expansion.end):
                output.append(terminals[position])
            failed = len(output) > deadline or (
                expansion.left == NONE and expansion.start == expansion.end
            )

        while filled:
            bag = filled.pop()
            if failed or sources[bag >> 1].per_document:  # Each item is a document.
                bags[bag].pop()
        if failed:
            del output[offsets[-1] :]
            del yield_starts[tables:]
            del yield_ends[tables:]
        else:
            offsets.append(len(output))
            wasted = 0
    return np.array(output), np.array(offsets)
