"""Words and morphs together: writing them, and reading them as known analyses and as gold."""

import random

import pytest

import agdsl
from tests.support.cli import agc
from tests.support.corpus import annotations
from tests.support.runs import MORPHS, WORDS, fit, write

TIERS = r"""\t o sey xtok rixoqiil.
\m o' sea x-tok r-ixoqiil
\g o sea COM-buscar E3S-esposa

\t Xtok jun
\m x-∅-tok jun
\l Buscó uno.
"""
RAW = ["oseyxtokrixoqiil.", "Xtokjun", "junrixoqiil", "xtokrichooch"]


def glossed(count):
    draw = random.Random(0)
    words = [f"{a}-{b}" for a in ("x", "ti", "qa") for b in ("tok", "ban", "chel")] + ["jun", "wi"]
    return [" ".join(draw.choices(words, k=3)) for _ in range(count)]


def raw(lines):
    return [line.replace("-", "").replace(" ", "") for line in lines]


@pytest.mark.parametrize(
    "text",
    [
        TIERS,
        TIERS.replace("\\t", "\\tx").replace("\\m", "\\mb").replace("x-tok r-", "x- tok  r -"),
        "\\_sh v3.0 400 Text\n\\ref 1\n" + TIERS.replace(" xtok ", "\nxtok "),
    ],
)
def test_tiers_leave_out_underlying_forms(text):
    file = annotations(text)
    assert [row.units for row in file.rows] == [
        ["o", "sey", "x", "tok", "r", "ixoqiil."],
        ["X", "tok", "jun"],
    ]
    assert [row.words for row in file.rows] == [[0, 1, 4, 8, 17], [0, 4, 7]]
    assert [row.unsplit for row in file.rows] == [[(0, 1), (1, 4)], []]
    assert "2 of 6 words" in file.note


def test_a_morph_tier_needs_its_text():
    with pytest.raises(agdsl.AgdslError, match=r"f:3: this \\m tier has no"):
        annotations(["\\t a", "\\m a", "\\m b"])


@pytest.mark.parametrize(
    ("lines", "texts", "expected"),
    [
        (["x-tok jun"], {"xtokjun"}, True),
        (["x-tok jun"], {"other"}, True),
        (["a well-known man"], {"awell-knownman"}, False),
        (["a well-known man"], {"anill-fatedman"}, False),
        (["walk-ing", "talk-ed"], {"walking"}, False),
        (["walking walk-ing"], {"walking"}, False),
        (["walking\twalk-ing"], {"walking"}, False),
    ],
)
def test_the_data_shows_whether_a_hyphen_is_a_letter(lines, texts, expected):
    assert annotations(lines, texts).interlinear == expected


def test_known_sentences_are_printed_as_they_were_given(tmp_path):
    lines = glossed(40)
    known = write(tmp_path / "known", lines[:15])
    run = fit(raw(lines), MORPHS, known=known, gold=write(tmp_path / "gold", lines), sweeps=30)
    assert "".join(run.text()).splitlines()[:15] == lines[:15]
    assert run.scores["morph_token"].f > 0.9 and run.scores["word_token"].f > 0.6
    assert "-" in "".join(run.parse_text(raw(lines)))


@pytest.mark.parametrize(
    ("grammar", "options", "expected"),
    [
        (WORDS, {}, "Xtok jun"),
        (MORPHS, {"spans": "Word"}, "Xtok jun"),
        (MORPHS, {"spans": "Morph"}, "X tok jun"),
        (MORPHS, {}, "X-tok jun"),
    ],
)
def test_tiers_serve_at_the_levels_of_the_outputs(grammar, options, expected, tmp_path):
    run = fit(RAW, grammar, known=write(tmp_path / "known", TIERS), **options)
    assert "".join(run.text()).splitlines()[1] == expected


def test_a_correction_needs_no_hyphen(tmp_path):
    fit(RAW, MORPHS, format="interlinear", out=tmp_path / "run")
    for line in ("Xto kju n", "Xt-okjun"):
        run = agdsl.resume(tmp_path / "run", known=write(tmp_path / "known", [line]))
        assert "".join(run.text()).splitlines()[1] == line


def test_a_grammar_of_words_takes_the_words_of_sentences(tmp_path):
    data = write(tmp_path / "data", ["Xtok jun, rixoqiil!"])
    arguments = ["--input", "text", "--sweeps", "4", "--format", "interlinear", "--known"]
    _, out, err = agc("run", "morphology/affixes", data, *arguments, write(tmp_path / "k", TIERS))
    assert out == "X-tok jun, r-ixoqiil!\n" and "2 of 6 words are left out" in err


def test_sentences_with_no_hyphen_are_not_taken_for_words(tmp_path):
    known = write(tmp_path / "known", ["Xtok jun", "rixoqiil wi"])
    run = agdsl.fit(
        "morphology/affixes", ["Xtok jun", "rixoqiil wi"], input="text", known=known, sweeps=4
    )
    assert run.analyses.lines("interlinear") == ["Xtok jun", "rixoqiil wi"]


def test_given_word_boundaries_stay_word_boundaries():
    spaced = [line.replace("-", "") for line in glossed(30)]
    for spans in ("Morph", None):
        run = fit(spaced, MORPHS, keep_spaces=True, format="interlinear", spans=spans)
        for given, line in zip(spaced, "".join(run.text()).splitlines(), strict=True):
            words = line.replace("-", "")
            assert all(words.count(" ") >= 2 and word in given for word in words.split())


def test_a_hyphen_of_the_text_is_escaped_and_read_back(tmp_path):
    lines = [r"x-tok a\-b jun", r"ti-ban c\\-d"]
    known = write(tmp_path / "known", lines)
    assert (
        "".join(fit(["xtoka-bjun", "tibanc\\d"], MORPHS, known=known).text()).splitlines() == lines
    )


def test_each_level_is_scored():
    scores = agdsl.evaluate(["os-ey x-tok r-ixo-qiil.", "X tok jun"], TIERS.splitlines())
    assert scores["word_token"][:2] == (3 / 6, 3 / 6)
    # Without `o sey`, seven morphs are left, and `ixoqiil.` is cut in two.
    assert scores["morph_token"][:2] == (6 / 8, 6 / 7)
    assert "2 of 6 words" in scores.note
    lines = glossed(9)
    wrong = [line.replace("-", " ", 1) for line in lines]
    scores = agdsl.evaluate(wrong, lines)
    assert scores["morph_token"].f == 1 > scores["word_token"].f
