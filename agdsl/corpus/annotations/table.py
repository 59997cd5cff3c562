"""Reading files of analyses: `plain`, `labelled`, `jsonl`, and other programs' notations."""

from collections.abc import Collection, Sequence
from typing import Any

from agdsl.corpus.analysed import AnalysedFile, AnalysedRow, Span, edges_of, spelled
from agdsl.corpus.annotations.example import nested
from agdsl.corpus.annotations.forms import is_json, read_examples
from agdsl.corpus.annotations.interlinear import has_tiers, is_interlinear, read_interlinear
from agdsl.corpus.annotations.notations import MORFESSOR, choose_notation, has_labels
from agdsl.corpus.columns import json_object
from agdsl.corpus.tagged import is_tagged, tagged_words
from agdsl.corpus.tokens import normalise
from agdsl.errors import DataError


def parse_analyses(
    name: str,
    lines: Sequence[str],
    texts: Collection[str],
    words: bool | None,
    labelled: bool | None = None,
    heads: str = "\t,; ",
    data: Sequence[str] | None = None,
) -> AnalysedFile:
    """`data` is for `read_examples`, and the arguments between are those of `choose_notation`."""
    if has_tiers(lines):
        return read_interlinear(name, lines)
    if examples := read_examples(name, lines, texts, data):
        return examples
    numbered = list(enumerate(map(normalise, lines), 1))
    first = next((line for _, line in numbered if line.strip()), "")
    if is_json(first):
        rows = [_json_row(line, name, number, bool(words)) for number, line in numbered]
        return AnalysedFile(name, rows, labelled=True, exact=True)
    if is_tagged(first):
        return AnalysedFile(name, [_tagged_row(number, line) for number, line in numbered])
    if not (words or has_labels(lines)) and is_interlinear(lines, texts):
        return read_interlinear(name, lines)
    if first.startswith("# Output from Morfessor"):
        numbered = [(number, line) for number, line in numbered if not line.startswith("# ")]
    notation = choose_notation([line for _, line in numbered], texts, words, labelled, heads)
    read = [(number, notation.read(number, line)) for number, line in numbered]
    misspelled = [number for number, row in read if row is None]
    rows = [row or AnalysedRow(number) for number, row in read]
    is_word_list = notation.head is not None or notation.mark is MORFESSOR
    file = AnalysedFile(name, rows, is_word_list, notation.labelled, misspelled=misspelled)
    if misspelled and len(misspelled) >= len(file.filled):
        raise misspelling(file, lines)
    if notation.head and not words and all(len(row.cuts) <= 2 for row in rows):
        _refuse_swapped_columns(name, lines, notation.head)
    return file


def misspelling(file: AnalysedFile, lines: Sequence[str]) -> DataError:
    number, *others = file.misspelled
    line = lines[number - 1].strip()
    hint = f"; nor are {len(others):,} more of its lines" if others else ""
    if not others and not any(map(str.strip, lines[: number - 1])):
        hint = "; if this line is a header, delete it"
    return DataError(
        f"{file.name}:{number}: {line[:80]!r} is not a word, then units that spell it, as in"
        f" 'walking<TAB>walk ing'{hint}"
    )


def _refuse_swapped_columns(name: str, lines: Sequence[str], separator: str) -> None:
    """`walk ing<TAB>walking` would read as a word that is not cut."""
    for number, line in enumerate(lines, 1):
        if len(line.strip().partition(separator)[0].split()) > 1:
            raise DataError(
                f"{name}:{number}: in {line.strip()[:80]!r} the units come before the word;"
                " put the column of the words first"
            )


def _tagged_row(number: int, line: str) -> AnalysedRow:
    words = tagged_words(line)
    phones = [phone for word in words for phone in word]
    cuts = edges_of(map("".join, words))
    return AnalysedRow(number, spelled("".join(phones)), cuts, symbols=phones)


def _json_row(line: str, name: str, number: int, words: bool) -> AnalysedRow:
    if not line.strip():
        return AnalysedRow(number)
    place = f"{name}:{number}"
    record = json_object(line, place)
    symbols, written = record.get("symbols"), record.get("spans", [])
    if not isinstance(symbols, list) or not all(isinstance(s, str) and s for s in symbols):
        raise DataError(f'{place}: a row needs "symbols", a list of strings')
    written = written if isinstance(written, list) else [written]
    spans = nested((_json_span(span, len(symbols), place) for span in written), place)
    return AnalysedRow.of_spans(number, symbols, spans, words)


def _json_span(span: Any, length: int, place: str) -> Span:
    match span:
        case [str(label), int(start), int(end), *_] if 0 <= start < end <= length:
            return label, start, end
    raise DataError(
        f'{place}: a span is ["Label", start, end] with 0 <= start < end <= {length},'
        f" not {span!r:.60}"
    )
