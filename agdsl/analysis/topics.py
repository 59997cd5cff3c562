"""Topic tables, for a grammar whose outputs are a family over documents."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import NONE, BinarizedGrammar
from agdsl.compiler.back.literals import packed_rows
from agdsl.compiler.front.expanded import ExpandedGrammar
from agdsl.corpus.corpus import Corpus
from agdsl.corpus.items import GAP
from agdsl.corpus.ragged import ranges
from agdsl.errors import OptionError
from agdsl.render.tables import Table

TABLE_TERMS = 100  # The words, and the phrases, that topics.tsv lists for each topic.
RELEVANCE = 0.6
_BLOCK_SPANS = 500_000


@dataclass(frozen=True, eq=False, repr=False)
class Topics:
    """Counts are means over the kept samples of all chains, whose topics are aligned first."""

    names: list[str]
    words: list[str]
    word_counts: NDArray[np.float64]  # [topic, word], whether alone or in a phrase.
    phrases: list[str]  # Those that a sample holds more than once, on average.
    phrase_counts: NDArray[np.float64]  # [topic, phrase]
    document_counts: NDArray[np.float64]  # [row of the data, topic], in words.

    def __repr__(self) -> str:
        return (
            f"<{len(self.names):,} topics of {len(self.document_counts):,} documents:"
            f" {len(self.words):,} words, {len(self.phrases):,} phrases>"
        )

    @property
    def word_probabilities(self) -> NDArray[np.float64]:
        """[topic, word]: the word's share of the topic."""
        return _shares(self.word_counts)

    @property
    def proportions(self) -> NDArray[np.float64]:
        """[row of the data, topic]: the topic's share of the document's words."""
        return _shares(self.document_counts)

    def top_words(self, count: int = 10, relevance: float = RELEVANCE) -> list[list[str]]:
        """Each topic's most relevant words. A relevance of 1 gives the commonest."""
        return [[self.words[n] for n in top] for top in _tops(self.word_counts, count, relevance)]

    def top_phrases(self, count: int = 10, relevance: float = RELEVANCE) -> list[list[str]]:
        tops = _tops(self.phrase_counts, count, relevance)
        return [[self.phrases[n] for n in top] for top in tops]

    def table(self, count: int = TABLE_TERMS) -> Table:
        """Each topic's top words and phrases. A probability is per word of the topic."""
        kinds = ("word", self.words, self.word_counts), ("phrase", self.phrases, self.phrase_counts)
        sizes = self.word_counts.sum(axis=1)
        tops = {kind: _tops(counts, count, RELEVANCE) for kind, _, counts in kinds}
        rows = [
            (name, kind, rank, terms[n], counts[topic, n], counts[topic, n] / sizes[topic])
            for topic, name in enumerate(self.names)
            for kind, terms, counts in kinds
            for rank, n in enumerate(tops[kind][topic], start=1)
        ]
        return Table(
            {
                "topic": [row[0] for row in rows],
                "kind": [row[1] for row in rows],
                "rank": np.array([row[2] for row in rows], np.int64),
                "term": [row[3] for row in rows],
                "count": np.round([row[4] for row in rows], 2),
                "probability": np.round([row[5] for row in rows], 8),
            }
        )


@dataclass(frozen=True, eq=False)
class TopicFamily:
    """The output family that is read as topics."""

    names: list[str]
    topic_of: NDArray[np.int64]  # Per symbol of the grammar; NONE if it is no member.

    def count(self, corpus: Corpus, chains: Iterable[NDArray[np.void]], samples: int) -> Topics:
        """The tables, from aligned span counts that sum to `samples` samples."""
        texts = corpus.tokenizer.shown(corpus.vocabulary)
        is_word = corpus.are_words(np.arange(len(texts)))
        size, items = len(self.names), corpus.items
        word_counts, item_counts = np.zeros((size, len(texts))), np.zeros((len(items), size))
        longer, counted = [], is_word[items.symbols]
        for spans in self._blocks(chains):
            places, topics, counts, owners = _covered(corpus, spans, counted)
            np.add.at(word_counts, (topics, items.symbols[places]), counts)
            np.add.at(item_counts, (owners, topics), counts)
            longer.append(spans[spans["end"] - spans["start"] > 1])
        phrases, phrase_counts = _count_phrases(corpus, longer, size, samples)
        joiner = corpus.tokenizer.joiner
        return Topics(
            names=self.names,
            words=[texts[symbol] for symbol in np.flatnonzero(is_word).tolist()],
            word_counts=word_counts[:, is_word] / samples,
            phrases=[joiner.join(texts[symbol] for symbol in phrase) for phrase in phrases],
            phrase_counts=phrase_counts / samples,
            document_counts=_by_row(corpus, item_counts) / samples,
        )

    def document_counts(
        self, corpus: Corpus, chains: Iterable[NDArray[np.void]]
    ) -> NDArray[np.float64]:
        """[row, topic]: words, summed over the samples."""
        counted = corpus.are_words(corpus.items.symbols)
        item_counts = np.zeros((len(corpus.items), len(self.names)))
        for spans in self._blocks(chains):
            _, topics, counts, owners = _covered(corpus, spans, counted)
            np.add.at(item_counts, (owners, topics), counts)
        return _by_row(corpus, item_counts)

    def place_counts(
        self, corpus: Corpus, chains: Iterable[NDArray[np.void]], places: NDArray[np.intp]
    ) -> NDArray[np.float64]:
        """[one of these places in the text, topic], summed over the samples."""
        rows = np.full(len(corpus.items.symbols), NONE)
        rows[places] = np.arange(len(places))
        found = np.zeros((len(places) + 1, len(self.names)))  # The last row takes other places.
        for spans in self._blocks(chains):
            spans = spans[rows[spans["start"]] != NONE]
            covered, topics, counts, _ = _covered(corpus, spans, rows != NONE)
            np.add.at(found, (rows[covered], topics), counts)
        return found[:-1]

    def document_table(self, corpus: Corpus, counts: NDArray[np.float64]) -> Table:
        """A row for each row of the data. One with no words has no main topic."""
        rows, mains = corpus.rows, np.array([*self.names, ""], object)
        numbers = rows.first + 1 + np.arange(len(rows))
        return Table(
            {
                "document": list(rows.ids or rows.names) or numbers,
                "topic": mains[np.where(counts.any(axis=1), counts.argmax(axis=1), NONE)],
                **dict(zip(self.names, np.round(_shares(counts), 8).T, strict=True)),
            }
        )

    def _blocks(self, chains: Iterable[NDArray[np.void]]) -> Iterator[NDArray[np.void]]:
        """The family's spans, with topic numbers for symbols."""
        for spans in chains:
            for first in range(0, len(spans), _BLOCK_SPANS):
                block = spans[first : first + _BLOCK_SPANS].copy()
                block["symbol"] = self.topic_of[block["symbol"]]
                yield block[block["symbol"] != NONE]


