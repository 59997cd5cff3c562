"""Reads py-cfg's `.lt` format, with MorphAGram's comment lines, and PyAdaGram's variant."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from agdsl.language.nltk_rules import PARENT, START, Child, read_alternatives
from agdsl.language.source import Mistake, Place, ProblemLog, SourceFile

ARROW = "-->"
# In py-cfg, giving one of these defaults does not undo a value that an earlier rule gave.
DEFAULT_DISCOUNT, DEFAULT_CONCENTRATION = 0.1, 1000.0
NOT_ADAPTED = 1.0  # As a discount.

_NUMBER = re.compile(r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)", re.ASCII)
_PARENT = re.compile(r"\s*('(?:[^'\\]|\\.)+'|(?:[^\s()'%\\]|\\.)+)", re.ASCII)
_ARROW = re.compile(rf"\s*{ARROW}", re.ASCII)
_CHILD = re.compile(r"\S+", re.ASCII)
_COMMENT = re.compile(r"\s*(?:#+|//+)(.*)")
_ESCAPES = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_NLTK_COMMENT = re.compile(r"\s*(?:#+|//+|%+)(.*)")


class Number(NamedTuple):
    value: float
    place: Place


class LtRule(NamedTuple):
    children: tuple[Child, ...]
    weight: Number


@dataclass
class Parent:
    name: str
    place: Place
    rules: list[LtRule] = field(default_factory=list)
    adapted: bool = False
    discount: Number | None = None
    concentration: Number | None = None
    comments: list[str] = field(default_factory=list)


def read_lt(source: SourceFile, problems: ProblemLog) -> list[Parent]:
    """The nonterminals, start first. Every line that cannot be read is reported."""
    lines = list(_lines(source))
    rules = [line.text for line in lines if not _NLTK_COMMENT.match(line.text)]
    is_py_cfg = any(ARROW in text for text in rules) or not any("->" in text for text in rules)
    reader = _PyCfgReader(problems) if is_py_cfg else _PyAdaGramReader(problems)
    for line in lines:
        try:
            reader.read(line)
        except Mistake as mistake:
            problems.report(mistake)
    if not reader.parents and not problems.error_count:
        hint = f"a rule is a line such as: 1 1 Words {ARROW} Word Words"
        problems.error("no-rules", "this file has no rules", Place(source, 0, 0), hint)
    reader.finish()
    return list(reader.parents.values())


def _lines(source: SourceFile) -> Iterator[Place]:
    for match in re.finditer(r".+", source.text):
        if not match[0].isspace():
            yield Place(source, *match.span())


def _within(line: Place, match: re.Match[str], group: int = 0) -> Place:
    return Place(line.source, line.start + match.start(group), line.start + match.end(group))


def _rest(line: Place, offset: int) -> Place:
    return Place(line.source, line.end - len(line.text[offset:].lstrip()), line.end)


class _Reader:
    def __init__(self, problems: ProblemLog) -> None:
        self.problems = problems
        self.parents: dict[str, Parent] = {}
        self.comments: list[str] = []

    def parent(self, name: str, place: Place) -> Parent:
        if name not in self.parents:
            self.parents[name] = Parent(name, place)
        self.parents[name].comments += filter(None, self.comments)
        self.comments = []
        return self.parents[name]

    def adapt(self, parent: Parent, discount: Number | None, concentration: Number | None) -> None:
        if discount and not 0 <= discount.value <= 1:
            hint = "the numbers are weight, discount, concentration; discount 1 means not adapted"
            raise Mistake("out-of-range", "a discount must be from 0 to 1", discount.place, hint)
        if concentration and not 0 < concentration.value < math.inf:
            raise Mistake("out-of-range", "a concentration must be above 0", concentration.place)
        if discount and not (parent.discount and discount.value == DEFAULT_DISCOUNT):
            parent.discount = discount
        if concentration and not (
            parent.concentration and concentration.value == DEFAULT_CONCENTRATION
        ):
            parent.concentration = concentration
        parent.adapted = not parent.discount or parent.discount.value != NOT_ADAPTED


class _PyCfgReader(_Reader):
    """`[weight [discount [concentration]]] Parent --> Child ...`"""

    def read(self, line: Place) -> None:
        text, offset = line.text, 0
        if comment := _COMMENT.match(text):
            self.comments.append(comment[1].strip())
            return
        numbers: list[Number] = []
        while len(numbers) < 3 and (match := _NUMBER.match(text, offset)):
            numbers.append(Number(float(match[1]), _within(line, match, 1)))
            offset = match.end()
        name = _PARENT.match(text, offset)
        arrow = name and _ARROW.match(text, name.end())
        if not name or not arrow:
            raise _malformed(line, offset, name)
        place = _within(line, name, 1)
        if numbers and name.start(1) == offset:
            message = f"this is read as the number {numbers[-1].place.text} and then '{name[1]}'"
            self.problems.warn("joined-number", message, place, "put the name in 'quotes'")
        unquoted = name[1][1:-1] if name[1].startswith("'") else name[1]
        parent = self.parent(re.sub(r"\\(.)", lambda m: _ESCAPES.get(m[1], m[1]), unquoted), place)

        children = tuple(
            Child(match[0], True, _within(line, match))
            for match in _CHILD.finditer(text, arrow.end())
        )
        if not children:
            hint = "nothing derives the empty string, here or in py-cfg: remove the line"
            raise Mistake("empty-rule", "this rule has no children", _rest(line, 0), hint)
        self._warn_of_slips(children)
        weight, discount, concentration = [*numbers, None, None, None][:3]
        self.adapt(parent, discount, concentration)
        parent.rules.append(
            LtRule(children, weight if weight and weight.value > 0 else Number(1.0, place))
        )

    def _warn_of_slips(self, children: tuple[Child, ...]) -> None:
        for child in children[1:-1]:
            if child.text in ("#", "//", "%", "|", ARROW):
                message = f"'{child.text}' is a terminal here, as it is in py-cfg"
                hint = "a line holds one rule, and a comment needs a line of its own"
                self.problems.warn("odd-terminal", message, child.place, hint)

    def finish(self) -> None:
        for parent in self.parents.values():
            for number, rule in enumerate(parent.rules):
                children = tuple(
                    Child(text, text not in self.parents, place) for text, _, place in rule.children
                )
                parent.rules[number] = LtRule(children, rule.weight)


def _malformed(line: Place, offset: int, name: re.Match[str] | None) -> Mistake:
    place = _rest(line, name.end() if name else offset)
    message, hint = f"expected '{ARROW}'", f"a rule is: [weight [a [b]]] Parent {ARROW} Child ..."
    if line.text.lstrip().startswith("%"):
        message, hint = "'%' starts no comment in this format", "start the line with #"
    elif not name or name[1].startswith(ARROW):
        message, place = "expected the name of a parent", _rest(line, offset)
    elif ARROW in name[1]:
        place = _within(line, name, 1)
        message, hint = "the arrow touches the parent's name", f"put a space before '{ARROW}'"
    elif _NUMBER.fullmatch(name[1]):
        message, place = "a rule has at most three numbers", _within(line, name, 1)
    elif re.fullmatch(r",\d+", name[1]):
        message, hint = "a number has a decimal comma", "write 0.5, not 0,5"
        place = _within(line, name, 1)
    elif line.text[name.end() : name.end() + 1] in tuple("()'%"):
        hint = "put a backslash before ( ) ' % in a parent's name"
    return Mistake("syntax", f"{message}; py-cfg would ignore the rest of the file", place, hint)


class _PyAdaGramReader(_Reader):
    """`Parent -> Child "terminal" | ...` and `@ Parent truncation concentration discount`"""

    def __init__(self, problems: ProblemLog) -> None:
        super().__init__(problems)
        self.adaptors: list[tuple[Place, Number, Number]] = []
        self.start = ""

    def read(self, line: Place) -> None:
        text = line.text
        if start := START.fullmatch(text.strip()):
            self.start = start[1]
        elif comment := _NLTK_COMMENT.match(text):
            self.comments.append(comment[1].strip())
        elif text.lstrip().startswith("@"):
            self._read_adaptor(line)
        elif name := PARENT.match(text):
            self._read_rules(self.parent(name[1], _within(line, name, 1)), line, name.end())
        else:
            hint = 'a rule is: Parent -> Child "terminal" | ...'
            raise Mistake("syntax", "expected a rule, '@' or '%'", _rest(line, 0), hint)

    def _read_adaptor(self, line: Place) -> None:
        fields = [_within(line, match) for match in re.finditer(r"[^\s@]+", line.text)]
        if len(fields) != 4 or not all(_NUMBER.fullmatch(each.text) for each in fields[1:]):
            message = "expected: @ Name truncation concentration discount"
            raise Mistake("syntax", message, _rest(line, 0), "for example: @ Word 1500 100 0")
        concentration, discount = (Number(float(each.text), each) for each in fields[2:])
        self.adaptors.append((fields[0], discount, concentration))
        self.comments = []

    def _read_rules(self, parent: Parent, line: Place, offset: int) -> None:
        for children, probability in read_alternatives(line, offset):
            if probability is not None:
                hint = "for a PCFG in NLTK's notation, see `agc convert`"
                place = _rest(line, line.text.rindex("["))
                raise Mistake("syntax", "this format has no weights", place, hint)
            parent.rules.append(LtRule(children, Number(1.0, parent.place)))

    def finish(self) -> None:
        self.parents = dict(sorted(self.parents.items(), key=lambda each: each[0] != self.start))
        for parent in self.parents.values():
            weight = Number(1 / max(1, len(parent.rules)), parent.place)
            parent.rules = [LtRule(rule.children, weight) for rule in parent.rules]
        for name, discount, concentration in self.adaptors:
            try:
                if name.text not in self.parents:
                    raise Mistake("undefined-symbol", f"no rule defines '{name.text}'", name)
                self.adapt(self.parents[name.text], discount, concentration)
            except Mistake as mistake:
                self.problems.report(mistake)
