"""Parse under given rule weights, in a grammar with no adaptors. Equal items share one chart."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.indexed import IndexedGrammar
from agdsl.corpus.distinct import distinct_items
from agdsl.corpus.items import Items
from agdsl.corpus.ragged import offsets_of
from agdsl.engine.chain import Chain
from agdsl.engine.chart.batches import OUT_OF_ROOM, READY, next_batch
from agdsl.engine.chart.cells import LOG_BEST, LOG_PROBABILITY, PROBABILITY, diagonal
from agdsl.engine.chart.inside import fill_chart, log_inside
from agdsl.engine.chart.known_spans import respects_known
from agdsl.engine.chart.outside import (
    Outside,
    count_branches,
    count_literals,
    count_use,
    fill_marginals,
)
from agdsl.engine.moves.passes import Work, aligned, new_work, plan_pass, run_pass
from agdsl.engine.moves.proposal import propose
from agdsl.engine.parsing import Poll, carry_on
from agdsl.engine.runtime.kernel import inlined, kernel
from agdsl.engine.runtime.structs import Array, Int, Nested, Struct
from agdsl.engine.runtime.vectors import LANES, splat, store
from agdsl.engine.state.building import new_text
from agdsl.engine.state.plan import Plan
from agdsl.engine.state.pools import State
from agdsl.engine.state.span import SPAN

_SCORE, _EXPECT, _DRAW, _DRAW_BEST = 0, 1, 2, 3


class Task(Struct):
    kind = Int()
    outside = Nested(Outside)
    trees = Nested(Plan)  # One unit for each item, to take its tree.
    # Distinct item i stands for the items copies[copy_offsets[i]:copy_offsets[i + 1]].
    copies = Array(np.int64)
    copy_offsets = Array(np.int64)
    # Spans whose marginals are wanted, and each item's offset among them.
    spans = Array(SPAN)
    span_offsets = Array(np.int64)
    span_marginals = Array(np.float64)


@inlined
def _copy_count(task: Task, item: int) -> int:
    return task.copy_offsets[item + 1] - task.copy_offsets[item]


@kernel
def _parse(state: State, work: Work, task: Task) -> int:
    chart, room = work.chart, work.room
    while True:
        status = next_batch(state, chart, work.plan, room)
        if status != READY:
            return status
        if task.kind >= _DRAW:
            most = (room.nodes - state.node_count) // chart.width
            for lane in range(chart.width):
                room.nodes += most * (_copy_count(task, chart.units[lane].item) - 1)
        crowded = task.kind == _EXPECT and room.values > len(task.outside.marginals)
        if crowded or room.nodes > len(state.nodes):
            work.plan.next_batch -= 1
            return OUT_OF_ROOM

        fill_chart(
            state, chart, LOG_BEST if task.kind == _DRAW_BEST else PROBABILITY, LOG_PROBABILITY
        )
        for lane in range(chart.width):
            score = work.scores[chart.units[lane].item] = log_inside(state.grammar, chart, lane)
            if task.kind >= _DRAW and score > -math.inf:
                _draw(state, work, task, lane)
        if task.kind == _EXPECT:
            _expect(state, work, task)


@inlined
def _draw(state: State, work: Work, task: Task, lane: int) -> None:
    """A draw that misses the known spans leaves the old tree, as Metropolis-Hastings would."""
    unit = work.chart.units[lane]
    for copy in range(task.copy_offsets[unit.item], task.copy_offsets[unit.item + 1]):
        size, _, _ = propose(state, work.chart, lane, False)
        if respects_known(state, work.chart.text, unit, size, work.found):
            tree = task.trees.units[task.copies[copy]]
            tree.first_node, tree.nodes = state.node_count - size, size


@inlined
def _expect(state: State, work: Work, task: Task) -> None:
    chart, outside = work.chart, task.outside
    for offset in range(0, work.room.values, LANES):
        store(outside.marginals, offset, splat(0.0))
    for lane in range(chart.width):
        unit = chart.units[lane]
        if work.scores[unit.item] > -math.inf:
            copies = 1.0 * _copy_count(task, unit.item)
            outside.marginals[diagonal(chart, unit.root, chart.length) + lane] = copies
            count_use(state, outside, unit.root, unit.document, copies)
    fill_marginals(state.grammar, chart, outside)
    count_branches(state, chart, outside)
    count_literals(state, chart, outside)
    for lane in range(chart.width if len(task.spans) else 0):
        distinct = chart.units[lane].item
        for copy in range(task.copy_offsets[distinct], task.copy_offsets[distinct + 1]):
            item = task.copies[copy]
            for index in range(task.span_offsets[item], task.span_offsets[item + 1]):
                span = task.spans[index]
                start = (span.start - state.text.offsets[item]) * chart.width + lane
                cell = diagonal(chart, span.symbol, span.end - span.start) + start
                task.span_marginals[index] = outside.marginals[cell] / _copy_count(task, distinct)


class WeightedChain(Chain):
    """A chain whose trees come from rule weights that the caller gives.

    Weights and counts are per slot: the shared rules, then each document's copy of the others.
    """

    def __init__(
        self,
        indexed: IndexedGrammar,
        items: Items,
        seed: int | Sequence[int] = 0,
        window: int | None = None,
        poll: Poll = carry_on,
        lanes: int = LANES,
        type_moves: int = 0,
    ) -> None:
        super().__init__(indexed, items, seed, window, poll)
        state = self.state
        state.grammar.is_typical = np.empty(0)  # No two terminals have the same weights.
        distinct = distinct_items(items, by_document=state.grammar.document_rules > 0)
        self._numbers = distinct.numbers
        self._work = work = new_work(state, new_text(distinct.items))
        work.scores, work.plan.forced_width = np.empty(len(distinct.items)), lanes
        plan_pass(state, work)
        outside = Outside(
            factors=aligned(len(work.chart.masks)),
            branch_counts=aligned(LANES * len(indexed.branches)),
        )
        self._task = Task(
            outside=outside,
            trees=self.space.work.plan,
            copies=np.argsort(distinct.numbers, kind="stable"),
            copy_offsets=offsets_of(np.bincount(distinct.numbers)),
        )

    def weigh(self, weights: NDArray[np.float64], log_weights: NDArray[np.float64]) -> None:
        """No weight may pass 1. The logs serve where probabilities underflow."""
        self.state.weights, self.state.log_weights = weights, log_weights

    def _run(self, kind: int) -> NDArray[np.float64]:
        work, outside = self._work, self._task.outside
        self._task.kind, work.plan.next_batch = kind, 0

        def grow_and_poll() -> None:
            if kind == _EXPECT and len(outside.marginals) < len(work.chart.values):
                outside.marginals = aligned(len(work.chart.values))
            self.poll()

        run_pass(_parse, self.state, work, grow_and_poll, self._task)
        return work.scores[self._numbers]

    def scores(self) -> NDArray[np.float64]:
        """Each item's log inside weight."""
        return self._run(_SCORE)

    def expected_counts(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Each slot's expected count over all items, and the items' scores."""
        counts = self._task.outside.counts = np.zeros(len(self.state.rule_counts))
        return counts[: len(self.state.weights)], self._run(_EXPECT)

    def span_probabilities(self, spans: NDArray[np.void]) -> NDArray[np.float64]:
        """The posterior probability of each of these spans of the current trees."""
        task = self._task
        task.spans, task.span_marginals = spans, np.zeros(len(spans))
        task.span_offsets = np.searchsorted(spans["start"], self.items.offsets)
        if len(spans):
            self.expected_counts()
        task.spans = spans[:0]
        return np.minimum(task.span_marginals, 1.0)

    def reparse(self, best: bool) -> NDArray[np.float64]:
        """Give each item that has a parse a tree: the best, or a draw. Returns the scores.

        With `best` they are those of the trees, and no random number is used up.
        """
        random_state = self.state.random.state
        self.space.list_trees()
        scores = self._run(_DRAW_BEST if best else _DRAW)
        if best:
            self.state.random.state = random_state
        self.space.parsed = len(self.items)
        self.space.recount()
        return scores
