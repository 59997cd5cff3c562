"""A model as a tokenizer.json."""

import itertools
import json
import random
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import tokenizers
from hypothesis import example, given, settings
from hypothesis import strategies as st

import agdsl
from agdsl.interop.subword_lattice import Lattice, Word
from tests.support.cli import agc

EXAMPLES = Path(__file__).parents[2] / "docs/examples"
SPECIALS = ("<s>", "</s>", "[MASK]")
STEMS = [
    "walk",
    "jump",
    "paint",
    "climb",
    "hunt",
    "lift",
    "kick",
    "mend",
    "pull",
    "wash",
    "call",
    "farm",
]
SUFFIXES = ("", "s", "ed", "ing", "er", "able")


def loaded(text):
    """Ready to encode, in tokenizers 0.2x or 1.x."""
    tokenizer = tokenizers.Tokenizer.from_str(text)
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


def pieces(text):
    return [piece for piece, _ in json.loads(text)["model"]["vocab"]]


def cut(text, word):
    vocabulary = pieces(text)
    return [vocabulary[number] for number in loaded(text).encode(word).ids]


@cache
def model(kind):
    words = [stem + suffix for stem in STEMS for suffix in SUFFIXES]
    quick = {"sweeps": 30, "chains": 2, "quiet": True, "jobs": 1}
    if kind == "counts":
        rows = [f"{5000 if word == 'walked' else 3} {word}" for word in words]
        rows += [f"2 {first}{second}" for first in STEMS[:6] for second in STEMS[6:]]
        run = agdsl.fit("morphology/affixes", rows, **quick)
    elif kind == "bare":
        run = agdsl.fit("morphology/affixes", words, **quick)
    elif kind == "text":
        draw = random.Random(1)
        rows = [f"The {', '.join(draw.sample(words, 3))} (in 2024)." for _ in range(300)]
        run = agdsl.fit("morphology/affixes", rows, input="text", lowercase=True, **quick)
    else:
        run = agdsl.fit("wordseg/text", EXAMPLES / "chinese.txt", **quick)
    return agdsl.Model(run.learned)


@cache
def exported(kind, specials=(), **options):
    size = 700 if kind == "chinese" else 320
    return agdsl.convert(
        model(kind), "tokenizer", vocab_size=size, special_tokens=specials, **options
    )


TRICKY = [
    " ",
    "  ",
    "\n",
    "\t",
    "\r\n",
    "▁",
    "<0x41>",
    "<unk>",
    "<",
    "e\u0301",
    "👩‍👩‍👧",
    "\x00",
    "İ",
    "\uffff",
]
TEXTS = st.lists(st.text(max_size=5) | st.sampled_from([*TRICKY, *SPECIALS, *STEMS]), max_size=8)


@pytest.mark.parametrize("kind", ["counts", "bare", "text", "chinese"])
@pytest.mark.parametrize("specials", [(), SPECIALS])
@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(parts=TEXTS)
@example(parts=[" ", "<s>", " ", "</s>", "[MASK]", "a"])
def test_any_text_comes_back(kind, specials, parts):
    tokenizer, text = cache_loaded(kind, specials), "".join(parts)
    assert tokenizer.decode(tokenizer.encode(text).ids, skip_special_tokens=False) == text


@cache
def cache_loaded(kind, specials):
    return loaded(exported(kind, specials))


@cache
def with_added_tokens(kind):
    tokenizer = tokenizers.Tokenizer.from_str(exported(kind, ("<s>",)))
    tokenizer.add_special_tokens(["[MASK]", "</s>"])
    tokenizer.add_tokens(["walk", "▁", "New York"])
    return loaded(tokenizer.to_str())


@pytest.mark.parametrize("kind", ["text", "chinese"])
@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(parts=TEXTS)
@example(parts=["the [MASK] rose"])
@example(parts=[" [MASK]rose in New York [MASK]  walked"])
def test_text_comes_back_around_tokens_that_are_added_later(kind, parts):
    tokenizer, text = with_added_tokens(kind), "".join(parts)
    assert tokenizer.decode(tokenizer.encode(text).ids, skip_special_tokens=False) == text


def test_a_word_has_the_same_tokens_after_an_added_token():
    tokenizer = with_added_tokens("text")
    assert tokenizer.encode("[MASK] hunted").ids[1:] == tokenizer.encode("hunted").ids


def test_an_added_token_may_start_with_a_space():
    tokenizer = tokenizers.Tokenizer.from_str(exported("text", SPECIALS))
    tokenizer.add_tokens([" rose"])
    tokenizer, text = loaded(tokenizer.to_str()), "the rose[MASK] rose"
    assert tokenizer.decode(tokenizer.encode(text).ids, skip_special_tokens=False) == text


@pytest.mark.parametrize("kind", ["text", "chinese"])
def test_one_more_special_token_takes_one_id_and_moves_none(kind):
    before, after = pieces(exported(kind, SPECIALS)), pieces(exported(kind, (*SPECIALS, "<pad>")))
    assert after == [*before[:4], "<pad>", *before[5:]]


