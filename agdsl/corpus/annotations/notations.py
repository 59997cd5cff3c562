"""The ways in which people and programs write a segmentation on one line."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import accumulate, islice, pairwise, product
from typing import NamedTuple

import regex

from agdsl.corpus.annotations.analysed import AnalysedFile, AnalysedRow, composed, edges_of, spelled
from agdsl.corpus.annotations.file import SAMPLE_LINES, AnnotationFile, mostly, once_per_file
from agdsl.corpus.annotations.leipzig import Leipzig
from agdsl.corpus.symbols.scripts import NON_JOINER

_UNIT = re.compile(r"(?:\\.?|\S)+")
_LABELLED_UNIT = re.compile(r"((?:\\.?|[^/])+)(/.+)?")
# A template's arguments may hold slashes: Run</[a-z]/,3>.
_LABEL_NAME = re.compile(r"[^/<]+<.*?>(?=/\w[\w.]*(?:[/<\[]|$)|$)|[^/]+")
_SYMBOL = re.compile(r"(?:\\.?|[^_])+")
_ESCAPE = re.compile(r"\\([\\/_ ])")
_NON_JOINER = re.compile(NON_JOINER)
# Where the symbols are words, one that stands in a word is a part of its spelling.
_LONE_NON_JOINER = re.compile(rf"(?<![^\s_]){NON_JOINER}+(?![^\s_/])")
_LABEL = r"(?<=[^\s\\](?:\\\\)*|\\\\)(?:/{}[\w.#'-]*(?:[\[<]\S*[\]>])?)+(?=\s|$|, )"
ANY_LABEL = regex.compile(_LABEL.format(r"\p{L}"))
_NONTERMINAL_LABEL = regex.compile(_LABEL.format(r"[\p{L}--\p{Ll}]"), regex.V1)

# Each finds what stands for a space in one notation.
MORFESSOR = re.compile(r"^\d+ (?=\S)| \+ ")  # 12 walk + ing
_MORPHO_CHALLENGE = re.compile(r"(?:(?<!\S)~|(?<=[^\s\\])):\S+?(?=,?\s|$)|\\(?=:)")  # s:+PL ~:+PL
LEIPZIG = re.compile(r"[-=~<∅Ø]|\\[>\\]")  # These have rules of their own: see leipzig.py.
_BOUNDARY_MARKS = [re.compile(mark) for mark in ("-", r"\+", "[-=]", r"\|", "·", r"\.")]
_MARKS = [MORFESSOR, _MORPHO_CHALLENGE, re.compile("@@"), LEIPZIG, *_BOUNDARY_MARKS]
_MAY_BE_MARKED = re.compile(r"[-+=~<|·/_@\\∅Ø]").search
_HAS_ESCAPE = re.compile(r"\\[\\/]").search


class Notation(NamedTuple):
    head: str | None = None  # What follows the word, if the line starts with the word itself.
    mark: re.Pattern[str] | None = None
    labelled: bool = False
    words: bool = False  # `_` joins symbols.
    leipzig: Leipzig | None = None  # It reads the marks, if they are LEIPZIG's.

    def read(self, number: int, line: str) -> AnalysedRow | None:
        """None if the units do not spell the word before them."""
        if self.head is None:
            return self._row(number, self._unmarked(line))
        if not line.strip(self.head + " "):
            return AnalysedRow(number)
        head, _, rest = line.strip().partition(self.head)
        cells = [rest] if self.head == " " else [rest.partition(self.head)[0], rest]
        if rest.startswith('"') and rest.count('"') > 1:  # As a spreadsheet quotes its cells.
            head, cells = head.strip('"'), [rest[1:].partition('"')[0]]
        word = spelled(head)
        # A mark or a comma may also be a part of the word.
        for text in (text for cell in cells for text in (self._unmarked(cell), cell)):
            if word and (row := self._row(number, text, word)).text == word:
                return row
            first, *others = (self._row(number, part, word) for part in re.split(r",\s*", text))
            if fitting := [row for row in (first, *others) if word and row.text == word]:
                return fitting[0]._replace(alternatives=fitting[1:])
        return None

    def _unmarked(self, text: str) -> str:
        if self.leipzig or not self.mark:
            return text
        return self.mark.sub(lambda mark: "" if mark[0] == "\\" else " ", text)

    def _row(self, number: int, text: str, word: str = "") -> AnalysedRow:
        if self.leipzig:
            return self.leipzig.row(number, text, self.words, word)._replace(words=())
        text = (_LONE_NON_JOINER if self.words else _NON_JOINER).sub("", text)
        if not (self.labelled or self.words):
            units = unicodedata.normalize("NFD", text).split()
            return AnalysedRow(number, "".join(units), [0, *accumulate(map(len, units))])
        symbols: list[str] = []
        units, labels = [], []
        for unit in _UNIT.findall(text) if "\\ " in text else text.split():
            match = _LABELLED_UNIT.fullmatch(unit) if self.labelled else None
            unit, names = match.groups("") if match else (unit, "")
            parts = (_SYMBOL.findall(unit) if self.words else None) or [unit]
            parts = [_ESCAPE.sub(r"\1", part) for part in parts] if "\\" in unit else parts
            symbols += parts
            units.append("".join(parts))
            labels.append(_LABEL_NAME.findall(composed(names)) if names else [])
        cuts = edges_of(units)
        stretches = zip(labels, pairwise(cuts), strict=True)
        spans = [(name, start, end) for names, (start, end) in stretches for name in names]
        text = spelled("".join(units))
        return AnalysedRow(number, text, cuts, spans, symbols if self.words else ())


def has_labels(lines: Sequence[str]) -> bool:
    """Whether any unit ends as if in a nonterminal's name."""
    return any("/" in line and _NONTERMINAL_LABEL.search(line) for line in lines)


