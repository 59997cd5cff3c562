"""Parse items under given weights. It draws nothing unless asked to, and threads may share it."""

import threading
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import LEXICAL, NONE
from agdsl.compiler.back.indexed import IndexedGrammar
from agdsl.compiler.back.separators import find_separators
from agdsl.compiler.back.universal import derive_everything
from agdsl.corpus.items import GAP, Items
from agdsl.corpus.ragged import offsets_of, ranges
from agdsl.engine.chart.batches import FINISHED, OUT_OF_ROOM
from agdsl.engine.chart.cells import aligned, new_chart
from agdsl.engine.runtime.randomness import Random
from agdsl.engine.runtime.vectors import LANES
from agdsl.engine.state.building import new_grammar, new_text
from agdsl.engine.state.pools import Grammar, Text
from agdsl.engine.state.span import CERTAIN, SPAN
from agdsl.engine.weighted import job as tasks
from agdsl.engine.weighted.gains import TALLY_ROWS
from agdsl.engine.weighted.job import ENTRY, Entries, Job, RuleTable
from agdsl.engine.weighted.leanings import Leanings
from agdsl.engine.weighted.lexicon import Lexicon
from agdsl.engine.weighted.tasks import run_job

Result = TypeVar("Result")
Reals = NDArray[np.float64]
Spans = NDArray[np.void]  # SPAN, with each item's together and the items in order.

_KEPT_VALUES = 1 << 22  # A thread keeps a chart up to this size for its next call.


class Derivations(NamedTuple):
    """An item with no parse has no nodes, and the score -inf."""

    nodes: NDArray[np.void]  # In preorder, with ~symbol and then the base for an adapted node.
    offsets: NDArray[np.int64]
    spans: Spans
    scores: Reals


def rule_table(weights: Reals, log_weights: Reals | None = None) -> RuleTable:
    if log_weights is None:
        with np.errstate(divide="ignore"):
            log_weights = np.log(weights)
    return RuleTable(weights=weights, log_weights=log_weights)


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.text = Text()  # Of items with nothing known. One item's passes share it.


