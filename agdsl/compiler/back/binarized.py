"""A grammar over one vocabulary, as arrays, in which a rule has at most two children.

Each symbol is of one kind:

- a BRANCH has rules with one or two symbols as children;
- a LEXICAL symbol has rules that each derive one literal, a run of terminals;
- an ADAPTED symbol has no rules. It reuses a table, or opens one whose label is derived
  from its base symbol, which has the nonterminal's rules.

A rule's probability comes from its distribution. A nonterminal with both kinds of rule is a
BRANCH with a helper rule to a LEXICAL symbol, whose rules share the BRANCH's distribution.
Helper rules belong to distribution 0, which is fixed, and have probability 1.

Rules are numbered in four blocks: shared branching, shared lexical, per-document branching,
per-document lexical. Branching blocks are sorted by symbol, lexical ones by (literal, symbol).
Helper rules stand with the other rules of their symbol.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.front.expanded import Adaptor

BRANCH, LEXICAL, ADAPTED = 0, 1, 2
NONE = -1
UNLIMITED = 2**30


@dataclass(frozen=True)
class BinarizedGrammar:
    start: int
    terminals: tuple[str, ...]  # The corpus's vocabulary, then what only the grammar mentions.

    symbol_names: tuple[str, ...]  # Unique. A nonterminal's own symbol has its name.
    symbol_kind: NDArray[np.int32]
    symbol_visible: NDArray[np.bool_]  # Shown in trees: neither hidden nor a helper.
    symbol_output: NDArray[np.bool_]
    symbol_per_document: NDArray[np.bool_]  # Helpers and bases follow their nonterminal.
    symbol_limit: NDArray[np.int32]  # As written, or UNLIMITED.
    symbol_base: NDArray[np.int32]  # Of an ADAPTED symbol, else NONE.
    symbol_family: NDArray[np.int32]  # Of an ADAPTED symbol, else NONE.

    family_names: tuple[str, ...]
    family_adaptors: tuple[Adaptor, ...]

    rule_symbol: NDArray[np.int32]
    rule_left: NDArray[np.int32]  # NONE in a lexical rule.
    rule_right: NDArray[np.int32]  # NONE in a lexical or unary rule.
    rule_literal: NDArray[np.int32]  # NONE in a branching rule.
    rule_distribution: NDArray[np.int32]
    rule_prior: NDArray[np.float64]  # The Dirichlet pseudo-count, or the weight if fixed.

    # Shared distributions come before per-document ones.
    distribution_symbol: NDArray[np.int32]  # The nonterminal's own symbol; NONE for 0.
    distribution_learned: NDArray[np.bool_]
    distribution_prior: NDArray[np.float64]  # The sum of its rules' priors, unseen symbols aside.

    # Literal i is terminal i while i < len(terminals); longer literals follow.
    literal_offsets: NDArray[np.int64]
    literal_terminals: NDArray[np.int32]
