"""Known analyses, and what they require of the items that they match."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agdsl.corpus.annotations.analysed import NO_LABEL, AnalysedFile, AnalysedRow, edges_of
from agdsl.corpus.corpus import KEPT_WHOLE, KNOWN_SPAN, MAX_ITEM, Corpus, Marks, make_items
from agdsl.corpus.items import CUT, FREE, JOINED, UNCROSSED
from agdsl.corpus.known.example_symbols import on_symbols, with_fine_symbols
from agdsl.corpus.known.file import item_key, items_of
from agdsl.corpus.known.levels import Levels, at_levels
from agdsl.corpus.ragged import offsets_of, ranges
from agdsl.corpus.settings import ReadOptions
from agdsl.corpus.symbols.pieces import numbering
from agdsl.corpus.users import NOBODY, Users, row_keys
from agdsl.errors import DataError
from agdsl.garbage import collector_paused

IMPOSSIBLE_SHARE = 0.15  # Real annotation has a few analyses that no run can take.


class _CutsASymbol(DataError):
    pass


class KnownAnalysis(NamedTuple):
    line: int
    text: str  # As the file spells it. The tokens may have the case of an item of the data.
    tokens: list[str]
    edges: NDArray[np.int8]  # Before each token.
    spans: list[tuple[str, int, int, bool]]  # Label, start, end, and whether it lies exactly there.
    marks: Marks = ()  # The tokens before which it has another mark than `-`.


@collector_paused()
def known_analyses(
    file: AnalysedFile, options: ReadOptions, rows: Iterable[str], may_refine: bool, levels: Levels
) -> tuple[list[KnownAnalysis], ReadOptions, str]:
    """The analyses in the symbols of the data's `rows`, the options, and what was left out.

    Where it `may_refine` the symbols, a file of examples makes them as fine as it needs.
    """
    if file.interlinear:
        file = at_levels(file, levels)
    if may_refine and file.complete and file.filled:
        options = with_fine_symbols(options, file.filled)
    alike = {item_key(item, options): item for item in dict.fromkeys(items_of(rows, options))}
    analyses, misfits, faults = [], [], []
    for row in file.filled:
        # Spaces can decide where symbols end. Those of the data's item do, if the cuts fit them.
        item = None if options.tokenizer.of_words else alike.get(item_key(row.text, options))
        tokens = options.spell(item) if item else []
        if not set(edges_of(tokens)).issuperset(row.cuts):
            tokens = options.spell(" ".join(row.symbols or row.units))
            if item:
                misfits.append(row.line)
        try:
            analyses.append(_analysis(row, file, tokens))
        except _CutsASymbol as fault:
            faults.append(fault)
            if not item:
                misfits.append(row.line)
    if faults and len(faults) > IMPOSSIBLE_SHARE * len(file.filled):
        raise faults[0]
    return analyses, options, "; ".join(filter(None, [file.note, _misfit_note(file, misfits)]))


def _misfit_note(file: AnalysedFile, lines: Sequence[int]) -> str:
    """If it has symbols of its own, as `2019 2020` has, it joins the data as another item."""
    if not lines:
        return ""
    return (
        f"an analysis that cuts a symbol of its row is left out of the matches ({len(lines):,},"
        f" first at {file.name}:{lines[0]})"
    )


def known_summary(corpus: Corpus) -> str:
    """What became of the known analyses."""
    known = corpus.known_lines > 0
    in_data = np.zeros(len(known), np.bool_)
    in_data[corpus.rows.items] = True
    matched = len(np.unique(corpus.known_lines[known & in_data]))
    added = len(np.unique(corpus.known_lines[known])) - matched
    held = f"Known analyses: {matched:,} matched the data"
    if added:
        held += f", and {added:,} more joined it for training"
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
            raise _CutsASymbol(f"{place}: this analysis cuts {inside!r}, which is one symbol")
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
    marks = [(token_of(offset), mark) for offset, mark in row.marks]
    return KnownAnalysis(row.line, row.text, tokens, edges, sorted(set.intersection(*spans)), marks)


@collector_paused()
def hold_items(
    corpus: Corpus,
    known: Sequence[KnownAnalysis],
    kept: Sequence[NDArray[np.bool_]],
    held: Sequence[Sequence[int]],
) -> Corpus:
    """Hold the items `held[i]` to `known[i]`, of whose tokens they have those `kept[i]`."""
    items, lines = corpus.items, corpus.known_lines.copy()
    spaces, edges = corpus.edges == UNCROSSED, corpus.edges.copy()
    edges[spaces] = FREE  # Meanwhile, so that analyses clash only with each other.
    labels = numbering()
    spans: set[tuple[int, int, int, int, int]] = set()
    marks: dict[str, Marks] = {}
    for analysis, is_kept, matching in zip(
        _reconciled(corpus, known, held), kept, held, strict=True
    ):
        position = offsets_of(is_kept).tolist()
        follows_kept = np.append(False, is_kept[:-1])
        wanted = np.where(follows_kept, analysis.edges, FREE)[is_kept]
        parts = [slice(items.offsets[item], items.offsets[item + 1]) for item in matching]
        across = {unit for part in parts for unit in _units_across(wanted, spaces[part])}
        for item, part in zip(matching, parts, strict=True):
            present = edges[part]
            if _clash(wanted, present):
                raise _contradiction(corpus, analysis, lines[item])
            np.copyto(present, wanted, where=(wanted != FREE) & (present != UNCROSSED))
            lines[item] = lines[item] or analysis.line
            spans |= {
                (item, labels[label], position[start], position[end], exact)
                for label, start, end, exact in analysis.spans
                if position[start] < position[end]
            }
            spans |= {(item, labels[NO_LABEL], *unit, KEPT_WHOLE) for unit in across}
        if analysis.marks and matching:
            own = [(position[at], mark) for at, mark in analysis.marks if follows_kept[at]]
            marks.setdefault(corpus.spelling(matching[0]), own)
    edges[spaces] = UNCROSSED
    return replace(
        corpus,
        items=make_items(items.symbols, np.diff(items.offsets), items.documents, edges),
        known_lines=lines,
        item_users=_users(corpus, known, lines),
        known_spans=np.array(sorted(spans), KNOWN_SPAN),
        known_labels=tuple(labels),
        known_marks=marks,
    )


def _units_across(edges: NDArray[np.int8], spaces: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """The units that hold a kept space. Only a dictionary's rule can make them."""
    if not (spaces.any() and JOINED in edges[spaces]):
        return []
    cuts = [*np.flatnonzero(edges != JOINED).tolist(), len(edges)]
    return [(start, end) for start, end in pairwise(cuts) if spaces[start + 1 : end].any()]


