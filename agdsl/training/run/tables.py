"""What chains have learned, as tables: yields, rule probabilities and traces."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import BinarizedGrammar
from agdsl.compiler.back.rule_text import rule_texts, written_rules
from agdsl.corpus.corpus import Corpus
from agdsl.corpus.ragged import offsets_of
from agdsl.engine.chain import Snapshot
from agdsl.render.tables import Table
from agdsl.render.trees import GAP_TEXT
from agdsl.training.chains import FAMILY_COLUMNS, TRACE_COLUMNS, ChainState
from agdsl.training.estimation.estimate import Estimate
from agdsl.training.setup import Setup

_FEW_RULES = 20


def lexicon_table(
    setup: Setup, snapshot: Snapshot, spans: NDArray[np.void], symbols: Sequence[int]
) -> Table:
    """The yields of these symbols: the snapshot's tables, and the `spans` of those not adapted.

    With n_y customers at m_y tables for a yield and n in all, its probability is that of the next
    customer joining one of them, (n_y - a m_y) / (n + b). Restaurants that belong to documents
    are averaged, weighted by n. Where nothing is adapted it is the relative frequency.
    """
    grammar = setup.binarized
    tables = np.flatnonzero(np.isin(snapshot.table_symbol, symbols))
    spans = spans[np.isin(spans["symbol"], symbols)]
    seated, customers = snapshot.table_symbol[tables], snapshot.table_customers[tables]
    documents = (
        snapshot.table_document[tables].astype(np.int64) * grammar.symbol_per_document[seated]
    )
    _, restaurant = np.unique(documents << 32 | seated, return_inverse=True)
    size, family = np.bincount(restaurant, customers)[restaurant], grammar.symbol_family[seated]
    joining = (customers - snapshot.discount[family]) / (size + snapshot.concentration[family])

    ones = np.ones(len(spans))
    symbol, counts = np.append(seated, spans["symbol"]), np.append(customers, ones)
    shares = np.append(joining * size, ones) / np.bincount(symbol, counts)[symbol]
    starts = np.append(offsets_of(snapshot.table_length)[tables], spans["start"])
    starts[len(tables) :] += len(snapshot.table_yields)
    ends = starts + np.append(snapshot.table_length[tables], spans["end"] - spans["start"])
    terminals = np.append(snapshot.table_yields, setup.corpus.items.symbols)
    texts, yields = _yields(setup.corpus, terminals, starts, ends)
    entries, entry = np.unique(symbol.astype(np.int64) << 32 | yields, return_inverse=True)
    totals = np.bincount(entry, counts).astype(np.int64)
    table = Table(
        {
            "nonterminal": np.array(grammar.symbol_names, object)[entries >> 32],
            "yield": texts[entries & 0xFFFFFFFF],
            "count": totals,
            "tables": np.bincount(entry[: len(tables)], minlength=len(entries)),
            "probability": np.bincount(entry, shares),
        }
    )
    return table[np.lexsort((-totals, entries >> 32))]


def _yields(
    corpus: Corpus, terminals: NDArray[Any], starts: NDArray[Any], ends: NDArray[Any]
) -> tuple[NDArray[np.object_], NDArray[np.int64]]:
    """The distinct texts of these stretches of terminals, sorted, and which one each has."""
    shown = corpus.tokenizer.shown(corpus.vocabulary)
    spelled = np.array([GAP_TEXT, *shown[1:]], object)[terminals].tolist()
    between = corpus.tokenizer.joiner
    stretches = zip(starts.tolist(), ends.tolist(), strict=True)
    texts = [between.join(spelled[start:end]) for start, end in stretches]
    numbers = {text: number for number, text in enumerate(sorted(set(texts)))}
    return np.array(list(numbers), object), np.array([numbers[text] for text in texts], np.int64)


def listed_rules(grammar: BinarizedGrammar, estimate: Estimate) -> NDArray[np.int64]:
    """The rules that were used, and the others of a small nonterminal that is in no family."""
    rules = written_rules(grammar)
    owners = grammar.distribution_symbol[grammar.rule_distribution[rules]]
    alone = np.array(["[" not in name for name in grammar.symbol_names])
    small = alone[owners] & (np.bincount(owners)[owners] <= _FEW_RULES)
    return rules[small | (estimate.counts[rules] > 0)]


def rule_table(setup: Setup, estimate: Estimate, rules: NDArray[np.int64]) -> Table:
    columns = {"count": estimate.counts, "probability": estimate.probabilities}
    if intervals := estimate.intervals():
        columns["lower"], columns["upper"] = intervals
    texts = rule_texts(setup.binarized, rules, setup.corpus.tokenizer)
    return Table({"rule": texts, **{name: column[rules] for name, column in columns.items()}})


def trace_table(families: Sequence[str], states: Sequence[ChainState]) -> Table:
    lengths = [state.sweeps for state in states]
    columns: dict[str, Any] = {
        "chain": np.repeat(np.arange(len(states)), lengths),
        "sweep": np.concatenate([np.arange(1, length + 1) for length in lengths]),
    }
    names = [*TRACE_COLUMNS, *(f"{f}_{column}" for f in families for column in FAMILY_COLUMNS)]
    values = np.concatenate([state.trace for state in states])
    for name, column in zip(names, values.T, strict=True):
        columns[name] = column.astype(np.int64) if name.endswith("_tables") else column
    return Table(columns)
