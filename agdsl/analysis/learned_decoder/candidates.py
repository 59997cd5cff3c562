"""The decoder's probabilities of spans, in the form that the grammar's have."""

from agdsl.analysis.learned_decoder.features import add_features
from agdsl.analysis.learned_decoder.lattice import (
    CLASSES,
    JOIN,
    LENGTHS,
    SPANS,
    continuing,
    fill_backward,
    fill_forward,
)
from agdsl.analysis.learned_decoder.scene import Scene, tally_given
from agdsl.compiler.back.binarized import NONE
from agdsl.corpus.items import UNCROSSED
from agdsl.engine.runtime.kernel import inlined, inner, kernel
from agdsl.engine.runtime.vectors import LANES, exponential, load, maximum, splat, store
from agdsl.engine.state.span import CERTAIN

MOST_SCORE = 30.0  # Beyond this, products of factors could overflow.
_NEGLIGIBLE = 0.01  # Over the number of classes.
# A record has many fields, each with few examples, so there the grammar keeps a share of the say.
_GRAMMAR_SHARE, _NEGLIGIBLE_FIELD = 0.4, 0.03
_SERIOUS = 0.1  # A span this likely is offered under every label, in case its own do not fit.
_ANY_LABEL = 1e-3  # The weight of a label that the grammar does not think of.


@kernel
def list_candidates(scene: Scene) -> None:
    """Go on from `item`, until all are done or the spans of one do not fit.

    The grammar's spans stay, so that some derivation is left, but the level's count only
    for the grammar's share.
    """
    while scene.item < len(scene.offsets) - 1:
        origin, count = scene.offsets[scene.item], scene.count
        length = scene.offsets[scene.item + 1] - origin
        is_open = not (len(scene.settled) and scene.settled[origin])
        tally_given(scene)
        if is_open:
            _fill_lattice(scene, origin, length)
        for start in range(length):
            scene.first_at[start] = NONE
        for index in range(scene.first_given, scene.end_given):
            start = scene.given[index].start - origin
            scene.next_at[index], scene.first_at[start] = scene.first_at[start], index
        for start in range(length):
            first = scene.count
            for kind in range(scene.lattice.classes if is_open else 0):
                _list_from(scene, start, length, kind)
            index, end = scene.first_at[start], min(scene.count, len(scene.spans))
            while index != NONE:
                span = scene.given[index]
                stays = not is_open or scene.members[span.symbol] == NONE
                share = (1.0 if stays else _grammar_share(scene)) * span.count / scene.samples
                listed = False
                for other in range(first, first if share else end):
                    own = scene.spans[other]
                    listed |= (own.end == span.end) & (own.symbol == span.symbol)
                if not listed:
                    _add_span(scene, span.start, span.end, span.symbol, share)
                index = scene.next_at[index]
        if scene.count > len(scene.spans):
            scene.count = count
            return
        scene.item, scene.first_given = scene.item + 1, scene.end_given


@inlined
def _grammar_share(scene: Scene) -> float:
    return _GRAMMAR_SHARE if len(scene.looks) and scene.lattice.classes > 1 else 0.0


@inner
def _fill_lattice(scene: Scene, origin: int, length: int) -> None:
    lattice = scene.lattice
    width = CLASSES + 2 * lattice.classes
    for cell in range(0, length * width, LANES):
        store(lattice.factors, cell, splat(0.0))
    add_features(scene, 0)
    for cell in range(0, length * width, LANES):
        score = maximum(load(lattice.factors, cell), splat(-MOST_SCORE))
        score = splat(0.0) - maximum(splat(0.0) - score, splat(-MOST_SCORE))
        store(lattice.factors, cell, exponential(score))
    for position in range(length if len(scene.edges) else 0):
        if scene.edges[origin + position] == UNCROSSED:
            lattice.factors[position * width + JOIN] = 0.0
    fill_forward(lattice, 0, length)
    fill_backward(lattice, 0, length)


@inlined
def _add_span(scene: Scene, start: int, end: int, symbol: int, probability: float) -> None:
    if scene.count < len(scene.spans):
        span = scene.spans[scene.count]
        span.start, span.end, span.symbol, span.depth = start, end, symbol, 0
        span.count = max(1, int(min(probability, 1.0) * CERTAIN))
    scene.count += 1


@inlined
def _list_from(scene: Scene, start: int, length: int, kind: int) -> None:
    lattice, classes = scene.lattice, scene.lattice.classes
    weight, share = lattice.forward[(start * classes + kind) * LENGTHS], 1 - _grammar_share(scene)
    least = _NEGLIGIBLE_FIELD if share < 1 else _NEGLIGIBLE / classes
    for last in range(start, length):
        size, state = min(last - start, LENGTHS - 1), last * classes + kind
        if last > start:
            weight *= continuing(lattice, 0, last, kind)
        if not weight * lattice.backward[state * LENGTHS + size] > least:
            return
        ending = lattice.factors[last * (CLASSES + 2 * classes) + SPANS + size]
        probability = weight * ending * lattice.onward[state]
        if probability > least:
            _add_labels(scene, start, last + 1, kind, share * probability)


@inlined
def _add_labels(scene: Scene, start: int, end: int, kind: int, probability: float) -> None:
    """The labels of a class share its probability, by how far the grammar gives them the symbols.

    Class 0 also stands for lying in no span.
    """
    members, origin, weights = len(scene.outputs), scene.offsets[scene.item], scene.by_member
    total = 0.0 if kind else _covered(scene, start, end, members)
    for member in range(members):
        weights[member] = 0.0
        if scene.classes[member] == kind:
            weights[member] = _covered(scene, start, end, member) + _ANY_LABEL
            total += weights[member]
    least = 0.0 if probability > _SERIOUS else _SERIOUS * total / members
    for member in range(members):
        if weights[member] > least:
            share = probability * weights[member] / total
            _add_span(scene, origin + start, origin + end, scene.outputs[member], share)


@inlined
def _covered(scene: Scene, start: int, end: int, member: int) -> float:
    total = 0.0
    for position in range(start, end):
        total += scene.cover[position * (len(scene.outputs) + 1) + member]
    return total
