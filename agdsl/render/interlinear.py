"""`--format interlinear`: a space between words, and a hyphen between the morphs of a word.

A known row keeps the other marks that it was given, as in `bird-s=na`.
"""

import numpy as np
from numpy.typing import NDArray

from agdsl.corpus.annotations.leipzig import MARKS
from agdsl.corpus.corpus import Corpus
from agdsl.corpus.ragged import offsets_of
from agdsl.render.formats import UnitFormat, escaped, objects
from agdsl.render.layout import MARK, Layout


class InterlinearFormat:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._within_words = UnitFormat(corpus, None, MARK) if corpus.options.distinct else None
        self._joiner = "_" if corpus.tokenizer.of_words else ""

    def text(self, layout: Layout) -> str:
        marks = self._marks(layout)
        if self._within_words:  # Each item is a word.
            morphs = self._within_words.text(layout).split(MARK)
            between = [*marks[_cuts_in_words(layout)], ""]
            return "".join(morph + mark for morph, mark in zip(morphs, between, strict=True))
        delimiters = MARKS + "_ " if self._joiner else MARKS
        tokens = escaped(MARK.join(layout.tokens), delimiters).split(MARK) if layout.tokens else []
        marks[~layout.cuts] = self._joiner
        marks[_word_starts(layout)] = " "
        return "\n".join(layout.interleaved(marks, tokens))

    def _marks(self, layout: Layout) -> NDArray[np.object_]:
        """Per token, what stands before it if a morph starts there."""
        corpus, marks = self._corpus, objects(["-"]).repeat(len(layout.starts))
        if not corpus.known_marks:
            return marks
        first, last = corpus.rows.item_offsets[layout.first_row :][[0, len(layout.offsets) - 1]]
        items, tokens = corpus.rows.items[first:last], np.flatnonzero(layout.analysed)
        starts = offsets_of(np.diff(corpus.items.offsets)[items])
        for place in np.flatnonzero(corpus.known_lines[items]).tolist():
            for position, mark in corpus.known_marks.get(corpus.spelling(items[place]), ()):
                if starts[place] + position < starts[place + 1]:
                    marks[tokens[starts[place] + position]] = mark
        return marks


def _cuts_in_words(layout: Layout) -> NDArray[np.bool_]:
    """Per token: a morph starts with it, but no word of the list or of the text."""
    cuts = np.append(layout.cuts, False)
    cuts[layout.offsets] = False
    if layout.options.input == "text":
        cuts[:-1] &= layout.analysed
        cuts[1:] &= layout.analysed
    else:
        for token in layout.after_spaces.tolist():  # But a non-joiner is no space.
            cuts[token] &= not layout.text[layout.starts[token] - 1].isspace()
    return cuts[:-1]


def _word_starts(layout: Layout) -> NDArray[np.bool_]:
    """Per token: a unit starts with it, and no span holds the token before it too."""
    size, spans = len(layout.starts) + 1, layout.spans
    opened, closed = (
        np.bincount(spans["start"] + 1, None, size),
        np.bincount(spans["end"], None, size),
    )
    starts: NDArray[np.bool_] = layout.cuts & ((opened - closed).cumsum()[:-1] == 0)
    starts[layout.after_spaces] = True
    return starts
