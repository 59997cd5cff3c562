"""The marks of the Leipzig glossing rules: `bird-s=na`, `bi~bili`, `s<um>ulat` and `kala-Ø`.

Each may also be a letter, as the hyphen of `ex-wives` is. A line is first settled: its zero morphs
go, and each mark that is a letter is shielded. The marks that remain are its cuts.
"""

import re
import unicodedata
from bisect import bisect
from collections import defaultdict
from functools import cached_property

from agdsl.corpus.annotations.analysed import AnalysedRow, spelled
from agdsl.corpus.annotations.data import Texts, key_of
from agdsl.corpus.annotations.file import AnnotationFile
from agdsl.corpus.symbols.scripts import NON_JOINER

MARKS = "-=~<>"
HAS_MARK = re.compile(r"\S[-=~]\S|\S<\S+>|<\S+>\S|\\[-=~<>\\]")  # Inside a word, or escaped.

# A shielded character is moved among the surrogates, which no text has.
_SHIELDS = {ord(character): 0xD800 + ord(character) for character in MARKS + "\\_ "}
_UNSHIELDED: dict[int, int | None] = {shield: point for point, shield in _SHIELDS.items()}
_JOINER = chr(0xD800)  # Stands for the `_` between two symbols, and spells nothing.
_KEPT_NON_JOINER = chr(0xD801)  # It spells nothing either, but a word keeps it.
_UNSHIELDED[ord(_JOINER)] = _UNSHIELDED[ord(_KEPT_NON_JOINER)] = None
_WITHOUT_MARKS = dict.fromkeys(map(ord, MARKS))
_ANY_MARK = re.compile(f"[{MARKS}]")
_ESCAPE = re.compile(r"\\([-=~<>\\_ ])|([=<>])(?=\u0338)")  # The second is ≠ or ≮, decomposed.
_RUN_AND_LETTERS = re.compile(f"([{MARKS}]*)([^{MARKS}]*)")
_RUN = re.compile(f"[{MARKS}]*")
_PIECE = re.compile(f"([{MARKS}]+|\\s+)")
_SPACED_MARK = re.compile(r"\s*([-=])\s*")
_INFIX = re.compile(r"(<[^<>]+>)")
_AT_EDGE = re.compile(r"^[-=~]+|[-=~]+$")
_NO_LETTER = r"[^\w\u0300-\u036f'’\ud800-\ud8ff]"
_OUTER_PUNCTUATION = re.compile(rf"({_NO_LETTER}*)(.*?)({_NO_LETTER}*)")
_ZEROS = "∅Øø0"
_ANY_ZERO = re.compile(f"[{_ZEROS}]")
_ZERO_MORPH = re.compile(
    rf"[-=]([{_ZEROS}])(?={_NO_LETTER}|$)|(?:(?<={_NO_LETTER})|^)([{_ZEROS}])[-=]|(?<!\S)([∅Ø])(?!\S)"
)
_NEEDS_SETTLING = re.compile(f"[~<>{_ZEROS}]")


def prepared(written: str, words: bool = False) -> str:
    """Decomposed, as a row's text is, and with what a backslash escapes shielded."""
    if not written.isascii():
        written = written.replace(NON_JOINER, _KEPT_NON_JOINER * words)
        written = unicodedata.normalize("NFD", written)
    if "\\" in written or "\u0338" in written:
        written = _ESCAPE.sub(lambda found: (found[1] or found[2]).translate(_SHIELDS), written)
    return written.replace("_", _JOINER) if words else written


def _variants(written: str) -> list[str]:
    """As it is, and without its zero morphs."""
    if _ANY_ZERO.search(written):
        return [written, _ZERO_MORPH.sub("", written)]
    return [written]


def _letters_of(settled: str) -> str:
    return "".join(settled.translate(_WITHOUT_MARKS).translate(_UNSHIELDED).split())


def settled_as(written: str, text: str, cuts_around: bool = False) -> str | None:
    """The `prepared` analysis, settled so as to spell the text in any case; None if it cannot.

    With `cuts_around`, a hyphen or `=` that the text has is a morph of its own.
    """
    settled = (_shielded_as(each, key_of(text), cuts_around) for each in _variants(written))
    return next(filter(None, settled), None)


def _shielded_as(written: str, text: str, cuts_around: bool) -> str | None:
    if key_of(_letters_of(written)) == text:
        return written
    words, at = [], 0
    for word in written.split():
        parts = []
        for run, letters in _RUN_AND_LETTERS.findall(word):
            found = _RUN.match(text, at, at + len(run))
            assert found
            own, plain = found[0], key_of(_letters_of(letters))
            marks = _with_letters(run, own, cuts_around)
            if marks is None or not text.startswith(plain, at + len(own)):
                return None
            parts += [marks, letters]
            at += len(own) + len(plain)
        words.append("".join(parts))
    return " ".join(words) if at == len(text) else None


def _with_letters(run: str, own: str, cuts_around: bool) -> str | None:
    """A run of marks, with those shielded that the text has as its `own`; None if it lacks one."""
    if not own:
        return run
    if len(run) == len(own) + 2 and run[1:-1] == own:  # `ex---wives`
        return run[0] + own.translate(_SHIELDS) + run[-1]
    marks = ""
    for letter in own:
        before, found, run = run.partition(letter)
        if not found:
            return None
        marks += before + letter.translate(_SHIELDS)
    return f"-{marks}-" if cuts_around and own in ("-", "=") else marks + run


