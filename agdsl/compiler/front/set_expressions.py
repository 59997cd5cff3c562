"""Turns written sets into descriptions of their members, which the data later fills."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from agdsl.compiler.front import expanded, terms
from agdsl.compiler.front.expanded import TerminalSet
from agdsl.compiler.front.parameters import Bound, Values
from agdsl.compiler.front.terms import Instance, Term
from agdsl.corpus.symbols.tokens import plain_spelling
from agdsl.errors import GrammarError
from agdsl.language import limits, syntax
from agdsl.language.files import read_list
from agdsl.language.library import lies_inside
from agdsl.language.patterns import check_pattern
from agdsl.language.source import Mistake, Place

_FORMS = {
    "symbols": 'symbols("aeiou")',
    "substrings": "substrings(1, 10)",
    "file": 'file("x.txt")',
    "spellings": 'spellings("x.txt")',
}


class SetReader:
    """Reads each file and checks each pattern once, however many members of a family use it."""

    def __init__(self) -> None:
        self._known: dict[tuple[object, ...], TerminalSet] = {}

    def read(
        self, written: syntax.AnySymbol | syntax.Pattern | syntax.Function, values: Values
    ) -> terms.Members:
        def members(key: tuple[object, ...], make: Callable[[], TerminalSet]) -> terms.Members:
            if key not in self._known:
                self._known[key] = make()
            return terms.Members(key, self._known[key], written.place)

        if isinstance(written, syntax.AnySymbol):
            return members((".",), expanded.AnySymbol)
        if isinstance(written, syntax.Pattern):
            return members(
                ("/", written.pattern), lambda: expanded.Matching(check_pattern(written))
            )
        name, arguments = written.name, written.arguments
        if len(arguments) != _FORMS[name].count(",") + 1:
            message = f"'{name}' has the wrong number of arguments"
            raise Mistake("wrong-arguments", message, written.place, f"write {_FORMS[name]}")
        if name == "substrings":
            shortest = values.whole(arguments[0], "the shortest length", 1)
            longest = values.whole(arguments[1], "the longest length", shortest)
            return members(
                (name, shortest, longest), lambda: expanded.Substrings(shortest, longest)
            )
        text = values.string(arguments[0], f"the argument of {name}")
        given_as = text.given_as if text.value else None
        if name == "symbols":
            return members((name, text), lambda: expanded.SymbolsOf(str(text.value), given_as))
        key = (name, text, os.path.dirname(text.place.source.path))
        read = _listed if name == "file" else _spellings
        return members(key, lambda: read(text, written.place))


def _spellings(written: Bound, place: Place) -> expanded.Spellings:
    listed = _listed(written, place)
    if spaced := next((text for text in listed.texts if len(text.split()) > 1), None):
        message = f"{spaced!r} in {written.value} is several words, and a spelling is one symbol"
        raise Mistake("bad-file", message, place, "list one word to a line, or use file(...)")
    return expanded.Spellings(tuple(map(plain_spelling, listed.texts)), listed.parameter)


def _listed(written: Bound, place: Place) -> expanded.Listed:
    name = str(written.value)
    if not name:
        return expanded.Listed(())
    hint = f"the path comes from -p {written.given_as}" if written.given_as else None
    if "\0" in name:
        raise Mistake("bad-file", "a path cannot hold a null character", place, hint)
    folder = Path() if written.given_as else Path(written.place.source.path).parent
    path = folder / name
    if not written.given_as:
        if not lies_inside(path, folder):
            hint = "move the file beside the grammar, or make the path a param and give it with -p"
            raise Mistake("bad-file", f"'{name}' lies outside the grammar's folder", place, hint)
        if not os.path.isfile(path):
            hint = "a written path is relative to the grammar"
            raise Mistake("bad-file", f"there is no file {path}", place, hint)
    try:
        texts, counts = read_list(path)
    except GrammarError as error:
        raise Mistake("bad-file", str(error), place, hint) from None
    return expanded.Listed(texts, written.given_as, counts)


class Subtractor:
    """Works out `except`, where a nonterminal whose alternatives are all sets stands for them."""

    def __init__(
        self, alternatives: Callable[[Instance], Iterable[tuple[Term, float, Place]]]
    ) -> None:
        self._alternatives = alternatives
        self._named: dict[Instance, tuple[TerminalSet, int]] = {}
        self._open: list[Instance] = []

    def members(self, term: terms.Members | terms.Subtraction) -> TerminalSet:
        self._open.clear()
        return self._set(term, term.place)[0]

    def _set(self, term: Term, place: Place) -> tuple[TerminalSet, int]:
        """The set, and its size as an expression: sharing can make that exponential."""
        if isinstance(term, terms.Members):
            return term.members, 1
        if isinstance(term, expanded.Literal):
            return expanded.Listed((term.text,)), 1
        if term in (terms.Missing(), terms.Concatenation(())):
            return expanded.Listed(()), 1
        if isinstance(term, terms.Choice):
            return self._union([(option, place) for option, _ in term.options], place)
        if isinstance(term, terms.Subtraction):
            first, *others = zip(term.operands, term.places, strict=True)
            kept, kept_size = self._set(*first)
            removed, removed_size = self._union(others, place)
            return expanded.Difference(kept, removed), kept_size + removed_size
        if isinstance(term, Instance):
            return self._set_named(term, place)
        name = f"'{self._open[-1].name}'" if self._open else "this"
        hint = "a set's alternatives are single literals, sets, or nonterminals that are sets"
        raise Mistake("not-a-set", f"'except' needs sets, and {name} is not one", place, hint)

    def _set_named(self, instance: Instance, place: Place) -> tuple[TerminalSet, int]:
        if instance in self._open:
            message = f"the set '{instance.name}' is defined by itself"
            raise Mistake("not-a-set", message, place, "start from `.` or from another set")
        if len(self._open) == limits.NESTING:
            message = f"sets are nested past the limit of {limits.NESTING}"
            raise Mistake("too-large", message, place)
        if instance not in self._named:
            self._open.append(instance)
            options = [(term, place) for term, _, _ in self._alternatives(instance)]
            self._named[instance] = self._union(options, place)
            self._open.pop()
        return self._named[instance]

    def _union(self, options: list[tuple[Term, Place]], place: Place) -> tuple[TerminalSet, int]:
        texts = tuple(term.text for term, _ in options if isinstance(term, expanded.Literal))
        sized = [self._set(*each) for each in options if not isinstance(each[0], expanded.Literal)]
        if texts:
            sized.append((expanded.Listed(texts), 1))
        size = 1 + sum(size for _, size in sized)
        if size > limits.ARGUMENT_SIZE:
            message = f"this set is past the limit of {limits.ARGUMENT_SIZE:,} parts"
            raise Mistake("too-large", message, place)
        return sized[0][0] if len(sized) == 1 else expanded.Union(tuple(s for s, _ in sized)), size
