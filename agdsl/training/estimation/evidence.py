"""What chains and batches count. Evidence adds up, and knows which rows use each thing in it."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import NONE, BinarizedGrammar
from agdsl.compiler.back.dirichlet import Reals
from agdsl.compiler.back.indexed import IndexedGrammar
from agdsl.corpus.items import Items
from agdsl.corpus.ragged import sums_by
from agdsl.corpus.users import Users, gathered, together
from agdsl.engine.chain import Snapshot
from agdsl.engine.weighted.lexicon import Lexicon
from agdsl.training.estimation.entries import entry_keys, span_entries, table_entries


class Yields(NamedTuple):
    """Distinct entries of a lexicon, in the order of their keys."""

    lexicon: Lexicon
    users: Users
    keys: NDArray[np.uint64]
    samples: NDArray[np.float64]  # How many chains or batches had each.
    totals: Reals  # Per symbol: what its entries' counts are out of.

    @classmethod
    def of(cls, entries: Lexicon, users: Users, totals: Reals) -> "Yields":
        """Those of one sample, from entries that may repeat."""
        found = cls(entries, users, entry_keys(entries), np.zeros(len(users)), totals)._merged()
        return found._replace(samples=np.ones(len(found.keys)))

    @classmethod
    def of_spans(
        cls, items: Items, users: Users, spans: NDArray[np.void], counted: NDArray[np.bool_]
    ) -> "Yields":
        """Those of the spans of the `counted` symbols. `users` are those of the items."""
        spans = spans[counted[spans["symbol"]]]
        totals = sums_by(spans["symbol"], np.ones(len(spans)), len(counted))
        return cls.of(span_entries(items, spans), users[items.owners(spans)], totals)

    @classmethod
    def empty(cls, symbols: int) -> "Yields":
        return cls.of(Lexicon.empty(), np.zeros(0, np.int32), np.zeros(symbols))

    @classmethod
    def added(cls, parts: Sequence["Yields"]) -> "Yields":
        lexicons, users, keys, samples, totals = zip(*parts, strict=True)
        columns = np.concatenate(users), np.concatenate(keys), np.concatenate(samples)
        return cls(Lexicon.joined(lexicons), *columns, np.sum(totals, axis=0))._merged()

    def scaled(self, factor: float) -> "Yields":
        lexicon = self.lexicon._replace(counts=factor * self.lexicon.counts)
        return self._replace(lexicon=lexicon, totals=factor * self.totals)

    def where(self, wanted: NDArray[np.bool_]) -> "Yields":
        """The mass of the other entries stays in the totals, for new yields."""
        kept = np.flatnonzero(wanted)
        columns = self.users[kept], self.keys[kept], self.samples[kept]
        return Yields(self.lexicon.select(kept), *columns, self.totals)

    def only(self, symbols: NDArray[np.bool_]) -> "Yields":
        return self.where(symbols[self.lexicon.symbols])._replace(totals=self.totals * symbols)

    def commonest(self, size: int) -> "Yields":
        if len(self.keys) <= size:
            return self
        wanted = np.zeros(len(self.keys), np.bool_)
        wanted[np.argsort(-self.lexicon.counts, kind="stable")[:size]] = True
        return self.where(wanted)

    def agreed(self) -> "Yields":
        """What only one of three or more samples has is more often wrong than right."""
        return self.where(self.samples > 1) if self.samples.max(initial=0) > 2 else self

    def _merged(self) -> "Yields":
        keys, first, entries = np.unique(self.keys, return_index=True, return_inverse=True)
        lexicon = self.lexicon.select(first)._replace(counts=sums_by(entries, self.lexicon.counts))
        users = gathered(self.users, entries, len(keys))
        return Yields(lexicon, users, keys, sums_by(entries, self.samples), self.totals)


class Evidence(NamedTuple):
    rules: Reals  # Those of fixed rules and `[doc]` rules stay 0.
    tables: Yields  # Each has (customers - discount), out of (customers + concentration).
    outputs: Yields  # The uses of innermost outputs and of topics, in analyses.
    literal_users: Users
    priors: Reals = np.zeros(0)  # Of the `[doc]` choices, if they are learned.

    @classmethod
    def empty(cls, grammar: BinarizedGrammar) -> "Evidence":
        none = Yields.empty(len(grammar.symbol_names))
        nobody = np.zeros(len(grammar.literal_offsets) - 1, np.int32)
        return cls(np.zeros(len(grammar.rule_symbol)), none, none, nobody)

    @classmethod
    def added(cls, parts: Sequence["Evidence"]) -> "Evidence":
        rules, tables, outputs, users, priors = zip(*parts, strict=True)
        learned = np.mean([each for each in priors if len(each)] or priors, axis=0)
        yields = Yields.added(tables), Yields.added(outputs)
        return cls(np.sum(rules, axis=0), *yields, reduce(together, users), learned)

    def scaled(self, factor: float) -> "Evidence":
        yields = self.tables.scaled(factor), self.outputs.scaled(factor)
        return Evidence(factor * self.rules, *yields, self.literal_users, self.priors)


class Sampled(NamedTuple):
    """The grammar that a chain ran on. A batch's has more symbols and rules than the run's."""

    indexed: IndexedGrammar
    origins: NDArray[np.intp]  # Per rule: its number in the run's grammar, or NONE.

    @classmethod
    def unchanged(cls, indexed: IndexedGrammar) -> "Sampled":
        return cls(indexed, np.arange(len(indexed.rules)))


def sample_evidence(
    grammar: BinarizedGrammar, sampled: Sampled, sample: Snapshot, items: Items, users: Users
) -> Evidence:
    """All but the outputs, which are counted from analyses. `users` are those of the items."""
    table_users = _table_users(sample, users)
    choices = np.append(sample.trees["choice"], sample.labels["choice"])
    choice_users = np.append(
        users.repeat(np.diff(sample.tree_offsets)),
        table_users.repeat(np.diff(sample.label_offsets)),
    )
    rules = np.where(choices >= 0, sampled.origins[choices.clip(0)], NONE)
    rules, rule_users = rules[rules != NONE], choice_users[rules != NONE]
    counts = np.bincount(rules, minlength=len(grammar.rule_symbol)).astype(np.float64)

    # The first literals are the terminals, which are used wherever they stand in an item.
    is_longer = grammar.rule_literal[rules] >= len(grammar.terminals)
    literal_users = gathered(
        np.append(users.repeat(np.diff(items.offsets)), rule_users[is_longer]),
        np.append(items.symbols, grammar.rule_literal[rules[is_longer]]),
        len(grammar.literal_offsets) - 1,
    )
    entries, totals = table_entries(sampled.indexed, sample)
    shared = np.flatnonzero(~grammar.symbol_per_document[entries.symbols])
    symbols = len(grammar.symbol_names)
    return Evidence(
        counts * is_shared_and_learned(grammar),
        Yields.of(entries.select(shared), table_users[shared], totals[:symbols]),
        Yields.empty(symbols),
        literal_users,
        sample.priors,
    )


def is_shared_and_learned(grammar: BinarizedGrammar) -> NDArray[np.bool_]:
    """Per rule."""
    learned = grammar.distribution_learned[grammar.rule_distribution]
    return learned & ~grammar.symbol_per_document[grammar.rule_symbol]


def _table_users(sample: Snapshot, item_users: Users) -> Users:
    """A table's users also use the tables in its label. A choice below 0 is a table's."""
    trees, labels = sample.trees["choice"], sample.labels["choice"]
    count = len(sample.table_symbol)
    customers = item_users.repeat(np.diff(sample.tree_offsets))[trees < 0]
    users = gathered(customers, ~trees[trees < 0], count)
    parents = np.arange(count).repeat(np.diff(sample.label_offsets))[labels < 0]
    children = ~labels[labels < 0]
    while True:
        more = together(users, gathered(users[parents], children, count))
        if np.array_equal(more, users):
            return users
        users = more
