"""What the weighted parser's kernel is given, works in and gives back."""

from typing import Any

import numpy as np

from agdsl.compiler.back.indexed import record
from agdsl.engine.chart.cells import Chart
from agdsl.engine.runtime.kernel import inlined
from agdsl.engine.runtime.randomness import Random
from agdsl.engine.runtime.structs import Array, Int, Nested, Real, Struct
from agdsl.engine.state.pools import NODE, Grammar
from agdsl.engine.state.span import SPAN
from agdsl.engine.state.trie import Trie

# One way for a symbol to derive a yield at once. `next` is another entry for the same yield.
ENTRY = record("symbol next first_span end_span", "weight")
INNER_SPAN = record("symbol start end")  # An output span of an entry's label, within its yield.
# A weight that was added to a cell. Its source is a rule, or ~entry.
SEED = np.dtype([("cell", "i8"), ("weight", "f8"), ("source", "i4"), ("start", "i4")])
# An item, or a part of one that can be parsed alone, and where its results lie in the pools.
PIECE = record("item start length first_span spans first_node nodes first_given end_given", "score")
PENDING = record("symbol start length depth")

# What to do with each item's chart.
SCORE, COUNT_RULES, LIST_SPANS, WEIGH_SPANS, BEST_TREE, DRAW_TREES = range(6)
RECOGNISE, DECODE = 6, 7  # In these two, every rule has the weight 1.


class RuleTable(Struct):
    weights = Array(np.float64)
    log_weights = Array(np.float64)  # They serve where probabilities underflow.
    counts = Array(np.float64)  # Expected, and empty unless they are wanted.


class Entries(Struct):
    """The remembered yields. A node of the trie holds the first entry for its yield."""

    trie = Nested(Trie)
    entries = Array(ENTRY)
    spans = Array(INNER_SPAN)
    opening = Array(np.float64)  # Per adapted symbol: the weight of its base.
    longest = Int()


class Bars(Struct):
    """Words whose cuts have thresholds of their own. A node of the trie holds a word's number."""

    trie = Nested(Trie)
    offsets = Array(np.int64)
    odds = Array(np.float64)  # Per terminal: a factor on the odds that a cut before it needs.


class Job(Struct):
    """One thread's pass over some items, which are the chart's text."""

    task = Int()
    grammar = Nested(Grammar)
    shared = Nested(RuleTable)
    documents = Nested(RuleTable)  # Each document's copy of the last rules.
    remembered = Nested(Entries)
    # Terminal t, from `known_terminals` on, is derived by the entries from unseen[t - that].
    unseen = Array(ENTRY)
    known_terminals = Int()

    separators = Array(np.bool_)  # Per terminal: a piece may end with it. The last is for the rest.
    pieces = Array(PIECE)
    piece_count = Int()  # 0 until the work is planned.
    order = Array(np.int32)  # The pieces, by length.
    done = Int()
    copies = Array(np.int64)  # How many items each stands for; empty for 1.
    given = Array(SPAN)  # The spans to weigh, or to decode.
    threshold = Real()
    samples = Int()  # What the counts of those spans are out of.
    boundaries = Int()
    exact = Int()  # The given spans are this grammar's own probabilities.
    bars = Nested(Bars)
    settings: tuple[float, ...] = ()  # The decoder's, as Python last set them.
    spans_alone = Int()  # The grammar has nothing below its innermost outputs.
    doubtful = Int()  # The given spans are not the grammar's own, and may not be derivable.
    any_label = Int()  # An innermost span's count is that under all labels.
    random = Nested(Random)

    chart = Nested(Chart)
    longest = Int()  # The longest item that the scratch arrays fit.
    lift = Int()  # Each terminal's weights are multiplied by 2^lift, so that few items underflow.
    marginals = Array(np.float64)  # Laid out as the chart's values are.
    factors = Array(np.float64)  # For one diagonal: what its terms are multiplied by.
    branch_counts = Array(np.float64)  # The batch's, as vectors.
    seeds = Array(SEED)
    seed_count = Int()
    pending = Array(PENDING)
    first_given = Array(np.int32)  # Per start and lane: a list of the given spans there.
    next_given = Array(np.int32)
    tallies = Array(np.float64)
    chart_size = Int()  # What the batch needs, when it is out of room.
    wanted_spans = Int()
    wanted_nodes = Int()

    spans = Array(SPAN)  # In the order of the work. A batch that overflows a pool is done again.
    span_count = Int()
    nodes = Array(NODE)
    node_count = Int()

    # The results, in the order of the items.
    scores = Array(np.float64)
    failures = Int()
    ordered_spans = Array(SPAN)
    span_bytes = memoryview(b"")  # The same, for Python to copy quickly.


@inlined
def rule_place(job: Job, rule: int, document: int) -> tuple[RuleTable, int]:
    grammar = job.grammar
    own = rule - (len(grammar.rules) - grammar.document_rules)
    if own < 0:
        return job.shared, rule
    return job.documents, own + document * grammar.document_rules


@inlined
def piece_in(job: Job, lane: int) -> Any:
    return job.pieces[job.order[job.done + lane]]


@inlined
def add_span(job: Job, start: int, end: int, symbol: int, depth: int, count: int) -> None:
    if job.span_count < len(job.spans):
        span = job.spans[job.span_count]
        span.start, span.end, span.symbol, span.depth, span.count = start, end, symbol, depth, count
    job.span_count += 1
