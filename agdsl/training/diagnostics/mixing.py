"""Whether a run's chains sample one distribution, judged from their traces."""

import math
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

import numpy as np

from agdsl.analysis.diagnostics import Draws, effective_samples, is_constant, is_rising, r_hat
from agdsl.render.tables import Table
from agdsl.training.chains import FAMILY_COLUMNS
from agdsl.training.run.trained import Trained
from agdsl.training.schedule import kept_sweeps

Verdict = Literal["mixed", "noisy", "rising", "apart", "constant", "short", "converged", "exact"]

MOST_R_HAT, FEWEST_EFFECTIVE, FEWEST_SWEEPS = 1.05, 100, 10


class Mixing(NamedTuple):
    verdict: Verdict
    r_hat: float
    effective_samples: float
    table: Table
    laggard: str | None = None  # A quantity that has not mixed, though the log probability has.


def mixing(trained: Trained) -> Mixing:
    options, trace = trained.setup.options, trained.trace
    settled = slice(options.burn_in, None)
    families = trained.setup.binarized.family_names
    names = ["log_probability", *(f"{f}_{column}" for f in families for column in FAMILY_COLUMNS)]
    draws = {name: trace[name].reshape(options.chains, -1)[:, settled] * 1.0 for name in names}
    names[1:] = [name for name in names[1:] if not is_constant(draws[name])]
    table = quantity_table({name: draws[name] for name in names})
    ratio, effective = table[0]["r_hat"], table[0]["effective_samples"]
    if options.thin > 1:
        effective = min(effective, options.chains * len(kept_sweeps(options)))
    verdict = _verdict(draws["log_probability"], ratio, effective)
    worst = table[int(np.argmax(np.nan_to_num(table["r_hat"])))]
    if verdict == "mixed" and worst["r_hat"] > MOST_R_HAT:
        laggard = f"{worst['quantity']} has R-hat {worst['r_hat']:.2f}"
        return Mixing(_unmixed(draws[worst["quantity"]]), ratio, effective, table, laggard)
    return Mixing(verdict, ratio, effective, table)


def quantity_table(draws: Mapping[str, Draws]) -> Table:
    measures: dict[str, Callable[[Draws], Any]] = {
        "mean": np.mean,
        "r_hat": r_hat,
        "effective_samples": effective_samples,
    }
    columns = {name: np.array([*map(measures[name], draws.values())]) for name in measures}
    return Table({"quantity": list(draws), **columns})


def _verdict(draws: Draws, ratio: float, effective: float) -> Verdict:
    if draws.shape[1] < FEWEST_SWEEPS:
        return "short"
    if math.isnan(ratio):
        return "constant"
    if ratio <= MOST_R_HAT:
        return "mixed" if effective >= FEWEST_EFFECTIVE else "noisy"
    return "rising" if is_rising(draws) else _unmixed(draws)


def _unmixed(draws: Draws) -> Verdict:
    # Chains that only move slowly cross each other's levels, and one chain has no other.
    apart = len(draws) > 1 and np.ptp(draws.mean(axis=1)) > 2 * draws.std(axis=1).mean()
    return "apart" if apart else "noisy"
