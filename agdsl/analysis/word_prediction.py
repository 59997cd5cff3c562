"""How well topics predict new documents, on the same words whichever of them the topics leave out.

A grammar's own probability will not do for this: it has no term for a word that was dropped, and
it pays for the length of what is left.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from agdsl.analysis.topics import Topics
from agdsl.corpus.ragged import offsets_of
from agdsl.corpus.sources.rows import Row
from agdsl.corpus.symbols.tokens import Tokenizer, normalise

_SMOOTHING = 0.1  # The mean of what is added to each word's count in each topic.
_LOG_BYTE = -math.log(257)  # A new word is spelled by drawing bytes of UTF-8, and then an end.


class WordPredictor:
    """A word's probability is its share of the training text, times what the topics make of it:

        P(word | earlier words) = share(word) * sum over k of proportion(k) * lift(k, word)

    The proportions follow the document's earlier words. A lift is the word's probability in a
    topic over that in all topics, and is 1 for a word that they leave out. So with one topic, it
    makes no difference which words those are.
    """

    def __init__(self, topics: Topics, tokenizer: Tokenizer, training: Iterable[Row]) -> None:
        self._tokenizer = tokenizer
        documents = Counter(tuple(self._words(row)) for row in training)
        uses = Counter(chain.from_iterable(documents.elements()))
        users = Counter(chain.from_iterable(map(set, documents)))
        # Like a model, it keeps no word that only one document has. Those stand for new words.
        shared = {word: uses[word] for word in sorted(uses) if users[word] > 1}
        total = uses.total() + 1
        self._log_shares = {word: math.log(count / total) for word, count in shared.items()}
        self._log_new = math.log(1 - sum(shared.values()) / total)

        keys = list(map(tokenizer.stop_key, topics.words))
        self._numbers = {word: number for number, word in enumerate(sorted(shared.keys() & keys))}
        counts = np.zeros((len(self._numbers), len(topics.names)))
        for key, column in zip(keys, topics.word_counts.T, strict=True):
            if key in self._numbers:
                counts[self._numbers[key]] += column + 1e-9  # A model rounds its counts.
        totals = np.array([shared[word] for word in self._numbers], np.float64)[:, None]
        # A use that the topics missed, such as a rare capitalised one, goes as the others do.
        counts *= totals / counts.sum(axis=1, keepdims=True)
        overall = totals / totals.sum()
        counts += _SMOOTHING * len(counts) * overall
        self._lifts = counts / counts.sum(axis=0) / overall  # [word, topic]
        sizes = topics.word_counts.sum(axis=1) + 1
        self._prior = sizes / sizes.sum()

    def log_probability(self, rows: Iterable[Row]) -> float:
        documents = list(map(self._words, rows))
        uses = Counter(chain.from_iterable(documents))
        shares = sum(count * self._log_share(word) for word, count in uses.items())
        numbers = self._numbers
        modelled = [[numbers[word] for word in words if word in numbers] for words in documents]
        return shares + self._log_lift(modelled)

    def _words(self, row: Row) -> list[str]:
        spelled = self._tokenizer.spell(row) if isinstance(row, str) else map(normalise, row)
        return [self._tokenizer.stop_key(word) for word in spelled if any(map(str.isalnum, word))]

    def _log_share(self, word: str) -> float:
        if word in self._log_shares:
            return self._log_shares[word]
        return self._log_new + _LOG_BYTE * (1 + len(word.encode(errors="replace")))

    def _log_lift(self, documents: Sequence[Sequence[int]]) -> float:
        """All documents take a step at once, so the longest come first."""
        documents = sorted(documents, key=len, reverse=True)
        lengths = np.array(list(map(len, documents)), np.int64)
        words, starts = np.fromiter(chain.from_iterable(documents), np.intp), offsets_of(lengths)
        counts: NDArray[np.float64] = np.tile(self._prior, (len(documents), 1))
        total = 0.0
        for step in range(lengths.max(initial=0)):
            going = np.count_nonzero(lengths > step)
            joint = counts[:going] / (1 + step) * self._lifts[words[starts[:going] + step]]
            lifts = joint.sum(axis=1, keepdims=True)
            counts[:going] += joint / lifts
            total += float(np.log(lifts).sum())
        return total
