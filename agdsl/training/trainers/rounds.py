"""Rounds of sweeps, each longer than the last, until the chains have mixed or are stable.

A round's end depends on the traces alone, so a run repeats and resumes exactly.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import cast

import numpy as np

from agdsl.render.progress import Progress
from agdsl.training.chains import NO_STATISTICS, ChainState, objectives_of
from agdsl.training.diagnostics.convergence import mixing_figures
from agdsl.training.diagnostics.mixing import mixing
from agdsl.training.diagnostics.stability import stability
from agdsl.training.run.checkpoints import ChainStore
from agdsl.training.run.file import amended
from agdsl.training.run.trained import Trained
from agdsl.training.setup import Setup

_SETTLED_R_HAT = 1.1  # Above it, the kept samples may still show where the chains began.
_FEWEST_TO_HALVE = 100  # Sweeps. A shorter run is still rising, and a pause costs it too much.
_MOST_DRIFT = 1e-4  # Of the log probability, as a share, between two halves of the kept sweeps.
_STABLE = 0.95


def run_until_mixed(store: ChainStore, progress: Progress, run_round: Callable[[], None]) -> None:
    while True:
        setup, options = store.run.setup, store.run.setup.options
        burn_in = options.burn_in or 0
        _end_burn_in(store)
        run_round()
        mixed = mixing(Trained(setup, cast(list[ChainState], store.states)))
        made, most = options.sweeps, options.max_sweeps or 0
        if mixed.verdict in ("mixed", "constant") or made >= most:
            return
        # Samples are only counted, so they are all kept or all become burn-in.
        if not mixed.r_hat <= _SETTLED_R_HAT and 2 * made <= most:
            options = replace(options, sweeps=2 * made, burn_in=made)
        else:
            options = replace(options, sweeps=min(most, 2 * made - burn_in))
        progress.note(
            f"After {made:,} sweeps, {mixing_figures(mixed)}; going on to {options.sweeps:,}."
        )
        store.run = amended(store.run, sweeps=options.sweeps, burn_in=options.burn_in)
        store.save_start()


def _may_stop_early(setup: Setup) -> bool:
    options, half = setup.options, setup.options.sweeps // 2
    is_fixed = {"sweeps", "burn_in", "thin", "samples"} & set(setup.given) or setup.folds.number
    is_long = options.sweeps >= max(_FEWEST_TO_HALVE, 8 * options.thin)
    return is_long and options.burn_in == half and not (is_fixed or options.converge)


def halved(setup: Setup) -> Setup:
    """With half of the sweeps as a first round, if the run may stop after it."""
    options, sweeps = setup.options, setup.options.sweeps
    if not (options.stop_when_stable and _may_stop_early(setup)):
        return setup
    options = replace(options, max_sweeps=sweeps, sweeps=sweeps // 2, burn_in=sweeps // 4)
    return replace(setup, options=options)


def run_until_stable(store: ChainStore, progress: Progress, run_round: Callable[[], None]) -> None:
    """If the first round is not stable, the result is that of a run that never paused."""
    _end_burn_in(store)
    run_round()
    setup, options = store.run.setup, store.run.setup.options
    if options.max_sweeps is None:
        return
    trained = Trained(setup, cast(list[ChainState], store.states))
    if "sweeps" in setup.given or _is_stable(trained):
        store.run = amended(store.run, max_sweeps=None)
        return
    whole = options.max_sweeps
    store.run = amended(store.run, sweeps=whole, burn_in=options.sweeps, max_sweeps=None)
    progress.note(f"Not yet stable; going on to {whole:,} sweeps.")
    store.save_start()
    _end_burn_in(store)
    run_round()


def _is_stable(trained: Trained) -> bool:
    """The log probability no longer drifts, and several chains agree."""
    kept = np.array([objectives_of(state.trace) for state in trained.states]).mean(axis=0)
    early, late = map(np.mean, np.array_split(kept[trained.setup.options.burn_in :], 2))
    if abs(late - early) > _MOST_DRIFT * abs(early):
        return False
    agreement = stability(trained)
    return agreement is None or agreement >= _STABLE


def _end_burn_in(store: ChainStore) -> None:
    burn_in = store.run.setup.options.burn_in or 0
    store.states[:] = [
        _without_samples(state) if state and state.sweeps == burn_in else state
        for state in store.states
    ]


def _without_samples(state: ChainState) -> ChainState:
    old = state.snapshot
    snapshot = old._replace(span_counts=old.span_counts[:0], kept=np.zeros_like(old.kept))
    return replace(state, snapshot=snapshot, sample_bytes=0, statistics=NO_STATISTICS.copy())
