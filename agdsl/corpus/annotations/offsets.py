"""JSON with a text and the offsets of its spans, as doccano, spaCy and Prodigy write it."""

from collections.abc import Sequence
from typing import Any

from agdsl.corpus.annotations.counting import Counted, MarkedText, MarkedTexts, Stretch
from agdsl.corpus.annotations.file import AnnotationFile, once_per_file
from agdsl.corpus.annotations.json_records import is_json, is_refused, records_of
from agdsl.corpus.annotations.label_studio import has_layout as is_label_studio
from agdsl.errors import DataError

_SPAN_KEYS = ("label", "labels", "entities", "ents", "spans")


def _has_layout(file: AnnotationFile) -> bool:
    if not is_json(file) or is_label_studio(file):
        return False
    return any(_has_offsets(_as_object(value)) for _, value in records_of(file))


def _has_offsets(record: dict[str, Any]) -> bool:
    has_list = any(isinstance(record.get(key), list) for key in _SPAN_KEYS)
    return "text" in record and has_list and not _are_labels(_written_spans(record))


def _are_labels(value: Any) -> bool:
    """A list of strings has the labels of words, or of the whole text."""
    return isinstance(value, list) and bool(value) and isinstance(value[0], str)


def _as_object(value: Any) -> dict[str, Any]:
    match value:
        case [str(text), {"entities": entities}]:  # spaCy's training data.
            return {"text": text, "ents": entities}
        case {"data": str(text)} if "text" not in value:  # Older versions of doccano.
            return {**value, "text": text}
    return value if isinstance(value, dict) else {}


def _written_spans(record: dict[str, Any]) -> Any:
    labels = []
    for value in filter(None, map(record.get, _SPAN_KEYS)):
        if isinstance(value, dict) and len(value) == 1:  # One of spaCy's span groups.
            return next(iter(value.values()))
        if _are_labels(value):  # They may stand beside the spans.
            labels = value
        elif not isinstance(value, str):
            return value
    return labels


@once_per_file
def _texts_of(file: AnnotationFile) -> MarkedTexts:
    records = [record for record in records_of(file) if not is_refused(record.value)]
    texts = [_marked_text(_as_object(value), line, file.place(line)) for line, value in records]
    return MarkedTexts(texts)


def _marked_text(record: dict[str, Any], line: int, place: str) -> MarkedText:
    text, written = record.get("text"), _written_spans(record)
    if not isinstance(text, str) or not isinstance(written, list):
        raise DataError(f'{place}: a row is {{"text": "…", "label": [[start, end, "Field"], …]}}')
    stretches = [_stretch(span, place) for span in written if not is_refused(span)]
    if _counts_tokens(record.get("tokens"), text, stretches):
        raise DataError(
            f"{place}: these spans seem to count tokens; give their offsets in characters, or if"
            ' they are so already, delete "tokens"'
        )
    # doccano numbers its rows, and hands back the keys that came in whatever it did to the spans.
    is_own = record.get("unit") == "code point" and "id" not in record
    return MarkedText(line, text, stretches, counts_points=is_own or "ents" in record)


def _counts_tokens(tokens: Any, text: str, stretches: Sequence[Stretch]) -> bool:
    """They lie within the list of tokens, and as characters they would cut one."""
    if not _are_labels(tokens) or any(each.end > len(tokens) for each in stretches):
        return False
    edges, at = set(), 0
    for token in map(str, tokens):
        if (start := text.find(token, at)) < 0:
            return False
        edges |= {start, at := start + len(token)}
    return any(not {each.start, each.end} <= edges for each in stretches)


def _stretch(written: Any, place: str) -> Stretch:
    match written:
        case [int(start), int(end), str(label), *_]:
            return Stretch(label, start, end)
        case (
            {"start_char": int(start), "end_char": int(end), "label": str(label)}
            | {"start_offset": int(start), "end_offset": int(end), "label": str(label)}
            | {"start": int(start), "end": int(end), "label": str(label)}
        ):
            return Stretch(label, start, end, written.get("text"))
    raise DataError(f'{place}: a span is [start, end, "Field"], not {written!r:.60}')


POINTS = Counted(_has_layout, _texts_of, in_utf16=False)
UTF16 = Counted(_has_layout, _texts_of, in_utf16=True)
