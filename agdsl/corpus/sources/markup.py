"""Other tools' files given as the data. They are refused by name, and never cut as plain text."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agdsl.errors import DataError
from agdsl.formats import markup_of
from agdsl.text import STDIN, PathLike, name_of

_OPENING_LINES = 300
_TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson")
_IS_JSON_ROW = re.compile(r"\s*\{.*\}\s*").fullmatch
_ADVICE = {
    "xml": "Export its text alone, a sentence or a document to a line",
    "json": "Save it as JSON Lines, one object to a line, and name the items' key with --column",
    "tiers": "Give the lines of the text's tier alone, without their marker; the whole file can be"
    " given as --known",
    "chat": "Convert it to one utterance a line first, for instance with CLAN's `flo +cr`",
    "textgrid": "In Praat, choose Tabulate > Down to Table, save one tier's rows and give --column"
    " text",
    "rtf": "Save it as plain UTF-8 text",
    "subtitles": "Give the lines of its text alone",
    "conllu": "Give one sentence a line: `sed -n 's/^# text = //p'` prints them",
}
_MARKUP_BY_NAME = {
    ".html": ("xml", "HTML"),
    ".htm": ("xml", "HTML"),
    ".xml": ("xml", "XML"),
    ".json": ("json", "JSON"),
}


class _Found(NamedTuple):
    line: int
    description: str  # It completes "this is ...".
    advice: str


def checked_lines(
    blocks: Iterator[list[str]], path: PathLike, is_word_list: bool
) -> Iterator[list[str]]:
    """Lines that are read whole. On standard input they may be a table's, or JSON Lines."""
    name = name_of(path)
    for opening, lines in _with_opening(blocks):
        if first := _first_filled(opening):
            has_json_rows = bool(_IS_JSON_ROW(first))
            if not has_json_rows:
                _refuse(_format_of(opening, name), name)
            is_table = _is_named_a_table(name) and not is_word_list
            if path != STDIN and (is_table or (has_json_rows and markup_of(opening))):
                raise DataError(
                    f"{name}:1: this is a table{' of JSON Lines' if has_json_rows else ''}; name"
                    f" the column of the items with --column. Its first line is {first[:80]!r}. To"
                    " read whole lines, give it on standard input"
                )
        yield lines


def checked_table(blocks: Iterator[list[str]], path: PathLike) -> Iterator[list[str]]:
    """The lines of a table, whose cells may hold any markup under the header."""
    name = name_of(path)
    for opening, lines in _with_opening(blocks):
        first = _first_filled(opening)
        if first and not _IS_JSON_ROW(first) and not _is_named_a_table(name):
            found = _format_of(opening, name)
            if found and opening[found.line - 1].strip() == first:
                _refuse(found, name)
        yield lines


def require_document(text: str, name: str) -> None:
    """A file of a folder must be plain text."""
    opening = text.split("\n", _OPENING_LINES)[:_OPENING_LINES]
    found = _Found(1, "a table", "") if _is_named_a_table(name) else _format_of(opening, name)
    if found:
        advice = "A folder's files are read as plain text: save it as that, or move it out"
        _refuse(found._replace(advice=advice), name)


def _with_opening(blocks: Iterator[list[str]]) -> Iterator[tuple[Sequence[str], list[str]]]:
    """Each block, after the opening lines so far if it adds to them. So a pipe never waits."""
    opening: list[str] = []
    for lines in blocks:
        added = lines[: _OPENING_LINES - len(opening)]
        opening += added
        yield opening if added else (), lines


def _first_filled(lines: Sequence[str]) -> str:
    return next(filter(None, map(str.strip, lines)), "")


def _is_named_a_table(name: str) -> bool:
    return name.lower().removesuffix(".gz").endswith(_TABLE_SUFFIXES)


def _format_of(lines: Sequence[str], name: str) -> _Found | None:
    """What a file's opening lines show it to be, unless that is plain text or a table."""
    filled = ((number, text) for number, line in enumerate(lines, 1) if (text := line.strip()))
    number, first = next(filled, (1, ""))
    if markup := markup_of(lines):
        return _Found(markup.line, markup.description, _ADVICE[markup.kind])
    suffix = os.path.splitext(name.lower().removesuffix(".gz"))[1]
    if suffix in _MARKUP_BY_NAME and first.startswith(("<", "[", "{")):
        kind, description = _MARKUP_BY_NAME[suffix]
        return _Found(number, description, _ADVICE[kind])
    return None


def _refuse(found: _Found | None, name: str) -> None:
    if found:
        raise DataError(f"{name}:{found.line}: this is {found.description}. {found.advice}")
