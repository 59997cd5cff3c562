"""Lays out a grammar's text. It changes white space and the spelling of arrows, and no more."""

from collections.abc import Iterator

from agdsl.language.parser import parse_file
from agdsl.language.scanner import ARROWS, CLOSING, OPENING, Token, scan_statements
from agdsl.language.source import ProblemLog, SourceFile

WIDTH = 100
INDENT = 4
_DEEPEST_ARROW = 40  # Alternatives line up under the first one, unless that is further right.

_TIGHT_AFTER = OPENING | {"AT", "MINUS", "TILDE", "RANGE", "FUNCTION"}
_TIGHT_BEFORE = (
    (OPENING - {"LPAR"}) | CLOSING | {"COMMA", "PLUS", "QMARK", "STAR", "TILDE", "RANGE"}
)


def format_text(text: str, path: str = "<string>") -> str:
    """The author's line breaks stay, and long rules gain more. A syntax error is a GrammarError."""
    source, problems = SourceFile(path, text), ProblemLog()
    parse_file(source, problems)
    problems.finish()
    lines = [""]
    for statement in scan_statements(source):
        for line in _Layout().lines(statement):
            if line or lines[-1]:
                lines.append(line)
    text = "\n".join(lines).strip("\n")
    return text and f"{text}\n"


class _Layout:
    """Of one statement."""

    def __init__(self) -> None:
        self.brackets: list[str] = []
        self.bar_column: int | None = None  # Known once the arrow has been passed.

    def lines(self, statement: list[list[Token]]) -> Iterator[str]:
        is_import = any(token.type == "IMPORT" for token in statement[0][:1])
        waiting: list[str] = []  # Comments are indented like the line that follows them.
        for line in statement:
            code = [token for token in line if token.type != "COMMENT"]
            comment = line[-1].text.rstrip() if len(code) < len(line) else ""
            if not code:
                waiting.append(comment)
                continue
            indent = " " * self._indent(code[0])
            yield from (each and indent + each for each in waiting)
            waiting = []
            *wrapped, last = self._wrap(self._pieces(code, indent, is_import))
            yield from wrapped
            yield f"{last}  {comment}" if comment else last
        yield from waiting

    def _indent(self, first: Token) -> int:
        if self.brackets:
            return INDENT * (len(self.brackets) - (first.type in CLOSING))
        return self.bar_column or 0

    def _pieces(self, code: list[Token], indent: str, is_import: bool) -> list[str]:
        """The line's text, cut before each `|` at which it may be wrapped."""
        pieces = [[indent]]
        for position, token in enumerate(code):
            if position and token.type == "VBAR" and not self.brackets:
                pieces.append([])
            elif position and self._spaced(code[position - 1], token, is_import):
                pieces[-1].append(" ")
            if token.type in ARROWS:
                column = sum(map(len, pieces[0])) + 1
                under_arrow = column <= _DEEPEST_ARROW and token is not code[-1]
                self.bar_column = column if under_arrow else INDENT
            pieces[-1].append("->" if token.type == "ARROW" else token.text)
            if token.type in OPENING:
                self.brackets.append(token.text)
            elif token.type in CLOSING:
                self.brackets.pop()
        return ["".join(piece) for piece in pieces]

    def _spaced(self, before: Token, after: Token, is_import: bool) -> bool:
        if before.type in _TIGHT_AFTER or after.type in _TIGHT_BEFORE:
            return False
        if self.brackets and (self.brackets[-1] in "[{" or "EQUAL" in (before.type, after.type)):
            return False
        is_call = after.type == "LPAR" and self.bar_column is None and not is_import
        return not is_call

    def _wrap(self, pieces: list[str]) -> list[str]:
        lines = pieces[:1]
        for piece in pieces[1:]:
            if len(lines[-1]) + 1 + len(piece) <= WIDTH:
                lines[-1] += f" {piece}"
            else:
                lines.append(" " * (self.bar_column or INDENT) + piece)
        return lines
