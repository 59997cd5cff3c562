"""The ready-made morphology grammars, on the sample list and on awkward words."""

from pathlib import Path

import pytest

import agdsl
from tests.support.cli import agc

EXAMPLES = Path(__file__).parents[2] / "docs/examples"
WORDS, GOLD = EXAMPLES / "words.txt", EXAMPLES / "words.gold"
GRAMMARS = [f"morphology/{name}" for name in ("affixes", "compounds", "inflection", "stem-suffix")]
QUICK = {"sweeps": 40, "chains": 2, "jobs": 1, "quiet": True}
AWKWARD = [
    "a",
    "-",
    "--",
    "-a-",
    "x-ray",
    "o'clock",
    "42",
    "漢",
    "漢字かな",
    "한",
    "?!",
    "ab" * 1500,
]


def sample_words():
    return WORDS.read_text("utf-8").split()


def units(grammar, words, **options):
    model = agdsl.fit(grammar, words, **(QUICK | options))
    return {word: row.units for word, row in zip(words, model.analyses, strict=True)}


@pytest.mark.parametrize("grammar", GRAMMARS)
def test_the_sample_is_cut_well(grammar):
    least = 0.75 if grammar == "morphology/stem-suffix" else 0.9
    assert agdsl.fit(grammar, WORDS, gold=GOLD, **QUICK).scores["bpr"].f > least


def test_the_textbook_model_finds_the_verb_endings():
    model = agdsl.fit("morphology/stem-suffix", WORDS, **QUICK)
    assert set(model.lexicon("Suffix")["yield"][:3]) == {"s", "ed", "ing"}


@pytest.mark.parametrize("grammar", GRAMMARS)
@pytest.mark.parametrize(
    "words", [AWKWARD, ["a"], ["-"], ["漢"]], ids=["all", "a", "hyphen", "han"]
)
def test_every_word_is_derived(grammar, words):
    found = units(grammar, words, sweeps=2, chains=1, input="lines")
    assert ["".join(found[word]) for word in words] == words


@pytest.mark.parametrize("grammar", GRAMMARS)
def test_rare_symbols_may_be_gaps(grammar):
    words = ["walk", "walks", "talk", "talks", "quiz"]
    found = units(grammar, words, sweeps=2, min_count=2)
    assert ["".join(found[word]) for word in words] == words


def test_hyphens_stand_apart_and_han_words_are_cut():
    found = units("morphology/affixes", [*sample_words(), "dark-yellow", "火山島"])
    assert found["dark-yellow"] == ["dark", "-", "yellow"]
    assert max(map(len, found["火山島"])) <= 2


def test_any_known_analysis_is_kept(tmp_path):
    known = ["x-ray s", "火山", "w a l k", "un counterrevolutionary"]
    (tmp_path / "known.txt").write_text("\n".join(known), "utf-8")
    words = [row.replace(" ", "") for row in known]
    found = units("morphology/affixes", [*words, "talks"], known=tmp_path / "known.txt", sweeps=4)
    assert [" ".join(found[word]) for word in words] == known


def test_a_seed_is_found_where_the_data_alone_does_not_show_it(tmp_path):
    (tmp_path / "suffixes.txt").write_text("-worthy\n", "utf-8")
    words = [*sample_words(), "trustworthy"]

    def last_label(params):
        model = agdsl.fit(agdsl.load("morphology/affixes", params), words, **QUICK)
        return model.analyses[-1].spans[-1][:3]

    assert last_label({"suffixes": str(tmp_path / "suffixes.txt")}) == ("Suffix", 5, 11)
    assert last_label({}) != ("Suffix", 5, 11)


def test_running_text_keeps_its_lines_case_and_punctuation():
    text = " ".join(sample_words()) + "\n\nWalking, unlocked... (42 farmers)\n"
    options = ["--input", "text", "--lowercase", "--separator", "@@ ", "--sweeps", "40", "--quiet"]
    status, out, _ = agc("run", "morphology/affixes", "-", *options, stdin=text)
    assert status == 0
    assert out.replace("@@ ", "") == text
    assert out.endswith("Walk@@ ing, un@@ lock@@ ed... (42 farm@@ er@@ s)\n")


def test_a_model_alone_lists_the_outputs_that_it_remembers(tmp_path):
    agdsl.fit("morphology/affixes", WORDS, **QUICK).save(tmp_path / "model.npz")
    status, out, _ = agc("lexicon", tmp_path / "model.npz")
    assert status == 0 and {"ing", "walk"} <= set(out.split())
