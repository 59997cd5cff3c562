"""Reads a grammar's files: its text, and the lists that `file(...)` names."""

import json
import os
import re
from pathlib import Path

from agdsl.errors import DataError, GrammarError
from agdsl.language import limits
from agdsl.language.source import SourceFile
from agdsl.text import read_blocks

# `-ing`, `un-` and `-s-`; but not `-`, `--`, `-5` or `a -`.
_AFFIX_HYPHEN = re.compile(r"^[-‐‑–](?=[^-‐‑–\s\d])|(?<=[^-‐‑–\s])[-‐‑–]$")
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)+"')


def read_source(path: str | Path) -> SourceFile:
    return SourceFile(os.fspath(path), "".join(f"{line}\n" for line in _read_lines(path)))


def _read_lines(path: str | Path) -> list[str]:
    lines: list[str] = []
    size = 0
    try:
        # A Path never means standard input.
        for block in read_blocks(Path(path)):
            lines += block
            size += len(block) + sum(map(len, block))
            if size > limits.FILE_CHARACTERS:
                limit = f"{limits.FILE_CHARACTERS:,} characters"
                raise GrammarError(f"{path}: the file is past the limit of {limit}")
    except DataError as error:
        # --encoding is for the data alone.
        raise GrammarError(str(error).partition(", or give the data's")[0]) from None
    return lines


def read_list(path: str | Path) -> tuple[str, ...]:
    """The distinct literals of a list, in its order."""
    literals: dict[str, None] = {}
    for number, line in enumerate(_read_lines(path), start=1):
        line = line.strip()
        if "\t" in line:
            raise GrammarError(
                f"{os.fspath(path)}:{number}: the line has a tab, but a list has one column"
            )
        if line:
            literals[_literal(line)] = None
    return tuple(literals)


def list_line(literal: str) -> str:
    """The line that `read_list` reads as this literal."""
    if _literal(literal) == literal == literal.strip() and literal.isprintable():
        return literal
    return json.dumps(literal, ensure_ascii=False)


def _literal(line: str) -> str:
    if line.isalnum():
        return line
    if not _QUOTED.fullmatch(line):
        return _AFFIX_HYPHEN.sub("", line)
    try:
        text: str = json.loads(line, strict=False)
        text.encode()
    except ValueError:
        return line
    return text
