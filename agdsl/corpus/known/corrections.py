"""More known analyses for a corpus that has been read already."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agdsl.corpus.corpus import Corpus, make_items
from agdsl.corpus.items import CUT, UNCROSSED, Items
from agdsl.corpus.known.constraints import with_items
from agdsl.corpus.known.levels import Levels
from agdsl.corpus.reading import read_corpus


def corrected(
    corpus: Corpus, described: Mapping[str, Any], takes_labels: bool, levels: Levels
) -> tuple[Corpus, NDArray[np.intp]]:
    """The corpus, and its items that the file analyses. Those that it lacked come last.

    An item's new analysis takes the place of any that it had. The file is `described` by the
    options `known`, `known_format` and `tiers`.
    """
    options = corpus.options.for_new_data(**described, encoding=corpus.options.encoding)
    both = read_corpus(
        corpus.rows.text.split("\n"), options, corpus, takes_labels=takes_labels, levels=levels
    )
    old, spelled = len(corpus.items), _spellings(both.items)
    given = {spelled[item]: item for item in np.flatnonzero(both.known_lines) if item >= old}
    sources = [given.get(spelling, item) for item, spelling in enumerate(spelled[:old])]
    lacking = sorted(set(given.values()).difference(sources))
    taken = np.array([*sources, *lacking])
    merged = with_items(both, taken)

    # A row's spaces, document and count are its own, whichever row the analysis matched.
    edges, size = merged.edges.copy(), len(corpus.items.symbols)
    edges[:size][edges[:size] == UNCROSSED] = CUT
    edges[:size][corpus.edges == UNCROSSED] = UNCROSSED
    documents = np.append(corpus.items.documents, corpus.document_count + np.arange(len(lacking)))
    return replace(
        corpus,
        options=replace(corpus.options, **described),
        vocabulary=both.vocabulary,
        items=make_items(merged.items.symbols, np.diff(merged.items.offsets), documents, edges),
        item_counts=np.append(corpus.item_counts, np.ones(len(lacking), np.int64)),
        known_lines=merged.known_lines,
        item_users=np.append(corpus.item_users, merged.item_users[old:]),
        known_spans=merged.known_spans,
        known_labels=both.known_labels,
        known_note=both.known_note,
        known_marks=both.known_marks,
    ), np.flatnonzero(taken >= old)


def _spellings(items: Items) -> list[bytes]:
    data = items.symbols.tobytes()
    return [data[a:b] for a, b in pairwise((items.offsets * items.symbols.itemsize).tolist())]
