"""Which symbols derive every run of terminals, so that no span of theirs needs checking."""

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import NONE
from agdsl.compiler.back.indexed import IndexedGrammar

_LONGEST = 255  # A symbol that derives all runs up to this length is taken to go on so.


def derive_everything(indexed: IndexedGrammar, wanted: NDArray[np.intp]) -> bool:
    """Whether each does, at each of its own lengths. A gap is not counted among the terminals.

    It may say no wrongly: it sees only sets that hold all the terminals, and not their unions.
    """
    rules, symbols = indexed.binarized, indexed.symbols
    single = (rules.rule_literal > 0) & (rules.rule_literal < len(rules.terminals))
    members = np.bincount(rules.rule_symbol[single], minlength=len(symbols))
    # Bit n is set if the symbol derives every run of n terminals.
    lengths = (2 * (members == len(rules.terminals) - 1)).tolist()
    allowed = [(2 << min(longest, _LONGEST)) - 1 for longest in symbols["longest"].tolist()]
    branches = indexed.branches[["left", "right"]].tolist()
    steps = indexed.steps["symbol"][: indexed.programs["end_step"][0]]
    below = steps[symbols["has_outputs"][steps] == 0]
    parts = symbols[["base", "first_branch", "end_branch"]][below].tolist()
    grew = any(lengths)
    while grew:
        grew = False
        for symbol, (base, first, end) in zip(below.tolist(), parts, strict=True):
            for left, right in branches[first:end] + [(base, NONE)] * (base != NONE):
                while True:
                    found = lengths[left] if right == NONE else _sums(lengths[left], lengths[right])
                    if not found & allowed[symbol] & ~lengths[symbol]:
                        break
                    lengths[symbol] |= found & allowed[symbol]
                    grew = True
    return all(
        (allowed[symbol] & ~lengths[symbol]) >> int(symbols["shortest"][symbol]) == 0
        for symbol in wanted.tolist()
    )


def _sums(first: int, second: int) -> int:
    """Of a member of each set of lengths."""
    fewer, more = sorted((first, second), key=int.bit_count)
    total = 0
    while fewer:
        lowest = fewer & -fewer
        total, fewer = total | more * lowest, fewer ^ lowest
    return total
