"""One batch: its rows are read, sampled against the model so far, and counted."""

import threading
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agdsl.analysis.decoding import Decoder
from agdsl.compiler.back.binarized import ADAPTED
from agdsl.compiler.back.dirichlet import Distributions, Reals
from agdsl.compiler.back.indexed import IndexedGrammar, index_grammar
from agdsl.corpus.appending import appended
from agdsl.corpus.corpus import Corpus
from agdsl.corpus.items import Items
from agdsl.corpus.reading import Reader
from agdsl.corpus.sources.rows import HeldRows, RowBlock
from agdsl.engine.chain import Chain, Underivable, charted_grammar
from agdsl.engine.state.span import CERTAIN
from agdsl.engine.weighted.lexicon import Lexicon
from agdsl.engine.weighted.parser import WeightedParser, rule_table
from agdsl.errors import DataError
from agdsl.model.failures import SKIP_HINT, check_chart_size, describe_failure
from agdsl.options import Options
from agdsl.threads import Poll, carry_on
from agdsl.training.derivability import unmet_spans
from agdsl.training.estimation.evidence import Evidence, Sampled, Yields, sample_evidence
from agdsl.training.estimation.weights import with_learned_priors
from agdsl.training.setup import labelled
from agdsl.training.stream.joining import joined_spans
from agdsl.training.stream.priming import primed


@dataclass(frozen=True)
class BatchJob:
    """What every batch of a run shares."""

    indexed: IndexedGrammar
    reader: Reader
    name: str
    options: Options
    counted: NDArray[np.bool_]  # Per symbol: the yields of its spans are counted.
    known: Corpus | None  # Its items join every batch.
    skips: bool  # An item that cannot be derived is left out.


@dataclass
class Prior:
    """The model so far. What batches derive from it is made once, and is not sent to workers."""

    rule_counts: Reals
    lexicon: Lexicon
    totals: Reals
    priors: Reals
    _made: Any = field(default=None, init=False)

    def primed(self, indexed: IndexedGrammar) -> Sampled:
        with _MAKING:
            if self._made is None:
                grammar = with_learned_priors(indexed.binarized, self.priors)
                grammar, origins = primed(grammar, self.rule_counts, self.lexicon)
                self._made = Sampled(index_grammar(grammar), origins)
            return self._made  # type: ignore[no-any-return]

    def parser(self, indexed: IndexedGrammar) -> WeightedParser:
        with _MAKING:
            if self._made is None:
                self._made = WeightedParser(indexed, self.lexicon.indexed(self.totals))
                self._made.weigh(
                    rule_table(Distributions(indexed.binarized).mean(self.rule_counts))
                )
            return self._made  # type: ignore[no-any-return]


_MAKING = threading.Lock()


class Batch(NamedTuple):
    rows: RowBlock
    number: int
    sweeps: int  # With 0 the model only parses it, and only its outputs are counted.
    init: str
    joins: bool


class Outcome(NamedTuple):
    evidence: Evidence
    symbols: int
    log_probability: float
    acceptance: float


def primed_symbols(indexed: IndexedGrammar) -> NDArray[np.bool_]:
    """Those whose remembered yields can stand without their trees."""
    symbols = indexed.symbols
    if indexed.mixture:  # Its moves need its rules as they are, and their counts tie its classes.
        return np.zeros(len(symbols), np.bool_)
    return (symbols["kind"] == ADAPTED) & (symbols["has_outputs"] + symbols["per_document"] == 0)


def run_batch(job: BatchJob, prior: Prior, batch: Batch, poll: Poll = carry_on) -> Outcome:
    (corpus,) = job.reader.chunks(HeldRows(job.name, [batch.rows]))
    corpus = corpus.with_users(batch.rows.keys)
    check_chart_size(job.indexed, corpus)
    if not batch.sweeps:
        return _parsed(job, prior, corpus, batch.joins)
    try:
        return _sampled(job, prior, batch, corpus, poll)
    except Underivable:
        pass
    items = Items(corpus.items.symbols, corpus.items.offsets, corpus.items.documents)
    failed = WeightedParser(charted_grammar(job.indexed, items, None), poll=poll).underivable(items)
    if len(failed) and not job.skips:
        problem = describe_failure(job.indexed.binarized, corpus, int(failed[0]))
        raise DataError(f"{problem}\n{SKIP_HINT}")
    corpus = corpus.without(failed)
    try:
        return _sampled(job, prior, batch, corpus, poll)
    except Underivable as error:
        raise unmet_spans(job.indexed, _with_known(job, corpus), error.item) from None


def _with_known(job: BatchJob, corpus: Corpus) -> Corpus:
    if job.known is None:
        return corpus
    first = job.known.document_count
    items = Items(corpus.items.symbols, corpus.items.offsets, corpus.items.documents + first)
    items.known = corpus.items.known
    return labelled(appended(job.known, replace(corpus, items=items)), job.indexed.binarized)


def _sampled(job: BatchJob, prior: Prior, batch: Batch, corpus: Corpus, poll: Poll) -> Outcome:
    grammar, options, corpus = job.indexed.binarized, job.options, _with_known(job, corpus)
    items, users = corpus.items, corpus.item_users
    if not len(items):
        return Outcome(Evidence.empty(grammar), 0, 0.0, 1.0)
    sampled = prior.primed(job.indexed)
    chain = Chain(sampled.indexed, items, (options.seed, batch.number), options.window, poll)
    if options.learn_priors:
        chain.learn_priors()
    chain.initialise(batch.init)
    for _ in range(batch.sweeps):
        poll()
        acceptance = chain.sweep()
    evidence = sample_evidence(grammar, sampled, chain.snapshot(), items, users)
    evidence = evidence._replace(outputs=Yields.of_spans(items, users, chain.spans(), job.counted))
    return Outcome(evidence, len(items.symbols), chain.log_probability(), acceptance)


def _parsed(job: BatchJob, prior: Prior, corpus: Corpus, joins: bool) -> Outcome:
    parser, options, corpus = prior.parser(job.indexed), job.options, _with_known(job, corpus)
    items, users = corpus.items, corpus.item_users
    spans, failed = parser.likely_spans(items)
    if failed:  # The batch that sampled them has skipped them too.
        parsable = np.delete(np.arange(len(items)), failed)
        items, users = items.select(parsable), users[parsable]
        spans, _ = parser.likely_spans(items)
    spans = Decoder(parser, options.threshold, options.decode).choose(items, spans, CERTAIN)
    if joins:
        spans = np.append(spans, joined_spans(job.indexed, items, spans))
    outputs = Yields.of_spans(items, users, spans, job.counted)
    evidence = Evidence.empty(job.indexed.binarized)._replace(outputs=outputs)
    return Outcome(evidence, len(items.symbols), 0.0, 1.0)
