"""Analyses of whole sentences, as those of the items that a grammar reads."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from agdsl.corpus.annotations.analysed import (
    AnalysedFile,
    AnalysedRow,
    composed,
    edges_of,
    spelled,
)
from agdsl.corpus.annotations.data import Data, key_of
from agdsl.corpus.settings import ReadOptions
from agdsl.corpus.symbols.scripts import ADDRESS, text_word
from agdsl.corpus.symbols.tokens import normalise


class Levels(NamedTuple):
    """Those that a grammar's outputs show."""

    morphs: bool = False  # If not, they are words.
    label: str | None = None  # That of the words, if they all have one and morphs inside.
    interlinear: bool = False  # They are printed so, with a space only between words.


def at_levels(file: AnalysedFile, levels: Levels) -> AnalysedFile:
    """With the cuts and the spans that such outputs would have, and each sentence once."""

    def shown(row: AnalysedRow) -> AnalysedRow:
        if not levels.morphs:
            return row._replace(cuts=row.words, unsplit=(), marks=())
        label = levels.label
        return row._replace(spans=[(label, *word) for word in pairwise(row.words)] if label else ())

    repeats: dict[str, list[AnalysedRow]] = defaultdict(list)
    for row in file.filled:
        repeats[row.text].append(shown(row))
    rows = [first._replace(alternatives=others) for first, *others in repeats.values()]
    return file._replace(rows=rows, note=file.note if levels.morphs else "")


def with_words_of(data: Data, file: AnalysedFile) -> AnalysedFile:
    """Each analysis of a row of running text gets that row's words, however it is spaced itself."""
    if file.is_word_list:
        return file
    wanted = {key_of(row.text) for row in file.filled if row.text in data.rows}
    if not file.interlinear and all(text in data.items for text in wanted):
        return file  # `a way` is the word `away`, though the text may have such a line too.
    words: dict[str, list[int]] = {}
    for sentence in data.read_rows():
        if (text := key_of(spelled(sentence))) in wanted:
            words.setdefault(text, sorted(set(edges_of(normalise(sentence).split()))))
    rows = [row._replace(words=words.get(key_of(row.text), row.words)) for row in file.rows]
    return file._replace(rows=rows)


def as_word_list(file: AnalysedFile, options: ReadOptions | None = None) -> AnalysedFile:
    """Each word whose morphs are known, once. Running text leaves out its punctuation."""
    pattern = r"(?P<word>\S+)"
    if options and options.input == "text":
        pattern = f"{ADDRESS}|(?P<word>{text_word(options.letters)})"
    finder = regex.compile(pattern)
    found: dict[str, dict[object, AnalysedRow]] = defaultdict(dict)
    for row in file.filled:
        for word in _words(row, finder) if row.words else [row]:
            found[word.text].setdefault((*word.cuts, *word.spans), word)
    rows = []
    for analyses in found.values():
        usual, *others = analyses.values()
        rows.append(usual._replace(alternatives=[*usual.alternatives, *others]))
    return file._replace(rows=rows, is_word_list=True, interlinear=False)


def _words(row: AnalysedRow, finder: "regex.Pattern[str]") -> Iterator[AnalysedRow]:
    for start, end in pairwise(row.words):
        if _overlaps(row.unsplit, start, end):
            continue
        written = composed(row.text[start:end])
        for match in finder.finditer(written):
            if match["word"]:
                first = start + len(spelled(written[: match.start()]))
                yield _part(row, first, first + len(spelled(match[0])))


def _overlaps(stretches: Sequence[tuple[int, int]], start: int, end: int) -> bool:
    return any(first < end and start < last for first, last in stretches)


def _part(row: AnalysedRow, start: int, end: int) -> AnalysedRow:
    cuts = (0, *(cut - start for cut in row.cuts if start < cut < end), end - start)
    spans = [
        (label, max(first, start) - start, min(last, end) - start)
        for label, first, last in row.spans
        if first < end and start < last
    ]
    marks = [(at - start, mark) for at, mark in row.marks if start < at < end]
    return AnalysedRow(row.line, row.text[start:end], cuts, spans, marks=marks)
