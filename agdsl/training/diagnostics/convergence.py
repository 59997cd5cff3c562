"""How far a run's result can be trusted, in figures and in words."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial

from agdsl.options import Options
from agdsl.render.tables import Table
from agdsl.training.diagnostics.mixing import (
    FEWEST_EFFECTIVE,
    MOST_R_HAT,
    Mixing,
    Verdict,
    mixing,
    quantity_table,
)
from agdsl.training.diagnostics.stability import chain_agreement, stability
from agdsl.training.run.trained import Trained
from agdsl.training.schedule import usual_sweeps
from agdsl.training.setup import Setup

STABLE = 0.9


@dataclass(frozen=True)
class Convergence:
    """`r_hat` and `effective_samples` are those of the log probability, or NaN if it has none."""

    verdict: Verdict
    r_hat: float
    effective_samples: float
    table: Table  # The same two figures for each quantity of the trace that varies.
    figures: str
    advice: str
    satisfied: bool  # Whether the run did what its mode is for: it is stable, or it converged.
    stability: float | None = None
    _agreement: Callable[[], float | None] = field(default=lambda: None, compare=False)

    @cached_property
    def agreement(self) -> float | None:
        """The share of spans that two chains' own analyses have in common."""
        return self._agreement()

    def __str__(self) -> str:
        return f"{self.figures}\n{self.advice}".strip()

    def __repr__(self) -> str:
        return f"<Convergence: {self.verdict}. {self}>"


def unsampled(verdict: Verdict, figures: str, advice: str) -> Convergence:
    table = quantity_table({})
    return Convergence(verdict, math.nan, math.nan, table, figures, advice, verdict != "rising")


def assess_samples(trained: Trained) -> Convergence:
    setup, mixed, stable = trained.setup, mixing(trained), stability(trained)
    if setup.options.converge:
        words = _on_converging(mixed, setup.options, trained.probability_kind)
    elif stable is None:
        words = _on_unmeasured(mixed, setup)
    else:
        words = _on_ensemble(stable, setup)
    figures = mixed.verdict, mixed.r_hat, mixed.effective_samples, mixed.table
    return Convergence(*figures, *words, stable, partial(chain_agreement, trained))


def more_sweeps(options: Options) -> int:
    return max(4 * options.sweeps, 100)


def mixing_figures(mixed: Mixing) -> str:
    if mixed.verdict == "short":
        return "too few sweeps follow the burn-in to tell"
    return (
        f"R-hat {mixed.r_hat:.2f} (aim: under {MOST_R_HAT}), effective sample size"
        f" {mixed.effective_samples:,.0f} (aim: over {FEWEST_EFFECTIVE})"
    ) + (f", but {mixed.laggard}" if mixed.laggard else "")


def _on_ensemble(stable: float, setup: Setup) -> tuple[str, str, bool]:
    options, shown = setup.options, math.floor(100 * stable)
    figures = (
        f"Stability {shown / 100:.2f}: two halves of the chains, each pooled by itself, agree on"
        f" {shown}% of their spans."
    )
    if stable >= STABLE:
        return figures, "Another seed would give much the same analyses.", True
    # Past the grammar's own schedule, chains only sink deeper into their separate modes.
    usual = usual_sweeps(setup.grammar.settings, len(setup.corpus.items.symbols))
    remedy = f"--sweeps {usual}" if options.sweeps < usual / 2 else f"--chains {4 * options.chains}"
    advice = f"Another seed would change some analyses; {remedy} would steady them."
    return figures, advice, False


def _on_unmeasured(mixed: Mixing, setup: Setup) -> tuple[str, str, bool]:
    if setup.options.chains == 1:
        return "One chain cannot show what another seed would give; try --chains 4.", "", False
    if mixed.verdict == "mixed":
        return f"Converged: {mixing_figures(mixed)}.", "", True
    advice = "To sample the posterior, give --converge."
    return "With no outputs there is nothing to pool: the result is one chain's.", advice, False


def _on_converging(mixed: Mixing, options: Options, kind: str) -> tuple[str, str, bool]:
    sweeps = f"{options.sweeps:,} sweeps"
    if mixed.verdict == "constant":
        advice = "The analyses are all equally probable, or one is all but certain, or it is stuck."
        return f"Stopped after {sweeps}: the log probability never changed.", advice, False
    if mixed.verdict == "mixed":
        advice = "The probabilities estimate the model's posterior."
        if kind != "votes":
            advice = f"The samples are the posterior's; the printed probabilities are {kind}."
        if options.chains == 1:
            advice = "But one chain cannot show other modes; try --chains 4."
        return f"Converged in {sweeps}: {mixing_figures(mixed)}.", advice, options.chains > 1
    advice = f"try --max-sweeps {more_sweeps(options)}"
    if mixed.verdict == "apart":
        advice = "the chains are in different modes, which more sweeps seldom join"
    figures = f"Not converged at the bound of {sweeps}: {mixing_figures(mixed)}."
    return figures, f"The probabilities are {kind}, not the posterior; {advice}.", False
