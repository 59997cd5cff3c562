"""The estimators against enumeration, closed forms and grammars whose probabilities are known."""

import math
from collections import Counter
from itertools import product

import numpy as np
import pytest
from scipy import special, stats

import agdsl
from agdsl.compiler.back.dirichlet import Distributions
from agdsl.compiler.back.indexed import index_grammar
from agdsl.corpus.items import CUT, REQUIRED_SPAN, Known
from agdsl.options import Options
from agdsl.training.chains import Job
from agdsl.training.trainers.methods import TRAINERS
from tests.support.compiling import Compiled, plain_tree
from tests.support.posterior import Constraint, summed, total_variation
from tests.support.random_pcfg import (
    STRINGS,
    forest,
    log_sum,
    random_grammar,
    rule_numbers,
    rule_uses,
)

AMBIGUOUS = 'prior(0.4) S -> S S | A | B @2\nA -> . | "ab"\nfixed B -> "a" @3 | "b"'
TOPICS = "index k = 1..2\noutput T\nD[doc] -> C[doc]+\nprior(0.4) C[doc] -> T[k]\nT[k] -> ."


def fit(text, lines, **options):
    return agdsl.fit(agdsl.loads(text), lines, **{"quiet": True, "jobs": 1, **options})


def column(model, name="probability"):
    return dict(zip(model.rules["rule"], model.rules[name], strict=True))


def derivable(text):
    scores = agdsl.score(agdsl.loads(text), STRINGS)
    return [line for line, score in zip(STRINGS, scores, strict=True) if score > -np.inf]


@pytest.mark.parametrize("method", ["em", "vb"])
@pytest.mark.parametrize("seed", range(12))
def test_the_objective_never_falls(method, seed):
    text = TOPICS if seed == 0 else random_grammar(seed)
    if seed % 3 == 1:
        text = text.replace("N0 ->", "prior(1e-10) N0 ->")
    lines = derivable(text)
    model = fit(text, lines + lines[::2], method=method, chains=2, sweeps=30, tolerance=0)
    for chain in range(2):
        objective = model.trace["log_probability"][model.trace["chain"] == chain]
        assert len(objective) == 30 and np.isfinite(objective).all()
        assert (np.diff(objective) >= -1e-9 * (1 + np.abs(objective[1:]))).all()


def test_one_step_of_em_and_of_vb_by_enumeration():
    lines = ["aab", "ab", "ab", "b"]
    compiled = Compiled(AMBIGUOUS, lines)
    grammar, numbers = compiled.binarized, rule_numbers(compiled.binarized)
    rules = sorted(numbers.values(), key=lambda rule: grammar.rule_distribution[rule])
    groups = [grammar.rule_distribution == d for d in np.flatnonzero(grammar.distribution_learned)]
    start = np.log(grammar.rule_prior / grammar.distribution_prior[grammar.rule_distribution])

    def expectation(log_weights):
        forests = [forest(compiled.model(), row, numbers, log_weights) for row in compiled.rows]
        counts = sum(np.exp(logs - log_sum(logs)) @ uses for _, logs, uses in forests)
        return counts, sum(log_sum(logs) for _, logs, _ in forests)

    counts, _ = expectation(start)
    em, vb, mean, divergence = start.copy(), start.copy(), np.exp(start), 0.0
    for group in groups:
        prior, posterior = grammar.rule_prior[group], (grammar.rule_prior + counts)[group]
        em[group] = np.log(counts[group] / counts[group].sum())
        vb[group] = special.digamma(posterior) - special.digamma(posterior.sum())
        mean[group] = posterior / posterior.sum()
        log_beta = special.gammaln(prior).sum() - special.gammaln(prior.sum())
        divergence -= stats.dirichlet(posterior).entropy() + (prior - 1) @ vb[group] - log_beta

    for method, probabilities, objective in (
        ("em", np.exp(em), expectation(em)[1]),
        ("vb", mean, expectation(vb)[1] - divergence),
    ):
        model = fit(AMBIGUOUS, lines, method=method, chains=1, sweeps=1)
        assert sorted(model.rules["count"]) == pytest.approx(sorted(counts[rules]))
        assert model.estimate.probabilities[rules] == pytest.approx(probabilities[rules])
        assert model.trace["log_probability"] == pytest.approx([objective])


