"""The weights under which the answers are likeliest, given a prior that trusts the grammar.

At the prior's mean, each boundary has the grammar's odds and each symbol the grammar's label. So
with few answers, the decoder says what the grammar does.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from agdsl.analysis.learned_decoder import features as family
from agdsl.analysis.learned_decoder.candidates import MOST_SCORE
from agdsl.analysis.learned_decoder.examples import Answers
from agdsl.analysis.learned_decoder.features import FAMILIES
from agdsl.analysis.learned_decoder.lattice import (
    CLASSES,
    CUT,
    Lattice,
    add_expectations,
    row_width,
)
from agdsl.analysis.learned_decoder.level import Level, listed_features
from agdsl.analysis.learned_decoder.scene import WEIGHT, Scene
from agdsl.compiler.back.binarized import NONE
from agdsl.corpus.ragged import offsets_of, ranges

Reals = NDArray[np.float64]

# The prior's mean and standard deviation for each family's weights.
PRIORS = {
    family.BIAS: (0.0, 0.5),
    family.ODDS: (1.0, 0.3),
    family.COVER: (1.0, 0.3),
    family.BOUNDARY: (0.0, 0.5),
    family.EDGE: (0.0, 1.0),
    family.SPAN_ODDS: (0.0, 0.5),
    family.LENGTH: (0.0, 0.4),
    family.YIELD: (0.0, 1.3),
    family.PLACE: (0.0, 0.5),
    family.SHAPE: (0.0, 0.5),
    family.SYMBOLS: (0.0, 0.8),
}
TRANSITION_DEVIATION = 1.0
# The likeliest weights are a little too sure of their cuts in new items.
_TEMPERING = 0.92
# At 1, some of 100 examples of ingredients and of references stay wrong; at 3, none does.
_REFIT_WIDENING = 3.0
_ITERATIONS, _TOLERANCE = 100, 1e-4


class Examples:
    """Items with their features and answers. A parameter is a weight, or else a transition."""

    def __init__(self, scene: Scene, answers: Answers, bias: float = 0.0) -> None:
        """`bias` is what the prior adds to the log odds of each cut."""
        from scipy.sparse import csr_array

        self.offsets, self.classes = scene.offsets, scene.lattice.classes
        self._masks, width = answers.masks(self.classes), row_width(self.classes)
        features = listed_features(scene)
        keys, numbers = np.unique(features["key"], return_inverse=True)
        seen, offsets = _observed(features, answers, self.classes, self._masks[1].ravel())
        entries, which = np.unique(numbers[seen] * width + offsets, return_inverse=True)
        self.weights = np.zeros(len(entries), WEIGHT)
        self.weights["key"], self.weights["offset"] = keys[entries // width], entries % width
        # Which item gave rise to which weight.
        self._sources = (
            self.offsets.searchsorted(features["cell"][seen] // width, "right") - 1,
            which,
        )

        counts = np.bincount(entries // width, minlength=len(keys))
        columns = ranges(offsets_of(counts)[numbers], counts[numbers])
        cells = features["cell"].repeat(counts[numbers]) + self.weights["offset"][columns]
        values = features["value"].repeat(counts[numbers])
        shape = self.offsets[-1] * width, len(entries) + self.classes**2
        self.design = csr_array((values, (cells, columns)), shape)
        priors = np.array([PRIORS.get(each, (0.0, 0.0)) for each in range(FAMILIES)])
        priors[family.BIAS, 0] = bias
        steps = np.tile((0.0, TRANSITION_DEVIATION), (self.classes**2, 1))
        self.mean, self._deviation = np.vstack([priors[self.weights["key"] % FAMILIES], steps]).T

    def fit(self, chosen: NDArray[np.bool_]) -> Reals:
        """The parameters for the chosen items."""
        parameters = self._likeliest(chosen, self.mean, self._deviation)
        return parameters * (_TEMPERING if self.classes == 1 else 1.0)

    def refit(self, level: Level, movable: NDArray[np.int64], chosen: NDArray[np.bool_]) -> Level:
        """From that level's weights. Those of the symbols move, if their keys are `movable`."""
        _, old, own = np.intersect1d(
            _identities(level.weights), _identities(self.weights), return_indices=True
        )
        mean = np.append(np.zeros(len(self.weights)), level.log_transitions)
        mean[own] = level.weights["weight"][old]
        keys, deviation = self.weights["key"], _REFIT_WIDENING * self._deviation
        deviation[: len(keys)] *= (keys % FAMILIES >= family.YIELD) & np.isin(keys, movable)
        weights, transitions = self.tables(self._likeliest(chosen, mean, deviation))
        weights = np.append(weights, np.delete(level.weights, old))
        weights = weights[np.argsort(weights["key"], kind="stable")]
        return replace(level, weights=weights, log_transitions=transitions)

    def _likeliest(self, chosen: NDArray[np.bool_], means: Reals, deviations: Reals) -> Reals:
        """Under this prior. Weights that only other items gave rise to stay at their means."""
        from scipy.optimize import minimize

        items, weights = self._sources
        used = np.append(
            np.unique(weights[chosen[items]]), np.arange(len(self.weights), len(self.mean))
        )
        lengths, width, steps = np.diff(self.offsets), row_width(self.classes), self.classes**2
        rows = np.repeat(chosen, lengths)
        possible, right = (mask[rows].ravel() for mask in self._masks)
        design, offsets = self.design[rows.repeat(width)][:, used], offsets_of(lengths[chosen])
        mean, deviation, transposed = means[used], deviations[used], design.T
        lattice = Lattice(classes=self.classes)
        lattice.fit(int(lengths.max()))

        def loss(standard: Reals) -> tuple[float, Reals]:
            parameters, total = mean + deviation * standard, standard @ standard / 2
            factors = np.exp((design @ parameters).clip(-MOST_SCORE, MOST_SCORE))
            lattice.transitions = np.exp(parameters[-steps:].clip(-MOST_SCORE, MOST_SCORE))
            uses, transitions = np.zeros(len(factors)), np.zeros(steps)
            for sign, mask in ((1.0, possible), (-1.0, right)):
                lattice.factors = factors * mask
                total += sign * add_expectations(lattice, offsets, sign, uses, transitions)
            gradient = transposed @ uses
            gradient[-steps:] = transitions
            return float(total), standard + deviation * gradient

        options = {"maxiter": _ITERATIONS, "ftol": _TOLERANCE, "maxcor": 6}
        found = minimize(loss, np.zeros(len(used)), jac=True, method="L-BFGS-B", options=options)
        parameters = means.copy()
        parameters[used] += deviation * found.x
        return parameters

    def tables(self, parameters: Reals) -> tuple[NDArray[np.void], Reals]:
        """The weights that are not zero, by key; and the logs of the transitions."""
        weights = self.weights.copy()
        weights["weight"] = parameters[: len(weights)]
        return weights[np.abs(weights["weight"]) > 1e-3], parameters[len(weights) :].clip(
            -MOST_SCORE, MOST_SCORE
        )


def _identities(weights: NDArray[np.void]) -> NDArray[np.void]:
    return np.column_stack([weights["key"], weights["offset"]]).view("V16").ravel()


def _observed(
    features: NDArray[np.void], answers: Answers, classes: int, right: NDArray[np.bool_]
) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    """The features that call for a weight, each with its offset."""
    families, rows = features["key"] % FAMILIES, features["cell"] // row_width(classes)
    conjoined, kind = families >= family.PLACE, answers.kind[rows]
    labelled = conjoined & (kind != NONE)
    parts = [
        (np.ones(len(rows), np.bool_), conjoined * CUT),
        (labelled, CLASSES + kind),
        (labelled & answers.cut[rows], CLASSES + classes + kind),
    ]
    seen = np.concatenate([np.flatnonzero(wanted) for wanted, _ in parts])
    return seen, np.concatenate([offsets[wanted] for wanted, offsets in parts])
