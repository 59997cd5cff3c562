"""Some rows of the data, with what their source says of each."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from agdsl.corpus.sources.table_rows import NoRows
from agdsl.corpus.users import SEVERAL, Users, row_keys

Row = str | list[str]  # Text, or symbols that are already cut.


class RowBlock(NamedTuple):
    rows: Sequence[Row]
    lines: Sequence[int]
    groups: Sequence[str] = ()
    names: Sequence[str] = ()
    counts: Sequence[float] = ()  # A word list's.
    ids: Sequence[str] = ()
    cells: Sequence[Mapping[str, Any]] = ()  # A table's.
    origins: Sequence[int] = ()  # If each is a distinct word, the users of those words.

    @property
    def keys(self) -> Users:
        return np.array(self.origins, np.int32) if self.origins else row_keys(self.rows)

    @property
    def users(self) -> Users:
        """A listed word with a count of 2 or more stands for several rows."""
        return np.where(np.round(self.counts or 1) > 1, np.int32(SEVERAL), self.keys)


def merged(blocks: Iterable[RowBlock]) -> RowBlock:
    whole: Any = RowBlock(*([] for _ in RowBlock._fields))
    for block in blocks:
        if isinstance(block.cells, NoRows):  # It is the only block.
            return block
        if block.counts:  # Blank lines may have come before the layout showed.
            whole.counts.extend([0] * (len(whole.rows) - len(whole.counts)))
        for gathered, part in zip(whole, block, strict=True):
            gathered += part
    return RowBlock(*whole)
