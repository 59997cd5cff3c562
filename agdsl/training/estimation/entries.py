"""What a sample or an analysis remembers, as entries of a lexicon."""

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import NONE
from agdsl.compiler.back.indexed import IndexedGrammar
from agdsl.corpus.items import Items
from agdsl.corpus.ragged import offsets_of, ranges, sums_by
from agdsl.engine.chain import Snapshot
from agdsl.engine.weighted.job import INNER_SPAN
from agdsl.engine.weighted.lexicon import Lexicon

_WORD = np.uint64


def table_entries(indexed: IndexedGrammar, sample: Snapshot) -> tuple[Lexicon, NDArray[np.float64]]:
    """An entry for each table, with its (customers - discount); and each symbol's
    (customers + concentration), which that is out of."""
    grammar, symbols, customers = indexed.binarized, sample.table_symbol, sample.table_customers
    totals = sums_by(symbols, customers, len(grammar.symbol_names))
    totals += np.append(sample.concentration, 0.0)[grammar.symbol_family]
    counts = customers - sample.discount[grammar.symbol_family[symbols]]
    spans = _label_spans(indexed, sample)
    lexicon = Lexicon(symbols, counts, sample.table_length, sample.table_yields, *spans)
    return lexicon, np.maximum(totals, 1e-100)


def _label_spans(indexed: IndexedGrammar, sample: Snapshot) -> tuple[NDArray, NDArray[np.void]]:
    """How many output spans each table's label has, with those of the tables in it; and those."""
    grammar, sizes = indexed.binarized, np.diff(sample.label_offsets)
    choices, lengths = sample.labels["choice"], sample.labels["length"]
    rules, is_table = np.maximum(choices, 0), choices < 0
    symbols = grammar.rule_symbol[rules]
    symbols[is_table] = sample.table_symbol[~choices[is_table]]
    starts = offsets_of(lengths * (is_table | (grammar.rule_literal[rules] != NONE)))
    starts = starts[:-1] - np.repeat(starts[sample.label_offsets[:-1]], sizes)
    has_outputs = indexed.symbols["has_outputs"] == 1
    opened = is_table & has_outputs[symbols]

    owners = tables = np.flatnonzero(has_outputs[sample.table_symbol])
    places, found = np.zeros(len(tables), np.int64), [np.zeros((3, 0), np.int64)]
    while len(tables):
        nodes = ranges(sample.label_offsets[tables], sizes[tables])
        owners = np.repeat(owners, sizes[tables])
        places = np.repeat(places, sizes[tables]) + starts[nodes]
        found.append(np.stack([owners, places, nodes])[:, grammar.symbol_output[symbols[nodes]]])
        below = opened[nodes]
        tables, owners, places = ~choices[nodes[below]], owners[below], places[below]
    owners, places, nodes = np.hstack(found)
    order = np.argsort(owners << 24 | places, kind="stable")
    spans = np.zeros(len(order), INNER_SPAN)
    spans["symbol"], spans["start"] = symbols[nodes[order]], places[order]
    spans["end"] = spans["start"] + lengths[nodes[order]]
    return np.bincount(owners, minlength=len(sizes)).astype(np.int32), spans


def span_entries(items: Items, spans: NDArray[np.void]) -> Lexicon:
    """An entry for each span, with a count of 1."""
    lengths = (spans["end"] - spans["start"]).astype(np.int32)
    terminals = items.symbols[ranges(spans["start"], lengths)]
    no_spans = np.zeros(len(spans), np.int32), np.zeros(0, INNER_SPAN)
    return Lexicon(spans["symbol"], np.ones(len(spans)), lengths, terminals, *no_spans)


def entry_keys(lexicon: Lexicon) -> NDArray[np.uint64]:
    """A 64-bit hash of each entry: its symbol, yield and spans."""
    spans = lexicon.spans
    inner = _scrambled(_scrambled(spans["symbol"]) + spans["start"].astype(_WORD)) + spans[
        "end"
    ].astype(_WORD)
    return yield_keys(lexicon) + _scrambled(~lexicon.symbols) + _sums(inner, lexicon.span_counts)


def yield_keys(lexicon: Lexicon) -> NDArray[np.uint64]:
    """A 64-bit hash of each entry's yield."""
    return run_keys(lexicon.terminals, lexicon.lengths)


def run_keys(terminals: NDArray[np.int32], lengths: NDArray) -> NDArray[np.uint64]:
    places = ranges(np.zeros(len(lengths), np.int64), lengths)
    return _sums(places << 32 | terminals, lengths)


def _sums(values: NDArray, lengths: NDArray[np.int32]) -> NDArray[np.uint64]:
    running = np.append(_WORD(0), np.cumsum(_scrambled(values), dtype=_WORD))
    return np.diff(running[offsets_of(lengths)])


def _scrambled(values: NDArray) -> NDArray[np.uint64]:
    bits = (values.astype(_WORD) + _WORD(1)) * _WORD(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> _WORD(32))) * _WORD(0xD6E8FEB86659FD93)
    return bits ^ (bits >> _WORD(32))
