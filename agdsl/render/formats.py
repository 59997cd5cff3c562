"""Rows of results as text: `plain`, `labelled`, `jsonl`, and the rows of a samples file."""

from collections.abc import Iterable, Sequence
from json.encoder import encode_basestring

import numpy as np
from numpy.typing import NDArray

from agdsl.corpus.corpus import Corpus
from agdsl.corpus.ragged import ranges
from agdsl.render.layout import MARK, Layout, is_blank, joined, without_spaces

_INSIDE, _CUT, _SPACE = range(3)  # What stands before a token.


def objects(texts: Iterable[str]) -> NDArray[np.object_]:
    return np.array(list(texts), dtype=object)


def escaped(symbol: str, delimiters: str) -> str:
    """A symbol with a backslash before each of the `delimiters`, and before a backslash."""
    for special in "\\" + delimiters if delimiters else "":
        symbol = symbol.replace(special, "\\" + special)
    return symbol


def _after_slash(label: str) -> str:
    """A template's brackets hold their own slashes."""
    return "/" + (
        label if label.endswith((">", "]")) and " " not in label else escaped(label, "/ ")
    )


class UnitFormat:
    """`plain`, or with labels, `labelled`."""

    def __init__(self, corpus: Corpus, labels: Sequence[str] | None, separator: str) -> None:
        self.input, self.separator = corpus.options.input, separator
        self.spaced = corpus.tokenizer.spaced and self.input != "text"
        self.words = corpus.tokenizer.of_words and self.input != "text"
        self.labels = None if labels is None else objects(map(_after_slash, labels))

    def text(self, layout: Layout) -> str:
        """The rows, without the last line end."""
        spaces = len(layout.after_spaces) + len(layout.inner_spaces)
        # Between phones, the two ways differ on a mark of direction, so all blocks take the same.
        shows_spaces = (spaces or self.spaced) and self.separator != " " and self.input != "text"
        if self.words or self.labels is not None:
            lines = self._lines(layout)
        elif shows_spaces:  # A row with no symbol keeps its marks of direction, as it does below.
            rows = zip(self._lines(layout), without_spaces(layout.text).split("\n"), strict=True)
            lines = [line or marks for line, marks in rows]
        elif self.input == "wordlist":
            lines = layout.cut_text().replace(MARK, self.separator).split("\n")
        else:
            return layout.cut_text().replace(MARK, self.separator)
        if self.input == "wordlist":
            heads = (
                layout.joined(layout.tokens, " ")
                if self.spaced
                else without_spaces(layout.text).split("\n")
            )
            lines = [line and f"{head}\t{line}" for head, line in zip(heads, lines, strict=True)]
        return "\n".join(lines)

    def _lines(self, layout: Layout) -> list[str]:
        tokens = layout.tokens
        delimiters = ("_ " if self.words else "") + ("" if self.labels is None else "/")
        if tokens:
            tokens = escaped(MARK.join(tokens), delimiters).split(MARK)
        way = layout.cuts.astype(np.intp)
        spaces = layout.starts[layout.after_spaces].tolist()  # But a non-joiner is no space.
        way[layout.after_spaces[[layout.text[at - 1].isspace() for at in spaces]]] = _SPACE
        if self.separator != " " and self.labels is None:
            way[layout.inner_spaces] = _SPACE
        if self.input == "text":
            blank = np.array([bool(is_blank(token)) for token in tokens], np.bool_)
            way[~(layout.analysed & np.append(False, layout.analysed[:-1]))] = _SPACE
            way[blank] = _INSIDE
            tokens = np.where(blank, "", objects(tokens)).tolist()
        if self.labels is not None:
            tokens = self._with_labels(objects(tokens), layout, self.labels)
        lines = layout.interleaved(objects(["_" * self.words, self.separator, " "])[way], tokens)
        return [line.lstrip() for line in lines] if self.input == "text" else lines

    def _with_labels(
        self, tokens: NDArray[np.object_], layout: Layout, labels: NDArray[np.object_]
    ) -> list[str]:
        spans, units = layout.spans, np.flatnonzero(np.append(layout.cuts, True))
        unit_at = np.cumsum(np.append(layout.cuts, True)) - 1
        first, counts = unit_at[spans["start"]], unit_at[spans["end"]] - unit_at[spans["start"]]
        last_tokens = units[ranges(first, counts) + 1] - 1
        # Spans are in preorder, so each unit gets its outermost label first.
        np.add.at(tokens, last_tokens, np.repeat(labels[spans["symbol"]], counts))
        return list(tokens)


class JsonFormat:
    def __init__(self, corpus: Corpus, labels: Sequence[str], samples: int) -> None:
        self.rows, self.samples = corpus.rows, samples
        self.labels = objects(map(encode_basestring, labels))

    def text(self, layout: Layout) -> str:
        counts, which = np.unique(layout.spans["count"], return_inverse=True)
        endings = objects(f",{float(f'{count / self.samples:.4g}')}]" for count in counts)
        spans = self._spans(layout, endings[which].tolist())
        symbols = layout.joined(list(map(encode_basestring, layout.tokens)), ",")
        names = self.rows.names[layout.first_row : layout.first_row + len(spans)]
        files = [f', "file": {encode_basestring(name)}' for name in names] or [""] * len(spans)
        return "\n".join(
            f'{{"line": {line}, "symbols": [{row}], "spans": [{row_spans}]{file}}}'
            for line, row, row_spans, file in zip(
                self._numbers(layout), symbols, spans, files, strict=True
            )
        )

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
        return range(layout.first_line, layout.first_line + len(layout.offsets) - 1)

    def _spans(self, layout: Layout, endings: list[str]) -> list[str]:
        spans = layout.spans
        origins = np.repeat(layout.offsets[:-1], np.diff(layout.span_offsets))
        columns = (self.labels[spans["symbol"]], spans["start"] - origins, spans["end"] - origins)
        parts = zip(*(column.tolist() for column in columns), endings, strict=True)
        texts = [f"[{label},{start},{end}{ending}" for label, start, end, ending in parts]
        return joined(texts, layout.span_offsets, ", ")
