"""Known analyses, and what they require of the items that they match."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from agdsl.corpus.analysed import NO_LABEL, AnalysedFile, AnalysedRow, composed, edges_of, spelled
from agdsl.corpus.annotations.interlinear import Levels, as_word_list, at_levels, read_interlinear
from agdsl.corpus.annotations.notations import has_labels
from agdsl.corpus.annotations.table import misspelling, parse_analyses
from agdsl.corpus.corpus import KNOWN_SPAN, MAX_ITEM, Corpus, make_items
from agdsl.corpus.example_symbols import on_symbols, with_fine_symbols
from agdsl.corpus.items import CUT, FREE, JOINED, UNCROSSED
from agdsl.corpus.pieces import numbering
from agdsl.corpus.ragged import offsets_of, ranges
from agdsl.corpus.scripts import text_word
from agdsl.corpus.settings import ReadOptions
from agdsl.errors import DataError
from agdsl.text import name_of, read_lines


class KnownAnalysis(NamedTuple):
    line: int
    tokens: list[str]
    edges: NDArray[np.int8]  # Before each token.
    spans: list[tuple[str, int, int, bool]]  # Label, start, end, and whether it lies exactly there.


def read_known(
    path: str,
    options: ReadOptions,
    rows: Iterable[Any],
    gives_labels: bool,
    is_cut: bool,
    levels: Levels,
) -> tuple[list[KnownAnalysis], ReadOptions, str]:
    """The data's `rows` show whether a mark, as in `walk-ing`, is a boundary or a letter.

    A file that gives the grammar its labels may also make its symbols finer, unless earlier
    data `is_cut` into them. The last result is a note on what was left out.
    """
    name, lines = name_of(path), read_lines(path, options.encoding)
    word = text_word(options.letters)
    data = [row if isinstance(row, str) else " ".join(row) for row in rows]
    items = dict.fromkeys(data)
    if options.input == "text":
        items = dict.fromkeys(regex.findall(word, " ".join(items)))
    texts = {spelled(item).lower() for item in items}
    # One label makes the file labelled: taken for text, it would join the training data unseen.
    words, labelled = options.tokenizer.of_words, has_labels(lines) or None
    file = parse_analyses(name, lines, texts, words, labelled, data=data if gives_labels else None)
    is_plain = not (file.labelled or file.is_word_list or file.interlinear)
    if is_plain and _holds_sentences(file, texts, data, options, levels):
        file = read_interlinear(name, lines)
    if file.misspelled:
        raise misspelling(file, lines)
    if file.interlinear and options.distinct:
        file = as_word_list(file, options)
    elif file.interlinear:
        file = at_levels(file, levels)
    if not file.filled:
        raise DataError(f"{name}: there are no analyses in this file")
    for row in file.filled if options.input == "text" else ():
        if not regex.fullmatch(word, composed(row.text)):
            raise DataError(f"{name}:{row.line}: for running text, list one word to a line")
    if not (file.labelled or file.is_word_list or file.interlinear):
        _require_analyses(file, lines, texts)
    if gives_labels and file.complete and not is_cut:
        options = with_fine_symbols(options, file.filled)
    fold = options.tokenizer.fold
    alike = {fold(composed(spelled(item))): item for item in items}
    return (
        [
            _analysis(row, file, _tokens(row, alike.get(fold(composed(row.text))), options))
            for row in file.filled
        ],
        options,
        file.note,
    )


def _holds_sentences(
    file: AnalysedFile, texts: set[str], data: Sequence[str], options: ReadOptions, levels: Levels
) -> bool:
    """Whether the spaces of a file with few hyphens, or none, are between words all the same."""
    if options.input != "text":
        return levels.interlinear and levels.morphs
    sentences = {spelled(row).replace("-", "").lower() for row in data}
    others = [row.text.replace("-", "").lower() for row in file.filled]
    others = [
        text for text in others if text not in texts and (levels.interlinear or text in sentences)
    ]
    return 2 * len(others) > len(file.filled)


def _tokens(row: AnalysedRow, item: str | None, options: ReadOptions) -> list[str]:
    """Spaces can decide where symbols end. Those of the data's `item` do, if the cuts fit them."""
    if item is not None and not options.tokenizer.of_words:
        tokens = options.spell(item)
        if set(edges_of(tokens)).issuperset(row.cuts):
            return tokens
    return options.spell(" ".join(row.symbols or row.units))


