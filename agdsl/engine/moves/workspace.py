"""What the moves of one chain share, and what a move is."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from agdsl.compiler.back.indexed import IndexedGrammar
from agdsl.engine.moves.passes import (
    Poll,
    Work,
    fit_table_lists,
    new_work,
    plan_whole_items,
    run_pass,
)
from agdsl.engine.state.compaction import Spare, compact, count_trees, index_yields, issue_tickets
from agdsl.engine.state.joint import SMALL_TABLE, new_families
from agdsl.engine.state.pools import State
from agdsl.engine.state.trie import shrunk
from agdsl.engine.state.unfolding import fold_trees, unfold_trees


class Workspace:
    """While the state is untidy, `work.plan` says where the items' trees are."""

    def __init__(self, indexed: IndexedGrammar, state: State, poll: Poll, lanes: int) -> None:
        self.indexed, self.state, self.poll = indexed, state, poll
        self.families = new_families(indexed, state)
        self.work = new_work(state, state.text)
        self.work.plan.forced_width = lanes
        self.parsed = 0  # How many items have a tree.
        self.sweeps = 0  # How many are finished.
        self.untidy = False
        self.tidyings = 0  # Nodes keep their places until this changes.
        self._spare = Spare()
        self._unrolls, self._unfolded = bool(np.any(indexed.symbols["unrolled"] == 1)), False

    def run(self, step: Callable[..., int], work: Work, *args: Any) -> None:
        self.untidy = True
        run_pass(step, self.state, work, self.poll, *args)

    def list_trees(self) -> None:
        """Make each whole item a unit of the plan."""
        self.tidy()
        plan_whole_items(self.state, self.work, self.parsed)

    def unfold(self) -> None:
        """Put the trees in the order in which the chart derives them, until they are tidied."""
        self.tidy()
        if self._unrolls:
            unfold_trees(self.state, self.parsed)
            self._unfolded = self.untidy = True

    def tidy(self) -> None:
        if not self.untidy:
            return
        state, spare, self.untidy = self.state, self._spare, False
        self.tidyings += 1
        spare.reserve("nodes", state.node_count)
        compact(state, self.work.plan, spare)
        state.nodes, spare.nodes = spare.nodes, state.nodes
        if self._unfolded:
            fold_trees(state, self.parsed)
            self._unfolded = False
        has_grown = state.yield_trie.size > state.live_trie_nodes * 5 // 4 + 500
        if has_grown or state.yield_count > state.table_count * 5 // 4 + 500:
            self._rebuild_yields()
        # Every customer is a node.
        state.reserve("tickets", 2 * (state.node_count + state.yield_count))
        issue_tickets(state)
        self.families.reserve("sizes", SMALL_TABLE * len(state.discount) + state.table_count)

    def recount(self) -> None:
        """Count the plan's trees afresh."""
        state = self.state
        for counts in (state.rule_counts, state.distribution_counts, state.restaurants):
            counts.fill(0)
        state.tables["customers"][: state.table_count] = 0
        self._rebuild_yields()
        count_trees(state, self.work.plan)
        self.untidy = True
        self.tidy()

    def _rebuild_yields(self) -> None:
        """Index the tables afresh, which forgets the yields that have no table any more."""
        state = self.state
        state.reserve("yields", state.table_count)
        fit_table_lists(state)
        room = max(16, state.table_count, state.live_trie_nodes * 5 // 4)
        state.yield_trie.clear(room)
        while not index_yields(state):
            room *= 2
            state.yield_trie.clear(room)
        state.live_trie_nodes = state.yield_trie.size
        state.yield_trie = shrunk(state.yield_trie)


class Move(Protocol):
    def run(self, space: Workspace) -> None:
        """Change the state in a way that leaves the posterior as it is."""
