"""Gibbs sampling: draw the rule probabilities given the trees, and then every tree given them."""

from functools import cached_property

import numpy as np

from agdsl.compiler.back.dirichlet import Distributions
from agdsl.engine.weighted_chain import WeightedChain
from agdsl.training.trainers.best_trees import distributions_of, random_of, tree_counts
from agdsl.training.trainers.mcmc import MetropolisHastings, Sampler


class GibbsSampler(Sampler):
    chain_type = WeightedChain
    chain: WeightedChain

    @cached_property
    def _distributions(self) -> Distributions:
        return distributions_of(self.chain)

    def move(self) -> float:
        counts = tree_counts(self.chain, self._distributions)
        logs = self._distributions.log_draw(counts, random_of(self.chain))
        self.chain.weigh(np.exp(logs), logs)
        self.chain.reparse(best=False)
        return 1.0


class Gibbs(MetropolisHastings):
    learner = GibbsSampler
    unused: tuple[str, ...] = ("tolerance", "window", "type_moves", "learn_priors")
