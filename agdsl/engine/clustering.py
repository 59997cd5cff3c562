"""A start for `[doc]` grammars, in which like documents lean to the same choice.

From a random start, one chain in four splits one subject and merges two others, and stays so.
Spherical k-means has the same traps, but it is cheap enough to be tried several times.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import BinarizedGrammar
from agdsl.compiler.back.dirichlet import document_choices
from agdsl.engine.state.pools import State, Text

_STEPS, _MOST_TRIES, _WORK = 12, 10, 2e7


@contextmanager
def leaning_to_clusters(grammar: BinarizedGrammar, state: State) -> Iterator[None]:
    """Meanwhile, each document has extra counts of one rule of its widest choice."""
    from scipy.optimize import linear_sum_assignment

    rules, text = document_choices(grammar), state.text
    distribution = np.bincount(grammar.rule_distribution[rules]).argmax()
    rules = rules[grammar.rule_distribution[rules] == distribution]
    random = np.random.default_rng(state.random.state % 2**64)
    clusters = cluster_documents(text, len(rules), random)
    documents = np.arange(len(clusters))
    slots = rules + documents[:, None] * state.grammar.document_rules
    # The first parse shows which cluster a seeded rule should have.
    uses = np.zeros((len(rules), len(rules)))
    np.add.at(uses, clusters, state.rule_counts[slots])
    uses -= uses.sum(axis=1, keepdims=True) * uses.sum(axis=0) / max(1, uses.sum())
    slots = slots[documents, linear_sum_assignment(uses, maximize=True)[1][clusters]]
    totals = distribution + documents * state.grammar.document_distributions
    extra = 2 * np.bincount(text.documents, np.diff(text.offsets)).astype(np.int32)
    for counts, places in ((state.rule_counts, slots), (state.distribution_counts, totals)):
        counts[places] += extra
    yield
    for counts, places in ((state.rule_counts, slots), (state.distribution_counts, totals)):
        counts[places] -= extra


def cluster_documents(text: Text, size: int, random: np.random.Generator) -> NDArray[np.intp]:
    """Each document's cluster, by the cosines of tf-idf vectors."""
    from scipy.sparse import csr_array

    places = np.repeat(text.documents, np.diff(text.offsets)), text.symbols
    vectors = csr_array((np.ones(len(text.symbols), np.float32), places))
    rarity = np.log((1 + vectors.shape[0]) / np.bincount(vectors.indices).clip(1))
    vectors.data = ((1 + np.log(vectors.data)) * rarity[vectors.indices]).astype(np.float32)
    lengths = np.sqrt((vectors * vectors).sum(axis=1))
    vectors.data /= np.repeat(lengths, np.diff(vectors.indptr))
    tries = int(np.clip(_WORK / (vectors.nnz * size), 1, _MOST_TRIES))
    return max((_k_means(vectors, size, random) for _ in range(tries)), key=lambda t: t[0])[1]


def _k_means(vectors: Any, size: int, random: np.random.Generator) -> tuple[float, NDArray]:
    from scipy.sparse import csr_array

    documents = np.arange(vectors.shape[0])
    clusters = random.permutation(documents) % size
    for _ in range(_STEPS):
        members = csr_array(
            (np.ones(len(documents), "f"), (clusters, documents)), (size, len(documents))
        )
        sums = (members @ vectors).T.toarray(order="C")
        squares = np.einsum("ij,ij->j", sums, sums)
        products = vectors @ sums
        # A document is compared with the rest of its cluster, or it would never leave a small one.
        own = products[documents, clusters]
        products /= np.sqrt(squares.clip(1e-6))
        rest = np.sqrt((squares[clusters] - 2 * own + 1).clip(0))
        products[documents, clusters] = np.where(rest > 0.1, (own - 1) / rest.clip(0.1), 1)
        clusters = products.argmax(axis=1)
    return float(np.sqrt(squares).sum()), clusters
