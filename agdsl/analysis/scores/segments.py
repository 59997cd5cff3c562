"""Scores of segmentations: pooled over a corpus, or averaged over words (BPR)."""

import unicodedata
from collections import Counter
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agdsl.analysis.scores.measures import FScore, Mistake, Scores, commonest
from agdsl.analysis.scores.pairing import Pairs
from agdsl.corpus.analysed import Unit
from agdsl.corpus.pieces import numbering, numbers_of
from agdsl.corpus.ragged import offsets_of
from agdsl.errors import DataError
from agdsl.render.formats import objects


class _Comparison(NamedTuple):
    """All rows end to end. A stretch runs from one boundary that both sides have to the next."""

    words: list[tuple[str, ...]]  # The symbols of each distinct unit.
    found: NDArray[np.int32]  # The units, as indexes of `words`.
    gold: NDArray[np.int32]
    found_edges: NDArray[np.intp]  # Of the stretches, in units.
    gold_edges: NDArray[np.intp]

    @classmethod
    def of(cls, pairs: Pairs) -> "_Comparison":
        numbers = numbering()
        rows = [found.units for found, _ in pairs]
        gold_rows = [_nearest(found.units, wanted.analyses) for found, wanted in pairs]
        found, gold = (
            numbers_of([unit.symbols for units in side for unit in units], numbers)
            for side in (rows, gold_rows)
        )
        sizes = np.array([_size(Unit(symbols)) for symbols in numbers], np.int64)
        ends, gold_ends = offsets_of(sizes[found]), offsets_of(sizes[gold])
        _, edges, gold_edges = np.intersect1d(ends, gold_ends, return_indices=True)
        return cls(list(numbers), found, gold, edges, gold_edges)

    @property
    def right(self) -> NDArray[np.bool_]:
        """Whether each stretch is one unit on both sides."""
        return (np.diff(self.found_edges) == 1) & (np.diff(self.gold_edges) == 1)

    def lexicon(self, units: NDArray[np.int32]) -> set[str]:
        return {Unit(self.words[word]).text for word in np.unique(units).tolist()}

    def mistakes(self) -> list[Mistake]:
        wrong, shown = np.flatnonzero(~self.right), objects(map("_".join, self.words))

        def stretches(units: NDArray[np.int32], edges: NDArray[np.intp]) -> list[str]:
            texts, starts, ends = shown[units].tolist(), edges[wrong], edges[wrong + 1]
            bounds = zip(starts.tolist(), ends.tolist(), strict=True)
            return [" ".join(texts[start:end]) for start, end in bounds]

        gold, found = stretches(self.gold, self.gold_edges), stretches(self.found, self.found_edges)
        return commonest(Counter(zip(gold, found, strict=True)))


def score_segments(pairs: Pairs) -> Scores:
    compared = _Comparison.of(pairs)
    rows, tokens, gold_tokens = len(pairs), len(compared.found), len(compared.gold)
    right_tokens, right_boundaries = int(compared.right.sum()), len(compared.right) - rows
    found_words, gold_words = compared.lexicon(compared.found), compared.lexicon(compared.gold)
    right_words = len(found_words & gold_words)
    return Scores(
        "segments",
        rows,
        {
            "token": FScore.of_counts(right_tokens, tokens, gold_tokens),
            "boundary": FScore.of_counts(right_boundaries, tokens - rows, gold_tokens - rows),
            "lexicon": FScore.of_counts(right_words, len(found_words), len(gold_words)),
        },
        f"{rows:,} rows; boundaries are inner ones only, a line's two edges are not counted",
        compared.mistakes(),
    )


def score_bpr(pairs: Pairs) -> Scores:
    pairs = [(found, wanted) for found, wanted in pairs if len(wanted.text) > 1]
    if not pairs:
        raise DataError("BPR needs a gold word of more than one letter")
    precision = recall = 0.0
    for found, wanted in pairs:
        cuts = [_boundaries(units) for units in found.analyses]
        gold_cuts = [_boundaries(units) for units in wanted.analyses]
        precision += _best_share(cuts, gold_cuts)
        recall += _best_share(gold_cuts, cuts)
    return Scores(
        "bpr",
        len(pairs),
        {"bpr": FScore.of(precision / len(pairs), recall / len(pairs))},
        f"the mean over {len(pairs):,} words; a word's two edges are not counted",
        _Comparison.of(pairs).mistakes(),
    )


def _best_share(sought: list[set[int]], offered: list[set[int]]) -> float:
    return max(len(cuts & other) / len(cuts) if cuts else 1 for cuts in sought for other in offered)


@lru_cache(maxsize=1 << 16)
def _size(unit: Unit) -> int:
    """In decomposed characters, so that a cut before an accent has a place too."""
    return len(unicodedata.normalize("NFD", unit.text))


def _boundaries(units: list[Unit]) -> set[int]:
    return set(accumulate(map(_size, units[:-1])))


def _nearest(units: list[Unit], alternatives: list[list[Unit]]) -> list[Unit]:
    if len(alternatives) == 1:
        return alternatives[0]
    return min(alternatives, key=lambda other: len(_boundaries(units) ^ _boundaries(other)))
