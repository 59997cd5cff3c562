"""The rows of several chunks, as one sequence."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from itertools import chain as concatenated
from typing import Any, Generic, TypeVar, cast

from agdsl.analysis.analyses import Analyses
from agdsl.render.boxes import notebook_html

Row = TypeVar("Row")


class Parsed(Sequence[Row], Generic[Row]):
    def __init__(self, chunks: Sequence[Sequence[Row]]) -> None:
        self.chunks = chunks

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(map(len, self.chunks))]

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, row: Any) -> Any:
        if isinstance(row, slice):
            return [self[number] for number in range(len(self))[row]]
        if len(self.chunks) == 1:
            return self.chunks[0][row]
        row = range(len(self))[row]
        chunk = bisect_right(self._starts, row) - 1
        return self.chunks[chunk][row - self._starts[chunk]]

    def __iter__(self) -> Iterator[Row]:
        return concatenated.from_iterable(self.chunks)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        shown = [repr(str(row)[:60]) for row in self[:3]] + ["..."] * (len(self) > 3)
        return f"<{len(self):,} rows: {', '.join(shown)}>"

    def _repr_html_(self) -> str | None:
        are_analyses = self.chunks and isinstance(self.chunks[0], Analyses)
        return notebook_html(cast(Any, self)) if are_analyses else None
