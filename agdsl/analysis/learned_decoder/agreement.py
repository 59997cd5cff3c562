"""How well spans agree with the answers, by the measures that `--gold` would use."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agdsl.analysis.learned_decoder.examples import Answers
from agdsl.analysis.scores.measures import FScore
from agdsl.compiler.back.binarized import NONE
from agdsl.corpus.ragged import part_sums, ranges
from agdsl.engine.weighted.parser import Spans


class Agreement(NamedTuple):
    measure: str
    score: float


def agreement(
    spans: Spans,
    kinds: NDArray[np.int32],
    answers: Answers,
    offsets: NDArray[np.int64],
    by_word: bool,
) -> Agreement:
    """`spans` are one level's, and have the classes `kinds`. What is not known counts as right."""
    size, labelled = len(answers.cut), answers.kind != NONE
    if labelled.any():
        found, lengths = np.zeros(size, np.int32), spans["end"] - spans["start"]
        found[ranges(spans["start"], lengths)] = kinds.repeat(lengths)
        return Agreement("label accuracy", float(np.mean((found == answers.kind)[labelled])))
    cut = answers.given.copy()
    cut[spans["start"]] = cut[spans["end"] % size] = True
    wanted = answers.cut | (cut & ~answers.joined)
    if by_word and (long := np.diff(offsets) > 1).any():
        both, *sides = (part_sums(each, offsets)[long] - 1 for each in (cut & wanted, cut, wanted))
        shares = (np.where(side > 0, both / np.maximum(side, 1), 1.0).mean() for side in sides)
        return Agreement("BPR F", FScore.of(*map(float, shares)).f)
    stretches = np.append(np.flatnonzero(cut & wanted), size)
    right = np.count_nonzero(part_sums(cut | wanted, stretches) == 1)
    return Agreement("token F", FScore.of_counts(int(right), int(cut.sum()), int(wanted.sum())).f)
