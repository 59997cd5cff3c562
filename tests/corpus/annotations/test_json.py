"""The JSON of doccano, spaCy, Prodigy and Label Studio."""

import json
import re

import pytest

from agdsl.corpus.annotations.analysed import composed
from agdsl.errors import DataError
from tests.support.corpus import annotations

TEXT = "Ann Lee"
TRIPLES = [[0, 3, "First"], [4, 7, "Last"]]
OBJECTS = [{"start": start, "end": end, "label": label} for start, end, label in TRIPLES]
FIELDS = [("First", "Ann"), ("Last", "Lee")]


def regions(triples, text=None):
    quotes = [{"text": text[start:end]} if text else {} for start, end, _ in triples]
    return [
        {"start": start, "end": end, "labels": [label], **quote}
        for (start, end, label), quote in zip(triples, quotes, strict=True)
    ]


def annotation(values, **more):
    results = [{"type": "labels", "value": value} for value in values]
    return {"result": [*results, {"type": "choices", "value": {"choices": ["ok"]}}], **more}


def task(*annotations, **data):
    return {"id": 1, "data": data or {"text": TEXT}, "annotations": annotations, "predictions": []}


def fields(records, **described):
    rows = annotations(list(map(json.dumps, records)), **described).rows
    return [[(name, composed(row.text[a:b])) for name, a, b in row.spans] for row in rows]