def _users(corpus: Corpus, known: Sequence[KnownAnalysis], lines: NDArray[np.int32]) -> Users:
    """For an item that the data lacks, its line of the known analyses is the row."""
    texts: dict[int, list[str]] = defaultdict(list)
    for analysis in known:
        texts[analysis.line].append(analysis.text)
    keys = dict(zip(texts, row_keys(list(texts.values())).tolist(), strict=True))
    users = corpus.item_users.copy()
    lacking = (users == NOBODY) & (lines > 0)
    users[lacking] = [keys[line] for line in lines[lacking].tolist()]
    return users


def _clash(edges: NDArray[np.int8], others: NDArray[np.int8]) -> bool:
    both_known = (edges != FREE) & (others != FREE)
    return bool((both_known & ((edges == JOINED) != (others == JOINED))).any())


def _contradiction(corpus: Corpus, analysis: KnownAnalysis, line: int) -> DataError:
    place = f"{corpus.options.known}:{analysis.line}"
    return DataError(f"{place}: this analysis contradicts line {line}")


def _reconciled(
    corpus: Corpus, known: Sequence[KnownAnalysis], held: Sequence[Sequence[int]]
) -> list[KnownAnalysis]:
    """Where folding makes two spellings one item, it is held to what their analyses share.

    `Walked` and `walk-ed` are analyses of different words, so neither contradicts the other.
    """
    numbers_of_item = defaultdict(list)
    for number, matching in enumerate(held):
        if matching:
            numbers_of_item[matching[0]].append(number)
    reconciled = list(known)
    for numbers in numbers_of_item.values():
        first, *others = (known[number] for number in numbers)
        if any(other.text != first.text for other in others):
            shared = reduce(_shared, _by_spelling(corpus, [first, *others]))
            for number in numbers:
                reconciled[number] = shared._replace(line=known[number].line)
    return reconciled


def _by_spelling(corpus: Corpus, analyses: Sequence[KnownAnalysis]) -> list[KnownAnalysis]:
    """One for each spelling, with all that its analyses require."""
    found: dict[str, KnownAnalysis] = {}
    for analysis in analyses:
        earlier = found.setdefault(analysis.text, analysis)
        if _clash(analysis.edges, earlier.edges):
            raise _contradiction(corpus, analysis, earlier.line)
        edges = np.where(earlier.edges == FREE, analysis.edges, earlier.edges)
        spans = sorted({*earlier.spans, *analysis.spans})
        found[analysis.text] = earlier._replace(edges=edges, spans=spans)
    return list(found.values())


def _shared(one: KnownAnalysis, other: KnownAnalysis) -> KnownAnalysis:
    edges = np.where(one.edges == other.edges, one.edges, FREE).astype(np.int8)
    are_cut = np.isin(one.edges, (CUT, UNCROSSED)) & np.isin(other.edges, (CUT, UNCROSSED))
    edges[are_cut & (edges == FREE)] = CUT
    spans = sorted(set(one.spans).intersection(other.spans))
    return one._replace(edges=edges, spans=spans, marks=one.marks or other.marks)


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
        item_users=corpus.item_users[every],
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
    origins = items.offsets[:-1].repeat(np.diff(known.span_offsets)).tolist()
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
