"""The prior move: Gibbs sampling of the pseudo-counts that all documents' copies of a rule share.

Each has an exponential prior, whose mean is the pseudo-count as written. For a distribution with
pseudo-counts a_r, whose sum is A, and with counts n_dr in document d, the auxiliary variables of
Teh, Jordan, Beal and Blei (2006) make the conditional a gamma distribution:

    q_d ~ Beta(A, sum of n_dr)
    t_r = sum over d, and over j < n_dr, of Bernoulli(a_r / (a_r + j))
    a_r ~ Gamma(shape 1 + t_r, rate 1 / mean - sum of log q_d)
"""

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.dirichlet import Reals, document_choices
from agdsl.engine.moves.workspace import Workspace
from agdsl.engine.runtime.kernel import kernel
from agdsl.engine.runtime.randomness import uniform
from agdsl.engine.runtime.structs import Array, Struct
from agdsl.engine.state.building import document_count
from agdsl.engine.state.counts import rule_slot
from agdsl.engine.state.pools import State
from agdsl.engine.state.snapshot import require
from agdsl.validation import within

_LEAST_PRIOR, _MOST_PRIOR = 1e-100, 1e100


class _Draws(Struct):
    rules = Array(np.int32)
    successes = Array(np.int64)  # t


class PriorMove:
    # Until the topics differ, all documents look alike, and large priors would keep them so.
    first_sweep, every = 40, 4

    def __init__(self, space: Workspace) -> None:
        """From here on, the chain has its own copy of the grammar's priors."""
        self._grammar = grammar = space.state.grammar
        grammar.rules, grammar.distribution_prior = (
            array.copy() for array in (grammar.rules, grammar.distribution_prior)
        )
        self._rules = document_choices(space.indexed.binarized)
        self._distributions, self._owners = np.unique(
            grammar.rules["distribution"][self._rules], return_inverse=True
        )
        self._means = self.priors

    @property
    def priors(self) -> Reals:
        priors: Reals = self._grammar.rules["prior"][self._rules]
        return priors

    def set_priors(self, priors: Reals) -> None:
        require(len(priors) == len(self._rules), "priors")
        require(within(priors, _LEAST_PRIOR, 2 * _MOST_PRIOR), "priors")
        self._grammar.rules["prior"][self._rules] = priors
        self._grammar.distribution_prior[self._distributions] = np.bincount(self._owners, priors)

    def run(self, space: Workspace) -> None:
        if space.sweeps < self.first_sweep or space.sweeps % self.every:
            return
        state, documents = space.state, document_count(space.state.text)
        draws = _Draws(rules=self._rules, successes=np.zeros(len(self._rules), np.int64))
        random = np.random.default_rng(_draw_successes(state, draws, documents))
        totals = self._totals(state, documents)
        sums = np.broadcast_to(self._grammar.distribution_prior[self._distributions], totals.shape)
        # Beta(A, n) is a ratio of gammas, and Gamma(A) is Gamma(A + 1) U^(1/A), with a finite log.
        log_own = np.log(random.standard_gamma(sums + 1))
        log_own -= random.standard_exponential(sums.shape) / sums
        log_rest = np.log(random.standard_gamma(totals.clip(1)))
        log_shares = (log_own - np.logaddexp(log_own, log_rest)) * (totals > 0)
        rates = 1 / self._means - log_shares.sum(axis=0)[self._owners]
        priors = random.standard_gamma(1 + draws.successes) / rates
        self.set_priors(priors.clip(_LEAST_PRIOR, _MOST_PRIOR))

    def _totals(self, state: State, documents: int) -> NDArray[np.int32]:
        shifts = np.arange(documents)[:, None] * self._grammar.document_distributions
        totals: NDArray[np.int32] = state.distribution_counts[shifts + self._distributions]
        return totals


@kernel
def _draw_successes(state: State, draws: _Draws, documents: int) -> int:
    """Returns a seed for the other draws."""
    for document in range(documents):
        for index in range(len(draws.rules)):
            prior = state.grammar.rules[draws.rules[index]].prior
            for earlier in range(state.rule_counts[rule_slot(state, draws.rules[index], document)]):
                draws.successes[index] += uniform(state.random) * (prior + earlier) < prior
    return int(uniform(state.random) * 2.0**53)
