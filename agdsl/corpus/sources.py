"""Rows of text from files, folders, tables and Python objects."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from agdsl.corpus.columns import Record, cells_of, is_missing, read_table
from agdsl.corpus.settings import ReadOptions
from agdsl.corpus.tokens import normalise
from agdsl.corpus.wordlists import WordList, refuse_total
from agdsl.errors import DataError
from agdsl.text import STDIN, PathLike, name_of, read_blocks, read_text

Source = PathLike | Iterable[Any]
Row = str | list[str]  # Text, or symbols that are already cut.

_BLOCK_ROWS = 10_000
_BLOCK_FILES = 100
_TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson")


class RowBlock(NamedTuple):
    rows: Sequence[Row]
    lines: Sequence[int]
    groups: Sequence[str] = ()
    names: Sequence[str] = ()
    counts: Sequence[float] = ()


def source_name(source: Source) -> str:
    return name_of(source) if isinstance(source, str | os.PathLike) else "<data>"


def row_blocks(source: Source, options: ReadOptions) -> Iterator[RowBlock]:
    is_path = isinstance(source, str | os.PathLike)
    name = source_name(source)
    if not isinstance(source, str | os.PathLike):
        blocks = _python_blocks(source, options)
    elif source != STDIN and os.path.isdir(source):
        blocks = _folder_blocks(Path(source), options)
    elif options.column is not None:
        tables = read_table(name, read_blocks(source, options.encoding), _columns(options))
        blocks = (_table_block(records, name) for records in tables)
    else:
        blocks = _line_blocks(source, options)
    return _word_blocks(blocks, name, options, is_path) if options.input == "wordlist" else blocks


def _word_blocks(
    blocks: Iterator[RowBlock], name: str, options: ReadOptions, is_file: bool
) -> Iterator[RowBlock]:
    word_list = WordList(name, options.tokens == "words" or options.keep_spaces, is_file)
    last: tuple[int, Row] = 0, ""
    for block in blocks:
        rows = block.rows
        if options.column is None:
            words = word_list.words([r if isinstance(r, str) else "" for r in rows], block.lines)
            block = block._replace(counts=word_list.counts(rows, words))
            rows = [w if isinstance(r, str) else r for w, r in zip(words, rows, strict=True)]
        backwards = zip(reversed(block.lines), reversed(rows), strict=True)
        last = next((entry for entry in backwards if entry[1]), last)
        yield block._replace(rows=rows)
    if is_file and (options.column is not None or word_list.has_counts):
        refuse_total(f"{name}:{last[0]}", str(last[1]))


def _columns(options: ReadOptions) -> list[str]:
    return [column for column in (options.column, options.group) if column is not None]


def _line_blocks(path: PathLike, options: ReadOptions) -> Iterator[RowBlock]:
    name, number = name_of(path), 1
    is_table = name.lower().removesuffix(".gz").endswith(_TABLE_SUFFIXES)
    for lines in read_blocks(path, options.encoding):
        if is_table and (options.input != "wordlist" or lines[0].startswith("{")):
            raise DataError(
                f"{name}:1: this is a table; name the column of the items with --column. Its first"
                f" line is {lines[0][:80]!r}. To read whole lines, give it on standard input"
            )
        yield RowBlock(lines, range(number, number + len(lines)))
        number += len(lines)


def _table_block(records: list[Record], name: str) -> RowBlock:
    return RowBlock(
        [_row(cells[0], name, line) for line, cells in records],
        [line for line, _ in records],
        [" ".join(normalise(str(cells[1])).split()) for _, cells in records if len(cells) > 1],
    )


def _folder_blocks(folder: Path, options: ReadOptions) -> Iterator[RowBlock]:
    if options.input != "documents" or options.column is not None:
        raise DataError(
            f"{folder}: this is a folder, which can be read only as documents, one to a file"
            " (--input documents, without --column)"
        )

    def refuse(error: OSError) -> None:
        raise DataError(f"{error.filename}: {error.strerror}")

    names = []
    for parent, folders, files in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        paths = [Path(parent, name) for name in files if not _is_hidden(name)]
        names += [path.relative_to(folder).as_posix() for path in paths if path.is_file()]
    names.sort()
    for start in range(0, len(names), _BLOCK_FILES):
        block = names[start : start + _BLOCK_FILES]
        texts = [read_text(folder / name, options.encoding) for name in block]
        shown = [name.encode(errors="replace").decode() for name in block]
        yield RowBlock(texts, [1] * len(block), names=shown)


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name.lower() in ("thumbs.db", "desktop.ini")


def _python_blocks(source: Any, options: ReadOptions) -> Iterator[RowBlock]:
    columns = _columns(options)
    if hasattr(source, "columns"):  # A data frame, which would iterate over its column names.
        if not columns:
            raise DataError("<data>: this is a table; name the column of the items with column=")
        source = source.to_dict("records")
    if isinstance(source, bytes | Mapping) or not isinstance(source, Iterable):
        raise DataError(
            f"the data must be a path, strings or lists of symbols, not {type(source).__name__}"
        )
    numbered = enumerate(source, 1)
    while block := list(islice(numbered, _BLOCK_ROWS)):
        if columns and not all(isinstance(row, Mapping) for _, row in block):
            raise DataError("<data>: column= needs a data frame, or a mapping for each row")
        records = [
            (line, cells_of(row, columns, f"<data>:{line}") if columns else [row])
            for line, row in block
        ]
        yield _table_block(records, "<data>")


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
