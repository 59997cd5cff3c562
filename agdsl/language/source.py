"""A grammar's text, places in it, and the problems found at those places."""

import difflib
import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import dropwhile, takewhile
from pathlib import Path
from typing import NamedTuple, NoReturn

from agdsl.errors import Diagnostic, GrammarError, SourceSpan
from agdsl.language import limits


class SourceFile:
    def __init__(self, path: str, text: str, library: Path | None = None) -> None:
        self.path = path
        self.library = library  # The folder that it must stay inside, if it was found by name.
        self.text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
        self.notes: tuple[str, ...] = ()  # The chain of imports that led to this file.

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @property
    def description(self) -> str:
        """The comment that opens the file."""
        lines = dropwhile(lambda line: not line, map(str.strip, self.lines))
        comment = takewhile(lambda line: line.startswith("#"), lines)
        return "\n".join(line.lstrip("#").removeprefix(" ") for line in comment).strip()

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def span(self, start: int, end: int) -> SourceSpan:
        line = bisect_right(self._line_starts, start)
        offset, text = self._line_starts[line - 1], self.lines[line - 1]
        return SourceSpan(
            self.path, line, start - offset + 1, min(end - offset, len(text)) + 1, text
        )


class Place(NamedTuple):
    source: SourceFile
    start: int
    end: int

    @property
    def span(self) -> SourceSpan:
        return self.source.span(self.start, self.end)

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    def __str__(self) -> str:
        span = self.span
        return f"{span.path}:{span.line}:{span.column}"


class Mistake(Exception):
    """One error, raised where it is found and reported where work can go on without it."""

    def __init__(self, code: str, message: str, place: Place, hint: str | None = None) -> None:
        super().__init__(message)
        self.code, self.message, self.place, self.hint = code, message, place, hint


class Runaway(Mistake):
    """A size limit has been passed, and going on would only take long."""


class ProblemLog:
    """Collects errors and warnings, one of a kind at each place, so that a run reports them all."""

    def __init__(self) -> None:
        self._found: dict[tuple[Place, str], Diagnostic] = {}
        self.error_count = 0

    def error(
        self,
        code: str,
        message: str,
        place: Place,
        hint: str | None = None,
        notes: tuple[str, ...] = (),
    ) -> None:
        if (place, code) in self._found:
            return
        if self.error_count == limits.ERRORS:
            code, message = "too-many-errors", f"stopped after {limits.ERRORS} errors"
            hint, notes = None, ()
        notes += place.source.notes
        self._found[place, code] = Diagnostic(code, message, place.span, hint, "error", notes)
        self.error_count += 1
        if self.error_count > limits.ERRORS:
            self.stop()

    def report(self, mistake: Mistake, notes: tuple[str, ...] = ()) -> None:
        self.error(mistake.code, mistake.message, mistake.place, mistake.hint, notes)

    def warn(self, code: str, message: str, place: Place, hint: str | None = None) -> None:
        warning = Diagnostic(code, message, place.span, hint, "warning", place.source.notes)
        self._found.setdefault((place, code), warning)

    def stop(self) -> NoReturn:
        """Raise the errors. Warnings are left out, as an error often causes false ones."""
        raise GrammarError([found for found in self._sorted() if found.severity == "error"])

    def finish(self) -> tuple[Diagnostic, ...]:
        """The warnings, if there is no error."""
        if self.error_count:
            self.stop()
        return tuple(self._sorted())

    def _sorted(self) -> list[Diagnostic]:
        return sorted(
            self._found.values(),
            key=lambda found: (
                found.code == "too-many-errors",
                found.span.path,
                found.span.line,
                found.span.column,
            ),
        )


def did_you_mean(name: str, known: Iterable[str]) -> str | None:
    folded = {candidate.casefold(): candidate for candidate in known if candidate != name}
    name = name.casefold()[:100]
    # Ranking is slow, so a large grammar ranks only the names with most letter pairs in common.
    pairs = [name[place : place + 2] for place in range(len(name) - 1)][:12]
    likely = sorted(folded, key=lambda other: -sum(map(other.__contains__, pairs)))[:200]
    nearest = difflib.get_close_matches(name, likely, n=1)
    return f"did you mean '{folded[nearest[0]]}'?" if nearest else None


def one_of(words: Iterable[str], conjunction: str = "or") -> str:
    *others, last = words
    return f"{', '.join(others)} {conjunction} {last}" if others else last