class WeightedParser:
    """Where the grammar has `[doc]` rules, each call gives the weights of its items' documents."""

    def __init__(
        self,
        indexed: IndexedGrammar,
        remembered: Entries | None = None,
        poll: Callable[[], None] | None = None,
        leanings: Leanings | None = None,
    ) -> None:
        self._bars = (leanings or Leanings()).indexed()
        self.indexed, self.poll = indexed, poll
        self.unseen = np.zeros(0, ENTRY)  # See Job.unseen. It is replaced, and only ever grows.
        self._separators = find_separators(indexed.binarized)
        self._grammar = new_grammar(indexed)
        self._remembered = remembered or Lexicon.empty().indexed(np.ones(len(indexed.symbols)))
        self._shared, self._no_documents = RuleTable(), RuleTable()
        self._thread = _PerThread()
        # To parse; to decode; and to decode doubtful spans, with and without checking them.
        self._idle: tuple[list[Job], ...] = [], [], [], []

    def weigh(self, shared: RuleTable) -> None:
        """Give the shared rules their weights, while no thread is parsing."""
        self._shared = shared
        for job in self._idle[0]:
            job.shared, job.lift = shared, 0

    def scores(self, items: Items, documents: RuleTable | None = None) -> Reals:
        """Each item's log inside weight."""
        return self._run(tasks.SCORE, items, documents, _scores)

    def underivable(self, items: Items) -> NDArray[np.intp]:
        """The items that have no parse, whatever the weights."""
        return np.flatnonzero(self._run(tasks.RECOGNISE, items, None, _scores) == -np.inf)

    def count_rules(
        self, items: Items, documents: RuleTable | None = None, copies: Any = None
    ) -> Reals:
        """Add the expected counts to each table of rules that has `counts`. Returns the scores."""
        return self._run(tasks.COUNT_RULES, items, documents, _scores, copies=copies)

    def likely_spans(
        self, items: Items, documents: RuleTable | None = None
    ) -> tuple[Spans, Sequence[int]]:
        """The output spans, with probabilities out of CERTAIN; and the items with no parse."""
        return self._run(tasks.LIST_SPANS, items, documents, _spans_and_failures)

    def best_trees(
        self, items: Items, documents: RuleTable | None = None, probabilities: bool = False
    ) -> Derivations:
        """The most probable trees and their scores; if asked, with their spans' `probabilities`."""
        best = self._run(tasks.BEST_TREE, items, documents, _derivations)
        if probabilities and len(best.spans):
            self._run(tasks.WEIGH_SPANS, items, documents, _scores, given=best.spans)
        return best

    def draw_trees(
        self, items: Items, documents: RuleTable | None, copies: Any, random: Random
    ) -> Derivations:
        """For each item, so many trees from its posterior, one after another."""
        task = tasks.DRAW_TREES
        return self._run(task, items, documents, _derivations, copies=copies, random=random)

    def decode(
        self,
        items: Items,
        spans: Spans,
        samples: int,
        threshold: float,
        boundaries: bool,
        doubtful: bool = False,
        any_label: bool = False,
    ) -> Spans:
        """The spans of each item's derivation with the most gain, in preorder. See gains.py."""
        settings = samples, threshold, boundaries, any_label, False
        kind = {"doubtful": True} if doubtful else {}
        return self._run(tasks.DECODE, items, None, _spans, None, settings, given=spans, **kind)

    def analyse(
        self, items: Items, documents: RuleTable | None, threshold: float, boundaries: bool
    ) -> tuple[Spans, Sequence[int]]:
        """`likely_spans` and then, if every item has a parse, `decode`."""

        def decoded(job: Job) -> tuple[Spans, Sequence[int]]:
            if job.failures:
                return _spans_and_failures(job)
            likely = job.ordered_spans[: job.span_count]
            settings = (CERTAIN, threshold, boundaries, False, True)
            return self._run(tasks.DECODE, items, None, _spans, None, settings, given=likely), ()

        return self._run(tasks.LIST_SPANS, items, documents, decoded)

    @cached_property
    def _any_span_will_do(self) -> bool:
        """Whether even a doubtful span of an innermost output is sure to be derivable."""
        symbols = self.indexed.symbols
        innermost = (symbols["output"] != NONE) & (symbols["has_outputs"] == 0)
        return derive_everything(self.indexed, np.flatnonzero(innermost))

    @cached_property
    def _decoding_grammar(self) -> Grammar:
        """Nothing below an innermost output matters, and its spans are given."""
        indexed, symbols = self.indexed, self.indexed.symbols.copy()
        innermost = (symbols["output"] != NONE) & (symbols["has_outputs"] == 0)
        symbols["kind"][innermost], symbols["base"][innermost] = LEXICAL, NONE
        symbols["end_branch"][innermost] = symbols["first_branch"][innermost]
        program = indexed.programs[:1].copy()
        reached, waiting = np.zeros(len(symbols) + 1, np.bool_), program["root"]
        reached[NONE] = True
        while len(waiting := np.unique(waiting[~reached[waiting]])):
            reached[waiting], met = True, symbols[waiting]
            counts = met["end_branch"] - met["first_branch"]
            branches = indexed.branches[ranges(met["first_branch"], counts)]
            waiting = np.concatenate([met["base"], branches["left"], branches["right"]])
        steps = indexed.steps[: program["end_step"][0]]
        steps = steps[reached[steps["symbol"]]]
        bare = reached[:-1] & (symbols["kind"] == LEXICAL) & ~innermost
        program["end_step"] = len(steps)
        program["longest_literal"] = symbols["longest"][bare].max(initial=0)
        grammar = new_grammar(indexed)
        grammar.symbols, grammar.programs, grammar.steps = symbols, program, steps
        return grammar

    def _run(
        self,
        task: int,
        items: Items,
        documents: RuleTable | None,
        read: Callable[[Job], Result],
        copies: Any = None,
        settings: tuple[float, ...] = (),
        **fields: Any,
    ) -> Result:
        """A call on one short item takes microseconds, so each step here counts."""
        kind = (task == tasks.DECODE) + ("doubtful" in fields)
        if kind == 2 and self._any_span_will_do:
            kind += GAP not in items.symbols[items.offsets[0] : items.offsets[-1]]
        idle = self._idle[kind]
        try:
            job = idle.pop()
        except IndexError:
            job = self._new_job(decoding=kind in (1, 3))
        size = int(items.offsets[-1] - items.offsets[0])
        if size > job.longest and (longest := int(np.diff(items.offsets).max())) > job.longest:
            _fit_items(job, 2 * longest if longest < 1000 else longest)
        if (pieces := size if len(job.separators) else len(items)) > len(job.pieces):
            _fit_pieces(job, pieces)
        if items.known is None or task == tasks.DECODE:  # The given spans respect what is known.
            text = self._thread.text
            if text.symbols is not items.symbols or text.offsets is not items.offsets:
                text.symbols, text.offsets = items.symbols, items.offsets
            if len(text.constraints) < len(job.pieces):
                text.constraints = np.zeros(len(job.pieces), np.int8)
            if documents:
                text.documents = items.documents
        else:
            text = new_text(items)
        if job.chart.text is not text:
            job.chart.text = text
        if job.documents is not (documents := documents or self._no_documents):
            job.documents = documents
        job.task, job.piece_count = task, 0
        if job.unseen is not self.unseen:
            job.unseen = self.unseen
        if copies is not None or len(job.copies):
            job.copies = () if copies is None else copies
        if settings != job.settings:
            job.settings = settings
            job.samples, job.threshold, job.boundaries, job.any_label, job.exact = settings
        for name, value in fields.items():
            setattr(job, name, value)
        if len(job.given) > len(job.next_given):
            job.reserve("next_given", len(job.given))

        while (status := run_job(job)) != FINISHED:
            if status == OUT_OF_ROOM:
                _make_room(job)
            if self.poll:
                self.poll()
        result = read(job)
        if len(job.chart.values) + 8 * size <= _KEPT_VALUES:
            idle.append(job)
        return result

    def _new_job(self, decoding: bool) -> Job:
        grammar = self._decoding_grammar if decoding else self._grammar
        job = Job(
            grammar=grammar,
            spans_alone=decoding,
            shared=self._shared,
            remembered=self._remembered,
            known_terminals=len(self.indexed.binarized.terminals),
            separators=self._separators,
            bars=self._bars,
            documents=self._no_documents,
            random=Random(),
            branch_counts=aligned(LANES * len(grammar.branches)),
        )
        _fit_items(job, 32)
        return job


