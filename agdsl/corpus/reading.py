"""Reading the data: a whole corpus to train on, or a stream for a trained model."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agdsl.corpus.corpus import Corpus, Rows, make_items
from agdsl.corpus.items import GAP, UNCROSSED
from agdsl.corpus.known import KnownAnalysis, hold_items, read_known
from agdsl.corpus.pieces import Pieces, numbering, numbers_of
from agdsl.corpus.ragged import first_of_parts, offsets_of, part_sums, ranges
from agdsl.corpus.settings import ReadOptions
from agdsl.corpus.sources import Source, row_blocks, source_name
from agdsl.corpus.vocabulary import choose_symbols, read_stop_words
from agdsl.errors import DataError, OptionError

__all__ = ["ReadOptions", "Reader", "read_corpus"]


def read_corpus(
    source: Source, options: ReadOptions, earlier: Corpus | None = None, lenient: bool = False
) -> Corpus:
    """All the data. An `earlier` corpus's vocabulary and items come first, but not its rows.

    If `lenient`, a least count that would leave nothing is not applied.
    """
    stop_words = _stop_words(options, earlier)
    pieces, rows = Pieces(source_name(source), options), []
    for block in row_blocks(source, options):
        pieces.add_rows(block)
        rows += block.rows if options.known else ()
    known = read_known(options.known, options, rows) if options.known else []
    pieces.add_pieces([analysis.tokens for analysis in known])
    pieces.close()
    numbers = {symbol: n for n, symbol in enumerate(earlier.vocabulary if earlier else [""])}
    corpus = _build(pieces, known, stop_words, earlier, numbers, training=True)
    if lenient and not earlier and not len(corpus.rows.items):
        pieces.options = replace(options, min_count=1)
        corpus = _build(pieces, known, stop_words, earlier, numbers, training=True)
    if not len(corpus.rows.items):
        cause = "it is empty"
        if len(corpus.rows.tokens):
            cause = "it has no words, or all are stop words or rarer than --min-count"
        raise DataError(f"{corpus.name}: there is nothing to analyse: {cause}")
    return _appended(earlier, corpus) if earlier else corpus


class Reader:
    """Reads new data in the symbols of a trained model. Threads may share one."""

    def __init__(
        self, options: ReadOptions, vocabulary: tuple[str, ...], stop_words: frozenset[str]
    ) -> None:
        self.options, self.vocabulary = options.for_new_data(), vocabulary
        self.stop_words = stop_words
        self._numbers = {symbol: number for number, symbol in enumerate(vocabulary)}

    def chunks(self, source: Source, **given: Any) -> Iterator[Corpus]:
        """The data, some rows at a time; `given` are reading options, where None is no choice.

        A symbol that the vocabulary lacks is in the chunk's `unseen`, or under a least count is
        dropped as a rare one was. Documents count from 0 in each chunk, and data with groups is
        one chunk, since any row may belong to any group.
        """
        options = self.options.for_new_data(**given) if given else self.options
        _require_same_symbols(options, self.options)
        blocks = row_blocks(source, options)
        first = 0
        for batch in [blocks] if options.group else ([block] for block in blocks):
            pieces = Pieces(source_name(source), options)
            for block in batch:
                pieces.add_rows(block)
            pieces.close()
            chunk = _build(pieces, [], self.stop_words, None, self._numbers, training=False)
            rows = replace(chunk.rows, first=first)
            yield replace(chunk, vocabulary=self.vocabulary, unseen=chunk.vocabulary[1:], rows=rows)
            first += len(rows)


def _require_same_symbols(options: ReadOptions, trained: ReadOptions) -> None:
    if options.tokenizer != trained.tokenizer:
        raise OptionError(
            "new data must be cut into symbols as the model's was: input"
            f" {trained.input}, tokens {trained.tokens}, lowercase"
            f" {'on' if trained.lowercase else 'off'}"
        )


def _stop_words(options: ReadOptions, earlier: Corpus | None) -> frozenset[str]:
    if earlier is None:
        return read_stop_words(options)
    _require_same_symbols(options, earlier.options)
    same = options.stop_words == earlier.options.stop_words
    return earlier.stop_words if same else read_stop_words(options)


def _build(
    pieces: Pieces,
    known: list[KnownAnalysis],
    stop_words: frozenset[str],
    earlier: Corpus | None,
    numbers: Mapping[str, int],
    training: bool,
) -> Corpus:
    """The last pieces are those of the `known` analyses."""
    options, lengths = pieces.options, pieces.lengths
    forms = numbering()
    token_forms = numbers_of(map(pieces.tokenizer.fold, pieces.spellings), forms)[pieces.tokens]
    owners, held = _owners(pieces, token_forms, len(known))
    owning = (owners == np.arange(len(owners))) & pieces.words
    counted = np.repeat(owning, lengths)
    analysed, symbol_of_form, added = choose_symbols(
        pieces, list(forms), token_forms, counted, stop_words, numbers, training
    )

    item_lengths = lengths if analysed.all() else part_sums(analysed, pieces.offsets)
    owning &= item_lengths > 0
    piece_items = np.where(owning, np.cumsum(owning) - 1, -1).astype(np.int32)[owners]
    in_items = analysed & counted
    breaks = pieces.spaced.copy()
    if not options.close_gaps:
        breaks[1:] |= ~analysed[:-1]
    breaks = breaks[in_items] & ~first_of_parts(offsets_of(item_lengths[owning]))
    documents, groups = _documents(pieces, owning, earlier)
    items = make_items(
        symbol_of_form[token_forms[in_items]],
        item_lengths[owning],
        documents,
        breaks * np.int8(UNCROSSED),
    )
    rows = _rows(pieces, analysed, piece_items)
    counts = np.ones(len(items), np.int64)
    if options.distinct:
        weights = pieces.counts[np.diff(rows.item_offsets) > 0] if len(pieces.counts) else None
        if weights is not None or options.input == "text":
            counts = np.bincount(rows.items, weights, len(items)).astype(np.int64).clip(1)
    corpus = Corpus(
        pieces.name,
        options,
        (earlier.vocabulary if earlier else ("",)) + tuple(added),
        items,
        rows,
        counts,
        known_lines=np.zeros(len(items), np.int32),
        stop_words=stop_words,
        groups=groups,
    )
    if not known:
        return corpus
    kept = np.split(analysed, pieces.offsets[-len(known) - 1 : -1])[1:]
    held_items = [[item for item in piece_items[found].tolist() if item >= 0] for found in held]
    return hold_items(corpus, known, kept, held_items)


def _owners(
    pieces: Pieces, token_forms: NDArray[np.int32], known_count: int
) -> tuple[NDArray[np.int64], list[list[int]]]:
    """The piece whose item each piece shares, and the pieces that each known analysis holds."""
    owners = np.arange(len(pieces.lengths))
    if not pieces.options.distinct and not known_count:
        return owners, []
    data, ends = token_forms.tobytes(), (pieces.offsets * token_forms.itemsize).tolist()
    keys = [data[start:end] for start, end in zip(ends, ends[1:], strict=False)]
    data_count = len(keys) - known_count
    if pieces.options.distinct:
        first: dict[object, int] = {}
        groups = pieces.groups.tolist()
        for piece in range(data_count):
            spaces = b""
            if pieces.options.keep_spaces:
                spaces = pieces.spaced[pieces.offsets[piece] : pieces.offsets[piece + 1]].tobytes()
            owners[piece] = first.setdefault((keys[piece], groups[piece], spaces), piece)
    matches: dict[bytes, list[int]] = {key: [] for key in keys[data_count:]}
    for piece, key in enumerate(keys if known_count else ()):
        found = matches.get(key)
        if found and piece >= data_count:
            owners[piece] = found[0]
        elif found is not None and owners[piece] == piece:
            found.append(piece)
    return owners, [matches[key] for key in keys[data_count:]]


def _documents(
    pieces: Pieces, owning: NDArray[np.bool_], earlier: Corpus | None
) -> tuple[NDArray[np.int64], dict[str, int]]:
    """Each group is a document, and so is each item without one."""
    item_groups = pieces.groups[owning]
    groups = dict(earlier.groups) if earlier else {}
    count = earlier.document_count if earlier else 0
    names = list(pieces.group_numbers)
    for group in np.unique(item_groups[item_groups >= 0]).tolist():
        if names[group] not in groups:
            groups[names[group]] = count
            count += 1
    documents = np.array([*(groups.get(name, -1) for name in names), -1])[item_groups]
    alone = item_groups < 0
    documents[alone] = count + np.arange(alone.sum())
    return documents, groups


def _rows(pieces: Pieces, analysed: NDArray[np.bool_], piece_items: NDArray[np.int32]) -> Rows:
    size = len(pieces.lines)
    taken: slice | NDArray[np.int64]
    if pieces.options.input == "text":
        used, row_offsets = pieces.row_pieces, pieces.row_offsets
        taken = ranges(pieces.offsets[used], pieces.lengths[used])
        offsets, items = offsets_of(pieces.lengths[used])[row_offsets], piece_items[used]
    else:
        row_offsets, taken = np.arange(size + 1), slice(pieces.offsets[size])
        offsets, items = pieces.offsets[: size + 1], piece_items[:size]
    return Rows(
        tuple(pieces.spellings),
        pieces.tokens[taken],
        analysed[taken],
        pieces.spaced[taken],
        offsets,
        items[items >= 0],
        offsets_of(items >= 0)[row_offsets],
        pieces.lines,
        tuple(pieces.names),
    )


def _appended(earlier: Corpus, new: Corpus) -> Corpus:
    old, added = earlier.items, new.items
    labels = numbering(*earlier.known_labels)
    spans = new.known_spans.copy()
    spans["label"] = numbers_of(new.known_labels, labels)[spans["label"]]
    spans["item"] += len(old)
    joined = replace(
        new,
        items=make_items(
            np.concatenate([old.symbols, added.symbols]),
            np.concatenate([np.diff(old.offsets), np.diff(added.offsets)]),
            np.concatenate([old.documents, added.documents]),
            np.concatenate([earlier.edges, new.edges]),
        ),
        rows=replace(new.rows, items=new.rows.items + np.int32(len(old))),
        item_counts=np.concatenate([earlier.item_counts, new.item_counts]),
        known_lines=np.concatenate([earlier.known_lines, new.known_lines]),
        known_spans=np.concatenate([earlier.known_spans, spans]),
        known_labels=tuple(labels),
    )
    return _without_repeats(joined, len(old)) if new.options.distinct else joined


def _without_repeats(corpus: Corpus, old_count: int) -> Corpus:
    """A word that the earlier corpus had is still one item, unless more is now known of it."""
    items, edges = corpus.items, corpus.edges
    grouped = set(corpus.groups.values())
    ends, documents = items.offsets.tolist(), items.documents.tolist()
    first: dict[object, int] = {}
    same = np.arange(len(items), dtype=np.int32)
    for item, document in enumerate(documents):
        part = slice(ends[item], ends[item + 1])
        key = items.symbols[part].tobytes(), document if document in grouped else None
        if item < old_count:
            first.setdefault(key, item)
        elif not (corpus.known_lines[item] or edges[part].any() or GAP in items.symbols[part]):
            same[item] = first.get(key, item)
    corpus = replace(corpus, rows=replace(corpus.rows, items=same[corpus.rows.items]))
    return corpus.without(np.flatnonzero(same != np.arange(len(items))))
