"""Longer words than one batch can afford.

In an alphabet, a chain on one batch stops at fragments such as `transl ation`, and batches that
start from those keep them. So neighbours in a list that often come together are offered as one
yield, and the next parse decides. Where a symbol is a syllable or a morph, that only glues words.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.indexed import IndexedGrammar, index_grammar
from agdsl.corpus.items import FREE, Items
from agdsl.corpus.ragged import offsets_of
from agdsl.engine.weighted.parser import Spans, WeightedParser
from agdsl.training.estimation.entries import entry_keys, span_entries
from agdsl.training.estimation.weights import voted_symbols
from agdsl.training.setup import Setup

_MOST_BITS = 6.0  # Of a letter. English has 4.2, and Chinese 9.5.
_LEAST_SHARE = 0.3  # Of the uses of the rarer neighbour.


def joinable(indexed: IndexedGrammar) -> NDArray[np.intp]:
    """The innermost adapted outputs that stand in lists."""
    return np.intersect1d(np.flatnonzero(voted_symbols(indexed)), indexed.lists["element"])


def needs_joining(setup: Setup) -> bool:
    """Not if examples or a dictionary say what a word is, or an item is one."""
    corpus, options = setup.corpus, setup.options
    if options.known or options.dictionary or corpus.options.distinct:
        return False
    shares = np.unique(corpus.items.symbols, return_counts=True)[1] / len(corpus.items.symbols)
    return len(joinable(setup.indexed)) > 0 and -float(shares @ np.log2(shares)) < _MOST_BITS


def joined_spans(indexed: IndexedGrammar, items: Items, spans: Spans) -> Spans:
    """One over each use of a pair that is common enough, and that its symbol can derive."""
    found = [spans[:0]]
    for symbol in joinable(indexed).tolist():
        own = spans[spans["symbol"] == symbol]
        keys = entry_keys(span_entries(items, own))
        _, words, uses = np.unique(keys, return_inverse=True, return_counts=True)
        between = own["start"][1:]
        touching = (own["end"][:-1] == between) & ~np.isin(between, items.offsets)
        if items.known is not None:
            touching &= items.known.edges[between] == FREE
        first = np.flatnonzero(touching)
        left, right = words[first], words[first + 1]
        _, pairs, counts = np.unique(
            left * len(uses) + right, return_inverse=True, return_counts=True
        )
        first = first[
            counts[pairs] > np.maximum(1, _LEAST_SHARE * np.minimum(uses[left], uses[right]))
        ]
        joined = own[first]
        joined["end"] = own["end"][first + 1]
        found.append(_derivable(indexed, symbol, items, joined))
    return np.concatenate(found)


def _derivable(indexed: IndexedGrammar, symbol: int, items: Items, spans: Spans) -> Spans:
    spans = spans[spans["end"] - spans["start"] <= indexed.symbols["longest"][symbol]]
    if not len(spans):
        return spans
    found = span_entries(items, spans)
    yields = Items(found.terminals, offsets_of(found.lengths), np.zeros(len(spans), np.int32))
    parser = WeightedParser(index_grammar(replace(indexed.binarized, start=symbol)))
    return np.delete(spans, parser.underivable(yields))
