"""A label on every word: in a JSON list, after a slash or on a line of its own."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any

from agdsl.corpus.annotations.analysed import AnalysedFile, Span, spelled
from agdsl.corpus.annotations.example import Example, file_of
from agdsl.corpus.annotations.file import SAMPLE_LINES, AnnotationFile, mostly, once_per_file
from agdsl.corpus.annotations.json_records import first_objects, objects_of
from agdsl.corpus.annotations.notations import Notation
from agdsl.errors import DataError

Tagged = tuple[int, Sequence[tuple[str, str]]]  # A record's line, and its words with their tags.

# B-City begins a City, and I-City goes on with it. Some tools write B_City or City-B.
_PLACED = (
    re.compile(r"(?P<place>[BIMESLU])[-_](?P<label>.+)"),
    re.compile(r"(?P<label>.+)[-_](?P<place>[BIMES])"),
)
_OUTSIDE = ("O", "")
_UNIT = re.compile(r"(?:\\.?|\S)+")
_SLASHED = re.compile(r"((?:\\.|[^\\])+)/((?:\\.|[^\\/])+)")
_ESCAPE = re.compile(r"\\([\\/_ ])")
_JOINER = re.compile(r"(\\.)|_")


@lru_cache(maxsize=1000)
def placed_as(tag: str) -> tuple[str, str] | None:
    """The word's place in its field, and the field."""
    found = next(filter(None, (pattern.fullmatch(tag) for pattern in _PLACED)), None)
    return (found["place"], found["label"]) if found else None


def tagged_examples(name: str, records: Sequence[Tagged], joins: bool = True) -> list[Example]:
    """If it `joins`, neighbours with one label are one field, unless a `B-` parts them."""
    placed = _are_placed(name, records)
    examples = []
    for line, words in records:
        spans: list[Span] = []
        start, open_label = 0, None
        for word, tag in words:
            place, label = (placed and placed_as(tag)) or ("I" if joins else "B", tag)
            if tag not in _OUTSIDE:
                goes_on = label == open_label and place in "IMEL"
                spans.append((label, spans.pop()[1] if goes_on else start, start + len(word)))
            start, open_label = start + len(word) + 1, label
        examples.append(Example(line, " ".join(word for word, _ in words), spans))
    return examples


def _are_placed(name: str, records: Sequence[Tagged]) -> bool:
    """A label may be spelled `E-mail`. But among `B-` and `I-`, one that has neither is a slip."""
    lines = {tag: line for line, words in reversed(records) for _, tag in words}
    others = [tag for tag in lines if tag not in _OUTSIDE and not placed_as(tag)]
    placed = {found: tag for tag in lines if (found := placed_as(tag))}
    begun = [tag for (place, _), tag in placed.items() if place == "B"]
    goes_on = any(place == "I" and ("B", label) in placed for place, label in placed)
    if others and (goes_on or sum(tag.startswith("B-") for tag in begun) > 1):
        raise DataError(
            f"{name}:{lines[others[0]]}: the label {others[0][:60]!r} has no B- or I-, as"
            f" {begun[0][:60]!r} has; add one, or delete the line if it is a header"
        )
    # `M_Name` and `L_Name` are two fields.
    return not others and (bool(begun) or all(tag[1:2] in ("-", "") for tag in lines))


def fits_json(file: AnnotationFile) -> bool:
    """`{"tokens": ["Ann", "Lee"], "labels": ["First", "Last"]}`"""
    lists = next(map(_lists, first_objects(file)), None)
    # Prodigy's tokens are objects, and doccano's labels are offsets.
    return lists is not None and not any(isinstance(x, dict | list) for x in lists[0] + lists[1])


def read_json(file: AnnotationFile) -> AnalysedFile:
    records = []
    for line, record in objects_of(file):
        words, tags = _lists(record) or ([], [])
        if len(words) != len(tags) or not all(isinstance(each, str) for each in words + tags):
            raise DataError(
                f"{file.place(line)}: each word needs one label, and both must be strings, not the"
                ' numbers that "ner_tags" may have'
            )
        records.append((line, list(zip(words, tags, strict=True))))
    return file_of(file.name, tagged_examples(file.name, records))


