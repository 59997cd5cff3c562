"""The analysis of each input row. Python objects are made only for the rows that are asked for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from agdsl.corpus.corpus import Corpus
from agdsl.errors import OptionError
from agdsl.render.drawing import notebook_html
from agdsl.render.formats import JsonFormat, UnitFormat
from agdsl.render.layout import Layout, lay_out

_BLOCK_TOKENS = 100_000


class Span(NamedTuple):
    label: str
    start: int  # Symbols count from 0.
    end: int  # Excluded.
    probability: float


@dataclass(frozen=True)
class Analysis:
    line: int  # The row's number, from 1.
    symbols: list[str]  # As the source spells them.
    spans: list[Span]  # By start, outer ones first.
    units: list[str]  # The row, cut at the edges of every span.
    labels: list[tuple[str, ...]]  # Of each unit, outermost first.
    joiner: str = field(default="", compare=False, repr=False)  # Between symbols, in drawings.

    def __str__(self) -> str:
        return " ".join(self.units)

    def _repr_html_(self) -> str:
        return notebook_html([self])


class Analyses(Sequence[Analysis]):
    """One Analysis for each row of the data."""

    def __init__(
        self, corpus: Corpus, spans: NDArray[np.void], labels: Sequence[str], samples: int
    ) -> None:
        """`spans` are in preorder, their symbols index `labels`, and counts are of `samples`."""
        self.corpus, self.spans, self.labels, self.samples = corpus, spans, labels, samples
        self._item_spans = np.searchsorted(spans["start"], corpus.items.offsets)

    def __len__(self) -> int:
        return len(self.corpus.rows)

    @overload
    def __getitem__(self, row: int) -> Analysis: ...

    @overload
    def __getitem__(self, row: slice) -> list[Analysis]: ...

    def __getitem__(self, row: int | slice) -> Analysis | list[Analysis]:
        if isinstance(row, slice):
            return [self[number] for number in range(len(self))[row]]
        if not -len(self) <= row < len(self):
            raise IndexError(f"there are {len(self)} rows, so there is no row {row}")
        row %= len(self)
        return next(self._analyses(self._layout(row, row + 1)))

    def __iter__(self) -> Iterator[Analysis]:
        for layout in self._layouts():
            yield from self._analyses(layout)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Analyses | list) and list(self) == list(other)

    def __repr__(self) -> str:
        shown = [repr(str(analysis)[:60]) for analysis in self[:3]] + ["..."] * (len(self) > 3)
        return f"<{len(self):,} analyses: {', '.join(shown)}>"

    def _repr_html_(self) -> str:
        return notebook_html(self)

    def text(self, format: str = "plain", separator: str = " ") -> Iterator[str]:
        """The rows in one of the formats, as blocks of whole lines."""
        writer: JsonFormat | UnitFormat
        if format == "jsonl":
            writer = JsonFormat(self.corpus, self.labels, self.samples)
        elif format in ("plain", "labelled"):
            writer = UnitFormat(self.corpus, None if format == "plain" else self.labels, separator)
        else:
            raise OptionError(f"format must be plain, labelled or jsonl, not {format!r}")
        return ("\n".join([*writer.lines(layout), ""]) for layout in self._layouts())

    def lines(self, format: str = "plain", separator: str = " ") -> list[str]:
        """The rows in one of the formats."""
        return [line for block in self.text(format, separator) for line in block.split("\n")[:-1]]

    def sample_text(self, chain: int, sweep: int) -> Iterator[str]:
        """The rows of a samples file, when the spans are one sample's."""
        writer = JsonFormat(self.corpus, self.labels, self.samples)
        for layout in self._layouts():
            yield "\n".join([*writer.sample_lines(layout, chain, sweep), ""])

    def _layout(self, first: int, last: int) -> Layout:
        return lay_out(self.corpus, self.spans, self._item_spans, first, last)

    def _layouts(self) -> Iterator[Layout]:
        offsets, first = self.corpus.rows.offsets, 0
        while first < len(self):
            last = min(int(np.searchsorted(offsets, offsets[first] + _BLOCK_TOKENS)), len(self))
            yield self._layout(first, last)
            first = last

    def _analyses(self, layout: Layout) -> Iterator[Analysis]:
        rows = self.corpus.rows
        joiner = "_" if self.corpus.options.tokens == "words" else ""
        tokens = [rows.spellings[token] for token in layout.tokens.tolist()]
        offsets, span_offsets = layout.offsets.tolist(), layout.span_offsets.tolist()
        all_spans, is_cut = layout.spans.tolist(), layout.cuts.tolist()
        for row, (origin, stop) in enumerate(zip(offsets, offsets[1:], strict=False)):
            symbols = tokens[origin:stop]
            spans = [
                Span(self.labels[symbol], start - origin, end - origin, count / self.samples)
                for start, end, symbol, _, count in all_spans[
                    span_offsets[row] : span_offsets[row + 1]
                ]
            ]
            cuts = [n for n, cut in enumerate(is_cut[origin:stop]) if cut] + [len(symbols)]
            unit_at = {start: unit for unit, start in enumerate(cuts)}
            labels: list[tuple[str, ...]] = [()] * (len(cuts) - 1)
            for span in spans:
                for unit in range(unit_at[span.start], unit_at[span.end]):
                    labels[unit] += (span.label,)
            units = [joiner.join(symbols[a:b]) for a, b in zip(cuts, cuts[1:], strict=False)]
            shown = [unit for unit, text in enumerate(units) if not text.isspace()]
            line = rows.first + layout.first_row + row + 1
            units, labels = [units[n] for n in shown], [labels[n] for n in shown]
            yield Analysis(line, symbols, spans, units, labels, " " if joiner else "")
