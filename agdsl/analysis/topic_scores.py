"""How good topics are, with no gold: their coherence, and their perplexity on held-out words."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from agdsl.analysis.topics import TopicFamily, Topics
from agdsl.corpus.corpus import Corpus

_SMOOTHING = 0.1  # Added to each word's count in each topic.
_MOST_WORDS, _MOST_CELLS, _STEPS = 60_000, 1_500_000, 20


def coherence(corpus: Corpus, top_words: Sequence[Sequence[str]]) -> float:
    """The mean NPMI of the pairs of each topic's words, which meet if a document has both."""
    from scipy.sparse import csc_array

    items, documents = corpus.items, corpus.document_count
    numbers = {word: number for number, word in enumerate(corpus.vocabulary)}
    topics = [[numbers[word] for word in words] for words in top_words]
    wanted = np.isin(items.symbols, [word for words in topics for word in words])
    places = np.repeat(items.documents, np.diff(items.offsets))[wanted], items.symbols[wanted]
    present = csc_array((np.ones(len(places[0])), places), (documents, len(numbers))).sign()
    scores = []
    for words in topics:
        joint = (present[:, words].T @ present[:, words]).toarray() / documents
        for a, b in zip(*np.triu_indices(len(words), 1), strict=True):
            both, apart = joint[a, b], joint[a, a] * joint[b, b]
            scores.append(math.log(both / apart, 1 / both) if 0 < both < 1 else 2 * both - 1)
    return float(np.mean(scores)) if scores else math.nan


def perplexity(
    corpus: Corpus,
    family: TopicFamily,
    topics: Topics,
    chains: Iterable[NDArray[np.void]],
    samples: int,
) -> float:
    """By document completion, on documents at even steps through the corpus.

    A document's own counts are taken out of the topics. Every other word of it then gives its
    proportions, and the remaining words are scored one by one, whether in a phrase or not.
    """
    items, size = corpus.items, len(topics.names)
    is_word = corpus.are_words(np.arange(len(corpus.vocabulary)))
    documents = np.repeat(items.documents, np.diff(items.offsets))
    most = min(_MOST_WORDS, _MOST_CELLS // size)
    step = math.ceil(topics.word_counts.sum() / most) or 1
    places = np.flatnonzero(is_word[items.symbols] & (documents % step == 0))
    places = places[np.argsort(documents[places], kind="stable")]
    own = family.place_counts(corpus, chains, places) / samples
    words, sizes = (np.cumsum(is_word) - 1)[items.symbols[places]], topics.word_counts.sum(axis=1)
    prior, logs = (sizes + 1) / (sizes + 1).sum(), [np.zeros(0)]
    for rows in np.split(np.arange(len(places)), 1 + np.flatnonzero(np.diff(documents[places]))):
        distinct, which = np.unique(words[rows], return_inverse=True)
        counts = topics.word_counts[:, distinct].T.copy()
        np.subtract.at(counts, which, own[rows])
        totals = sizes - own[rows].sum(axis=0) + _SMOOTHING * len(topics.words)
        likelihoods, shares = ((counts + _SMOOTHING) / totals)[which], prior
        seen, held = likelihoods[::2], likelihoods[1::2]
        for _ in range(_STEPS):
            shares = (prior + shares * (seen / (seen @ shares)[:, None]).sum(0)) / (1 + len(seen))
        logs.append(np.log(held @ shares))
    scored = np.concatenate(logs)
    return math.exp(-scored.mean()) if len(scored) else math.nan
