"""The learned decoder's lattice, against the enumeration of every way to cut and label."""

import math
from collections import defaultdict
from itertools import pairwise, product

import numpy as np
import pytest

from agdsl.analysis.learned_decoder.examples import Answers
from agdsl.analysis.learned_decoder.fitting import Examples
from agdsl.analysis.learned_decoder.lattice import (
    CLASSES,
    CUT,
    JOIN,
    LENGTHS,
    SPANS,
    Lattice,
    add_expectations,
    row_width,
)
from agdsl.analysis.learned_decoder.level import Level, candidates, new_scene, show
from agdsl.analysis.learned_decoder.symbols import Text, attributes
from agdsl.engine.state.span import CERTAIN, SPAN


def analyses(factors, transitions):
    """Each one's spans, the cells and transitions that it meets, and its weight."""
    length, classes = len(factors), len(transitions)
    for cuts in product((False, True), repeat=length - 1):
        edges = [0, *(place + 1 for place in np.flatnonzero(cuts)), length]
        for kinds in product(range(classes), repeat=len(edges) - 1):
            spans, cells = [(*p, k) for p, k in zip(pairwise(edges), kinds, strict=True)], []
            for start, end, kind in spans:
                cells += [(start, CUT), (start, CLASSES + classes + kind)]
                cells += [(end - 1, SPANS + min(end - start, LENGTHS) - 1)]
                cells += [(place, JOIN) for place in range(start + 1, end)]
                cells += [(place, CLASSES + kind) for place in range(start, end)]
            steps = list(pairwise(kinds))
            weights = [*map(factors.__getitem__, cells), *map(transitions.__getitem__, steps)]
            yield spans, cells, steps, math.prod(weights)


@pytest.mark.parametrize(("length", "classes"), [(1, 2), (5, 3), (LENGTHS + 2, 1)])
def test_expectations_are_exact(length, classes):
    draw = np.random.default_rng(length)
    factors = np.exp(draw.normal(size=(length, row_width(classes))))
    factors[:, JOIN] *= 3
    transitions = np.exp(draw.normal(size=(classes, classes)))
    uses, steps, total = np.zeros_like(factors), np.zeros_like(transitions), 0.0
    for _, cells, pairs, weight in analyses(factors, transitions):
        total += weight
        for table, places in ((uses, cells), (steps, pairs)):
            for place in places:
                table[place] += weight
    uses[:, JOIN] = 0  # It has no weights.

    lattice = Lattice(classes=classes, factors=factors, transitions=transitions)
    lattice.fit(length)
    found = np.zeros(uses.size), np.zeros(steps.size)
    log_total = add_expectations(lattice, np.array([0, length]), 1.0, *found)
    assert log_total == pytest.approx(math.log(total))
    assert found[0] == pytest.approx(uses.ravel() / total)
    assert found[1] == pytest.approx(steps.ravel() / total)


def test_applying_gives_the_probabilities_that_fitting_saw():
    outputs, classes, offsets = np.int32([0, 1]), np.int32([1, 2]), np.array([0, 5])
    text = Text(np.int32([0, 1, 0, 2, 1]), attributes("abc"))
    given = np.array([(0, 2, 0, 0, 3), (0, 5, 1, 0, 1), (2, 5, 1, 0, 3)], SPAN)
    cut = np.array([True, False, False, True, False])
    answers = Answers(cut, ~cut, np.arange(5) == 0, np.int32([1, 1, 1, 2, 2]))
    scene = new_scene(outputs, classes, 2, False)
    show(scene, text, offsets, given, 4)
    examples = Examples(scene, answers)
    parameters = examples.mean + np.random.default_rng(0).normal(0, 0.2, len(examples.mean))
    factors = np.exp(examples.design @ parameters).reshape(5, -1)
    wanted, total = defaultdict(float), 0.0
    for spans, _, _, weight in analyses(factors, np.exp(parameters[-9:]).reshape(3, 3)):
        total += weight
        for start, end, kind in spans:
            wanted[start, end, kind - 1] += weight * (kind > 0)

    scene = Level(outputs, classes, *examples.tables(parameters)).scene(2, False)
    show(scene, text, offsets, given, 4)
    found = defaultdict(float)
    for start, end, symbol, _, count in candidates(scene).tolist():
        found[start, end, symbol] += count / CERTAIN
    assert max(found.values()) > 0.1 and set(found) <= set(wanted)
    for span, weight in wanted.items():
        assert found[span] == pytest.approx(weight / total, abs=5e-3)
