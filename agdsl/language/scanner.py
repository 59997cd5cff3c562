"""Cuts a grammar's text into statements, and those into tokens."""

from collections.abc import Iterator
from typing import NamedTuple

import regex

from agdsl.language.source import SourceFile

DECLARATIONS = ("input", "tokens", "start", "output", "param", "set", "index", "import")
MODIFIERS = ("adapt", "fixed", "limit", "override", "prior")
FUNCTIONS = ("symbols", "substrings", "file", "spellings")

# The first that matches wins.
PATTERNS = {
    "STRING": r'"(?:[^"\\\n]++|\\.)*+"',
    "DASHED": r"(?<=^[^\S\n]*(?:import|set)[^\S\n]+)[\w][\w./-]*",
    "NAME": r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}][\w\p{N}]*",
    "COMMENT": r"#.*",
    "NEWLINE": r"\n",
    "ARROW": r"->|→",
    "FUNCTION": rf"(?:{'|'.join(FUNCTIONS)})(?=\s*\()",
    "WORD": r"\p{Ll}[\w\p{N}]*",
    "NUMBER": r"(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?",
    "REGEX": r"/(?:\\.|\[(?:\\.|[^\[\]\\\n])*+\]|[^/\\\n])++/",
    "STRAY": r"""-{2,}>|:+=|=+>|["/].*|'[^'\n]*'|[“”„‘«][^“”‘’„«»"\n]*[“”’»"]""",
    "MARK": r"\+=|\.\.|\S",
}
MARKS = {
    "(": "LPAR", ")": "RPAR", "[": "LSQB", "]": "RSQB", "{": "LBRACE", "}": "RBRACE",
    "<": "LESSTHAN", ">": "MORETHAN", "|": "VBAR", ",": "COMMA", "=": "EQUAL", "~": "TILDE",
    "@": "AT", "+": "PLUS", "-": "MINUS", "*": "STAR", "?": "QMARK", ".": "DOT",
    "..": "RANGE", "+=": "PLUS_EQUALS",
}  # fmt: skip
OPENING = frozenset(MARKS[mark] for mark in "([{<")
CLOSING = frozenset(MARKS[mark] for mark in ")]}>")
ARROWS = frozenset({"ARROW", "PLUS_EQUALS"})

_TOKEN = regex.compile(
    r"[^\S\n]*+(?:{})".format("|".join(f"(?P<{name}>{PATTERNS[name]})" for name in PATTERNS)),
    regex.MULTILINE,
)


class Token(NamedTuple):
    type: str  # The name of a terminal in ag.lark; STRAY for text that is none.
    text: str
    source: SourceFile
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def scan_lines(source: SourceFile) -> Iterator[list[Token]]:
    """The tokens of each line, with its comment."""
    line: list[Token] = []
    position, text = 0, source.text
    while match := _TOKEN.match(text, position):
        kind = match.lastgroup or ""
        start, position = match.span(kind)
        if kind == "NEWLINE":
            yield line
            line = []
            continue
        written = text[start:position]
        if kind == "MARK":
            kind = MARKS.get(written, "STRAY")
        elif written == "except":
            kind = "EXCEPT"
        line.append(Token(kind, written, source, start))
    yield line


def scan_statements(source: SourceFile) -> Iterator[list[list[Token]]]:
    """Each statement's lines. A blank or comment line between statements comes by itself."""
    statement: list[list[Token]] = []
    between: list[list[Token]] = []
    depth = 0
    for line in scan_lines(source):
        if not line or line[0].type == "COMMENT":
            between.append(line)
            continue
        inside = depth > 0 and not _opens_statement(line, depth)
        if statement and (inside or line[0].type == "VBAR"):
            statement += between
        else:
            if statement:
                yield statement
            yield from ([other] for other in between)
            statement, depth = [], 0
            _mark_keywords(line)
        statement.append(line)
        between = []
        if statement[0][0].type == "IMPORT":
            line[:] = [word._replace(type="AS") if word.text == "as" else word for word in line]
        depth += sum((token.type in OPENING) - (token.type in CLOSING) for token in line)
    if statement:
        yield statement
    yield from ([other] for other in between)


def _opens_statement(line: list[Token], depth: int) -> bool:
    """An arrow is never inside brackets, so one that seems to be follows an unclosed bracket."""
    for token in line:
        depth += (token.type in OPENING) - (token.type in CLOSING)
        if token.type in ARROWS:
            return depth > 0
    return False


def _mark_keywords(line: list[Token]) -> None:
    """Only a statement's first word is reserved, so a parameter may be called `start`."""
    if line[0].type == "WORD" and line[0].text in DECLARATIONS:
        line[0] = line[0]._replace(type=line[0].text.upper())
