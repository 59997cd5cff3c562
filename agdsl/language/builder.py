"""Builds the syntax tree: one method for each rule of ag.lark, given its tokens and parts."""

import json
import math
import unicodedata
from typing import Any

from agdsl.language import syntax
from agdsl.language.scanner import Token
from agdsl.language.source import Mistake, Place

Children = list[Any]
Quantifier = tuple[syntax.Value, syntax.Value | None, Place]


def place_of(token: Token) -> Place:
    return Place(token.source, token.start, token.end)


def _across(first: Any, last: Any) -> Place:
    first = first if isinstance(first, Token) else first.place
    last = last if isinstance(last, Token) else last.place
    return Place(first.source, first.start, last.end)


def _word(token: Token) -> syntax.Word:
    return syntax.Word(unicodedata.normalize("NFC", token.text), place_of(token))


def _nodes(children: Children) -> tuple[Any, ...]:
    return tuple(child for child in children if not isinstance(child, Token))


def _string(token: Token) -> str:
    try:
        text: str = json.loads(token.text, strict=False) if "\\" in token.text else token.text[1:-1]
        text.encode()
    except json.JSONDecodeError as error:
        start = token.start + token.text.rfind("\\", 0, error.pos + 1)
        place = Place(token.source, start, start + 2)
        hint = r"a backslash is written \\; the escapes are JSON's, such as \" and \u00e9"
        raise Mistake("syntax", f"'{place.text}' is not an escape", place, hint) from None
    except UnicodeEncodeError:
        raise Mistake("syntax", "half of a surrogate pair is no text", place_of(token)) from None
    return text


def _number(token: Token) -> int | float:
    if not math.isfinite(float(token.text)):
        raise Mistake("out-of-range", "this number is too large", place_of(token))
    return int(token.text.lstrip("0") or 0) if token.text.isdigit() else float(token.text)


class Builder:
    def input(self, children: Children) -> syntax.Input:
        return syntax.Input(_word(children[1]))

    def tokens(self, children: Children) -> syntax.Tokens:
        return syntax.Tokens(_word(children[1]), self.pattern(children) if children[2:] else None)

    def start(self, children: Children) -> syntax.Start:
        return syntax.Start(children[1])

    def output(self, children: Children) -> syntax.Output:
        return syntax.Output(_nodes(children))

    def param(self, children: Children) -> syntax.Param:
        return syntax.Param(_word(children[1]), children[3])

    def set(self, children: Children) -> syntax.Setting:
        return syntax.Setting(_word(children[1]), children[3] if children[2:] else None)

    def index(self, children: Children) -> syntax.Index:
        ranges = _nodes(children)
        if not ranges and children[3].text != "labels":
            hint = "write labels() for those of the known analyses, or list the values: 1..10"
            message = f"an index cannot range over {children[3].text}()"
            raise Mistake("syntax", message, _across(children[3], children[-1]), hint)
        return syntax.Index(_word(children[1]), ranges)

    def values(self, children: Children) -> tuple[syntax.Value, syntax.Value | None]:
        return children[0], children[2] if children[1:] else None

    def imports(self, children: Children) -> syntax.Import:
        return syntax.Import(self.value(children[1:2]), _nodes(children) or None)

    def imported(self, children: Children) -> tuple[syntax.Word, syntax.Word]:
        return _word(children[0]), _word(children[-1])

    def rule(self, children: Children) -> syntax.Rule:
        *modifiers, head, arrow, alternatives = children
        return syntax.Rule(tuple(modifiers), head, alternatives, adds=arrow.text == "+=")

    def call(self, children: Children) -> syntax.Call:
        return syntax.Call(children[0].text, _nodes(children), _across(children[0], children[-1]))

    def argument(self, children: Children) -> syntax.Argument:
        name = children[0].text if children[1:] else None
        return syntax.Argument(name, children[-1], _across(children[0], children[-1]))

    def alternatives(self, children: Children) -> tuple[syntax.Alternative, ...]:
        return tuple(children[::2])

    def alternative(self, children: Children) -> syntax.Alternative:
        if len(children) == 1:
            return syntax.Alternative((children[0],), None, children[0].place)
        weight = children[-1] if isinstance(children[-2], Token) else None
        parts = tuple(children[:-2] if weight else children)
        return syntax.Alternative(parts, weight, _across(parts[0], parts[-1]))

    def repeated(self, children: Children) -> syntax.Repetition:
        operand, *quantifiers = children
        for least, most, place in quantifiers:
            operand = syntax.Repetition(
                operand, least, most, place._replace(start=operand.place.start)
            )
        return operand

    def quantifier(self, children: Children) -> Quantifier:
        place = _across(children[0], children[-1])
        if children[1:]:
            counts = _nodes(children)
            return counts[0], None if len(children) == 4 else counts[-1], place
        most = syntax.Constant(1, place) if place.text == "?" else None
        return syntax.Constant(int(place.text == "+"), place), most, place

    def difference(self, children: Children) -> syntax.Except:
        return syntax.Except(tuple(children[::2]), _across(children[0], children[-1]))

    def any_symbol(self, children: Children) -> syntax.AnySymbol:
        return syntax.AnySymbol(place_of(children[0]))

    def pattern(self, children: Children) -> syntax.Pattern:
        return syntax.Pattern(children[-1].text[1:-1], place_of(children[-1]))

    def function(self, children: Children) -> syntax.Function:
        place = _across(children[0], children[-1])
        return syntax.Function(children[0].text, _nodes(children), place)

    def group(self, children: Children) -> syntax.Group:
        return syntax.Group(children[1], _across(children[0], children[2]))

    def reference(self, children: Children) -> syntax.Reference:
        word = _word(children[0])
        inside: dict[str, Any] = {"<": (), "[": ()}
        for bracketed in children[1:]:
            inside[bracketed[0].text] = _nodes(bracketed)
            word.place = _across(children[0], bracketed[-1])
        return syntax.Reference(word.name, inside["<"], inside["["], word.place)

    def arguments(self, children: Children) -> Children:
        return children

    subscripts = arguments

    def template_argument(self, children: Children) -> syntax.Expression:
        if isinstance(children[0], Token):
            return self.value(children)
        first, *others = children[0]
        if not others and len(first.parts) == 1 and not first.weight:
            return first.parts[0]
        return syntax.Group(children[0], _across(first, children[0][-1]))

    def subscript(self, children: Children) -> syntax.Subscript:
        if not children[1:]:
            return syntax.Subscript(children[0])
        return syntax.Subscript(children[0], 1 if children[1].text == "+" else -1, children[2])

    def value(self, children: Children) -> syntax.Value:
        token = children[-1]
        if token.type == "STRING":
            return syntax.Constant(_string(token), place_of(token))
        if token.type == "NUMBER":
            sign = -1 if children[1:] else 1
            return syntax.Constant(sign * _number(token), _across(children[0], token))
        return _word(token)
