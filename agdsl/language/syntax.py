"""The syntax tree of a .ag file."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from agdsl.language.source import Place, SourceFile


@dataclass(slots=True)
class Constant:
    value: int | float | str
    place: Place


@dataclass(slots=True)
class Word:
    """A parameter, an index, or a bare word that stands for itself."""

    name: str
    place: Place


Value = Constant | Word


@dataclass(slots=True)
class Subscript:
    """`k`, `3`, `person`, `s+1`"""

    value: Value
    sign: int = 0
    shift: Value | None = None


@dataclass(slots=True)
class Reference:
    name: str
    arguments: tuple["Expression", ...]
    subscripts: tuple[Subscript, ...]
    place: Place


@dataclass(slots=True)
class AnySymbol:
    place: Place


@dataclass(slots=True)
class Pattern:
    pattern: str
    place: Place


@dataclass(slots=True)
class Function:
    name: str
    arguments: tuple[Value, ...]
    place: Place


@dataclass(slots=True)
class Except:
    operands: tuple["Expression", ...]
    place: Place


@dataclass(slots=True)
class Repetition:
    """`?` is {0,1}, `*` is {0,} and `+` is {1,}."""

    operand: "Expression"
    least: Value
    most: Value | None
    place: Place


@dataclass(slots=True)
class Alternative:
    parts: tuple["Expression", ...]
    weight: Value | None
    place: Place


@dataclass(slots=True)
class Group:
    alternatives: tuple[Alternative, ...]
    place: Place


Expression = Value | Reference | AnySymbol | Pattern | Function | Except | Repetition | Group


@dataclass(slots=True)
class Argument:
    """`20`, `discount=0` or `discount~beta(2, 5)`"""

    name: str | None
    value: "Value | Call"
    place: Place


@dataclass(slots=True)
class Call:
    """A modifier, or the distribution after `~`."""

    name: str
    arguments: tuple[Argument, ...]
    place: Place


@dataclass(slots=True, eq=False)
class Rule:
    modifiers: tuple[Call, ...]
    head: Reference
    alternatives: tuple[Alternative, ...]
    adds: bool  # Written with `+=`.

    @property
    def overrides(self) -> bool:
        return any(modifier.name == "override" for modifier in self.modifiers)


@dataclass(slots=True)
class Input:
    kind: Word


@dataclass(slots=True)
class Tokens:
    kind: Word
    pattern: Pattern | None


@dataclass(slots=True)
class Start:
    reference: Reference


@dataclass(slots=True)
class Output:
    references: tuple[Reference, ...]


@dataclass(slots=True)
class Param:
    name: Word
    default: Value
    help: str = ""


@dataclass(slots=True)
class Setting:
    name: Word
    value: Value | None


@dataclass(slots=True)
class Index:
    name: Word
    ranges: tuple[tuple[Value, Value | None], ...]  # A single value has no upper end.

    @property
    def of_labels(self) -> bool:
        """Written `index field = labels()`."""
        return not self.ranges


@dataclass(slots=True)
class Import:
    target: Value  # A Word is a library's dotted name; a Constant is a path.
    names: tuple[tuple[Word, Word], ...] | None  # (name there, name here); None for `(*)`.


Statement = Rule | Input | Tokens | Start | Output | Param | Setting | Index | Import


@dataclass
class File:
    source: SourceFile
    statements: list[Statement] = field(default_factory=list)
    # Names in statements with syntax errors. Calling them undefined would be a second error.
    excused: set[str] = field(default_factory=set)


def walk(parts: tuple[Expression, ...]) -> Iterator[Expression]:
    """These expressions and all that they hold, in the order written."""
    waiting = list(reversed(parts))
    while waiting:
        expression = waiting.pop()
        yield expression
        if isinstance(expression, Reference):
            waiting += reversed(expression.arguments)
        elif isinstance(expression, Repetition):
            waiting.append(expression.operand)
        elif isinstance(expression, Except):
            waiting += reversed(expression.operands)
        elif isinstance(expression, Group):
            for alternative in reversed(expression.alternatives):
                waiting += reversed(alternative.parts)
