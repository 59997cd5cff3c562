"""The ways in which people and programs write a segmentation on one line."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate, islice, pairwise, product
from typing import NamedTuple

import regex

from agdsl.corpus.analysed import AnalysedRow, composed, edges_of, spelled
from agdsl.corpus.scripts import NON_JOINER

_SAMPLE_ROWS = 200  # How many rows decide a file's notation.
_UNIT = re.compile(r"(?:\\.?|\S)+")
_LABELLED_UNIT = re.compile(r"((?:\\.?|[^/])+)(/.+)?")
# A template's arguments may hold slashes: Run</[a-z]/,3>.
_LABEL_NAME = re.compile(r"[^/<]+<.*?>(?=/\w[\w.]*(?:[/<\[]|$)|$)|[^/]+")
_SYMBOL = re.compile(r"(?:\\.?|[^_])+")
_ESCAPE = re.compile(r"\\([\\/_ ])")
_LABEL = r"(?<=[^\s\\](?:\\\\)*|\\\\)(?:/{}[\w.#'-]*(?:[\[<]\S*[\]>])?)+(?=\s|$|, )"
ANY_LABEL = regex.compile(_LABEL.format(r"\p{L}"))
_NONTERMINAL_LABEL = regex.compile(_LABEL.format(r"[\p{L}--\p{Ll}]"), regex.V1)

# Each finds what stands for a space in one notation.
MORFESSOR = re.compile(r"^\d+ (?=\S)| \+ ")  # 12 walk + ing
_MORPHO_CHALLENGE = re.compile(r"(?:(?<!\S)~|(?<=[^\s\\])):\S+?(?=,?\s|$)|\\(?=:)")  # s:+PL ~:+PL
_BOUNDARY_MARKS = [re.compile(mark) for mark in ("@@", "-", r"\+", "[-=]", r"\|", "·", r"\.")]
_MARKS = [MORFESSOR, _MORPHO_CHALLENGE, *_BOUNDARY_MARKS]


class Notation(NamedTuple):
    head: str | None = None  # What follows the word, if the line starts with the word itself.
    mark: re.Pattern[str] | None = None
    labelled: bool = False
    words: bool = False  # `_` joins symbols.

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
            if word and (row := self._row(number, text)).text == word:
                return row
            first, *others = (self._row(number, part) for part in re.split(r",\s*", text))
            if fitting := [row for row in (first, *others) if word and row.text == word]:
                return fitting[0]._replace(alternatives=fitting[1:])
        return None

    def _unmarked(self, text: str) -> str:
        return self.mark.sub(lambda mark: " " * (mark[0] != "\\"), text) if self.mark else text

    def _row(self, number: int, text: str) -> AnalysedRow:
        text = text.replace(NON_JOINER, "")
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
        return AnalysedRow(number, spelled("".join(units)), cuts, spans, symbols * self.words)


def has_labels(lines: Sequence[str]) -> bool:
    """Whether any unit ends as if in a nonterminal's name."""
    return any("/" in line and _NONTERMINAL_LABEL.search(line) for line in lines)


def choose_notation(
    lines: Sequence[str],
    texts: Collection[str],
    words: bool | None,
    labelled: bool | None = None,
    heads: str = "\t,; ",
) -> Notation:
    """The plainest notation in which most lines spell their own word, or one of the `texts`.

    Those are `spelled`, and in lower case. An argument that is not None is not put to the test.
    """
    first = list(islice(filter(str.strip, lines), _SAMPLE_ROWS))
    marked = (line for line in lines if re.search(r"[-+=|·/_@]", line))
    sample = list(dict.fromkeys([*first, *islice(marked, _SAMPLE_ROWS)]))

    def mostly(shows: Iterator[object]) -> bool:
        return 2 * sum(map(bool, shows)) > len(first)

    def fit(notation: Notation) -> int:
        rows = [row for line in sample if (row := notation.read(0, line))]
        wanted = sum(row.text.lower() in texts for row in rows)
        if notation.head is None:
            return 2 * wanted
        if notation.head == "\t":
            return 2 * len(rows) or -1
        # Without a tab, `bye bye` is an utterance.
        is_list = 2 * len(rows) > len(sample) and (
            notation.head != " " or any(len(row.cuts) > 2 for row in rows)
        )
        return len(rows) + wanted if is_list else -1

    usual = mostly(map(ANY_LABEL.search, first)) if labelled is None else labelled
    unsure = labelled is None and any(map(ANY_LABEL.search, sample))
    joined = [False] + [True] * any("_" in line for line in sample) if words is None else [words]
    separators = [head for head in heads if mostly(head in line.strip() for line in first)]
    marks = [None, *(mark for mark in _MARKS if any(map(mark.search, sample)))]
    if mostly(re.match(r"\d+ \S", line) for line in first) and any(" + " in x for x in sample):
        marks.insert(0, MORFESSOR)  # It shows itself, even where no word of it is in the data.
    best, best_fit = Notation(), -1
    labellings = [usual, not usual] if unsure else [usual]
    for mark, head, *manner in product(marks, [*separators, None], labellings, joined):
        notation = Notation(head, mark, *manner)
        if (score := fit(notation)) > best_fit:
            best, best_fit = notation, score
        if best_fit == 2 * len(sample):
            break
    if best_fit <= 0 and "\t" in separators:  # Then each line is reported for what it is.
        return best._replace(head="\t")
    return best
