"""With --from, data that the earlier run holds already is not added again."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from agdsl.corpus.corpus import KEPT_WHOLE, Corpus
from agdsl.corpus.items import FREE, JOINED, UNCROSSED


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
    new, edges = _by_key(keys, range(ends[-1], len(items))), corpus.edges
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
                if corpus.known_lines[earlier]:
                    is_met = _is_implied(corpus, item, earlier)
                else:
                    own_edges = edges[parts[item]].tobytes()
                    is_alike = own_edges == edges[parts[earlier]].tobytes() or not any(own_edges)
                    is_met = is_alike and not corpus.known_lines[item]
                if is_met:
                    same[item] = earlier
            del new[key][: len(own)]
    return corpus.with_repeats_joined(same)


def _by_key(keys: Sequence[object], items: Iterable[int]) -> dict[object, list[int]]:
    found = defaultdict(list)
    for item in items:
        found[keys[item]].append(item)
    return found


def _is_implied(corpus: Corpus, item: int, earlier: int) -> bool:
    """Whether the earlier item's known analysis meets all that is known of the new one."""
    (edges, spans), (old_edges, old_spans) = _known(corpus, item), _known(corpus, earlier)
    is_met = (edges == FREE) | (edges == old_edges)
    extents = spans[["start", "end"]].tolist()
    for start, end in old_spans[old_spans["exact"] == KEPT_WHOLE][["start", "end"]].tolist():
        inside = slice(start + 1, end)
        is_met[inside] |= edges[inside] == JOINED
        if corpus.known_lines[item] and UNCROSSED in edges[inside] and (start, end) not in extents:
            return False
    exact = {(label, start, end): how for _, label, start, end, how in old_spans.tolist()}
    has_spans = all(exact.get(span[1:4], -1) >= span[4] for span in spans.tolist())
    return has_spans and bool(is_met.all())


def _known(corpus: Corpus, item: int) -> tuple[NDArray[np.int8], NDArray[np.void]]:
    """Its edges and spans."""
    first, last = (bisect_left(corpus.known_spans["item"], each) for each in (item, item + 1))
    edges = corpus.edges[slice(*corpus.items.offsets[item : item + 2])]
    return edges, corpus.known_spans[first:last]
