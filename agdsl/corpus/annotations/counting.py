"""Whether a file's offsets count code points, as Python does, or UTF-16 units, as a browser does.

The two differ after a character such as 𠮷 or an emoji, which is two units.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import regex

from agdsl.corpus.annotations.analysed import AnalysedFile, Span, spelled
from agdsl.corpus.annotations.example import Example, file_of
from agdsl.corpus.annotations.file import AnnotationFile
from agdsl.errors import DataError

HAS_PAIRS = re.compile("[\U00010000-\U0010ffff]").search
_IN_SPACED_WORD = (
    r"[[\p{L}\p{M}\p{N}]--[\p{Han}\p{Hira}\p{Kana}\p{Thai}\p{Laoo}\p{Khmr}\p{Mymr}ー]]"
)
_ARE_OF_ONE_WORD = regex.compile(_IN_SPACED_WORD + "{2}", regex.V1).fullmatch


class Stretch(NamedTuple):
    """A span as a tool wrote it."""

    label: str
    start: int
    end: int
    quote: object = None  # Its text, if the tool gives that too.


class MarkedText(NamedTuple):
    line: int
    text: str
    stretches: Sequence[Stretch]
    counts_points: bool = False  # Its layout shows so.


class MarkedTexts(NamedTuple):
    texts: Sequence[MarkedText]
    note: str = ""  # On the records that were left out.


@dataclass(frozen=True)
class Counted:
    """A layout of JSON, with its offsets counted in one of the two ways."""

    has_layout: Callable[[AnnotationFile], bool]
    texts_of: Callable[[AnnotationFile], MarkedTexts]
    in_utf16: bool

    def fits(self, file: AnnotationFile) -> bool:
        if not self.has_layout(file):
            return False
        return self.in_utf16 in _possible_ways(file, self.texts_of(file).texts)

    def read(self, file: AnnotationFile) -> AnalysedFile:
        texts, note = self.texts_of(file)
        examples = (
            Example(each.line, each.text, _spans(file, each, self.in_utf16)) for each in texts
        )
        return file_of(file.name, examples)._replace(note=note)


def _possible_ways(file: AnnotationFile, texts: Sequence[MarkedText]) -> list[bool]:
    """Each value of `in_utf16` under which the spans lie in their texts, and on words if any do."""
    doubtful = [each for each in texts if HAS_PAIRS(each.text)]
    if not doubtful or any(each.counts_points for each in doubtful):
        return [False]
    on_words = {}
    for in_utf16 in (False, True):
        try:
            spans = [
                (each.text, span) for each in doubtful for span in _spans(file, each, in_utf16)
            ]
        except DataError:
            continue
        on_words[in_utf16] = all(_is_on_words(text, *span[1:]) for text, span in spans)
    # If neither is possible, the reader says why.
    return [way for way in on_words if on_words[way]] or list(on_words) or [False]


def _is_on_words(text: str, start: int, end: int) -> bool:
    cuts_word = any(_ARE_OF_ONE_WORD(text[max(edge - 1, 0) : edge + 1]) for edge in (start, end))
    return not cuts_word and text[start:end] == text[start:end].strip()


def _spans(file: AnnotationFile, marked: MarkedText, in_utf16: bool) -> list[Span]:
    """In code points."""
    text, place, spans = marked.text, file.place(marked.line), []
    units: Sequence[int] = range(len(text) + 1)  # The offset of each edge between characters.
    if in_utf16:
        units = [0, *accumulate(2 if character > "\uffff" else 1 for character in text)]
    for label, start, end, quote in marked.stretches:
        if not 0 <= start < end <= units[-1]:
            raise DataError(
                f'{place}: a span is [start, end, "Field"] with 0 <= start < end <= {units[-1]},'
                f" the length of the text, not {[start, end, label]!r:.60}"
            )
        if start not in units or end not in units:
            raise DataError(f"{place}: in UTF-16, the span {start} to {end} cuts a character")
        first, last = units.index(start), units.index(end)
        if isinstance(quote, str) and _unspaced(quote) != _unspaced(text[first:last]):
            raise DataError(
                f"{place}: the span {start} to {end} should be {quote[:60]!r}, but the text has"
                f" {text[first:last][:60]!r} there"
            )
        spans.append((label, first, last))
    return spans


def _unspaced(text: str) -> str:
    return spelled(text.replace("\\n", ""))  # Label Studio quotes a line end so.
