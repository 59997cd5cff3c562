"""The names of tiers, and the marks of the Leipzig rules."""

import re

import pytest

import agdsl
from agdsl.errors import DataError, OptionError
from tests.support.corpus import annotations, read, written
from tests.support.runs import MORPHS, fit, write

NAMED = "\\ref 1\n\\utterance taluka mikon\n\\morph talu -ka miko -n\n\\gloss dog -PL run -PST"


def units(text, rows=(), **described):
    return [" ".join(row.units) for row in annotations(text, rows, **described).filled]


@pytest.mark.parametrize(
    ("text", "tiers"),
    [
        (NAMED, "text=utterance,morphs=morph"),
        (NAMED, " morphs=\\morph, text=\\utterance"),
        (NAMED.replace("utterance", "t"), "morphs=morph"),
        (NAMED.replace("utterance", "tx@A").replace("morph", "mb@A"), "text=tx@A,morphs=mb@A"),
        ("\\t taluka mikon\n\\m talu-ka miko-n", "text=utterance,morphs=morph"),
        ("\\tx taluka mikon\n\\mb talu-ka miko-n\n\\t The dogs ran.", None),
        ("\\t taluka\nmikon\n\\m talu-ka miko-n\n\nThe second story", None),
    ],
)
def test_tiers_by_any_name(text, tiers):
    assert units(text, tiers=tiers) == ["talu ka miko n"]


@pytest.mark.parametrize(
    ("text", "tiers", "message"),
    [
        (
            NAMED,
            None,
            r"f:1: there is no text tier \t or \tx; the tiers are \ref \utterance \morph",
        ),
        (NAMED, "text=utterance", "--tiers text=utterance,morphs=morph, or morphs=none"),
        (NAMED.replace("utterance", "t"), None, r"but \morph may be one"),
        (NAMED, "text=utterance,morphs=mroph", r"there is no tier \mroph"),
        ("\\utterance taluka", None, "--tiers text=NAME,morphs=NAME"),
    ],
)
def test_unknown_tiers_are_listed(text, tiers, message):
    with pytest.raises(DataError, match=re.escape(message)):
        annotations(text, tiers=tiers)


@pytest.mark.parametrize(
    ("text", "tiers"),
    [("\\t taluka mikon\n\\g dog-PL run-PST", None), (NAMED, "text=utterance,morphs=none")],
)
def test_text_without_morphs_gives_only_its_words(text, tiers):
    (row,) = annotations(text, tiers=tiers).rows
    assert (row.words, row.unsplit) == ([0, 6, 11], [(0, 6), (6, 11)])


@pytest.mark.parametrize("tiers", ["utterance", "text=", "gloss=g", "text=a,morphs=a"])
def test_a_faulty_option(tiers):
    with pytest.raises(OptionError, match="tiers must be text=NAME,morphs=NAME"):
        agdsl.evaluate(["a"], ["a"], tiers=tiers)


@pytest.mark.parametrize(
    ("text", "written", "expected"),
    [
        ("bibili sumulat kala", "bi~bili s<um>ulat kala-Ø", "bi bili s um ulat kala"),
        ("umalis kalana, xtok", "<um>alis kala-∅=na, x-0-tok", "um alis kala na, x tok"),
        ("kala birds", "Ø-kala ∅ bird-s", "kala bird s"),
        ("søer 10 birds", "s-ø-er 1-0 bird-s", "s ø er 1 0 bird s"),
        ("a~b <unk> birds", "a~b <unk> bird-s", "a~b <unk> bird s"),
    ],
)
def test_the_leipzig_rules_on_one_line_and_in_tiers(text, written, expected):
    assert units(written, [text]) == units(f"\\t {text}\n\\m {written}") == [expected]


def test_the_leipzig_rules_hold_for_what_the_data_lacks():
    (row,) = annotations("bi~bili s<um>ulat kala-Ø <unk>", ["other"]).rows
    assert row.units == ["bi", "bili", "s", "um", "ulat", "kala", "<unk>"]
    assert row.words == [0, 6, 13, 17, 22]


