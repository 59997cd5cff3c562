"""A study's table: a row for each setting, with the mean and the spread over its seeds."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from agdsl.errors import OptionError, printable
from agdsl.render.progress_bars import counted
from agdsl.render.tables import Table
from agdsl.study.settings import Data, Setting
from agdsl.study.trials import Trial

BITS = "bits_per_symbol"
Results = Mapping[Setting, Sequence[Trial]]
_UNLIKE = 0.1  # Past this difference in their symbols, two grammars do not model the same text.


class Comparison(Table):
    """Each of the `measures` has a column of means, and one of standard deviations in `_sd`."""

    def __init__(self, results: Results, params: Sequence[str]) -> None:
        self.notes: list[str] = []
        trials = [trial for each in results.values() for trial in each]
        found = dict.fromkeys(name for trial in trials for name in trial.measures)
        self.measures = [BITS, *found, "seconds"]
        taken = {"grammar", "data", "rows", *self.measures}
        self.params = {f"-p {name}" if name in taken else name: name for name in params}
        columns: dict[str, Any] = {
            "grammar": [setting.grammar.name for setting in results],
            "data": [setting.data.name for setting in results],
            **{
                heading: [str(setting.params.get(name, "")) for setting in results]
                for heading, name in self.params.items()
            },
            "rows": np.array([setting.size for setting in results]),
        }
        bits: dict[Setting, list[float]] = {}
        for data in dict.fromkeys(setting.data for setting in results):
            bits |= self._bits({s: own for s, own in results.items() if s.data is data}, data)
        for name in self.measures:
            values = np.array(
                [bits[s] if name == BITS else _values(results[s], name) for s in results]
            )
            columns[name] = values.mean(axis=1)
            spread = values.std(axis=1, ddof=1) if values.shape[1] > 1 else values[:, 0] * math.nan
            columns[f"{name}_sd"] = spread
        super().__init__(columns)

    def _bits(self, results: Results, data: Data) -> dict[Setting, list[float]]:
        """On the rows that every model derives, and per symbol as the first grammar cuts them."""
        logs = np.array([[t.log_probabilities for t in own] for own in results.values()])
        symbols = np.array([own[0].symbols for own in results.values()])
        shared, failed = np.isfinite(logs).all(axis=(0, 1)), np.isinf(logs).any(axis=(0, 1))
        if failed.any():
            rows = counted(int(failed.sum()), "held-out row")
            self.notes.append(
                f"{data.name}: {rows} that some model cannot derive, left out for all."
            )
        totals = symbols[:, shared].sum(axis=1)
        if not totals[0]:
            return {setting: [math.nan] * logs.shape[1] for setting in results}
        bits = -logs[:, :, shared].sum(axis=2) / totals[0] / math.log(2)
        dropped = sorted({trial.dropped for own in results.values() for trial in own})
        if len(dropped) > 1:
            self.notes.append(
                f"{data.name}: these settings drop {dropped[0]:,} to {dropped[-1]:,} of the"
                " held-out tokens, so their bits cannot be compared."
            )
        elif np.ptp(totals) > _UNLIKE * totals[0]:
            self.notes.append(
                f"{data.name}: these settings keep {totals.min():,} to {totals.max():,} of the"
                " held-out symbols, so their bits cannot be compared."
            )
        elif len(results) > 1:
            self.notes.append(f"Fewest bits: {list(results)[bits.mean(axis=1).argmin()]}.")
        return dict(zip(results, bits.tolist(), strict=True))

    def cells(self) -> list[list[str]]:
        """The headings and the rows as people read them, with `mean ± spread` in one cell."""
        named = ["grammar", "data", *self.params]
        cells = [[*named, "rows", *self.measures]]
        for row in self:
            figures = [_figure(row[name], row[f"{name}_sd"], name) for name in self.measures]
            cells.append([*(printable(row[name]) for name in named), f"{row['rows']:,}", *figures])
        return cells

    def formatted(self, format: str = "table") -> str:
        """As a `table` for the terminal, `markdown`, `csv` or `tsv`."""
        if format in ("csv", "tsv"):
            return "".join(self.text("," if format == "csv" else "\t"))
        cells = self.cells()
        if format == "markdown":
            cells = [
                [re.sub(r"[\\|*`<\[&$~]|\b_|_\b", r"\\\g<0>", c) for c in row] for row in cells
            ]
            left = 2 + len(self.params)
            cells.insert(1, ["---"] * left + ["--:"] * (len(cells[0]) - left))
            return "".join(f"| {' | '.join(row)} |\n" for row in cells)
        if format != "table":
            raise OptionError(f"format must be table, markdown, csv or tsv, not {format!r}")
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        return "".join("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in cells)

    def __repr__(self) -> str:
        return self.formatted().rstrip()


def _values(trials: Sequence[Trial], name: str) -> list[float]:
    return [t.seconds if name == "seconds" else t.measures.get(name, math.nan) for t in trials]


def _figure(mean: float, spread: float, name: str) -> str:
    digits = 1 if name == "seconds" else 3
    parts = [f"{value:.{digits}f}" for value in (mean, spread) if not math.isnan(value)]
    return " ± ".join(parts)
