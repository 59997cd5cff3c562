"""The records of a JSON file: one to a line, or the members of an array."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from agdsl.corpus.annotations.example import left_out
from agdsl.corpus.annotations.file import SAMPLE_LINES, AnnotationFile, mostly, once_per_file
from agdsl.errors import DataError

_OPENS_OBJECT = re.compile(r'\s*\{\s*"[^"]+"\s*:').match
_OPENS_ARRAY = re.compile(r'\[(?!\s*")').match  # `["text", {…}]` is one of spaCy's records.
_SPACE = re.compile(r"[\s\ufeff]*")
_MAY_NOT_BE_TEXT = re.compile(r"\\u(?:0000|[dD][89a-fA-F])")
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_decode = json.JSONDecoder().raw_decode


class Record(NamedTuple):
    line: int  # Or its number, where records share a line.
    value: Any


@once_per_file
def is_json(file: AnnotationFile) -> bool:
    if file.markup:
        return file.markup.kind == "json"
    return mostly(_OPENS_OBJECT(line) or _is_whole_value(line) for line in file.first)


def _is_whole_value(line: str) -> bool:
    if not line.lstrip().startswith(("[", "{")):
        return False
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def is_refused(value: Any) -> bool:
    """By its answer in Prodigy."""
    return isinstance(value, dict) and value.get("answer") in ("reject", "ignore")


def refused_note(file: AnnotationFile) -> str:
    lines = [line for line, value in records_of(file) if is_refused(value)]
    return left_out(file.name, lines, "rejected or ignored")


@once_per_file
def records_of(file: AnnotationFile) -> list[Record]:
    records = list(_Scanner(file).records())
    if len({record.line for record in records}) < len(records):
        # An analysis is known by its line: in messages, and when analyses are counted.
        return [Record(number, record.value) for number, record in enumerate(records, 1)]
    return records


def first_objects(file: AnnotationFile) -> list[dict[str, Any]]:
    """The objects among the first records. There are none if the file is not JSON."""
    records = records_of(file)[:SAMPLE_LINES] if is_json(file) else []
    return [value for _, value in records if isinstance(value, dict)]


def objects_of(file: AnnotationFile) -> list[Record]:
    """The records, which must all be objects, less those that were refused."""
    for line, value in records_of(file):
        if not isinstance(value, dict):
            raise DataError(f"{file.place(line)}: this record is not a JSON object")
    return [record for record in records_of(file) if not is_refused(record.value)]


class _Scanner:
    """Decodes a record at a time, so as to know the line of each."""

    def __init__(self, file: AnnotationFile) -> None:
        self.file, self.text = file, "\n".join(file.lines)
        self.at, self.line = 0, 1
        self._advance(0)

    def records(self) -> Iterator[Record]:
        while self.at < len(self.text):
            if _OPENS_ARRAY(self.text, self.at):
                yield from self._members()
            else:
                yield self._record()

    def _members(self) -> Iterator[Record]:
        self._takes("[")
        while not self._takes("]"):
            yield self._record()
            if not self._takes(",") and not self.text.startswith("]", self.at):
                raise DataError(f"{self.file.place(self.line)}: this JSON array lacks a , or a ]")

    def _record(self) -> Record:
        try:
            value, end = _decode(self.text, self.at)
            if _MAY_NOT_BE_TEXT.search(self.text, self.at, end):
                self._require_text(value)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "too large").removesuffix(" at")
            raise DataError(
                f"{self.file.place(self.line)}: this is not one whole JSON record ({cause})"
            ) from None
        record = Record(self.line, value)
        self._advance(end)
        return record

    def _require_text(self, value: Any) -> None:
        if isinstance(value, dict):
            value = [*value, *value.values()]
        if isinstance(value, list):
            for member in value:
                self._require_text(member)
        elif isinstance(value, str) and (found := _NOT_TEXT.search(value)):
            raise DataError(
                f"{self.file.place(self.line)}: this record holds \\u{ord(found[0]):04x}, which is"
                " not text; delete it"
            )

    def _takes(self, mark: str) -> bool:
        is_next = self.text.startswith(mark, self.at)
        if is_next:
            self._advance(self.at + 1)
        return is_next

    def _advance(self, place: int) -> None:
        """To that place, and past any white space there."""
        space = _SPACE.match(self.text, place)
        assert space
        self.line += self.text.count("\n", self.at, space.end())
        self.at = space.end()