RECORDS = {
    "doccano": {"id": 1, "text": TEXT, "label": TRIPLES, "Comments": []},
    "doccano with classes": {"text": TEXT, "label": ["person"], "entities": TRIPLES},
    "doccano with relations": {
        "text": TEXT,
        "entities": [{"start_offset": a, "end_offset": b, "label": x} for a, b, x in TRIPLES],
        "relations": [],
    },
    "spaCy's ents": {"text": TEXT, "ents": OBJECTS, "tokens": [{"id": 0, "start": 0, "end": 3}]},
    "spaCy's span group": {"text": TEXT, "ents": [], "spans": {"sc": OBJECTS}},
    "spaCy's pair": [TEXT, {"entities": TRIPLES}],
    "Prodigy": {"text": TEXT, "spans": OBJECTS, "label": "NAME", "answer": "accept"},
    "Label Studio": task(annotation(regions(TRIPLES, TEXT))),
    "Label Studio's own key": task(annotation(regions(TRIPLES, TEXT)), name=TEXT, source="x"),
    "Label Studio's ground truth": task(
        annotation(regions(TRIPLES[:1])), annotation(regions(TRIPLES), ground_truth=True)
    ),
    "JSON-MIN": {"id": 1, "text": TEXT, "label": regions(TRIPLES, TEXT), "annotator": 1},
    "JSON-MIN's own keys": {"name": TEXT, "ner": regions(TRIPLES), "created_at": "2024-01-01"},
}
LAYOUTS = {
    "lines": lambda records: "\n\n".join(map(json.dumps, records)),
    "array": json.dumps,
    "indented array": lambda records: json.dumps(records, indent=2),
    "indented records": lambda records: "\n".join(json.dumps(each, indent=2) for each in records),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("tool", RECORDS)
def test_every_tool_gives_the_same_fields(tool, layout):
    (row,) = annotations(LAYOUTS[layout]([RECORDS[tool]])).rows
    assert row.spans == [("First", 0, 3), ("Last", 3, 6)] and row.text == "AnnLee"


def test_each_record_of_an_array_has_a_place_of_its_own():
    records = [RECORDS["doccano"]] * 3
    assert [row.line for row in annotations(json.dumps(records)).rows] == [1, 2, 3]
    lines = ["[", ",\n".join(map(json.dumps, records)), "]"]
    assert [row.line for row in annotations("\n".join(lines)).rows] == [2, 3, 4]


def test_rejected_rows_are_left_out_and_counted():
    rows = [{"text": TEXT, "spans": OBJECTS, "answer": each} for each in ("reject", "ignore")]
    rows.insert(0, {"text": TEXT, "spans": [OBJECTS[0], OBJECTS[1] | {"answer": "reject"}]})
    assert fields(rows) == [FIELDS[:1]]
    note = annotations(list(map(json.dumps, rows))).note
    assert note == "2 records that were rejected or ignored are left out (first at f:2)"


def test_cancelled_and_disputed_annotations_are_left_out_and_counted():
    right, wrong = annotation(regions(TRIPLES)), annotation(regions([[0, 7, "Last"]]))
    tasks = [task(wrong | {"was_cancelled": True}, right), task(right, wrong), task(right, right)]
    assert fields([*tasks, task()]) == [FIELDS, FIELDS]
    assert annotations(json.dumps(tasks)).note == (
        "1 record that was cancelled is left out (first at f:1);"
        " 1 record that was labelled in two ways is left out (first at f:2)"
    )
    one, other = (
        {"id": 1, "text": TEXT, "label": regions(each)} for each in (TRIPLES, TRIPLES[1:])
    )
    assert fields([one, other, one | {"id": 2}]) == [FIELDS]


NAME = {"text": "𠮷田花子様", "label": [[0, 3, "Last"], [3, 5, "First"]]}
IN_UTF16 = [("Last", "𠮷田"), ("First", "花子")]


def test_offsets_that_fit_both_ways_of_counting_need_a_name():
    with pytest.raises(DataError, match="as offsets and as offsets-utf16; say which with --known-"):
        fields([NAME])
    assert fields([NAME], format="offsets-utf16") == [IN_UTF16]
    assert fields([NAME], format="offsets") == [[("Last", "𠮷田花"), ("First", "子様")]]
    with pytest.raises(DataError, match="as label-studio and as label-studio-utf16"):
        fields([task(annotation(regions(NAME["label"])), text=NAME["text"])])


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        ([NAME | {"text": "𠮷田花子"}], IN_UTF16),
        ([NAME, NAME | {"text": "𠮷田花子"}], IN_UTF16),
        ([{"text": "𠮷田様", "label": [[0, 1, "A"]]}], [("A", "𠮷")]),
        ([{"text": "😀 Ann Lee x", "label": [[3, 6, "A"]]}], [("A", "Ann")]),
        ([{"text": "😀 Ann Lee x", "label": [[2, 5, "A"]]}], [("A", "Ann")]),
        ([{"text": "花子𠮷", "label": [[0, 2, "A"]]}], [("A", "花子")]),
        ([["𠮷田花子", {"entities": [[0, 2, "A"]]}]], [("A", "𠮷田")]),
        ([{"text": "𠮷田花", "label": [[0, 2, "A"]], "unit": "code point"}], [("A", "𠮷田")]),
        (
            [
                {
                    "text": "𠮷田花",
                    "label": [{"start": 0, "end": 3, "text": "𠮷田", "labels": ["A"]}],
                }
            ],
            [("A", "𠮷田")],
        ),
    ],
)
def test_the_way_of_counting_that_fits_is_taken(records, expected):
    assert fields(records)[0] == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('\n{"text": "ab\\u0000", "label": [[0, 2, "A"]]}', r"f:2: this record holds \u0000"),
        ('{"text": "ab\\ud800", "label": [[0, 2, "A"]]}', r"f:1: this record holds \ud800"),
        ('{"symbols": ["a", "\\u0000"]}', r"f:1: this record holds \u0000"),
        ('{"tokens": ["a"], "tags": ["\\uDC00"]}', r"f:1: this record holds \udc00"),
        ('{"text": "a", "label": []}\n{"text": "a",\n{"b": 1}', "f:2: this is not one whole JSON"),
        ('[{"text": "a", "label": []}', "f:1: this JSON array lacks"),
        ('my examples\n{"text": "a"}\n{"text": "b"}', "f:1: this is not one whole JSON"),
        ('```json\n[{"text": "a", "label": []}]\n```', "f:1: this is not one whole JSON"),
        ('{"a": ' + "[" * 100_000, "f:1: this is not one whole JSON"),
        ('{"word": "walking", "morphs": ["walk", "ing"]}', "f:1: this is JSON, but in no layout"),
        ('{"text": "good", "label": ["positive"]}', "in no layout that is read"),
        ('["walk ing", "talk ed"]', "Label Studio's export"),
        ("[1, 2]\n[3]", "in no layout that is read"),
        ("[]", "no analyses"),
        (
            '{"text": "ab", "spans": [{"start": 0, "end": 1, "label": "A", "text": "b"}]}',
            "f:1: the span 0 to 1 should be 'b', but the text has 'a'",
        ),
        (json.dumps(task(annotation(regions(TRIPLES)), a=TEXT, b="Bo Wang")), "which field"),
        (json.dumps(task(annotation(regions([["/p[1]", 3, "A"]])))), "whole numbers"),
    ],
    ids=lambda value: value[:30],
)
def test_faults_are_located(text, message):
    with pytest.raises(DataError, match=re.escape(message)):
        annotations(text)


@pytest.mark.parametrize(
    "row",
    [
        {"tokens": ["Ann", "Lee"], "labels": ["First", "Last"]},
        {"text": "Ann Lee", "First": "Ann", "Last": "Lee"},
    ],
)
def test_a_rejected_row_is_left_out_in_every_layout(row):
    lines = [json.dumps(row | {"answer": answer}) for answer in ("accept", "reject")]
    analysed = annotations(lines)
    assert len(analysed.rows) == 1 and "1 record that was rejected" in analysed.note
