"""Text as an array of code points, and changes to it that remember where each character was."""

import codecs
import unicodedata
from functools import lru_cache
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray

CODE_POINTS = 0x110000
NEWLINE = ord("\n")

_encode, _decode = codecs.utf_32_le_encode, codecs.utf_32_le_decode
_POINT = np.dtype("<u4")
_CLUSTERS = regex.compile(r"\X").findall
_LONGEST_CLUSTER = 32  # A longer one has no place inside it.


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(_encode(text, "surrogatepass")[0], _POINT)


def text_of(points: NDArray[Any]) -> str:
    return _decode(points.astype(_POINT, copy=False).data, "surrogatepass")[0]


def line_starts(text: str) -> NDArray[np.int64]:
    """Where each line starts, and where one more would."""
    return np.concatenate([[0], (code_points(text) == NEWLINE).nonzero()[0] + 1, [len(text) + 1]])


def composed(text: str) -> tuple[str, NDArray[np.int64]]:
    """A text in NFC, and where each of its characters was."""
    parts, start = [], 0
    places: list[int] = []
    for line in text.splitlines(keepends=True):
        if unicodedata.is_normalized("NFC", line):
            parts.append(line)
            places += range(start, start + len(line))
            start += len(line)
            continue
        for cluster in _CLUSTERS(line):
            normal, inside = _composed_cluster(cluster)
            parts.append(normal)
            places += [start + place for place in inside]
            start += len(cluster)
    return "".join(parts), np.array(places, np.int64)


@lru_cache(maxsize=1 << 14)
def _composed_cluster(cluster: str) -> tuple[str, list[int]]:
    normal = unicodedata.normalize("NFC", cluster)
    places = [0] * len(normal)
    for place in range(1, len(cluster) if len(cluster) <= _LONGEST_CLUSTER else 0):
        head, tail = (unicodedata.normalize("NFC", p) for p in (cluster[:place], cluster[place:]))
        if head + tail == normal:
            places[len(head) :] = [place] * len(tail)
    return normal, places
