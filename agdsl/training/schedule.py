"""How many sweeps a run makes, and which of them it keeps."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from agdsl.errors import OptionError
from agdsl.options import Options, overriding, spelling


def scheduled(
    options: Options, given: Mapping[str, Any], settings: Mapping[str, Any], symbols: int
) -> Options:
    """Settle `sweeps`, `burn_in` and `thin` for data of this many symbols.

    Sweeps that the user gives are exact, and so are those of a grammar that names no budget.
    Otherwise they are a ceiling on budget / symbols. No clock is read, so that runs repeat.
    """
    limits: dict[str, Any] = {"sweeps": Options.sweeps, "budget": Options.budget}
    limits = {"min-sweeps": Options.min_sweeps} | overriding(limits, settings)
    names = ("sweeps", "budget", "min_sweeps")
    limits = overriding(limits, {spelling(name): given[name] for name in names if name in given})
    sweeps, burn_in, thin = limits["sweeps"], options.burn_in, options.thin
    if "budget" in limits:
        sweeps = min(sweeps, max(limits["min-sweeps"], int(limits["budget"] / max(symbols, 1))))
    if "sweeps" not in given:
        if given.get("burn_in", 0) + given.get("thin", 1) > sweeps:
            sweeps = 2 * max(given.get("burn_in", 0), given.get("thin", 1))
        if "thin" in given and "burn_in" not in given and thin > sweeps - (burn_in or sweeps // 2):
            sweeps = max(2 * thin, (burn_in or 0) + thin)

    # A grammar's burn-in and thinning were chosen for its own number of sweeps.
    if burn_in is None or ("burn_in" not in given and burn_in >= sweeps):
        burn_in = sweeps // 2
    if "thin" not in given:
        thin = max(1, min(thin, sweeps - burn_in))
    if burn_in + thin > sweeps:
        raise OptionError(
            f"no sample would be kept from {sweeps} sweeps with burn-in {burn_in} and thin {thin};"
            f" sweeps must be at least {burn_in + thin}"
        )
    return replace(options, sweeps=sweeps, burn_in=burn_in, thin=thin)


def kept_sweeps(options: Options) -> range:
    """The numbers of the sweeps whose samples are kept. Sweeps count from 1."""
    return range((options.burn_in or 0) + options.thin, options.sweeps + 1, options.thin)
