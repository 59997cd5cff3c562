"""Rows of text from files, folders, tables and Python objects."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from agdsl.corpus.columns import Record, cells_of, read_table
from agdsl.corpus.frames import Frame, collected, is_parquet, library_of, parquet_rows
from agdsl.corpus.row_block import Row, RowBlock
from agdsl.corpus.row_block import merged as merged
from agdsl.corpus.settings import ReadOptions
from agdsl.corpus.table_rows import is_missing
from agdsl.corpus.tokens import normalise
from agdsl.corpus.wordlists import word_blocks
from agdsl.errors import DataError
from agdsl.text import STDIN, PathLike, name_of, read_blocks, read_text

_BLOCK_ROWS = 10_000
_BLOCK_FILES = 100
_TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson")
_IS_CHAT = re.compile(r"@(?:UTF8|Begin)\s*$|\*[A-Z]{3}:\t").match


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
        blocks = _python_blocks(parquet_rows(source), options, name_of(source))
    elif options.column is not None:
        name = name_of(source)
        tables = read_table(name, read_blocks(source, options.encoding), _columns(options))
        blocks = (_table_block(records, name, options) for records in tables)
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
    name, number = name_of(path), 1
    is_table = name.lower().removesuffix(".gz").endswith(_TABLE_SUFFIXES)
    for lines in read_blocks(path, options.encoding):
        if is_table and (options.input != "wordlist" or lines[0].startswith("{")):
            raise DataError(
                f"{name}:1: this is a table; name the column of the items with --column. Its first"
                f" line is {lines[0][:80]!r}. To read whole lines, give it on standard input"
            )
        if number == 1 and _IS_CHAT(lines[0]):
            raise DataError(
                f"{name}:1: this is a CHAT transcript, with headers and codes. Convert it to one"
                " utterance a line first, for instance with CLAN's `flo +cr`"
            )
        yield RowBlock(lines, range(number, number + len(lines)))
        number += len(lines)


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


def _python_blocks(source: Any, options: ReadOptions, name: str = "<data>") -> Iterator[RowBlock]:
    columns = _columns(options)
    if hasattr(source, "columns"):  # A data frame, which would iterate over its column names.
        if not columns:
            raise DataError("<data>: this is a table; name the column of the items with column=")
        source = (
            Frame(collected(source)).rows() if library_of(source) else source.to_dict("records")
        )
    if isinstance(source, bytes | Mapping) or not isinstance(source, Iterable):
        raise DataError(
            f"the data must be a path, strings or lists of symbols, not {type(source).__name__}"
        )
    remaining, first = iter(source), 1
    while rows := list(islice(remaining, _BLOCK_ROWS)):
        lines = range(first, first := first + len(rows))
        if not columns:
            if set(map(type, rows)) != {str}:
                rows = [_row(row, "<data>", line) for row, line in zip(rows, lines, strict=True)]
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
