"""A file of analyses whose format is still to be found, with all that may help to find it."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, wraps
from itertools import dropwhile, islice
from typing import Any, TypeVar

from agdsl.corpus.annotations.data import NO_DATA, Data
from agdsl.corpus.settings import ReadOptions
from agdsl.corpus.symbols.tokens import normalise
from agdsl.formats import Markup, markup_of
from agdsl.options import Options

Result = TypeVar("Result")

SAMPLE_LINES = 200  # How many lines decide a file's format.
COMMENT = re.compile(r"#(?:\s|$)")
_IS_PREAMBLE = re.compile(r"\s*(?:#|//|```|$)").match


@dataclass(eq=False)
class AnnotationFile:
    name: str
    lines: Sequence[str]
    data: Data = NO_DATA
    format: str | None = None  # The one that the user named.
    option: str = "--known-format"  # That which names one.
    tiers: str | None = None  # The value of --tiers.
    tokens: str | None = None  # What one symbol is, if that is known.
    lists_words: bool = False  # The data's items are distinct words.
    takes_labels: bool = False  # The grammar has its labels from here, so any word may be one.
    expects_interlinear: bool = False  # The run prints so, with a space only between words.
    may_hold_classes: bool = False  # Gold may have bare labels, such as `Sci/Tech`.
    heads: str = "\t,; "  # What may stand between a word and its analysis.
    found: dict[object, Any] = field(default_factory=dict, init=False)  # For `once_per_file`.

    @staticmethod
    def of_gold(
        name: str, lines: Sequence[str], data: Data, reading: ReadOptions, options: Options
    ) -> "AnnotationFile":
        return AnnotationFile(
            name,
            lines,
            data,
            format=options.gold_format,
            option="--gold-format",
            tiers=options.tiers,
            tokens=reading.tokens,
            lists_words=reading.distinct,
            may_hold_classes=True,
        )

    @cached_property
    def markup(self) -> Markup | None:
        """A comment or a Markdown fence above it does not hide it."""
        return markup_of(list(dropwhile(_IS_PREAMBLE, self.lines)))

    @cached_property
    def first(self) -> list[str]:
        """The first lines that are not blank."""
        return list(islice(filter(str.strip, map(normalise, self.lines)), SAMPLE_LINES))

    @cached_property
    def text_lines(self) -> list[str]:
        """Normalised. Comments are blank, unless `#` is a symbol of the data."""
        lines = list(map(normalise, self.lines))
        if "#" in self.data.rows.characters:
            return lines
        return ["" if COMMENT.match(line) else line for line in lines]

    def place(self, line: int) -> str:
        return f"{self.name}:{line}"


def once_per_file(find: Callable[[AnnotationFile], Result]) -> Callable[[AnnotationFile], Result]:
    """For what a format's test finds out, and its reader needs again."""

    @wraps(find)
    def remembered(file: AnnotationFile) -> Result:
        if find not in file.found:
            file.found[find] = find(file)
        result: Result = file.found[find]
        return result

    return remembered


def mostly(answers: Iterable[object]) -> bool:
    truths = list(map(bool, answers))
    return 2 * sum(truths) > len(truths)
