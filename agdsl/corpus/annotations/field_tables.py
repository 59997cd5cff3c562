"""A table, delimited or in JSON, with a column for the text and one for each field."""

import csv
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from agdsl.corpus.annotations.analysed import AnalysedFile, spelled
from agdsl.corpus.annotations.example import Example, file_of
from agdsl.corpus.annotations.file import AnnotationFile, once_per_file
from agdsl.corpus.annotations.json_records import first_objects, is_json, objects_of
from agdsl.corpus.annotations.notations import notation_of
from agdsl.corpus.annotations.placing import folded, occurs, place_cells
from agdsl.corpus.sources.columns import read_table
from agdsl.corpus.sources.table_rows import is_missing
from agdsl.corpus.symbols.escapes import is_formula
from agdsl.errors import DataError

_SAMPLE_ROWS = 40  # How many rows show which column is the text.
Cells = Mapping[str, str]


def fits(file: AnnotationFile) -> bool:
    return _examples(file) is not None


def read(file: AnnotationFile) -> AnalysedFile:
    examples = _examples(file)
    if examples is None:
        raise DataError(
            f"{file.name}: this is no table of examples, which has a header, a column for the text"
            " and columns whose cells are parts of it"
        )
    return file_of(file.name, examples)


@once_per_file
def _examples(file: AnnotationFile) -> list[Example] | None:
    if is_json(file):
        return _placed(file.name, objects_of(file)) if first_objects(file) else None
    header, text = _header_of(file) or ([], "")
    if not header or _opens_with_analysis(file):
        return None
    label, count = Counter(filter(None, header)).most_common(1)[0]
    if count > 1:
        raise DataError(
            f"{file.name}: {count} columns are named {label!r}; for a field that comes twice, put"
            " both stretches in one cell, with ; between them"
        )
    blocks = read_table(file.name, iter([list(file.lines)]), [text])
    rows = [(line, cells) for block in blocks for line, _, cells in block]
    return _placed(file.name, [(line, _unguarded(cells, text, file)) for line, cells in rows])


def _unguarded(cells: Mapping[str, Any], text: str, file: AnnotationFile) -> Mapping[str, Any]:
    """Without the apostrophes that `--format csv` adds, unless the data's row has its own."""
    guarded = [name for name, cell in cells.items() if cell[:1] == "'" and is_formula(cell[1:])]
    if not guarded or (text in guarded and spelled(cells[text]) in file.data):
        return cells
    return {**cells, **{name: cells[name][1:] for name in guarded}}


def _header_of(file: AnnotationFile) -> tuple[list[str], str] | None:
    """The header and the column of the text; None unless its cells hold those of others."""
    # One column that lies in another is more often a word's stem than its only field.
    least = 1 if file.takes_labels or file.format else 2
    for header, rows in _readings(list(islice(filter(str.strip, file.lines), _SAMPLE_ROWS))):
        sample = [dict(zip(header, row, strict=False)) for row in rows]
        text = _text_column(sample)
        fields = _fields(sample, text) if text else []
        # A first line that holds its own cells is no header.
        own = sum(occurs(field, text or "") for field in fields)
        if text and len(fields) >= least and own <= len(fields) / 2:
            return header, text
    return None


def _opens_with_analysis(file: AnnotationFile) -> bool:
    """In `walk<TAB>walk/Stem` too, one column holds the other."""
    notation = notation_of(file)
    row = notation.read(0, file.first[0])
    return bool(row and row.text and (notation.head or row.text in file.data))


def _placed(name: str, records: Sequence[tuple[int, Mapping[str, Any]]]) -> list[Example] | None:
    """A column whose cells are mostly not in the text, such as a row's number, is no field."""
    rows = [{key: _cell(value) for key, value in cells.items()} for _, cells in records]
    rows_with_fields = [row for row in rows if sum(map(bool, row.values())) > 1]
    if not (column := _text_column(rows_with_fields[:_SAMPLE_ROWS])):
        return None
    fields = _fields(rows, column)

    def placed() -> list[tuple[Example, list[str]]]:
        found = []
        for (line, _), row in zip(records, rows, strict=True):
            text, cells = row.get(column, ""), [(f, row[f]) for f in fields if row.get(f)]
            spans, missing = place_cells(text, cells)
            found.append((Example(line, text, spans), missing))
        return found

    found = placed()
    lost = Counter(label for _, missing in found for label in set(missing))
    if crowded := {f for f, n in lost.items() if 2 * n > 1 + sum(bool(r.get(f)) for r in rows)}:
        fields = [field for field in fields if field not in crowded]
        found = placed()
    for (example, missing), row in zip(found, rows, strict=True):
        if missing:
            label = missing[0]
            raise DataError(
                f"{name}:{example.line}: the {label} {row[label][:60]!r} is not in"
                f" {example.text[:80]!r}, or only within another field; copy it as the text has it"
            )
    return [example for example, _ in found]


def _readings(lines: Sequence[str]) -> Iterator[tuple[list[str], list[list[str]]]]:
    """For each delimiter, the header and the lines under it. An index column may have no name."""
    for delimiter in "\t,;|":
        try:
            rows = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
        except csv.Error:
            continue
        filled = [sum(map(bool, row)) for row in rows]
        if max(filled, default=0) > 1:
            first = next(n for n, count in enumerate(filled) if count >= max(max(filled) - 1, 2))
            yield [cell.strip() for cell in rows[first]], rows[first + 1 :]


def _cell(value: Any) -> str:
    if isinstance(value, list):
        return "; ".join(map(str, value))
    return "" if is_missing(value) else str(value).strip()


def _text_column(rows: Sequence[Cells]) -> str | None:
    def held(column: str) -> int:
        return sum(len(row.get(field, "")) for field in _fields(rows, column) for row in rows)

    def length(column: str) -> int:
        return sum(len(row.get(column, "")) for row in rows)

    columns = dict.fromkeys(column for row in rows for column in row)
    best = max(sorted(columns, key=length)[-3:], key=held, default=None)
    return best if best and 10 * held(best) > length(best) else None


def _fields(rows: Sequence[Cells], text: str) -> list[str]:
    """Those that are mostly a part of the text, and not all of it, as a word's analysis is."""
    votes: Counter[str] = Counter()
    for row in rows:
        whole = row.get(text, "")
        for column, cell in row.items():
            if column and cell and column != text:
                is_part = occurs(cell, whole) and len(folded(cell)) < len(folded(whole))
                votes[column] += 1 if is_part else -1
    return [column for column, vote in votes.items() if vote >= 0]
