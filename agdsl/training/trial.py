"""A trial of a grammar on data: what does not parse, and how long a run would take."""

import math
import time
from dataclasses import dataclass, replace

import numpy as np

from agdsl.engine.chain import Underivable
from agdsl.engine.moves.passes import Poll
from agdsl.options import usable_cores
from agdsl.training.derivability import describe_failure, find_underivable, unmet_spans
from agdsl.training.methods import trainer_for
from agdsl.training.setup import Setup
from agdsl.training.threads import interruptibly
from agdsl.training.trainer import ChainTrainer

EXPLAINED = 20
_TRIAL_SYMBOLS, _TRIAL_SWEEPS, _TRIAL_SECONDS = 100_000, 20, 1.0


@dataclass(frozen=True)
class Trial:
    items: int
    underivable: int
    failures: tuple[str, ...]  # The place and cause of the first few.
    seconds_per_sweep: float | None = None  # Of one chain, on the items that parse.
    run_seconds: float | None = None  # With the run's sweeps, chains and jobs.


def try_out(setup: Setup) -> Trial:
    failed, corpus, options = find_underivable(setup), setup.corpus, setup.options
    failures = (describe_failure(setup.binarized, corpus, int(item)) for item in failed[:EXPLAINED])
    trial = Trial(len(corpus.items), len(failed), tuple(failures))
    trainer = trainer_for(options)
    if len(failed) == len(corpus.items) or not isinstance(trainer, ChainTrainer):
        return trial
    options = trainer.settled(options)
    derivable = replace(setup, corpus=corpus.without(failed))
    seconds = interruptibly(lambda poll: _sweep_seconds(trainer, derivable, poll))
    turns = math.ceil(options.chains / (options.jobs or usable_cores()))
    return replace(trial, seconds_per_sweep=seconds, run_seconds=seconds * options.sweeps * turns)


def _sweep_seconds(trainer: ChainTrainer, setup: Setup, poll: Poll) -> float:
    """The quickest of a few sweeps over evenly spaced items, scaled to all of them."""
    items = setup.corpus.items
    step = math.ceil(len(items.symbols) / _TRIAL_SYMBOLS)
    sample = setup.corpus.without(np.flatnonzero(np.arange(len(items)) % step))
    job = trainer.job(replace(setup, corpus=sample))
    times: list[float] = []
    try:
        learner = job.learner(job, 0, None, poll)
        while len(times) < 2 or (len(times) < _TRIAL_SWEEPS and sum(times[1:]) < _TRIAL_SECONDS):
            started = time.thread_time()
            learner.sweep(len(times) + 1)
            times.append(time.thread_time() - started)
    except Underivable as error:
        raise unmet_spans(setup.indexed, sample, error.item) from None
    return min(times) * len(items.symbols) / len(sample.items.symbols)
