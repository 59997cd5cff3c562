"""Starting from a dictionary, in training and with a trained model."""

import io
import itertools
import random
from pathlib import Path

import numpy as np
import pytest

import agdsl
from agdsl.model.dictionary.counts import Sample, usage_in, weighed
from agdsl.model.dictionary.entries import Speller, dictionary_of
from tests.support.cli import agc
from tests.support.runs import LEXICON, WORDS, fit, sentences, write

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
# Not the words that the text alone would suggest.
CONVENTIONS = {"the": 900, "dog": 500, "cat": 500, "see": 400, "like": 400, "run": 400, "s": 1200}
CONVENTIONS |= {"big": 300, "bird": 300, "fish": 1}
COLLOCATIONS = WORDS.replace("Sentence -> Word+", "Sentence -> Run+\nadapt Run -> Word+")
TEXT = [*sentences(60), *["the big dog"] * 40]


def expected(lines):
    return [" ".join(w[:-1] + " s" if w[-1] == "s" else w for w in x.split()) for x in lines]


@pytest.fixture
def counted(tmp_path):
    return write(tmp_path / "counted", [f"{word} {n}" for word, n in CONVENTIONS.items()])


@pytest.mark.parametrize("grammar", [WORDS, COLLOCATIONS])
def test_a_run_follows_the_conventions_and_its_model_keeps_them(grammar, counted):
    assert fit(TEXT, grammar).analyses.lines() != expected(TEXT)
    run = fit(TEXT, grammar, dictionary=counted)
    assert run.analyses.lines() == expected(TEXT)
    run.save(file := io.BytesIO())
    model = agdsl.load_model(io.BytesIO(file.getvalue()))
    assert str(model.parse(["thefishruns"])[0]) == "the fish run s"
    assert model.options.dictionary is None


@pytest.mark.parametrize("grammar", [WORDS, COLLOCATIONS])
def test_a_trained_model_follows_them_and_stays_as_it_was(grammar, counted):
    model = fit(TEXT, grammar)
    before = list(map(str, model.parse(TEXT)))
    assert list(map(str, model.parse(TEXT, dictionary=counted))) == expected(TEXT)
    assert list(map(str, model.parse(TEXT))) == before != expected(TEXT)


def test_new_words_are_still_learned(counted):
    text = [*TEXT, *(f"{a} zebra {b}" for a, b in itertools.product(LEXICON[:3], LEXICON))]
    assert fit(text, dictionary=counted, sweeps=30).analyses.lines() == expected(text)


def test_numbers_follow_the_entries_that_have_them_in_either_width(tmp_path):
    entries = [f"{chr(0xFF10 + n // 10)}{chr(0xFF10 + n % 10)}年 1" for n in range(10, 80)]
    entries += ["在 900", "有 900", "人 900", "年 50", *(f"{n} 2" for n in range(30))]
    model = agdsl.fit("wordseg/text", EXAMPLES / "chinese.txt", sweeps=2, chains=1)
    rows = model.parse(["在2031年有4096人", "在12年"], dictionary=write(tmp_path / "d", entries))
    assert list(map(str, rows)) == ["在 2031年 有 4096 人", "在 12年"]


@pytest.mark.parametrize(
    "rules", ["adapt W -> .+", "W -> substrings(1, 2)", "adapt W -> substrings(1, 2)"]
)
def test_the_mixture_is_a_distribution(rules, tmp_path):
    """Short words have all the mass but that of long ones and of unseen symbols."""
    run = fit(["ab", "ba", "a", "b", "aa", "bb"], f"output W\nS -> W\n{rules}", keep_rare=True)
    model = run.with_dictionary(write(tmp_path / "d", ["ab 30", "b 10", "aa 1"]))
    model.save(tmp_path / "m.npz")
    words = ["".join(w) for n in range(1, 8) for w in itertools.product("ab", repeat=n)]
    scores = agdsl.score(agdsl.load_model(tmp_path / "m.npz"), words)
    chances = np.exp(scores)
    assert 0.9 < chances.sum() <= 1 + 1e-9
    assert chances[words.index("ab")] > 2 * chances[words.index("ba")]


