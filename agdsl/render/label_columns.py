"""Spans as the cells of a table: a column for each label, and one for confidence."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from agdsl.render.analysis import Block
from agdsl.render.layout import is_blank
from agdsl.render.offsets import character_spans


def distinct_names(wanted: Sequence[str], taken: Sequence[str]) -> list[str]:
    """A name that is taken gets a number: `First_2`."""
    names, used, reserved = [], set(taken), set(wanted)
    for label in wanted:
        name, number = label, 1
        while name in used or (number > 1 and name in reserved):
            name = f"{label}_{(number := number + 1)}"
        used.add(name)
        names.append(name)
    return names


def column_names(labels: Sequence[str], header: Sequence[str]) -> list[str]:
    """Those of `label_columns`. The input's columns keep theirs."""
    return distinct_names([*labels, "confidence"], header)


def label_columns(block: Block, labels: Sequence[str]) -> list[list[Any]]:
    """For each label its text in each row, or None; and last, each row's least probable span."""
    size, spans, text = len(block.offsets) - 1, block.spans, block.text
    columns: dict[str, list[Any]] = {label: [None] * size for label in labels}
    rows = np.repeat(np.arange(size), np.diff(block.span_offsets))
    starts, ends = (edges.tolist() for edges in character_spans(block))
    pieces: dict[tuple[int, int], list[str]] = {}
    # The words of a name or a record make one field. Morphs and found words are each an entry.
    joins_neighbours = block.options.input == "lines" and block.options.tokenizer.of_words
    done: dict[int, int] = {}
    for row, symbol, start, end in zip(
        rows.tolist(), spans["symbol"].tolist(), starts, ends, strict=True
    ):
        if (row, symbol) not in pieces:
            pieces[row, symbol] = [text[start:end]]
        elif start < done[symbol]:
            continue  # It lies within a span of the same label.
        else:
            joined = joins_neighbours and is_blank(text[done[symbol] : start])
            pieces[row, symbol] += " " if joined else "; ", text[start:end]
        done[symbol] = end
    for (row, symbol), parts in pieces.items():
        columns[block.labels[symbol]][row] = "".join(parts)

    least = np.ones(size)
    np.minimum.at(least, rows, spans["count"] / block.samples)
    least[np.diff(block.span_offsets) == 0] = 0
    filled = zip(least.round(4).tolist(), np.diff(block.offsets).tolist(), strict=True)
    return [*columns.values(), [value if tokens else None for value, tokens in filled]]
