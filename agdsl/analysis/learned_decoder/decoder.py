"""The learned decoder of a grammar: one level after another, from the innermost."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agdsl.analysis.learned_decoder.candidates import MOST_SCORE
from agdsl.analysis.learned_decoder.features import FAMILIES, PLACE
from agdsl.analysis.learned_decoder.lattice import row_width
from agdsl.analysis.learned_decoder.level import Level, candidates, show
from agdsl.analysis.learned_decoder.scene import WEIGHT, Scene
from agdsl.analysis.learned_decoder.symbols import Text
from agdsl.compiler.back.indexed import IndexedGrammar
from agdsl.compiler.back.structure import Structure
from agdsl.engine.state.span import CERTAIN
from agdsl.engine.weighted.parser import Spans
from agdsl.validation import Validator, within

_require = Validator(ValueError, "its decoder's {} cannot be right")
_KEPT_SPANS = 100_000  # A thread keeps a scene up to this size for its next call.


def output_levels(indexed: IndexedGrammar) -> list[NDArray[np.int32]]:
    """The outputs by how many levels lie below them. Those that hold themselves have none."""
    outputs = np.flatnonzero(indexed.binarized.symbol_output).tolist()
    outer = [symbol for symbol in outputs if indexed.symbols["has_outputs"][symbol]]
    structure = Structure(indexed.binarized) if outer else None
    below = {symbol: structure.below([symbol]) for symbol in outer} if structure else {}
    left, levels = set(outputs), []
    while lowest := sorted(symbol for symbol in left if left.isdisjoint(below.get(symbol, ()))):
        levels.append(np.array(lowest, np.int32))
        left.difference_update(lowest)
    return levels


class LearnedDecoder:
    """Threads may share one."""

    def __init__(self, levels: Sequence[Level], indexed: IndexedGrammar, of_words: bool) -> None:
        self.levels, self._reading = levels, (len(indexed.symbols), of_words)
        # If the answers named no innermost labels, a span's probability is that of its cuts alone.
        self.any_label = any(
            not indexed.symbols["has_outputs"][level.outputs[0]] and not level.classes.any()
            for level in levels
        )
        self._idle: list[list[Scene]] = []

    def revised(self, text: Text, offsets: NDArray[np.int64], spans: Spans, samples: int) -> Spans:
        """Its own spans in place of the grammar's, with probabilities out of CERTAIN."""
        try:
            scenes = self._idle.pop()
        except IndexError:
            scenes = [level.scene(*self._reading) for level in self.levels]
        for scene in scenes:
            show(scene, text, offsets, spans, samples)
            spans, samples = candidates(scene), CERTAIN
        if len(spans) <= _KEPT_SPANS:
            self._idle.append(scenes)
        return spans


def levels_to_arrays(levels: Sequence[Level]) -> dict[str, NDArray[Any]]:
    return {
        f"{number}.{name}": getattr(level, name)
        for number, level in enumerate(levels)
        for name in ("outputs", "classes", "weights", "log_transitions")
    }


def levels_from_arrays(arrays: Mapping[str, Any], indexed: IndexedGrammar) -> tuple[Level, ...]:
    """Every number is checked, since the kernels check none."""
    levels, possible = [], [outputs.tolist() for outputs in output_levels(indexed)]
    for number in range(len(arrays) // 4):
        outputs, classes = (
            arrays[f"{number}.{n}"].astype(np.int32) for n in ("outputs", "classes")
        )
        weights, steps = arrays[f"{number}.weights"], arrays[f"{number}.log_transitions"]
        _require(outputs.tolist() in possible and classes.shape == outputs.shape, "outputs")
        _require(within(classes, 0, len(outputs) + 1), "classes")
        count = int(classes.max()) + 1
        _require(steps.shape == (count**2,) and np.abs(steps).max() <= MOST_SCORE, "transitions")
        _require(weights.dtype == WEIGHT and weights.ndim == 1, "weights")
        room = np.where(weights["key"] % FAMILIES >= PLACE, row_width(count), 1)
        _require(within(weights["offset"], 0, room) & np.isfinite(weights["weight"]), "weights")
        _require(weights["key"][1:] >= weights["key"][:-1], "weights")
        levels.append(Level(outputs, classes, weights, steps.astype(np.float64)))
    return tuple(levels)
