"""An alternative whose names, parameters, arguments and indexes have been looked up.

Terms are equal when they mean the same, wherever they were written.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field

from agdsl.compiler.front.expanded import Literal, TerminalSet
from agdsl.compiler.front.families import Clause, Definition, Member
from agdsl.compiler.front.parameters import Bound
from agdsl.language.source import Place


@dataclass(eq=False, slots=True)
class Instance:
    """One nonterminal: a definition, with its template arguments and its indexes' values."""

    definition: Definition
    clause: Clause
    arguments: "Arguments"
    member: Member
    name: str
    family: str
    indexes: tuple[tuple[str, str], ...]
    per_document: bool


@dataclass(frozen=True, slots=True)
class Arguments:
    values: tuple["Term | Bound", ...] = ()
    # Where a template was first given these, and inside which other use of a template.
    place: Place | None = field(default=None, compare=False)
    user: Instance | None = field(default=None, compare=False)
    depth: int = field(default=0, compare=False)


@dataclass(frozen=True, slots=True)
class Members:
    """A set. Its key stands for it in comparisons, as it may have a million members."""

    key: tuple[object, ...]
    members: TerminalSet = field(compare=False)
    place: Place = field(compare=False)


@dataclass(frozen=True, slots=True)
class Subtraction:
    operands: tuple["Term", ...]
    places: tuple[Place, ...] = field(compare=False)
    place: Place = field(compare=False)


@dataclass(frozen=True, slots=True)
class Concatenation:
    parts: tuple["Term", ...]


@dataclass(frozen=True, slots=True)
class Choice:
    options: tuple[tuple["Term", float], ...]  # With their weights.
    place: Place = field(compare=False)


@dataclass(frozen=True, slots=True)
class Repeat:
    operand: "Term"
    least: int
    most: int | None
    place: Place = field(compare=False)


@dataclass(frozen=True, slots=True)
class Missing:
    """A member that a shift such as `s+1` has put out of range."""


Term = Instance | Literal | Members | Subtraction | Concatenation | Choice | Repeat | Missing


def is_missing(term: Term | Bound) -> bool:
    """Whether every way to write the term out needs a member that is out of range."""
    if isinstance(term, Concatenation):
        return any(map(is_missing, term.parts))
    if isinstance(term, Choice):
        return all(is_missing(option) for option, _ in term.options)
    if isinstance(term, Repeat):
        return term.least > 0 and is_missing(term.operand)
    return isinstance(term, Missing)


def subterms(term: Term) -> Iterator[Term]:
    waiting = [term]
    while waiting:
        term = waiting.pop()
        yield term
        if isinstance(term, Subtraction):
            waiting += reversed(term.operands)
        elif isinstance(term, Concatenation):
            waiting += reversed(term.parts)
        elif isinstance(term, Choice):
            waiting += (option for option, _ in reversed(term.options))
        elif isinstance(term, Repeat):
            waiting.append(term.operand)


def describe(term: Term | Bound, indexed: bool = True) -> str:
    """A short name for a term, without spaces: those delimit units in results."""
    if isinstance(term, Instance):
        return term.name if indexed else term.family
    if isinstance(term, Literal | Bound):
        value = term.text if isinstance(term, Literal) else term.value
        text = json.dumps(value, ensure_ascii=False)
    elif isinstance(term, Members):
        text = term.place.text
    elif isinstance(term, Subtraction):
        text = " except ".join(describe(each, indexed) for each in term.operands[:_PARTS])
    elif isinstance(term, Concatenation):
        text = f"({' '.join(describe(each, indexed) for each in term.parts[:_PARTS])})"
    elif isinstance(term, Choice):
        text = f"({'|'.join(describe(each, indexed) for each, _ in term.options[:_PARTS])})"
    elif isinstance(term, Repeat):
        counts = f"{{{term.least},{term.most or ''}}}"
        marks = {"{0,1}": "?", "{0,}": "*", "{1,}": "+"}
        text = describe(term.operand, indexed) + marks.get(counts, counts)
    else:
        text = "()"
    return shorten("_".join(text.split()), 2 * _PARTS)


_PARTS = 30


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def template_notes(instance: Instance | None) -> tuple[str, ...]:
    """The chain of template uses that led to an instance."""
    notes = []
    while instance and instance.arguments.place:
        notes.append(f"in {shorten(instance.name, 60)}, used at {instance.arguments.place}")
        instance = instance.arguments.user
    if len(notes) > 4:
        notes[2:-1] = [f"... and {len(notes) - 3} more"]
    return tuple(notes)
