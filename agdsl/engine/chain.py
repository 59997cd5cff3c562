"""One Markov chain over the trees of a corpus."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import NONE
from agdsl.compiler.back.dirichlet import document_choices
from agdsl.compiler.back.indexed import IndexedGrammar
from agdsl.compiler.back.roles import with_roles
from agdsl.compiler.back.unrolling import with_lists_unrolled
from agdsl.corpus.items import Items
from agdsl.engine.clustering import leaning_to_clusters
from agdsl.engine.moves.classes import ClassMove
from agdsl.engine.moves.hyperparameters import HyperparameterMove
from agdsl.engine.moves.labels import LabelMove
from agdsl.engine.moves.passes import WHOLE_ITEMS, plan_pass, put_known_first
from agdsl.engine.moves.phrases import PhraseMove
from agdsl.engine.moves.priors import PriorMove
from agdsl.engine.moves.tables import TableMove
from agdsl.engine.moves.tree import FIRST_PARSE, RESAMPLE, TreeMove, advance
from agdsl.engine.moves.types import TypeMove
from agdsl.engine.moves.workspace import Move, Workspace
from agdsl.engine.state.building import document_count, new_state
from agdsl.engine.state.derivations import (
    SpanCounts,
    SpanList,
    inline_trees,
    listed_counts,
    new_span_counts,
    tally_list,
    tally_trees,
)
from agdsl.engine.state.joint import log_joint, restaurant_families
from agdsl.engine.state.pools import KNOWN_SPANS
from agdsl.engine.state.snapshot import (
    InvalidSnapshot,
    Snapshot,
    load_snapshot,
    require,
    take_snapshot,
)
from agdsl.threads import Poll, carry_on

__all__ = ["Chain", "InvalidSnapshot", "Snapshot", "Underivable"]

_WIDEST_WINDOW = 32


class Underivable(Exception):
    """No tree of the item respects its known spans."""

    def __init__(self, item: int, *others: int) -> None:
        super().__init__(item, *others)
        self.item = item


def charted_grammar(indexed: IndexedGrammar, items: Items, window: int | None) -> IndexedGrammar:
    """The grammar with the copies that these items need, for their windows and known spans."""
    if np.diff(items.offsets).max(initial=0) > (window or _WIDEST_WINDOW):
        indexed = with_lists_unrolled(indexed, through_outputs=items.known is None)
    return with_roles(indexed, items.known)


def moves_for(space: Workspace, window: int | None, type_moves: int) -> list[Move]:
    """The moves of a sweep, in order."""
    indexed, known = space.indexed, np.any(space.state.text.constraints == KNOWN_SPANS)
    if (mixture := indexed.mixture) and not (window or known or space.work.plan.forced_width):
        kinds = (ClassMove, PhraseMove) if len(mixture.elements) else (ClassMove,)
        return [kind(indexed, mixture, space.state) for kind in kinds]
    # Room for a few of the longest elements, but not for so many that proposals go stale.
    moves: list[Move] = [TreeMove(window or min(_WIDEST_WINDOW, 4 + 4 * indexed.longest_element))]
    if np.any(indexed.symbols["program"] != NONE):
        moves.append(LabelMove(space))
    if indexed.binarized.family_names:
        if type_moves:
            moves.append(TableMove())
        moves.append(HyperparameterMove())
    if type_moves:
        moves.append(TypeMove(type_moves))
    return moves


class Chain:
    """`poll` is called every fraction of a second; a chain in which it raises is of no more use.

    `lanes` forces a batch width, which otherwise suits the amount of data. The type move is made
    every `type_moves` sweeps, or never, and brings the table move with it.
    """

    def __init__(
        self,
        indexed: IndexedGrammar,
        items: Items,
        seed: int | Sequence[int] = 0,
        window: int | None = None,
        poll: Poll = carry_on,
        lanes: int = 0,
        type_moves: int = 0,
    ) -> None:
        self.indexed, self.items, self.poll = indexed, items, poll
        self.kept = 0
        charted = charted_grammar(indexed, items, window)
        self.state = state = new_state(charted, items)
        seed = int(np.random.SeedSequence(seed).generate_state(1, np.uint64).view("i8")[0])
        state.random.state = seed
        self.space = Workspace(charted, state, poll, lanes)
        self.moves = moves_for(self.space, window, type_moves)
        self.prior_move: PriorMove | None = None
        self._restaurant_families = restaurant_families(state)
        self._span_counts = new_span_counts(len(items.symbols))

    def learn_priors(self) -> None:
        """Also sample the priors of the `[doc]` choices. The chain must be new."""
        self.prior_move = PriorMove(self.space)
        self.moves.append(self.prior_move)

    def initialise(self, init: str) -> None:
        """Parse items that have no tree: in turn ("incremental") or from the prior ("batch").

        "clustered" goes on from "batch" to put like documents on one topic, unless some have
        a tree or known spans already.
        """
        state, space, work = self.state, self.space, self.space.work
        if space.parsed == len(self.items):
            return
        work.task, work.chart.evidence = FIRST_PARSE, 1.0 * (init == "incremental")
        space.unfold()
        plan_pass(state, work, WHOLE_ITEMS, space.parsed)
        if init == "incremental":
            put_known_first(work)
        space.run(advance, work)
        work.chart.evidence, work.task = 1.0, RESAMPLE
        # Whole items need far more than windows do.
        work.chart.values = work.chart.yield_ids = np.empty(0)
        unparsed = np.flatnonzero(work.plan.units["nodes"][: len(self.items)] == 0)
        if len(unparsed):
            raise Underivable(*unparsed.tolist())
        is_fresh = not space.parsed and not np.any(state.text.constraints == KNOWN_SPANS)
        space.parsed = len(self.items)
        space.recount()
        if init == "clustered" and is_fresh and len(document_choices(self.indexed.binarized)):
            with leaning_to_clusters(self.indexed.binarized, state):
                self.sweep()
            space.sweeps = 0

    def sweep(self) -> float:
        """Make each move. Returns the items' acceptance rate."""
        space, work = self.space, self.space.work
        work.proposed = work.accepted = 0
        for move in self.moves:
            move.run(space)
        space.tidy()
        space.sweeps += 1
        return work.accepted / work.proposed if work.proposed else 1.0

    def log_probability(self) -> float:
        return log_joint(self.state, self.space.families)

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
        item, found = 0, self.space.work.found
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

    def trees(self) -> tuple[NDArray[np.void], NDArray[np.int64]]:
        """All nodes, with labels written in line, and each item's offset among them."""
        self.space.list_trees()
        return inline_trees(self.state, self.space.work.plan)

    def snapshot(self) -> Snapshot:
        snapshot = take_snapshot(self.state, self.span_counts(), self.kept)
        return snapshot._replace(priors=self.prior_move.priors) if self.prior_move else snapshot

    def take_trees(self, snapshot: Snapshot) -> None:
        """Those of the first items, and the tables that they use. The chain must be new."""
        self.space.parsed = load_snapshot(self.state, self.space.families, snapshot)
        self.space.list_trees()
        self.space.recount()

    def restore(self, snapshot: Snapshot, sweeps: int = 0) -> None:
        """Go on from a snapshot of these items, or of the first of them. The chain must be new."""
        state, self.space.sweeps = self.state, sweeps
        self.take_trees(snapshot)
        customers = state.tables["customers"][: state.table_count]
        require(np.array_equal(customers, snapshot.table_customers), "tables")
        if self.prior_move and len(snapshot.priors):
            self.prior_move.set_priors(snapshot.priors)
        self.kept = int(snapshot.kept[0])
        self._span_counts.reserve("tallies", len(snapshot.span_counts))
        spans = SpanList(spans=snapshot.span_counts, count=len(snapshot.span_counts))
        tally_list(self._span_counts, spans)

    def replace_trees(self, nodes: NDArray[np.void], offsets: NDArray[np.int64]) -> None:
        """Take these derivations of all the items, in a grammar with no adaptors."""
        state = self.state
        state.nodes, state.node_count, state.tree_offsets = nodes, len(nodes), offsets
        self.space.parsed = len(self.items)
        self.space.list_trees()
        self.space.recount()
