"""Parses a .ag file one statement at a time, so that an error hides no later one."""

import unicodedata
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Any

from lark import Lark, UnexpectedToken
from lark.lexer import Lexer

from agdsl.garbage import collector_paused
from agdsl.language import limits, syntax
from agdsl.language.builder import Builder, place_of
from agdsl.language.mistakes import explain
from agdsl.language.scanner import ARROWS, CLOSING, OPENING, Token, scan_statements
from agdsl.language.source import Mistake, ProblemLog, SourceFile


class _AlreadyScanned(Lexer):
    """Lark is fed the scanner's tokens, so it need not build a lexer."""

    def __init__(self, configuration: Any) -> None:
        pass

    def lex(self, *arguments: Any) -> Any:
        return iter(())


@cache
def lark_parser(strict: bool = False) -> Lark:
    return Lark(
        Path(__file__).with_name("ag.lark").read_text(encoding="utf-8"),
        start="statement",
        parser="lalr",
        lexer=_AlreadyScanned,
        transformer=Builder(),
        keep_all_tokens=True,
        maybe_placeholders=False,
        strict=strict,
    )


@collector_paused()
def parse_file(source: SourceFile, problems: ProblemLog) -> syntax.File:
    file = syntax.File(source)
    for lines in scan_statements(source):
        tokens = [token for line in lines for token in line if token.type != "COMMENT"]
        if not tokens:
            continue
        try:
            statement = _parse_statement(tokens)
        except Mistake as mistake:
            problems.report(mistake)
            file.excused |= _names_introduced(tokens)
            continue
        if isinstance(statement, syntax.Param) and lines[-1][-1].type == "COMMENT":
            statement.help = lines[-1][-1].text.lstrip("#").strip()
        file.statements.append(statement)
    return file


def _parse_statement(tokens: list[Token]) -> syntax.Statement:
    feed: Any = lark_parser().parse_interactive("").parser_state.feed_token
    depth = 0
    previous = tokens[0]
    for position, token in enumerate(tokens):
        if previous.type in ARROWS and token.type == "VBAR" and _opens_line(token, previous):
            previous = token  # The first alternative may be laid out like the others.
            continue
        depth += (token.type in OPENING) - (token.type in CLOSING)
        if depth > limits.NESTING:
            message = f"brackets are nested past the limit of {limits.NESTING}"
            raise Mistake("too-large", message, place_of(token), "give the inner part a name")
        try:
            feed(token)
        except UnexpectedToken as error:
            raise explain(tokens, position, error.expected) from None
        previous = token
    try:
        return feed(previous._replace(type="$END"), True)
    except UnexpectedToken as error:
        raise explain(tokens, len(tokens), error.expected) from None


def _opens_line(token: Token, previous: Token) -> bool:
    return "\n" in token.source.text[previous.end : token.start]


def _names_introduced(tokens: list[Token]) -> set[str]:
    """What a broken statement may have meant to define; `*` stands for any name."""
    if tokens[0].type == "IMPORT":
        return {"*"}
    head = takewhile(lambda token: token.type not in {*ARROWS, "STRAY", "EQUAL"}, tokens)
    return {unicodedata.normalize("NFC", token.text) for token in head}
