"""What a model has learned: one probabilistic grammar, with the yields that it remembers.

An adapted nonterminal has one more rule for each remembered yield, and leaves the rest of its mass
to its base rules. The last terminal, UNSEEN, has the mass for symbols that the model lacks.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import BinarizedGrammar
from agdsl.compiler.back.dirichlet import Distributions, Reals
from agdsl.compiler.back.indexed import IndexedGrammar, index_grammar
from agdsl.engine.weighted.lexicon import Lexicon

UNSEEN = "\uffff"  # Unicode keeps it out of all text.
COUNT_STEP = 1 / 256  # The counts of a lexicon are multiples of this.

# An alternative that is a set with `.` or a pattern in it. A symbol that the model lacks and the
# set holds has this `probability`, and the set's mass would pay for `room` such symbols.
OPEN_SET = np.dtype(
    [(name, "f8") for name in ("probability", "room")]
    + [(name, "i4") for name in ("nonterminal", "alternative", "symbol")]
)


@dataclass(frozen=True, eq=False)
class WeightedGrammar:
    rules: BinarizedGrammar
    probabilities: Reals  # Per rule. Those of `[doc]` rules are a new document's.
    lexicon: Lexicon
    totals: Reals  # Per symbol: what its entries' counts are out of.
    open_sets: NDArray[np.void] = field(default_factory=lambda: np.zeros(0, OPEN_SET))
    groups: tuple[str, ...] = ()  # Digests of the trained groups' names.
    group_counts: Reals = field(default_factory=lambda: np.zeros((0, 0)))  # [group, `[doc]` rule]

    @classmethod
    def untrained(cls, rules: BinarizedGrammar) -> "WeightedGrammar":
        """The grammar's own weights, with empty adaptors and no room for other symbols."""
        totals = np.ones(len(rules.symbol_names))
        return cls(rules, Distributions(rules).prior_mean, Lexicon.empty(), totals)

    @cached_property
    def indexed(self) -> IndexedGrammar:
        return index_grammar(self.rules)

    @property
    def vocabulary(self) -> tuple[str, ...]:
        terminals = self.rules.terminals
        return terminals[:-1] if terminals[-1] == UNSEEN else terminals
