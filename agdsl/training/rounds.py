"""--converge: rounds of sweeps, each longer than the last, until the chains have mixed.

A round's end depends on the traces alone, so a run repeats and resumes exactly.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import cast

import numpy as np

from agdsl.render.progress import Progress
from agdsl.training.chains import NO_STATISTICS, ChainState
from agdsl.training.checkpoints import ChainStore
from agdsl.training.convergence import mixing_figures
from agdsl.training.mixing import mixing
from agdsl.training.trained import Trained

_SETTLED_R_HAT = 1.1  # Above it, the kept samples may still show where the chains began.


def run_until_mixed(store: ChainStore, progress: Progress, run_round: Callable[[], None]) -> None:
    while True:
        setup, options = store.run.setup, store.run.setup.options
        burn_in = options.burn_in or 0
        store.states[:] = [
            _without_samples(state) if state and state.sweeps == burn_in else state
            for state in store.states
        ]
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
        store.run = store.run._replace(setup=replace(setup, options=options))
        store.save_start()


def _without_samples(state: ChainState) -> ChainState:
    old = state.snapshot
    snapshot = old._replace(span_counts=old.span_counts[:0], kept=np.zeros_like(old.kept))
    return replace(state, snapshot=snapshot, sample_bytes=0, statistics=NO_STATISTICS.copy())