def test_the_bound_is_below_the_evidence_and_meets_it_without_ambiguity():
    for text, gap in ((AMBIGUOUS, (1e-3, 3)), ("prior(0.3) S -> . S | .", (-1e-9, 1e-9))):
        evidence = math.log(sum(summed(Compiled(text, ["aab", "b"]).model().states()).values()))
        bound = fit(text, ["aab", "b"], method="vb").trace["log_probability"].max()
        assert gap[0] < evidence - bound < gap[1]


def test_restarts_escape_a_symmetric_start_and_the_best_is_kept():
    text = "index k = 1..2\nS -> C[k] C[k]\nC[k] -> ."
    lines = ["aa", "bb"] * 10
    stuck, model = (
        fit(text, lines, method="em", chains=1),
        fit(text, lines, method="em", chains=3, keep_rare=True),
    )
    assert stuck.states[0].log_probability == pytest.approx(20 * math.log(1 / 4))
    assert model.best_chain > 0 and all(state.sweeps < 100 for state in model.states)
    assert agdsl.score(model, lines).sum() == pytest.approx(20 * math.log(1 / 2), abs=1e-6)


def test_the_prior_plays_no_part_in_em():
    sparse, flat = (AMBIGUOUS.replace("0.4", prior) for prior in ("1e-8", "100"))
    found = [column(fit(text, ["aab", "ba"], method="em", chains=2)) for text in (sparse, flat)]
    assert found[0] == pytest.approx(found[1], abs=1e-9)


CASES = {
    "ambiguous": (AMBIGUOUS, ["ab", "a", "a"], None, None),
    "substrings": (
        "S -> M | M M\nprior(0.2) M -> substrings(1, 3)",
        ["aba", "ab", "ab"],
        None,
        None,
    ),
    "documents": (TOPICS, ["ab", "a", "a"], [0, 1, 0], None),
    "sets in documents": ('S -> W[doc]+\nW[doc] -> . | W[doc] "b"', ["ab", "ab"], [0, 1], None),
    "a known cut": ('output W\nS -> (W | "a")+\nW -> "a" | "aa"', ["aaa", "a"], None, 1),
}


@pytest.mark.parametrize("method", ["gibbs", "mh"])
@pytest.mark.parametrize("case", CASES)
def test_samplers_match_the_enumerated_posterior(method, case):
    text, lines, documents, cut = CASES[case]
    compiled = Compiled(text, lines, documents)
    grammar, items = compiled.binarized, compiled.items
    if cut:
        edges = np.int8(CUT) * (np.arange(len(items.symbols)) == cut)
        known = Known(edges, np.zeros(len(items) + 1, np.int64), np.zeros(0, REQUIRED_SPAN))
        items = type(items)(items.symbols, items.offsets, items.documents, known)
    joint = summed(compiled.model().states(documents, {0: Constraint({cut: CUT})} if cut else None))
    exact = {state.trees: mass for state, mass in joint.items()}

    job = Job(index_grammar(grammar), items, Options(seed=1), TRAINERS[method].learner)
    sampler, seen, sampled = job.learner(job, 0, None), Counter(), {}
    state = sampler.chain.state
    for _ in range(15_000):
        sampler.move()
        seen[state.nodes["choice"][: state.node_count].tobytes()] += 1
    for key, count in seen.items():
        choices = iter(np.frombuffer(key, np.int32).tolist())
        sampled[tuple(plain_tree(grammar, choices) for _ in lines)] = count
    assert total_variation(sampled, exact) <= 0.04


