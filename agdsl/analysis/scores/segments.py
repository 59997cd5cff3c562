"""Scores of segmentations: pooled over a corpus, or averaged over words (BPR)."""

import math
from collections import Counter
from collections.abc import Mapping
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from agdsl.analysis.scores.measures import FScore, Mistake, Scores, commonest
from agdsl.analysis.scores.pairing import Pairs
from agdsl.corpus.annotations.analysed import AnalysedRow, composed
from agdsl.corpus.ragged import offsets_of
from agdsl.errors import DataError


class _Side:
    """The rows of one side, end to end."""

    def __init__(self, rows: list[AnalysedRow]) -> None:
        origins = offsets_of([len(row.text) for row in rows])
        starts = np.fromiter(chain.from_iterable(row.cuts[:-1] for row in rows), np.int64)
        starts += np.repeat(origins[:-1], [len(row.cuts) - 1 for row in rows])
        self.cuts, text = np.append(starts, origins[-1]), "".join(row.text for row in rows)
        self.words = self.units = [text[start:end] for start, end in pairwise(self.cuts.tolist())]
        if any(row.symbols for row in rows):
            self.units = [unit for row in rows for unit in row.units]


class _Comparison:
    """A stretch runs from one cut that both sides have to the next."""

    def __init__(self, pairs: Pairs) -> None:
        self.found = _Side([found for found, _ in pairs])
        self.gold = _Side([_nearest(found, wanted) for found, wanted in pairs])
        _, *self.edges = np.intersect1d(self.gold.cuts, self.found.cuts, True, return_indices=True)
        # Whether each stretch is one unit on both sides.
        self.right = (np.diff(self.edges) == 1).all(axis=0)

    def mistakes(self) -> list[Mistake]:
        wrong = np.flatnonzero(~self.right)

        def stretches(side: _Side, edges: NDArray[np.intp]) -> list[str]:
            bounds = zip(edges[wrong].tolist(), edges[wrong + 1].tolist(), strict=True)
            return [" ".join(side.units[start:end]) for start, end in bounds]

        sides = map(stretches, (self.gold, self.found), self.edges)
        return commonest(Counter(zip(*sides, strict=True)))


def score_segments(pairs: Pairs) -> Scores:
    compared, rows = _Comparison(pairs), len(pairs)
    words = compared.found.words, compared.gold.words
    (tokens, gold_tokens), (types, gold_types) = map(len, words), map(set, words)
    right_tokens, right_cuts = int(compared.right.sum()), len(compared.right) + rows
    return Scores(
        "segments",
        rows,
        {
            "token": FScore.of_counts(right_tokens, tokens, gold_tokens),
            "boundary": FScore.of_counts(right_cuts - 2 * rows, tokens - rows, gold_tokens - rows),
            "lexicon": FScore.of_counts(len(types & gold_types), len(types), len(gold_types)),
            "boundary_all": FScore.of_counts(right_cuts, tokens + rows, gold_tokens + rows),
        },
        f"{rows:,} rows; a line's two edges are not counted as boundaries, except in boundary_all",
        compared.mistakes(),
    )


def score_bpr(pairs: Pairs, gold_name: str, counts: Mapping[str, int] | None = None) -> Scores:
    """With the `counts` of the found rows' texts, it is also given as a mean over tokens."""
    pairs = [(found, wanted) for found, wanted in pairs if len(composed(wanted.text)) > 1]
    if not pairs:
        raise DataError(f"{gold_name}: BPR needs a gold word of more than one letter")
    shares = np.empty((len(pairs), 2))
    for number, (found, wanted) in enumerate(pairs):
        cuts = [set(row.cuts[1:-1]) for row in found.analyses]
        gold_cuts = [set(row.cuts[1:-1]) for row in wanted.analyses]
        shares[number] = _best_share(cuts, gold_cuts), _best_share(gold_cuts, cuts)
    if not any(len(row.cuts) > 2 for pair in pairs for side in pair for row in side.analyses):
        shares[:] = math.nan
    values: dict[str, float | FScore] = {"bpr": FScore.of(*shares.mean(axis=0).tolist())}
    if counts:
        weights = [max(counts.get(found.text, 1), 1) for found, _ in pairs]
        values["bpr_by_count"] = FScore.of(*np.average(shares, 0, weights).tolist())
    return Scores(
        "bpr",
        len(pairs),
        values,
        f"the mean over {len(pairs):,} words; a word's two edges are not counted",
        _Comparison(pairs).mistakes(),
    )


def _best_share(sought: list[set[int]], offered: list[set[int]]) -> float:
    return max(len(cuts & other) / len(cuts) if cuts else 1 for cuts in sought for other in offered)


def _nearest(found: AnalysedRow, wanted: AnalysedRow) -> AnalysedRow:
    if not wanted.alternatives:
        return wanted
    return min(wanted.analyses, key=lambda other: len(set(found.cuts) ^ set(other.cuts)))
