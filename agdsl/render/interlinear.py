"""`--format interlinear`: a space between words, and a hyphen between the morphs of a word."""

import numpy as np
from numpy.typing import NDArray

from agdsl.corpus.corpus import Corpus
from agdsl.render.formats import UnitFormat, escaped, objects
from agdsl.render.layout import MARK, Layout


class InterlinearFormat:
    def __init__(self, corpus: Corpus) -> None:
        self._within_words = UnitFormat(corpus, None, "-") if corpus.options.distinct else None
        self._between = objects(["_" * corpus.tokenizer.of_words, "-", " "])

    def text(self, layout: Layout) -> str:
        if self._within_words:  # Each item is a word.
            return self._within_words.text(layout)
        tokens = escaped(MARK.join(layout.tokens), "-=").split(MARK) if layout.tokens else []
        ways = np.where(_word_starts(layout), 2, layout.cuts)
        return "\n".join(layout.interleaved(self._between[ways], tokens))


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