def _lists(record: Mapping[str, Any]) -> tuple[list[Any], list[Any]] | None:
    words = next((record[key] for key in ("tokens", "words") if key in record), None)
    tags = next((record[key] for key in ("ner_tags", "labels", "tags") if key in record), None)
    return (words, tags) if isinstance(words, list) and isinstance(tags, list) else None


@once_per_file
def fits_slashes(file: AnnotationFile) -> bool:
    """`12/Number Elm/Street Row/Street`, or what `--format labelled` writes: `Elm_Row/Street`."""
    if not file.takes_labels:
        return False
    if not mostly(any(map(_SLASHED.fullmatch, _UNIT.findall(line))) for line in file.first):
        return False
    # A unit has one label here, so `a/Outer/Inner` would be the word `a/Outer`.
    nested = Notation("\t" if _lists_words(file) else None, None, True, file.tokens == "words")
    rows = filter(None, (nested.read(0, line) for line in file.first))
    as_nested = sum(row.text in file.data for row in rows)
    return _matches(_after_slashes(file, file.first), file) >= as_nested


def read_slashes(file: AnnotationFile) -> AnalysedFile:
    return file_of(file.name, _after_slashes(file, file.lines))


def _after_slashes(file: AnnotationFile, lines: Sequence[str]) -> list[Example]:
    if _lists_words(file):
        lines = [line.strip().split("\t", 1)[-1] for line in lines]
    units = [(number, _UNIT.findall(line)) for number, line in enumerate(lines, 1) if line.strip()]
    # The units of a listed word are no words, so two with one label are two spans.
    of_words = not file.lists_words or file.tokens == "words"

    def examples(joined: bool) -> list[Example]:
        records = [(line, [_slashed(unit, joined) for unit in row]) for line, row in units]
        return tagged_examples(file.name, records, joins=of_words and not joined)

    literal = examples(joined=False)
    if not any("_" in example.text for example in literal):
        return literal
    joined = examples(joined=True)
    if "_" not in file.data.rows.characters or _matches(joined, file) > _matches(literal, file):
        return joined
    return literal


def _lists_words(file: AnnotationFile) -> bool:
    """Whether the word and a tab come first, as they do in the results of a word list."""
    listed = Notation("\t", None, True, file.tokens == "words")
    return mostly(listed.read(0, line) for line in file.first)


def _slashed(unit: str, joined: bool) -> tuple[str, str]:
    text, tag = found.groups() if (found := _SLASHED.fullmatch(unit)) else (unit, "")
    text = _JOINER.sub(lambda mark: mark[1] or " ", text) if joined else text
    return _ESCAPE.sub(r"\1", text), _ESCAPE.sub(r"\1", tag)


def _matches(examples: Sequence[Example], file: AnnotationFile) -> int:
    return sum(spelled(example.text) in file.data for example in examples)


def fits_beside(file: AnnotationFile) -> bool:
    """Line N has a label for each word of the data's row N."""
    if not file.takes_labels or not file.first or fits_slashes(file):
        return False
    pairs = [(words, tags) for words, tags in _beside_rows(file) if tags]
    if any(len(words) != len(tags) or words == tags for words, tags in pairs):
        return False
    return not mostly(_has_own_words(*pair) for pair in pairs[:SAMPLE_LINES])


def _has_own_words(words: list[str], tags: list[str]) -> bool:
    return all(tag.startswith(f"{word}/") for word, tag in zip(words, tags, strict=True))


def read_beside(file: AnnotationFile) -> AnalysedFile:
    records = []
    for line, (words, tags) in enumerate(_beside_rows(file), 1):
        if tags and len(words) != len(tags):
            raise DataError(
                f"{file.place(line)}: there are {len(tags):,} labels for the {len(words):,} words"
                f" of the data's row {line:,}"
            )
        if tags:
            records.append((line, list(zip(words, tags, strict=True))))
    return file_of(file.name, tagged_examples(file.name, records))


@once_per_file
def _beside_rows(file: AnnotationFile) -> list[tuple[list[str], list[str]]]:
    rows = list(islice(file.data.read_rows(), len(file.lines)))
    rows += [""] * (len(file.lines) - len(rows))
    return [(row.split(), line.split()) for row, line in zip(rows, file.lines, strict=True)]
