"""The moves that need no chart, against posteriors that are enumerated."""

import math
from collections import Counter
from itertools import product

import numpy as np
import pytest
from scipy.special import gammaln

from agdsl.compiler.back.indexed import index_grammar
from agdsl.engine.chain import Chain
from agdsl.engine.moves.classes import ClassMove
from agdsl.engine.moves.phrases import PhraseMove
from agdsl.engine.moves.priors import PriorMove
from tests.engine.test_exact import CRP, OPEN, PY, TOLERANCE, TOPICS, Case, distance
from tests.support.compiling import Compiled
from tests.support.posterior import UNCROSSED, Constraint, total_variation

CHOICE = TOPICS + "prior(0.4) C[doc] -> T[k] ; start D ; "
LIST = CHOICE + "fixed D[doc] -> C[doc]+ ; "
FILLED = CHOICE + 'D[doc] -> C[doc] D[doc] | F D[doc] | C[doc] | F ; F -> "x" ; '
STOCK = f"prior(0.3) T[k] -> . | P[k] @4 ; {PY} P[k] -> S ; {CRP} S -> W W+ ; W -> ."
AROUND = (
    f'prior(0.3) T[k] -> . except "x" | P[k] @6 ; {PY} P[k] -> S ; {OPEN} S -> W I* W ; '
    'W -> . except "x" ; I -> .'
)
PHRASE_CASES = {
    "a stock of phrases": Case(LIST + STOCK, "ab ab"),
    "long phrases": Case(LIST + STOCK, "aaaa", slowness=2),
    "a limit": Case(LIST + STOCK.replace("S -> W", "limit(2) S -> W"), "aaa"),
    "fillers": Case(FILLED + AROUND, "axa xaxa"),
    "fillers in a group": Case(CHOICE + 'D[doc] -> (C[doc] | "x")+ ; ' + AROUND, "axxab"),
    "an edge that is not crossed": Case(
        FILLED + AROUND, "axaa", known={0: Constraint({2: UNCROSSED})}
    ),
    "words and bodies of a class's own": Case(
        LIST + f"T[k] -> W[k] | P[k] ; {PY} P[k] -> W[k] W[k] ; prior(0.3) W[k] -> .", "ab ab"
    ),
    "items share a document": Case(LIST + STOCK, "aa aa", [0, 0]),
    "learned hyperparameters": Case(
        LIST + "T[k] -> . | P[k] ; adapt(discount=0, concentration~gamma(1, 2)) P[k] -> W W ; "
        "W -> .",
        "aa aa",
    ),
}


def compiled_chain(rules, lines, documents=None):
    compiled = Compiled(rules.replace(" ; ", "\n"), lines.split(), documents)
    return compiled, Chain(index_grammar(compiled.binarized), compiled.items, 1)


@pytest.mark.parametrize("name", PHRASE_CASES)
def test_phrases_follow_the_posterior(name):
    def check(moves):
        assert [type(move) for move in moves] == [ClassMove, PhraseMove]

    assert distance(PHRASE_CASES[name], check) <= TOLERANCE


@pytest.mark.parametrize(
    "phrase",
    ["W W W", "W W | W W W W", "W+ W+", 'W W | W "b" W', "V W+"],
)
def test_phrases_that_splits_cannot_reach_keep_the_chart(phrase):
    rules = LIST + f'T[k] -> . | P[k] ; adapt P[k] -> {phrase} ; W -> . ; V -> "a"'
    assert compiled_chain(rules, "abab")[1].indexed.mixture is None


