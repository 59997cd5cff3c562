"""Line plots, as the coordinates that the template draws."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agdsl.analysis.diagnostics import is_constant
from agdsl.analysis.scores.calibration import Bin

WIDTH, HEIGHT = 400, 170  # Of the area inside the axes.
MOST_LINES, _MOST_POINTS = 8, 250
Line = tuple[NDArray[Any], NDArray[Any]]


class Axis(NamedTuple):
    low: float
    high: float
    logarithmic: bool = False

    def place(self, values: Any) -> Any:
        """From 0 at the low end to 1 at the high one."""
        scale = np.log10 if self.logarithmic else np.asarray
        return (scale(values) - scale(self.low)) / (scale(self.high) - scale(self.low))

    def ticks(self, size: int, whole: bool = False) -> list[tuple[float, str]]:
        """A few round values: the place of each on an axis of this size, and its text."""
        if self.logarithmic:
            powers = range(math.floor(math.log10(self.high)) + 1)
            return [(round(size * self.place(10**n), 1), f"{10**n:,}") for n in powers]
        least = max((self.high - self.low) / 5, whole)
        power = math.floor(math.log10(least))
        step = next(n * 10**power for n in (1, 2, 5, 10) if n * 10**power >= least)
        decimals = max(0, -math.floor(math.log10(step)))
        multiples = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return [
            (round(size * self.place(n * step), 1), f"{n * step:,.{decimals}f}") for n in multiples
        ]


class Plot(NamedTuple):
    title: str
    x_label: str
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]  # From the bottom.
    paths: list[str]
    shaded: float = 0  # How much of the left is burn-in.


def trace_plot(title: str, chains: Sequence[NDArray[Any]], burn_in: int, first: int = 1) -> Plot:
    """Sweeps from `first` on. The scale ignores the earliest, which would flatten all others."""
    lines = []
    for values in chains[:MOST_LINES]:
        sweeps = _spread(np.linspace, min(first, len(values)), len(values))
        lines.append((sweeps, values[sweeps - 1].astype(np.float64)))
    last = max(map(len, chains))
    x = Axis(min(first, last - 1), last)
    scaled = np.concatenate([values[len(values) // 50 * (first == 1) :] for _, values in lines])
    margin = max(abs(scaled[0]) / 10, 0.1) if is_constant(scaled) else np.ptp(scaled) / 20
    y = Axis(scaled.min() - margin, scaled.max() + margin)
    shaded = round(WIDTH * max(float(x.place(burn_in)), 0), 1)
    return Plot(title, "sweep", x.ticks(WIDTH, True), y.ticks(HEIGHT), _paths(lines, x, y), shaded)


def rank_frequency_plot(lexicons: Sequence[NDArray[np.int64]]) -> Plot:
    """Counts in falling order against their ranks, on logarithmic axes."""
    ranks = [_spread(np.geomspace, 1, len(counts)) for counts in lexicons]
    lines = [(own, counts[own - 1]) for own, counts in zip(ranks, lexicons, strict=True)]
    x = Axis(1, max(10, *map(len, lexicons)), logarithmic=True)
    y = Axis(0.8, 1.3 * max(10, *(counts[0] for counts in lexicons)), logarithmic=True)
    return Plot("Count by rank", "rank", x.ticks(WIDTH), y.ticks(HEIGHT), _paths(lines, x, y))


def calibration_plot(bins: Sequence[Bin]) -> Plot:
    """The share of spans that are right against their probability, and then the diagonal."""
    unit, (given, right, _) = Axis(0, 1), np.array(bins).T
    lines = [(given, right), (np.arange(2), np.arange(2))]
    ticks = unit.ticks(WIDTH), unit.ticks(HEIGHT)
    return Plot("Share of spans that are right", "probability", *ticks, _paths(lines, unit, unit))


def spread_plot(title: str, x_label: str, series: Sequence[NDArray[Any]]) -> Plot:
    """Each series has rows of x, a mean and a spread, which is drawn as a bar through the mean."""
    series = [np.nan_to_num(rows[~np.isnan(rows[:, 1])]) for rows in series]
    xs, means, spreads = np.vstack(series).T
    low, high, wide = (means - spreads).min(), (means + spreads).max(), np.ptp(xs) / 20 or 1
    margin = (high - low) / 10 or max(abs(high) / 10, 0.1)
    x, y = Axis(xs.min() - wide, xs.max() + wide), Axis(low - margin, high + margin)
    paths = []
    for rows in series:
        bars = [(np.full(2, at), mean + np.array([-sd, sd])) for at, mean, sd in rows]
        ticks = [(at + np.array([-wide, wide]) / 4, np.full(2, mean)) for at, mean, _ in rows]
        paths.append("".join(_paths([(rows[:, 0], rows[:, 1]), *bars, *ticks], x, y)))
    return Plot(title, x_label, x.ticks(WIDTH, not (xs % 1).any()), y.ticks(HEIGHT), paths)


def _spread(spacing: Any, first: int, last: int) -> NDArray[np.int64]:
    return np.unique(spacing(first, last, _MOST_POINTS).round()).astype(np.int64)


def _paths(lines: Sequence[Line], x: Axis, y: Axis) -> list[str]:
    paths = []
    for xs, ys in lines:
        heights = HEIGHT * (1 - y.place(ys).clip(-10, 10))
        points = zip((WIDTH * x.place(xs)).tolist(), heights.tolist(), strict=True)
        # The closing step of no length shows a line of one point as a dot.
        paths.append("M" + " ".join(f"{across:.1f},{down:.1f}" for across, down in points) + "h0")
    return paths
