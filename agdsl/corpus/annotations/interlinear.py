"""A sentence to a line, with spaces between its words and marks between their morphs."""

import re
from typing import NamedTuple

from agdsl.corpus.annotations.analysed import AnalysedFile, AnalysedRow, spelled
from agdsl.corpus.annotations.file import AnnotationFile, mostly, once_per_file
from agdsl.corpus.annotations.leipzig import HAS_MARK
from agdsl.corpus.annotations.notations import (
    LEIPZIG,
    leipzig_of,
    notation_of,
    read_in,
    sample_of,
)

_LEAST_MARKED = 0.1  # Of the words. Ordinary text has fewer hyphens.
_HAS_CELLS = re.compile(r"\w[,;/]\w").search


class _Evidence(NamedTuple):
    """How many lines spell a row of the data if their marks are cuts, letters, or either."""

    cuts: int
    letters: int
    either: int


@once_per_file
def fits(file: AnnotationFile) -> bool:
    notation, sample = notation_of(file), sample_of(file)
    has_labels = notation.labelled and any("/" in line for line in sample)
    if notation.head or has_labels or notation.mark not in (None, LEIPZIG):
        return False
    if file.lists_words and _is_a_word_to_a_line(file):
        return False
    if file.expects_interlinear:
        return True
    marked = list(filter(HAS_MARK.search, sample))
    if sum(len(line.split()) < 2 for line in marked) >= 0.9 * len(marked):
        return False  # A list of words.
    cuts, letters, either = _evidence(file)
    if cuts or letters or either:
        return cuts > letters or (cuts == letters and either > 0)
    if file.tokens == "words" or _HAS_CELLS(marked[0]):
        return False
    words = [word for line in file.first for word in line.split()]
    are_common = sum(bool(HAS_MARK.search(word)) for word in words) >= _LEAST_MARKED * len(words)
    return are_common and file.data.items.hyphenated_share <= _LEAST_MARKED


def _is_a_word_to_a_line(file: AnnotationFile) -> bool:
    """Whether spaces are cuts: the data has most lines whole, or more whole than in parts."""

    def is_listed(text: str) -> bool:
        return _row(file, 0, text).text in file.data.items

    if mostly(map(is_listed, sample_of(file))):
        return True
    spaced = [line for line in sample_of(file) if len(line.split()) > 1]
    in_parts = sum(any(map(is_listed, line.split())) for line in spaced if not is_listed(line))
    return sum(map(is_listed, spaced)) > in_parts


def may_be_plain(file: AnnotationFile) -> bool:
    """Whether the data has the lines just as often with their marks as without."""
    if file.expects_interlinear or file.data.is_guess:
        return False
    cuts, letters, either = _evidence(file)
    return cuts == letters and either > 0


@once_per_file
def _evidence(file: AnnotationFile) -> _Evidence:
    cuts = letters = either = 0
    for line in filter(HAS_MARK.search, sample_of(file)):
        whole = spelled(line.replace("_", "") if file.tokens == "words" else line)
        row = _row(file, 0, line)
        as_cuts = row.text != whole and row.text in file.data
        as_letters = whole in file.data
        cuts += as_cuts and not as_letters
        letters += as_letters and not as_cuts
        either += as_cuts and as_letters
    return _Evidence(cuts, letters, either)


def read(file: AnnotationFile) -> AnalysedFile:
    if notation_of(file).head:  # The results of a word list: `walking<TAB>walk-ing`.
        return read_in(notation_of(file), file.name, file.text_lines)
    rows = [_row(file, number, line) for number, line in enumerate(file.text_lines, 1)]
    return AnalysedFile(file.name, rows, interlinear=True)


def _row(file: AnnotationFile, number: int, line: str) -> AnalysedRow:
    return leipzig_of(file).row(number, line, file.tokens == "words")
