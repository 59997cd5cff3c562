"""Tables of results, for Python, pandas, notebooks and spreadsheets."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agdsl.corpus.symbols.escapes import is_formula
from agdsl.errors import printable

_BLOCK_ROWS, _SHOWN_ROWS = 50_000, 10


class Table(Sequence[dict[str, Any]]):
    """Named columns. `table[0]` is a row, as a dict, and `table["count"]` is a column."""

    def __init__(self, columns: Mapping[str, NDArray[Any] | list[str]]) -> None:
        self.columns = {
            name: np.array(column, object) if isinstance(column, list) else column
            for name, column in columns.items()
        }

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            return self.columns[key]
        if isinstance(key, slice | np.ndarray):
            return Table({name: column[key] for name, column in self.columns.items()})
        return {name: column.item(key) for name, column in self.columns.items()}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Table | list) and list(self) == list(other)

    def to_pandas(self) -> Any:
        """The table as a pandas DataFrame. pandas must be installed."""
        import pandas

        return pandas.DataFrame(self.columns)

    def text(self, delimiter: str) -> Iterator[str]:
        """Blocks of lines, after a header. No cell is a formula when a spreadsheet opens them."""
        yield delimiter.join(_cell(name, delimiter) for name in self.columns) + "\n"
        for start in range(0, len(self), _BLOCK_ROWS):
            columns = [
                _cells(column[start : start + _BLOCK_ROWS], delimiter)
                for column in self.columns.values()
            ]
            yield "\n".join(map(delimiter.join, zip(*columns, strict=True))) + "\n"

    def _head(self) -> list[list[str]]:
        rows = [list(self.columns), *(row.values() for row in self[:_SHOWN_ROWS])]
        return [[f"{v:.6g}" if isinstance(v, float) else str(v) for v in row] for row in rows]

    def __repr__(self) -> str:
        rows = [list(map(printable, row)) for row in self._head()]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join([*lines, f"[{len(self):,} rows]"])

    def _repr_html_(self) -> str:
        rows = (
            "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row)
            for tag, row in zip(["th"] + ["td"] * _SHOWN_ROWS, self._head(), strict=False)
        )
        body = "".join(f"<tr>{row}</tr>" for row in rows)
        return f'<table class="tex2jax_ignore mathjax_ignore">{body}</table>{len(self):,} rows'


def _cells(column: NDArray[Any], delimiter: str) -> list[str]:
    if column.dtype == object:
        return [_cell(text, delimiter) for text in column.tolist()]
    values, which = np.unique(column, return_inverse=True)
    form = "{:.12g}" if column.dtype.kind == "f" else "{}"
    return np.array(list(map(form.format, values.tolist())), object)[which].tolist()


def _cell(text: str, delimiter: str) -> str:
    # A text that only looks escaped gets a mark too, so that no two texts share a cell.
    if is_formula(text.lstrip("'")):
        text = "'" + text
    # A quote further in needs no escape, so `NP -> "Sam"` reads the same with `cut` as with `csv`.
    if text.startswith('"') or delimiter in text or "\n" in text or "\r" in text:
        return '"' + text.replace('"', '""') + '"'
    return text
