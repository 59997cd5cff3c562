"""How many sweeps a run makes, and which of them it keeps."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from agdsl.errors import OptionError
from agdsl.options import Options, overriding, spelling

# For --converge: the sweeps of its first round and its bound, and the symbols that it may sweep.
_FIRST_ROUND, _MOST_SWEEPS, _MOST_SYMBOLS = 200, 20_000, 2e9


def scheduled(
    options: Options, given: Mapping[str, Any], settings: Mapping[str, Any], symbols: int
) -> Options:
    """Settle `sweeps`, `burn_in` and `thin` for data of this many symbols.

    Sweeps that the user gives are exact, and so are those of a grammar that names no budget.
    Otherwise they are a ceiling on budget / symbols. No clock is read, so that runs repeat.
    """
    if options.converge:
        options, settings = _converging(options, given, settings, symbols)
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
            f" --sweeps must be at least {burn_in + thin}"
        )
    return replace(options, sweeps=sweeps, burn_in=burn_in, thin=thin)


def _converging(
    options: Options, given: Mapping[str, Any], settings: Mapping[str, Any], symbols: int
) -> tuple[Options, Mapping[str, Any]]:
    """A grammar's schedule is for an ensemble, unless it asks to converge itself."""
    affordable = min(_MOST_SWEEPS, int(_MOST_SYMBOLS / max(symbols, 1)))
    most = options.max_sweeps or max(affordable, given.get("sweeps", _FIRST_ROUND))
    if given.get("sweeps", 0) > most:
        raise OptionError(f"sweeps must be at most max-sweeps, {most:,}")
    if not settings.get("converge"):
        chains, burn_in = given.get("chains", Options.chains), given.get("burn_in")
        options = replace(options, chains=chains, burn_in=burn_in)
        settings = {"sweeps": min(_FIRST_ROUND, most)}
    return replace(options, max_sweeps=most), settings


def usual_sweeps(settings: Mapping[str, Any], symbols: int) -> int:
    """Those of a run with no options."""
    return scheduled(Options(), {}, settings, symbols).sweeps


def type_move_interval(options: Options) -> int:
    return int(options.converge) if options.type_moves is None else options.type_moves


def kept_sweeps(options: Options) -> range:
    """The numbers of the sweeps whose samples are kept. Sweeps count from 1."""
    return range((options.burn_in or 0) + options.thin, options.sweeps + 1, options.thin)
