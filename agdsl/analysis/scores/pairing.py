"""Finding the predicted row that belongs to each gold row."""

import os
from collections import defaultdict
from itertools import pairwise

from agdsl.corpus.annotations.analysed import AnalysedFile, AnalysedRow, composed
from agdsl.errors import DataError

Pairs = list[tuple[AnalysedRow, AnalysedRow]]  # Predicted, gold.


def pair_by_word(predicted: AnalysedFile, gold: AnalysedFile) -> Pairs:
    """Each distinct gold word, with all its analyses on either side."""
    found, wanted = _by_word(predicted), _by_word(gold)
    missing = [word for word in wanted if word not in found]
    if missing:
        more = f" (nor are {len(missing) - 1:,} more gold words)" if len(missing) > 1 else ""
        raise DataError(
            f"{gold.name}:{wanted[missing[0]].line}: the word {composed(missing[0])[:60]!r} is"
            f" not in {predicted.name}{more}; every gold word must be analysed"
        )
    return [(found[word], row) for word, row in wanted.items()]


def _by_word(file: AnalysedFile) -> dict[str, AnalysedRow]:
    repeats: dict[str, list[AnalysedRow]] = defaultdict(list)
    for row in file.filled:
        repeats[row.text] += row.analyses
    return {
        word: rows[0]._replace(alternatives=rows[1:]) if len(rows) > 1 else rows[0]
        for word, rows in repeats.items()
    }


def pair_by_text(predicted: AnalysedFile, gold: AnalysedFile) -> tuple[Pairs, list[int]]:
    """The rows that are not blank, in order; and the lines of gold that spell another text.

    Published gold has a few such lines. When they are half of it, the files do not belong together.
    """
    pairs = list(zip(predicted.filled, gold.filled, strict=False))
    differing = [(found, wanted) for found, wanted in pairs if found.text != wanted.text]
    even = len(predicted.filled) == len(gold.filled)
    if differing and (not even or 2 * len(differing) >= len(pairs)):
        # A line that one side lacks puts the next ones out of step too.
        places = [n for n, (found, wanted) in enumerate(pairs) if found.text != wanted.text]
        found, wanted = pairs[next((n for n, m in pairwise(places) if m == n + 1), places[0])]
        text, gold_text = composed(found.text), composed(wanted.text)
        start = max(0, len(os.path.commonprefix([text, gold_text])) - 10)
        hint = "; delete a header, or for labels use --metric roles or clusters"
        raise DataError(
            f"{gold.name}:{wanted.line}: the symbols differ from those of"
            f" {predicted.name}:{found.line}: {gold_text[start : start + 30]!r} against"
            f" {text[start : start + 30]!r}{hint * (found is pairs[0][0])}"
        )
    if not even:
        raise _uneven(predicted, gold)
    alike = [(found, wanted) for found, wanted in pairs if found.text == wanted.text]
    return alike, [wanted.line for _, wanted in differing]


def pair_by_record(predicted: AnalysedFile, gold: AnalysedFile) -> tuple[Pairs, list[int]]:
    """Gold that has any of the rows, in any order; and the lines of gold that are no row."""
    found = {row.text: row for row in reversed(predicted.filled)}
    absent = [row for row in gold.filled if row.text not in found]
    if 2 * len(absent) >= len(gold.filled):
        raise DataError(
            f"{gold.name}:{absent[0].line}: {' '.join(absent[0].symbols)[:60]!r} is no row of"
            f" {predicted.name}, like {len(absent):,} of this file's {len(gold.filled):,} records"
        )
    pairs = [(found[row.text], row) for row in gold.filled if row.text in found]
    return pairs, [row.line for row in absent]


def pair_by_position(predicted: AnalysedFile, gold: AnalysedFile) -> Pairs:
    """Rows in order, for gold that holds only labels. A blank gold row is not scored."""
    if len(predicted.filled) == len(gold.filled):
        return list(zip(predicted.filled, gold.filled, strict=True))
    rows = [list(predicted.rows), list(gold.rows)]
    longer = max(rows, key=len)
    while len(rows[0]) != len(rows[1]) and not longer[-1].text:
        longer.pop()
    if len(rows[0]) != len(rows[1]):
        raise _uneven(predicted, gold)
    return [(found, wanted) for found, wanted in zip(*rows, strict=True) if wanted.text]


def _uneven(predicted: AnalysedFile, gold: AnalysedFile) -> DataError:
    shorter, longer = sorted((predicted, gold), key=lambda file: len(file.filled))
    size = len(shorter.filled)
    hint = "; if its first line is a header, delete it" if len(longer.filled) == size + 1 else ""
    return DataError(
        f"{longer.name}:{longer.filled[size].line}: this file has {len(longer.filled):,} rows,"
        f" but {shorter.name} has {size:,}{hint}"
    )
