"""Build the kernels' structs from a compiled grammar and items."""

from weakref import WeakKeyDictionary

import numpy as np

from agdsl.compiler.back.binarized import ADAPTED, NONE
from agdsl.compiler.back.indexed import IndexedGrammar
from agdsl.corpus.items import CUT, FREE, JOINED, UNCROSSED, Items
from agdsl.corpus.ragged import offsets_of
from agdsl.engine.runtime.kernel import kernel
from agdsl.engine.runtime.randomness import Random
from agdsl.engine.state.pools import (
    KNOWN_SPANS,
    RESTAURANT,
    TABLE,
    UNCROSSED_EDGES,
    Grammar,
    State,
    Text,
)
from agdsl.engine.state.trie import ROOT, Trie, find_node, shrunk

# Where learned hyperparameters start. A first parse then opens tables freely.
_FIRST_DISCOUNT, _FIRST_CONCENTRATION = 0.1, 1000.0


def _adapted(indexed: IndexedGrammar) -> np.ndarray:
    """Without their copies."""
    return indexed.symbols[np.flatnonzero(indexed.binarized.symbol_kind == ADAPTED)]


def new_grammar(indexed: IndexedGrammar) -> Grammar:
    binarized, symbols = indexed.binarized, indexed.symbols
    adapted = _adapted(indexed)
    per_document = binarized.symbol_per_document[binarized.distribution_symbol[1:]]
    return Grammar(
        symbols=symbols,
        rules=indexed.rules,
        branches=indexed.branches,
        distribution_prior=indexed.distribution_prior,
        literal_rules=indexed.literal_rules,
        literal_count=len(binarized.literal_offsets) - 1,
        typical_terminal=indexed.typical_terminal,
        is_typical=indexed.is_typical,
        literals=_literal_trie(indexed),
        programs=indexed.programs,
        steps=indexed.steps,
        start=binarized.start,
        masks=indexed.masks,
        mask_labels=indexed.mask_labels,
        label_count=indexed.mask_labels.shape[1],
        unary_depth=indexed.unary_depth,
        adaptor_nesting=indexed.adaptor_nesting,
        longest_yield=adapted["longest"].max(initial=0),
        labels_hold_outputs=adapted["has_outputs"].any(),
        document_rules=indexed.rules["per_document"].sum(),
        document_distributions=per_document.sum(),
        document_restaurants=adapted["per_document"].sum(),
        shared_distributions=len(indexed.distribution_prior) - per_document.sum(),
    )


_LITERAL_TRIES: WeakKeyDictionary[IndexedGrammar, Trie] = WeakKeyDictionary()


def _literal_trie(indexed: IndexedGrammar) -> Trie:
    if indexed not in _LITERAL_TRIES:
        grammar = indexed.binarized
        literals = grammar.literal_terminals, grammar.literal_offsets
        _LITERAL_TRIES[indexed] = spelling_trie(*literals, first=len(grammar.terminals))[0]
    return _LITERAL_TRIES[indexed]


def spelling_trie(
    terminals: np.ndarray, offsets: np.ndarray, first: int = 0
) -> tuple[Trie, np.ndarray]:
    """A trie that holds the last run with each spelling, and each run's previous one, or NONE."""
    trie, runs = Trie(), Text(symbols=terminals, offsets=offsets)
    trie.clear(len(terminals) - int(offsets[first]))
    previous = Text(symbols=np.full(len(offsets) - 1, NONE))
    if len(offsets) - 1 > first:
        _add_runs(trie, runs, first, previous)
    return shrunk(trie), previous.symbols  # The runs may share many prefixes.


@kernel
def _add_runs(trie: Trie, runs: Text, first: int, previous: Text) -> None:
    for run in range(first, len(runs.offsets) - 1):
        start, end = runs.offsets[run], runs.offsets[run + 1]
        slot = trie.slots[find_node(trie, ROOT, runs.symbols, start, end, True)]
        previous.symbols[run], slot.value = slot.value, run


def new_text(items: Items) -> Text:
    text = Text(symbols=items.symbols, offsets=items.offsets, documents=items.documents)
    text.constraints = np.zeros(len(items), np.int8)
    if items.known is not None and len(items):
        known, starts = items.known, items.offsets[:-1]
        text.edges = edges = np.append(known.edges, np.int8(FREE))
        edges[starts] = FREE
        text.constraints[np.logical_or.reduceat(edges == UNCROSSED, starts)] = UNCROSSED_EDGES
        marked = np.logical_or.reduceat((edges == CUT) | (edges == JOINED), starts)
        text.constraints[marked | (np.diff(known.span_offsets) > 0)] = KNOWN_SPANS
        if len(known.spans):
            spans, origins = known.spans.copy(), np.repeat(starts, np.diff(known.span_offsets))
            spans["start"] += origins
            spans["end"] += origins
            text.spans = spans[np.argsort(spans["start"], kind="stable")]
            text.span_offsets = offsets_of(np.bincount(spans["start"], minlength=len(edges)))
    return text


def longest_item(text: Text) -> int:
    return int(np.diff(text.offsets).max(initial=1))


def document_count(text: Text) -> int:
    return int(text.documents.max(initial=-1)) + 1


def new_state(indexed: IndexedGrammar, items: Items) -> State:
    """A state with no trees."""
    grammar, text = new_grammar(indexed), new_text(items)
    more = max(0, document_count(text) - 1)
    adaptors = indexed.binarized.family_adaptors
    restaurants = len(_adapted(indexed))
    trie = Trie()
    trie.clear(0)

    def first(value: float | None, default: float) -> float:
        return default if value is None else value

    return State(
        grammar=grammar,
        text=text,
        random=Random(),
        rule_counts=np.zeros(len(grammar.rules) + more * grammar.document_rules, np.int32),
        distribution_counts=np.zeros(
            len(grammar.distribution_prior) + more * grammar.document_distributions, np.int32
        ),
        restaurants=np.zeros(restaurants + more * grammar.document_restaurants, RESTAURANT),
        discount=[first(adaptor.discount.value, _FIRST_DISCOUNT) for adaptor in adaptors],
        concentration=[first(a.concentration.value, _FIRST_CONCENTRATION) for a in adaptors],
        tree_offsets=np.zeros(len(items) + 1, np.int64),
        tables=np.zeros(1, TABLE),
        table_text=Text(),
        lists_tables=grammar.labels_hold_outputs and len(text.edges) > 0,
        yield_trie=trie,
    )
