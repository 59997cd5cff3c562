"""The class move, for a grammar whose only choice is a class for each terminal, as in LDA.

Such a tree never changes shape, so each choice is redrawn in place from its exact conditional
distribution, with no chart and no rejection.
"""

import numpy as np

from agdsl.compiler.back.binarized import NONE
from agdsl.compiler.back.indexed import IndexedGrammar
from agdsl.engine.moves.workspace import Workspace
from agdsl.engine.runtime.kernel import inlined, kernel
from agdsl.engine.runtime.randomness import uniform
from agdsl.engine.runtime.structs import Array, Int, Struct
from agdsl.engine.state.counts import count_rule, first_like_rule, rule_probability
from agdsl.engine.state.pools import State

_WORK_BETWEEN_PAUSES = 50_000_000


class Mixture(Struct):
    symbol = Int()
    # Per symbol, for the mixture's classes: the rule that picks it, and that rule's probability
    # over the total of the class's own counts and priors.
    class_rules = Array(np.int32)
    class_factors = Array(np.float64)
    running_totals = Array(np.float64)


class ClassMove:
    def __init__(self, indexed: IndexedGrammar) -> None:
        symbol, count = indexed.symbols[indexed.mixture], len(indexed.symbols)
        branches = indexed.branches[symbol["first_branch"] : symbol["end_branch"]]
        self._mixture = Mixture(
            symbol=indexed.mixture,
            class_rules=np.full(count, NONE),
            class_factors=np.zeros(count),
            running_totals=np.zeros(count),
        )
        self._mixture.class_rules[branches["left"]] = branches["rule"]

    def run(self, space: Workspace) -> None:
        item = 0
        while (item := _resample_classes(space.state, self._mixture, item)) < space.parsed:
            space.poll()


@inlined
def _refresh(state: State, mixture: Mixture, symbol: int, document: int) -> None:
    distribution = state.grammar.symbols[symbol].distribution
    total = state.distribution_counts[distribution] + state.grammar.distribution_prior[distribution]
    mass, picks = rule_probability(state, mixture.class_rules[symbol], document)
    mixture.class_factors[symbol] = mass / (picks * total)


@inlined
def _draw_rule(state: State, mixture: Mixture, terminal: int) -> int:
    grammar = state.grammar
    first = grammar.literal_rules[terminal]
    count = grammar.literal_rules[terminal + 1] - first
    like, total = first_like_rule(grammar, terminal), 0.0
    for index in range(count):
        rule = grammar.rules[like + index]
        total += (state.rule_counts[first + index] + rule.prior) * mixture.class_factors[
            rule.symbol
        ]
        mixture.running_totals[index] = total
    target, index = uniform(state.random) * total, 0
    while count > 1:
        half = count >> 1
        index += half * (mixture.running_totals[index + half - 1] <= target)
        count -= half
    return first + index


@kernel
def _resample_classes(state: State, mixture: Mixture, first_item: int) -> int:
    """Redraw the classes in some items, in order. Returns the first item left."""
    grammar, text = state.grammar, state.text
    symbol = grammar.symbols[mixture.symbol]
    work = 0
    for item in range(first_item, len(text.documents)):
        if work > _WORK_BETWEEN_PAUSES:
            return item
        document, position, changed = text.documents[item], text.offsets[item], NONE
        for index in range(state.tree_offsets[item], state.tree_offsets[item + 1]):
            picking = state.nodes[index]
            if grammar.rules[picking.choice].symbol != mixture.symbol:
                if grammar.rules[picking.choice].branch == NONE:
                    position += picking.length
                continue
            emitting = state.nodes[index + 1]
            count_rule(state, picking.choice, document, -1)
            count_rule(state, emitting.choice, document, -1)
            if changed == NONE:
                for branch in range(symbol.first_branch, symbol.end_branch):
                    _refresh(state, mixture, grammar.branches[branch].left, document)
            else:
                _refresh(state, mixture, changed, document)
                _refresh(state, mixture, grammar.rules[emitting.choice].symbol, document)
            emitting.choice = _draw_rule(state, mixture, text.symbols[position])
            changed = grammar.rules[emitting.choice].symbol
            picking.choice = mixture.class_rules[changed]
            count_rule(state, picking.choice, document, 1)
            count_rule(state, emitting.choice, document, 1)
            work += 20 + symbol.end_branch - symbol.first_branch
    return len(text.documents)
