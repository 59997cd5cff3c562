"""A study's page: its table, and a plot of each measure on each data set."""

from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

import numpy as np

from agdsl import __version__
from agdsl.report import plots
from agdsl.report.page import template
from agdsl.study.comparison import Comparison


def comparison_html(table: Comparison) -> str:
    sections = [_section(table, data) for data in dict.fromkeys(table["data"])]
    page = template("comparison.html")
    return page.render(version=__version__, table=table, cells=table.cells(), sections=sections)


def _section(table: Comparison, data: str) -> dict[str, Any]:
    """Along the x axis go the sizes, or else a parameter's numbers, or else the table's rows."""
    numbered: list[dict[str, Any]] = [row | {"row": n} for n, row in enumerate(table, 1)]
    rows = [row for row in numbered if row["data"] == data]
    across = next((name for name in ("rows", *table.params) if _varies(rows, name)), "row")
    lines: dict[str, list[dict[str, Any]]] = {}
    for row in rows:
        values = [f"{name}={row[name]}" for name in table.params if row[name] and name != across]
        lines.setdefault(" ".join([row["grammar"], *values]), []).append(row)
    shown = dict(list(lines.items())[: plots.MOST_LINES])
    found = list(_plots(table, shown, across))
    return {"data": PurePath(data).name or data, "lines": list(shown), "plots": found}


def _varies(rows: list[dict[str, Any]], name: str) -> bool:
    try:
        return len({float(row[name]) for row in rows}) > 1
    except ValueError:
        return False


def _plots(table: Comparison, lines: dict[str, list[Any]], across: str) -> Iterator[plots.Plot]:
    for name in table.measures:
        series = [
            np.array(sorted((float(r[across]), r[name], r[f"{name}_sd"]) for r in rows))
            for rows in lines.values()
        ]
        if not np.isnan(np.vstack(series)[:, 1]).all():
            yield plots.spread_plot(name.replace("_", " "), across, series)
