"""What the decoder sees of a symbol, and which symbols around a place it looks at."""

import hashlib
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agdsl.analysis.learned_decoder.features import BASE, SHAPE, SYMBOLS
from agdsl.analysis.learned_decoder.scene import WINDOW

_TEXT, _SHAPE, _CORE, _HEAD, _TAIL, _MARK, _SIZE = range(7)

_OF_LETTERS = [
    *((_TEXT, -size, 0, SYMBOLS) for size in range(1, 5)),
    *((_TEXT, 0, size, SYMBOLS) for size in range(1, 5)),
    *((_TEXT, first, end, SYMBOLS) for first, end in ((-1, 1), (-2, 1), (-1, 2), (-2, -1), (1, 2))),
    (_SHAPE, -1, 1, SHAPE),
    (_SHAPE, -2, 2, SHAPE),
]
_OF_WORDS = [
    *((each, at, at + 1, SYMBOLS) for each in (_CORE, _HEAD, _TAIL) for at in (-1, 0, 1)),
    *((each, at, at + 1, SHAPE) for each in (_SHAPE, _MARK, _SIZE) for at in (-1, 0, 1)),
    (_TEXT, 0, 1, SYMBOLS),
    (_CORE, -1, 1, SYMBOLS),
    (_SHAPE, -1, 1, SHAPE),
    (_SHAPE, 0, 2, SHAPE),
]


class Text(NamedTuple):
    """The symbols of some items as the decoder sees them, and what is known there."""

    symbols: NDArray[np.int32]
    attributes: NDArray[np.int64]
    unseen: NDArray[np.int64] = np.zeros(0, np.int64)
    edges: NDArray[np.int8] = np.zeros(0, np.int8)
    settled: NDArray[np.bool_] = np.zeros(0, np.bool_)
    looks: NDArray[np.int8] = np.zeros(0, np.int8)


def windows(of_words: bool) -> NDArray[np.void]:
    chosen = _OF_WORDS if of_words else _OF_LETTERS
    return np.array([(*each, pow(BASE, each[2] - each[1], 2**64)) for each in chosen], WINDOW)


def attributes(symbols: Sequence[str]) -> NDArray[np.int64]:
    """[symbol, attribute], as hashes of text, so that they outlast a vocabulary's numbers."""
    return np.frombuffer(b"".join(map(_digests, symbols)), "<i8").astype(np.int64)


@lru_cache(maxsize=50_000)
def _digests(symbol: str) -> bytes:
    texts = (text.encode(errors="surrogatepass") for text in _described(symbol))
    return b"".join(hashlib.blake2b(text, digest_size=8).digest() for text in texts)


def _described(symbol: str) -> tuple[str, ...]:
    core = "".join(filter(str.isalnum, symbol.lower()))
    shape = "".join(kind for kind, _ in groupby(map(_kind, symbol)))
    mark = "" if symbol[-1:].isalnum() else symbol[-1:]
    return symbol, shape, core, core[:3], core[-3:], mark, f"{min(len(core), 6)}{core.isdigit()}"


def _kind(character: str) -> str:
    """A letter's case, or its script if it has none; 9 for a numeral; and a mark as itself."""
    if character.isnumeric():
        return "9" if character.isdecimal() else "N"
    if not character.isalpha():
        return character
    if character.isupper() or character.islower():
        return "A" if character.isupper() else "a"
    return unicodedata.name(character, "").partition(" ")[0]
