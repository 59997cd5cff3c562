"""The counts of a list, as people and programs write them: `1,029`, `1.029,5` or `2.5e3`."""

import re
from collections.abc import Sequence
from itertools import filterfalse

from agdsl.errors import DataError

# What may be a count, for the patterns of lines. `read_counts` says whether it is one.
NUMBER = r"\d{1,40}(?:[.,'’]\d{1,40}|[\xa0\u202f]\d{3}){0,7}(?:[eE][-+]?0?\d{1,2})?"

_THOUSANDS_MARKS = "'’\xa0\u202f"
_MANY = 20  # Among so many fractions, some would not have three places.


def _notation(decimal: str, thousands: str) -> re.Pattern[str]:
    fraction = rf"(?:[{decimal}]\d+)?"
    grouped = rf"[1-9]\d{{0,2}}([{thousands}{_THOUSANDS_MARKS}])(?:\d{{2,3}}\1)*\d{{3}}"
    return re.compile(rf"\d+{fraction}(?:[eE][-+]?\d+)?|{grouped}{fraction}")


_WITH_POINT, _WITH_COMMA = _notation(".", ","), _notation(",", ".")
_PLAIN = {
    ".": str.maketrans("", "", "," + _THOUSANDS_MARKS),
    ",": str.maketrans(",", ".", "." + _THOUSANDS_MARKS),
}


def read_counts(cells: Sequence[str], lines: Sequence[int], name: str) -> list[float]:
    """All the counts of the file `name`, with one decimal mark throughout; or a DataError.

    Each cell has its line's number in `lines`.
    """
    if all(map(str.isdecimal, cells)):
        return list(map(float, cells))
    not_point = next(filterfalse(_WITH_POINT.fullmatch, cells), None)
    not_comma = next(filterfalse(_WITH_COMMA.fullmatch, cells), None)

    def fault(cell: str, cause: str) -> DataError:
        return DataError(f"{name}:{lines[cells.index(cell)]}: the count {cell[:40]!r} {cause}")

    if not_point is not None and not_comma is not None:
        earlier, later = sorted((not_point, not_comma), key=cells.index)
        for cell in (earlier, later):
            if not (_WITH_POINT.fullmatch(cell) or _WITH_COMMA.fullmatch(cell)):
                raise fault(cell, "is not a number")
        raise fault(
            later,
            f"uses points and commas otherwise than {earlier!r} on line"
            f" {lines[cells.index(earlier)]}; write all the counts in one way",
        )
    if not_point is not None:
        mark = ","
    elif not_comma is not None:
        mark = "."
    elif not (mark := _customary_mark(set(cells))):
        raise fault(
            next(cell for cell in cells if "." in cell or "," in cell),
            "may be thousands or a fraction; write counts without thousands separators, and"
            " with a decimal point in all or none",
        )
    return list(map(float, " ".join(cells).translate(_PLAIN[mark]).split(" ")))


def _customary_mark(cells: set[str]) -> str:
    """The decimal mark when three digits follow every mark, as in `1,029`; "" if it is in doubt."""
    points = sum("." in cell for cell in cells)
    commas = sum("," in cell for cell in cells)
    if points == len(cells) or not (points or commas):
        return "."
    if (points and commas) or any(len(cell) > 3 and cell.isdecimal() for cell in cells):
        return ""
    if commas:
        return "."
    return "," if points >= _MANY else ""
