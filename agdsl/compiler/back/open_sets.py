"""The sets that a symbol outside the training data may join: those with `.` or a test."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.literals import LiteralTable
from agdsl.compiler.back.sets import SetMembers
from agdsl.compiler.front.expanded import (
    AnySymbol,
    Difference,
    Matching,
    Nonterminal,
    Spellings,
    TerminalSet,
    Union,
)
from agdsl.corpus.items import NO_ITEMS
from agdsl.corpus.symbols.tokens import Tokenizer


def is_open(described: TerminalSet) -> bool:
    waiting, met = [described], set()
    while waiting:
        match waiting.pop():
            case AnySymbol() | Matching() | Spellings():
                return True
            case Union(members) as union if id(union) not in met:
                met.add(id(union))
                waiting += members
            case Difference(kept, _):
                waiting.append(kept)
    return False


def memberships(
    sets: Sequence[tuple[TerminalSet, Nonterminal]], symbols: Sequence[str], tokenizer: Tokenizer
) -> NDArray[np.bool_]:
    """[set, symbol]: whether the set would hold the symbol, had it been in the data."""
    members = SetMembers(LiteralTable(["", *symbols]), tokenizer, NO_ITEMS)
    held = np.zeros((len(sets), len(symbols)), np.bool_)
    for row, (described, owner) in zip(held, sets, strict=True):
        codes = members.of(described, owner)
        row[codes[(codes > 0) & (codes <= len(symbols))] - 1] = True
    return held
