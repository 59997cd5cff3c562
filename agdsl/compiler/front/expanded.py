"""A grammar with no imports, parameters, templates, indexes or repetition left.

It does not depend on the data yet: sets are descriptions, and literals are uncut text.
"""

from dataclasses import dataclass, field

from agdsl.errors import Diagnostic, SourceSpan


@dataclass(frozen=True)
class Literal:
    text: str


@dataclass(frozen=True)
class AnySymbol:
    """`.`"""


@dataclass(frozen=True)
class Gap:
    """The stand-in for a symbol that was dropped from the data."""


@dataclass(frozen=True)
class Matching:
    """`/pattern/`"""

    pattern: str


@dataclass(frozen=True)
class Spellings:
    """`spellings("titles.txt")`: the file's words, in lower case and without a closing stop."""

    words: tuple[str, ...]
    parameter: str | None = None  # Set when the path was given with `-p`.


@dataclass(frozen=True)
class SymbolsOf:
    """`symbols("aeiou")`"""

    text: str
    parameter: str | None = None  # Set when the text was given with `-p`.


@dataclass(frozen=True)
class Substrings:
    shortest: int
    longest: int


@dataclass(frozen=True)
class Listed:
    """The lines of a `file(...)`, or the literals of a nonterminal that stands for a set."""

    texts: tuple[str, ...]
    parameter: str | None = None  # Set when the path was given with `-p`.
    counts: tuple[float, ...] = ()  # Of each text, if the file has them: relative weights.


@dataclass(frozen=True)
class Union:
    members: tuple["TerminalSet", ...]


@dataclass(frozen=True)
class Difference:
    kept: "TerminalSet"
    removed: "TerminalSet"


SymbolTest = Matching | Spellings  # Holds any symbol that passes it, in the data or not.
TerminalSet = AnySymbol | Gap | SymbolTest | SymbolsOf | Substrings | Listed | Union | Difference


@dataclass(frozen=True)
class Alternative:
    """A sequence of nonterminal names and literals, or a set: one rule per member."""

    body: tuple[str | Literal, ...] | TerminalSet
    weight: float = 1.0


@dataclass(frozen=True)
class Hyperparameter:
    """Held at `value`, or else learned under Beta(*prior) or Gamma(shape, scale)."""

    value: float | None
    prior: tuple[float, float]


@dataclass(frozen=True)
class Adaptor:
    discount: Hyperparameter = Hyperparameter(None, (1.0, 1.0))
    concentration: Hyperparameter = Hyperparameter(None, (0.1, 10.0))


@dataclass(frozen=True)
class Nonterminal:
    name: str  # Unique, as results print it: `Word`, `Topic[3]`, `Choice[doc]`, `Group<Word>`.
    family: str  # The name without its indexes. Members share learned hyperparameters.
    alternatives: tuple[Alternative, ...]
    origin: SourceSpan
    indexes: tuple[tuple[str, str], ...] = ()  # (index, value) pairs, `doc` left out.
    per_document: bool = False
    hidden: bool = False
    fixed: bool = False
    prior: float = 1.0
    limit: int | None = None
    adaptor: Adaptor | None = None


@dataclass(frozen=True)
class Parameter:
    value: int | float | str
    help: str = ""
    given: bool = False  # By `-p`.


@dataclass(frozen=True)
class ExpandedGrammar:
    nonterminals: tuple[Nonterminal, ...]  # Only those that the start symbol reaches.
    start: str
    outputs: tuple[str, ...] = ()  # Names of nonterminals; none means whole trees.
    input: str = "lines"
    tokens: str = "chars"
    token_pattern: str | None = None
    settings: dict[str, int | float | str | bool] = field(default_factory=dict)  # `set`
    parameters: dict[str, Parameter] = field(default_factory=dict)
    name: str = "<string>"
    description: str = ""
    sources: dict[str, str] = field(default_factory=dict)  # The text of each file, main first.
    warnings: tuple[Diagnostic, ...] = ()
    labels: tuple[str, ...] | None = None  # What `labels()` stands for, if it is written.

    @property
    def usual_format(self) -> str:
        return "trees" if not self.outputs else "labelled" if self.labels else "plain"

    @property
    def learns(self) -> bool:
        return any(each.adaptor or not each.fixed for each in self.nonterminals)