@pytest.mark.parametrize("method", ["gibbs", "mh"])
def test_rules_have_the_posterior_mean_and_spread(method):
    text, lines = 'S -> A | B\nA -> "a" | "b"\nfixed B -> "a"', ["a", "a", "a", "a", "b"]
    joint = summed(Compiled(text, lines).model().states())
    uses = [sum(map(rule_uses, state.trees), Counter())["S", (("A",),)] for state in joint]
    shares = np.array(list(joint.values())) / sum(joint.values())
    parts = stats.beta(1 + np.array(uses), 6 - np.array(uses))
    model = fit(text, lines, method=method, chains=1, sweeps=4000, burn_in=100)
    assert column(model)["S -> A"] == pytest.approx(shares @ parts.mean(), abs=0.025)
    # A sampler's interval is that of the Beta with the posterior's mean and variance.
    mean = shares @ parts.mean()
    size = mean * (1 - mean) / (shares @ parts.moment(2) - mean**2) - 1
    ends = [column(model, end)["S -> A"] for end in ("lower", "upper")]
    wanted = stats.beta(mean * size, (1 - mean) * size).interval(0.95)
    assert ends == pytest.approx(wanted, abs=0.012)


@pytest.mark.parametrize("method", ["gibbs", "mh", "vb"])
@pytest.mark.parametrize("prior", [1e-10, 1e-200])
def test_a_tiny_prior_stays_finite(method, prior):
    rules = "S -> M+ | U", "M -> substrings(1, 3)", 'U -> "x" | "y"'
    text = "output M" + "".join(f"\nprior({prior}) {rule}" for rule in rules)
    model = fit(text, STRINGS[2:40], method=method, chains=2, sweeps=20)
    assert np.isfinite(model.trace["log_probability"]).all()
    for name in ("count", "probability", "lower", "upper"):
        assert np.isfinite(model.rules[name]).all()
    assert sum(p for rule, p in column(model).items() if rule[0] == "M") == pytest.approx(1)
    assert ["".join(row.units) for row in model.analyses] == STRINGS[2:40]
    assert np.isfinite(agdsl.score(model, STRINGS)).all()


def test_a_draw_from_a_tiny_prior_picks_one_rule_in_proportion():
    distributions = Distributions(Compiled('prior(1e-10) S -> "a" | "b" @3', ["a"]).binarized)
    random = np.random.default_rng(0)
    draws = np.exp([distributions.log_draw(np.zeros(2), random) for _ in range(2000)])
    assert set(draws.ravel()) == {0.0, 1.0}
    assert draws.mean(axis=0) == pytest.approx([0.25, 0.75], abs=0.03)


TRUE = """tokens words
S -> NP VP
NP -> N @0.7 | NP PP @0.3
VP -> "sleeps" @0.3 | "sees" NP @0.5 | VP PP @0.2
PP -> "with" NP @0.25 | "here" @0.75
N -> "Sam" @0.6 | "Sandy" @0.3 | "Kim" @0.1
"""


@pytest.mark.parametrize("method", ["em", "vb", "gibbs", "mh"])
def test_probabilities_are_recovered_from_generated_strings(method):
    lines = agdsl.generate(agdsl.loads(TRUE), 10_000, seed=3)
    flat = " ".join(word for word in TRUE.replace("\n", " \n").split(" ") if word[:1] != "@")
    model = fit(flat, lines, method=method, chains=1, sweeps=40)
    truth = column(fit(TRUE, lines[:1], method="none"))
    assert column(model) == pytest.approx(truth, abs=0.015)
    assert truth["NP -> NP PP"] == pytest.approx(0.3)


@pytest.mark.parametrize("method", ["em", "vb", "gibbs"])
def test_topics_are_found_and_given_to_new_documents(method):
    lines = ["".join(each) for pair in ("ab", "xy") for each in product(pair, repeat=4)]
    model = fit(TOPICS, [line * 3 for line in lines], method=method, sweeps=60)
    first, second = model.parse(["abba", "yxxy"])
    assert len({*first.labels}) == len({*second.labels}) == 1 and first.labels != second.labels
    assert model.analyses[0].labels[0] == first.labels[0]


def test_variational_weights_may_underflow():
    # Each of 1,000 classes expects 0.001 uses, and exp(digamma(0.001)) is about e^-1000.
    text = 'index k = 1..1000\nprior(1e-10) S -> C[k]\nC[k] -> "a"'
    model = fit(text, ["a"], method="vb", chains=1, sweeps=2)
    assert model.rules["count"][:1000] == pytest.approx(np.full(1000, 0.001))
    assert np.isfinite(model.trace["log_probability"]).all()
