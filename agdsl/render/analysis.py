"""One row's analysis as Python objects, each made when it is first asked for."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from agdsl.corpus.lazy import lazy
from agdsl.render.boxes import notebook_html
from agdsl.render.layout import MARK, Layout, has_space, is_blank, without_spaces


class Span(NamedTuple):
    label: str
    start: int  # Symbols count from 0.
    end: int  # Excluded.
    probability: float


class Block(Layout):
    """What the analyses of some rows share, as lists."""

    labels: Sequence[str]  # Of the spans' symbols.
    samples: int  # What their counts are out of.

    def units(self, row: int) -> list[str]:
        options = self.options
        if options.input == "text":
            return [unit for unit in self.unit_lines[row].split(MARK) if not is_blank(unit)]
        if len(self.offsets) > 2 or options.tokenizer.of_words or len(self.inner_spaces):
            line = self.unit_lines[row]
            # A row may have marks of direction and no symbol.
            return line.split(MARK) if self.row_tokens[row] < self.row_tokens[row + 1] else []
        # For one row, slices are done before NumPy has begun.
        text, spans, starts = self.text, self.spans, self.starts.tolist()
        cuts = {*spans["start"].tolist(), *spans["end"].tolist(), *self.after_spaces.tolist()}
        cuts -= {0, len(starts)}
        units, done = [], 0
        for cut in sorted(cuts):
            units.append(text[done : (done := starts[cut])])
        units += [text[done:]] if starts else ()
        return (
            units
            if len(starts) == len(text) or not has_space(text)
            else [without_spaces(unit) for unit in units]
        )

    @lazy
    def unit_lines(self) -> list[str]:
        """Each row, with a MARK between its units."""
        of_letters = not self.options.tokenizer.of_words and self.options.input != "text"
        if of_letters and not len(self.inner_spaces):
            return self.cut_text().split("\n")
        joiner = "_" * self.options.tokenizer.of_words
        cuts = zip(self.cuts.tolist(), self.tokens, strict=True)
        parts = [MARK + token if cut else joiner + token for cut, token in cuts]
        for token in self.inner_spaces.tolist():
            parts[token] = " " + self.tokens[token]
        return [line[1:] for line in self.joined(parts)]

    @lazy
    def row_tokens(self) -> list[int]:
        return self.offsets.tolist()  # type: ignore[no-any-return]

    @lazy
    def row_spans(self) -> list[list[tuple[int, int, int, int, int]]]:
        spans = self.spans.tolist()
        return [spans[a:b] for a, b in pairwise(self.span_offsets.tolist())]

    @lazy
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @lazy
    def cut_list(self) -> list[bool]:
        return self.cuts.tolist()  # type: ignore[no-any-return]


class Analysis:
    """A row, and the spans that were found in it."""

    _SHOWN = ("line", "symbols", "spans", "units", "labels")

    def __init__(self, block: Block, row: int) -> None:
        self._block, self._row = block, row
        self._units: list[str] | None = None

    @lazy
    def line(self) -> int:
        """The row's number, from 1."""
        return self._block.first_line + self._row

    @lazy
    def text(self) -> str:
        """The row as it came: of a word list its word, and of a table its cell, on one line."""
        return self._block.lines[self._row]

    @lazy
    def symbols(self) -> list[str]:
        """As the source spells them."""
        return self._block.tokens[self._tokens]

    @lazy
    def offsets(self) -> list[tuple[int, int]]:
        """Where each symbol starts and ends in `text`."""
        block, text = self._block, self.text
        starts = block.starts[self._tokens]
        if not len(starts):
            return []
        origin = block.text.rfind("\n", 0, starts[0]) + 1
        edges = list(pairwise([*(starts - origin).tolist(), len(text)]))
        if block.options.input == "text":
            return edges
        return [(a, a + len(text[a:b].replace("\u200b", " ").rstrip())) for a, b in edges]

    @lazy
    def spans(self) -> list[Span]:
        """By start, outer ones first."""
        block = self._block
        origin, labels, samples = block.row_tokens[self._row], block.labels, block.samples
        return [
            Span(labels[symbol], start - origin, end - origin, count / samples)
            for start, end, symbol, _, count in block.row_spans[self._row]
        ]

    @property
    def units(self) -> list[str]:
        """The row, cut at the edges of every span."""
        if self._units is None:  # By hand, since a word list has no time even for `lazy`.
            self._units = self._block.units(self._row)
        return self._units

    @lazy
    def labels(self) -> list[tuple[str, ...]]:
        """Of each unit, outermost first."""
        block, tokens = self._block, self._tokens
        cuts = block.cut_list
        labels: dict[int, tuple[str, ...]] = {
            token: () for token in range(tokens.start, tokens.stop) if cuts[token]
        }
        for start, end, symbol, _, _ in block.row_spans[self._row]:
            for token in range(start, end):
                if cuts[token]:
                    labels[token] += (block.labels[symbol],)
        if block.options.input == "text":
            return [found for token, found in labels.items() if not is_blank(block.tokens[token])]
        return list(labels.values())

    @lazy
    def joiner(self) -> str:
        """What stands between symbols in drawings."""
        return self._block.options.tokenizer.joiner

    @property
    def _tokens(self) -> slice:
        return slice(*self._block.row_tokens[self._row : self._row + 2])

    def __getstate__(self) -> dict[str, Any]:
        """A copy has this row, and none of the others."""
        names = *self._SHOWN, "_units", "text", "offsets", "joiner"
        return {name: getattr(self, name) for name in names}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Analysis) and all(
            getattr(self, name) == getattr(other, name) for name in self._SHOWN
        )

    def __repr__(self) -> str:
        return f"Analysis({', '.join(f'{name}={getattr(self, name)!r}' for name in self._SHOWN)})"

    def __str__(self) -> str:
        return " ".join(self.units)

    def _repr_html_(self) -> str:
        return notebook_html([self])