def _require_analyses(file: AnalysedFile, lines: Sequence[str], texts: set[str]) -> None:
    """An analysis of an item that the data lacks is worth having, but not a line of junk."""
    unmatched = [row for row in file.filled if row.text.lower() not in texts]
    marks = {mark for row in unmatched for mark in regex.findall(r"[\p{P}\p{S}]", row.text)}
    foreign = marks.difference(*texts) if marks else marks
    idle = [row for row in unmatched if len(row.cuts) == 2 or not foreign.isdisjoint(row.text)]
    if 2 * len(idle) > len(file.filled):
        raise DataError(
            f"{file.name}:{idle[0].line}: {lines[idle[0].line - 1].strip()[:60]!r} matches no item"
            f" of the data and shows no analysis, like {len(idle):,} of the file's"
            f" {len(file.filled):,} lines; put a space at each boundary, as in 'walk ing'"
        )


def known_summary(corpus: Corpus) -> str:
    """What became of the known analyses."""
    known = corpus.known_lines > 0
    in_data = np.zeros(len(known), np.bool_)
    in_data[corpus.rows.items] = True
    matched = len(np.unique(corpus.known_lines[known & in_data]))
    added = len(np.unique(corpus.known_lines[known])) - matched
    held = f"Known analyses: {matched:,} matched the data"
    held += f", and {added:,} more joined it for training" * bool(added)
    return "; ".join(filter(None, [held, corpus.known_note])) + "."


def _analysis(row: AnalysedRow, file: AnalysedFile, tokens: list[str]) -> KnownAnalysis:
    place, exact = f"{file.name}:{row.line}", file.exact
    if len(tokens) > MAX_ITEM:
        raise DataError(f"{place}: this item has more symbols than the limit of {MAX_ITEM:,}")
    row = on_symbols(row, tokens) if file.complete else row
    token_at = {offset: token for token, offset in enumerate(edges_of(tokens))}

    def token_of(offset: int) -> int:
        if offset not in token_at:
            inside = tokens[max(token for start, token in token_at.items() if start < offset)]
            raise DataError(f"{place}: this analysis cuts {inside!r}, which is one symbol")
        return token_at[offset]

    # Of alternative analyses, only what they share is required.
    cuts = [set(map(token_of, each.cuts[:-1])) for each in row.analyses]
    spans = [
        {
            (name, token_of(start), token_of(end), (exact or file.interlinear) and name != NO_LABEL)
            for name, start, end in each.spans
        }
        for each in row.analyses
    ]
    edges = np.full(len(tokens), FREE if exact else JOINED, np.int8)
    if not exact:
        edges[list(set.union(*cuts))] = FREE
        edges[list(set.intersection(*cuts))] = CUT
    if row.words and not row.spans and row.cuts != row.words:
        shared = set(row.words[1:-1]).intersection(*(each.words for each in row.alternatives))
        edges[list(map(token_of, shared))] = UNCROSSED
    for start, end in (word for each in row.analyses for word in each.unsplit):
        edges[token_of(start) + 1 : token_of(end)] = FREE
    return KnownAnalysis(row.line, tokens, edges, sorted(set.intersection(*spans)))