@pytest.mark.parametrize("head", [False, True])
def test_the_leipzig_rules_in_a_list_of_words(head):
    words, cut = (
        ["bibili", "sumulat", "kala", "re-dos"],
        ["bi~bili", "s<um>ulat", "kala-Ø", "re-do-s"],
    )
    lines = [f"{word}\t{each}" for word, each in zip(words, cut, strict=True)] if head else cut
    assert units(lines, words, lists_words=True) == ["bi bili", "s um ulat", "kala", "re-do s"]


def test_a_hyphen_of_the_text_tier_is_a_morph_of_its_own():
    file = annotations("\\t Ex-wives, ran\n\\m ex-wive-s ran")
    assert (file.rows[0].units, file.note) == (["Ex", "-", "wive", "s,", "ran"], "")


@pytest.mark.parametrize("known", ["\\t ex-wives ran\n\\m ex-wive-s ran", "ex-wive-s ran"])
def test_a_hyphenated_word_of_running_text(known, tmp_path):
    options = {"input": "text", "format": "interlinear", "sweeps": 4}
    known = write(tmp_path / "known", known)
    run = agdsl.fit("morphology/affixes", ["ex-wives ran"], known=known, **options)
    assert "".join(run.text()) == "ex-wive-s ran\n" and len(run.setup.corpus.items) == 3


GIVEN = "bird-s=na bi~bili s<um>ulat"
ROWS = ["birdsna bibili sumulat", "sumulat birds", "bibili na"]


@pytest.mark.parametrize("method", ["mh", "stream"])
@pytest.mark.parametrize("input", ["lines", "text", "wordlist"])
def test_a_known_row_keeps_its_marks_in_the_folder(input, method, tmp_path):
    known, out = write(tmp_path / "known", [GIVEN]), tmp_path / "run"
    options = {"known": known, "out": out, "method": method, "format": "interlinear", "sweeps": 4}
    if input == "lines":
        run = fit(ROWS, MORPHS, **options)
    else:
        rows = ROWS if input == "text" else " ".join(ROWS).split()
        run = agdsl.fit("morphology/affixes", rows, input=input, **options)
    known.unlink()
    for each in (run, agdsl.resume(out)):
        lines = [line.split("\t")[-1] for line in "".join(each.text()).splitlines()]
        assert " ".join(lines).startswith(GIVEN)


def test_a_correction_brings_its_own_marks(tmp_path):
    fit(ROWS, MORPHS, known=write(tmp_path / "known", [GIVEN]), out=tmp_path / "run")
    run = agdsl.resume(tmp_path / "run", known=write(tmp_path / "known", ["bibili=na"]))
    assert "".join(run.text()).splitlines()[::2] == [GIVEN, "bibili=na"]
    plainly = "bird-s-na bi-bili sumulat"
    run = agdsl.resume(tmp_path / "run", known=write(tmp_path / "known", [plainly]))
    assert "".join(run.text()).splitlines()[::2] == [plainly, "bibili=na"]


def edges(corpus):
    return "".join(".u|-"[edge] for edge in corpus.edges)


@pytest.mark.parametrize(
    ("row", "known", "options", "expected"),
    [
        (
            "Walked walked",
            "\\t Walked walked\n\\m Walked walk-ed",
            {"input": "text", "lowercase": True},
            ".---.-",
        ),
        ("abcd", "A b cd\na bcd", {"lowercase": True}, ".|.-"),
        ("ana m cruz", "Ana_M Cruz\nANA M CRUZ", {"tokens": "words", "row_case": True}, "..|"),
    ],
)
def test_spellings_that_fold_to_one_item_require_what_they_share(
    row, known, options, expected, tmp_path
):
    assert edges(read([row], known=written(tmp_path, "known", known), **options)) == expected


def test_one_spelling_still_contradicts_itself_under_folding(tmp_path):
    known = written(tmp_path, "known", "ab c\nAbc\na bc")
    with pytest.raises(DataError, match="known:3: this analysis contradicts line 1"):
        read(["abc"], known=known, lowercase=True)