def _scores(job: Job) -> Reals:
    return job.scores[: len(job.chart.text.offsets) - 1].copy()


def _spans(job: Job) -> Spans:
    return np.frombuffer(bytearray(job.span_bytes[: job.span_count * SPAN.itemsize]), SPAN)


def _spans_and_failures(job: Job) -> tuple[Spans, Sequence[int]]:
    return _spans(job), np.flatnonzero(_scores(job) == -np.inf).tolist() if job.failures else ()


def _derivations(job: Job) -> Derivations:
    pieces = job.pieces[: job.piece_count]
    nodes = job.nodes.take(ranges(pieces["first_node"], pieces["nodes"]))
    return Derivations(nodes, offsets_of(pieces["nodes"]), _spans(job), _scores(job))


def _fit_pieces(job: Job, count: int) -> None:
    for name in ("pieces", "order", "scores"):
        job.reserve(name, count)


def _fit_items(job: Job, longest: int) -> None:
    job.longest, job.chart = (
        longest,
        new_chart(job.grammar, Text(), longest),
    )
    cells = len(job.chart.terminals) + LANES
    job.factors = aligned(cells)
    job.reserve("first_given", cells)
    job.reserve("tallies", TALLY_ROWS * (longest + 1))
    job.reserve("pending", longest + 1)


def _make_room(job: Job) -> None:
    if job.chart_size > len(job.chart.values):
        size = job.chart_size + job.chart_size // 4
        job.chart.values, job.marginals = aligned(size), aligned(size)
        if job.task == tasks.DECODE:
            job.chart.gains = job.marginals
    job.reserve("seeds", job.seed_count)
    job.reserve("spans", job.wanted_spans, job.span_count)
    job.reserve("ordered_spans", job.wanted_spans)
    job.span_bytes = job.ordered_spans.view(np.uint8).data
    job.reserve("nodes", job.wanted_nodes, job.node_count)
