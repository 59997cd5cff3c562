"""Rank-normalised split R-hat and bulk effective sample size, after Vehtari et al. (2021).

Each function takes draws as [chain, draw]. It gives NaN for too few draws, or if all are equal.
"""

import math
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

Draws = NDArray[np.float64]
_FEWEST_DRAWS = 4
_ROUNDING = 1e-10  # A sum taken in another order differs by less than this share.


def is_constant(draws: Draws) -> bool:
    return bool(np.ptp(draws) <= _ROUNDING * np.abs(draws).max())


def r_hat(draws: Draws) -> float:
    """1 if all half chains have one centre and one spread, and more if they do not."""
    if draws.shape[1] < _FEWEST_DRAWS or is_constant(halves := _halves(draws)):
        return math.nan
    ratios = []
    for values in (halves, np.abs(halves - np.median(halves))):
        if not is_constant(values):
            within, overall = _variances(_normal_scores(values))
            ratios.append(overall / within if within > _ROUNDING else math.inf)
    return math.sqrt(max(ratios))


def effective_samples(draws: Draws) -> float:
    """How many independent draws would fix the centre of the distribution as well as these."""
    if draws.shape[1] < _FEWEST_DRAWS or is_constant(halves := _halves(draws)):
        return math.nan
    scores, length = _normal_scores(halves), halves.shape[1]
    within, overall = _variances(scores)
    power = np.abs(np.fft.rfft(scores - scores.mean(axis=1, keepdims=True), 2 * length)) ** 2
    autocovariance = np.fft.irfft(power.mean(axis=0))[:length] / length
    correlation = 1 - (within - autocovariance) / overall
    correlation[0] = 1

    # Sums over two lags are positive and falling; what follows the first that is not is noise.
    pairs = correlation[: 2 * max((length - 1) // 2, 1)].reshape(-1, 2).sum(axis=1)
    stop = int(np.argmax(np.append(pairs[:-1], 0) <= 0))
    time = 2 * np.minimum.accumulate(pairs[:stop]).sum() - 1 + max(correlation[2 * stop], 0)
    return scores.size / max(float(time), 1 / math.log10(scores.size))


def is_rising(draws: Draws) -> bool:
    """Whether the typical chain's second half lies above its first, by more than it varies."""
    first, second = np.split(_halves(draws), 2)
    return bool(np.median(second.mean(axis=1) - first.mean(axis=1) - 1.5 * second.std(axis=1)) > 0)


def _halves(draws: Draws) -> Draws:
    half = draws.shape[1] // 2
    return np.concatenate([draws[:, :half], draws[:, -half:]])


def _normal_scores(draws: Draws) -> Draws:
    """The normal quantile of each draw's rank. Ties share their mean rank."""
    _, which, counts = np.unique(draws, return_inverse=True, return_counts=True)
    ranks = np.cumsum(counts) - (counts - 1) / 2
    shares = (ranks - 3 / 8) / (draws.size + 1 / 4)
    return np.array(list(map(NormalDist().inv_cdf, shares.tolist())))[which].reshape(draws.shape)


def _variances(draws: Draws) -> tuple[float, float]:
    """The variance within a chain, and the estimate of the distribution's from all chains."""
    within = float(draws.var(axis=1, ddof=1).mean())
    return within, within * (1 - 1 / draws.shape[1]) + float(draws.mean(axis=1).var(ddof=1))