def test_counts_come_from_the_text_and_a_glossary_is_worth_little():
    draw = random.Random(0)
    rare = sorted({"".join(draw.choices("qwxz", k=8)) for _ in range(2000)})
    setup = fit(TEXT, sweeps=2).setup
    sample = Sample(setup.corpus.vocabulary, setup.corpus.items)

    def counts(words):
        spelled = list(map(Speller(setup.corpus.options), words))
        dictionary = dictionary_of("d", setup.corpus.tokenizer, spelled, [None] * len(words))
        usage = usage_in(sample, dictionary, setup.grammar.nonterminals[0].origin)
        return usage, weighed(dictionary, usage).counts

    usage, whole = counts([*LEXICON, *rare])
    truth = [" ".join(TEXT).split().count(word) for word in LEXICON]
    assert usage.uses[: len(LEXICON)] == pytest.approx(truth, rel=0.01) and usage.missed < 0.01
    assert whole.sum() > 3 * len(rare) and whole[len(LEXICON) :].max() < 1.01
    assert counts(["dog", *rare])[1].sum() < 2 * len(rare)


def test_estimated_counts_hide_what_only_one_item_has(tmp_path):
    words = [
        *LEXICON,
        "gout",
        "mumps",
        *(a + b + c for a in "qwxz" for b in "qwxzj" for c in "abcdefghijk"),
    ]
    run = fit([*TEXT, *["gout the gout"] * 3], dictionary=write(tmp_path / "d", words))
    listed = next(n for n in run.learned.grammar.nonterminals if n.name.endswith("listed"))
    counts = dict(zip(words, listed.alternatives[0].body.counts, strict=True))
    assert counts["gout"] == counts["mumps"] < counts["dog"]


def test_a_learned_pcfg_is_written_with_its_dictionary(counted):
    run = fit(TEXT, "output W\nS -> W+\nW -> .+", method="em", chains=1, dictionary=counted)
    written = agdsl.fit(agdsl.loads(run.grammar_text()), TEXT)
    assert written.analyses.lines() == run.analyses.lines() == expected(TEXT)


@pytest.mark.parametrize(
    ("grammar", "data", "entries"),
    [
        ("wordseg/function-words", "stories.txt", ["the", "a", "river", "boat"]),
        ("wordseg/morphs", "stories.txt", ["the", "a", "river", "boat"]),
        ("morphology/affixes", "words.txt", ["walk", "-ing", "un-", "-ed"]),
        ("morphology/stem-suffix", "words.txt", ["walk", "-ing"]),
        ("topics/collocations", "news.txt", ["interest rates", "prime minister"]),
    ],
)
def test_any_grammar(grammar, data, entries, tmp_path):
    path, lines = write(tmp_path / "d", entries), (EXAMPLES / data).read_text().splitlines()[:30]
    run = agdsl.fit(grammar, lines, sweeps=2, chains=1, dictionary=path)
    assert len(run.parse(lines, dictionary=path)) == len(run.analyses) == len(lines)


def test_the_command_line_keeps_it_for_later_runs(counted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "g.ag", WORDS + "set sweeps = 16\nset chains = 2")
    write(tmp_path / "text", TEXT)
    assert agc("run", "g.ag", "text", "--dictionary", counted, "--out", "run").status == 0
    counted.unlink()
    assert agc("resume", "run", "--sweeps", 20).out.splitlines() == expected(TEXT)
    later = agc("run", "g.ag", "-", "--from", "run", stdin="thefishruns\n")
    assert later.out == "the fish run s\n"


@pytest.mark.parametrize(
    ("grammar", "entries", "message"),
    [
        (WORDS, [], "the dictionary is empty"),
        (WORDS.replace("Char -> .", "Char -> /[a-y]/"), ["zebra"], "no entry, such as 'zebra'"),
        (WORDS.replace("Char+", "Char"), ["dog"], "each output of <string> is one symbol"),
        ("S -> .+", ["dog"], "needs a grammar with outputs"),
    ],
)
def test_a_useless_dictionary_is_refused(grammar, entries, message, tmp_path):
    with pytest.raises(agdsl.AgdslError, match=message):
        fit(grammar=grammar, dictionary=write(tmp_path / "d", entries))
