"""A trained chain's rule probabilities, and how sure they are."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import BinarizedGrammar
from agdsl.compiler.back.dirichlet import Distributions, Reals

CREDIBLE = 0.95


def is_plain(grammar: BinarizedGrammar) -> bool:
    return not grammar.family_names and not grammar.symbol_per_document.any()


@dataclass(frozen=True)
class Estimate:
    """One value per rule. The documents' own rules are pooled."""

    method: str
    counts: Reals
    probabilities: Reals
    # The a + b of a Beta(a, b) with each probability's posterior mean and variance, if known.
    precisions: Reals | None = None

    @classmethod
    def from_counts(cls, grammar: BinarizedGrammar, method: str, counts: NDArray) -> "Estimate":
        distributions = Distributions(grammar)
        if method == "em":
            return cls(method, counts, distributions.relative_frequency(counts))
        if method == "none":
            return cls(method, counts, distributions.prior_mean)
        parameters, totals = distributions.posterior(counts)
        precisions = np.where(distributions.learned, totals, np.inf) if is_plain(grammar) else None
        return cls(method, counts, parameters / totals, precisions)

    @classmethod
    def from_statistics(
        cls, grammar: BinarizedGrammar, method: str, statistics: Reals, documents: int, kept: int
    ) -> "Estimate":
        distributions = Distributions(grammar, documents)
        if statistics.shape not in [(rows, len(distributions.rules)) for rows in (1, 3)]:
            raise ValueError("a chain's statistics do not fit the grammar")
        if len(statistics) == 1:
            return cls.from_counts(grammar, method, np.bincount(distributions.rules, statistics[0]))
        counts, mean, square = statistics / kept
        variance = square - mean**2
        uncertain = distributions.learned & (variance > 0) & (mean < 1)
        spread = np.divide(mean - square, variance, out=np.full(len(mean), np.inf), where=uncertain)
        return cls(method, counts, np.minimum(mean, 1.0), spread)

    def intervals(self) -> tuple[Reals, Reals] | None:
        """The ends of each probability's equal-tailed credible interval."""
        if self.precisions is None:
            return None
        from scipy.special import betaincinv

        mean, ends = self.probabilities, np.tile(self.probabilities, (2, 1))
        uncertain = np.isfinite(self.precisions) & (self.precisions > 0) & (mean < 1)
        # Most rules of a large grammar are unused, and alike.
        pairs, which = np.unique(
            mean[uncertain] + 1j * self.precisions[uncertain], return_inverse=True
        )
        for end, level in zip(ends, ((1 - CREDIBLE) / 2, (1 + CREDIBLE) / 2), strict=True):
            quantiles = betaincinv(pairs.real * pairs.imag, (1 - pairs.real) * pairs.imag, level)
            end[uncertain] = np.where(quantiles > 1e-300, quantiles, 0.0)[which]
        return ends[0], ends[1]
