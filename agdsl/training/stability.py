"""How far a run's analyses depend on its seed: the same data, decoded from different chains."""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from agdsl.corpus.ragged import ranges
from agdsl.training.trained import Trained

_COMPARED_CHAINS, _COMPARED_SYMBOLS = 8, 100_000


def stability(trained: Trained) -> float | None:
    """The F-score between the pooled analyses of the even chains and those of the odd ones."""
    chains = range(len(trained.states))
    labelled = trained.setup.options.decode != "boundaries"
    return _agreement(trained, [chains[::2], chains[1::2]], labelled)


def chain_agreement(trained: Trained) -> float | None:
    """The mean F-score of one chain's analyses against another's."""
    chains = range(len(trained.states))[:_COMPARED_CHAINS]
    return _agreement(trained, [[chain] for chain in chains], labelled=True)


def _agreement(trained: Trained, groups: Sequence[Sequence[int]], labelled: bool) -> float | None:
    """Each group of chains is pooled by itself, on evenly spaced items."""
    setup, states = trained.setup, trained.states
    if len(states) < 2 or not setup.grammar.outputs:
        return None
    offsets = setup.corpus.items.offsets
    items = np.arange(0, len(offsets) - 1, math.ceil(offsets[-1] / _COMPARED_SYMBOLS))
    starts, ends = offsets[items], offsets[items + 1]
    sample = setup.corpus.items.select(items)
    packed = sample.offsets
    shape = (packed[-1], packed[-1] + 1, len(setup.binarized.symbol_names))

    def votes(chain: int) -> NDArray[np.void]:
        counts = states[chain].snapshot.span_counts
        first, last = np.searchsorted(counts["start"], [starts, ends])
        counts = trained.alignments[chain].apply(counts[ranges(first, last - first)])
        for edge in ("start", "end"):
            counts[edge] += np.repeat(packed[:-1] - starts, last - first)
        return counts

    def chosen(group: Sequence[int]) -> NDArray[np.intp]:
        samples = sum(int(states[chain].snapshot.kept[0]) for chain in group)
        spans = trained.span_decoder.pool(sample, map(votes, group), samples)
        places = spans["start"], spans["end"], spans["symbol"] * labelled
        return np.unique(np.ravel_multi_index(places, shape))

    return float(np.mean([_f_score(*pair) for pair in combinations(map(chosen, groups), 2)]))


def _f_score(first: NDArray[np.intp], second: NDArray[np.intp]) -> float:
    total = len(first) + len(second)
    return 2 * len(np.intersect1d(first, second, assume_unique=True)) / total if total else 1.0
