"""The tree of each input row."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import BinarizedGrammar
from agdsl.corpus.corpus import Corpus
from agdsl.corpus.ragged import offsets_of, ranges
from agdsl.render.layout import Stretch, is_blank
from agdsl.render.trees import Tree, bracketed, build_tree

# The labels of roots that no grammar has: over the words of running text, and over no analysis.
ROW, UNANALYSED = "row", "unanalysed"
_BLOCK_TOKENS = 50_000


class RowTrees(Sequence[Tree | None]):
    """One Tree for each row of the data, or None for a blank row."""

    def __init__(
        self,
        grammar: BinarizedGrammar,
        corpus: Corpus,
        nodes: NDArray[np.void],
        offsets: NDArray[np.int64],
    ) -> None:
        """Item i has the in-line tree nodes[offsets[i]:offsets[i + 1]]."""
        self._grammar, self.corpus, self._nodes, self._offsets = grammar, corpus, nodes, offsets
        self._running_text = corpus.options.input == "text"

    def __len__(self) -> int:
        return len(self.corpus.rows)

    def __getitem__(self, row: Any) -> Any:
        if isinstance(row, slice):
            return [self[number] for number in range(len(self))[row]]
        row = range(len(self))[row]
        nodes, offsets, leaves = self._item_trees(row, row + 1)
        trees = [
            build_tree(self._grammar, nodes[offsets[n] : offsets[n + 1]], symbols)
            for n, symbols in enumerate(leaves)
        ]
        if not trees:
            return self._unanalysed(row)
        return Tree(ROW, trees) if self._running_text else trees[0]

    def text(self) -> Iterator[str]:
        """Blocks of lines, each a bracketed tree."""
        rows, first = self.corpus.rows, 0
        while first < len(self):
            last = int(np.searchsorted(rows.offsets, rows.offsets[first] + _BLOCK_TOKENS))
            last = min(last, len(self))
            texts = bracketed(self._grammar, *self._item_trees(first, last))
            ends = (rows.item_offsets[first : last + 1] - rows.item_offsets[first]).tolist()
            lines = []
            for row, (start, end) in enumerate(zip(ends, ends[1:], strict=False), first):
                if start == end:
                    lines.append(str(self._unanalysed(row) or ""))
                elif self._running_text:
                    lines.append(f"({ROW} {' '.join(texts[start:end])})")
                else:
                    lines.append(texts[start])
            yield "\n".join([*lines, ""])
            first = last

    def _item_trees(
        self, first: int, last: int
    ) -> tuple[NDArray[np.void], NDArray[np.int64], list[list[str]]]:
        """The nodes, offsets and source spellings of the items in these rows."""
        rows, item_starts = self.corpus.rows, self.corpus.items.offsets
        items = rows.items[rows.item_offsets[first] : rows.item_offsets[last]]
        sizes = self._offsets[items + 1] - self._offsets[items]
        stretch = Stretch(self.corpus, first, last)
        spelled = list(compress(stretch.tokens, stretch.analysed.tolist()))
        ends = offsets_of(item_starts[items + 1] - item_starts[items]).tolist()
        leaves = [spelled[start:end] for start, end in zip(ends, ends[1:], strict=False)]
        return self._nodes[ranges(self._offsets[items], sizes)], offsets_of(sizes), leaves

    def _unanalysed(self, row: int) -> Tree | None:
        symbols = [s for s in Stretch(self.corpus, row, row + 1).tokens if not is_blank(s)]
        return Tree(UNANALYSED, symbols) if symbols else None
