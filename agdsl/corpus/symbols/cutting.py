"""Cutting many lines into tokens at once, each with its place in the source.

Most characters are a symbol each, which one look in a table finds. Another table sorts characters
into kinds, so that patterns run only where a character calls for them.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agdsl.corpus.ragged import NO_PLACES, counting, offsets_of, ranges
from agdsl.corpus.symbols import tokens
from agdsl.corpus.symbols.characters import CODE_POINTS, NEWLINE, code_points, composed, text_of
from agdsl.corpus.symbols.scripts import NON_JOINER, SILENT, ZERO_WIDTH_SPACE
from agdsl.corpus.symbols.tokens import SlowPattern, Tokenizer, compiled
from agdsl.corpus.symbols.vocabulary import NO_TOKEN, Codes
from agdsl.errors import DataError

# The kinds of character.
_UNSORTED, _PLAIN = 0, 1
_SPACE, _SILENT = 2, 3
_JOINS = 4  # It may share a symbol with its neighbour, or change in NFC.
_OPENS = 5  # The token pattern may match from it.

# With these, whether a match can start at a character depends on what stands before it.
_LOOKS_BACK = re.compile(r"\(\?<[=!]|\(\?\w*r|\\[bBmMGK]").search
_MARK, _BLANK = f"[{SILENT}{NON_JOINER}]", rf"(?:[^\S\n]|{ZERO_WIDTH_SPACE})"
_OPENING_MARKS = re.compile(rf"(?m)^{_BLANK}*+({_MARK})(?:{_MARK}|{_BLANK})*+").finditer
_NO_TOKEN = np.array(NO_TOKEN, np.int32)  # NumPy compares with this sooner than with a number.

Tokens = tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.int64]]


class Cutter:
    """Threads may share one: all that they write into its table is the same."""

    def __init__(self, tokenizer: Tokenizer, keep_spaces: bool, keep_at: str | None) -> None:
        self.tokenizer, self._keep_spaces = tokenizer, keep_spaces
        self._keep_at = compiled(keep_at) if keep_at else None
        self._spaces_matter = keep_spaces or bool(keep_at) or not tokenizer.spaced
        self._kinds = np.zeros(CODE_POINTS, np.uint8)  # Only the pages in use take memory.

    def cut(self, text: str, codes: Codes) -> Tokens:
        """Each token's start and code, and the tokens that follow a kept space."""
        source, points = text, code_points(text).astype(np.intp)
        kinds = self._kinds[points].tobytes()
        if _UNSORTED in kinds:
            kinds = self._sort(points)
        has_silent = _SILENT in kinds
        places = kept = None
        if _SPACE in kinds or has_silent:
            points, places, kept = self._without_blanks(text, points, kinds)
            text, kinds = text_of(points), self._kinds[points].tobytes()
        if _JOINS in kinds and not unicodedata.is_normalized("NFC", text):
            text, earlier = composed(text)
            places = earlier if places is None else places[earlier]
            points = code_points(text).astype(np.intp)
            kinds = self._sort(points)
        unusual = _OPENS in kinds or _JOINS in kinds
        if self.tokenizer.spaced or (unusual and 3 * kinds.count(_PLAIN) < 2 * len(kinds)):
            starts, found = self._by_pieces(text, kinds, codes)
        else:
            longer = self._longer_symbols(text, kinds) if unusual else []
            starts, found = _by_characters(text, points, longer, codes)
        if places is not None:
            starts = places[starts]
        after_spaces = NO_PLACES if kept is None else np.unique(starts.searchsorted(kept))
        if has_silent and not self.tokenizer.spaced:
            _take_opening_marks(source, starts)
        return starts, found, after_spaces

    def _sort(self, points: NDArray[np.intp]) -> bytes:
        for character in set(text_of(points[self._kinds[points] == _UNSORTED])):
            self._kinds[ord(character)] = self._kind(character)
        return self._kinds[points].tobytes()

    def _kind(self, character: str) -> int:
        tokenizer, matcher = self.tokenizer, self.tokenizer.matcher
        if character == "\0" or unicodedata.category(character) == "Cs":
            raise DataError(f"the data holds {character!r}, which is not text")
        if character == "\n":
            return _PLAIN
        if character in SILENT or (character == NON_JOINER and not tokenizer.spaced):
            return _SILENT
        if character == ZERO_WIDTH_SPACE or (character.isspace() and self._spaces_matter):
            return _SPACE
        changes = unicodedata.category(character)[0] == "M" or "\u1160" <= character <= "\u11ff"
        if changes or tokenizer.joins(character) or not unicodedata.is_normalized("NFC", character):
            return _JOINS
        if matcher and (_LOOKS_BACK(matcher.pattern) or matcher.match(character, partial=True)):
            return _OPENS
        return _PLAIN

    def _without_blanks(
        self, text: str, points: NDArray[np.intp], kinds: bytes
    ) -> tuple[NDArray[np.intp], NDArray[np.int64], NDArray[np.int64] | None]:
        """The characters that stay, their places, and those of the kept spaces.

        A kept space becomes a line end, which no symbol crosses.
        """
        kind = np.frombuffer(kinds, np.uint8)
        space = kind == _SPACE
        blank = space | (kind == _SILENT)
        kept = space & self._keep_spaces
        if self._keep_at:
            try:
                seconds = tokens.PATTERN_SECONDS * (1 + len(text) / 1e6)
                spans = [match.span() for match in self._keep_at.finditer(text, timeout=seconds)]
            except TimeoutError:
                raise SlowPattern(self._keep_at.pattern, text) from None
            starts, ends = np.array(spans, np.int64).reshape(-1, 2).T
            matched = ranges(starts, ends - starts)
            kept[matched] = blank[matched]
        stays = ~blank | kept
        if self.tokenizer.spaced:
            points[space], stays = ord(" "), stays | space
        points[kept] = NEWLINE
        self._kinds[NEWLINE] = _PLAIN
        places = stays.nonzero()[0]
        return points[places], places, kept.nonzero()[0] if kept.any() else None

    def _by_pieces(self, text: str, kinds: bytes, codes: Codes) -> tuple[Any, NDArray[np.int32]]:
        tokenizer, pieces, done = self.tokenizer, [], 0
        if tokenizer.matcher:
            for start, end in _lines_with(
                _OPENS, text, kinds.replace(bytes([_JOINS]), bytes([_OPENS]))
            ):
                pieces += tokenizer.plain_pieces(text[done:start])
                pieces += tokenizer.pieces(text[start:end])
                done = end
        pieces += tokenizer.plain_pieces(text[done:])
        found = np.fromiter(map(codes.__getitem__, pieces), np.int32, len(pieces))
        starts = offsets_of(np.fromiter(map(len, pieces), np.int64, len(pieces)))
        real = (found != NO_TOKEN).nonzero()[0]
        return starts[real], found[real]

    def _longer_symbols(self, text: str, kinds: bytes) -> list[tuple[int, str]]:
        """The place and spelling of each symbol that has several characters."""
        longer, tokenizer = [], self.tokenizer
        if _JOINS in kinds:
            rest = bytearray(kinds)
            for place, end in _lines_with(_JOINS, text, kinds):
                rest[place:end] = bytes(end - place)
                for piece in tokenizer.pieces(text[place:end]):
                    if len(piece) > 1:
                        longer.append((place, piece))
                    place += len(piece)
            kinds = bytes(rest)
        matcher, seconds = tokenizer.matcher, tokens.PATTERN_SECONDS
        place, start, end, line = kinds.find(_OPENS), 0, 0, ""
        try:
            while matcher and place >= 0:
                if place >= end:
                    start, end = _line_at(text, place)
                    line = text[start:end]
                match = matcher.match(line, place - start, timeout=seconds)
                piece = match[0] if match else ""
                if len(piece) > 1:
                    longer.append((place, piece))
                place = kinds.find(_OPENS, place + (len(piece) or 1))
        except TimeoutError:
            raise SlowPattern(tokenizer.pattern, line) from None
        return longer