@pytest.mark.parametrize("classes", [3, 20, 70, 600])
def test_a_word_draws_its_class_from_the_conditional(classes):
    """With few classes and with many, and for `z`, which has a prior of its own in one."""
    rules = (
        f"index k = 1..{classes} ; output T ; D[doc] -> C[doc]+ ; prior(0.4) C[doc] -> T[k] ; "
        f"C[doc] += T[2] @{classes} | T[{classes}] @{classes / 2} ; prior(0.02) T[k] -> . ; "
        'T[3] += "z" @50'
    )
    compiled, chain = compiled_chain(rules, "a a bcdefghiz")
    names = compiled.binarized.symbol_names
    numbers = np.array([int(name[2:-1]) - 1 if name[:2] == "T[" else -1 for name in names])
    alpha, beta = np.full(classes, 0.4), np.full((classes, 10), 0.02)
    alpha[[1, -1]] += 0.4 * classes, 0.2 * classes
    beta[2, 9] += 1.0
    words, documents = np.array([0, *range(10)]), np.array([0, 1, *[2] * 9])

    def conditional(topics, token):
        others = np.arange(len(words)) != token

        def counts(wanted):
            return np.bincount(topics[others & wanted], minlength=classes)

        weights = counts(documents == documents[token]) + alpha
        weights *= counts(words == words[token]) + beta[:, words[token]]
        weights /= counts(True) + beta.sum(axis=1)
        return weights / weights.sum()

    chain.initialise("batch")
    before, seen, expected = numbers[chain.spans()["symbol"]], Counter(), Counter()
    for _ in range(2500):
        chain.sweep()
        after = numbers[chain.spans()["symbol"]]
        for token in (1, 5, 10):
            topics = np.where(np.arange(len(words)) < token, after, before)
            # By the class's lane and its half of the classes, and whether the last word has it.
            kinds = np.arange(classes) % 8 + 8 * (np.arange(classes) >= classes // 2)
            kinds[topics[token - 1]] = 16
            seen[token, kinds[after[token]]] += 1
            masses = np.bincount(kinds, conditional(topics, token))
            expected.update({(token, kind): mass for kind, mass in enumerate(masses)})
        before = after
    assert all(abs(seen[key] - mean) <= 4.5 * math.sqrt(mean) for key, mean in expected.items())


def test_learned_priors_follow_the_posterior():
    rules = "output A, B ; fixed D[doc] -> C[doc]+ ; prior(0.5) C[doc] -> A | B @3"
    compiled, chain = compiled_chain(rules + ' ; A -> "a" | "b" ; B -> "a"', "bbbb ba")
    chain.learn_priors()
    assert isinstance(chain.moves[-1], PriorMove)
    chain.moves[-1].first_sweep, chain.moves[-1].every = 0, 1
    chain.initialise("batch")

    quantiles = -np.log1p(-(np.arange(400) + 0.5) / 400)
    one, two = np.meshgrid(0.5 * quantiles, 1.5 * quantiles, indexing="ij")
    medians, posterior = np.array([0.5, 1.5]) * math.log(2), {}

    def document(first, second):
        logs = gammaln(one + first) - gammaln(one) + gammaln(two + second) - gammaln(two)
        return np.exp(logs - gammaln(one + two + first + second) + gammaln(one + two))

    for in_first, words in ((True, 1 / 42), (False, 1 / 6)):
        density = words * document(4, 0) * document(1 + in_first, 1 - in_first)
        for high in product((False, True), repeat=2):
            half = ((one > medians[0]) == high[0]) & ((two > medians[1]) == high[1])
            posterior[in_first, *high] = density[half].sum()
    first, seen = compiled.binarized.symbol_names.index("A"), Counter()
    for _ in range(12_000):
        chain.sweep()
        seen[chain.spans()["symbol"][-1] == first, *(chain.prior_move.priors > medians)] += 1
    assert total_variation(seen, posterior) <= TOLERANCE


def test_a_restored_chain_keeps_its_priors_and_goes_on_bit_for_bit():
    lines = " ".join("abxcd"[n % 3 :] * (1 + n % 4) for n in range(60))
    chains = [compiled_chain(FILLED + AROUND, lines)[1] for _ in range(2)]
    for chain in chains:
        chain.learn_priors()
        chain.moves[1].every = 3
    chains[0].initialise("batch")
    for _ in range(49):
        chains[0].sweep()
    chains[1].restore(chains[0].snapshot(), 49)
    assert not np.isin(chains[1].prior_move.priors, (0.4, 1)).any()
    for chain in chains * 9:
        chain.sweep()
    assert all(map(np.array_equal, chains[0].snapshot(), chains[1].snapshot()))
    assert chains[0].log_probability() == chains[1].log_probability()


@pytest.mark.parametrize("classes", [5, 80])
def test_words_among_phrases_follow_the_same_draws_by_either_path(classes):
    """Vectors against one class at a time, where other symbols' rules lie among the classes'."""
    rules = (
        f"index k = 1..{classes} ; output T ; fixed D[doc] -> C[doc]+ ; C[doc] -> T[k] ; "
        "C[doc] += T[2] @40 ; T[k] -> W[k] | P[k] ; prior(0.05) W[k] -> . ; "
        "adapt P[k] -> V[k] V[k] ; V[k] -> ."
    )

    def shares(by_vectors):
        compiled, chain = compiled_chain(rules, "a a a b c d e f g h i j k")
        rows = chain.moves[0]._classes.rows
        assert rows[1] >= 0
        rows[:] = rows if by_vectors else -1
        chain.initialise("batch")
        second, seen = compiled.binarized.symbol_names.index("T[2]"), Counter()
        for _ in range(8000):
            chain.moves[0].run(chain.space)
            first, other, _, last = chain.spans()["symbol"][:4]
            seen[first == second, first == other, first == last] += 1
        return seen

    assert total_variation(shares(True), shares(False)) < 0.04
