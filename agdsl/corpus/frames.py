"""Frames of pandas, Polars and Arrow, and Parquet files. Each library is imported only if used."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from agdsl.corpus.table_rows import TableRow
from agdsl.errors import DataError
from agdsl.text import PathLike

PARQUET_SUFFIXES = (".parquet", ".pq")
_BATCH_ROWS = 10_000


def library_of(data: object) -> str | None:
    """Whose frame or series this is. A subclass, such as GeoPandas's, counts."""
    packages = {kind.__module__.partition(".")[0] for kind in type(data).__mro__}
    if hasattr(type(data), "columns") or hasattr(type(data), "to_frame"):
        return next((name for name in ("pandas", "polars", "pyarrow") if name in packages), None)
    return None


def collected(data: Any) -> Any:
    """A lazy Polars frame is run once, so that it has the same rows wherever it is used."""
    return data.collect() if library_of(data) and hasattr(type(data), "collect") else data


def own_frame(data: Any) -> Any:
    """A frame or series as a frame that its owner's later changes leave alone; else None."""
    library = library_of(data)
    if library is None:
        return None
    if not hasattr(type(data), "columns"):
        data = data.to_frame(data.name or "text")
    return data.copy() if library == "pandas" else data.clone() if library == "polars" else data


class Frame:
    """A column becomes Python's values when it is first asked for."""

    def __init__(self, native: Any) -> None:
        self.native, self.library = native, library_of(native)
        names = native.schema.names if self.library == "pyarrow" else native.columns
        self.header = list(map(str, names))
        self._columns: dict[int, list[Any]] = {}

    def column(self, place: int) -> list[Any]:
        if place not in self._columns:
            if self.library == "pandas":
                self._columns[place] = self.native.iloc[:, place].tolist()
            elif self.library == "polars":
                self._columns[place] = self.native.to_series(place).to_list()
            else:
                self._columns[place] = self.native.column(place).to_pylist()
        return self._columns[place]

    def rows(self) -> Iterator["FrameRow"]:
        return (FrameRow(self, number) for number in range(len(self.native)))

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


def parquet_rows(path: PathLike) -> Iterator[FrameRow]:
    pyarrow = import_arrow()
    try:
        with open(path, "rb") as file:  # Given a name, Arrow would also take it for an address.
            for batch in pyarrow.parquet.ParquetFile(file).iter_batches(_BATCH_ROWS):
                yield from Frame(pyarrow.Table.from_batches([batch])).rows()
    except (OSError, pyarrow.ArrowException) as error:
        cause = getattr(error, "strerror", None) or f"this is not a whole Parquet file ({error})"
        raise DataError(f"{os.fspath(path)}: {cause}") from None
