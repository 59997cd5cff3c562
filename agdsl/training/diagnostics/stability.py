"""How far a run's analyses depend on its seed: the same data, decoded from different chains."""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from agdsl.corpus.items import Items
from agdsl.corpus.ragged import ranges
from agdsl.training.run.trained import Trained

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
    offsets, items = setup.corpus.items.offsets, spread_items(setup.corpus.items, _COMPARED_SYMBOLS)
    starts, ends = offsets[items], offsets[items + 1]
    decoder, sample = trained.decoder(items)
    packed = sample.offsets

    def votes(chain: int) -> NDArray[np.void]:
        counts = states[chain].snapshot.span_counts
        first, last = np.searchsorted(counts["start"], [starts, ends])
        counts = trained.alignments[chain].apply(counts[ranges(first, last - first)])
        for edge in ("start", "end"):
            counts[edge] += np.repeat(packed[:-1] - starts, last - first)
        return counts

    def chosen(group: Sequence[int]) -> NDArray[np.void]:
        samples = sum(int(states[chain].snapshot.kept[0]) for chain in group)
        return decoder.pool(sample, map(votes, group), samples)

    pairs = combinations(map(chosen, groups), 2)
    return float(np.mean([span_f_score(*pair, labelled) for pair in pairs]))


def spread_items(items: Items, symbols: int) -> NDArray[np.intp]:
    """Evenly spaced ones, with about so many symbols at most."""
    return np.arange(0, len(items), math.ceil(len(items.symbols) / symbols))


def span_f_score(first: NDArray[np.void], second: NDArray[np.void], labelled: bool) -> float:
    first, second = span_identities(first, labelled), span_identities(second, labelled)
    total = len(first) + len(second)
    return 2 * len(np.intersect1d(first, second, assume_unique=True)) / total if total else 1.0


def span_identities(spans: NDArray[np.void], labelled: bool = True) -> NDArray[np.void]:
    """The distinct spans, by their places and perhaps their labels alone."""
    columns = spans["start"], spans["end"], spans["symbol"] * labelled
    distinct = np.unique(np.column_stack(columns).view("V24").ravel())  # Bytes sort fastest.
    return distinct.view([("start", "i8"), ("end", "i8"), ("symbol", "i8")])
