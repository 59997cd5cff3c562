"""Makes docs/stdlib.md from the comments in stdlib/: `python -m tests.support.stdlib_page`."""

import json
import re
from itertools import takewhile
from pathlib import Path

from agdsl.language import syntax
from agdsl.language.files import read_source
from agdsl.language.library import STDLIB
from agdsl.language.parser import parse_file
from agdsl.language.source import ProblemLog

PAGE = Path(__file__).parents[2] / "docs/stdlib.md"
OPENING = """\
# The standard library

Import a library's names with `import std.syllables (Syllable)`; [Libraries](libraries.md) says how
imports work. `agc show std.syllables` prints a library's rules.

This page is made from the comments in `stdlib/` by `python -m tests.support.stdlib_page`.
"""


def library_files():
    return {
        ".".join(["std", *path.relative_to(STDLIB).with_suffix("").parts]): parse_file(
            read_source(path), ProblemLog()
        )
        for path in sorted(STDLIB.rglob("*.ag"))
    }


def comment_above(rule):
    place = (rule.modifiers[0] if rule.modifiers else rule.head).place
    above = reversed(place.source.lines[: place.span.line - 1])
    comment = list(takewhile(lambda line: line.startswith("#"), above))
    return " ".join(line.lstrip("# ") for line in reversed(comment))


def code(text):
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows] if rows else []
    return "".join(
        f"| {' | '.join(c.replace('|', chr(92) + '|') for c in row)} |\n" for row in lines
    )


def page():
    sections = [OPENING]
    for name, file in library_files().items():
        rules = [each for each in file.statements if isinstance(each, syntax.Rule)]
        params = [each for each in file.statements if isinstance(each, syntax.Param)]
        rule_rows = [
            [
                code(rule.head.place.text),
                "yes" if any(each.name == "adapt" for each in rule.modifiers) else "",
                comment_above(rule),
            ]
            for rule in rules
            if comment_above(rule)  # A rule with no comment is a helper.
        ]
        param_rows = [
            [code(p.name.name), code(json.dumps(p.default.value, ensure_ascii=False)), p.help]
            for p in params
        ]
        sections += [
            f"## {name}\n",
            f"{file.source.description}\n",
            table(["name", "adapted", "meaning"], rule_rows),
            table(["parameter", "default", "meaning"], param_rows),
        ]
    return "\n".join(filter(None, sections))


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
