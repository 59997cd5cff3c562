"""Finding where a dictionary's entries stand in items."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import NONE
from agdsl.compiler.back.indexed import record
from agdsl.corpus.corpus import Corpus
from agdsl.corpus.dictionary_rules import match_key
from agdsl.corpus.items import UNCROSSED, Items
from agdsl.corpus.ragged import offsets_of
from agdsl.corpus.symbols.characters import code_points
from agdsl.corpus.symbols.tokens import Tokenizer
from agdsl.engine.runtime.kernel import kernel
from agdsl.engine.runtime.structs import Array, Int, Nested, Struct
from agdsl.engine.state.building import spelling_trie
from agdsl.engine.state.trie import ROOT, Trie, find_node

MATCH = record("start end entry")
_NOTHING, _SPACE, _BARRIER = range(3)  # What stands before a symbol.
Keys = tuple[NDArray[np.int32], NDArray[np.int64]]  # Code points end to end, and their lengths.


class _Search(Struct):
    trie = Nested(Trie)
    points = Array(np.int32)  # Each terminal's key, with a space before it.
    offsets = Array(np.int64)
    symbols = Array(np.int32)
    gaps = Array(np.int8)
    matches = Array(MATCH)
    count = Int()


@kernel
def _list_matches(search: _Search) -> None:
    """They are all counted, though they may not all fit."""
    trie, size = search.trie, len(search.symbols)
    search.count = 0
    for start in range(size):
        node = ROOT
        for place in range(start, size):
            gap = search.gaps[place] if place > start else _NOTHING
            if gap == _BARRIER:
                break
            symbol = search.symbols[place]
            first = search.offsets[symbol] + (gap == _NOTHING)
            node = find_node(trie, node, search.points, first, search.offsets[symbol + 1], False)
            if node == NONE:
                break
            if trie.slots[node].value != NONE:
                if search.count < len(search.matches):
                    match = search.matches[search.count]
                    match.start, match.end, match.entry = start, place + 1, trie.slots[node].value
                search.count += 1


class Matcher:
    """Entries are distinct keys, as DictionaryRules have them. Threads may share one."""

    def __init__(self, entries: Sequence[str], tokenizer: Tokenizer) -> None:
        points, lengths = _spelled(entries)
        self._trie, self._tokenizer = spelling_trie(points, offsets_of(lengths))[0], tokenizer
        self._known: tuple[Sequence[str], Keys] = (), _spelled(())

    def in_corpus(self, corpus: Corpus) -> NDArray[np.void]:
        return self.in_items(corpus.items, corpus.vocabulary, corpus.unseen)

    def in_items(
        self, items: Items, vocabulary: Sequence[str], unseen: Sequence[str] = ()
    ) -> NDArray[np.void]:
        """Every MATCH, by its start and then its end."""
        if (known := self._known)[0] is not vocabulary:
            known = self._known = vocabulary, self._keys(vocabulary)
        (points, lengths), (more_points, more_lengths) = known[1], self._keys(unseen)
        points, lengths = np.append(points, more_points), np.append(lengths, more_lengths)
        search = _Search(trie=self._trie, points=points, offsets=offsets_of(lengths))
        search.symbols, search.gaps = items.symbols, self._gaps(items)
        search.reserve("matches", len(items.symbols))
        _list_matches(search)
        if search.count > len(search.matches):
            search.reserve("matches", search.count)
            _list_matches(search)
        return search.matches[: search.count]

    def _keys(self, symbols: Sequence[str]) -> Keys:
        """No entry holds the gap's."""
        tokenizer = self._tokenizer
        return _spelled([" " + (match_key(s, tokenizer) or "\n") for s in tokenizer.shown(symbols)])

    def _gaps(self, items: Items) -> NDArray[np.int8]:
        """Between words, an edge that no span may cross is where something was dropped."""
        spaced = self._tokenizer.spaced
        gaps = np.full(len(items.symbols) + 1, _SPACE if spaced else _NOTHING, np.int8)
        if items.known is not None:
            gaps[:-1][items.known.edges == UNCROSSED] = _BARRIER if spaced else _SPACE
        gaps[items.offsets] = _BARRIER
        return gaps


def _spelled(texts: Sequence[str]) -> Keys:
    return code_points("".join(texts)).astype(np.int32), np.fromiter(map(len, texts), np.int64)
