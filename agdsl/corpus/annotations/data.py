"""What the data shows of a file of analyses, such as whether its hyphens are letters."""

import re
from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain, islice

import numpy as np

from agdsl.corpus.annotations.analysed import spelled

_BLOCK_ROWS = 50_000


def key_of(text: str) -> str:
    """A `spelled` text in lower case. Its parts have the parts of its key, offset for offset."""
    return text.lower().replace("ς", "σ")


class Texts:
    """A set of keys. It keeps only their hashes, since the data may not fit in memory."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.characters: set[str] = set()
        hashes, hyphenated, remaining = array("q"), 0, iter(texts)
        while block := set(islice(remaining, _BLOCK_ROWS)):
            keys = [key_of(spelled(text)) for text in block]
            hashes.extend(map(hash, keys))
            hyphenated += sum("-" in key for key in keys)
            self.characters.update("".join(keys))
        self.hyphenated_share = hyphenated / max(len(hashes), 1)
        self._hashes = array("q", np.unique(hashes).tobytes())

    def __contains__(self, text: str) -> bool:
        """`text` is `spelled`, in any case."""
        wanted = hash(key_of(text))
        place = bisect_left(self._hashes, wanted)
        return place < len(self._hashes) and self._hashes[place] == wanted


class Data:
    """All the data's rows, and its items, which in running text are the rows' words."""

    def __init__(
        self,
        read_rows: Callable[[], Iterable[str]],
        find_words: Callable[[str], list[str]] | None = None,
        is_guess: bool = False,
    ) -> None:
        """The rows are a guess if they are all that another file of analyses may spell."""
        self.read_rows, self.is_guess = read_rows, is_guess
        self.is_running_text, self._find_words = find_words is not None, find_words

    @cached_property
    def rows(self) -> Texts:
        return Texts(self.read_rows())

    @cached_property
    def items(self) -> Texts:
        if self._find_words is None:
            return self.rows
        return Texts(chain.from_iterable(map(self._find_words, self.read_rows())))

    def __contains__(self, text: str) -> bool:
        return text in self.items or (self.is_running_text and text in self.rows)

    def rows_with(self, pattern: re.Pattern[str]) -> Iterator[str]:
        return filter(pattern.search, self.read_rows())


NO_DATA = Data(tuple)
