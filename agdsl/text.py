"""The one place where bytes become text. Lines end in `\\n`, except in a table."""

import codecs
import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from typing import Any

import webencodings

from agdsl.errors import DataError, OptionError

PathLike = str | os.PathLike[str]

STDIN = "-"
MAX_LINE = 20_000_000  # Characters.
_BLOCK_BYTES = 1 << 18
# A table's first row, over any line ends in its quoted cells. JSON has none in its strings.
_FIRST_ROW = re.compile(
    r'(?:\s*\{[^\r\n]*+|(?:(?<![^\t,;|])"(?:[^"]++|"")*+"?|[^\r\n])*+)(?P<end>\r*\n|\r(?=\r*[^\r]))'
)
_SIGNATURES = {
    b"PAR1": "a Parquet file whose name does not end in .parquet",
    b"ARROW1": "an Arrow file",
    b"SQLite format": "an SQLite database",
    b"PK\x03\x04": "a zip archive, or an Excel or Word file",
    b"\xd0\xcf\x11\xe0": "an Excel or Word file",
    b"%PDF-": "a PDF file",
    b"BZh": "compressed with bzip2",
    b"\xfd7zXZ": "compressed with xz",
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
}


def name_of(path: PathLike) -> str:
    """What messages call a file."""
    return "<stdin>" if path == STDIN else os.fspath(path)


def read_text(path: PathLike, encoding: str | None = None) -> str:
    """A whole file, or standard input for `-`. It may be gzipped; a fault is a DataError."""
    return "".join(_decoded(path, _bytes(path), encoding))


def read_lines(path: PathLike, data_encoding: str | None = None) -> list[str]:
    """Lines of analyses: in UTF-8, as `agc` writes them, or else in the data's encoding."""
    blocks = list(_bytes(path))  # A pipe can be read only once.
    try:
        text = "".join(_decoded(path, blocks, None))
    except DataError:
        text = "".join(_decoded(path, blocks, data_encoding))
    return text.removesuffix("\n").split("\n") if text else []


def read_blocks(path: PathLike, encoding: str | None = None) -> Iterator[list[str]]:
    """A file's lines, some at a time. In a pipe, a block holds those that have arrived."""
    unfinished, number = "", 1
    for text in _decoded(path, _bytes(path), encoding):
        unfinished += text
        if len(unfinished) > MAX_LINE:
            raise _too_long(path, number)
        if "\n" in text:
            *lines, unfinished = unfinished.split("\n")
            number += len(lines)
            yield lines
    if unfinished:
        yield [unfinished]


def read_table_blocks(path: PathLike, encoding: str | None = None) -> Iterator[list[str]]:
    """As `read_blocks`, but each line keeps its own end, which may lie in a quoted cell.

    A lone carriage return ends lines only if one ends the first row.
    """
    texts, opening = _characters(path, _bytes(path), encoding), ""
    for text in texts:
        opening += text
        if _FIRST_ROW.match(opening) or len(opening) > MAX_LINE:
            break
    first_row = _FIRST_ROW.match(opening)
    newline = "\n" if "\n" in (first_row["end"] if first_row else opening) else ""
    unfinished, number = "", 1
    for text in chain([opening], texts):
        unfinished += text
        if "\n" in text or (not newline and "\r" in text):
            lines = io.StringIO(unfinished, newline).readlines()
            unfinished = "" if unfinished.endswith("\n") else lines.pop()
            number += len(lines)
            yield lines
        if len(unfinished) > MAX_LINE:
            raise _too_long(path, number)
    yield io.StringIO(unfinished, newline).readlines()


def _too_long(path: PathLike, line: int) -> DataError:
    return DataError(
        f"{name_of(path)}:{line}: the line is longer than the limit of {MAX_LINE:,} characters;"
        " cut it into shorter lines"
    )


def _decoded(path: PathLike, blocks: Iterable[bytes], encoding: str | None) -> Iterator[str]:
    """A carriage return ends a line only before a line feed, or in a file that has none."""
    held, has_line_feeds = "", False
    for text in _characters(path, blocks, encoding):
        has_line_feeds = has_line_feeds or "\n" in text
        text, held = held + text, ""
        if "\r" not in text:
            yield text
        elif has_line_feeds:
            body = text.rstrip("\r")
            held = text[len(body) :]
            body = body.replace("\r\n", "\n")
            yield re.sub(r"(?<!\r)\r++\n", "\n", body) if "\r\n" in body else body
        elif len(text) > MAX_LINE:
            yield text.replace("\r", "\n")
        else:
            held = text
    yield "\n" if held and has_line_feeds else held.replace("\r", "\n")


def _characters(path: PathLike, blocks: Iterable[bytes], encoding: str | None) -> Iterator[str]:
    decoder = webencodings.IncrementalDecoder(_lookup(encoding or "utf-8"), errors="strict")
    line, opening = 1, b""

    def not_text(earlier_lines: int) -> DataError:
        for signature, kind in _SIGNATURES.items():
            if opening.startswith(signature):
                return DataError(
                    f"{name_of(path)}: this is {kind}, not text; save its content as UTF-8 text,"
                    " CSV or JSON Lines"
                )
        return DataError(
            f"{name_of(path)}:{line + earlier_lines}: this is not {encoding or 'UTF-8'} text; save"
            " it as UTF-8 text, or give the data's encoding with --encoding (such as cp1252,"
            " gb18030 or utf-16-le)"
        )

    for data in blocks:
        opening = opening or data[:16]
        try:
            text = decoder.decode(data, final=not data)
        except UnicodeDecodeError as error:
            raise not_text(error.object.count(b"\n", 0, error.start)) from None
        except UnicodeError:
            raise not_text(0) from None
        if "\0" in text:
            raise not_text(text.count("\n", 0, text.index("\0")))
        line += text.count("\n")
        yield text


def _lookup(encoding: str) -> webencodings.Encoding:
    try:
        "a".encode(encoding)  # Refuses codecs such as `hex`, which `lookup` knows.
    except (LookupError, ValueError):
        raise OptionError(f"unknown encoding {encoding!r}; try cp1252 or gb18030") from None
    return webencodings.Encoding(encoding, codecs.lookup(encoding))


def _bytes(path: PathLike) -> Iterator[bytes]:
    """Blocks of bytes, and an empty one at the end."""
    try:
        with ExitStack() as stack:
            stream: Any = (
                sys.stdin.buffer if path == STDIN else stack.enter_context(open(path, "rb"))
            )
            if stream.peek(2).startswith(b"\x1f\x8b"):
                stream = gzip.GzipFile(fileobj=stream)
            while data := stream.read1(_BLOCK_BYTES):
                yield data
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise DataError(f"{name_of(path)}: the gzip file is damaged or cut short") from None
    except OSError as error:
        raise DataError(f"{name_of(path)}: {error.strerror or error}") from None
    yield b""
