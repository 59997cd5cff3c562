"""Carrying numbers from a binarized grammar to the same grammar compiled for more data."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import NONE, BinarizedGrammar
from agdsl.compiler.back.literals import packed_rows


class Renumbering(NamedTuple):
    """The new number of each old one, or NONE where the new grammar has no such thing."""

    terminals: NDArray[np.int32]
    symbols: NDArray[np.int32]
    rules: NDArray[np.int32]

    def nodes(self, nodes: NDArray[np.void]) -> NDArray[np.void]:
        """A snapshot's trees or labels, with their rules renumbered. Tables keep their numbers."""
        renumbered = nodes.copy()
        is_rule = nodes["choice"] >= 0
        rules = self.rules[nodes["choice"][is_rule]]
        if (rules == NONE).any():
            raise LookupError("a tree uses a rule that the new grammar does not have")
        renumbered["choice"][is_rule] = rules
        return renumbered


def renumber(old: BinarizedGrammar, new: BinarizedGrammar) -> Renumbering:
    terminals = _name_positions(old.terminals, new.terminals)
    symbols = _name_positions(old.symbol_names, new.symbol_names)
    literals = _literal_positions(old, new, terminals)
    rules = np.full(len(old.rule_symbol), NONE, np.int32)

    mine, theirs = (np.flatnonzero(each.rule_literal == NONE) for each in (old, new))
    old_rows = np.column_stack([old.rule_symbol[mine], old.rule_left[mine], old.rule_right[mine]])
    new_rows = np.column_stack(
        [new.rule_symbol[theirs], new.rule_left[theirs], new.rule_right[theirs]]
    )
    # A lost child must not pass for the absent child of a unary rule.
    children = np.append(np.where(symbols == NONE, NONE - 1, symbols), NONE)
    rules[mine] = _look_up(packed_rows(children[old_rows]), packed_rows(new_rows), theirs)

    mine, theirs = (np.flatnonzero(each.rule_literal != NONE) for each in (old, new))
    old_keys = literals[old.rule_literal[mine]] << 32 | symbols[old.rule_symbol[mine]]
    new_keys = new.rule_literal[theirs].astype(np.int64) << 32 | new.rule_symbol[theirs]
    rules[mine] = _look_up(old_keys, new_keys, theirs)
    return Renumbering(terminals, symbols, rules)


def _name_positions(old: Sequence[str], new: Sequence[str]) -> NDArray[np.int32]:
    positions = {name: number for number, name in enumerate(new)}
    return np.array([positions.get(name, NONE) for name in old], np.int32)


def _literal_positions(
    old: BinarizedGrammar, new: BinarizedGrammar, terminals: NDArray[np.int32]
) -> NDArray[np.int64]:
    old_lengths, new_lengths = np.diff(old.literal_offsets), np.diff(new.literal_offsets)
    positions = np.empty(len(old_lengths), np.int64)
    for length in np.unique(old_lengths):
        mine, theirs = np.flatnonzero(old_lengths == length), np.flatnonzero(new_lengths == length)
        steps = np.arange(length)
        old_rows = terminals[old.literal_terminals[old.literal_offsets[mine, None] + steps]]
        new_rows = new.literal_terminals[new.literal_offsets[theirs, None] + steps]
        positions[mine] = _look_up(packed_rows(old_rows), packed_rows(new_rows), theirs)
    return positions


def _look_up(wanted: NDArray, keys: NDArray, values: NDArray[np.int64]) -> NDArray[np.int64]:
    if not len(keys):
        return np.full(len(wanted), NONE)
    order = np.argsort(keys, kind="stable")
    found = order.take(np.searchsorted(keys[order], wanted), mode="clip")
    return np.where(keys[found] == wanted, values[found], NONE)
