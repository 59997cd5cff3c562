"""A word's count as evidence about its cuts, which the sampler draws from word types alone.

A derived word is usually rarer than the other words with the same parts (Hay 2001). So a word that
outnumbers those relatives is likely to be stored whole, as is one of a language's very commonest;
and a common word with commoner relatives is likely to be built as they are.
"""

from collections import Counter
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from agdsl.corpus.corpus import Corpus
from agdsl.corpus.ragged import offsets_of, ranges
from agdsl.engine.weighted.leanings import STEP, Leanings

_COMMON, _COMMONEST = 1e-5, 3e-3  # Shares of all the counts.
_LEAST_COUNT = 10  # In a small text, those shares are reached by chance.
_DOMINANCE = 0.7  # The log odds against a cut, for each e-fold of a word over its relatives.
_MOST_RELATIVES, _LONGEST = 100_000, 30


def has_counts(corpus: Corpus) -> bool:
    return corpus.options.distinct and corpus.item_counts.max(initial=0) >= _LEAST_COUNT


def leanings_of(corpus: Corpus, spans: NDArray[np.void]) -> Leanings:
    """The `spans` are the analyses that were chosen without counts."""
    items, counts = corpus.items, corpus.item_counts.astype(np.float64)
    common = max(_COMMON * counts.sum(), _LEAST_COUNT)
    commonest = max(_COMMONEST * counts.sum(), 10 * _LEAST_COUNT)
    lengths = np.diff(items.offsets)
    ranked = np.argsort(-counts, kind="stable")[:_MOST_RELATIVES]
    ranked = ranked[lengths[ranked] <= _LONGEST]
    is_cut = np.zeros(len(items.symbols) + 1, np.bool_)
    is_cut[spans["start"]] = is_cut[spans["end"]] = is_cut[items.offsets] = True
    text, size = items.symbols.tobytes(), items.symbols.itemsize
    cuts, first_cut = (np.flatnonzero(is_cut) * size).tolist(), offsets_of(is_cut)[items.offsets]

    family: Counter[bytes] = Counter()  # Of each run of morphs, the count of the words with it.
    bounds = zip(first_cut[ranked].tolist(), first_cut[ranked + 1].tolist(), strict=True)
    for (first, last), count in zip(bounds, counts[ranked].tolist(), strict=True):
        for start, end in combinations(cuts[first : last + 1], 2):
            family[text[start:end]] += count

    words = ranked[counts[ranked] >= max(common / 2, _LEAST_COUNT)]
    places = ranges(items.offsets[words], lengths[words])
    edges = (items.offsets[np.stack([words, words + 1], axis=1)] * size).tolist()
    relatives = np.array(
        [
            min(family[text[start:cut]], family[text[cut:end]])
            for start, end in edges
            for cut in range(start, end, size)
        ]
    )
    own = np.repeat(counts[words], lengths[words])
    excess = np.log((own + common) / ((relatives - own * is_cut[places]).clip(0) + common))
    against = np.where(excess > 0, _DOMINANCE * excess, own / (own + common) * excess.clip(-1))
    steps = ((against + np.log1p((own / commonest) ** 2)) / STEP).round().clip(-127, 127)
    return Leanings(lengths[words].astype(np.int32), items.symbols[places], steps.astype(np.int8))