def row_of(line: int, settled: str, joins_symbols: bool = False) -> AnalysedRow:
    """With its words, and a cut at each mark. Toolbox's `talu -ka` is one word."""
    if any(spaced in settled for spaced in (" -", "- ", " =", "= ")):
        settled = _SPACED_MARK.sub(r"\1", settled)
    pieces = _PIECE.split(settled)
    morphs, symbols = pieces[::2], []
    if joins_symbols:
        parts = [part for morph in morphs for part in morph.split(_JOINER) if part]
        parts = [part.replace(_KEPT_NON_JOINER, NON_JOINER) for part in parts]
        symbols = [part.translate(_UNSHIELDED) for part in parts if part.strip(NON_JOINER)]
    if not settled.isascii():
        morphs = [morph.translate(_UNSHIELDED).replace(" ", "") for morph in morphs]
    at, cuts, words, marks = 0, [0], [0], {}
    for morph, following in zip(morphs, [*pieces[1::2], " "], strict=True):
        if morph:
            at += len(morph)
            cuts.append(at)
        if following.isspace():
            if at > words[-1]:
                words.append(at)
        elif following in ("=", "~", "<", ">"):
            marks[at] = following
    inner = _inside_words(marks, words) if marks else ()
    return AnalysedRow(line, "".join(morphs), cuts, symbols=symbols, words=words, marks=inner)


def _inside_words(marks: dict[int, str], words: list[int]) -> list[tuple[int, str]]:
    """An infix at the edge of its word has only one cut, which a hyphen shows as well."""
    inner = [(at, mark) for at, mark in marks.items() if at not in words]
    brackets: dict[int, str] = defaultdict(str)
    for at, mark in inner:
        brackets[bisect(words, at)] += mark if mark in "<>" else ""
    unpaired = {word for word, own in brackets.items() if own.replace("<>", "")}
    return [
        (at, mark) for at, mark in inner if mark not in "<>" or bisect(words, at) not in unpaired
    ]


class Leipzig:
    """Settles the lines of a file by the data: by what they spell in it, or by its characters."""

    def __init__(self, file: AnnotationFile) -> None:
        self._file, self._data = file, file.data
        self._letters = "".join(self._data.rows.characters.intersection(MARKS))

    def row(self, line: int, written: str, words: bool, head: str = "") -> AnalysedRow:
        """`head` is the word that it should spell, if given. Under `words`, `_` joins symbols."""
        escaped = prepared(written, words)
        if not (head or self._letters or "\\" in written or _NEEDS_SETTLING.search(written)):
            return row_of(line, escaped, words)
        readings = [escaped]
        if "\\" in written:  # Results have no escapes where the items are words.
            readings.append(prepared(_unescaping(written), words))
        rows = self._data.rows
        found = (settled_as(each, head) if head else self._in(rows, each) for each in readings)
        settled = next(filter(None, found), None) or " ".join(map(self._word, escaped.split()))
        return row_of(line, settled, words)

    def _in(self, texts: Texts, written: str) -> str | None:
        for variant in _variants(written):
            if _letters_of(variant) in texts:
                return variant
            for text in self._spellings.get(_skeleton(variant), ()):
                if settled := settled_as(variant, text):
                    return settled
        return None

    def _word(self, written: str) -> str:
        """A word of a line that is no row of the data."""
        if self._file.lists_words:
            if settled := self._in(self._data.items, written):
                return settled
            before, core, after = outer_punctuation(written)
            if core and (settled := self._in(self._data.items, core)):
                return before.translate(_SHIELDS) + settled + after.translate(_SHIELDS)
        return self._as_usual(written)

    def _as_usual(self, word: str) -> str:
        """What the data has anywhere is a letter, but for a hyphen or `=` inside a word."""

        def without_zero(found: re.Match[str]) -> str:
            sign = next(filter(None, found.groups()))
            return found[0] if sign.lower() in self._data.rows.characters else ""

        word = _ZERO_MORPH.sub(without_zero, word)
        parts = _INFIX.split(word)
        if len(parts) == 3 and not any(map(str.isalnum, parts[0] + parts[2])):  # <unk>
            parts = [word]
        parts[::2] = [_shielding(part, "<>") for part in parts[::2]]
        word = _shielding("".join(parts), self._letters.replace("-", "").replace("=", ""))
        if not word.strip(MARKS):
            return word.translate(_SHIELDS)
        return _AT_EDGE.sub(lambda run: _shielding(run[0], self._letters + "~"), word)

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        """The data's rows and words that have marks of their own, by their other letters.

        Only those that the file may mean are kept, since the data may be large.
        """
        if not self._letters:
            return {}
        wanted: set[str] = set()
        for line in self._file.text_lines:
            readings = {prepared(line), prepared(line, words=True), prepared(_unescaping(line))}
            variants = (variant for reading in readings for variant in _variants(reading))
            wanted.update(_skeleton(text) for each in variants for text in self._with_words(each))
        found: dict[str, list[str]] = defaultdict(list)
        for row in self._data.rows_with(_ANY_MARK):
            for text in map(spelled, filter(_ANY_MARK.search, self._with_words(row))):
                if (skeleton := _skeleton(text)) in wanted and text not in found[skeleton]:
                    found[skeleton].append(text)
        return found

    def _with_words(self, line: str) -> list[str]:
        words = line.split() if self._file.lists_words else []
        return [line, *words, *(outer_punctuation(word)[1] for word in words)]


def outer_punctuation(word: str) -> tuple[str, str, str]:
    """That before the word, the word itself and that after it."""
    found = _OUTER_PUNCTUATION.fullmatch(word)
    assert found
    return found[1], found[2], found[3]


def _shielding(text: str, marks: str) -> str:
    for mark in marks:
        text = text.replace(mark, mark.translate(_SHIELDS))
    return text


def _unescaping(line: str) -> str:
    """With each backslash a letter."""
    return _shielding(line, "\\")


def _skeleton(text: str) -> str:
    return key_of(_letters_of(text).translate(_WITHOUT_MARKS))
