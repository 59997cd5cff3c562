"""With --from, data that the earlier run holds already is not added again."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from agdsl.corpus.corpus import Corpus


def without_earlier_data(corpus: Corpus, ends: Sequence[int]) -> Corpus:
    """The new rows take the items of each earlier data set that they hold whole, in any order.

    The earlier sets end at these items. A line that merely occurs in both is new evidence.
    """
    items, grouped = corpus.items, set(corpus.groups.values())
    parts = [slice(*pair) for pair in pairwise(items.offsets.tolist())]
    keys = [
        (items.symbols[part].tobytes(), document if document in grouped else None)
        for part, document in zip(parts, items.documents.tolist(), strict=True)
    ]
    new, known = _by_key(keys, range(ends[-1], len(items))), _known(corpus, parts)
    same, used = np.arange(len(items), dtype=np.int32), set(corpus.rows.items.tolist())
    for first, last in pairwise([0, *ends]):
        old = _by_key(keys, (item for item in range(first, last) if item not in used))
        lacking = (own for key, own in old.items() if len(new[key]) < len(own))
        # A known analysis is an item even where the data lacks it.
        if not all(corpus.known_lines[own].all() for own in lacking):
            continue
        for key, own in old.items():
            for earlier, item in zip(own, new[key], strict=False):
                # The earlier tree may break what has become known since.
                if known[item] in ([], known[earlier]):
                    same[item] = earlier
            del new[key][: len(own)]
    return corpus.with_repeats_joined(same)


def _by_key(keys: Sequence[object], items: Iterable[int]) -> dict[object, list[int]]:
    found = defaultdict(list)
    for item in items:
        found[keys[item]].append(item)
    return found


def _known(corpus: Corpus, parts: Sequence[slice]) -> list[list[object]]:
    """For each item, its known edges and spans."""
    edges = (part.tobytes().rstrip(b"\0") for part in map(corpus.edges.__getitem__, parts))
    known: list[list[object]] = [[own] if own else [] for own in edges]
    for item, *span in corpus.known_spans.tolist():
        known[item].append(span)
    return known
