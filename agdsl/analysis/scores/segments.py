"""Scores of segmentations: pooled over a corpus, or averaged over words (BPR)."""

import math
from collections import Counter
from itertools import pairwise

from agdsl.analysis.scores.measures import FScore, Mistake, Scores, commonest
from agdsl.analysis.scores.pairing import Pairs
from agdsl.corpus.analysed import AnalysedRow, composed
from agdsl.errors import DataError


def score_segments(pairs: Pairs) -> Scores:
    pairs = [(found, _nearest(found, wanted)) for found, wanted in pairs]
    right_tokens = right_cuts = 0
    words: tuple[list[str], list[str]] = [], []
    for found, wanted in pairs:
        right_tokens += len(set(pairwise(found.cuts)).intersection(pairwise(wanted.cuts)))
        right_cuts += len(set(found.cuts).intersection(wanted.cuts))
        for side, row in zip(words, (found, wanted), strict=True):
            side += [row.text[start:end] for start, end in pairwise(row.cuts)]
    rows, (tokens, gold_tokens), (types, gold_types) = len(pairs), map(len, words), map(set, words)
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
        _mistakes(pairs),
    )


def score_bpr(pairs: Pairs) -> Scores:
    pairs = [(found, wanted) for found, wanted in pairs if len(composed(wanted.text)) > 1]
    if not pairs:
        raise DataError("BPR needs a gold word of more than one letter")
    precision = recall = 0.0
    for found, wanted in pairs:
        cuts = [set(row.cuts[1:-1]) for row in found.analyses]
        gold_cuts = [set(row.cuts[1:-1]) for row in wanted.analyses]
        precision += _best_share(cuts, gold_cuts)
        recall += _best_share(gold_cuts, cuts)
    if not any(len(row.cuts) > 2 for pair in pairs for side in pair for row in side.analyses):
        precision = recall = math.nan
    return Scores(
        "bpr",
        len(pairs),
        {"bpr": FScore.of(precision / len(pairs), recall / len(pairs))},
        f"the mean over {len(pairs):,} words; a word's two edges are not counted",
        _mistakes([(found, _nearest(found, wanted)) for found, wanted in pairs]),
    )


def _best_share(sought: list[set[int]], offered: list[set[int]]) -> float:
    return max(len(cuts & other) / len(cuts) if cuts else 1 for cuts in sought for other in offered)


def _nearest(found: AnalysedRow, wanted: AnalysedRow) -> AnalysedRow:
    if not wanted.alternatives:
        return wanted
    return min(wanted.analyses, key=lambda other: len(set(found.cuts) ^ set(other.cuts)))


def _mistakes(pairs: Pairs) -> list[Mistake]:
    """Each runs from one cut that both sides have to the next."""
    wrong = []
    for found, wanted in pairs:
        if found.cuts != wanted.cuts:
            units, gold_units = found.units, wanted.units
            gold_at = {cut: unit for unit, cut in enumerate(wanted.cuts)}
            shared = [(unit, gold_at[cut]) for unit, cut in enumerate(found.cuts) if cut in gold_at]
            wrong += [
                (" ".join(gold_units[gold_start:gold_end]), " ".join(units[start:end]))
                for (start, gold_start), (end, gold_end) in pairwise(shared)
                if end - start > 1 or gold_end - gold_start > 1
            ]
    return commonest(Counter(wrong))