cutter_for = lru_cache(maxsize=16)(Cutter)


def _by_characters(
    text: str, points: NDArray[np.intp], longer: list[tuple[int, str]], codes: Codes
) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    found = codes.of_characters[points]
    for start, spelling in longer:
        found[start : start + len(spelling)] = NO_TOKEN
    if np.count_nonzero(found) < len(text):
        codes.fill_in(found, points)
    for start, spelling in longer:
        found[start] = codes[spelling]
    if not longer and "\n" not in text:
        return counting(len(text)), found
    starts = (found != _NO_TOKEN).nonzero()[0]
    return starts, found[starts]


def _take_opening_marks(text: str, starts: NDArray[np.int64]) -> None:
    """A mark of direction goes with the token before it or, if it opens a line, with the first."""
    for match in _OPENING_MARKS(text):
        first = starts.searchsorted(match.end())
        if first < len(starts) and starts[first] == match.end():
            starts[first] = match.start(1)


def _line_at(text: str, place: int) -> tuple[int, int]:
    end = text.find("\n", place)
    return text.rfind("\n", 0, place) + 1, len(text) if end < 0 else end


def _lines_with(kind: int, text: str, kinds: bytes) -> Iterator[tuple[int, int]]:
    end = 0
    while (place := kinds.find(kind, end)) >= 0:
        start, end = _line_at(text, place)
        yield start, end
