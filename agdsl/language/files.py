"""Reads a grammar's files: its text, and the lists that `file(...)` names."""

import json
import os
import re
from pathlib import Path

from agdsl.counts import NUMBER, read_counts
from agdsl.errors import DataError, GrammarError, printable
from agdsl.language import limits
from agdsl.language.source import SourceFile
from agdsl.text import read_blocks

# `-ing`, `un-` and `-s-`; but not `-`, `--`, `-5` or `a -`.
_AFFIX_HYPHEN = re.compile(r"^[-‐‑–](?=[^-‐‑–\s\d])|(?<=[^-‐‑–\s])[-‐‑–]$")
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)+"')
_COUNT = rf'"?(?P<count>{NUMBER})"?'
_COUNTED = [
    re.compile(rf"(?P<literal>[^\t]+?)(?:[\t ;]|, ) {{0,80}}{_COUNT}"),
    re.compile(rf"{_COUNT}[\t ;](?P<literal>[^\t]+)"),
    # Commas come later, since a count may hold them.
    re.compile(rf"(?P<literal>[^\t]+?), {{0,80}}{_COUNT}"),
    re.compile(rf"{_COUNT},(?P<literal>[^\t]+)"),
    re.compile(rf"(?P<literal>\S+)[\t ]{_COUNT}[\t ][a-zA-Z]{{1,5}}"),  # jieba adds a tag.
]
_LAYOUTS = (
    'a line is a literal, or every line is a literal and a count; quote one such as "Area 51"'
)
_SAMPLE_LINES = 1000
_GRAMMAR_SIGN = re.compile(
    r"->|→|::=|^[ \t]*(?:\S+ *\+=|import +\S+ *\("
    r"|(?:param|index|set) +\S+ *=|(?:tokens|input) +\w)",
    re.MULTILINE,
)


def read_source(path: str | Path, library: Path | None = None) -> SourceFile:
    return SourceFile(os.fspath(path), "".join(f"{line}\n" for line in _read_lines(path)), library)


def is_grammar(source: SourceFile) -> bool:
    """Whether it shows a rule or a declaration. Messages must not quote any other file."""
    comments = all(line.lstrip()[:1] in ("", "#") for line in source.lines)
    return comments or bool(_GRAMMAR_SIGN.search(source.text))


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


def require_grammar(source: SourceFile) -> None:
    """A file that its owner named as a grammar gets every hint, however far from one it is."""
    if Path(os.path.realpath(source.path)).suffix not in (".ag", ".lt") and not is_grammar(source):
        raise GrammarError(
            f"{source.path} holds no rules; if it is the data, name the grammar before it"
        )


def read_list(path: str | Path) -> tuple[tuple[str, ...], tuple[float, ...]]:
    """The distinct literals of a list, in its order; and their counts, if it has any."""
    lines = {n: text for n, line in enumerate(_read_lines(path), 1) if (text := line.strip())}
    layout = _counted_layout(list(lines.values()))
    literals, cells = [], []
    for number, line in lines.items():
        counted = layout and layout.fullmatch(line)
        if not counted and (layout or "\t" in line):
            fault = "has no count, where most have one" if layout else "has a tab, but no count"
            hint = "delete it if it is a header; " * (number == min(lines)) + _LAYOUTS
            raise GrammarError(f"{os.fspath(path)}:{number}: the line {fault}; {hint}")
        literals.append(literal_of(counted["literal"].strip() if counted else line))
        cells.append(counted["count"] if counted else "0")
    try:
        values = read_counts(cells, list(lines), os.fspath(path))
    except DataError as error:
        raise GrammarError(str(error)) from None
    counts: dict[str, float] = {}
    for literal, value in zip(literals, values, strict=True):
        counts[literal] = counts.get(literal, 0) + value
    # A member that was never counted is still a member.
    least = min(filter(None, counts.values()), default=0)
    return tuple(counts), tuple(count or least / 2 for count in counts.values()) if least else ()


def _counted_layout(lines: list[str]) -> re.Pattern[str] | None:
    """The layout of most lines, if that is a literal and a count."""
    sample = lines[:_SAMPLE_LINES]
    layout = max(_COUNTED, key=lambda layout: sum(bool(layout.fullmatch(x)) for x in sample))
    matches = [match for line in sample if (match := layout.fullmatch(line))]
    # `1,000` and `19 84` are literals, unless words have counts beside them.
    if 2 * len(matches) > len(sample) and any(
        "\t" in match[0] or any(map(str.isalpha, match["literal"])) for match in matches
    ):
        return layout
    return None


def list_line(literal: str) -> str:
    """The line that `read_list` reads as this literal."""
    plain = literal_of(literal) == literal == literal.strip() and literal.isprintable()
    if plain and not any(layout.fullmatch(literal) for layout in _COUNTED):
        return literal
    return printable(json.dumps(literal, ensure_ascii=False))


def literal_of(line: str) -> str:
    """A line in quotes is exact. Otherwise a hyphen at an edge marks an affix."""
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
