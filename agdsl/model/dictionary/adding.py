"""What becomes of each entry: it is evidence, a rule, or dropped. And the account of that."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np
import regex

from agdsl.compiler.front.expanded import ExpandedGrammar
from agdsl.corpus.corpus import Corpus
from agdsl.corpus.ragged import sums_by
from agdsl.corpus.settings import ReadOptions
from agdsl.errors import DataError, printable
from agdsl.model.dictionary.counts import Sample
from agdsl.model.dictionary.entries import (
    Dictionary,
    Spelled,
    Speller,
    dictionary_of,
    with_spellings,
)
from agdsl.model.dictionary.extension import Extension, derived_entries, extended
from agdsl.model.dictionary.formats import read_entries
from agdsl.model.dictionary.formats.file import Entry
from agdsl.model.dictionary.matching import Matcher
from agdsl.model.dictionary.weighted import remembered_text, with_extension
from agdsl.model.learned import Learned
from agdsl.options import DictionarySource
from agdsl.render.progress import Progress

MAX_ENTRY = 1000  # Characters.
_HAS_PUNCTUATION = regex.compile(r"[\p{P}\p{S}]").search
_HAS_SPACE = regex.compile(r"\s").search
_NOT_TEXT = regex.compile(r"[\0\n\p{Cs}]").search


class Account:
    """How many entries were read and dropped, and how many the data has."""

    def __init__(
        self, read: str, dropped: int, kept: Mapping[str, str], reading: ReadOptions
    ) -> None:
        """`kept` leads from each key that is looked for to that of its entry."""
        self.read, self.dropped, self._entries = read, dropped, list(kept.values())
        self._matcher = Matcher(list(kept), reading.tokenizer)
        self._found = np.zeros(len(kept), np.bool_)

    def look_in(self, corpus: Corpus) -> None:
        self._found[self._matcher.in_corpus(corpus)["entry"]] = True

    def tell(self, data: Iterable[Corpus], progress: Progress, quiet: bool) -> None:
        """A script hears of it too, though it sees no other note."""
        for corpus in data:
            self.look_in(corpus)
        if not (quiet and self._found.any()):
            progress.warn(str(self))

    def __str__(self) -> str:
        found = len(set(compress(self._entries, self._found)))
        return printable(f"Dictionary: {self.read}; found {found:,} in the data.")


class Addition(NamedTuple):
    extension: Extension
    evidence: Dictionary
    reading: ReadOptions  # With the rules.
    account: Account


def model_with_dictionary(
    learned: Learned, source: DictionarySource, format: str | None, encoding: str | None = None
) -> tuple[Learned, Account]:
    name, entries = read_entries(source, format, encoding)
    grammar, weighted = learned.grammar, learned.weighted
    reading = with_spellings(learned.reading, entries, weighted.vocabulary)
    added = addition(grammar, reading, name, entries, remembered_text(weighted))
    weighted = with_extension(grammar, weighted, added.evidence, added.extension)
    learned = replace(learned, grammar=added.extension.grammar, weighted=weighted)
    return replace(learned, reading=added.reading), added.account


def addition(
    grammar: ExpandedGrammar,
    reading: ReadOptions,
    name: str,
    entries: Sequence[Entry],
    sample: Sample,
) -> Addition:
    """An entry that no output derives is kept whole, if its spaces, marks or length are why."""
    spelled, counts = _distinct(name, entries, Speller(reading))
    weights = [count or None for count in counts.values()]
    evidence = dictionary_of(name, reading.tokenizer, list(spelled.values()), weights)
    derived = derived_entries(grammar, evidence)
    usable = np.array([counts[key] != 0 and not spelled[key].has_kept_space for key in spelled])
    roles = np.array(list(derived.entries.values()))
    unplaced = np.zeros(len(spelled), np.bool_)
    if reading.tokenizer.of_words:
        # As evidence, `Mary Ann` would count for Last, only because First cannot derive it.
        unplaced = roles.any(axis=0) & ~roles.all(axis=0) & (np.diff(evidence.items.offsets) > 1)
    phrases, usable = set(compress(spelled, unplaced)), usable & ~unplaced
    evidence = evidence.only(usable)
    by_output = {output: own[usable] for output, own in derived.entries.items()}
    derivable = set(compress(compress(spelled, usable), np.any(list(by_output.values()), axis=0)))

    def is_whole(entry: Spelled) -> bool:
        if counts[entry.key] == math.inf or entry.has_kept_space or entry.key in phrases:
            return True
        # `C++` is one symbol, but in full-width text it is three.
        if entry.key in derivable and len(entry.symbols) > 1:
            return False
        has_marks = len(entry.key) > 1 and _HAS_PUNCTUATION(entry.key)
        return bool(has_marks) or len(entry.symbols) > derived.longest

    whole = [key for key in spelled if counts[key] != 0 and is_whole(spelled[key])]
    forbidden = [key for key in spelled if counts[key] == 0 and len(spelled[key].symbols) > 1]
    kept = derivable.union(whole, forbidden)
    dropped = [entry.text for key, entry in spelled.items() if key not in kept]
    if not kept:
        raise DataError(
            f"{name}: no entry, such as {dropped[0][:40]!r}, can be a unit of {grammar.name} that"
            " may have several symbols"
        )

    old = reading.rules  # What this dictionary says of an entry replaces what an earlier one did.
    cuts = {key: n for key, n in zip(old.forbidden, old.cuts, strict=True) if key not in spelled}
    cuts |= _cuts([spelled[key] for key in forbidden], counts, reading, sample)
    spaced = _with_all_spaces(entries, reading)
    replaced = {*spelled, *spaced}
    spaced = {new: key for new, key in spaced.items() if key in kept and counts[key] != 0}
    reading = reading.with_rules(
        outputs=tuple(by_output),
        whole=(*(key for key in old.whole if key not in replaced), *whole, *spaced),
        forbidden=tuple(cuts),
        cuts=tuple(cuts.values()),
    )
    read = _summary(len(entries), len(spelled), len(whole), len(forbidden), dropped)
    account = Account(read, len(dropped), {key: key for key in kept} | spaced, reading)
    return Addition(extended(grammar, evidence, by_output, sample), evidence, reading, account)


def _distinct(
    name: str, entries: Sequence[Entry], spell: Speller
) -> tuple[dict[str, Spelled], dict[str, float | None]]:
    """By their keys. A repeated entry's counts add up, but the last 0 or `!` stands."""
    spelled: dict[str, Spelled] = {}
    counts: dict[str, float | None] = {}
    for text, count in entries:
        if len(text) > MAX_ENTRY or _NOT_TEXT(text := text.strip()):
            raise DataError(
                f"{name}: the entry {text[:40]!r} is not one line of up to {MAX_ENTRY:,} characters"
            )
        if not (entry := spell(text)).symbols:
            continue
        spelled.setdefault(entry.key, entry)
        before = counts.get(entry.key)
        if before is None or count in (0, math.inf):
            counts[entry.key] = count
        elif before and count:
            counts[entry.key] = before + count
    if not spelled:
        raise DataError(f"{name}: the dictionary is empty; give it one word or morph to a line")
    return spelled, counts


