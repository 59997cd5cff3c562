"""Which parts of a run more than one distinct item uses. A model keeps no others."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agdsl.corpus.corpus import Corpus
from agdsl.corpus.distinct import distinct_items
from agdsl.corpus.items import Items
from agdsl.engine.chain import Snapshot

_NOBODY = np.iinfo(np.int32).max


class Users(NamedTuple):
    """For each of some things, the least and the greatest distinct item that uses it."""

    least: NDArray[np.int32]
    greatest: NDArray[np.int32]

    @property
    def shared(self) -> NDArray[np.bool_]:
        return self.least < self.greatest

    def select(self, things: NDArray) -> "Users":
        return Users(self.least[things], self.greatest[things])

    def gathered(self, owners: NDArray, count: int) -> "Users":
        """The users of `count` larger things, given the one that each of these belongs to."""
        users = Users(np.full(count, _NOBODY, np.int32), np.full(count, -1, np.int32))
        users.add(owners, self)
        return users

    def add(self, things: NDArray, users: "Users") -> None:
        np.minimum.at(self.least, things, users.least)
        np.maximum.at(self.greatest, things, users.greatest)


def item_users(corpus: Corpus, keep_rare: bool) -> Users:
    items = corpus.items
    numbers = distinct_items(Items(items.symbols, items.offsets, items.documents)).numbers
    return Users(numbers.astype(np.int32), (numbers + keep_rare).astype(np.int32))


def with_counts(users: Users, corpus: Corpus) -> Users:
    """A listed word with a count of 2 or more stands for more than one user."""
    common = (corpus.item_counts > 1) & (corpus.options.input == "wordlist")
    return users._replace(greatest=np.where(common, np.int32(_NOBODY), users.greatest))


def terminal_users(items: Items, users: Users, terminals: int) -> Users:
    owners = np.repeat(np.arange(len(items), dtype=np.int32), np.diff(items.offsets))
    return users.select(owners).gathered(items.symbols, terminals)


def sample_users(sample: Snapshot, users: Users, rules: int) -> tuple[Users, Users]:
    """Those of the sample's tables and of its rules, from those of its items."""
    trees, labels = sample.trees["choice"], sample.labels["choice"]
    items = np.repeat(np.arange(len(sample.tree_offsets) - 1), np.diff(sample.tree_offsets))
    tables = np.repeat(np.arange(len(sample.table_symbol)), np.diff(sample.label_offsets))
    of_tables = users.select(items[trees < 0]).gathered(~trees[trees < 0], len(sample.table_symbol))
    parents, children = tables[labels < 0], ~labels[labels < 0]
    while len(parents):  # A table's users also use the tables in its label.
        before = np.stack(of_tables)
        of_tables.add(children, of_tables.select(parents))
        changed = (before != np.stack(of_tables)).any(axis=0)
        if not changed.any():
            break
    of_rules = users.select(items[trees >= 0]).gathered(trees[trees >= 0], rules)
    of_rules.add(labels[labels >= 0], of_tables.select(tables[labels >= 0]))
    return of_tables, of_rules
