"""Parse items under a state without changing it: scores, trees and span counts."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import BRANCH, NONE
from agdsl.compiler.back.indexed import IndexedGrammar
from agdsl.corpus.items import Items
from agdsl.engine.moves.passes import Work, new_work, plan_whole_items, run_pass
from agdsl.engine.moves.tree import RECOGNISE, SCORE, advance
from agdsl.engine.prediction import Prediction, predict
from agdsl.engine.runtime.vectors import LANES
from agdsl.engine.state.building import document_count, new_state, new_text
from agdsl.engine.state.derivations import (
    InlineTrees,
    SpanCounts,
    SpanList,
    export_tallies,
    write_inline,
)
from agdsl.engine.state.pools import NODE, State
from agdsl.engine.state.span import SPAN

Poll = Callable[[], None]
Trees = tuple[NDArray[np.void], NDArray[np.int64]]  # In-line nodes, and each item's offset.


def carry_on() -> None:
    """The poll of a pass that nothing interrupts."""


def new_span_counts(positions: int) -> SpanCounts:
    return SpanCounts(heads=np.full(positions, NONE, np.int32))


def listed_counts(counts: SpanCounts) -> NDArray[np.void]:
    found = SpanList(spans=np.zeros(counts.count, SPAN))
    export_tallies(counts, found)
    return found.spans


def inline_trees(state: State, work: Work) -> Trees:
    """The trees of the work's units, which must be whole items."""
    trees = InlineTrees(offsets=np.zeros(work.plan.unit_count + 1, np.int64))
    trees.nodes = np.empty(write_inline(state, work.plan, trees), NODE)
    write_inline(state, work.plan, trees)
    return trees.nodes, trees.offsets


def work_on_new_items(state: State, items: Items) -> Work:
    """A planned pass over items that are not in the state. Each is a new document."""
    text = new_text(items)
    text.documents = np.full(len(items), document_count(state.text))
    work = new_work(state, text)
    work.scores = np.empty(len(items))
    work.plan.forced_width = LANES
    plan_whole_items(state, work)
    return work


def log_probabilities(
    state: State, items: Items, poll: Poll = carry_on, task: int = SCORE
) -> NDArray[np.float64]:
    work = work_on_new_items(state, items)
    work.task = task
    run_pass(advance, state, work, poll)
    return work.scores


def underivable_items(
    indexed: IndexedGrammar, items: Items, poll: Poll = carry_on
) -> NDArray[np.intp]:
    """The items that have no parse, whatever is known of their spans."""
    bare = Items(items.symbols, items.offsets, items.documents)
    none = Items(items.symbols[:0], items.offsets[:1], items.documents[:0])
    scores = log_probabilities(new_state(indexed, none), bare, poll, RECOGNISE)
    return np.flatnonzero(scores == -np.inf)


def chart_bytes(indexed: IndexedGrammar, length: int) -> int:
    """About how much memory the chart of one item takes."""
    program = indexed.programs[0]
    steps = indexed.steps[program["first_step"] : program["end_step"]]
    symbols = indexed.symbols[steps["symbol"]]
    spans = np.minimum(symbols["longest"], length).astype(float)
    anchored = (symbols["kind"] == BRANCH) & (steps["anchor"] != 0)
    values = spans * (LANES + np.where(anchored, 0, length - (spans + 1) / 2))
    return int(8 * values[symbols["row"] == steps["symbol"]].sum())


def _predict(
    state: State, items: Items, poll: Poll, seed: int, samples: int
) -> tuple[Work, SpanCounts]:
    work = work_on_new_items(state, items)
    prediction = Prediction(
        counts=new_span_counts(len(items.symbols)),
        spare_document=document_count(state.text),
        lane_seeds=np.zeros(LANES, np.int64),
        new_terminals=state.text.symbols.max(initial=0) + 1,
        seed=seed,
        samples=samples,
    )
    counts, random_state = prediction.counts, state.random.state

    def grow_and_poll() -> None:
        counts.reserve("tallies", prediction.needed_tallies, counts.count)
        poll()

    try:
        run_pass(predict, state, work, grow_and_poll, prediction)
    finally:
        state.random.state = random_state
    return work, counts


def draw_spans(state: State, items: Items, poll: Poll, seed: int, samples: int) -> NDArray[np.void]:
    """Counts of output spans over this many draws for each item."""
    return listed_counts(_predict(state, items, poll, seed, samples)[1])


def draw_trees(state: State, items: Items, poll: Poll, seed: int) -> Trees:
    """One tree for each item."""
    nodes, tables = state.node_count, state.table_count
    try:
        return inline_trees(state, _predict(state, items, poll, seed, 0)[0])
    finally:
        state.node_count, state.table_count = nodes, tables
