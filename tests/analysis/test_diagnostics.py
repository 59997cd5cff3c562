import math

import numpy as np
import pytest
from arviz_stats.base import array_stats as oracle

from agdsl.analysis.diagnostics import effective_samples, is_rising, r_hat


def autoregressive(seed, chains, length, memory):
    draws = np.random.default_rng(seed).normal(size=(chains, length))
    for step in range(1, length):
        draws[:, step] += memory * draws[:, step - 1]
    return draws


SHAPES = {
    "plain": lambda draws: draws,
    "shifted": lambda draws: draws + 3 * np.arange(len(draws))[:, None],
    "scaled": lambda draws: draws * (1 + 3 * np.arange(len(draws)))[:, None],
    "tied": np.round,
    "trending": lambda draws: draws + np.linspace(0, 9, draws.shape[1]),
    "heavy": lambda draws: np.exp(draws) - 2e5,
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("memory", [-0.5, 0, 0.6, 0.95])
def test_agrees_with_arviz(shape, memory):
    for seed, (chains, length) in enumerate([(4, 500), (2, 101), (3, 24), (4, 10), (1, 300)]):
        draws = SHAPES[shape](autoregressive(seed, chains, length, memory))
        # Where the sum over lags runs into the end of a short chain, its last term may differ.
        tolerance = 1e-6 if length > 50 else 0.25
        assert effective_samples(draws) == pytest.approx(oracle.ess(draws), rel=tolerance)
        if chains > 1:
            assert r_hat(draws) == pytest.approx(oracle.rhat(draws), rel=1e-9)


def test_one_chain_is_compared_with_itself():
    draws = autoregressive(0, 1, 1000, 0)
    assert r_hat(draws) < 1.01
    draws[:, 500:] += 3
    assert r_hat(draws) > 1.5


@pytest.mark.filterwarnings("error")
def test_draws_that_say_nothing():
    rounded = -1e5 + 1e-10 * autoregressive(0, 4, 50, 0)
    for draws in (np.zeros((4, 50)), rounded, autoregressive(0, 4, 3, 0), np.ones((1, 1))):
        assert math.isnan(r_hat(draws)) and math.isnan(effective_samples(draws))


@pytest.mark.filterwarnings("error")
def test_chains_that_are_stuck_apart():
    draws = np.repeat([[1.0], [2.0]], 50, axis=1)
    assert r_hat(draws) == math.inf and effective_samples(draws) < 4


def test_rising_is_told_from_wandering_and_falling():
    wandering = [autoregressive(seed, 4, 200, 0.9) for seed in range(20)]
    assert not any(map(is_rising, wandering))
    assert all(is_rising(draws + np.linspace(0, 30, 200)) for draws in wandering)
    assert not any(is_rising(draws - np.linspace(0, 30, 200)) for draws in wandering)
