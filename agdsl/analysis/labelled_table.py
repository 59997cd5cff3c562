"""The input's table with its results beside it: as CSV, TSV, Parquet or a frame."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from agdsl.analysis.analyses import Analyses
from agdsl.corpus.frames import Frame, FrameRow, import_arrow
from agdsl.corpus.table_rows import Cells, as_text, header_of
from agdsl.errors import DataError, OptionError
from agdsl.render.analysis import Block
from agdsl.render.label_columns import column_names, distinct_names, label_columns
from agdsl.render.progress_bars import Problems
from agdsl.render.tables import Table, is_formula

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
        parts = list(self._parts(warns=frame is None))
        header = parts[0].header if parts else []
        header = header if frame is None else Frame(frame).header
        names = column_names(self._labels, header)
        added = {name: [cell for part in parts for cell in part.added[name]] for name in names}
        if frame is not None:
            return Frame(frame).beside(added, reals=names[-1])
        rows = [row for part in parts for row in as_text(part.rows, header)]
        own = zip(distinct_names(header, names), map(list, zip(*rows, strict=True)), strict=True)
        return Table({**dict(own), **added, names[-1]: np.array(added[names[-1]], float)})

    def _parts(self, warns: bool = True) -> Iterator[_Part]:
        header, names = None, []
        for analyses in self._chunks:
            corpus = analyses.corpus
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
                elif late := [name for name in header_of(rows) if name not in header]:
                    raise DataError(
                        f"{corpus.name}: the key {late[0]!r} first comes after the header was"
                        " written; give the first line every key"
                    )
                columns = label_columns(block, self._labels)
                yield _Part(header, rows, dict(zip(names, columns, strict=True)))

    def _text(self, delimiter: str) -> Iterator[str]:
        for number, (header, rows, added) in enumerate(self._parts()):
            writer = csv.writer(text := io.StringIO(), delimiter=delimiter, lineterminator="\n")
            if not number:
                writer.writerow(_inert(str(name)) for name in (*header, *added))
            results = zip(*added.values(), strict=True)
            writer.writerows(
                map(_inert, (*own, *found))
                for own, found in zip(as_text(rows, header), results, strict=True)
            )
            yield text.getvalue()

    def _parquet(self) -> Iterator[bytes]:
        pyarrow, sink, writer = import_arrow(), _Drained(), None
        for header, rows, added in self._parts():
            table = Frame(_arrow_table(header, rows, list(added))).beside(added, list(added)[-1])
            writer = writer or pyarrow.parquet.ParquetWriter(sink, table.schema)
            writer.write_table(table)
            yield sink.drain()
        if writer is None:
            names = column_names(self._labels, ())
            empty = Frame(pyarrow.table({"text": pyarrow.array([], pyarrow.string())}))
            table = empty.beside({name: [] for name in names}, names[-1])
            writer = pyarrow.parquet.ParquetWriter(sink, table.schema)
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


def _inert(cell: Any) -> Any:
    """A cell that a spreadsheet would run gets an apostrophe."""
    runs = isinstance(cell, str) and is_formula(cell) and not _IS_FIGURES(cell)
    return "'" + cell if runs else cell


def _arrow_table(header: list[str], rows: Sequence[Any], taken: Sequence[str]) -> Any:
    """Arrow's own columns keep their types. Others are text."""
    pyarrow = import_arrow()
    if isinstance(rows[0], FrameRow) and rows[0].frame.library == "pyarrow":
        runs = (list(run) for _, run in groupby(rows, lambda row: row.frame))
        return pyarrow.concat_tables(r[0].frame.native.slice(r[0].number, len(r)) for r in runs)
    columns = zip(*as_text(rows, header), strict=True)
    arrays = [pyarrow.array(column, pyarrow.string()) for column in columns]
    return pyarrow.table(arrays, distinct_names(header, taken))


class _Drained(io.BytesIO):
    """Arrow counts the bytes that it has written, so they need not stay."""

    def drain(self) -> bytes:
        data = self.getvalue()
        self.seek(0)
        self.truncate()
        return data