def read_in(notation: Notation, name: str, lines: Sequence[str]) -> AnalysedFile:
    read = [(number, notation.read(number, line)) for number, line in enumerate(lines, 1)]
    misspelled = [number for number, row in read if row is None]
    rows = [row or AnalysedRow(number) for number, row in read]
    is_word_list = notation.head is not None or notation.mark is MORFESSOR
    return AnalysedFile(name, rows, is_word_list, notation.labelled, misspelled=misspelled)


@once_per_file
def leipzig_of(file: AnnotationFile) -> Leipzig:
    return Leipzig(file)


@once_per_file
def sample_of(file: AnnotationFile) -> list[str]:
    """The first lines, and the first that have marks or labels, which may come much later."""
    lines = file.text_lines
    kinds = str.strip, _MAY_BE_MARKED, lambda line: "/" in line and has_labels([line])
    firsts = (islice(filter(kind, lines), SAMPLE_LINES) for kind in kinds)
    return list(dict.fromkeys(line for first in firsts for line in first))


@once_per_file
def notation_of(file: AnnotationFile) -> Notation:
    """The plainest notation in which most lines spell their own word, or a text of the data."""
    first = list(islice(filter(str.strip, file.text_lines), SAMPLE_LINES))
    sample = sample_of(file)
    heads = [head for head in file.heads if mostly(head in line.strip() for line in first)]
    # The first wins a tie: if `abab` is a text of the data, `ab a b` is its analysis.
    layouts = sorted([*heads, None], key=lambda head: head == " ")
    marks = [None, *(mark for mark in _MARKS if any(map(mark.search, sample)))]
    joined = [file.tokens == "words"]
    if file.tokens is None and any("_" in line for line in sample):
        joined.append(True)
    best, best_fit = Notation(), -1
    for mark, head, labelled, words in product(marks, layouts, _labellings(file), joined):
        if mark is LEIPZIG and labelled:
            continue
        leipzig = leipzig_of(file) if mark is LEIPZIG else None
        notation = Notation(head, mark, labelled, words, leipzig)
        if (score := _fit(notation, file)) > best_fit:
            best, best_fit = notation, score
        if best_fit == 2 * len(sample):
            break
    if best_fit <= 0 and "\t" in heads:  # Then each line is reported for what it is.
        return best._replace(head="\t")
    return best


def _labellings(file: AnnotationFile) -> list[bool]:
    """Whether a slash may start a label: the likelier answer first."""
    if file.format:
        return [file.format == "labelled"]
    sample = sample_of(file)
    usual = mostly(map(ANY_LABEL.search, filter(str.strip, file.first)))
    # One label makes the file labelled: taken for text, it would join the training data unseen.
    usual = usual or (not file.may_hold_classes and has_labels(sample))
    if any(ANY_LABEL.search(line) or _HAS_ESCAPE(line) for line in sample):
        return [usual, not usual]
    return [usual]


def _fit(notation: Notation, file: AnnotationFile) -> int:
    sample = sample_of(file)
    rows = [row for line in sample if (row := notation.read(0, line))]
    wanted = sum(row.text in file.data for row in rows)
    if notation.head is None:
        return 2 * wanted
    if notation.head == "\t":
        return 2 * len(rows) or -1
    # Without a tab, `bye bye` is an utterance.
    is_list = 2 * len(rows) > len(sample) and (
        notation.head != " " or any(len(row.cuts) > 2 for row in rows)
    )
    return len(rows) + wanted if is_list else -1
