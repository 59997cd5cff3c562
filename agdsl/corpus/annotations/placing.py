"""Finding where the cells of a table's row stand in its text."""

import re
from collections.abc import Sequence
from itertools import islice

from agdsl.corpus.annotations.analysed import Span, spelled

_BEAM = 50  # How many ways of placing the cells so far are kept.
_PLACES = 50  # And how many places of one cell are tried.
_SEPARATOR = re.compile(r"\s*[;|\n]\s*")


def folded(text: str) -> str:
    """What must be the same in a cell and in the text: neither case nor spaces."""
    return "".join(spelled(character).casefold() for character in text)


def place_cells(text: str, cells: Sequence[tuple[str, str]]) -> tuple[list[Span], list[str]]:
    """A span for each (label, value), and the labels of those that the text has no room for.

    Of the placings without overlap, the best cuts fewest words, then follows the columns' order.
    """
    owners = [index for index, character in enumerate(text) for _ in folded(character)]
    letters = folded(text)
    wanted = [
        (column, label, part)
        for column, (label, value) in enumerate(cells)
        for part in _parts(value, letters)
    ]
    ways: list[tuple[int, list[tuple[int, Span]]]] = [(0, [])]
    missing = []
    for column, label, part in sorted(wanted, key=lambda each: -len(each[2])):
        starts = (match.start() for match in re.finditer(f"(?={re.escape(part)})", letters))
        places = [(owners[at], owners[at + len(part) - 1] + 1) for at in islice(starts, _PLACES)]
        longer = [
            (
                cost
                + 1000 * (_cuts_word(text, start) + _cuts_word(text, end))
                + sum((other - column) * (span[1] - start) < 0 for other, span in placed),
                [*placed, (column, (label, start, end))],
            )
            for cost, placed in ways
            for start, end in places
            if all(end <= span[1] or span[2] <= start for _, span in placed)
        ]
        missing += [] if longer else [label]
        ways = sorted(longer, key=lambda way: way[0])[:_BEAM] or ways
    return [span for _, span in ways[0][1]], missing


def occurs(value: str, text: str) -> bool:
    letters = folded(text)
    return all(part in letters for part in _parts(value, letters))


def _parts(value: str, letters: str) -> list[str]:
    """A field that comes twice has both stretches in its cell, parted by `;`, `|` or a space."""
    if folded(value) in letters:
        return list(filter(None, [folded(value)]))
    if re.fullmatch(r"\d+\.0", value):  # As pandas saves a column of numbers with a gap in it.
        return [value.removesuffix(".0")]
    parts: list[str] = []
    for stretch in _SEPARATOR.split(value):
        goes_on = False
        for word in filter(None, map(folded, stretch.split())):
            goes_on = goes_on and parts[-1] + word in letters
            parts.append(parts.pop() + word if goes_on else word)
            goes_on = True
    return parts


def _cuts_word(text: str, edge: int) -> bool:
    pair = text[max(edge - 1, 0) : edge + 1]
    return len(pair) == 2 and (pair.isalpha() or pair.isdigit())
