"""The analysis of each input row. Python objects are made only for the rows that are asked for."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import overload

import numpy as np
from numpy.typing import NDArray

from agdsl.corpus.corpus import Corpus
from agdsl.corpus.lazy import lazy
from agdsl.corpus.ragged import counting
from agdsl.engine.state.span import SPAN
from agdsl.errors import OptionError
from agdsl.render.analysis import Analysis, Block, Span
from agdsl.render.boxes import notebook_html
from agdsl.render.formats import JsonFormat, UnitFormat
from agdsl.render.interlinear import InterlinearFormat
from agdsl.render.offsets import OffsetFormat

__all__ = ["Analyses", "Analysis", "Span"]

_BLOCK_TOKENS = 100_000


class Analyses(Sequence[Analysis]):
    """One Analysis for each row of the data."""

    def __init__(
        self, corpus: Corpus, spans: NDArray[np.void], labels: Sequence[str], samples: int
    ) -> None:
        """`spans` are in preorder, their symbols index `labels`, and counts are of `samples`."""
        self.corpus, self.spans, self.labels, self.samples = corpus, spans, labels, samples

    @staticmethod
    def none_of(corpus: Corpus) -> "Analyses":
        return Analyses(corpus, np.zeros(0, SPAN), (), 1)

    def __len__(self) -> int:
        return len(self.corpus.rows.offsets) - 1

    @overload
    def __getitem__(self, row: int) -> Analysis: ...

    @overload
    def __getitem__(self, row: slice) -> list[Analysis]: ...

    def __getitem__(self, row: int | slice) -> Analysis | list[Analysis]:
        if isinstance(row, slice):
            return [self[number] for number in range(len(self))[row]]
        size = len(self.corpus.rows.offsets) - 1
        if not -size <= row < size:
            raise IndexError(f"there are {size} rows, so there is no row {row}")
        row %= size
        return Analysis(self.layout(row, row + 1), 0)

    def __iter__(self) -> Iterator[Analysis]:
        for block in self.blocks():
            yield from map(Analysis, repeat(block), range(len(block.offsets) - 1))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Analyses | list) and list(self) == list(other)

    def __repr__(self) -> str:
        shown = [repr(str(analysis)[:60]) for analysis in self[:3]] + ["..."] * (len(self) > 3)
        return f"<{len(self):,} analyses: {', '.join(shown)}>"

    def _repr_html_(self) -> str:
        return notebook_html(self)

    def text(self, format: str = "plain", separator: str = " ") -> Iterator[str]:
        """The rows in one of the formats, as blocks of whole lines."""
        writer: InterlinearFormat | JsonFormat | OffsetFormat | UnitFormat
        if format == "jsonl":
            writer = JsonFormat(self.corpus, self.labels, self.samples)
        elif format == "interlinear":
            writer = InterlinearFormat(self.corpus)
        elif format == "offsets":
            writer = OffsetFormat(self.labels)
        elif format in ("plain", "labelled"):
            writer = UnitFormat(self.corpus, None if format == "plain" else self.labels, separator)
        else:
            raise OptionError(f"format must be plain, labelled, jsonl or offsets, not {format!r}")
        return (writer.text(block) + "\n" for block in self.blocks())

    def lines(self, format: str = "plain", separator: str = " ") -> list[str]:
        """The rows in one of the formats."""
        return [line for block in self.text(format, separator) for line in block.split("\n")[:-1]]

    def sample_text(self, chain: int, sweep: int) -> Iterator[str]:
        """The rows of a samples file, when the spans are one sample's."""
        writer = JsonFormat(self.corpus, self.labels, self.samples)
        for block in self.blocks():
            yield "\n".join([*writer.sample_lines(block, chain, sweep), ""])

    @lazy
    def _item_spans(self) -> NDArray[np.int64]:
        return self.spans["start"].searchsorted(self.corpus.items.offsets)

    def layout(self, first: int, last: int) -> Block:
        """Rows first..last, with their spans."""
        corpus = self.corpus
        rows, size = corpus.rows, len(corpus.items.offsets) - 1
        # Most new data has no need to carry spans over: its tokens are its items' symbols.
        alike = (
            last - first == len(rows.offsets) - 1
            and len(rows.starts) == len(corpus.items.symbols)
            and len(rows.items) == size
            and (size == 1 or np.array_equal(rows.items, counting(size)))
        )
        block = Block(corpus, self.spans, first, last, None if alike else self._item_spans)
        block.labels, block.samples = self.labels, self.samples
        return block

    def blocks(self) -> Iterator[Block]:
        offsets, first = self.corpus.rows.offsets, 0
        while first < len(self):
            last = len(self)
            if offsets[last] - offsets[first] > 3 * _BLOCK_TOKENS:
                last = int(offsets.searchsorted(offsets[first] + _BLOCK_TOKENS))
            yield self.layout(first, last)
            first = last
