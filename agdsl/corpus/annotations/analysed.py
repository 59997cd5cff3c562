"""Analysed rows: the one form that gold, known analyses and a model's results are compared in.

A row is a text with cuts and spans. The text has no white space and is decomposed, so that two
rows agree on offsets however their files were spaced, and a cut before an accent has a place.
"""

import unicodedata
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from agdsl.corpus.symbols.scripts import NON_JOINER
from agdsl.corpus.symbols.tokens import normalise

NO_LABEL = ""  # That of a stretch which no output may touch.
Span = tuple[str, int, int]  # Label, start and end.


def spelled(text: str) -> str:
    """As a row's `text` has it."""
    if text.isascii():
        return "".join(text.split())
    return unicodedata.normalize("NFD", "".join(normalise(text).replace(NON_JOINER, "").split()))


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def edges_of(parts: Iterable[str]) -> list[int]:
    """Where each part starts in the text that they spell, and where the last one ends."""
    return [0, *accumulate(map(_length, parts))]


@lru_cache(maxsize=1 << 14)  # Most parts are single symbols.
def _length(part: str) -> int:
    return len(spelled(part))


def _printed(label: str) -> str:
    """People put spaces between a template's arguments, and between indexes."""
    return label.replace(" ", "") if label.endswith((">", "]")) else label


class AnalysedRow(NamedTuple):
    line: int
    text: str = ""
    cuts: Sequence[int] = (0,)  # The edges of the units, from 0 to the text's length.
    spans: Sequence[Span] = ()  # By start, outer ones first.
    symbols: Sequence[str] = ()  # Only where they are words or phones, and not letters.
    alternatives: Sequence["AnalysedRow"] = ()  # Other analyses of the same word.
    words: Sequence[int] = ()  # In interlinear text, the edges of the words.
    unsplit: Sequence[tuple[int, int]] = ()  # The words whose morphs are not known.
    probabilities: Sequence[float] = ()  # Of the spans, if a run found them.
    marks: Sequence[tuple[int, str]] = ()  # The cuts that were not written `-`, as a clitic's `=`.

    @classmethod
    def of_spans(
        cls, line: int, symbols: Sequence[str], spans: Iterable[Sequence], words: bool
    ) -> "AnalysedRow":
        """Cut at the edges of the spans, whose own positions count symbols."""
        at = edges_of(symbols)
        placed = [(_printed(label), at[start], at[end]) for label, start, end, *_ in spans]
        placed.sort(key=lambda span: (span[1], -span[2]))
        shown = [symbol for symbol in symbols if not symbol.isspace()] if words else ()
        return cls(line, spelled("".join(symbols)), symbols=shown).cut_at(placed)

    def cut_at(self, spans: Sequence[Span]) -> "AnalysedRow":
        cuts = {0, len(self.text), *(edge for span in spans for edge in span[1:])}
        return self._replace(cuts=sorted(cuts), spans=spans, probabilities=())

    def only(self, labels: Collection[str]) -> "AnalysedRow":
        row = self.cut_at([span for span in self.spans if span[0] in labels])
        return row._replace(alternatives=[other.only(labels) for other in self.alternatives])

    @property
    def analyses(self) -> list["AnalysedRow"]:
        return [self, *self.alternatives]

    @property
    def units(self) -> list[str]:
        """The text between cuts, with `_` between its symbols."""
        if len(self.symbols) < len(self.cuts):
            return [self.text[start:end] for start, end in pairwise(self.cuts)]
        cuts, edges = set(self.cuts), sorted({*self.cuts, *edges_of(self.symbols)})
        parts = (self.text[a:b] + (" " if b in cuts else "_") for a, b in pairwise(edges))
        return "".join(parts).split()


class AnalysedFile(NamedTuple):
    name: str
    rows: list[AnalysedRow]  # Blank ones too.
    is_word_list: bool = False
    labelled: bool = False  # Its format has labels, even if it has none.
    exact: bool = False  # Its spans are whole. Otherwise each is one unit, under a label.
    misspelled: Sequence[int] = ()  # Lines left out, since their units do not spell their word.
    complete: bool = False  # It has examples: what their spans leave out has no label.
    interlinear: bool = False  # Its cuts are those of morphs, within words.
    note: str = ""  # On what was left out of its rows.
    counts: Sequence[int] = ()  # Of each row's word, if the data has any above 1.

    @property
    def filled(self) -> list[AnalysedRow]:
        return [row for row in self.rows if row.text]
