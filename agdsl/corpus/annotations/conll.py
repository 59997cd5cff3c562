"""CoNLL's columns: a word and its label on each line, and a blank line after each record."""

import re
from collections.abc import Sequence
from itertools import groupby
from statistics import mode

from agdsl.corpus.annotations.analysed import AnalysedFile, spelled
from agdsl.corpus.annotations.example import file_of
from agdsl.corpus.annotations.file import AnnotationFile, mostly
from agdsl.corpus.annotations.json_records import is_json
from agdsl.corpus.annotations.notations import has_labels
from agdsl.corpus.annotations.word_labels import placed_as, tagged_examples
from agdsl.errors import DataError

Block = list[tuple[int, list[str]]]  # The lines of a record, each with its cells.

_SAMPLE_LINES = 5000
_IS_PART_OF_SPEECH = re.compile(
    r"NNP?S?|VB.?|CD|DT|IN|JJ|NOUN|PROPN|VERB|NUM|ADP|PUNCT|_"
).fullmatch
_IS_NO_WORD = re.compile(r"-DOCSTART-|# *\w[\w.-]* *= |# \S+ \S+ \S+ \S+ \S").match


def fits(file: AnnotationFile) -> bool:
    if is_json(file):
        return False
    sample, data = file.lines[:_SAMPLE_LINES], file.data
    blocks = _blocks(sample)
    cells = [row for block in blocks for _, row in block]
    column = _label_column(blocks)
    pairs = [(row[0], row[column]) for row in cells if len(row) > 1]
    if 10 * len(pairs) <= 9 * len(cells):
        return False
    # Other files of analyses have whole items on their lines, or a word before its own units.
    if mostly(spelled("".join(row)) in data or spelled(row[0]) in data for row in cells):
        return False
    if any(spelled("".join(row[0] for _, row in block)) in data for block in blocks):
        return True
    words, tags = {word for word, _ in pairs}, {tag for _, tag in pairs}
    if len(pairs) > 1 and tags != {"O"} and all(tag == "O" or placed_as(tag) for tag in tags):
        return not all(word == "O" or placed_as(word) for word in words)
    # Sentences with blank lines among them, which all end in a full stop, have no columns.
    width = mode(map(len, cells))
    if not mostly(len(row) == width and not has_labels(row[:1]) for row in cells):
        return False
    return 1 < len(blocks) < len(cells) and len(tags) < len(words) / 2


def read(file: AnnotationFile) -> AnalysedFile:
    records, blocks = [], _blocks(file.lines)
    column = _label_column(blocks)
    for block in blocks:
        for line, row in block:
            if len(row) < 2:
                raise DataError(
                    f"{file.place(line)}: the word {row[0][:60]!r} has no label; O is none"
                )
        records.append((block[0][0], [(row[0], row[column]) for _, row in block]))
    return file_of(file.name, tagged_examples(file.name, records))


def _label_column(blocks: Sequence[Block]) -> int:
    """The last, unless it has parts of speech and follows one with B- and I-."""
    rows = [row for block in blocks for _, row in block]
    follows_labels = all(len(row) > 2 and (row[-2] == "O" or placed_as(row[-2])) for row in rows)
    return -2 if follows_labels and mostly(_IS_PART_OF_SPEECH(row[-1]) for row in rows) else -1


def _blocks(lines: Sequence[str]) -> list[Block]:
    """Without comments, and without a first column that only numbers the words."""
    numbered = [
        (number, line.strip().split("\t") if "\t" in line.strip() else line.split())
        for number, line in enumerate(lines, 1)
        if not _IS_NO_WORD(line.lstrip())
    ]
    blocks = [list(block) for filled, block in groupby(numbered, lambda e: bool(e[1])) if filled]
    if any(all(_counts_from(first, block) for block in blocks) for first in (0, 1)):
        return [[(line, row[1:]) for line, row in block] for block in blocks]
    return blocks


def _counts_from(first: int, block: Block) -> bool:
    return all(len(row) > 2 and row[0] == str(n) for n, (_, row) in enumerate(block, first))
