"""From rows to a corpus: the steps that training data and new data share."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agdsl.corpus.corpus import MAX_ITEM, Corpus, Rows, make_items
from agdsl.corpus.items import UNCROSSED, Items
from agdsl.corpus.ragged import counting, offsets_of, part_sums
from agdsl.corpus.settings import ReadOptions
from agdsl.corpus.sources.rows import Row, RowBlock
from agdsl.corpus.sources.tagged import WORD_TAG, tagged_words
from agdsl.corpus.symbols.cutting import Cutter
from agdsl.corpus.symbols.pieces import Pieces, RunningText, cut_rows, numbering, numbers_of
from agdsl.corpus.symbols.tokens import SlowPattern, without_spaces
from agdsl.corpus.symbols.vocabulary import Codes
from agdsl.errors import DataError
from agdsl.options import LARGEST_COUNT

_KEPT_CONSTANTS = 1024


@dataclass(slots=True)
class CutBlock:
    """Rows, and the pieces in them."""

    name: str
    options: ReadOptions
    block: RowBlock
    pieces: Pieces
    running: RunningText | None

    @property
    def groups(self) -> Sequence[str]:
        return self.running.groups if self.running else self.block.groups


def cut_block(
    name: str, block: RowBlock, options: ReadOptions, cutter: Cutter, codes: Codes
) -> CutBlock:
    rows, running = block.rows, None
    if options.input == "text":
        running = RunningText(rows, block.groups, options.letters)
        rows = running.words
    try:
        pieces = cut_rows(rows, cutter, codes, options.keep_spaces)
    except SlowPattern as error:
        start = without_spaces(error.text)[:30]
        found = (n for n, row in enumerate(block.rows) if start in without_spaces("".join(row)))
        raise DataError(f"{_place(name, block, next(found, 0))}: {error}") from None
    if len(pieces.starts) > MAX_ITEM and (lengths := np.diff(pieces.offsets)).max() > MAX_ITEM:
        piece = int(np.argmax(lengths > MAX_ITEM))
        raise DataError(
            f"{_place(name, block, running.row_of(piece) if running else piece)}: this item has"
            f" {lengths[piece]:,} symbols, and the limit is {MAX_ITEM:,}; cut it into shorter lines"
            " or files"
        )
    return CutBlock(name, options, block, pieces, running)


def without_tags(block: RowBlock, options: ReadOptions) -> RowBlock:
    """Tagged text as plain rows, in which a space that may be kept ends each word."""
    for row in block.rows if options.input == "lines" else ():
        if WORD_TAG in row:
            spaced = repeat(options.tokenizer.spaced)
            return block._replace(rows=list(map(_untagged, block.rows, spaced)))
    return block


def _untagged(row: Row, spaced: bool) -> Row:
    if WORD_TAG not in row:
        return row
    words = tagged_words(row if isinstance(row, str) else " ".join(row))
    return [p for word in words for p in (*word, " ")] if spaced else " ".join(map("".join, words))


def _place(name: str, block: RowBlock, row: int) -> str:
    return os.path.join(name, block.names[row]) if block.names else f"{name}:{block.lines[row]}"


class _Constants(NamedTuple):
    true: NDArray[np.bool_]
    zeros: NDArray[np.int32]
    ones: NDArray[np.int64]
    counting: NDArray[np.int32]


def _new_constants(size: int) -> _Constants:
    true, zeros = np.ones(size, np.bool_), np.zeros(size, np.int32)
    return _Constants(true, zeros, np.ones(size, np.int64), np.arange(size, dtype=np.int32))


# Making four arrays takes longer than cutting a sentence, so short ones are shared.
_shared_constants = lru_cache(maxsize=None)(_new_constants)


def plain_corpus(cut: CutBlock, vocabulary: tuple[str, ...], first: int) -> Corpus | None:
    """What `corpus_of` gives if each token is a symbol and each row an item; else None."""
    block, (text, starts, codes, offsets, after_spaces) = cut.block, cut.pieces
    size, tokens = len(offsets) - 1, len(starts)
    filled = np.count_nonzero(offsets[1:] - offsets[:-1]) if size > 1 else min(tokens, 1)
    if filled < size or len(after_spaces) or cut.running or block.groups or block.counts:
        return None
    constants = _shared_constants if tokens < _KEPT_CONSTANTS else _new_constants
    _, zeros, ones, numbers = constants(size)
    analysed = constants(tokens).true if tokens < _KEPT_CONSTANTS else np.ones(tokens, np.bool_)
    rows = Rows(
        text,
        starts,
        analysed,
        after_spaces,
        offsets,
        numbers,
        counting(size + 1),
        block.lines,
        block.names,
        block.cells,
        first,
        block.ids,
    )
    items = Items(codes, offsets, numbers)
    return Corpus(cut.name, cut.options, vocabulary, items, rows, ones, zeros, zeros)


def corpus_of(
    cut: CutBlock,
    codes: NDArray[np.int32],
    vocabulary: tuple[str, ...],
    owners: NDArray[np.int64] | None = None,
    earlier: Corpus | None = None,
) -> tuple[Corpus, NDArray[np.int32]]:
    """The corpus, and each piece's item or -1. A piece shares the item of its owner.

    Pieces beyond those of the rows are known analyses.
    """
    pieces, options = cut.pieces, cut.options
    analysed, lengths = codes >= 0, pieces.offsets[1:] - pieces.offsets[:-1]
    all_analysed = np.count_nonzero(analysed) == len(codes)
    item_lengths = lengths if all_analysed else part_sums(analysed, pieces.offsets)
    owning, in_items = item_lengths > 0, analysed
    if owners is not None:
        owning &= owners == counting(len(owners))
        in_items = analysed & owning.repeat(lengths)
    piece_items = (owning.cumsum(dtype=np.int32) * owning) - np.int32(1)
    if owners is not None:
        piece_items = piece_items[owners]

    edges = np.zeros(len(codes), np.int8)
    edges[pieces.after_spaces] = UNCROSSED
    if not options.close_gaps and not all_analysed:
        edges[1:][~analysed[:-1]] = UNCROSSED
    edges, item_lengths = edges[in_items], item_lengths[owning]
    edges[offsets_of(item_lengths)[:-1]] = 0
    documents, groups = _documents(cut.groups, owning, earlier)
    items = make_items(codes[in_items], item_lengths, documents, edges)

    rows, counts = _rows(cut, analysed, piece_items), np.ones(len(items), np.int64)
    if cut.running or cut.block.counts:
        filled = rows.item_offsets[1:] > rows.item_offsets[:-1]
        weights = None if cut.running else np.minimum(cut.block.counts, LARGEST_COUNT)[filled]
        counts = np.bincount(rows.items, weights, len(items)).round().astype(np.int64).clip(1)
    known_lines, users = np.zeros((2, len(items)), np.int32)
    corpus = Corpus(cut.name, options, vocabulary, items, rows, counts, known_lines, users)
    corpus.groups = groups
    return corpus, piece_items


def _documents(
    names: Sequence[str], owning: NDArray[np.bool_], earlier: Corpus | None
) -> tuple[NDArray[np.int64], dict[str, int]]:
    """Each group is a document, and so is each item without one."""
    groups = dict(earlier.groups) if earlier else {}
    count = earlier.document_count if earlier else 0
    grouped = []
    if names:
        numbers = numbering()
        item_groups = numbers_of(names, numbers)[owning[: len(names)]]
        spelled = list(numbers)
        for group in np.unique(item_groups).tolist():
            if spelled[group] not in groups:
                groups[spelled[group]] = count
                count += 1
        grouped = np.array([groups.get(name, -1) for name in spelled])[item_groups].tolist()
    alone = np.arange(count, count + np.count_nonzero(owning) - len(grouped))
    return np.append(grouped, alone) if grouped else alone, groups


def _rows(cut: CutBlock, analysed: NDArray[np.bool_], piece_items: NDArray[np.int32]) -> Rows:
    block, pieces, running = cut.block, cut.pieces, cut.running
    size = len(block.rows)
    if running:
        text, row_offsets, items = running.text, running.offsets, piece_items[running.used]
        starts, analysed, offsets, after_spaces = running.tokens(pieces, analysed)
    else:
        offsets, row_offsets = pieces.offsets[: size + 1], counting(size + 1)
        text, items, after_spaces = pieces.text, piece_items[:size], pieces.after_spaces
        starts, analysed = pieces.starts[: offsets[-1]], analysed[: offsets[-1]]
        if size < len(piece_items):
            text = text.rsplit("\n", len(piece_items) - size)[0]
            after_spaces = after_spaces[after_spaces < offsets[-1]]
    filled = items >= 0
    item_offsets = offsets_of(filled)[row_offsets]
    return Rows(
        text,
        starts,
        analysed,
        after_spaces,
        offsets,
        items[filled],
        item_offsets,
        block.lines,
        block.names,
        block.cells,
        ids=block.ids,
    )
