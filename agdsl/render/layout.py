"""Spans carried over from items to the rows that hold them, and the rows' text cut at them."""

import re
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agdsl.corpus.corpus import Corpus
from agdsl.corpus.lazy import lazy
from agdsl.corpus.ragged import NO_PLACES, counting, offsets_of, ranges
from agdsl.corpus.symbols.characters import code_points, text_of

MARK = "\0"  # No text has it.

_FEW_MARKS = 64  # Up to so many, slices beat NumPy.
_SPACES = "\t\x0b-\r\x1c- \x85\xa0\u1680\u2000-\u200b\u2028\u2029\u202f\u205f\u3000\ufeff"
_SPACE_RUN = re.compile(f"[{_SPACES}]+")
has_space = re.compile(f"[{_SPACES}]").search
_BETWEEN_ROWS = re.compile(f"\n[^{MARK}]*")
is_blank = re.compile(f"[{_SPACES}]*").fullmatch


def marked(text: str, places: NDArray[np.int64]) -> str:
    """The text with a MARK before each of the places, which are in order."""
    if len(places) <= _FEW_MARKS:
        return MARK.join([text[a:b] for a, b in pairwise([0, *places.tolist(), None])])
    points = np.zeros(len(text) + len(places), np.uint32)
    is_text = np.ones(len(points), np.bool_)
    is_text[places + counting(len(places))] = False
    points[is_text] = code_points(text)
    return text_of(points)


def without_spaces(text: str) -> str:
    """Line ends stay."""
    text = text.replace(" ", "")
    return _SPACE_RUN.sub("", text) if has_space(text) else text


class Stretch:
    """Some consecutive rows. Positions count their tokens from 0."""

    def __init__(self, corpus: Corpus, first: int, last: int) -> None:
        rows = corpus.rows
        self.options, self.first_row = corpus.options, first
        self.first_line = rows.first + first + 1
        self.text, self.starts, self.offsets = rows.text, rows.starts, rows.offsets
        self.analysed, self.after_spaces = rows.analysed, rows.after_spaces
        if last - first < len(rows.offsets) - 1:
            start, end = rows.offsets[first], rows.offsets[last]
            origin, stop = rows.text_offsets[first], rows.text_offsets[last] - 1
            self.text, self.starts = rows.text[origin:stop], rows.starts[start:end] - origin
            self.offsets = rows.offsets[first : last + 1] - start
            self.analysed = rows.analysed[start:end]
            spaces = rows.after_spaces
            self.after_spaces = spaces[slice(*spaces.searchsorted((start, end)))] - start

    @lazy
    def tokens(self) -> list[str]:
        """As the source spells them."""
        text = _BETWEEN_ROWS.sub("", marked(self.text, self.starts))
        if self.options.input != "text":
            if self.options.tokenizer.spaced:  # A match of the token pattern may hold spaces.
                text = " ".join(text.replace("\u200b", " ").replace("\ufeff", "").split())
                text = text.replace(" " + MARK, MARK).replace(MARK + " ", MARK)
            else:
                text = without_spaces(text)
        return text.split(MARK)[1:]


class Layout(Stretch):
    """Such rows, with their spans."""

    inner_spaces = NO_PLACES  # The tokens after a kept space in a dictionary's entry.

    def __init__(
        self, corpus: Corpus, spans: NDArray[np.void], first: int, last: int, item_spans: Any
    ) -> None:
        """Item i has spans[item_spans[i]:item_spans[i + 1]].

        Without `item_spans`, these are all the rows, and their tokens are the items' symbols.
        """
        Stretch.__init__(self, corpus, first, last)
        self.spans = spans  # SPAN, in preorder.
        if item_spans is not None:
            self._place_spans(corpus, first, last, item_spans)
        if self.options.rules.whole and len(self.after_spaces):
            self._find_inner_spaces()

    def _find_inner_spaces(self) -> None:
        size, spaces = len(self.starts) + 1, self.after_spaces
        opened, closed = (np.bincount(self.spans[edge], None, size) for edge in ("start", "end"))
        inside = ((opened - closed).cumsum() > 0) & (opened + closed == 0)
        self.after_spaces, inner = spaces[~inside[spaces]], spaces[inside[spaces]]
        self.inner_spaces = inner[[self.text[at - 1].isspace() for at in self.starts[inner]]]

    def _place_spans(self, corpus: Corpus, first: int, last: int, item_spans: Any) -> None:
        rows, item_starts = corpus.rows, corpus.items.offsets
        items = rows.items[rows.item_offsets[first] : rows.item_offsets[last]].astype(np.intp)
        following = items + 1
        counts = item_spans[following] - item_spans[items]
        placed = self.spans.take(ranges(item_spans[items], counts))
        lengths = item_starts[following] - item_starts[items]
        shift = (offsets_of(lengths)[:-1] - item_starts[items]).repeat(counts)
        token_of = self.analysed.nonzero()[0]
        starts, ends = token_of[placed["start"] + shift], token_of[placed["end"] + shift - 1] + 1
        placed["start"], placed["end"] = starts, ends
        self.spans = placed

    def _edges(self) -> NDArray[np.bool_]:
        """Per token, and for the end: a span or a kept space ends or starts before it."""
        edges = np.zeros(len(self.starts) + 1, np.bool_)
        edges[self.spans["start"]] = edges[self.spans["end"]] = True
        if len(self.after_spaces):
            edges[self.after_spaces] = True
        return edges

    @lazy
    def cuts(self) -> NDArray[np.bool_]:
        """Per token: a unit starts with it."""
        cuts, size = self._edges(), len(self.starts) + 1
        cuts[self.offsets] = True
        if self.options.tokenizer.documents:  # A word outside every span is a unit of its own.
            opened, closed = (
                np.bincount(self.spans[edge], None, size) for edge in ("start", "end")
            )
            cuts |= (opened - closed).cumsum() == 0
        elif self.options.input == "text":  # So is each space and punctuation mark.
            cuts[:-1] |= ~self.analysed
            cuts[1:] |= ~self.analysed
        return cuts[:-1]

    @lazy
    def span_offsets(self) -> NDArray[np.int64]:
        """Of each row in `spans`."""
        return self.spans["start"].searchsorted(self.offsets)

    def cut_text(self) -> str:
        """The source, with a MARK at each edge inside a row, or inside a word of running text.

        Only running text keeps its white space.
        """
        edges = self._edges()
        edges[self.offsets] = False
        inner = edges[:-1]
        if self.options.input == "text":
            inner &= self.analysed
            inner[1:] &= self.analysed[:-1]
            return marked(self.text, self.starts[inner])
        return without_spaces(marked(self.text, self.starts[inner]))

    def joined(self, parts: list[str], between: str = "", width: int = 1) -> list[str]:
        """A text for each row, from `width` parts for each token."""
        return joined(parts, self.offsets * width, between)

    def interleaved(self, before: NDArray[np.object_], tokens: list[str]) -> list[str]:
        """A text for each row, of its tokens, with something before all but the first."""
        before[self.offsets[:-1][self.offsets[:-1] < len(before)]] = ""
        parts = [""] * (2 * len(tokens))
        parts[::2], parts[1::2] = before.tolist(), tokens
        return self.joined(parts, width=2)


def joined(parts: list[str], offsets: NDArray[Any], between: str) -> list[str]:
    return [between.join(parts[a:b]) for a, b in pairwise(offsets.tolist())]
