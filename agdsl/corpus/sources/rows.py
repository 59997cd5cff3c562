"""Rows of text from files, folders, tables and Python objects."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, repeat
from pathlib import Path
from typing import Any

from agdsl.corpus.settings import ReadOptions
from agdsl.corpus.sources.columns import Record, cells_of, column_places, open_table, wanted_cell
from agdsl.corpus.sources.frames import Frame, collected, is_parquet, library_of, parquet_batches
from agdsl.corpus.sources.markup import checked_lines, checked_table, require_document
from agdsl.corpus.sources.row_block import Row, RowBlock
from agdsl.corpus.sources.row_block import merged as merged
from agdsl.corpus.sources.table_rows import NoRows, is_missing
from agdsl.corpus.sources.wordlists import word_blocks
from agdsl.corpus.symbols.tokens import normalise
from agdsl.errors import DataError
from agdsl.text import STDIN, PathLike, name_of, read_blocks, read_table_blocks, read_text

_BLOCK_ROWS = 10_000
_BLOCK_FILES = 100


class StoredRows:
    """Rows that have been read already, which can stand for their source."""

    name: str

    def blocks(self) -> Iterable[RowBlock]:
        raise NotImplementedError


class HeldRows(StoredRows):
    def __init__(self, name: str, blocks: Iterable[RowBlock]) -> None:
        self.name, self._blocks = name, blocks

    def blocks(self) -> Iterable[RowBlock]:
        return self._blocks


Source = PathLike | Iterable[Any] | StoredRows


def source_name(source: Source) -> str:
    if isinstance(source, list) or not isinstance(source, str | os.PathLike):
        return source.name if isinstance(source, StoredRows) else "<data>"
    return name_of(source)


def row_blocks(source: Source, options: ReadOptions) -> Iterable[RowBlock]:
    blocks: Iterable[RowBlock]
    if isinstance(source, list) and len(source) == 1 and isinstance(source[0], str):
        # One sentence at a time is common, and has no time for generators.
        blocks = _python_blocks(source, options) if options.column else [RowBlock(source, (1,))]
    elif isinstance(source, StoredRows):
        return source.blocks()
    elif not isinstance(source, str | os.PathLike):
        blocks = _python_blocks(source, options)
    elif source != STDIN and os.path.isdir(source):
        blocks = _folder_blocks(Path(source), options)
    elif is_parquet(source):
        if options.column is None:
            raise DataError(
                f"{source}: this is a table; name the column of the items with --column"
            )
        blocks = _frame_blocks(parquet_batches(source), name_of(source), options)
    elif options.column is not None:
        blocks = _table_blocks(source, options)
    else:
        blocks = _line_blocks(source, options)
    if options.input == "wordlist" and options.column is None:
        spaces = options.tokenizer.spaced or options.keep_spaces
        return word_blocks(blocks, source_name(source), spaces)
    return blocks


def _columns(options: ReadOptions) -> list[str]:
    named = options.column, options.group, options.id_column
    return [column for column in named if column is not None]


def _line_blocks(path: PathLike, options: ReadOptions) -> Iterator[RowBlock]:
    number, blocks = 1, read_blocks(path, options.encoding)
    for lines in checked_lines(blocks, path, options.input == "wordlist"):
        yield RowBlock(lines, range(number, number + len(lines)))
        number += len(lines)


def _table_blocks(path: PathLike, options: ReadOptions) -> Iterator[RowBlock]:
    name, lines = name_of(path), checked_table(read_table_blocks(path, options.encoding), path)
    header, tables = open_table(name, lines, _columns(options))
    has_rows = False
    for records in tables:
        has_rows = True
        yield _table_block(records, name, options)
    if header and not has_rows:
        yield RowBlock([], [], cells=NoRows.under(header))


def _frame_blocks(frames: Iterable[Frame], name: str, options: ReadOptions) -> Iterator[RowBlock]:
    columns, first = _columns(options), 1
    for frame in frames:
        values = [frame.column(place) for place in column_places(frame.header, columns, name)]
        rows, records = frame.rows(), []
        for line, (row, *own) in enumerate(zip(rows, *values, strict=True), first):
            wanted = list(map(wanted_cell, own, columns, repeat(f"{name}:{line}")))
            records.append((line, wanted, row))
        yield _table_block(records, name, options)._replace(cells=rows)
        first += len(rows)


def _table_block(records: list[Record], name: str, options: ReadOptions) -> RowBlock:
    def labels(place: int, column: str | None) -> list[str]:
        wanted = records if column is not None else ()
        return [" ".join(normalise(str(cells[place])).split()) for _, cells, _ in wanted]

    return RowBlock(
        [_row(wanted[0], name, line) for line, wanted, _ in records],
        [line for line, _, _ in records],
        labels(1, options.group),
        cells=[cells for _, _, cells in records],
        ids=labels(-1, options.id_column),
    )


def _folder_blocks(folder: Path, options: ReadOptions) -> Iterator[RowBlock]:
    if options.input != "documents" or options.column is not None:
        raise DataError(
            f"{folder}: this is a folder, which can be read only as documents, one to a file"
            " (--input documents, without --column)"
        )

    names = sorted(path.relative_to(folder).as_posix() for path in _files(folder, ()))
    for start in range(0, len(names), _BLOCK_FILES):
        block = names[start : start + _BLOCK_FILES]
        texts = [read_text(folder / name, options.encoding) for name in block]
        for name, text in zip(block, texts, strict=True):
            require_document(text, os.path.join(folder, name))
        shown = [name.encode(errors="replace").decode() for name in block]
        yield RowBlock(texts, [1] * len(block), names=shown)


def _files(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    """Links are followed, but not back to a folder that is being read."""
    real = folder.resolve()
    if any(outer.is_relative_to(real) for outer in above):
        return
    try:
        paths = [path for path in folder.iterdir() if not _is_hidden(path.name)]
    except OSError as error:
        raise DataError(f"{folder}: {error.strerror}") from None
    for path in paths:
        if os.path.isdir(path):
            yield from _files(path, (*above, real))
        elif os.path.isfile(path) or not os.path.exists(path):  # Reading names a broken link.
            yield path


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "__MACOSX")) or name.lower() in ("thumbs.db", "desktop.ini")


def _python_blocks(source: Any, options: ReadOptions) -> Iterator[RowBlock]:
    if isinstance(source, list):
        return _listed_blocks(source, options)
    source = collected(source)
    library = library_of(source)
    if hasattr(type(source), "columns"):  # A data frame, which would iterate over its columns.
        if options.column is None:
            raise DataError("<data>: this is a table; name the column of the items with column=")
        if library:
            return _frame_blocks(Frame(source).batches(), "<data>", options)
        if not hasattr(source, "to_dict"):
            raise DataError(
                f"<data>: a {type(source).__name__} cannot be read; convert it to a frame of"
                " pandas, Polars or Arrow"
            )
        source = source.to_dict("records")
    elif library == "pyarrow":
        source = source.to_pylist()
    elif hasattr(source, "recordmask") and source.ndim == 1:  # NumPy's masked cells become None.
        source = source.tolist()
    elif isinstance(source, bytes | Mapping) or not isinstance(source, Iterable):
        raise DataError(
            f"the data must be a path, strings or lists of symbols, not {type(source).__name__}"
        )
    elif (dimensions := getattr(source, "ndim", 1)) != 1:
        raise DataError(
            f"<data>: this array has {dimensions} dimensions. Give one column, such as"
            " data[:, 0], or data.tolist() if each row holds an item's symbols"
        )
    return _listed_blocks(source, options)


def _listed_blocks(source: Iterable[Any], options: ReadOptions) -> Iterator[RowBlock]:
    name, columns = "<data>", _columns(options)
    remaining, first = iter(source), 1
    while rows := list(islice(remaining, _BLOCK_ROWS)):
        lines = range(first, first := first + len(rows))
        if not columns:
            if set(map(type, rows)) != {str}:
                rows = [_row(row, name, line) for row, line in zip(rows, lines, strict=True)]
            yield RowBlock(rows, lines)
        elif all(isinstance(row, Mapping) for row in rows):
            numbered = zip(lines, rows, strict=True)
            records = [(n, cells_of(row, columns, f"{name}:{n}"), row) for n, row in numbered]
            yield _table_block(records, name, options)
        else:
            raise DataError("<data>: column= needs a data frame, or a mapping for each row")


def _row(value: Any, name: str, line: int) -> Row:
    if isinstance(value, str):
        return value
    if is_missing(value):
        return ""
    if isinstance(value, Iterable) and not isinstance(value, Mapping):
        symbols = list(value)
        if all(isinstance(symbol, str) for symbol in symbols):
            return symbols
    raise DataError(f"{name}:{line}: an item is a string or a list of strings, not {value!r:.60}")
