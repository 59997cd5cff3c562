"""NLTK's notation for a rule, `NP -> Det 'dog' [0.5] | ...`, which PyAdaGram uses too."""

import ast
import re
from collections.abc import Container
from typing import NamedTuple

from agdsl.language.source import Mistake, Place

START = re.compile(r"%\s*start\s+(\S+)")
PARENT = re.compile(r"\s*(\S+?)\s*->")
# `NP|<JJ-NN>` is what NLTK calls a node that it binarized. Its own reader refuses that name.
_NAME = r"(?P<name>[\w/][\w/^<>-]*(?:\|<\S*>)?)"
_OTHERS = rf"\[(?P<probability>[^\]]*)\]|{_NAME}|(?P<bar>\|)|(?P<comment>#.*)|\S"
_PART = re.compile(rf"""(?P<terminal>"[^"]*"|'[^']*')|{_OTHERS}""")
_PRINTED_PART = re.compile(rf"""(?P<terminal>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|{_OTHERS}""")
_WORD = re.compile(r"\S+")


class Child(NamedTuple):
    text: str
    is_terminal: bool
    place: Place


class Alternative(NamedTuple):
    children: tuple[Child, ...]
    probability: float | None


def read_alternatives(
    line: Place, offset: int, parents: Container[str] = (), printed: bool = False
) -> list[Alternative]:
    """What follows the arrow, which ends at `offset`.

    NLTK prints labels that it cannot read, such as `PRP$` and `''`: the `parents` show which
    they are. In a grammar that it `printed`, terminals have Python's escapes.
    """
    text, found = line.text, []
    children: list[Child] = []
    probability = None
    while word := _WORD.search(text, offset):
        is_label = word[0] in parents and word[0] != "|"
        part = word if is_label else (_PRINTED_PART if printed else _PART).match(text, word.start())
        assert part
        place = Place(line.source, line.start + part.start(), line.start + part.end())
        offset, kind = part.end(), "name" if is_label else part.lastgroup
        if kind == "name":
            children.append(Child(part[0], False, place))
        elif kind == "terminal":
            children.append(Child(_terminal(place, printed), True, place))
        elif kind == "probability":
            probability = _probability(place)
        elif kind == "bar":
            found.append(Alternative(tuple(children), probability))
            children, probability = [], None
        elif kind != "comment":
            hint = "terminals go in a pair of quotes, and every quote and bracket is closed"
            raise Mistake("syntax", f"cannot read {text[part.start() :][:30]!r}", place, hint)
    found.append(Alternative(tuple(children), probability))
    if not all(each.children and all(c.text.strip() for c in each.children) for each in found):
        hint = "nothing derives the empty string: write its parent's rules with and without it"
        raise Mistake("empty-rule", "an alternative is empty", line, hint)
    return found


def _terminal(place: Place, printed: bool) -> str:
    try:
        return ast.literal_eval(place.text) if printed and "\\" in place.text else place.text[1:-1]
    except (SyntaxError, ValueError):
        raise Mistake("syntax", f"cannot read {place.text[:30]!r}", place) from None


def _probability(place: Place) -> float:
    try:
        if 0 <= (probability := float(place.text[1:-1])) <= 1:
            return probability
    except ValueError:
        pass
    raise Mistake("syntax", f"{place.text} is not a probability from 0 to 1", place)
