"""A dictionary's entries, cut into symbols as the data is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain, compress, pairwise
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from agdsl.corpus.dictionary_rules import match_key
from agdsl.corpus.items import Items
from agdsl.corpus.ragged import offsets_of
from agdsl.corpus.settings import ReadOptions
from agdsl.corpus.symbols.tokens import Tokenizer
from agdsl.model.dictionary.formats.file import Entry
from agdsl.options import LARGEST_COUNT

_HAS_VARIANTS = regex.compile(r"[\p{Cased}\d\p{Katakana}ーｰ]").search


class Spelled(NamedTuple):
    key: str  # As DictionaryRules have it.
    text: str
    symbols: tuple[str, ...]
    has_kept_space: bool = False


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
        return bool(self.counts.max(initial=0) > 1)

    def spellings(self) -> Iterator[tuple[str, ...]]:
        symbols = np.array(self.vocabulary, object)[self.items.symbols].tolist()
        return (tuple(symbols[start:end]) for start, end in pairwise(self.items.offsets.tolist()))

    def only(self, kept: NDArray[np.bool_]) -> "Dictionary":
        texts, items = tuple(compress(self.texts, kept)), self.items.select(np.flatnonzero(kept))
        return replace(self, texts=texts, items=items, counts=self.counts[kept])


def dictionary_of(
    name: str, tokenizer: Tokenizer, listed: Sequence[Spelled], counts: Sequence[float | None]
) -> Dictionary:
    """An entry with no count has the median of the others'."""
    spellings = [entry.symbols for entry in listed]
    numbers = {symbol: n for n, symbol in enumerate(dict.fromkeys(chain([""], *spellings)))}
    symbols = np.fromiter(map(numbers.__getitem__, chain(*spellings)), np.int32)
    items = Items(symbols, offsets_of(list(map(len, spellings))), np.zeros(len(listed), np.int32))
    scaled = np.array(counts, np.float64)
    given = np.isfinite(scaled)
    scaled[~given] = np.median(scaled[given]) if given.any() else 1.0
    least = scaled.min(initial=np.inf)
    scaled = np.minimum(scaled, least * LARGEST_COUNT) / least
    texts = tuple(entry.text for entry in listed)
    return Dictionary(name, tokenizer, tuple(numbers), texts, items, scaled)


def with_spellings(
    reading: ReadOptions, entries: Sequence[Entry], vocabulary: Sequence[str]
) -> ReadOptions:
    """Options under which the entries' letters and digits stand for their other widths and cases.

    Each is spelled as an earlier dictionary or a model's `vocabulary` has it, if either does.
    """
    tokenizer = reading.tokenizer
    texts = (entry.text for entry in entries if _HAS_VARIANTS(entry.text))
    used = dict.fromkeys(symbol for text in texts for symbol in tokenizer.cut_literal(text))
    spellings = {match_key(symbol, tokenizer): symbol for symbol in filter(_HAS_VARIANTS, used)}
    for symbol in filter(_HAS_VARIANTS, reversed(vocabulary)):
        if (key := match_key(symbol, tokenizer)) in spellings:
            spellings[key] = symbol
    spellings |= {match_key(symbol, tokenizer): symbol for symbol in reading.rules.spellings}
    return reading.with_rules(spellings=tuple(spellings.values()))


class Speller:
    """Cuts entries as the data is cut."""

    def __init__(self, reading: ReadOptions) -> None:
        self._reading, self._tokenizer = reading, reading.tokenizer
        self._key = cache(partial(match_key, tokenizer=self._tokenizer))
        self._spellings = {self._key(symbol): symbol for symbol in reading.rules.spellings}

    def __call__(self, text: str) -> Spelled:
        tokenizer, between = self._tokenizer, " " if self._tokenizer.spaced else ""
        symbols = tokenizer.cut_literal(text)
        keys = list(map(self._key, symbols))
        if not text.isalnum() and not tokenizer.spaced:
            runs = list(filter(None, map(tokenizer.cut_literal, self._reading.runs(text))))
            if len(runs) > 1:
                key = " ".join("".join(map(self._key, run)) for run in runs)
                return Spelled(key, text, tuple(chain(*runs)), has_kept_space=True)
        usual = tuple(map(self._spellings.get, keys, symbols))
        if usual != symbols:
            text = between.join(usual)
        return Spelled(between.join(keys), text, tokenizer.cut_literal(text))
