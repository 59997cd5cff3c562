"""Scores and most probable trees of new items, under a grammar's weights or a trained estimate."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agdsl.analysis.analyses import Analyses
from agdsl.analysis.row_trees import RowTrees
from agdsl.api.prediction import Predictor
from agdsl.compiler.back.dirichlet import Distributions, Reals, log_of
from agdsl.compiler.back.indexed import IndexedGrammar
from agdsl.corpus.corpus import Corpus
from agdsl.corpus.distinct import distinct_items
from agdsl.corpus.items import Items
from agdsl.engine.chain import Chain, Snapshot
from agdsl.engine.weighted import WeightedChain
from agdsl.errors import DataError, GrammarError
from agdsl.options import Options
from agdsl.render.trees import Tree
from agdsl.training.derivability import SKIP_HINT
from agdsl.training.estimate import Estimate
from agdsl.training.pcfg.best_trees import SPAN_SCALE, best_spans
from agdsl.training.setup import Setup

_DOCUMENT_ITERATIONS = 20


class Parse(NamedTuple):
    tree: Tree | None  # None for a blank row, and for one with no parse.
    log_probability: float


class Scored(NamedTuple):
    """The rows of one chunk. A blank row's log probability is NaN."""

    log_probabilities: Reals
    trees: RowTrees | None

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


def _weighted(
    indexed: IndexedGrammar, probabilities: Reals, items: Items, adapting: bool = False
) -> WeightedChain:
    """Each item is a new document. Its own rules stay at their prior mean, unless `adapting`."""
    has_documents = bool(indexed.binarized.symbol_per_document.any())
    documents = np.arange(len(items), dtype=np.int32) * has_documents
    chain = WeightedChain(indexed, replace(items, documents=documents))
    if not has_documents:
        chain.weigh(probabilities, log_of(probabilities))
        return chain
    distributions = Distributions(indexed.binarized, len(items))
    counts, shared = np.zeros(len(distributions.rules)), distributions.shared
    for remaining in range(_DOCUMENT_ITERATIONS * adapting, -1, -1):
        weights = np.append(probabilities[:shared], distributions.mean(counts)[shared:])
        chain.weigh(weights, log_of(weights))
        counts = chain.expected_counts()[0] if remaining else counts
    return chain


def _row_trees(chain: Chain, chunk: Corpus, failed: NDArray[np.intp]) -> RowTrees:
    nodes, offsets = chain.trees()
    remaining = chunk.without(failed) if len(failed) else chunk
    return RowTrees(chain.indexed.binarized, remaining, nodes, np.delete(offsets, failed))


def score_rows(
    trained: Chain, probabilities: Reals, chunk: Corpus, items: Items, best: bool
) -> Scored:
    """`items` are the chunk's, in the grammar's terminals. `trained` holds any tables."""
    trees = None
    if not trained.indexed.binarized.family_names:
        chain = _weighted(trained.indexed, probabilities, items)
        scores = chain.reparse(best=True) if best else chain.scores()
        trees = _row_trees(chain, chunk, np.flatnonzero(scores == -np.inf)) if best else None
    elif best:
        raise GrammarError(
            "the most probable tree can be found only in a grammar with no adaptors;"
            " `agc parse --format trees` draws one from a trained model"
        )
    else:
        distinct = distinct_items(items)
        scores = trained.item_log_probabilities(distinct.items)[distinct.numbers]
    sizes = np.diff(chunk.rows.item_offsets)
    rows = np.repeat(np.arange(len(sizes)), sizes)
    sums = np.bincount(rows, scores[chunk.rows.items], len(sizes))
    return Scored(np.where(sizes > 0, sums, np.nan), trees)


class BestParser(Predictor):
    """Applies one chain's estimate. A run that draws no samples parses new data with it too."""

    def __init__(self, setup: Setup, snapshot: Snapshot, estimate: Estimate) -> None:
        super().__init__(setup, [snapshot], [], 0)
        self._estimate = estimate
        self._carried = setup.binarized, estimate.probabilities

    def _probabilities(self) -> Reals:
        grammar = self._setup.binarized
        if self._carried[0] is not grammar:
            carried = self._estimate.carried(self._trained.binarized, grammar)
            self._carried = grammar, carried.probabilities
        return self._carried[1]

    def scores(self, chunk: Corpus, best: bool) -> Scored:
        with self._lock:
            items = self._items(chunk)
            return score_rows(self._chains[0], self._probabilities(), chunk, items, best)

    def _parsed(self, chunk: Corpus, options: Options) -> tuple[WeightedChain, NDArray[np.intp]]:
        with self._lock:
            items = self._items(chunk)
            chain = _weighted(self._setup.indexed, self._probabilities(), items, adapting=True)
            failed = np.flatnonzero(chain.reparse(best=True) == -np.inf)
            self._failures(chunk, items, failed[:1], options)
        if len(failed) and not options.skip_unparsable:
            raise DataError(
                f"{chunk.place(int(failed[0]))}: this item has probability 0, since every parse of"
                " it has a rule that training never used; with --method vb or mh, the prior keeps"
                f" all rules possible\n{SKIP_HINT}"
            )
        return chain, failed

    def _derivable(self, chunk: Corpus, options: Options) -> tuple[Corpus, WeightedChain]:
        chain, failed = self._parsed(chunk, options)
        if len(failed):
            chunk = chunk.without(failed)
            chain, _ = self._parsed(chunk, options)
        return chunk, chain

    def analyses(self, chunk: Corpus, options: Options) -> tuple[Analyses, int]:
        parsed, chain = self._derivable(chunk, options)
        names, skipped = chain.indexed.binarized.symbol_names, len(chunk.items) - len(parsed.items)
        return Analyses(parsed, best_spans(chain), names, SPAN_SCALE), skipped

    def span_counts(self, chunk: Corpus, options: Options) -> tuple[Corpus, list[NDArray[np.void]]]:
        parsed, chain = self._derivable(chunk, options)
        return parsed, [chain.spans()]

    def trees(self, chunk: Corpus, options: Options) -> tuple[RowTrees, int]:
        chain, failed = self._parsed(chunk, options)
        return _row_trees(chain, chunk, failed), len(failed)
