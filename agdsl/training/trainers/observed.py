"""`--trees`: the trees are given, so counting their rules is all there is to do."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.front.expanded import ExpandedGrammar
from agdsl.corpus.sources.rows import Source
from agdsl.corpus.sources.treebank import read_treebank
from agdsl.engine.chain import Chain
from agdsl.engine.state.pools import NODE
from agdsl.interop.treebank_derivations import derive_trees
from agdsl.options import Options
from agdsl.render.progress import Progress
from agdsl.training.chains import ChainState
from agdsl.training.run.checkpoints import ChainStore
from agdsl.training.run.file import SavedRun
from agdsl.training.run.trained import Trained
from agdsl.training.setup import set_up
from agdsl.training.trainers.best_trees import Untrained, distributions_of, tree_counts
from agdsl.training.trainers.trainer import Given


class ObservedTrees(Untrained):
    unused = (
        *Untrained.unused,
        *("column", "group", "keep_spaces", "dictionary", "skip_unparsable", "scheduler"),
    )

    def prepare(
        self, grammar: ExpandedGrammar, data: Source, given: Given, earlier: Trained | None
    ) -> SavedRun:
        """The log probability is the trees' likelihood under `em`, and else their evidence."""
        bank = read_treebank(data, given.get("encoding"))
        setup = set_up(grammar, bank, given)
        rules, lengths, offsets = derive_trees(bank, setup.binarized, setup.corpus.tokenizer)
        nodes = np.zeros(len(rules), NODE)
        nodes["choice"], nodes["length"] = rules, lengths
        blank = Chain(setup.indexed, setup.corpus.items).snapshot()
        chain = Chain(setup.indexed, setup.corpus.items)
        chain.restore(blank._replace(trees=nodes, tree_offsets=offsets))
        distributions = distributions_of(chain)
        counts, log_probability = tree_counts(chain, distributions), chain.log_probability()
        if setup.options.method == "em":
            frequencies = distributions.relative_frequency(counts)[counts > 0]
            log_probability = float(counts[counts > 0] @ np.log(frequencies))
        trace = np.array([[0.0, log_probability, 1.0]])
        state = ChainState(chain.snapshot(), trace, statistics=counts[None])
        return SavedRun(replace(setup, options=self.settled(setup.options)), [state])

    def plan(self, options: Options) -> str:
        return "counting the trees' rules"

    def train(self, store: ChainStore, progress: Progress, client: Any) -> None:
        """They are counted already."""

    def chosen_spans(self, trained: Trained) -> tuple[NDArray[np.void], int]:
        return trained.chain(0).spans(), 1
