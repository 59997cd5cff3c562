"""The input's table with its results beside it: as CSV, TSV, Parquet or a frame."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from agdsl.analysis.analyses import Analyses
from agdsl.corpus.sources.frames import Frame, FrameRow, import_arrow
from agdsl.corpus.sources.table_rows import Cells, NoRows, as_text, header_of
from agdsl.corpus.symbols.escapes import is_formula
from agdsl.errors import DataError, OptionError
from agdsl.render.analysis import Block
from agdsl.render.label_columns import column_names, distinct_names, label_columns
from agdsl.render.progress_bars import Problems
from agdsl.render.tables import Table

# `-12.5`, `+44 20 7946 0000` and `-` open as formulas do, but name no cell and call nothing.
_IS_FIGURES = re.compile(r"\s*[-+][-+\d\s().,/%]*(?:\d[eE][-+]?\d+)?").fullmatch


class _Part(NamedTuple):
    header: list[str]  # Of the input.
    rows: Sequence[Cells]
    added: dict[str, list[Any]]  # The last is the confidence.


class LabelledTable:
    """It reads its chunks once, as they are asked for."""

    def __init__(
        self, chunks: Iterable[Analyses], labels: Sequence[str], column: str | None = None
    ) -> None:
        """`column` is that of a run's items, which may be the only one that it kept."""
        if not labels:
            raise OptionError("a table needs labels, but the grammar has no outputs; give --spans")
        self._chunks, self._labels, self._column = chunks, labels, column

    def printed(self, format: str) -> Iterator[Any]:
        """Blocks of whole lines, or of Parquet's bytes."""
        return self._parquet() if format == "parquet" else self._text("\t,"[format == "csv"])

    def beside(self, frame: Any) -> Any:
        """A frame like the one that was the data. Without one, a Table."""
        parts = list(self._parts(warns=frame is None, prints=False))
        results = list(map(_joined, zip(*(part.added.values() for part in parts), strict=True)))
        if frame is not None:
            names = column_names(self._labels, Frame(frame).header)
            return Frame(frame).beside(dict(zip(names, results, strict=True)), reals=names[-1])
        rows = _joined(part.rows for part in parts)
        header = header_of(rows) or parts[0].header
        names = column_names(self._labels, header)
        columns: list[Any] = [*_columns(rows, header), *results[:-1], np.array(results[-1], float)]
        return Table(dict(zip([*distinct_names(header, names), *names], columns, strict=True)))

    def _parts(self, warns: bool = True, prints: bool = True) -> Iterator[_Part]:
        """There is always one, so that a table with no rows has its header."""
        header, names = None, []
        no_rows = NoRows.under([self._column or "text"])
        for analyses in self._chunks:
            corpus = analyses.corpus
            if isinstance(corpus.rows.cells, NoRows):
                no_rows = corpus.rows.cells
            for block in analyses.blocks():
                rows = _input_rows(analyses, block, self._column or "text")
                if header is None:
                    header = header_of(corpus.rows.cells or rows)
                    names = column_names(self._labels, header)
                    if warns and self._column and not corpus.rows.cells:
                        Problems().warn(
                            "warning: only a run with --format csv, tsv or parquet keeps the"
                            " table's other columns; `agc parse` gives them too"
                        )
                elif prints and (late := [name for name in header_of(rows) if name not in header]):
                    raise DataError(
                        f"{corpus.name}: the key {late[0]!r} first comes after the header was"
                        " written; give the first line every key"
                    )
                columns = label_columns(block, self._labels)
                yield _Part(header, rows, dict(zip(names, columns, strict=True)))
        if header is None:
            header = header_of(no_rows)
            yield _Part(header, no_rows, {name: [] for name in column_names(self._labels, header)})

    def _text(self, delimiter: str) -> Iterator[str]:
        for number, (header, rows, added) in enumerate(self._parts()):
            # The writer quotes a cell with a lone CR only if its own lines end in CR LF.
            lines: list[str] = []
            writer = csv.writer(SimpleNamespace(write=lines.append), delimiter=delimiter)
            if not number:
                writer.writerow(_inert(str(name)) for name in (*header, *added))
            results = zip(*added.values(), strict=True)
            writer.writerows(
                map(_inert, (*own, *found))
                for own, found in zip(as_text(rows, header), results, strict=True)
            )
            yield "\n".join([line[:-2] for line in lines]) + "\n"

    def _parquet(self) -> Iterator[bytes]:
        pyarrow, sink = import_arrow(), _Drained()
        writer: Any = None
        for header, rows, added in self._parts():
            table = Frame(_arrow_table(header, rows, list(added))).beside(added, list(added)[-1])
            writer = writer or pyarrow.parquet.ParquetWriter(sink, table.schema)
            writer.write_table(table)
            yield sink.drain()
        writer.close()
        yield sink.drain()


def _input_rows(analyses: Analyses, block: Block, column: str) -> Sequence[Cells]:
    """Data that was no table has a column of its text, and a folder one of its files too."""
    rows, these = analyses.corpus.rows, slice(block.first_row, block.first_row + len(block.lines))
    if rows.cells:
        return rows.cells[these]
    if rows.names:
        named = zip(rows.names[these], block.lines, strict=True)
        return [{"file": name, column: line} for name, line in named]
    return [{column: line} for line in block.lines]


def _columns(rows: Sequence[Cells], header: Sequence[str]) -> list[list[str]]:
    texts = as_text(rows, header)
    return [[row[place] for row in texts] for place in range(len(header))]


def _joined(parts: Iterable[Sequence[Any]]) -> list[Any]:
    return [cell for part in parts for cell in part]


def _inert(cell: Any) -> Any:
    """A cell that a spreadsheet would run gets an apostrophe."""
    runs = isinstance(cell, str) and is_formula(cell) and not _IS_FIGURES(cell)
    return "'" + cell if runs else cell


def _arrow_table(header: list[str], rows: Sequence[Any], taken: Sequence[str]) -> Any:
    """Arrow's own columns keep their types. Others are text."""
    pyarrow = import_arrow()
    if isinstance(rows, NoRows) and rows.arrow is not None:
        return pyarrow.table(rows.arrow)
    if rows and isinstance(rows[0], FrameRow) and rows[0].frame.library == "pyarrow":
        runs = (list(run) for _, run in groupby(rows, lambda row: row.frame))
        slices = (run[0].frame.native.slice(run[0].number, len(run)) for run in runs)
        return pyarrow.concat_tables(map(pyarrow.table, slices))
    columns = _columns(rows, header)
    arrays = [pyarrow.array(column, pyarrow.string()) for column in columns]
    return pyarrow.table(arrays, distinct_names(header, taken))


class _Drained(io.BytesIO):
    """Arrow counts the bytes that it has written, so they need not stay."""

    def drain(self) -> bytes:
        data = self.getvalue()
        self.seek(0)
        self.truncate()
        return data
