import json
import re

import pytest

from agdsl.corpus.annotations.analysed import NO_LABEL
from agdsl.corpus.known.constraints import known_analyses
from agdsl.corpus.known.levels import Levels
from agdsl.corpus.settings import ReadOptions
from agdsl.errors import DataError
from tests.support.corpus import annotations

ROWS = ["12 Elm Row Ely", "3 Mill Lane St Albans"]
FIELDS = [
    [("No.", "12"), ("street name", "ElmRow"), ("市", "Ely")],
    [("No.", "3"), ("street name", "MillLane"), ("市", "StAlbans")],
]
FORMS = {
    "offsets": """
    {"text": "12 Elm Row Ely", "label": [[0, 3, "No."], [11, 14, "市"], [2, 10, "street name"]]}
    {"id": 7, "text": "not labelled yet", "label": []}
    {"text": "3 Mill Lane St Albans", "label": [[0,1,"No."],[2,11,"street name"],[12,21,"市"]]}""",
    "table": """
        id,市,address,No.,street name,note
        1,Ely,12 Elm Row Ely,12,Elm Row,
        2,ST ALBANS,3 Mill Lane St Albans,3,Mill  Lane,checked
        3,,not labelled yet,,,""",
    "table with a title": """
        Addresses;;;
        text;No.;street name;市
        12 Elm Row Ely;12;Elm Row;Ely

        3 Mill Lane St Albans;3;Mill Lane;St Albans""",
    "table from pandas": """
        ,text,No.,street name,市
        0,12 Elm Row Ely,12.0,Elm Row,Ely
        1,3 Mill Lane St Albans,3.0,Mill Lane,St Albans""",
    "json table": """
    {"text": "12 Elm Row Ely", "No.": 12, "street name": "Elm Row", "市": "Ely", "x": null}
    {"text": "3 Mill Lane St Albans", "No.": 3, "street name": "Mill Lane", "市": "St Albans"}""",
    "slashes": r"""
        12/No. Elm/street\ name Row/street\ name Ely/市
        3/No. Mill/street\ name Lane/street\ name St/市 Albans/市""",
    "labelled": r"""
        12/No. Elm_Row/street\ name Ely/市
        3/No. Mill_Lane/street\ name St_Albans/市""",
    "columns": "12\tB-No.\nElm\tB-street name\nRow\tI-street name\nEly\tB-市\n\n"
    "3\tB-No.\nMill\tB-street name\nLane\tI-street name\nSt\tB-市\nAlbans\tI-市",
    "lists": """
    {"tokens": ["12", "Elm Row", "Ely"], "tags": ["No.", "street name", "市"]}
    {"tokens": ["3", "Mill Lane", "St", "Albans"], "tags": ["No.", "street name", "市", "市"]}""",
}


def read(text, rows=ROWS):
    lines = [line.strip(" ") for line in text.strip().split("\n")]
    return annotations(lines, rows, tokens="words", takes_labels=True)


def fields(text, rows=ROWS):
    found = read(text, rows).rows
    return [[(label, row.text[start:end]) for label, start, end in row.spans] for row in found]


@pytest.mark.parametrize("rows", [ROWS, ["some other row"]], ids=["among the rows", "apart"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_fields(form, rows):
    assert fields(FORMS[form], rows) == FIELDS


def test_labels_beside_the_rows():
    assert fields("n s s O") == [[("n", "12"), ("s", "ElmRow")]]


def test_a_slash_or_an_underscore_in_a_word_is_text():
    found = fields("c/o/Care a_b/Name", ["c/o a_b"])
    assert found == [[("Care", "c/o"), ("Name", "a_b")]]


def test_cells_take_whole_words_then_the_order_of_the_columns():
    table = "text,n,city,state,by\n1 A 21 Utah Utah B,1,Utah,Utah,A; B\n21 1 Ely Ohio,1,Ely,Ohio,"
    first, second = read(table).rows
    assert first.spans == [
        ("n", 0, 1), ("by", 1, 2), ("city", 4, 8), ("state", 8, 12), ("by", 12, 13)
    ]  # fmt: skip
    assert second.spans[0] == ("n", 2, 3)


@pytest.mark.parametrize(
    "lines",
    [
        "walking\twalk ing, walki ng\ntalks\ttalk s, tal ks",
        "7,12 Elm Row,12,Elm Row\n8,3 Mill Lane,3,Mill Lane",
        "first last\n\nfirst last\nlast first",
        "12 ElmRowEly\n\n3 MillLaneStAlbans",
    ],
)
def test_other_analyses_are_not_taken_for_examples(lines):
    assert not read(lines).complete


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"text": "ab", "label": [[0, 3, "A"]]}', "f:1: a span is [start, end"),
        ('{"text": "abc", "label": [[0, 2, "A"], [1, 3, "B"]]}', "cross"),
        ('{"text": "ab", "label": [[0, 2, " "]]}', "f:1: a label is blank"),
        ('{"tokens": ["a", "b"], "tags": ["A"]}', "f:1: each word needs one label"),
        ("text,a,b\nu v,u,v\nw x,w,x\ny z,y,q", "f:4: the b 'q' is not in 'y z'"),
        ("text,a,a,b\nu v w,u,v,w", "2 columns are named 'a'"),
    ],
)
def test_faults_are_named(text, message):
    with pytest.raises(DataError, match=re.escape(message)):
        read(text)


def known(examples):
    file = annotations([json.dumps({"text": text, "label": spans}) for text, spans in examples])
    return known_analyses(file, ReadOptions(tokens="words"), [], True, Levels())[0]


def test_a_stray_end_moves_and_the_rest_has_no_label():
    sound = "Elm Row", [[0, 7, "Street"]]
    slip = "at Mill Lane now", [[3, 11, "Street"]]
    analysis = known([slip, sound, sound])[0]
    assert analysis.tokens == ["at", "Mill", "Lane", "now"]
    bare = [(NO_LABEL, 0, 1, False), (NO_LABEL, 3, 4, False)]
    assert analysis.spans == [*bare, ("Street", 1, 3, True)]


@pytest.mark.parametrize(
    ("end", "symbols"),
    [(7, "AXE2104"), (3, "AXE 2104"), (5, "AXE 2 1 0 4"), (2, "A X E 2104")],
)
def test_symbols_are_as_fine_as_the_examples_need(end, symbols):
    assert known([("AXE2104", [[0, end, "A"]])] * 2)[0].tokens == symbols.split()