def hold_items(
    corpus: Corpus,
    known: Sequence[KnownAnalysis],
    kept: Sequence[NDArray[np.bool_]],
    held: Sequence[Sequence[int]],
) -> Corpus:
    """Hold the items `held[i]` to `known[i]`, of whose tokens they have those `kept[i]`."""
    items, edges, lines = corpus.items, corpus.edges.copy(), corpus.known_lines.copy()
    labels, spans = numbering(), set()
    for analysis, is_kept, matching in zip(known, kept, held, strict=True):
        position = offsets_of(is_kept).tolist()
        follows_kept = np.append(False, is_kept[:-1])
        wanted = np.where(follows_kept, analysis.edges, FREE)[is_kept]
        for item in matching:
            present = edges[items.offsets[item] : items.offsets[item + 1]]
            clash = (wanted != FREE) & (present != FREE)
            if (clash & ((wanted == JOINED) != (present == JOINED))).any():
                other = f"line {lines[item]}" if lines[item] else f"a space at {corpus.place(item)}"
                raise DataError(
                    f"{corpus.options.known}:{analysis.line}: this analysis contradicts {other}"
                )
            np.copyto(present, wanted, where=(wanted != FREE) & (present != UNCROSSED))
            lines[item] = lines[item] or analysis.line
            spans |= {
                (item, labels[label], position[start], position[end], exact)
                for label, start, end, exact in analysis.spans
                if position[start] < position[end]
            }
    return replace(
        corpus,
        items=make_items(items.symbols, np.diff(items.offsets), items.documents, edges),
        known_lines=lines,
        known_spans=np.array(sorted(spans), KNOWN_SPAN),
        known_labels=tuple(labels),
    )


def has_given_edges(corpus: Corpus) -> bool:
    """Whether the data has boundaries of its own. If not, those of known items are answers."""
    unknown = (corpus.known_lines == 0).repeat(np.diff(corpus.items.offsets))
    return bool(corpus.edges[unknown].any())


def without_answers(corpus: Corpus, unwanted: NDArray[np.intp]) -> Corpus:
    """With nothing known of these items, but for the data's own boundaries."""
    items, lines, edges = corpus.items, corpus.known_lines.copy(), corpus.edges.copy()
    lengths, spans = np.diff(items.offsets), corpus.known_spans
    own = ranges(items.offsets[unwanted], lengths[unwanted])
    edges[own] = np.where((edges[own] == UNCROSSED) & has_given_edges(corpus), UNCROSSED, FREE)
    lines[unwanted] = 0
    return replace(
        corpus,
        items=make_items(items.symbols, lengths, items.documents, edges),
        known_lines=lines,
        known_spans=spans[~np.isin(spans["item"], unwanted)],
    )


def with_copies(corpus: Corpus, chosen: NDArray[np.intp], times: int) -> Corpus:
    """With the chosen items so many more times at the end, where they have no rows."""
    every = np.append(np.arange(len(corpus.items)), np.tile(chosen, times))
    return with_items(corpus, every) if times else corpus


def with_items(corpus: Corpus, every: NDArray[np.intp]) -> Corpus:
    """With these items in place of its own, each with what is known of it. The rows stay."""
    counts = np.bincount(corpus.known_spans["item"], minlength=len(corpus.items))
    spans = corpus.known_spans[ranges(offsets_of(counts)[every], counts[every])]
    spans["item"] = np.arange(len(every)).repeat(counts[every])
    return replace(
        corpus,
        items=corpus.items.select(every),
        item_counts=corpus.item_counts[every],
        known_lines=corpus.known_lines[every],
        known_spans=spans,
    )


def with_open_units(corpus: Corpus, inner: Mapping[int, set[int]], bare: Collection[int]) -> Corpus:
    """Free the edges inside each unit whose inner labels were left out, as in `John_Smith/Kind`.

    `inner` has the outputs that can stand below each known label. A unit under a `bare` label may
    really have none of them, and is taken to have none if the file names them anywhere.
    """
    items, known = corpus.items, corpus.items.known
    assert known is not None
    outer = [
        s for s, below in inner.items() if below and (s not in bare or below.isdisjoint(inner))
    ]
    if not outer:
        return corpus
    origins = items.offsets[corpus.known_spans["item"]].tolist()
    units = defaultdict(set)
    for origin, (symbol, start, end, exact) in zip(origins, known.spans.tolist(), strict=True):
        if not exact:
            units[origin + start, origin + end].add(symbol)
    edges = known.edges.copy()
    for (start, end), labels in units.items():
        if any(inner[label].isdisjoint(labels) for label in labels.intersection(outer)):
            inside = edges[start + 1 : end]
            inside[inside == JOINED] = FREE
    return replace(corpus, items=replace(items, known=replace(known, edges=edges)))
