"""Reading the data: a whole corpus to train on, or chunks for a trained model."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agdsl.corpus.account import TooLittleLeft, refuse_unsegmented, require_most_kept
from agdsl.corpus.appending import appended
from agdsl.corpus.building import CutBlock, corpus_of, cut_block, plain_corpus, without_tags
from agdsl.corpus.corpus import Corpus
from agdsl.corpus.known.constraints import KnownAnalysis, hold_items, known_analyses
from agdsl.corpus.known.file import AnnotatedRows, annotated, row_texts
from agdsl.corpus.known.levels import Levels
from agdsl.corpus.settings import ReadOptions
from agdsl.corpus.sources.rows import Row, Source, merged, row_blocks, source_name
from agdsl.corpus.sources.tagged import are_phones, is_tagged
from agdsl.corpus.symbols.cutting import Cutter, cutter_for
from agdsl.corpus.symbols.pieces import cut_rows, joined
from agdsl.corpus.symbols.stop_words import stop_words_for, with_language
from agdsl.corpus.symbols.vocabulary import (
    Codes,
    Vocabulary,
    count_dropped,
    in_order_of_use,
    with_inner_stop_words,
    without_rare,
)
from agdsl.errors import OptionError
from agdsl.text import read_lines

__all__ = ["ReadOptions", "Reader", "read_corpus"]

_SAMPLE_ROWS = 2000


class Reader:
    """Reads new data in the symbols of a trained model. Threads may share one."""

    def __init__(
        self, options: ReadOptions, vocabulary: tuple[str, ...], stop_words: frozenset[str]
    ) -> None:
        self.options, self.vocabulary = options.for_new_data(), vocabulary
        self.stop_words = stop_words
        self._vocabulary = Vocabulary(vocabulary, self.options, stop_words, options.min_count <= 1)
        self._cutter = _cutter(self.options)

    def __reduce__(self) -> tuple[Any, ...]:
        return Reader, (self.options, self.vocabulary, self.stop_words)

    def chunks(self, source: Source, **given: Any) -> Iterator[Corpus]:
        """The data, some rows at a time; `given` are reading options, where None is no choice.

        A symbol that the vocabulary lacks is in the chunk's `unseen`, or under a least count is
        dropped as a rare one was. Documents count from 0 in each chunk, and data with groups is
        one chunk, since any row may belong to any group. Chunks share arrays: change none.
        """
        options, cutter, vocabulary = self.options, self._cutter, self._vocabulary
        if given and any(value is not None for value in given.values()):
            options = options.for_new_data(**given)
            _require_same_symbols(options, self.options)
            cutter = _cutter(options)
        name, blocks, first = source_name(source), row_blocks(source, options), 0
        for block in [merged(blocks)] if options.group else blocks:
            codes = Codes(vocabulary)
            cut = cut_block(name, without_tags(block, options), options, cutter, codes)
            chunk = None if vocabulary.drops else plain_corpus(cut, self.vocabulary, first)
            if chunk is None:
                if not first:
                    refuse_unsegmented(name, cut.pieces.text, options)
                chunk, _ = corpus_of(cut, _placed(cut.pieces.codes, cut), self.vocabulary)
                chunk.rows.first = first
            chunk.stop_words, chunk.unseen = self.stop_words, tuple(codes.unseen)
            yield chunk
            first += len(block.rows)


def read_corpus(
    source: Source,
    options: ReadOptions,
    earlier: Corpus | None = None,
    lenient: bool = False,
    tokens_given: bool = True,
    gold: str | None = None,
    takes_labels: bool = False,
    levels: Levels = Levels(),  # noqa: B008
    stop_words: frozenset[str] | None = None,
) -> Corpus:
    """All the data. An `earlier` corpus's vocabulary and items come first, but not its rows.

    If `lenient`, a least count that would leave next to nothing is not applied. Unless
    `tokens_given`, lines of phones between spaces are read as such. If the data is the `gold`
    file's text, its spaces are the answers, and `keep_spaces_at` is unset. `takes_labels` says
    that the grammar has its labels from the known analyses. `stop_words` are an earlier model's.
    """
    if earlier:
        options = cut_as(earlier.options, options)
    if options.known:
        source = annotated(source, options, takes_labels, levels)
    name, block = source_name(source), merged(row_blocks(source, options))
    options = options if earlier else with_language(options, block.rows)
    if earlier and options.stop_words == earlier.options.stop_words:
        stop_words = earlier.stop_words
    elif stop_words is None:
        stop_words = stop_words_for(options, block.rows)
    sample = [row for row in block.rows[:_SAMPLE_ROWS] if isinstance(row, str)]
    if not tokens_given and not earlier and _are_phones(sample, options):
        options = replace(options, tokens="phones")
    block = without_tags(block, options)
    if gold and options.keep_spaces_at and is_gold(sample, gold, options):
        options = replace(options, keep_spaces_at=None)
    known: list[KnownAnalysis] = []
    note = ""
    if isinstance(source, AnnotatedRows):
        texts, may_refine = row_texts(block, options), takes_labels and not earlier
        known, options, note = known_analyses(
            source.known.analyses, options, texts, may_refine, levels
        )

    vocabulary = Vocabulary(earlier.vocabulary if earlier else ("",), options, stop_words, True)
    codes, cutter = Codes(vocabulary), _cutter(options)
    cut = cut_block(name, block, options, cutter, codes)
    refuse_unsegmented(name, cut.pieces.text, options)
    if known:
        rows: list[Row] = [analysis.tokens for analysis in known]
        cut.pieces = joined([cut.pieces, cut_rows(rows, cutter, codes, keep_spaces=False)])
    try:
        corpus = _training_corpus(cut, codes, vocabulary, known, earlier, options.min_count)
    except TooLittleLeft:
        if not lenient or earlier:
            raise
        cut.options = replace(options, min_count=1)
        corpus = _training_corpus(cut, codes, vocabulary, known, earlier, 1)
    return replace(appended(earlier, corpus) if earlier else corpus, known_note=note)


def _cutter(options: ReadOptions) -> Cutter:
    return cutter_for(options.tokenizer, options.keep_spaces, options.keep_spaces_at)


def cut_as(trained: ReadOptions, options: ReadOptions) -> ReadOptions:
    """A model's vocabulary is in its own pattern's symbols, whatever the grammar says today."""
    letters = options.letters or trained.letters
    options = replace(options, token_pattern=trained.token_pattern, letters=letters)
    rules = options.rules if options.rules.spellings else trained.rules
    options = replace(options, row_case=trained.row_case, rules=rules)
    _require_same_symbols(options, trained)
    return options


def _require_same_symbols(options: ReadOptions, trained: ReadOptions) -> None:
    if options.tokenizer != trained.tokenizer:
        raise OptionError(
            "new data must be cut into symbols as the model's was: input"
            f" {trained.input}, tokens {trained.tokens}, lowercase"
            f" {'on' if trained.lowercase else 'off'}"
            + ", and the same --letters" * (options.letters != trained.letters)
            + f", and language {trained.language or 'unset'}"
            * (options.language != trained.language)
        )


def _are_phones(rows: Sequence[str], options: ReadOptions) -> bool:
    if options.input != "lines" or options.token_pattern or options.letters:
        return False
    # Under `words` only tags say so, since `_` may be wanted between the symbols.
    tagged = options.tokenizer.of_words and any(map(is_tagged, rows))
    return (tagged or options.tokens == "chars") and are_phones(rows)


def is_gold(rows: Sequence[str], gold: str, options: ReadOptions) -> bool:
    """Whether the rows have spaces, and every one is spaced just as a line of the gold is."""
    spaced = {tuple(row.split()) for row in rows} - {()}
    if not (os.path.isfile(gold) and any(len(words) > 1 for words in spaced)):
        return False
    return spaced <= {tuple(line.split()) for line in read_lines(gold, options.encoding)}


def _placed(codes: NDArray[np.int32], cut: CutBlock) -> NDArray[np.int32]:
    longest = cut.options.inner_stop_words
    return with_inner_stop_words(codes, cut.pieces.offsets, longest) if longest else codes


def _training_corpus(
    cut: CutBlock,
    lookup: Codes,
    vocabulary: Vocabulary,
    known: list[KnownAnalysis],
    earlier: Corpus | None,
    min_count: int,
) -> Corpus:
    """The last pieces are those of the `known` analyses."""
    pieces, old = cut.pieces, len(vocabulary.symbols)
    codes, (owners, held) = pieces.codes, _owners(cut, len(known))
    if min_count > 1:
        counted = np.repeat(owners == np.arange(len(owners)), np.diff(pieces.offsets))
        codes = without_rare(codes, counted, old, min_count, vocabulary.tokenizer.documents)
    codes = _placed(codes, cut)
    corpus, piece_items = corpus_of(cut, codes, (), owners, earlier)
    items = corpus.items
    items.symbols, added = in_order_of_use(pieces.codes, items.symbols, old, list(lookup.unseen))
    corpus.vocabulary, corpus.stop_words = vocabulary.symbols + added, vocabulary.stop_words
    corpus.dropped = count_dropped(codes[: len(corpus.rows.starts)])
    require_most_kept(corpus)
    corpus = corpus.with_users(cut.block.keys)
    if not known:
        return corpus
    kept = np.split(codes >= 0, pieces.offsets[-len(known) - 1 : -1])[1:]
    held_items = [[item for item in piece_items[found].tolist() if item >= 0] for found in held]
    return hold_items(corpus, known, kept, held_items)


def _owners(cut: CutBlock, known_count: int) -> tuple[NDArray[np.int64], list[list[int]]]:
    """The piece whose item each piece shares, and the pieces that each known analysis holds."""
    pieces = cut.pieces
    owners = np.arange(len(pieces.offsets) - 1)
    if not cut.options.distinct and not known_count:
        return owners, []

    def parts(array: NDArray[Any]) -> list[bytes]:
        data = array.tobytes()
        return [data[a:b] for a, b in pairwise((pieces.offsets * array.itemsize).tolist())]

    keys = parts(pieces.codes)
    data_count = len(keys) - known_count
    if cut.options.distinct:
        alike: Sequence[object] = keys[:data_count]
        if cut.groups:
            alike = list(zip(alike, cut.groups, strict=True))
        if len(pieces.after_spaces):
            spaces = np.bincount(pieces.after_spaces, minlength=len(pieces.codes)) > 0
            alike = list(zip(alike, parts(spaces), strict=False))
        first: dict[object, int] = {}
        owners[:data_count] = list(map(first.setdefault, alike, range(data_count)))
    matches: dict[bytes, list[int]] = {key: [] for key in keys[data_count:]}
    for piece, key in enumerate(keys if known_count else ()):
        found = matches.get(key)
        if found and piece >= data_count:
            owners[piece] = found[0]
        elif found is not None and owners[piece] == piece:
            found.append(piece)
    return owners, [matches[key] for key in keys[data_count:]]
