"""Frames of pandas, Polars, Arrow and Dask, and Parquet files. A library is imported if used."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from agdsl.corpus.sources.table_rows import Cells, NoRows, TableRow
from agdsl.errors import DataError
from agdsl.text import PathLike

PARQUET_SUFFIXES = (".parquet", ".pq")
_BATCH_ROWS = 10_000


def library_of(data: object) -> str | None:
    """Whose frame or column this is. A subclass, such as GeoPandas's, counts."""
    kind = type(data)
    if any(hasattr(kind, name) for name in ("columns", "to_frame", "to_pylist")):
        packages = {base.__module__.partition(".")[0] for base in kind.__mro__}
        return next((name for name in ("pandas", "polars", "pyarrow") if name in packages), None)
    return None


def collected(data: Any) -> Any:
    """Dask's data and a lazy Polars frame are run once, so that every use has the same rows."""
    if hasattr(type(data), "__dask_graph__"):
        return data.compute()
    return data.collect() if hasattr(type(data), "collect") and library_of(data) else data


def own_frame(data: Any) -> Any:
    """A frame or column as a frame that its owner's later changes leave alone; else None."""
    library = library_of(data)
    if library is None:
        return None
    is_column = not hasattr(type(data), "columns")
    if library == "pyarrow":
        return import_arrow().table({"text": data}) if is_column else data
    if is_column:
        data = data.to_frame(name=data.name or "text")
    return data.copy() if library == "pandas" else data.clone()


class Frame:
    """A column becomes Python's values when it is first asked for."""

    def __init__(self, native: Any) -> None:
        self.native, self.library = native, library_of(native)
        names = native.schema.names if self.library == "pyarrow" else native.columns
        self.header = list(map(str, names))
        self._columns: dict[int, list[Any]] = {}

    def batches(self) -> Iterator["Frame"]:
        """Its rows, some at a time. A frame with none is one batch."""
        rows = self.native.iloc if self.library == "pandas" else self.native
        for first in range(0, max(len(self.native), 1), _BATCH_ROWS):
            yield Frame(rows[first : first + _BATCH_ROWS])

    def column(self, place: int) -> list[Any]:
        if place not in self._columns:
            if self.library == "pandas":
                self._columns[place] = self.native.iloc[:, place].tolist()
            elif self.library == "polars":
                self._columns[place] = self.native.to_series(place).to_list()
            else:
                self._columns[place] = self.native.column(place).to_pylist()
        return self._columns[place]

    def rows(self) -> Sequence[Cells]:
        if not len(self.native):
            return NoRows.under(self.header, self.native if self.library == "pyarrow" else None)
        return [FrameRow(self, number) for number in range(len(self.native))]

    def beside(self, columns: Mapping[str, Sequence[Any]], reals: str) -> Any:
        """A frame of the same kind with more columns. All are text but the one named `reals`."""
        if self.library == "pandas":
            import pandas

            types = {name: float if name == reals else "string" for name in columns}
            added = pandas.DataFrame(columns, index=self.native.index).astype(types)
            return pandas.concat([self.native, added], axis=1)
        if self.library == "polars":
            import polars

            return self.native.with_columns(
                polars.Series(name, cells, polars.Float64 if name == reals else polars.String)
                for name, cells in columns.items()
            )
        pyarrow, table = import_arrow(), self.native
        for name, cells in columns.items():
            kind = pyarrow.float64() if name == reals else pyarrow.string()
            table = table.append_column(name, pyarrow.array(cells, kind))
        return table


class FrameRow(TableRow):
    __slots__ = ("frame", "number")

    def __init__(self, frame: Frame, number: int) -> None:
        self.header, self.frame, self.number = frame.header, frame, number

    def cell(self, place: int) -> Any:
        return self.frame.column(place)[self.number]


def import_arrow() -> Any:
    try:
        import pyarrow.parquet
    except ImportError:
        raise DataError("Parquet needs pyarrow: pip install 'agdsl[parquet]'") from None
    return pyarrow


def is_parquet(path: PathLike) -> bool:
    return os.fspath(path).lower().endswith(PARQUET_SUFFIXES)


def parquet_batches(path: PathLike) -> Iterator[Frame]:
    pyarrow = import_arrow()
    try:
        with open(path, "rb") as file:  # Given a name, Arrow would also take it for an address.
            table = pyarrow.parquet.ParquetFile(file)
            if not table.metadata.num_rows:
                yield Frame(table.schema_arrow.empty_table())
            for batch in table.iter_batches(_BATCH_ROWS):
                yield Frame(pyarrow.Table.from_batches([batch]))
    except (OSError, pyarrow.ArrowException) as error:
        cause = getattr(error, "strerror", None) or f"this is not a whole Parquet file ({error})"
        raise DataError(f"{os.fspath(path)}: {cause}") from None
