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
_XML_DECLARATION = re.compile(
    r"(?:(?:#|//|```).*\n)*+(?s:<!--.*?-->\s*)?<(?:\?xml\s|(?i:!doctype\s|html\b))"
)
_XML_TAG = re.compile(r"(?s:<!--.*?-->\s*)?<(?P<name>[\w:.-]+)(?P<attributes>\s[^<>]*)?>")
_XML_SIGN = re.compile(r"""</(?!s>)|/>|\s[\w:.-]+=["']""").search
_XML_KINDS = {
    "<interlinear-text": "FLEx's interlinear XML (.flextext)",
    "<annotation_document": "an ELAN file (.eaf)",
    "<lift": "a LIFT lexicon, in XML",
    "<html": "HTML",
}
_JSON_OPENING = re.compile(r'[\[\s]*\{\s*"(?:[^"\\]|\\.)*"\s*:|\[[\[\s]*"(?:[^"\\]|\\.)*"\s*[,\]]')
# Text that opens as markup does: `<s> <unk> said`, or `["Hi"] she said`.
_IS_TEXT = re.compile(
    r'<(?:s|unk|bos|eos)>|\["[^"]*"(?:\]|,) *(?!true|false|null)[^\W\d]', re.I
).match
# Of CoNLL-U's ten columns, the seventh and the ninth name heads.
_CONLLU_WORD = r"\d+(?:[-.]\d+)?\t(?:[^\t\n]+\t){5}(?:\d+|_)\t[^\t\n]+\t(?:_|\d[^\t\n]*)\t"
# Formats that nothing here reads, and how each opens.
_FOREIGN = (
    ("chat", "a CHAT transcript", r"@(?:UTF8|Begin)$|\*[A-Z\d]{3}:\t"),
    ("textgrid", "a Praat TextGrid", r'(?:File type ?= ?)?"ooTextFile'),
    ("rtf", "an RTF document", r"\{\\rtf\d"),
    ("subtitles", "a file of WebVTT subtitles", r"WEBVTT\b"),
    ("subtitles", "a file of SubRip subtitles", r"\d+\n\d\d:\d\d:\d\d,\d{3} --> "),
    ("conllu", "CoNLL-U, with a word's annotations on each line", rf"(?:#.*\n)*+{_CONLLU_WORD}"),
)
_TIER = re.compile(r"\\(?:[^\W_][\w@.-]*|_sh)(?:\s|$)")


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
    kind: str  # xml, json, tiers, or that of a format in _FOREIGN
    description: str  # It completes "this is ...".
    line: int  # Where it opens.


def markup_of(lines: Sequence[str]) -> Markup | None:
    """What a file's first lines show it to be, unless that is plain text or a table."""
    filled = ((number, line.strip()) for number, line in enumerate(lines, 1) if line.strip())
    sample = dict(islice(filled, _SAMPLE_LINES))
    if not sample:
        return None
    line, opening = min(sample), "\n".join(text[:1000] for text in sample.values())
    if _IS_TEXT(opening):
        return None
    for kind, description, pattern in _FOREIGN:
        if re.match(pattern, opening, re.MULTILINE):
            return Markup(kind, description, line)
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
    """A document has a root. Text may open with a tag too, as `<b>Good</b> value` does."""
    if _XML_DECLARATION.match(opening):
        return True
    if not (root := _XML_TAG.match(opening)):
        return False
    first, line_end, rest = opening[root.end() :].partition("\n")
    closing = f"</{root['name']}>"
    if closing in first:
        return not line_end and first.startswith("<") and first.endswith(closing)
    if first:
        return first.lstrip().startswith("<") and first.count("<") > 1
    is_named = any(tag in root[0].lower() for tag in _XML_KINDS)
    # A list of tokens such as `<pad>` has no attribute, and closes nothing but `</s>`.
    return is_named or closing in rest or (rest.startswith("<") and bool(_XML_SIGN(opening)))