def require_topics(family: TopicFamily | None, grammar: ExpandedGrammar) -> TopicFamily:
    if family is None:
        raise OptionError(
            f"{grammar.name} has no topics: its outputs are not a family over documents"
        )
    return family


def find_topic_family(
    grammar: ExpandedGrammar, binarized: BinarizedGrammar, input: str
) -> TopicFamily | None:
    """The first output family with one index, if the data are documents or `[doc]` is used."""
    if input != "documents" and not binarized.symbol_per_document.any():
        return None
    by_name = {each.name: each for each in grammar.nonterminals}
    members = [by_name[name] for name in grammar.outputs if len(by_name[name].indexes) == 1]
    if not members:
        return None
    names = [each.name for each in members if each.family == members[0].family]
    numbers = {name: number for number, name in enumerate(names)}
    return TopicFamily(names, np.array([numbers.get(s, NONE) for s in binarized.symbol_names]))


def _shares(counts: NDArray[np.float64]) -> NDArray[np.float64]:
    """Rows that sum to 1. An empty row is shared evenly."""
    counts = counts + ~counts.any(axis=1, keepdims=True)
    return counts / counts.sum(axis=1, keepdims=True)


def _covered(
    corpus: Corpus, spans: NDArray[np.void], counted: NDArray[np.bool_]
) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.float64], NDArray[np.intp]]:
    """For each symbol under each span: its place, topic, count (0 unless `counted`) and item."""
    lengths, items = spans["end"] - spans["start"], corpus.items
    places = ranges(spans["start"], lengths)
    counts = np.repeat(spans["count"].astype(np.float64), lengths) * counted[places]
    owners = np.searchsorted(items.offsets, places, "right") - 1
    return places, np.repeat(spans["symbol"], lengths), counts, owners


def _by_row(corpus: Corpus, item_counts: NDArray[np.float64]) -> NDArray[np.float64]:
    rows = corpus.rows
    counts = np.zeros((len(rows), item_counts.shape[1]))
    owners = np.repeat(np.arange(len(rows)), np.diff(rows.item_offsets))
    np.add.at(counts, owners, item_counts[rows.items])
    return counts


def _count_phrases(
    corpus: Corpus, blocks: Sequence[NDArray[np.void]], topics: int, samples: int
) -> tuple[list[list[int]], NDArray[np.float64]]:
    """The yields that are seen more than `samples` times, and their counts in each topic."""
    phrases: list[list[int]] = []
    tables = [np.zeros((topics, 0))]
    lengths = [block["end"] - block["start"] for block in blocks]
    for length in sorted({n for each in lengths for n in np.unique(each).tolist()}):
        spans = np.concatenate([b[n == length] for b, n in zip(blocks, lengths, strict=True)])
        starts, start_of = np.unique(spans["start"], return_inverse=True)
        runs = corpus.items.symbols[starts[:, None] + np.arange(length)]
        _, example, run_of = np.unique(packed_rows(runs), return_index=True, return_inverse=True)
        runs, yields = runs[example], run_of[start_of]
        wanted = (np.bincount(yields, spans["count"]) > samples) & (runs != GAP).all(axis=1)
        spans, columns = spans[wanted[yields]], (np.cumsum(wanted) - 1)[yields[wanted[yields]]]
        tables.append(np.zeros((topics, wanted.sum())))
        np.add.at(tables[-1], (spans["symbol"], columns), spans["count"].astype(np.float64))
        phrases += runs[wanted].tolist()
    return phrases, np.hstack(tables)


def _tops(counts: NDArray[np.float64], count: int, relevance: float) -> list[list[int]]:
    """Each topic's terms, by count^relevance x (its share of the term's uses)^(1 - relevance).

    That is the order of Sievert and Shirley (2014). What only stray samples hold is left out.
    """
    scales, tops = counts.sum(axis=0).clip(0.5) ** (relevance - 1), []
    for row in counts:
        present = np.flatnonzero(row >= 0.5)
        tops.append(present[np.argsort(-(row * scales)[present], kind="stable")[:count]].tolist())
    return tops
