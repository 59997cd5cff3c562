"""Function words that a stop list lacks, found by how the documents use them.

Being in most documents is not enough, since the subject of a corpus is too. A function word is also
short, has no capital, is no part of a set phrase, and is used whatever a document is about.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

import regex

from agdsl.corpus.sources.rows import Row
from agdsl.corpus.symbols.tokens import Tokenizer, normalise

_MOST_PASSAGES, _PASSAGE_CHARACTERS = 500, 1500
_FEWEST_PASSAGES = 10  # In fewer, any word may be in most.
_MOST_COMMON = 0.75  # Of the words that the list leaves.
_MOST_EMPTIED = 0.2  # Of the passages.
_THIN_LIST = 0.2  # It covers less of the text. A whole list covers a quarter to a half.
_TINY, _SHORT = 2, 3  # Letters.
_FREQUENT_PASSAGES, _FREQUENT_SHARE = 4, 0.003
_LEAST_SUBJECT = 0.1  # Of the text.
_FEWEST_EXPECTED, _SHUNNING = 5, 0.1  # Uses within a subject, and the share of them that is found.

_IS_WORD = regex.compile(r"\p{L}[\p{L}\p{M}'’]*").fullmatch
_SYLLABLES = regex.compile(r"[\p{Han}\p{Hangul}\p{Hiragana}\p{Katakana}]").findall


def function_words(
    rows: Sequence[Row], tokenizer: Tokenizer, listed: frozenset[str]
) -> frozenset[str]:
    """Those that are not `listed`, in the form of `Tokenizer.stop_key`."""
    sample = _Sample(_passages(rows), tokenizer, listed)
    common = {word for word in sample.uses if sample.is_in_most(word)}
    if len(sample) < _FEWEST_PASSAGES:
        common = set()
    found = {word for word in common if _length(word) <= _TINY}
    is_thin = sample.listed_share < _THIN_LIST
    # No word is in most one-line documents, and the tiniest are seldom about anything. But a whole
    # list leaves only those that are, and English headlines have such words as "ai" and "tv".
    if is_thin:
        tiny = {word for word in sample.uses if _is_tiny(word) and sample.is_frequent(word)}
        may_be_english = tokenizer.language in (None, "en")
        found |= {word for word in tiny if not (may_be_english and word.isascii())}
    found -= {word for word in found if sample.is_capitalised(word)}
    # A word such as "oil" is the documents' subject if the list is whole, if the vocabulary is so
    # small that the common words are the text, or if it is bare keywords, with no tiny words.
    if is_thin and sum(sample.uses[word] for word in common) <= _MOST_COMMON * sample.uses.total():
        short = {word for word in common if _length(word) <= _SHORT}
        if found or any(map(_SYLLABLES, short)):
            found |= {word for word in short if not sample.is_capitalised(word)}
    found -= sample.in_set_phrases(found) | sample.shunning_a_subject(found)
    return frozenset(found if sample.share_with_only(found) <= _MOST_EMPTIED else ())


def _length(word: str) -> int:
    """In letters, of which a syllable's sign is worth three."""
    return len(word) + 2 * len(_SYLLABLES(word))


def _is_tiny(word: str) -> bool:
    return len(word) <= _TINY and word.islower()  # In an alphabet, which writes its vowels.


def _passages(rows: Sequence[Row]) -> list[str]:
    """Some documents. Long ones are cut up, since most of a language's words are in most books."""
    draw = random.Random(0)  # A fixed step could keep to one subject, where they take turns.
    passages = []
    for row in draw.sample(rows, min(len(rows), _MOST_PASSAGES)):
        text = row if isinstance(row, str) else " ".join(row)
        count = max(1, len(text) // _PASSAGE_CHARACTERS)
        for number in draw.sample(range(count), min(count, max(1, _MOST_PASSAGES // len(rows)))):
            start, end = len(text) * number // count, len(text) * (number + 1) // count
            passages.append(text[start:end])
    return passages


class _Sample:
    """How some passages use the words that are not listed."""

    def __init__(self, passages: list[str], tokenizer: Tokenizer, listed: frozenset[str]) -> None:
        self.uses, self._capitals, self._tokens = Counter[str](), Counter[str](), 0
        self._passages: list[Counter[str]] = []
        self._pairs = Counter[tuple[str, str]]()
        stops = 0
        for passage in passages:
            spelled = list(map(str.strip, tokenizer.plain_pieces(normalise(passage))))
            keys = list(map(tokenizer.stop_key, spelled))
            words = [key if key not in listed and _IS_WORD(key) else "" for key in keys]
            if counts := Counter(filter(None, words)):
                self._passages.append(counts)
                self.uses.update(counts)
            self._tokens += len(spelled)
            stops += sum(map(listed.__contains__, keys))
            self._pairs.update(filter(all, pairwise(words)))
            self._capitals.update(w for w, s in zip(words, spelled, strict=True) if s[:1].isupper())
        self._places: dict[str, list[int]] = defaultdict(list)
        for number, counts in enumerate(self._passages):
            for word in counts:
                self._places[word].append(number)
        self._sizes = [counts.total() for counts in self._passages]
        self.listed_share = stops / max(1, stops + self.uses.total())

    def __len__(self) -> int:
        return len(self._passages)

    def is_in_most(self, word: str) -> bool:
        return 2 * len(self._places[word]) > len(self)

    def is_frequent(self, word: str) -> bool:
        is_spread = len(self._places[word]) >= _FREQUENT_PASSAGES
        return is_spread and self.uses[word] >= _FREQUENT_SHARE * self._tokens

    def is_capitalised(self, word: str) -> bool:
        return 2 * self._capitals[word] > self.uses[word]

    def share_with_only(self, words: set[str]) -> float:
        return sum(counts.keys() <= words for counts in self._passages) / max(1, len(self))

    def in_set_phrases(self, words: set[str]) -> set[str]:
        """Those of the words that mostly stand beside one other word, as in "olive oil"."""
        return {
            word
            for pair, count in self._pairs.items()
            for word, neighbour in (pair, pair[::-1])
            if word in words and neighbour not in words and 2 * count > self.uses[word]
        }

    def shunning_a_subject(self, words: set[str]) -> set[str]:
        """Those of the words that the passages with some other word all but lack."""
        total, shunning = self.uses.total(), set()
        for subject in self._places.keys() - words:
            places = self._places[subject]
            share = sum(self._sizes[place] for place in places) / total
            if share < _LEAST_SUBJECT:
                continue
            for word in words:
                expected = share * self.uses[word]
                found = sum(self._passages[place][word] for place in places)
                if expected >= _FEWEST_EXPECTED and found < _SHUNNING * expected:
                    shunning.add(word)
        return shunning
