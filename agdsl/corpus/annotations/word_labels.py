"""A label on every word: after a slash, in a column, in a JSON list or on a line of its own."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any

from agdsl.corpus.analysed import Span, spelled
from agdsl.corpus.annotations.example import Example
from agdsl.errors import DataError

Tagged = tuple[int, Sequence[tuple[str, str]]]  # A record's line, and its words with their tags.

_OUTSIDE = ("O", "")
_PLACED = re.compile(r"[BIESLU]-.").match  # B-City begins a City, and I-City goes on with it.
_UNIT = re.compile(r"(?:\\.?|\S)+")
_SLASHED = re.compile(r"((?:\\.|[^\\])+)/((?:\\.|[^\\/])+)")
_ESCAPE = re.compile(r"\\([\\/_ ])")
_JOINER = re.compile(r"(\\.)|_")


def tagged_examples(records: Sequence[Tagged], joins: bool = True) -> list[Example]:
    """If it `joins`, neighbours with one label are one field, unless a `B-` parts them."""
    placed = all(tag in _OUTSIDE or _PLACED(tag) for _, words in records for _, tag in words)
    examples = []
    for line, words in records:
        spans: list[Span] = []
        start, open_label = 0, None
        for word, tag in words:
            place, label = (tag[:1], tag[2:]) if placed else ("I" if joins else "B", tag)
            if tag not in _OUTSIDE:
                goes_on = label == open_label and place in "IEL"
                spans.append((label, spans.pop()[1] if goes_on else start, start + len(word)))
            start, open_label = start + len(word) + 1, label
        examples.append(Example(line, " ".join(word for word, _ in words), spans))
    return examples


def listed_words(record: Mapping[str, Any], place: str) -> list[tuple[str, str]] | None:
    """`{"tokens": ["Ann", "Lee"], "labels": ["First", "Last"]}`"""
    words = next((record[key] for key in ("tokens", "words") if key in record), None)
    tags = next((record[key] for key in ("labels", "tags", "ner_tags") if key in record), None)
    if not (isinstance(words, list) and isinstance(tags, list)):
        return None
    if len(words) != len(tags) or not all(isinstance(each, str) for each in words + tags):
        raise DataError(f"{place}: each word needs one label, and both must be strings")
    return list(zip(words, tags, strict=True))


def in_columns(name: str, lines: Sequence[str], texts: Collection[str]) -> list[Example] | None:
    """CoNLL's form: a word and its label on each line, and a blank line after each record."""
    if all(map(str.strip, lines)) and spelled(_first_column(lines)).lower() not in texts:
        return None
    numbered = [(n, line.strip()) for n, line in enumerate(lines, 1) if "-DOCSTART-" not in line]
    blocks = [list(block) for filled, block in groupby(numbered, lambda e: bool(e[1])) if filled]
    cells = [_cells(line) for block in blocks for _, line in block]
    pairs = [(row[0], row[-1]) for row in cells if len(row) > 1]
    # Other files of analyses have whole items on their lines, or a word before its own units.
    other = sum(
        spelled("".join(row)).lower() in texts or spelled(row[0]).lower() in texts for row in cells
    )
    has_texts = any(spelled(_first_column(dict(b).values())).lower() in texts for b in blocks)
    repeats = len({tag for _, tag in pairs}) < len({word for word, _ in pairs}) / 2
    are_tags = repeats or all(tag == "O" or _PLACED(tag) for _, tag in pairs)
    if 10 * len(pairs) <= 9 * len(cells) or 2 * other > len(cells) or not (has_texts or are_tags):
        return None
    records = []
    for block in blocks:
        rows = [_cells(line) for _, line in block]
        for (number, line), row in zip(block, rows, strict=True):
            if len(row) < 2:
                raise DataError(f"{name}:{number}: the word {line[:60]!r} has no label; O is none")
        records.append((block[0][0], [(row[0], row[-1]) for row in rows]))
    return tagged_examples(records)


def _cells(line: str) -> list[str]:
    return line.split("\t" if "\t" in line else None)


def _first_column(lines: Iterable[str]) -> str:
    return " ".join(cell for line in lines for cell in _cells(line)[:1])


def after_slashes(lines: Sequence[str], texts: Collection[str]) -> list[Example] | None:
    """`12/Number Elm/Street Row/Street`, or what `--format labelled` writes: `Elm_Row/Street`."""
    units = [(number, _UNIT.findall(line)) for number, line in enumerate(lines, 1) if line.strip()]
    if 2 * sum(any(map(_SLASHED.fullmatch, row)) for _, row in units) <= len(units):
        return None

    def word(unit: str, joined: bool) -> tuple[str, str]:
        text, tag = found.groups() if (found := _SLASHED.fullmatch(unit)) else (unit, "")
        text = _JOINER.sub(lambda mark: mark[1] or " ", text) if joined else text
        return _ESCAPE.sub(r"\1", text), _ESCAPE.sub(r"\1", tag)

    readings = [
        tagged_examples([(n, [word(unit, joined) for unit in row]) for n, row in units], not joined)
        for joined in (False, True)
    ]
    literal, joined = (sum(spelled(e.text).lower() in texts for e in each) for each in readings)
    only_joins = not any("_" in text for text in texts) and readings[0] != readings[1]
    has_joins = any("_" in example.text for example in readings[0])
    return readings[joined > literal or (only_joins and has_joins)]


def beside_rows(lines: Sequence[str], rows: Sequence[str]) -> list[Example] | None:
    """Line N has a label for each word of the data's row N."""
    pairs = [(row.split(), line.split()) for row, line in zip(rows, lines, strict=False)]
    records = [
        (number, list(zip(words, tags, strict=True)))
        for number, (words, tags) in enumerate(pairs, 1)
        if tags and len(words) == len(tags) and words != tags
    ]
    is_whole = records and len(records) == sum(bool(line.strip()) for line in lines)
    return tagged_examples(records) if is_whole else None
