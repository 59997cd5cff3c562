"""Rows of results as text: `plain`, `labelled`, `jsonl`, and the rows of a samples file."""

import json
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agdsl.corpus.corpus import Corpus
from agdsl.corpus.ragged import first_of_parts, ranges
from agdsl.render.layout import Layout

_quoted = json.JSONEncoder(ensure_ascii=False).encode


def objects(texts: Iterable[str]) -> NDArray[np.object_]:
    return np.array(list(texts), dtype=object)


def escaped(symbol: str, delimiters: str) -> str:
    """A symbol with a backslash before each of the `delimiters`, and before a backslash."""
    for special in "\\" + delimiters if delimiters else "":
        symbol = symbol.replace(special, "\\" + special)
    return symbol


def _joined(parts: NDArray[Any] | list[str], offsets: NDArray[Any], between: str) -> list[str]:
    texts, ends = parts if isinstance(parts, list) else parts.tolist(), offsets.tolist()
    return [between.join(texts[a:b]) for a, b in zip(ends, ends[1:], strict=False)]


class UnitFormat:
    """`plain`, or with labels, `labelled`."""

    def __init__(self, corpus: Corpus, labels: Sequence[str] | None, separator: str) -> None:
        self.input, self.separator = corpus.options.input, separator
        self.words = corpus.options.tokens == "words" and self.input != "text"
        self.labels = None if labels is None else objects("/" + n.replace(" ", "") for n in labels)
        self.spellings = objects(corpus.rows.spellings)
        delimiters = ("_ " if self.words else "") + ("" if labels is None else "/")
        shown = objects(escaped(spelling, delimiters) for spelling in corpus.rows.spellings)
        if self.input == "text" and labels is not None:
            shown = objects(spelling.strip() for spelling in shown)
        self.blank = shown == ""
        # A token as it is shown: alone, inside a unit, opening a unit, and after a space.
        joiner = "_" if self.words else ""
        self.shown = np.stack([shown, joiner + shown, separator + shown, " " + shown])

    def lines(self, layout: Layout) -> list[str]:
        way = layout.cuts + 1
        if self.input == "text":
            in_word = layout.analysed & np.append(False, layout.analysed[:-1])
            way[~in_word] = 0 if self.labels is None else 3
            way[self.blank[layout.tokens]] = 0
        way[first_of_parts(layout.offsets)] = 0
        parts = self.shown[way, layout.tokens]
        if self.labels is not None:
            self._add_labels(parts, layout, self.labels)
        lines = _joined(parts, layout.offsets, "")
        if self.input == "wordlist":
            heads = _joined(self.spellings[layout.tokens], layout.offsets, " " * self.words)
            return [line and f"{head}\t{line}" for head, line in zip(heads, lines, strict=True)]
        if self.input == "text" and self.labels is not None:
            return [line.lstrip() for line in lines]
        return lines

    def _add_labels(
        self, parts: NDArray[np.object_], layout: Layout, labels: NDArray[np.object_]
    ) -> None:
        spans, units = layout.spans, np.flatnonzero(np.append(layout.cuts, True))
        unit_at = np.cumsum(np.append(layout.cuts, True)) - 1
        first, counts = unit_at[spans["start"]], unit_at[spans["end"]] - unit_at[spans["start"]]
        last_tokens = units[ranges(first, counts) + 1] - 1
        # Spans are in preorder, so each unit gets its outermost label first.
        np.add.at(parts, last_tokens, np.repeat(labels[spans["symbol"]], counts))


class JsonFormat:
    def __init__(self, corpus: Corpus, labels: Sequence[str], samples: int) -> None:
        self.rows, self.samples = corpus.rows, samples
        self.labels = objects(map(_quoted, labels))

    @cached_property
    def spellings(self) -> NDArray[np.object_]:
        return objects(map(_quoted, self.rows.spellings))

    def lines(self, layout: Layout) -> list[str]:
        counts, which = np.unique(layout.spans["count"], return_inverse=True)
        endings = objects(f",{float(f'{count / self.samples:.4g}')}]" for count in counts)
        spans = self._spans(layout, endings[which].tolist())
        symbols = _joined(self.spellings[layout.tokens], layout.offsets, ",")
        names = self.rows.names[layout.first_row : layout.first_row + len(spans)]
        files = [f', "file": {_quoted(name)}' for name in names] or [""] * len(spans)
        return [
            f'{{"line": {line}, "symbols": [{row}], "spans": [{row_spans}]{file}}}'
            for line, row, row_spans, file in zip(
                self._numbers(layout), symbols, spans, files, strict=True
            )
        ]

    def sample_lines(self, layout: Layout, chain: int, sweep: int) -> list[str]:
        spans = self._spans(layout, ["]"] * len(layout.spans))
        item_offsets = self.rows.item_offsets[layout.first_row :][: len(spans) + 1]
        rows = zip(self._numbers(layout), spans, np.diff(item_offsets).tolist(), strict=True)
        return [
            f'{{"chain": {chain}, "sweep": {sweep}, "line": {line}, "spans": [{row_spans}]}}'
            for line, row_spans, item_count in rows
            if item_count
        ]

    def _numbers(self, layout: Layout) -> range:
        first = self.rows.first + layout.first_row + 1
        return range(first, first + len(layout.offsets) - 1)

    def _spans(self, layout: Layout, endings: list[str]) -> list[str]:
        spans = layout.spans
        origins = np.repeat(layout.offsets[:-1], np.diff(layout.span_offsets))
        columns = (self.labels[spans["symbol"]], spans["start"] - origins, spans["end"] - origins)
        parts = zip(*(column.tolist() for column in columns), endings, strict=True)
        texts = [f"[{label},{start},{end}{ending}" for label, start, end, ending in parts]
        return _joined(texts, layout.span_offsets, ", ")
