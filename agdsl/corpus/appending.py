"""New training data after that of an earlier run."""

from dataclasses import replace

import numpy as np

from agdsl.corpus.corpus import Corpus, Marks, make_items
from agdsl.corpus.items import GAP
from agdsl.corpus.symbols.pieces import numbering, numbers_of


def appended(earlier: Corpus, new: Corpus) -> Corpus:
    old, added = earlier.items, new.items
    labels = numbering(*earlier.known_labels)
    spans = new.known_spans.copy()
    spans["label"] = numbers_of(new.known_labels, labels)[spans["label"]]
    spans["item"] += len(old)
    joined = replace(
        new,
        items=make_items(
            np.concatenate([old.symbols, added.symbols]),
            np.concatenate([np.diff(old.offsets), np.diff(added.offsets)]),
            np.concatenate([old.documents, added.documents]),
            np.concatenate([earlier.edges, new.edges]),
        ),
        rows=replace(new.rows, items=new.rows.items + np.int32(len(old))),
        item_counts=np.concatenate([earlier.item_counts, new.item_counts]),
        known_lines=np.concatenate([earlier.known_lines, new.known_lines]),
        item_users=np.concatenate([earlier.item_users, new.item_users]),
        known_spans=np.concatenate([earlier.known_spans, spans]),
        known_labels=tuple(labels),
        known_marks=_marks_of(earlier, new),
    )
    return _without_repeats(joined, len(old)) if new.options.distinct else joined


def _marks_of(earlier: Corpus, new: Corpus) -> dict[str, Marks]:
    """A new analysis of an item has its own marks, or none."""
    marks = dict(earlier.known_marks)
    if marks:
        for item in np.flatnonzero(new.known_lines).tolist():
            marks.pop(new.spelling(item), None)
    return marks | dict(new.known_marks)


def _without_repeats(corpus: Corpus, old_count: int) -> Corpus:
    """A word that the earlier corpus had is still one item, unless more is now known of it."""
    items, edges = corpus.items, corpus.edges
    grouped = set(corpus.groups.values())
    ends, documents = items.offsets.tolist(), items.documents.tolist()
    first: dict[object, int] = {}
    same = np.arange(len(items), dtype=np.int32)
    for item, document in enumerate(documents):
        part = slice(ends[item], ends[item + 1])
        key = items.symbols[part].tobytes(), document if document in grouped else None
        if item < old_count:
            first.setdefault(key, item)
        elif not (corpus.known_lines[item] or edges[part].any() or GAP in items.symbols[part]):
            same[item] = first.get(key, item)
    return corpus.with_repeats_joined(same)
