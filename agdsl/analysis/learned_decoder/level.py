"""The decoder of one level: outputs that never lie inside one another."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from agdsl.analysis.learned_decoder.candidates import list_candidates
from agdsl.analysis.learned_decoder.features import FAMILIES, YIELD, fill_slots, list_features
from agdsl.analysis.learned_decoder.lattice import LENGTHS, Lattice, row_width
from agdsl.analysis.learned_decoder.scene import SLOT, Scene
from agdsl.analysis.learned_decoder.symbols import Text, windows
from agdsl.compiler.back.binarized import NONE
from agdsl.engine.runtime.vectors import LANES
from agdsl.engine.state.span import SPAN
from agdsl.engine.weighted.parser import Spans


@dataclass(frozen=True, eq=False)
class Level:
    outputs: NDArray[np.int32]  # Their symbols, in order.
    classes: NDArray[np.int32]  # Of each.
    weights: NDArray[np.void]  # WEIGHT, by key.
    log_transitions: NDArray[np.float64]

    @cached_property
    def slots(self) -> NDArray[np.void]:
        slots = np.zeros(4 << len(self.weights).bit_length(), SLOT)
        fill_slots(slots, self.weights)
        return slots

    def scene(self, symbol_count: int, of_words: bool) -> Scene:
        """For one thread."""
        scene = new_scene(self.outputs, self.classes, symbol_count, of_words)
        scene.slots, scene.weights = self.slots, self.weights
        keys, numbered = self.weights["key"], np.zeros(4 * FAMILIES * (LENGTHS + len(self.outputs)))
        small = (keys % FAMILIES < YIELD) & (keys >= 0) & (keys < len(numbered))
        numbered[keys[small]] = self.weights["weight"][small]
        scene.numbered = numbered
        scene.lattice.transitions = np.exp(self.log_transitions)
        return scene


def new_scene(
    outputs: NDArray[np.int32], classes: NDArray[np.int32], symbol_count: int, of_words: bool
) -> Scene:
    members = np.full(symbol_count, NONE, np.int32)
    members[outputs] = np.arange(len(outputs))
    return Scene(
        windows=windows(of_words),
        used_attributes=windows(of_words)["attribute"].max() + 1,
        members=members,
        outputs=outputs,
        classes=classes,
        lattice=Lattice(classes=classes.max() + 1),
    )


def show(scene: Scene, text: Text, offsets: NDArray[np.int64], spans: Spans, samples: int) -> None:
    """Give a scene the items at these offsets, and the grammar's spans for them."""
    for name, array in zip(text._fields, text, strict=True):
        if getattr(scene, name) is not array:
            setattr(scene, name, array)
    scene.offsets, scene.given, scene.samples = offsets, spans, samples
    scene.reserve("next_at", len(spans))
    scene.item = scene.first_given = scene.count = 0
    lattice = scene.lattice
    if offsets[-1] - offsets[0] > len(lattice.scales):
        longest = int(np.diff(offsets).max())
        if longest > len(lattice.scales):
            scene.fit(2 * longest)
            lattice.fit(2 * longest)
            lattice.reserve("factors", 2 * longest * row_width(lattice.classes) + LANES)
            lattice.scales = np.empty(2 * longest)


def listed_features(scene: Scene) -> NDArray[np.void]:
    """Those of the items on show, in a scene without weights."""
    list_features(scene)
    if scene.count > len(scene.features):
        scene.reserve("features", scene.count)
        list_features(scene)
    return scene.features[: scene.count]


def candidates(scene: Scene) -> Spans:
    """The likely spans of the items on show, by start, with probabilities out of CERTAIN."""
    list_candidates(scene)
    while scene.item < len(scene.offsets) - 1:
        scene.reserve("spans", len(scene.spans) + len(scene.given) + 1000, scene.count)
        list_candidates(scene)
    return np.frombuffer(bytearray(scene.spans.view(np.uint8)[: scene.count * SPAN.itemsize]), SPAN)
