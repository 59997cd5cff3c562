"""What batches have counted. Counts add up, and are pruned so that their size has a bound."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import BinarizedGrammar
from agdsl.compiler.back.dirichlet import Reals
from agdsl.corpus.ragged import sums_by
from agdsl.engine.weighted.lexicon import Lexicon
from agdsl.training.privacy import Users
from agdsl.training.remembered import Remembered, entry_keys

MOST_YIELDS = 300_000  # Of the tables, and again of the outputs.
NO_USERS = Users(*np.zeros((2, 0), np.int32))


class Yields(NamedTuple):
    """Distinct entries of a lexicon, in the order of their keys."""

    lexicon: Lexicon
    users: Users
    keys: NDArray[np.uint64]
    batches: NDArray[np.float64]  # How many had each.
    totals: Reals  # Per symbol: what its entries' counts are out of.

    @classmethod
    def of(cls, entries: Remembered, totals: Reals) -> "Yields":
        """Those of one batch, from entries that may repeat."""
        keys = entry_keys(entries.lexicon)
        found = cls(*entries, keys, np.zeros(len(keys)), totals)._merged()
        return found._replace(batches=np.ones(len(found.keys)))

    @classmethod
    def empty(cls, symbols: int) -> "Yields":
        return cls.of(Remembered(Lexicon.empty(), NO_USERS), np.zeros(symbols))

    @classmethod
    def added(cls, parts: Sequence["Yields"]) -> "Yields":
        lexicons, users, keys, batches, totals = zip(*parts, strict=True)
        columns = _joined(users), np.concatenate(keys), np.concatenate(batches)
        return cls(Lexicon.joined(lexicons), *columns, np.sum(totals, axis=0))._merged()

    def scaled(self, factor: float) -> "Yields":
        lexicon = self.lexicon._replace(counts=factor * self.lexicon.counts)
        return self._replace(lexicon=lexicon, totals=factor * self.totals)

    def only(self, symbols: NDArray[np.bool_]) -> "Yields":
        kept = np.flatnonzero(symbols[self.lexicon.symbols])
        columns = self.users.select(kept), self.keys[kept], self.batches[kept]
        return Yields(self.lexicon.select(kept), *columns, self.totals * symbols)

    def _merged(self) -> "Yields":
        """Past the bound, the rarest go. Their mass stays in the totals, for new yields."""
        keys, first, entries = np.unique(self.keys, return_index=True, return_inverse=True)
        counts, batches = sums_by(entries, self.lexicon.counts), sums_by(entries, self.batches)
        kept = np.arange(len(keys))
        if len(keys) > MOST_YIELDS:
            kept = np.sort(np.argsort(-counts, kind="stable")[:MOST_YIELDS])
        lexicon = self.lexicon.select(first[kept])._replace(counts=counts[kept])
        users = self.users.gathered(entries, len(keys)).select(kept)
        return Yields(lexicon, users, keys[kept], batches[kept], self.totals)


class Counts(NamedTuple):
    rules: Reals  # Those of `[doc]` rules stay 0.
    tables: Yields  # Each has (customers - discount), out of (customers + concentration).
    outputs: Yields  # The uses of innermost outputs, and of topics.
    literal_users: Users
    priors: Reals = np.zeros(0)  # Of the `[doc]` choices, if they are learned.

    @classmethod
    def empty(cls, grammar: BinarizedGrammar) -> "Counts":
        none = Yields.empty(len(grammar.symbol_names))
        nobody = NO_USERS.gathered(NO_USERS.least, len(grammar.literal_offsets) - 1)
        return cls(np.zeros(len(grammar.rule_symbol)), none, none, nobody)

    @classmethod
    def added(cls, parts: Sequence["Counts"]) -> "Counts":
        rules, tables, outputs, users, priors = zip(*parts, strict=True)
        least, greatest = zip(*users, strict=True)
        all_users = Users(np.minimum.reduce(least), np.maximum.reduce(greatest))
        learned = np.mean([each for each in priors if len(each)] or priors, axis=0)
        yields = Yields.added(tables), Yields.added(outputs)
        return cls(np.sum(rules, axis=0), *yields, all_users, learned)

    def scaled(self, factor: float) -> "Counts":
        yields = self.tables.scaled(factor), self.outputs.scaled(factor)
        return Counts(factor * self.rules, *yields, self.literal_users, self.priors)


def _joined(users: Sequence[Users]) -> Users:
    return Users(*map(np.concatenate, zip(*users, strict=True)))
