"""Whether a run was long enough, in figures and in words."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from agdsl.analysis.diagnostics import Draws, effective_samples, is_constant, is_rising, r_hat
from agdsl.corpus.ragged import ranges
from agdsl.options import Options
from agdsl.render.tables import Table
from agdsl.training.chains import FAMILY_COLUMNS
from agdsl.training.schedule import kept_sweeps
from agdsl.training.setup import Setup
from agdsl.training.trained import Trained

Verdict = Literal["mixed", "noisy", "rising", "apart", "constant", "short", "converged", "exact"]

MOST_R_HAT, FEWEST_EFFECTIVE, FEWEST_SWEEPS = 1.05, 100, 10
_COMPARED_CHAINS, _COMPARED_SYMBOLS = 8, 100_000


@dataclass(frozen=True)
class Convergence:
    """`r_hat` and `effective_samples` are those of the log probability, or NaN if it has none."""

    verdict: Verdict
    r_hat: float
    effective_samples: float
    agreement: float | None  # The share of spans that two chains' own analyses have in common.
    table: Table  # The same two figures for each quantity of the trace that varies.
    figures: str
    advice: str

    def __str__(self) -> str:
        return f"{self.figures}\n{self.advice}".strip()

    def __repr__(self) -> str:
        return f"<Convergence: {self.verdict}. {self}>"


def unsampled(verdict: Verdict, figures: str, advice: str) -> Convergence:
    return Convergence(verdict, math.nan, math.nan, None, _quantity_table({}), figures, advice)


def assess_samples(setup: Setup, trace: Table, agreement: float | None) -> Convergence:
    options = setup.options
    settled = slice(options.burn_in, None)
    families = setup.binarized.family_names
    names = ["log_probability", *(f"{f}_{column}" for f in families for column in FAMILY_COLUMNS)]
    draws = {name: trace[name].reshape(options.chains, -1)[:, settled] * 1.0 for name in names}
    names[1:] = [name for name in names[1:] if not is_constant(draws[name])]
    table = _quantity_table({name: draws[name] for name in names})
    ratio, effective = table[0]["r_hat"], table[0]["effective_samples"]
    if options.thin > 1:
        effective = min(effective, options.chains * len(kept_sweeps(options)))
    verdict = _verdict(draws["log_probability"], ratio, effective)
    figures = []
    if verdict not in ("short", "constant"):
        figures.append(
            f"R-hat {ratio:.2f} (aim: under {MOST_R_HAT}), effective sample size {effective:,.0f}"
            f" (aim: over {FEWEST_EFFECTIVE})."
        )
    worst = table[int(np.argmax(np.nan_to_num(table["r_hat"])))]
    if verdict == "mixed" and worst["r_hat"] > MOST_R_HAT:
        verdict = _unmixed(draws[worst["quantity"]])
        figures.append(f"But {worst['quantity']} has R-hat {worst['r_hat']:.2f}.")
    if agreement is not None:
        figures.append(f"Two chains agree on {math.floor(100 * agreement)}% of their spans.")
    advice = _advice(verdict, setup)
    return Convergence(verdict, ratio, effective, agreement, table, " ".join(figures), advice)


def _quantity_table(draws: Mapping[str, Draws]) -> Table:
    measures: dict[str, Callable[[Draws], Any]] = {
        "mean": np.mean,
        "r_hat": r_hat,
        "effective_samples": effective_samples,
    }
    columns = {name: np.array([*map(measures[name], draws.values())]) for name in measures}
    return Table({"quantity": list(draws), **columns})


def more_sweeps(options: Options) -> int:
    return max(4 * options.sweeps, 100)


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


def _advice(verdict: Verdict, setup: Setup) -> str:
    options = setup.options
    sweeps = more_sweeps(options)
    longer = f"--sweeps {sweeps} --burn-in {sweeps // 2}"
    several = options.chains > 1
    text = {
        "short": f"Too few sweeps follow the burn-in to judge convergence; try {longer}.",
        "constant": "The log probability never changed: the analyses are all equally probable, or"
        " one is all but certain, or the sampler is stuck.",
        "mixed": "The chains have mixed: the run was long enough."
        if several
        else "The chain is steady.",
        "noisy": f"Few samples are independent, so the probabilities are rough; try {longer}.",
        "rising": f"The log probability was still rising after the burn-in; try {longer}.",
        "apart": "The chains settled in different modes. That is usual for these models, and"
        " pooling evens out their errors; more --chains make the probabilities less rough.",
    }[verdict]
    if verdict in ("apart", "rising") and len(setup.indexed.lists) and not options.type_moves:
        text += "\nWith --type-moves 5, chains agree more, though they need not score better."
    if not several and verdict != "short":
        text += "\nOne chain cannot show other modes; try --chains 4."
    return text


def chain_agreement(trained: Trained) -> float | None:
    """The mean F-score of one chain's analyses against another's, on evenly spaced items."""
    setup, states = trained.setup, trained.states
    if len(states) < 2 or not setup.grammar.outputs:
        return None
    offsets = setup.corpus.items.offsets
    items = np.arange(0, len(offsets) - 1, math.ceil(offsets[-1] / _COMPARED_SYMBOLS))
    starts, ends = offsets[items], offsets[items + 1]
    sample = setup.corpus.items.select(items)
    packed = sample.offsets
    chosen = []
    for state, alignment in zip(states[:_COMPARED_CHAINS], trained.alignments, strict=False):
        counts = state.snapshot.span_counts
        first, last = np.searchsorted(counts["start"], [starts, ends])
        counts = alignment.apply(counts[ranges(first, last - first)])
        for edge in ("start", "end"):
            counts[edge] += np.repeat(packed[:-1] - starts, last - first)
        chosen.append(trained.span_decoder.choose(sample, counts, int(state.snapshot.kept[0])))
    shape = (packed[-1], packed[-1] + 1, len(setup.binarized.symbol_names))
    keys = [np.ravel_multi_index((s["start"], s["end"], s["symbol"]), shape) for s in chosen]
    return float(np.mean([_f_score(*pair) for pair in combinations(map(np.unique, keys), 2)]))


def _f_score(first: NDArray[np.intp], second: NDArray[np.intp]) -> float:
    total = len(first) + len(second)
    return 2 * len(np.intersect1d(first, second, assume_unique=True)) / total if total else 1.0
