"""Known cuts that pooling would lose.

Where the outputs leave gaps, samples can meet one cut with different spans, and none of those need
win the vote. Such an item takes the analysis of one sample, since each sample meets every cut.
"""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from agdsl.corpus.items import CUT, Items
from agdsl.engine.weighted.parser import Spans
from agdsl.training.run.trained import Trained

_IDENTITY = ["start", "end", "symbol"]


def with_known_cuts(trained: Trained, spans: Spans, certain: int) -> Spans:
    """The spans' counts are out of `certain`."""
    items = trained.setup.corpus.items
    lacking = _lacking_a_cut(items, spans)
    if not lacking.any():
        return spans
    sample = trained.chain(trained.best_chain).spans()
    sample = sample[lacking[items.owners(sample)]]
    chains, samples = trained.votes()
    votes: Counter[tuple[int, int, int]] = Counter()
    for counts in chains:
        own = counts[lacking[items.owners(counts)]]
        for span, count in zip(own[_IDENTITY].tolist(), own["count"].tolist(), strict=True):
            votes[span] += count
    # The last sample may not be a kept one, and so may have a span with no vote.
    won = np.array([votes[span] for span in sample[_IDENTITY].tolist()], np.int64)
    sample["count"] = won.clip(1, samples) * certain // samples
    spans = np.append(spans[~lacking[items.owners(spans)]], sample)
    return spans[np.argsort(spans["start"], kind="stable")]


def _lacking_a_cut(items: Items, spans: Spans) -> NDArray[np.bool_]:
    """Per item."""
    if items.known is None:
        return np.zeros(len(items), np.bool_)
    unmet = np.append(items.known.edges == CUT, False)
    unmet[spans["start"]] = unmet[spans["end"]] = False
    return np.logical_or.reduceat(unmet, items.offsets[:-1])
