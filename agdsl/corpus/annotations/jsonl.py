"""What `--format jsonl` writes: `{"symbols": ["walk", "ing"], "spans": [["Suffix", 1, 2]]}`."""

from typing import Any

from agdsl.corpus.annotations.analysed import AnalysedFile, AnalysedRow, Span
from agdsl.corpus.annotations.example import nested
from agdsl.corpus.annotations.file import AnnotationFile
from agdsl.corpus.annotations.json_records import first_objects, objects_of
from agdsl.corpus.symbols.tokens import normalise
from agdsl.errors import DataError


def fits(file: AnnotationFile) -> bool:
    return any("symbols" in record for record in first_objects(file)[:1])


def read(file: AnnotationFile) -> AnalysedFile:
    rows = [_row(file, line, record) for line, record in objects_of(file)]
    return AnalysedFile(file.name, rows, labelled=True, exact=True)


def _row(file: AnnotationFile, line: int, record: dict[str, Any]) -> AnalysedRow:
    place = file.place(line)
    symbols, written = record.get("symbols"), record.get("spans", [])
    if not isinstance(symbols, list) or not all(isinstance(s, str) and s for s in symbols):
        raise DataError(f'{place}: a row needs "symbols", a list of strings')
    written = written if isinstance(written, list) else [written]
    spans = nested((_span(span, len(symbols), place) for span in written), place)
    return AnalysedRow.of_spans(line, symbols, spans, file.tokens == "words")


def _span(span: Any, length: int, place: str) -> Span:
    match span:
        case [str(label), int(start), int(end), *_] if 0 <= start < end <= length:
            return normalise(label), start, end
    raise DataError(
        f'{place}: a span is ["Label", start, end] with 0 <= start < end <= {length},'
        f" not {span!r:.60}"
    )
