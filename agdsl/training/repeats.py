"""With --from, data that the earlier run holds already is not added again."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from agdsl.corpus.corpus import Corpus


def without_earlier_data(corpus: Corpus, ends: Sequence[int]) -> Corpus:
    """The new rows take the items of each earlier data set that they hold whole, in any order.

    The earlier sets end at these items. A line that merely occurs in both is new evidence.
    """
    items, grouped = corpus.items, set(corpus.groups.values())
    offsets, edges = items.offsets.tolist(), corpus.edges
    keys = [
        (items.symbols[start:end].tobytes(), document if document in grouped else None)
        for (start, end), document in zip(pairwise(offsets), items.documents.tolist(), strict=True)
    ]

    def known(item: int) -> tuple[bytes, list[tuple[int, ...]]]:
        first, last = np.searchsorted(span_items, [item, item + 1])
        spans = [span[1:] for span in corpus.known_spans[first:last].tolist()]
        return edges[offsets[item] : offsets[item + 1]].tobytes().rstrip(b"\0"), spans

    span_items = corpus.known_spans["item"].copy()
    new: dict[object, list[int]] = defaultdict(list)
    for item in reversed(range(ends[-1], len(items))):
        new[keys[item]].append(item)
    same, used = np.arange(len(items), dtype=np.int32), set(corpus.rows.items.tolist())
    for first, last in pairwise([0, *ends]):
        old: dict[object, list[int]] = defaultdict(list)
        for item in range(first, last):
            if item not in used:
                old[keys[item]].append(item)
        # A known analysis is an item even where the data lacks it.
        if all(
            len(new[key]) >= len(own) or corpus.known_lines[own].all() for key, own in old.items()
        ):
            for key, own in old.items():
                for earlier in own[: len(new[key])]:
                    item = new[key].pop()
                    # The earlier tree may break what has become known since.
                    if (
                        items.known is None
                        and not len(span_items)
                        or known(item) in ((b"", []), known(earlier))
                    ):
                        same[item] = earlier
    corpus = replace(corpus, rows=replace(corpus.rows, items=same[corpus.rows.items]))
    return corpus.without(np.flatnonzero(same != np.arange(len(items))))
