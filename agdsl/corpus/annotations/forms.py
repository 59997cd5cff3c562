"""Telling the forms of examples apart."""

import re
from collections.abc import Collection, Sequence

from agdsl.corpus.analysed import AnalysedFile
from agdsl.corpus.annotations import word_labels as words
from agdsl.corpus.annotations.example import Example, file_of
from agdsl.corpus.annotations.field_tables import delimited_examples, table_examples
from agdsl.corpus.annotations.offsets import has_offsets, offsets_example
from agdsl.corpus.columns import json_object
from agdsl.errors import DataError

is_json = re.compile(r'\s*\{\s*"[^"]+"\s*:').match


def read_examples(
    name: str, lines: Sequence[str], texts: Collection[str], rows: Sequence[str] | None = None
) -> AnalysedFile | None:
    """None if the lines are in none of the forms. `texts` are the data's, spelled in lower case.

    The data's `rows` are given where any word may be a label, since the grammar takes its own from
    here. Only then are lines read that might otherwise be plain or `labelled` analyses.
    """
    first = next(filter(str.strip, lines), "")
    if re.match(r'\s*\[\s*(?:\{\s*(?:"|$)|$)', first):
        raise DataError(f"{name}: this is a JSON array; save one object to a line")
    if is_json(first):
        examples = _json_examples(name, lines)
    else:
        examples = delimited_examples(name, lines, least=2 if rows is None else 1)
        examples = examples or words.in_columns(name, lines, texts)
        if rows is not None and not examples:
            examples = words.after_slashes(lines, texts) or words.beside_rows(lines, rows)
    return None if examples is None else file_of(name, examples)


def _json_examples(name: str, lines: Sequence[str]) -> list[Example] | None:
    numbered = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    first = json_object(numbered[0][1], place := f"{name}:{numbered[0][0]}")
    if "symbols" in first:
        return None
    records = [(number, json_object(line, f"{name}:{number}")) for number, line in numbered]
    if words.listed_words(first, place) is not None:
        return words.tagged_examples(
            [(n, words.listed_words(record, f"{name}:{n}") or []) for n, record in records]
        )
    if any(has_offsets(record) for _, record in records):
        return [offsets_example(record, n, f"{name}:{n}") for n, record in records]
    return table_examples(name, records)