def test_a_special_token_that_is_a_piece_keeps_its_id():
    plain = pieces(exported("chinese"))
    after = pieces(exported("chinese", ("<unk>", "狐", plain[2], "<s>", "</s>")))
    assert after == ["<unk>", "<s>", plain[2], "</s>", *plain[4:]]


@pytest.mark.parametrize("kind", ["counts", "bare", "text", "chinese"])
def test_it_has_exactly_the_size_asked_for(kind):
    vocabulary = pieces(exported(kind, SPECIALS))
    assert len(vocabulary) == len(set(vocabulary)) == (700 if kind == "chinese" else 320)
    assert tuple(vocabulary[1:4]) == SPECIALS


def test_common_words_stay_whole_and_others_follow_the_model():
    text = exported("counts")
    assert cut(text, "walked") == [" walked"]
    for word in ("hunted", "lifting", "mendable"):
        assert (
            "|".join(cut(text, word)).strip(" |").split("|")
            == model("counts").parse([word])[0].units
        )


def test_the_weight_trades_morphs_against_length():
    def figures(weight):
        said = []
        agdsl.convert(
            model("text"), "tokenizer", vocab_size=340, morph_weight=weight, report=said.append
        )
        return float(said[0].split()[2]), float(said[0].split()[-2])

    (short, loose), (long, close) = figures(0), figures(20)
    assert short < long and loose + 0.1 < close


def test_running_text_teaches_capitals_digits_and_punctuation():
    assert cut(exported("text"), "The walk (in 2024).")[::2] == [" The", " (", " 202", ")."]


def test_data_takes_the_place_of_the_models_words():
    rows = ["Zebras, zebras and Zebras!"] * 3 + [" ".join(STEMS)]
    text = agdsl.convert(
        model("counts"), "tokenizer", rows, vocab_size=310, input="text", morph_weight=0
    )
    assert cut(text, "Zebras") == [" Zebras"]


def test_a_pieces_worth_is_the_expected_loss_that_it_saves():
    words = [Word(" abab", 3, [3]), Word(" bab", 1, []), Word("aab", 2, [1])]
    lattice, draw = Lattice(words, [" ", "a", "b"], enough=99), np.random.default_rng(1)
    scores, chosen = draw.uniform(-9, -1, lattice.size), draw.random(lattice.size) < 0.6
    chosen[:3] = True
    names = lattice.spell(np.arange(lattice.size))

    def expected_loss(number, without, extra):
        """Over every path, with one edge taken away or added."""
        text, losses, weights = words[number].text, [], []
        edges = lattice.edges[slice(*lattice.edge_offsets[number : number + 2])].tolist()
        errors = {(start, end): error for _, start, end, error in edges}
        for count in range(len(text)):
            for cuts in itertools.combinations(range(1, len(text)), count):
                path = list(itertools.pairwise([0, *cuts, len(text)]))
                used = [names.index(text[start:end]) for start, end in path]
                if without not in path and all(
                    chosen[p] or e == extra for p, e in zip(used, path, strict=True)
                ):
                    weights.append(np.exp(scores[used].sum()))
                    losses.append(
                        lattice.shares[number] * len(path) + 2 * sum(map(errors.get, path))
                    )
        return np.average(losses, weights=weights) if losses else None

    worth = np.zeros(lattice.size)
    for number, word in enumerate(words):
        for edge in itertools.combinations(range(len(word.text) + 1), 2):
            if (lacking := expected_loss(number, edge, None)) is not None:
                piece = names.index(word.text[slice(*edge)])
                worth[piece] += lacking - expected_loss(number, None, edge)
    assert lattice.appraise(scores, chosen, 2.0).worth == pytest.approx(worth, abs=1e-9)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--vocab-size", "260"], "must be at least 2"),
        (["--vocab-size", "900000"], "at most"),
        ([], "needs --vocab-size"),
        (["--vocab-size", "320", "--special-token", "a b"], "cannot be a special token"),
        (["--vocab-size", "320", "--lowercase"], "takes only"),
    ],
)
def test_a_faulty_request_is_named(arguments, message, tmp_path):
    model("counts").save(tmp_path / "model.npz")
    status, out, err = agc("convert", str(tmp_path / "model.npz"), "--to", "tokenizer", *arguments)
    assert status and not out and message in err


def test_a_model_of_whole_words_has_no_pieces():
    names = agdsl.fit("names/person", EXAMPLES / "people.txt", sweeps=2, chains=1, quiet=True)
    with pytest.raises(agdsl.ModelError, match="has no pieces"):
        agdsl.convert(names, "tokenizer", vocab_size=500)
    with pytest.raises(agdsl.OptionError, match="needs a trained model"):
        agdsl.convert("morphology/affixes", "tokenizer", vocab_size=500)


def test_a_model_that_cannot_generate_words_asks_for_a_text(tmp_path):
    (tmp_path / "endless.ag").write_text("fixed S -> S S @9 | Letter\nLetter -> .\noutput Letter")
    endless = agdsl.fit(tmp_path / "endless.ag", ["ab", "ba"], sweeps=2, chains=1, quiet=True)
    with pytest.raises(agdsl.DataError, match=r"endless\.ag generates no words.*--data"):
        agdsl.convert(endless, "tokenizer", vocab_size=500)
