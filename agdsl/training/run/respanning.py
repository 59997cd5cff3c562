"""A finished run, seen through other outputs than those that its samples were counted for."""

from dataclasses import replace

import numpy as np

from agdsl.compiler.front.load import with_outputs
from agdsl.engine.chain import Chain
from agdsl.training.chains import ChainState
from agdsl.training.run.result import TrainingResult
from agdsl.training.setup import Setup

_SAMPLES = 48  # In all the chains.


def with_spans(run: TrainingResult, spans: str) -> tuple[Setup, list[ChainState]]:
    """The chains go on for a few sweeps, under what is known of the old outputs, to be counted."""
    old, grammar = run.setup, with_outputs(run.grammar, spans)
    outputs = np.isin(old.binarized.symbol_names, grammar.outputs)
    corpus = replace(
        old.corpus,
        items=replace(old.corpus.items, known=None),
        known_spans=old.corpus.known_entries,
    )
    setup = replace(
        old,
        grammar=grammar,
        binarized=replace(old.binarized, symbol_output=outputs),
        corpus=corpus,
        options=replace(old.options, spans=spans),
    )
    return setup, [_recounted(run, number, setup) for number in range(len(run.states))]


def _recounted(run: TrainingResult, number: int, setup: Setup) -> ChainState:
    state = run.states[number]
    counts, kept = state.snapshot.span_counts, state.snapshot.kept
    outputs = setup.binarized.symbol_output
    if run.trainer.draws_samples and not run.setup.binarized.symbol_output[outputs].all():
        chain = run.chain(number)
        counts, samples = counts[:0], min(int(kept[0]), -(-_SAMPLES // len(run.states)))
        for sample in range(samples):
            if sample:
                chain.sweep()
            counter = Chain(setup.indexed, setup.corpus.items)
            counter.restore(chain.snapshot()._replace(span_counts=counts, kept=0 * kept + sample))
            counter.keep_sample()
            counts = counter.span_counts()
        kept = 0 * kept + samples
    snapshot = state.snapshot._replace(span_counts=counts[outputs[counts["symbol"]]], kept=kept)
    return ChainState(snapshot, state.trace, statistics=state.statistics)
