"""JSON lines with character offsets, as doccano, spaCy and Prodigy have them."""

from collections.abc import Mapping
from typing import Any

from agdsl.corpus.analysed import Span
from agdsl.corpus.annotations.example import Example
from agdsl.errors import DataError

_SPAN_KEYS = ("label", "labels", "entities", "spans")


def has_offsets(record: Mapping[str, Any]) -> bool:
    return "text" in record and any(isinstance(record.get(key), list) for key in _SPAN_KEYS)


def offsets_example(record: Mapping[str, Any], line: int, place: str) -> Example:
    text = record.get("text")
    written: Any = next((record[key] for key in _SPAN_KEYS if record.get(key)), [])
    if not isinstance(text, str) or not isinstance(written, list):
        raise DataError(f'{place}: a row is {{"text": "…", "label": [[start, end, "Field"], …]}}')
    return Example(line, text, [_span(span, len(text), place) for span in written])


def _span(written: Any, length: int, place: str) -> Span:
    match written:
        case (
            [int(start), int(end), str(label), *_]
            | {"start": int(start), "end": int(end), "label": str(label)}
            | {"start_offset": int(start), "end_offset": int(end), "label": str(label)}
        ) if 0 <= start < end <= length:
            return label, start, end
    raise DataError(
        f'{place}: a span is [start, end, "Field"] with 0 <= start < end <= {length}, the length'
        f" of the text, not {written!r:.60}"
    )
