"""`--trees`: a chain whose trees are given, and which has nothing left to do."""

import numpy as np

from agdsl.corpus.treebank import Treebank
from agdsl.engine.state.pools import NODE
from agdsl.interop.treebank_derivations import derive_trees
from agdsl.training.chains import ChainState
from agdsl.training.pcfg.estimators import Estimator
from agdsl.training.setup import Setup


def observed_state(setup: Setup, bank: Treebank) -> ChainState:
    """Its log probability is the trees' likelihood under `em`, and else their evidence."""
    rules, lengths, offsets = derive_trees(bank, setup.binarized, setup.corpus.tokenizer)
    nodes = np.zeros(len(rules), NODE)
    nodes["choice"], nodes["length"] = rules, lengths
    blank = Estimator(setup.indexed, setup.corpus.items).snapshot()
    chain = Estimator(setup.indexed, setup.corpus.items)
    chain.restore(blank._replace(trees=nodes, tree_offsets=offsets))
    counts, log_probability = chain.tree_counts(), chain.log_probability()
    if setup.options.method == "em":
        frequencies = chain.distributions.relative_frequency(counts)[counts > 0]
        log_probability = float(counts[counts > 0] @ np.log(frequencies))
    snapshot = chain.snapshot()._replace(span_counts=chain.spans(), kept=np.array([1]))
    return ChainState(snapshot, np.array([[0.0, log_probability, 1.0]]), statistics=counts[None])
