"""One Markov chain over the trees of a corpus."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import NONE
from agdsl.compiler.back.indexed import IndexedGrammar
from agdsl.corpus.items import Items
from agdsl.engine import parsing
from agdsl.engine.moves.classes import new_mixture, resample_classes
from agdsl.engine.moves.hyperparameters import SMALL_TABLE, log_joint, resample_hyperparameters
from agdsl.engine.moves.lists import Lists, read_lists, write_lists
from agdsl.engine.moves.passes import (
    WHOLE_ITEMS,
    longest_item,
    new_work,
    plan_pass,
    plan_whole_items,
    rebuild_yields,
    refill_tickets,
    run_pass,
)
from agdsl.engine.moves.tree import FIRST_PARSE, RESAMPLE, advance, begin_items, begin_labels
from agdsl.engine.moves.types import TypeMove, attempt_moves
from agdsl.engine.parsing import Poll, Trees, carry_on, listed_counts, new_span_counts
from agdsl.engine.state.building import document_count, new_families, new_state, restaurant_families
from agdsl.engine.state.compaction import Spare, compact, count_trees
from agdsl.engine.state.derivations import SpanCounts, SpanList, tally_list, tally_trees
from agdsl.engine.state.pools import Text
from agdsl.engine.state.snapshot import (
    InvalidSnapshot,
    Snapshot,
    load_snapshot,
    require,
    take_snapshot,
)

__all__ = ["Chain", "InvalidSnapshot", "Snapshot", "Underivable"]


class Underivable(Exception):
    """No tree of the item was found that respects its known spans."""

    def __init__(self, item: int) -> None:
        super().__init__(item)
        self.item = item


def default_window(indexed: IndexedGrammar) -> int:
    """Room for a few of the longest elements, but not for so many that proposals go stale."""
    return min(32, 4 + 4 * indexed.longest_element)


class Chain:
    """`poll` is called every fraction of a second; a chain in which it raises is of no more use.

    `lanes` forces a batch width, which otherwise suits the amount of data.
    """

    def __init__(
        self,
        indexed: IndexedGrammar,
        items: Items,
        seed: int | Sequence[int] = 0,
        window: int | None = None,
        poll: Poll = carry_on,
        lanes: int = 0,
    ) -> None:
        self.indexed, self.items, self.poll = indexed, items, poll
        self.window = window or default_window(indexed)
        self.kept = 0
        self.state = state = new_state(indexed, items)
        self._seed = int(np.random.SeedSequence(seed).generate_state(1, np.uint64).view("i8")[0])
        state.random.state = self._seed
        self._parsed = 0  # How many items have a tree.
        self._restaurant_families = restaurant_families(state)
        self._families = new_families(indexed, self._restaurant_families)
        self._mixture = None if window or lanes else new_mixture(indexed, state)
        self._spare = Spare()
        self._span_counts = new_span_counts(len(items.symbols))
        self.item_work = new_work(state, state.text)
        self.label_work = new_work(state, state.text, self.item_work.chart)
        longest = min(longest_item(state.text), state.grammar.longest_yield)
        self.label_work.plan.groups = np.full(longest * len(indexed.programs), NONE)
        self.item_work.plan.forced_width = self.label_work.plan.forced_width = lanes

    def initialise(self, init: str) -> None:
        """Parse items that have no tree: in turn ("incremental") or from the prior ("batch")."""
        state, work = self.state, self.item_work
        if self._parsed == len(self.items):
            return
        work.task = FIRST_PARSE
        plan_pass(state, work, WHOLE_ITEMS, self._parsed)
        if init == "incremental":
            run_pass(advance, state, work, self.poll)
            begin_items(state, work, 0, 0, True)  # Those that missed their known spans are left.
        work.chart.evidence = 0.0
        run_pass(advance, state, work, self.poll)
        work.chart.evidence, work.task = 1.0, RESAMPLE
        work.chart.values = np.empty(0)  # Whole items need far more than windows do.
        unparsed = np.flatnonzero(work.plan.units["nodes"][: len(self.items)] == 0)
        if len(unparsed):
            raise Underivable(int(unparsed[0]))
        self._parsed = len(self.items)
        self._recount()

    def sweep(self) -> float:
        """Resample every item, label and hyperparameter. Returns the items' acceptance rate."""
        if self._mixture is not None:
            item = 0
            while (item := resample_classes(self.state, self._mixture, item)) < len(self.items):
                self.poll()
            return 1.0
        work = self.item_work
        work.proposed = work.accepted = 0
        plan_pass(self.state, work, self.window, self._parsed)
        run_pass(advance, self.state, work, self.poll)
        self.relabel()
        self._tidy()
        resample_hyperparameters(self.state, self._families)
        return work.accepted / max(1, work.proposed)

    def relabel(self) -> None:
        if len(self.indexed.programs) > 1 + len(self.indexed.lists):
            begin_labels(self.state, self.item_work, self.label_work)
            self.label_work.chart.text = self.state.table_text
            run_pass(advance, self.state, self.label_work, self.poll)
            self.label_work.chart.text = self.state.text

    def move_types(self) -> None:
        """Try to split or merge each shared yield in each list, about once."""
        state, work, move = self.state, self.item_work, TypeMove(lists=Lists(text=Text()))
        lists = move.lists

        def grow_and_poll() -> None:
            unused = np.full(len(state.yields) - len(lists.first_use), NONE)
            lists.first_use = np.append(lists.first_use, unused)
            self.poll()

        for entry in self.indexed.lists.tolist():
            lists.element, lists.more, lists.last, lists.program = entry
            self._list_trees()
            while True:
                lists.first_use = np.full(len(state.yields), NONE)
                read_lists(state, work.plan, lists, work.found)
                if lists.place_count < len(lists.places):
                    break
                lists.reserve("places", lists.place_count + 1)
                lists.text.reserve("symbols", len(lists.places))
            move.reserve("sites", lists.place_count)
            move.attempts_left = lists.place_count
            work.chart.text = lists.text
            run_pass(attempt_moves, state, work, grow_and_poll, move)
            work.chart.text = state.text
            state.reserve("nodes", 2 * (state.node_count + lists.place_count), state.node_count)
            write_lists(state, work.plan, lists)
            self._tidy()

    def _tidy(self) -> None:
        state, spare = self.state, self._spare
        spare.reserve("nodes", state.node_count)
        compact(state, self.item_work.plan, spare)
        state.nodes, spare.nodes = spare.nodes, state.nodes
        if state.yield_trie.size > state.live_trie_nodes * 5 // 4 + 500:
            rebuild_yields(state)
        refill_tickets(state)
        sizes = SMALL_TABLE * len(state.discount) + state.table_count
        self._families.reserve("sizes", sizes)

    def _recount(self) -> None:
        state = self.state
        for counts in (state.rule_counts, state.distribution_counts, state.restaurants):
            counts.fill(0)
        state.tables["customers"][: state.table_count] = 0
        rebuild_yields(state)
        count_trees(state, self.item_work.plan)
        self._tidy()

    def _list_trees(self) -> None:
        plan_whole_items(self.state, self.item_work, self._parsed)

    def log_probability(self) -> float:
        return log_joint(self.state, self._families)

    @property
    def discount(self) -> NDArray[np.float64]:
        return self.state.discount.copy()

    @property
    def concentration(self) -> NDArray[np.float64]:
        return self.state.concentration.copy()

    def table_counts(self) -> NDArray[np.int64]:
        tables, families = self.state.restaurants["tables"], len(self.state.discount)
        return np.bincount(self._restaurant_families, tables, families).astype(np.int64)

    def document_rule_counts(self) -> NDArray[np.int32]:
        """One row per document, and one column for each of the last rules of the grammar."""
        grammar, documents = self.state.grammar, document_count(self.state.text)
        counts = self.state.rule_counts[len(grammar.rules) - grammar.document_rules :]
        shape = documents, grammar.document_rules
        return counts[: documents * grammar.document_rules].reshape(shape).copy()

    def rule_counts(self) -> NDArray[np.int64]:
        shared = len(self.indexed.rules) - self.state.grammar.document_rules
        summed = self.document_rule_counts().sum(axis=0, dtype=np.int64)
        return np.append(self.state.rule_counts[:shared], summed)

    def _tally(self, counts: SpanCounts) -> SpanCounts:
        item, found = 0, self.item_work.found
        while (item := tally_trees(self.state, counts, found, item)) < len(self.items):
            counts.reserve("tallies", counts.count + found.count + 1000, counts.count)
        return counts

    def spans(self) -> NDArray[np.void]:
        """The output spans of the current sample, in preorder."""
        return listed_counts(self._tally(new_span_counts(len(self.items.symbols))))

    def keep_sample(self) -> None:
        self._tally(self._span_counts)
        self.kept += 1

    def span_counts(self) -> NDArray[np.void]:
        return listed_counts(self._span_counts)

    def trees(self) -> Trees:
        self._list_trees()
        return parsing.inline_trees(self.state, self.item_work)

    def snapshot(self) -> Snapshot:
        return take_snapshot(self.state, self.span_counts(), self.kept)

    def restore(self, snapshot: Snapshot) -> None:
        """Go on from a snapshot of these items, or of the first of them. The chain must be new."""
        state = self.state
        self._parsed = load_snapshot(state, self._families, snapshot)
        self._list_trees()
        self._recount()
        customers = state.tables["customers"][: state.table_count]
        require(np.array_equal(customers, snapshot.table_customers), "tables")
        self.kept = int(snapshot.kept[0])
        self._span_counts.reserve("tallies", len(snapshot.span_counts))
        spans = SpanList(spans=snapshot.span_counts, count=len(snapshot.span_counts))
        tally_list(self._span_counts, spans)

    def predict(self, items: Items, samples: int) -> NDArray[np.void]:
        """Counts of output spans over `samples` draws for each new item, on its own."""
        return parsing.draw_spans(self.state, items, self.poll, self._seed, samples)

    def predict_trees(self, items: Items) -> Trees:
        return parsing.draw_trees(self.state, items, self.poll, self._seed)

    def item_log_probabilities(self, items: Items) -> NDArray[np.float64]:
        """Each new item's inside probability under the current counts; -inf if it has no parse."""
        return parsing.log_probabilities(self.state, items, self.poll)
