"""Put every list of an item's unadapted top on the spine, where windows can cut it.

The top is read from left to right by a finite machine, whose state is what remains to be derived.
`S -> Word+ "."` has the states (S), (Word+ ".") and ("."). A left-recursive list is read from its
innermost rule outwards. The states are copies, and all stand on the right edge of the tree.
"""

from dataclasses import replace

import numpy as np

from agdsl.compiler.back.binarized import BRANCH, NONE, UNLIMITED
from agdsl.compiler.back.copies import (
    ENDS_EARLIER,
    ENDS_ITEM,
    Branch,
    Copies,
    TooManyCopies,
    branches_of,
)
from agdsl.compiler.back.indexed import IndexedGrammar
from agdsl.graphs import components, reached

# (symbol, NONE) is still to be derived. (symbol, goal) is derived, as the left end of the goal.
State = tuple[tuple[int, int], ...]


def with_lists_unrolled(indexed: IndexedGrammar, through_outputs: bool) -> IndexedGrammar:
    """The same grammar if its lists are on the spine already. An unrolled output has no mask."""
    rules = branches_of(indexed)
    unrolled, left_recursive = _lists_and_parents(indexed, rules, through_outputs)
    if indexed.symbols["spine"][list(unrolled)].all():
        return indexed

    symbols, branches = indexed.symbols.copy(), indexed.branches.copy()
    symbols["spine"], symbols["shortest"] = 0, np.maximum(1, symbols["shortest"])
    symbols["unrolled"][list(unrolled)] = 1
    branches["final"] = 0
    growing: dict[int, list[tuple[int, Branch]]] = {symbol: [] for symbol in left_recursive}
    for symbol, group in left_recursive.items():
        for rule in rules[symbol]:
            if rule.left in group:
                branches["late"][indexed.rules["branch"][rule.rule]] = 1
                growing[rule.left].append((symbol, rule))
    states = Copies[State](replace(indexed, symbols=symbols, branches=branches))

    def is_element(state: State) -> bool:
        return state[0][0] not in unrolled

    def number(state: State) -> int:
        if not state:
            return NONE
        return state[0][0] if len(state) == 1 and is_element(state) else states.number(state)

    def step(rule: int, children: list[int], rest: State, unless: int = 0) -> Branch:
        state = (*((child, NONE) for child in children if child != NONE), *rest)
        if is_element(state):
            return Branch(state[0][0], number(state[1:]), rule, unless)
        return Branch(number(state), NONE, rule, unless)

    def grow(parent: int, rule: int, children: list[int], goal: int, rest: State) -> list[Branch]:
        if rest or parent != goal:
            return [step(rule, children, ((parent, goal), *rest))]
        going_on = step(rule, children, ((parent, goal),), ENDS_ITEM)
        return [going_on, step(rule, children, (), ENDS_EARLIER)]

    def steps_from(state: State) -> list[Branch]:
        (symbol, goal), rest, steps = state[0], state[1:], []
        if goal != NONE:
            for parent, rule in growing[symbol]:
                steps += grow(parent, rule.rule, [rule.right], goal, rest)
            return steps + ([Branch(number(rest))] if rest and symbol == goal else [])
        if symbol in left_recursive:
            for parent in sorted(group := left_recursive[symbol]):
                for rule in (rule for rule in rules[parent] if rule.left not in group):
                    steps += grow(parent, rule.rule, [rule.left, rule.right], symbol, rest)
            return steps
        if symbol in unrolled:
            return [step(rule.rule, [rule.left, rule.right], rest) for rule in rules[symbol]]
        return [step(NONE, [], state)]

    try:
        states.number(((indexed.binarized.start, NONE),))
        for state in states:
            states.define_state(steps_from(state))
    except TooManyCopies:
        return indexed
    return states.grammar()


def _lists_and_parents(
    indexed: IndexedGrammar, rules: list[list[Branch]], through_outputs: bool
) -> tuple[set[int], dict[int, set[int]]]:
    """The symbols to unroll; and for each left-recursive one, those that it is recursive with."""
    grammar = indexed.binarized
    free = (grammar.symbol_kind == BRANCH) & (grammar.symbol_limit == UNLIMITED)
    allowed = set(np.flatnonzero(free & (through_outputs | ~grammar.symbol_output)).tolist())

    def children(symbol: int) -> list[int]:
        return [child for rule in rules[symbol] for child in rule[:2] if child in allowed]

    left_recursive: dict[int, set[int]] = {}
    unrolled: set[int] = set()
    for group in components(allowed.intersection([grammar.start]), children):  # Children first.
        inner = [r for symbol in group for r in rules[symbol] if group.intersection(r[:2])]
        on_left = any(rule.left in group and rule.right != NONE for rule in inner)
        if on_left and any(rule.right in group or rule.right == NONE for rule in inner):
            continue  # It is no list: no finite machine reads `S -> S S`.
        if inner or any(child in unrolled for symbol in group for child in children(symbol)):
            unrolled |= group
            left_recursive |= dict.fromkeys(group if on_left else (), group)
    allowed = unrolled
    top = reached(allowed.intersection([grammar.start]), children)
    return set(top), {symbol: left_recursive[symbol] for symbol in top if symbol in left_recursive}