def _with_all_spaces(entries: Sequence[Entry], reading: ReadOptions) -> dict[str, str]:
    """From the keys that entries have under --keep-spaces, which a parse may add, to their own."""
    texts = [entry.text for entry in entries if _HAS_SPACE(entry.text.strip())]
    if not texts:
        return {}
    spell, keeping = Speller(reading), Speller(replace(reading, keep_spaces=True))
    keys = ((keeping(text).key, spell(text).key) for text in texts)
    return {spaced: key for spaced, key in keys if spaced != key}


def _cuts(
    forbidden: Sequence[Spelled],
    counts: Mapping[str, float | None],
    reading: ReadOptions,
    sample: Sample,
) -> dict[str, int]:
    """Each is cut where its two parts are commonest outside it, or else near its middle."""
    spell, between = Speller(reading), " " if reading.tokenizer.spaced else ""

    def halves(entry: Spelled) -> list[tuple[str, str]]:
        symbols = entry.symbols
        parts = ((symbols[:cut], symbols[cut:]) for cut in range(1, len(symbols)))
        return [(spell(between.join(a)).key, spell(between.join(b)).key) for a, b in parts]

    choices = {entry.key: halves(entry) for entry in forbidden}
    parts = (part for pairs in choices.values() for pair in pairs for part in pair)
    uses = _occurrences(list({*choices, *parts}), reading, sample) if choices else {}

    def elsewhere(part: str, key: str) -> float:
        is_listed = counts.get(part, 0) != 0
        return max(uses[part] - uses[key], 0) + (10 if is_listed else 0.1)

    def best(key: str) -> int:
        pairs = choices[key]
        fits = [elsewhere(left, key) * elsewhere(right, key) for left, right in pairs]
        return 1 + max(range(len(pairs)), key=lambda n: (fits[n], -abs(2 * n + 1 - len(pairs))))

    return {key: best(key) for key in choices}


def _occurrences(keys: Sequence[str], reading: ReadOptions, sample: Sample) -> dict[str, float]:
    matches = Matcher(keys, reading.tokenizer).in_items(sample.items, sample.vocabulary)
    weights = np.ones(len(matches))
    if sample.copies is not None:
        weights *= sample.copies[sample.items.owners(matches)]
    return dict(zip(keys, sums_by(matches["entry"], weights, len(keys)).tolist(), strict=True))


def _summary(read: int, distinct: int, whole: int, forbidden: int, dropped: Sequence[str]) -> str:
    kinds = {"repeated or blank": read - distinct, "kept whole": whole, "forbidden": forbidden}
    summary = f"read {read:,} {'entry' if read == 1 else 'entries'}"
    if any(kinds.values()):
        summary += f" ({', '.join(f'{n:,} {kind}' for kind, n in kinds.items() if n)})"
    summary += f"; dropped {len(dropped):,}"
    if dropped:
        summary += f" that cannot be applied, such as {dropped[0][:40]!r}"
    return summary
