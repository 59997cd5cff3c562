import math
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

import agdsl
from agdsl.api.run import ExactRun
from agdsl.report.summary import summary
from agdsl.training.diagnostics import stability
from tests.support.runs import fit, sentences

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
NOISE = np.random.default_rng(0).normal(size=(4, 400))
LEVELS = 10 * np.arange(4)[:, None]


@pytest.fixture(scope="module")
def model():
    return fit(sentences(30), sweeps=8, chains=4)


def with_trace(model, log_probabilities, tables=0, **options):
    chains, sweeps = log_probabilities.shape
    trace = np.zeros((chains, sweeps, model.states[0].trace.shape[1]))
    trace[:, :, 1], trace[:, :, 3] = log_probabilities, tables
    states = [replace(state, trace=own) for state, own in zip(model.states, trace, strict=False)]
    options = {"converge": True, **options}
    options = replace(model.options, chains=chains, sweeps=sweeps, burn_in=sweeps // 2, **options)
    return ExactRun(replace(model.setup, options=options), states).convergence


@pytest.mark.parametrize(
    ("trace", "verdict", "advice"),
    [
        (NOISE, "mixed", "Converged in 400 sweeps"),
        (NOISE - 1e3 * (np.arange(400) < 200), "mixed", "the model's posterior"),
        (NOISE + np.arange(400) / 10, "rising", "--max-sweeps 1600"),
        (NOISE + LEVELS, "apart", "Not converged at the bound of 400 sweeps"),
        (0 * NOISE + LEVELS, "apart", "different modes"),
        (np.repeat(NOISE[:, :20], 20, axis=1), "noisy", "--max-sweeps 1600"),
        (0 * NOISE - 5, "constant", "never changed"),
        (NOISE[:, :12], "short", "--max-sweeps 100"),
        (NOISE[:1, :1], "short", "--max-sweeps 100"),
        (NOISE[:1], "mixed", "one chain cannot show other modes"),
    ],
)
def test_verdicts(model, trace, verdict, advice):
    found = with_trace(model, trace)
    assert found.verdict == verdict and advice in str(found)
    assert "nan" not in str(found)


def test_steady_log_probabilities_do_not_hide_table_counts_that_differ(model):
    found = with_trace(model, NOISE, tables=100 + 5 * LEVELS + 3 * NOISE)
    assert found.verdict == "apart" and found.r_hat < 1.01
    assert "but Word_tables has R-hat" in found.figures
    assert found.table["quantity"].tolist() == ["log_probability", "Word_tables"]


def test_thinning_bounds_the_effective_samples(model):
    found = with_trace(model, NOISE, thin=50)
    assert found.effective_samples == 16 and found.verdict == "noisy"


@pytest.mark.parametrize("step", [1, 3])
def test_agreement_is_the_mean_f_score_between_chains(model, monkeypatch, step):
    symbols = len(model.setup.corpus.items.symbols)
    monkeypatch.setattr(stability, "_COMPARED_SYMBOLS", math.ceil(symbols / step))
    chains = [
        {
            (row.line, *span[:3])
            for row in ExactRun(model.setup, [s]).analyses[::step]
            for span in row.spans
        }
        for s in model.states
    ]
    expected = np.mean([2 * len(a & b) / (len(a) + len(b)) for a, b in combinations(chains, 2)])
    assert 0 < expected < 1
    assert ExactRun(model.setup, model.states).convergence.agreement == pytest.approx(expected)


def test_agreement_ignores_what_each_chain_calls_its_topics():
    documents = ["cat dog cow " * 10, "red blue green " * 10] * 8
    topics = agdsl.fit("topics/lda", documents, params={"topics": 2}, sweeps=100, chains=6)
    assert any(alignment.values for alignment in topics.alignments)
    assert topics.convergence.agreement > 0.95


def test_stability_compares_the_pooled_halves(model):
    even, odd = (
        {
            (row.line, *span[:3])
            for row in ExactRun(model.setup, half).analyses
            for span in row.spans
        }
        for half in (model.states[::2], model.states[1::2])
    )
    assert even != odd
    assert model.stability == pytest.approx(2 * len(even & odd) / (len(even) + len(odd)))
    assert ExactRun(model.setup, [model.states[0]] * 4).stability == 1
    assert fit(chains=1).stability is None


@pytest.mark.parametrize(
    ("stable", "sweeps", "advice"),
    [(0.95, 8, "much the same"), (0.6, 8, "--sweeps 1000"), (0.6, 600, "--chains 16")],
)
def test_an_ensemble_is_told_its_stability(model, monkeypatch, stable, sweeps, advice):
    monkeypatch.setattr("agdsl.training.diagnostics.convergence.stability", lambda trained: stable)
    found = with_trace(model, np.resize(NOISE, (4, sweeps)) + LEVELS, converge=False)
    assert f"Stability {stable:.2f}" in found.figures and advice in found.advice
    assert "R-hat" not in str(found) and found.satisfied == (stable > 0.9)


def test_the_summary_has_no_figure_that_misleads(model):
    assert str(model.convergence) in summary(model)
    assert "R-hat" not in summary(model) and "og probability" not in summary(model)


@pytest.mark.parametrize("method", ["em", "vb"])
def test_estimates_converge_or_are_still_rising(method):
    data = ["Sam barks", "Sandy barks", "Sam snores"]
    done = agdsl.fit("pcfg/toy", data, method=method).convergence
    assert done.verdict == "converged" and "4 of 4 chains reached" in done.advice
    assert math.isnan(done.r_hat) and not len(done.table)
    early = agdsl.fit("pcfg/toy", data, method=method, sweeps=1).convergence
    assert early.verdict == "rising" and "--sweeps 100" in early.advice
