"""The Pygments lexer for .ag files, registered under the `pygments.lexers` entry point."""

from collections.abc import Iterator
from typing import Any

from pygments import token as kinds
from pygments.lexer import Lexer

from agdsl.language.scanner import DECLARATIONS, MODIFIERS, Token, scan_statements
from agdsl.language.source import SourceFile

_KINDS = {
    "COMMENT": kinds.Comment.Single,
    "STRING": kinds.String.Double,
    "REGEX": kinds.String.Regex,
    "NUMBER": kinds.Number,
    "NAME": kinds.Name.Class,
    "WORD": kinds.Name.Variable,
    "DASHED": kinds.Name.Namespace,
    "FUNCTION": kinds.Name.Builtin,
    "STRAY": kinds.Error,
    **dict.fromkeys(("EXCEPT", "AS", *map(str.upper, DECLARATIONS)), kinds.Keyword),
}


class AgLexer(Lexer):
    name = "Adaptor grammar"
    aliases = ["ag", "agdsl"]
    filenames = ["*.ag"]

    def get_tokens_unprocessed(self, text: str) -> Iterator[tuple[int, Any, str]]:
        source, position = SourceFile("", text), 0
        for statement in scan_statements(source):
            in_modifiers = not statement[0] or statement[0][0].type == "WORD"
            for token in (token for line in statement for token in line):
                if position < token.start:
                    yield position, kinds.Whitespace, source.text[position : token.start]
                in_modifiers &= token.type != "NAME"
                yield token.start, _kind(token, in_modifiers), token.text
                position = token.end
        if position < len(source.text):
            yield position, kinds.Whitespace, source.text[position:]


def _kind(token: Token, in_modifiers: bool) -> Any:
    if in_modifiers and token.text in MODIFIERS:
        return kinds.Keyword
    return _KINDS.get(token.type, kinds.Operator)
