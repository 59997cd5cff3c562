"""Whether spans are right as often as their probabilities say."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from agdsl.analysis.scores.pairing import Pairs
from agdsl.corpus.annotations.analysed import AnalysedFile, AnalysedRow

_STEPS = 10


class Bin(NamedTuple):
    """The spans whose probabilities round to one tenth."""

    probability: float  # Their mean.
    right: float  # Their share.
    spans: int


def calibration(pairs: Pairs, gold: AnalysedFile, by_label: bool) -> list[Bin]:
    """A span must be a unit of the gold or, `by_label`, have its label there."""
    labels = {_name(s[0]) for _, wanted in pairs for s in wanted.spans} if by_label else set()
    judged = [
        each
        for found, wanted in pairs
        if found.probabilities and found.text == wanted.text
        for each in (_labelled(found, wanted, labels, gold) if by_label else _units(found, wanted))
    ]
    probabilities, right = np.array(judged).reshape(-1, 2).T
    steps = np.rint(probabilities * _STEPS)
    return [
        Bin(float(probabilities[own].mean()), float(right[own].mean()), int(own.sum()))
        for own in (steps == step for step in np.unique(steps))
    ]


def _units(found: AnalysedRow, wanted: AnalysedRow) -> Iterator[tuple[float, bool]]:
    """Of the spans with no cut inside."""
    if wanted.words and len(found.spans) < len(found.cuts):
        return  # Its one level may be that of the words or of the morphs.
    units = set(pairwise(found.cuts))
    gold = {unit for analysis in wanted.analyses for unit in pairwise(analysis.cuts)}
    for span, probability in zip(found.spans, found.probabilities, strict=True):
        if span[1:] in units and not any(a <= span[1] < b for a, b in wanted.unsplit):
            yield probability, span[1:] in gold


def _labelled(
    found: AnalysedRow, wanted: AnalysedRow, labels: set[str], gold: AnalysedFile
) -> Iterator[tuple[float, bool]]:
    for (label, start, end), probability in zip(found.spans, found.probabilities, strict=True):
        if (label := _name(label)) in labels:
            own = [(a, b) for name, a, b in wanted.spans if _name(name) == label]
            covered = sum(b - a for a, b in own if start <= a and b <= end)
            yield probability, (start, end) in own if gold.exact else covered == end - start


def _name(label: str) -> str:
    return label.replace(" ", "").lower()
