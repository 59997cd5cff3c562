"""A text with labelled stretches: what every form of example is read into."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from agdsl.corpus.annotations.analysed import (
    AnalysedFile,
    AnalysedRow,
    Span,
    composed,
    edges_of,
    spelled,
)
from agdsl.errors import DataError


class Example(NamedTuple):
    line: int
    text: str
    spans: Sequence[Span]  # In characters of `text`.


def file_of(name: str, examples: Iterable[Example]) -> AnalysedFile:
    """A text with no span at all has not been labelled yet, and is passed over."""
    rows = [_row(name, example) for example in examples if example.spans]
    return AnalysedFile(name, rows, labelled=True, exact=True, complete=True)


def left_out(name: str, lines: Sequence[int], reason: str) -> str:
    """A note on the records at these lines; empty if there are none."""
    if not lines:
        return ""
    records = "1 record that was" if len(lines) == 1 else f"{len(lines):,} records that were"
    verb = "is" if len(lines) == 1 else "are"
    return f"{records} {reason} {verb} left out (first at {name}:{lines[0]})"


def nested(spans: Iterable[Span], place: str) -> list[Span]:
    """By start, outer ones first. Two that cross are an error."""
    ordered = sorted(spans, key=lambda span: (span[1], -span[2]))
    enclosing: list[Span] = []
    for span in ordered:
        while enclosing and enclosing[-1][2] <= span[1]:
            enclosing.pop()
        if enclosing and span[2] > enclosing[-1][2]:
            raise DataError(f"{place}: the spans {enclosing[-1]} and {span} cross")
        enclosing.append(span)
    return ordered


def _row(name: str, example: Example) -> AnalysedRow:
    line, text, spans = example
    at = edges_of(text)
    placed = dict.fromkeys(
        (_label(label, f"{name}:{line}"), at[start], at[end])
        for label, start, end in spans
        if at[start] < at[end]
    )
    row = AnalysedRow(line, spelled(text), symbols=text.replace("\u200b", " ").split())
    return row.cut_at(nested(placed, f"{name}:{line}"))


def _label(written: str, place: str) -> str:
    """On one line, so that each format can print it."""
    if not (label := " ".join(composed(written).split())):
        raise DataError(f"{place}: a label is blank")
    return label
