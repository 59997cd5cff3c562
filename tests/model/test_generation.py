import math
from collections import Counter

import numpy as np
import pytest
from scipy import stats

import agdsl
from agdsl.model.generating import generate_items, new_process
from agdsl.model.weighted_grammar import WeightedGrammar
from tests.support.cli import agc
from tests.support.compiling import Compiled
from tests.support.posterior import summed
from tests.support.random_pcfg import STRINGS, random_grammar

WORDS = 'S -> W @3 | W W\nadapt(discount=0.3, concentration=2) W -> "a" | "b" W @0.5 | "ab"'


def assert_frequencies(drawn, probabilities):
    """A chi-squared test, in which the rare outcomes and all those not listed are one."""
    counts = Counter(drawn)
    common = [key for key, probability in probabilities.items() if probability * len(drawn) > 10]
    assert common and not any(counts[key] for key, p in probabilities.items() if p == 0)
    seen = [counts[key] for key in common]
    expected = [probabilities[key] * len(drawn) for key in common]
    seen, expected = (np.append(x, len(drawn) - sum(x) + 1e-6) for x in (seen, expected))
    assert stats.chisquare(seen, expected).pvalue > 1e-4


def short_probabilities(source):
    scores = np.exp(agdsl.score(source, STRINGS))
    return dict(zip(STRINGS, scores / scores.sum(), strict=True))


@pytest.mark.parametrize("seed", range(12))
def test_items_come_as_often_as_their_scores_say(seed):
    grammar = agdsl.loads("limit(5) Top -> N0\n" + random_grammar(seed))
    drawn = agdsl.generate(grammar, 5000, seed=seed, data=["ab"])
    assert_frequencies(drawn, short_probabilities(grammar))


def test_the_toy_grammar():
    status, out, _ = agc("generate", "pcfg/toy", "-n", 30_000)
    wanted = {"Sam barks": 0.45, "Sam snores": 0.3, "Sandy barks": 0.15, "Sandy snores": 0.1}
    assert status == 0 and len(out.splitlines()) == 30_000
    assert_frequencies(out.splitlines(), wanted)
    assert (
        agdsl.generate("pcfg/toy", 50)
        == out.splitlines()[:50]
        != agdsl.generate("pcfg/toy", 50, seed=1)
    )


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ('adapt(discount=0.3, concentration=0.7) fixed W -> "a" | "b" | "c"', 3),
        (
            "adapt(discount=0.5, concentration=2) fixed P -> W | W W\n"
            'adapt(discount=0, concentration=1) fixed W -> "a" | "b"',
            2,
        ),
        ('S -> C[doc] C[doc] C[doc]\nprior(0.3) C[doc] -> "a" | "b" | B @2\nB -> "c"', 1),
        (
            "fixed S -> V[doc] V[doc]\n"
            'adapt(discount=0.2, concentration=1) fixed V[doc] -> "a" | "b"',
            2,
        ),
    ],
    ids=["an adaptor", "nested adaptors", "a document's rules", "a document's adaptor"],
)
def test_a_corpus_from_the_prior_has_the_models_joint_probability(text, count):
    binarized = Compiled(text, []).binarized
    process = new_process(WeightedGrammar.untrained(binarized), trained=False, name="g.ag")
    drawn = []
    for seed in range(4000):
        ((symbols, offsets),) = generate_items(process, count, seed)
        spelled = [binarized.terminals[symbol] for symbol in symbols]
        drawn.append(
            tuple("".join(spelled[a:b]) for a, b in zip(offsets, offsets[1:], strict=False))
        )
    joint = {
        lines: sum(summed(Compiled(text, lines).model().states()).values()) for lines in set(drawn)
    }
    assert sum(joint.values()) > 0.99
    assert_frequencies(drawn, joint)


def test_a_trained_model_reuses_its_tables(tmp_path):
    model = agdsl.fit(
        agdsl.loads(WORDS), ["bba", "bbaa", "ab", "bba"] * 3, sweeps=10, keep_rare=True, quiet=True
    )
    model.save(tmp_path / "m.npz")
    drawn = agc("generate", tmp_path / "m.npz", "-n", 20_000).out.splitlines()
    assert_frequencies(drawn, dict(zip(STRINGS, np.exp(agdsl.score(model, STRINGS)), strict=True)))
    assert drawn.count("bba") > 20_000 * 5 * math.exp(agdsl.score(agdsl.loads(WORDS), ["bba"])[0])


@pytest.mark.parametrize(
    "text",
    [
        'S -> S S @0.6 | "a" @0.4',
        'S -> S S | "a"',
        'Top -> "a" | S @1e-9\nS -> "a" T T T | "a"\nT -> S "b"',
        'adapt S -> S S S | "a"',
        'S -> "a" S @1e9 | "a"',
    ],
)
def test_a_grammar_that_does_not_terminate_is_refused(text, tmp_path):
    (tmp_path / "g.ag").write_text(text)
    status, out, err = agc("generate", tmp_path / "g.ag")
    assert (status, out) == (1, "") and "does not terminate: 'S'" in err


def test_a_limit_makes_it_terminate():
    drawn = agdsl.generate(agdsl.loads('limit(4) S -> S S @0.9 | "a" @0.1'), 200)
    assert set(drawn) <= {"a", "aa", "aaa", "aaaa"} and len(set(drawn)) > 1


def test_a_grammar_that_never_finishes_an_item_is_refused():
    with pytest.raises(agdsl.GrammarError, match="almost never finishes"):
        agdsl.generate(agdsl.loads("S -> D D\nD -> /[0-9]/"), data=["abc"])


def test_sets_need_data():
    status, _, err = agc("generate", "wordseg/unigram")
    assert status == 1 and "--data" in err
    status, out, _ = agc("generate", "wordseg/unigram", "--data", "-", "-n", 40, stdin="xy z")
    assert status == 0 and len(out.splitlines()) == 40 and set(out) <= set("xyz\n")


def test_the_count_is_checked():
    assert agc("generate", "pcfg/toy", "-n", 0)[:2] == (0, "")
    assert agc("generate", "pcfg/toy", "-n", -1).status == 2
