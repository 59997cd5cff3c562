"""Telling other tools' files apart, so that each is read as what it is or is refused by name."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Generic, NamedTuple, TypeVar

from agdsl.errors import DataError, OptionError

File = TypeVar("File")
Reading = TypeVar("Reading")

_SAMPLE_LINES = 200
_XML_OPENING = re.compile(r"""<\?xml\s|<!(?i:doctype)\s|<!--|<[\w:.-]+\s+[\w:.-]+=["']""")
_XML_ELEMENT = re.compile(r"<([\w:.-]+)>")
_XML_KINDS = {
    "<interlinear-text": "FLEx's interlinear XML (.flextext)",
    "<annotation_document": "an ELAN file (.eaf)",
    "<lift": "a LIFT lexicon, in XML",
    "<html": "HTML",
}
_JSON_OPENING = re.compile(r'[\[\s]*\{\s*"(?:[^"\\]|\\.)*"\s*:|\[[\[\s]*"(?:[^"\\]|\\.)*"\s*[,\]]')
_TIER = re.compile(r"\\\w[\w@.-]*(?:\s|$)")


@dataclass(frozen=True)
class Format(Generic[File, Reading]):
    name: str
    fits: Callable[[File], bool]  # Whether a file is of this format, though it may have faults.
    read: Callable[[File], Reading]
    rank: int = 0  # It is tried only if the file fits none of a lower rank.


def read_as(
    formats: Sequence[Format[File, Reading]], file: File, name: str, named: str | None, option: str
) -> Reading:
    """The file in the format that `option` has `named`, or else in the one that it fits.

    Several may fit, so long as they all read it alike.
    """
    by_name = {each.name: each for each in formats}
    if named is not None:
        if named not in by_name:
            raise OptionError(f"{option} takes one of {', '.join(by_name)}, not {named!r}")
        return by_name[named].read(file)
    for rank in sorted({each.rank for each in formats}):
        if fitting := [each for each in formats if each.rank == rank and each.fits(file)]:
            break
    else:
        raise DataError(f"{name}: this is in none of the formats of {option}: {', '.join(by_name)}")
    first, *others = (each.read(file) for each in fitting)
    if any(other != first for other in others):
        names = " and as ".join(each.name for each in fitting)
        raise DataError(f"{name}: this can be read as {names}; say which with {option}")
    return first


class Markup(NamedTuple):
    kind: str  # xml, json or tiers
    description: str  # It completes "this is ...".
    line: int  # Where it opens.


def markup_of(lines: Sequence[str]) -> Markup | None:
    """What a file's first lines show it to be, unless that is plain text or a table."""
    filled = ((number, line.strip()) for number, line in enumerate(lines, 1) if line.strip())
    sample = dict(islice(filled, _SAMPLE_LINES))
    if not sample:
        return None
    line, opening = min(sample), "\n".join(text[:1000] for text in sample.values())
    if _is_xml(opening):
        known = (kind for tag, kind in _XML_KINDS.items() if tag in opening.lower())
        return Markup("xml", next(known, "XML"), line)
    if _JSON_OPENING.match(opening):
        return Markup("json", "JSON", line)
    tiers = [number for number, text in sample.items() if _TIER.match(text)]
    if len(tiers) > 1 and 3 * len(tiers) > len(sample):  # A long tier is wrapped over lines.
        return Markup("tiers", "a file of backslash tiers, as Toolbox writes", tiers[0])
    return None


def _is_xml(opening: str) -> bool:
    """Text may open with a mark such as `<unk>`, which no other follows and nothing closes."""
    if _XML_OPENING.match(opening):
        return True
    element = _XML_ELEMENT.match(opening)
    return bool(element and re.match(r"\s*<", opening[element.end() :]) and "</" in opening)
