"""The last step of decoding: entries that are kept whole, and those that are forbidden.

No rewriting of a grammar could take one string out of a nonterminal, or let one span cross a kept
space. So these rules amend the analyses, of a run and of a model alike. Known ones stay as given.
"""

import numpy as np
from numpy.typing import NDArray

from agdsl.analysis.analyses import Analyses
from agdsl.compiler.back.binarized import NONE
from agdsl.compiler.back.indexed import IndexedGrammar
from agdsl.compiler.back.structure import Structure
from agdsl.corpus.corpus import Corpus
from agdsl.corpus.ragged import ranges
from agdsl.corpus.settings import ReadOptions
from agdsl.engine.state.span import SPAN
from agdsl.engine.weighted.parser import Spans
from agdsl.model.dictionary.entries import Speller
from agdsl.model.dictionary.matching import MATCH, Matcher
from agdsl.render.tables import Table

_ABOVE, _AMONG, _BELOW = range(3)


class Enforcer:
    """An output stands above the entries' units, among them or below them, as morphs do."""

    def __init__(self, reading: ReadOptions, indexed: IndexedGrammar) -> None:
        rules, symbols, names = reading.rules, indexed.symbols, indexed.binarized.symbol_names
        entries = [*rules.whole, *rules.forbidden]
        self._matcher = Matcher(entries, reading.tokenizer) if entries else None
        if not rules.outputs:
            return
        self._of_words = reading.tokenizer.of_words
        self._cuts = np.array([*(NONE for _ in rules.whole), *rules.cuts], np.int32)
        units = [names.index(name) for name in rules.outputs if name in names]
        self._units = [symbol for symbol in units if symbols["output"][symbol] != NONE]
        self._depths = np.where(symbols["has_outputs"], _ABOVE, _AMONG)
        if units != self._units or symbols["has_outputs"].any():
            structure = Structure(indexed.binarized)
            self._depths[list(structure.above(units))] = _ABOVE
            self._depths[list(structure.below(units))] = _BELOW
            self._depths[units] = _AMONG
        among = np.flatnonzero((self._depths == _AMONG) & (symbols["output"] != NONE)).tolist()
        # The outputs that an entry can be a span of, as known analyses may write them.
        self.labels = {name: s for s in among for name in (names[s], names[s].replace(" ", ""))}

    def __call__(self, analyses: Analyses) -> Analyses:
        corpus, spans, samples = analyses.corpus, analyses.spans, analyses.samples
        if not (self._matcher or len(corpus.known_entries)):
            return analyses
        matches = self._matcher.in_corpus(corpus) if self._matcher else np.zeros(0, MATCH)
        matches = matches[matches["end"] - matches["start"] > 1]
        if not (len(matches) or len(corpus.known_entries)):
            return analyses
        matches = matches[corpus.known_lines[corpus.items.owners(matches)] == 0]
        is_whole = self._cuts[matches["entry"]] == NONE
        whole, forbidden = _leftmost_longest(matches[is_whole]), matches[~is_whole]
        whole = self._with_known(whole[~self._are_units(whole, spans)], corpus)

        # Few items break a rule, and only theirs are gone through.
        broken = np.zeros(len(corpus.items), np.bool_)
        broken[corpus.items.owners(whole)] = True
        broken[corpus.items.owners(forbidden[self._are_units(forbidden, spans)])] = True
        if not broken.any():
            return analyses
        affected = broken.repeat(np.diff(spans["start"].searchsorted(corpus.items.offsets)))
        mended = self._without(self._kept_whole(spans[affected], whole, samples), forbidden)
        self._label_as_known(mended, corpus)
        spans = spans.compress(~affected)
        spans = np.insert(spans, spans["start"].searchsorted(mended["start"]), mended)
        return Analyses(corpus, spans, analyses.labels, samples)

    def _with_known(self, whole: NDArray[np.void], corpus: Corpus) -> NDArray[np.void]:
        """And the entries that known analyses have as units, though the grammar cannot."""
        entries = corpus.known_entries
        known = np.zeros(len(entries), MATCH)
        for edge in ("start", "end"):
            known[edge] = corpus.items.offsets[entries["item"]] + entries[edge]
        return np.unique(np.append(whole, known)) if len(known) else whole

    def _label_as_known(self, spans: Spans, corpus: Corpus) -> None:
        units = np.flatnonzero(self._depths[spans["symbol"]] == _AMONG)
        starts = spans["start"][units]
        for item, label, start, *_ in corpus.known_entries.tolist():
            if (symbol := self.labels.get(corpus.known_labels[label])) is not None:
                unit = units[starts.searchsorted(corpus.items.offsets[item] + start)]
                spans["symbol"][unit] = symbol

    def _are_units(self, matches: NDArray[np.void], spans: Spans) -> NDArray[np.bool_]:
        spans = spans.compress(self._depths[spans["symbol"]] == _AMONG)
        if not len(spans):
            return np.zeros(len(matches), np.bool_)
        last = spans[spans["start"].searchsorted(matches["start"], "right") - 1]
        same: NDArray[np.bool_] = last["start"] == matches["start"]
        return same & (last["end"] == matches["end"])

    def _kept_whole(self, spans: Spans, matches: NDArray[np.void], samples: int) -> Spans:
        """An edge inside an entry moves to its end, so that spans still nest."""
        if not len(matches):
            return spans
        starts, ends, spans = matches["start"], matches["end"], spans.copy()
        usual = spans[np.isin(spans["symbol"], self._units[:1])]
        has_usual = usual["end"].searchsorted(starts, "right") < usual["start"].searchsorted(ends)
        moves = self._depths[spans["symbol"]] != _BELOW
        for edge in ("start", "end"):
            last = starts.searchsorted(spans[edge]) - 1
            moved = np.maximum(spans[edge], ends[last])
            spans[edge] = np.where(moves & (last >= 0), moved, spans[edge])
        spans = self._cut_at(spans[spans["start"] < spans["end"]], np.union1d(starts, ends))
        if not self._units:
            return spans

        replaced = (self._depths[spans["symbol"]] == _AMONG) & np.isin(spans["start"], starts)
        old, whole = spans[replaced], np.zeros(len(matches), SPAN)
        whole["start"], whole["end"], whole["count"] = starts, ends, samples
        whole["symbol"] = self._units[0]
        if not self._of_words:  # Among letters, an entry may open with a punctuation mark.
            old = old[np.isin(old["symbol"], self._units)]
        whole["symbol"][starts.searchsorted(old["start"])] = old["symbol"]
        if self._of_words:  # `Lloyd George` ends in a Last, and `Mary Ann` has none.
            whole["symbol"][has_usual] = self._units[0]
        return self._in_preorder(np.append(spans[~replaced], whole))

    def _without(self, spans: Spans, matches: NDArray[np.void]) -> Spans:
        """A part of a forbidden unit may be forbidden too."""
        places = np.minimum(matches["start"] + self._cuts[matches["entry"]], matches["end"] - 1)
        while (used := self._are_units(matches, spans)).any():
            spans = self._cut_at(spans, np.unique(places[used]))
        return spans

    def _cut_at(self, spans: Spans, places: NDArray[np.int32]) -> Spans:
        """Each unit, and all below it, in parts: at those of the sorted places that lie inside."""
        first, end = places.searchsorted(spans["start"], "right"), places.searchsorted(spans["end"])
        inside = (end - first) * (self._depths[spans["symbol"]] != _ABOVE)
        parts, numbers = spans.repeat(inside + 1), ranges(0 * inside, inside + 1)
        cuts, later = places[ranges(first, inside)], np.flatnonzero(numbers)
        parts["start"][later] = parts["end"][later - 1] = cuts
        return self._in_preorder(parts)

    def _in_preorder(self, spans: Spans) -> Spans:
        keys = self._depths[spans["symbol"]], -spans["end"], spans["start"]
        return spans[np.lexsort(keys)]


def without_forbidden(lexicon: Table, reading: ReadOptions) -> Table:
    """A table of yields, less those that no analysis has."""
    if not reading.rules.forbidden:
        return lexicon
    spell, forbidden = Speller(reading), set(reading.rules.forbidden)
    rows = zip(lexicon["nonterminal"], lexicon["yield"], strict=True)
    banned = [name in reading.rules.outputs and spell(text).key in forbidden for name, text in rows]
    return lexicon[np.flatnonzero(np.logical_not(banned))]


def _leftmost_longest(matches: NDArray[np.void]) -> NDArray[np.void]:
    longest = matches[np.diff(matches["start"], append=NONE) != 0]
    chosen, done = [], 0
    for number, (start, end, _) in enumerate(longest.tolist()):
        if start >= done:
            chosen.append(number)
            done = end
    return longest[np.array(chosen, np.intp)]
