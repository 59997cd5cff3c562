"""Label Studio's exports of labelled text: JSON, with a task to a record, and JSON-MIN."""

from collections import defaultdict
from typing import Any

from agdsl.corpus.annotations.counting import Counted, MarkedText, MarkedTexts, Stretch
from agdsl.corpus.annotations.example import left_out
from agdsl.corpus.annotations.file import AnnotationFile, once_per_file
from agdsl.corpus.annotations.json_records import is_json, objects_of, records_of
from agdsl.errors import DataError

_ANNOTATION_KEYS = ("annotations", "completions")  # The second is that of early versions.
_BOOKKEEPING = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time")


@once_per_file
def has_layout(file: AnnotationFile) -> bool:
    records = [value for _, value in records_of(file)] if is_json(file) else []
    return any(isinstance(each, dict) and (_is_task(each) or _regions(each)) for each in records)


def _is_task(record: dict[str, Any]) -> bool:
    return isinstance(record.get("data"), dict) and any(key in record for key in _ANNOTATION_KEYS)


def _regions(record: dict[str, Any]) -> list[Any]:
    """Those of a record of JSON-MIN, which has them under the name that the project chose."""
    lists = [value for value in record.values() if isinstance(value, list)]
    return [each for members in lists for each in members if _is_region(each)]


def _is_region(value: Any) -> bool:
    return isinstance(value, dict) and "start" in value and "labels" in value


@once_per_file
def _texts_of(file: AnnotationFile) -> MarkedTexts:
    tasks: dict[object, list[MarkedText]] = defaultdict(list)
    cancelled = []
    for line, record in objects_of(file):
        if _is_task(record):
            annotations = _annotations(record, file.place(line))
            kept = [each for each in annotations if not _is_cancelled(each)]
            cancelled += [line] * (len(annotations) - len(kept))
            for annotation in [each for each in kept if each.get("ground_truth")] or kept:
                regions = _result_regions(annotation, file.place(line))
                tasks[line].append(_marked_text(file, line, record["data"], regions))
        elif _is_cancelled(record):
            cancelled.append(line)
        elif regions := _regions(record):  # JSON-MIN has a record for each annotation.
            marked = _marked_text(file, line, record, regions)
            tasks[str(record.get("id", line)), marked.text].append(marked)
    texts, disputed = [], []
    for first, *others in tasks.values():
        if all(_spans(other) == _spans(first) for other in others):
            texts.append(first)
        else:
            disputed.append(first.line)
    notes = [
        left_out(file.name, cancelled, "cancelled"),
        left_out(file.name, disputed, "labelled in two ways"),
    ]
    return MarkedTexts(texts, "; ".join(filter(None, notes)))


def _spans(marked: MarkedText) -> set[tuple[str, int, int]]:
    return {stretch[:3] for stretch in marked.stretches}


def _is_cancelled(annotation: dict[str, Any]) -> bool:
    return bool(annotation.get("was_cancelled") or annotation.get("skipped"))


def _annotations(task: dict[str, Any], place: str) -> list[dict[str, Any]]:
    return _objects(
        next(task[key] for key in _ANNOTATION_KEYS if key in task), "annotations", place
    )


def _result_regions(annotation: dict[str, Any], place: str) -> list[Any]:
    """Its other results are choices, relations and the like."""
    values = [each.get("value") for each in _objects(annotation.get("result"), "result", place)]
    return list(filter(_is_region, values))


def _objects(value: Any, key: str, place: str) -> list[dict[str, Any]]:
    if not isinstance(value, list) or not all(isinstance(each, dict) for each in value):
        raise DataError(f'{place}: in Label Studio\'s export, "{key}" is a list of objects')
    return value


def _marked_text(
    file: AnnotationFile, line: int, data: dict[str, Any], regions: list[Any]
) -> MarkedText:
    stretches = [each for region in regions for each in _stretches(region, file.place(line))]
    text = _labelled_text(data, stretches, file.place(line)) if stretches else ""
    return MarkedText(line, text, stretches)


def _stretches(region: dict[str, Any], place: str) -> list[Stretch]:
    match region:
        case {"start": int(start), "end": int(end), "labels": list(labels)} if all(
            isinstance(label, str) for label in labels
        ):
            return [Stretch(label, start, end, region.get("text")) for label in labels]
    raise DataError(
        f'{place}: a region of text has whole numbers for "start" and "end", and a list of'
        f' "labels", not {region!r:.60}'
    )


def _labelled_text(data: dict[str, Any], stretches: list[Stretch], place: str) -> str:
    """The export does not say which of a task's fields was labelled, but its quotes may."""
    texts = {k: v for k, v in data.items() if isinstance(v, str) and k not in _BOOKKEEPING}
    quotes = [each.quote for each in stretches if isinstance(each.quote, str)]
    holding = {key: text for key, text in texts.items() if all(each in text for each in quotes)}
    texts = holding or texts
    if "text" in texts:
        return texts["text"]
    if len(distinct := set(texts.values())) == 1:
        return distinct.pop()
    raise DataError(
        f"{place}: nothing shows which field of this task was labelled, of"
        f' {", ".join(map(repr, data))}; name it "text"'
    )


POINTS = Counted(has_layout, _texts_of, in_utf16=False)
UTF16 = Counted(has_layout, _texts_of, in_utf16=True)
