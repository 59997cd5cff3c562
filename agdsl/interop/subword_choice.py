"""Choose a Unigram tokenizer's pieces and scores, so that its best paths follow a model's cuts.

Each round moves every score up its slope, and swaps the chosen pieces that are worth least for
the others that are worth most. Steps and swaps shrink from round to round.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agdsl.interop.subword_lattice import Appraisal, Lattice, Reals

_ROUNDS, _SETTLING_ROUNDS = 140, 10
_STEP = 0.4  # Of a score, in the first round.
_SWAPPED = 0.1  # The share of the pieces, in the first round.
_LOWEST_SCORE, _HIGHEST_SCORE = -20.0, -0.1
_SPARE = {35: 6, 80: 3}  # After these rounds, so many times the wanted pieces stay in the running.


class Choice(NamedTuple):
    pieces: NDArray[np.intp]  # The longer ones, from the least worth up, and then the alphabet.
    scores: Reals  # Of all the lattice's pieces.


class Fit(NamedTuple):
    tokens: float  # Per word of running text.
    agreement: float  # BPR against the model's cuts.


class _Search:
    def __init__(self, lattice: Lattice, alphabet: int, size: int) -> None:
        self.lattice, self.alphabet, self.size = lattice, alphabet, size
        found = lattice.frequencies(lattice.shares + 1 / len(lattice.shares))
        self.scores = np.log(found / found[:alphabet].sum() + 1e-9).clip(_LOWEST_SCORE, None)
        self.chosen = np.zeros(lattice.size, np.bool_)
        self.chosen[:alphabet] = True
        self.chosen[alphabet + _least(-found[alphabet:], size - alphabet)] = True
        self.hopeful = np.arange(lattice.size) >= alphabet
        self._momentum, self._spread = np.zeros((2, lattice.size))
        self._random = np.random.default_rng(0)

    def improve(self, morph_weight: float, step: float, swapped: float) -> Appraisal:
        found = self.lattice.appraise(self.scores, self.chosen, morph_weight)
        self._momentum += 0.5 * (found.slope - self._momentum)
        self._spread += 0.1 * (found.slope**2 - self._spread)
        pace = self._momentum / (np.sqrt(self._spread) + 1e-9)
        self.scores = (self.scores + step * pace.clip(-1, 1)).clip(_LOWEST_SCORE, _HIGHEST_SCORE)
        if swapped:
            self._swap(found.worth, 1 + int(swapped * self.size))
        return found

    def _swap(self, worth: Reals, count: int) -> None:
        """Only some take part, or pieces that can stand in for one another would all go at once."""
        moving = self.hopeful & (self._random.random(len(worth)) < 0.5)
        inside, outside = (
            np.flatnonzero(moving & self.chosen),
            np.flatnonzero(moving & ~self.chosen),
        )
        count = min(count, len(inside), len(outside))
        worst, best = inside[_least(worth[inside], count)], outside[_least(-worth[outside], count)]
        better = worth[best] > worth[worst]
        self.chosen[worst[better]], self.chosen[best[better]] = False, True

    def narrow(self, worth: Reals, spare: int) -> None:
        kept = self.chosen.copy()
        kept[_least(-worth, min(spare * self.size, len(worth)))] = True
        self.lattice.narrow(kept)
        self.hopeful &= kept


def _least(values: Reals, count: int) -> NDArray[np.intp]:
    """The places of the least values, in order."""
    places = np.argpartition(values, count - 1)[:count]
    return places[np.argsort(values[places], kind="stable")]


def choose_pieces(lattice: Lattice, alphabet: int, size: int, morph_weight: float) -> Choice:
    """`size` pieces, with the lattice's first `alphabet` among them."""
    search = _Search(lattice, alphabet, size)
    for number in range(_ROUNDS + _SETTLING_ROUNDS):
        left = max(0.0, 1 - number / _ROUNDS)
        found = search.improve(morph_weight, _STEP * max(left, 0.25), _SWAPPED * left**2)
        if number in _SPARE:
            search.narrow(found.worth, _SPARE[number])
    worth = lattice.appraise(search.scores, search.chosen, morph_weight).worth
    longer = np.flatnonzero(search.chosen)[alphabet:]
    longer = longer[np.argsort(worth[longer], kind="stable")]
    return Choice(np.append(longer, np.arange(alphabet)), search.scores)


def fit_of(lattice: Lattice, choice: Choice) -> Fit:
    chosen = np.zeros(lattice.size, np.bool_)
    chosen[choice.pieces] = True
    found = lattice.appraise(choice.scores, chosen, morph_weight=0.0)
    return Fit(found.tokens, lattice.agreement(found.cuts))
