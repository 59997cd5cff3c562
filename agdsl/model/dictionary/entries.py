"""A dictionary's entries, cut into symbols as the data is."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, compress, pairwise

import numpy as np
from numpy.typing import NDArray

from agdsl.corpus.items import Items
from agdsl.corpus.ragged import offsets_of
from agdsl.corpus.tokens import Tokenizer
from agdsl.errors import DataError, GrammarError
from agdsl.language.files import read_list
from agdsl.text import PathLike

# Chinese and Japanese texts differ in the width that they give to digits and Latin letters.
_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}


@dataclass(frozen=True, eq=False)
class Dictionary:
    name: str
    tokenizer: Tokenizer
    vocabulary: tuple[str, ...]  # Entry 0 is the gap.
    texts: tuple[str, ...]
    items: Items
    counts: NDArray[np.float64]  # The rarest entry has 1. All have, if the file gives no counts.

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def counted(self) -> bool:
        return bool(self.counts.max() > 1)

    def spellings(self) -> Iterator[tuple[str, ...]]:
        symbols = np.array(self.vocabulary, object)[self.items.symbols].tolist()
        return (tuple(symbols[start:end]) for start, end in pairwise(self.items.offsets.tolist()))

    def only(self, kept: NDArray[np.bool_]) -> "Dictionary":
        texts, items = tuple(compress(self.texts, kept)), self.items.select(np.flatnonzero(kept))
        return replace(self, texts=texts, items=items, counts=self.counts[kept])


def read_dictionary(path: PathLike, tokenizer: Tokenizer) -> Dictionary:
    """The file is a list, as `file(...)` reads one."""
    try:
        texts, counts = read_list(str(path))
    except GrammarError as error:
        raise DataError(str(error)) from None
    found: dict[tuple[str, ...], list] = {}
    for text, count in zip(texts, counts or [0.0] * len(texts), strict=True):
        for spelling in dict.fromkeys((text, text.translate(_NARROW))):
            if symbols := tokenizer.cut_literal(spelling):
                found.setdefault(symbols, [spelling, 0.0])[1] += count
    if not found:
        raise DataError(f"{path}: the dictionary is empty; give it one word or morph to a line")
    numbers = {name: n for n, name in enumerate(dict.fromkeys(chain([""], *found)))}
    spelled = np.fromiter(map(numbers.__getitem__, chain(*found)), np.int32)
    items = Items(spelled, offsets_of(list(map(len, found))), np.zeros(len(found), np.int32))
    texts, counts = zip(*found.values(), strict=True)
    scaled = np.array(counts) / min(counts) if any(counts) else np.ones(len(texts))
    return Dictionary(str(path), tokenizer, tuple(numbers), texts, items, scaled)
