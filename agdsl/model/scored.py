"""The log probabilities of rows, and their most probable trees."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from agdsl.analysis.row_trees import RowTrees
from agdsl.compiler.back.dirichlet import Reals
from agdsl.corpus.corpus import Corpus
from agdsl.render.trees import Tree


class Parse(NamedTuple):
    tree: Tree | None  # None for a blank row, and for one with no parse.
    log_probability: float


class Scored(NamedTuple):
    """The rows of one chunk. A blank row's log probability is NaN."""

    log_probabilities: Reals
    trees: RowTrees | None

    @classmethod
    def of(cls, chunk: Corpus, scores: Reals, trees: RowTrees | None) -> "Scored":
        """From the scores of the chunk's items."""
        sizes = np.diff(chunk.rows.item_offsets)
        rows = np.repeat(np.arange(len(sizes)), sizes)
        sums = np.bincount(rows, scores[chunk.rows.items], len(sizes))
        return cls(np.where(sizes > 0, sums, np.nan), trees)

    def parses(self) -> Iterator[Parse]:
        assert self.trees is not None
        for row, score in enumerate(self.log_probabilities.tolist()):
            yield Parse(self.trees[row] if score > -np.inf else None, score)

    def text(self) -> str:
        scores = self.log_probabilities.tolist()
        lines = [repr(score) if score == score else "" for score in scores]
        if self.trees is not None:
            trees = "".join(self.trees.text()).split("\n")
            rows = zip(lines, trees, scores, strict=False)
            lines = [f"{line}\t{tree}" if score > -np.inf else line for line, tree, score in rows]
        return "\n".join([*lines, ""])
