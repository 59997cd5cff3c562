"""A trial of a grammar on data: what does not parse, and how long a run would take."""

import math
import os
import time
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from agdsl.engine.chain import Underivable
from agdsl.options import usable_cores
from agdsl.threads import Poll, interruptibly
from agdsl.training.chains import RunningChain
from agdsl.training.derivability import (
    describe_failure,
    find_underivable,
    unmet_spans,
    with_known_entries,
)
from agdsl.training.run.trained import Trained
from agdsl.training.setup import Setup
from agdsl.training.trainers.mcmc import MetropolisHastings
from agdsl.training.trainers.methods import trainer_for
from agdsl.training.trainers.trainer import ChainTrainer

EXPLAINED = 20
_TRIAL_SYMBOLS, _TRIAL_SWEEPS, _TRIAL_SECONDS = 100_000, 20, 1.0
_WARMING_SYMBOLS, _POOLED_CHAINS = 100, 16
_START_SECONDS = 1.0  # Python, Numba and the kernels take about this long to load.
# Windows counts a thread's time in steps of 16 ms, and many a sweep is shorter.
_clock = time.perf_counter if os.name == "nt" else time.thread_time


@dataclass(frozen=True)
class Trial:
    items: int
    underivable: int
    failures: tuple[str, ...]  # The place and cause of the first few.
    seconds_per_sweep: float | None = None  # Of one chain, on the items that parse.
    run_seconds: float | None = None  # With the run's sweeps, chains and jobs.


def try_out(setup: Setup, reading_seconds: float = 0.0) -> Trial:
    failed, corpus, options = find_underivable(setup), setup.corpus, setup.options
    failures = (describe_failure(setup.binarized, corpus, int(item)) for item in failed[:EXPLAINED])
    trial = Trial(len(corpus.items), len(failed), tuple(failures))
    trainer = trainer_for(options)
    if len(failed) == len(corpus.items) or not isinstance(trainer, ChainTrainer):
        return trial
    options = trainer.settled(options)
    derivable = replace(setup, corpus=corpus.without(failed), options=options)
    derivable = with_known_entries(derivable, np.flatnonzero(derivable.corpus.known_lines))
    costs = interruptibly(lambda poll: _scaled_costs(trainer, derivable, poll))
    turns = math.ceil(options.chains / (options.jobs or usable_cores()))
    first = costs.sweeps[: options.sweeps]
    later = min(costs.sweeps[-3:])  # A chain's first sweeps are its slowest.
    chain = costs.start + sum(first) + later * (options.sweeps - len(first))
    whole = _START_SECONDS + reading_seconds + turns * chain + costs.pooling
    return replace(trial, seconds_per_sweep=later, run_seconds=whole)


class _Costs(NamedTuple):
    start: float
    sweeps: list[float]
    pooling: float


def _scaled_costs(trainer: ChainTrainer, setup: Setup, poll: Poll) -> _Costs:
    """Those of a short run on evenly spaced items, scaled to all of them."""
    symbols = len(setup.corpus.items.symbols)
    _costs(trainer, _sampled(setup, _WARMING_SYMBOLS, sweeps=1), poll)  # Loads the kernels.
    sample = _sampled(setup, _TRIAL_SYMBOLS, _TRIAL_SWEEPS)
    costs, scale = _costs(trainer, sample, poll), symbols / len(sample.corpus.items.symbols)
    # Stability decodes a sample of this size twice more, each time from half of the votes.
    pooling = costs.pooling * (scale + 1)
    return _Costs(costs.start * scale, [each * scale for each in costs.sweeps], pooling)


def _sampled(setup: Setup, symbols: int, sweeps: int) -> Setup:
    items = setup.corpus.items
    step = math.ceil(len(items.symbols) / symbols)
    corpus = setup.corpus.without(np.flatnonzero(np.arange(len(items)) % step))
    options = replace(setup.options, sweeps=sweeps, burn_in=0, thin=1)
    return replace(setup, corpus=corpus, options=options)


def _costs(trainer: ChainTrainer, setup: Setup, poll: Poll) -> _Costs:
    job, started = trainer.job(setup), _clock()
    try:
        chain = RunningChain(job, 0, None, poll)
        marks = [_clock()]
        while not chain.finished and (len(marks) < 4 or marks[-1] - marks[0] < _TRIAL_SECONDS):
            chain.sweep()
            marks.append(_clock())
    except Underivable as error:
        raise unmet_spans(setup.indexed, setup.corpus, error.item) from None
    state, chains = chain.state(), setup.options.chains
    saved, pooled = _clock(), min(chains, _POOLED_CHAINS)
    if setup.grammar.outputs and isinstance(trainer, MetropolisHastings):
        trainer.chosen_spans(Trained(setup, [state] * pooled))
    pooling = (_clock() - saved) * chains / pooled
    return _Costs(marks[0] - started + saved - marks[-1], np.diff(marks).tolist(), pooling)
