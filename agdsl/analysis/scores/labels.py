"""Scores of labels: the role of each word, and the cluster of each row."""

import math
from bisect import bisect_left
from collections import Counter
from itertools import pairwise

import numpy as np

from agdsl.analysis.scores.measures import FScore, Scores, commonest
from agdsl.analysis.scores.pairing import Pairs
from agdsl.corpus.annotations.analysed import AnalysedFile, AnalysedRow, composed, edges_of
from agdsl.errors import DataError

UNLABELLED = "(none)"


def score_roles(pairs: Pairs, predicted: AnalysedFile, gold: AnalysedFile) -> Scores:
    confusion: Counter[tuple[str, str]] = Counter()
    right_rows = 0
    for found, wanted in pairs:
        if gold.complete and predicted.labelled:
            words = _field_words(wanted)
            roles, gold_roles = _fields(found, words), _fields(wanted, words)
        else:
            roles, gold_roles = _paired_roles(found, wanted, predicted, gold)
        confusion.update(zip(gold_roles, roles, strict=True))
        right_rows += roles == gold_roles
    gold_counts: Counter[str] = Counter()
    counts: Counter[str] = Counter()
    for (gold_role, role), times in confusion.items():
        gold_counts[gold_role] += times
        counts[role] += times
    right = sum(confusion[role, role] for role in gold_counts)
    values: dict[str, float | FScore] = {
        "word_accuracy": right / max(confusion.total(), 1),
        "row_accuracy": right_rows / len(pairs),
    }
    for role, total in gold_counts.most_common():
        values[f"role:{role}"] = FScore.of_counts(confusion[role, role], counts[role], total)
    mistakes = Counter({pair: times for pair, times in confusion.items() if pair[0] != pair[1]})
    note = f"{len(pairs):,} rows, {confusion.total():,} words; a row is right if all its words are"
    return Scores("roles", len(pairs), values, note, commonest(mistakes))


def _field_words(row: AnalysedRow) -> list[tuple[int, int]]:
    """What white space parts. Where a word holds several fields, each is a word."""
    words: list[tuple[int, int]] = []
    for first, last in pairwise(edges_of(row.symbols)):
        inside = {(max(a, first), min(b, last)) for _, a, b in row.spans if a < last and first < b}
        words += sorted(inside) or [(first, last)]
    return words


def _fields(row: AnalysedRow, words: list[tuple[int, int]]) -> list[str]:
    """Of each word, the innermost label at its first character that has one."""
    labels = _roles_by_offset(row)
    return [next(filter(None, map(labels.get, range(*word))), UNLABELLED) for word in words]


def _roles_by_offset(row: AnalysedRow) -> dict[int, str]:
    """Inner spans come later, and so have the last word."""
    spans = [(label.replace(" ", "").lower(), start, end) for label, start, end in row.spans]
    return {at: label for label, start, end in spans for at in range(start, end)}


def _paired_roles(
    found: AnalysedRow, wanted: AnalysedRow, predicted: AnalysedFile, gold: AnalysedFile
) -> tuple[list[str], list[str]]:
    readings = _roles(found, predicted.labelled)
    gold_readings = _roles(wanted, gold.labelled)
    matches = [(a, b) for b in gold_readings for a in readings if len(a) == len(b)]
    if not matches:
        raise DataError(
            f"{gold.name}:{wanted.line}: there are {len(gold_readings[0])} roles for the"
            f" {len(readings[0])} words of {predicted.name}:{found.line}"
        )
    return matches[0]


def _roles(row: AnalysedRow, labelled: bool) -> list[list[str]]:
    """The words' roles: without commas, without any punctuation, and with all of it."""
    if not labelled:
        return [[composed(unit).lower() for unit in row.units]]
    symbols = row.symbols or row.units
    roles = _roles_by_offset(row)
    words = [
        (symbol, roles.get(at, UNLABELLED))
        for symbol, at in zip(symbols, edges_of(symbols), strict=False)
    ]
    return [
        [role for symbol, role in words if symbol != ","],
        [role for symbol, role in words if any(map(str.isalnum, symbol))],
        [role for _, role in words],
    ]


def score_clusters(pairs: Pairs, predicted: AnalysedFile, gold: AnalysedFile) -> Scores:
    from scipy.optimize import linear_sum_assignment

    clusters, found = np.unique(
        [main_label(row, predicted.labelled) for row, _ in pairs], return_inverse=True
    )
    classes, wanted = np.unique(
        [main_label(row, gold.labelled) for _, row in pairs], return_inverse=True
    )
    if len(clusters) * len(classes) > 25_000_000:
        raise DataError(f"{len(clusters):,} clusters and {len(classes):,} classes are too many")
    table = np.zeros((len(clusters), len(classes)))
    np.add.at(table, (found, wanted), 1)
    entropies = _entropy(table.sum(axis=0)) + _entropy(table.sum(axis=1))
    nmi = max(0.0, 2 * (entropies - _entropy(table)) / entropies) if entropies else math.nan

    real = np.flatnonzero(clusters != UNLABELLED)
    chosen, matched = linear_sum_assignment(table[real], maximize=True)
    class_of = np.full(len(clusters), -1)
    class_of[real[chosen]] = matched
    names = [
        f"{c} ({classes[k]})" if k >= 0 else c for c, k in zip(clusters, class_of, strict=True)
    ]
    wrong = class_of[found] != wanted
    mistakes = Counter(
        (str(classes[k]), str(names[c])) for c, k in zip(found[wrong], wanted[wrong], strict=True)
    )
    note = (
        f"{len(pairs):,} rows, {len(real):,} clusters, {len(classes):,} classes;"
        " accuracy is under the best one-to-one mapping"
    )
    values: dict[str, float | FScore] = {"nmi": nmi, "accuracy": float((~wrong).mean())}
    return Scores("clusters", len(pairs), values, note, commonest(mistakes))


def main_label(row: AnalysedRow, labelled: bool) -> str:
    """The outermost label over most symbols; in a file of bare labels, the row itself."""
    if not labelled:
        return composed(" ".join(row.units)) or UNLABELLED
    edges = edges_of(row.symbols) if row.symbols and row.spans else range(len(row.text) + 1)
    sizes: Counter[str] = Counter()
    covered = 0
    for label, start, end in row.spans:
        if start >= covered:
            sizes[label] += bisect_left(edges, end) - bisect_left(edges, start)
            covered = end
    return sizes.most_common(1)[0][0] if sizes else UNLABELLED


def _entropy(counts: np.ndarray) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log(shares)).sum())
