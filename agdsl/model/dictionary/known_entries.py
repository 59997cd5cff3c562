"""Whole entries in known analyses. The grammar may be unable to make one unit of `New York`."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from agdsl.corpus.annotations.analysed import NO_LABEL
from agdsl.corpus.corpus import KEPT_WHOLE, KNOWN_SPAN, Corpus, make_items
from agdsl.corpus.items import CUT, FREE, JOINED, UNCROSSED
from agdsl.corpus.symbols.pieces import numbering
from agdsl.errors import DataError
from agdsl.model.dictionary.matching import Matcher


def require_entries_at_spaces(corpus: Corpus, items: NDArray[np.intp]) -> None:
    """In these items, a known unit may cross a kept space only if it is a whole entry."""
    units = corpus.known_entries[np.isin(corpus.known_entries["item"], items)]
    listed = _whole_entries(corpus, np.unique(units["item"]))
    for item, start, end in units[["item", "start", "end"]].tolist():
        edges = corpus.edges[corpus.items.offsets[item] :]
        if UNCROSSED in edges[start + 1 : end] and (item, start, end) not in listed:
            raise DataError(
                f"{corpus.known_place(item)}: this analysis contradicts a space at"
                f" {corpus.place(item)}; a unit can hold one only if a --dictionary lists it"
            )


def with_entries_released(
    corpus: Corpus, items: NDArray[np.intp], outputs: Collection[str]
) -> Corpus:
    """In these items, the grammar is no longer held to the known units that are whole entries.

    An entry can be a span of these `outputs`. The other spans' labels must be resolved again.
    """
    offsets, edges, spans = corpus.items.offsets, corpus.edges.copy(), corpus.known_spans.copy()
    labels = numbering(*corpus.known_labels)
    is_of_entries = np.array([label in outputs for label in labels], np.bool_)[spans["label"]]
    added = []
    for item, start, end in sorted(_whole_entries(corpus, items)):
        own_edges = edges[offsets[item] : offsets[item + 1]]
        first, last = spans["item"].searchsorted([item, item + 1])
        own = spans[first:last]
        alike = (own["start"] == start) & (own["end"] == end)
        named = alike & is_of_entries[first:last]
        is_span = own["exact"][named].any() or KEPT_WHOLE in own["exact"][alike]
        if is_span or _is_between_cuts(own_edges, start, end):
            inside = own_edges[start + 1 : end]
            inside[inside == JOINED] = FREE
            own["exact"][named] = KEPT_WHOLE
            if not named.any():
                added.append((item, labels[NO_LABEL], start, end, KEPT_WHOLE))
    spans = np.unique(np.append(spans, np.array(added, KNOWN_SPAN)))
    released = make_items(corpus.items.symbols, np.diff(offsets), corpus.items.documents, edges)
    return replace(corpus, items=released, known_spans=spans, known_labels=tuple(labels))


def _is_between_cuts(edges: NDArray[np.int8], start: int, end: int) -> bool:
    ends = [edges[at] for at in (start, end) if 0 < at < len(edges)]
    return bool(np.isin(ends, (CUT, UNCROSSED)).all() and (edges[start + 1 : end] == JOINED).all())


def _whole_entries(corpus: Corpus, items: NDArray[np.intp]) -> set[tuple[int, int, int]]:
    """The item, start and end of each that has several symbols."""
    whole, chosen = corpus.options.rules.whole, corpus.items.select(items)
    if not (whole and len(items)):
        return set()
    matches = Matcher(whole, corpus.tokenizer).in_items(chosen, corpus.vocabulary)
    matches = matches[matches["end"] - matches["start"] > 1]
    owners = chosen.owners(matches)
    starts, ends = (matches[edge] - chosen.offsets[owners] for edge in ("start", "end"))
    return set(zip(items[owners].tolist(), starts.tolist(), ends.tolist(), strict=True))
