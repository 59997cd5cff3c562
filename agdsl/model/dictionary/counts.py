"""Counts for a dictionary that has none, from the text."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarize import binarize
from agdsl.compiler.back.dirichlet import Distributions
from agdsl.compiler.back.indexed import index_grammar
from agdsl.compiler.front.expanded import (
    Alternative,
    AnySymbol,
    ExpandedGrammar,
    Gap,
    Listed,
    Nonterminal,
)
from agdsl.corpus.items import Items
from agdsl.corpus.ragged import offsets_of, ranges
from agdsl.corpus.users import SEVERAL, Users, gathered
from agdsl.engine.weighted.parser import WeightedParser, rule_table
from agdsl.errors import SourceSpan
from agdsl.model.dictionary.entries import Dictionary

_STEPS = 3
_MOST_SYMBOLS, _LONGEST_PIECE = 2_000_000, 200
# Heaps' law: a text that shows T distinct words has about T ^ 1.5 / 12 in all.
_GROWTH, _FIRST_WORDS = 1.5, 12
_MOST_REPEATS = 30  # How many uses one in the sample may stand for.
_MISSED = 1.5  # Symbols that a text of N uses and T entries would miss, for each T / N.


class Sample(NamedTuple):
    """Text, in a vocabulary of its own."""

    vocabulary: tuple[str, ...]
    items: Items
    copies: NDArray[np.int64] | None = None  # Of a model's yields, their counts.
    users: Users | None = None  # Of a corpus's items.


class Usage(NamedTuple):
    uses: NDArray[np.float64]  # Of each entry.
    missed: float  # The share of the units that no entry spells.


def weighed(dictionary: Dictionary, usage: Usage) -> Dictionary:
    """With counts that say how much text the dictionary is worth.

    Without counts, that is a text that would have shown so many entries. But a glossary, which
    lacks even common words, is worth only a text that would have missed as many as it does.
    """
    size, counts = len(dictionary), dictionary.counts
    if not dictionary.counted:
        repeats = size**_GROWTH / _FIRST_WORDS
        counts = 1 + repeats * usage.uses / max(usage.uses.sum(), repeats / _MOST_REPEATS, 1)
    worth = max(size, size * _MISSED / max(usage.missed, 1e-9))
    return replace(dictionary, counts=counts * min(1, worth / counts.sum()))


def usage_in(sample: Sample, dictionary: Dictionary, origin: SourceSpan) -> Usage:
    """The sample is read as a list of entries and single symbols, by expectation maximisation."""
    bodies: dict[str, list] = {
        "Text": [("Unit", "Text"), ("Unit",)],
        "Unit": [("Entry",), ("Symbol",)],
        "Entry": [Listed(dictionary.texts)],
        "Symbol": [AnySymbol(), Gap()],
    }
    nonterminals = tuple(
        Nonterminal(name, name, tuple(map(Alternative, each)), origin, prior=0.5)
        for name, each in bodies.items()
    )
    pieces, owners = _pieces(sample)
    copies = None if sample.copies is None else sample.copies[owners]
    grammar = ExpandedGrammar(nonterminals, "Text")
    rules = binarize(grammar, dictionary.tokenizer, sample.vocabulary, pieces)
    distributions, parser = Distributions(rules), WeightedParser(index_grammar(rules))
    counts = np.zeros(len(rules.rule_symbol))
    is_entry = rules.rule_symbol == rules.symbol_names.index("Entry")
    is_fallback = rules.rule_left == rules.symbol_names.index("Symbol")
    for _ in range(_STEPS):
        # Single symbols are a last resort, or they would take the uses of the short entries.
        table = rule_table(distributions.mean(counts) * np.where(is_fallback, 1e-3, 1))
        table.counts = counts = np.zeros(len(counts))
        parser.weigh(table)
        parser.count_rules(pieces, copies=copies)

    found_uses, used = counts[is_entry].sum(), is_entry & (counts > 0.01)
    if sample.users is not None and not dictionary.counted:
        used &= _rule_users(parser, pieces, sample.users[owners]) == SEVERAL
    used = np.flatnonzero(used)
    spelled = np.array(rules.terminals, object)[rules.literal_terminals].tolist()
    ends = rules.literal_offsets.tolist()
    found = {
        tuple(spelled[ends[literal] : ends[literal + 1]]): count
        for literal, count in zip(rules.rule_literal[used].tolist(), counts[used], strict=True)
    }
    uses = np.array([found.get(symbols, 0.0) for symbols in dictionary.spellings()])
    # The rest share the uses that were withheld, as Good and Turing would have it.
    uses[uses == 0] = max(float(found_uses - uses.sum()), 0) / max(int(np.sum(uses == 0)), 1)
    letters = np.array([name[:1].isalpha() for name in rules.terminals])
    alone = (rules.rule_symbol == rules.symbol_names.index("Symbol")) & (counts > 0)
    missed = counts[alone] @ letters[rules.rule_literal[alone]]
    return Usage(uses, missed / max(missed + found_uses, 1))


def _rule_users(parser: WeightedParser, pieces: Items, users: Users) -> Users:
    """These counts join the grammar, which a model keeps whole, so they must not show one row."""
    best = parser.best_trees(pieces)
    users = users.repeat(np.diff(best.offsets))
    return gathered(users, best.nodes["choice"], len(parser.indexed.rules))


def _pieces(sample: Sample) -> tuple[Items, NDArray[np.int64]]:
    """Short stretches, spread evenly over a large sample, and the item of each."""
    items = sample.items
    marks = np.arange(0, items.offsets[-1], _LONGEST_PIECE)
    is_long = np.diff(items.offsets) > _LONGEST_PIECE
    starts = np.union1d(
        items.offsets, marks[is_long[items.offsets.searchsorted(marks, "right") - 1]]
    )
    step = 1 + len(items.symbols) // _MOST_SYMBOLS
    starts, lengths = starts[:-1][::step], np.diff(starts)[::step]
    documents = np.zeros(len(starts), np.int32)
    pieces = Items(items.symbols[ranges(starts, lengths)], offsets_of(lengths), documents)
    return pieces, items.offsets.searchsorted(starts, "right") - 1
