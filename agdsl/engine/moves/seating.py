"""The probability of a phrase in a mixture's class, and its table there, with no chart."""

from typing import Any

from agdsl.compiler.back.binarized import LEXICAL, NONE
from agdsl.engine.chart.choices import rule_if_any
from agdsl.engine.moves.proposal import new_table, store_draft
from agdsl.engine.runtime.kernel import inlined, inner
from agdsl.engine.runtime.randomness import uniform
from agdsl.engine.state.counts import (
    choose_table,
    count_rule,
    find_yield,
    joining_weight,
    rule_probability,
    seating_weights,
)
from agdsl.engine.state.pools import State, push_frame


@inner
def draft_body(state: State, index: int, start: int, length: int) -> int:
    """Draft the one derivation that a body has for a span. Returns its size, or 0 if none."""
    grammar, drafted = state.grammar, 0
    depth = push_frame(state, 0, index, start, length)
    while depth:
        depth -= 1
        frame, node = state.stack[depth], state.draft[drafted]
        index, start, length = frame.symbol, frame.start, frame.length
        symbol = grammar.symbols[index]
        node.choice, node.length, drafted = NONE, length, drafted + 1
        if symbol.kind == LEXICAL:
            node.choice = rule_if_any(grammar, index, state.text.symbols[start])
        for number in range(symbol.first_branch, symbol.end_branch):
            branch = grammar.branches[number]
            left, least, most = grammar.symbols[branch.left], 0, 0
            if branch.right != NONE:
                right = grammar.symbols[branch.right]
                least, most = right.shortest, right.longest
            if left.shortest + least <= length <= left.longest + most:
                node.choice, split = branch.rule, max(left.shortest, length - most)
                if split < length:
                    depth = push_frame(state, depth, branch.right, start + split, length - split)
                depth = push_frame(state, depth, branch.left, start, split)
                break
        if node.choice == NONE:
            return 0
    return drafted


@inlined
def _body_probability(state: State, body: int, start: int, length: int) -> float:
    size = draft_body(state, body, start, length)
    probability = 1.0 * (size > 0)
    for node in range(size):
        mass, total = rule_probability(state, state.draft[node].choice, 0)
        probability *= mass / total
        count_rule(state, state.draft[node].choice, 0, 1)
    for node in range(size):
        count_rule(state, state.draft[node].choice, 0, -1)
    return probability


@inner
def _odds(state: State, index: int, start: int, length: int, base: float) -> tuple[float, float]:
    """The probabilities of the span at an old table and at a new one."""
    symbol = state.grammar.symbols[index]
    opening, scale = seating_weights(state, symbol, 0)
    found = find_yield(state, index, 0, state.text.symbols, start, start + length, False)
    joining = 0.0 if found == NONE else joining_weight(state, symbol, found)
    return joining * scale, opening * scale * base


@inner
def base_probabilities(state: State, own: Any, start: int, length: int) -> tuple[float, float]:
    """The probability that a new table of the class has this yield, and that its body does."""
    body = _body_probability(state, own.body, start, length)
    if own.stock == NONE:
        return body, body
    joining, opening = _odds(state, own.stock, start, length, body)
    return joining + opening, body


@inlined
def phrase_probability(state: State, own: Any, start: int, length: int) -> float:
    base, _ = base_probabilities(state, own, start, length)
    joining, opening = _odds(state, own.phrases, start, length, base)
    return joining + opening


@inner
def _draw_seat(state: State, index: int, start: int, length: int, base: float) -> tuple[int, bool]:
    """A table, and whether it is new and so has no label yet."""
    joining, opening = _odds(state, index, start, length, base)
    text = state.text.symbols
    found = find_yield(state, index, 0, text, start, start + length, True)
    if uniform(state.random) * (joining + opening) < joining:
        return choose_table(state, state.grammar.symbols[index], found), False
    return new_table(state, index, found, 0, text, start, length), True


@inlined
def _label(state: State, table: int, size: int) -> None:
    state.tables[table].first_node, state.tables[table].nodes = store_draft(state, 0, size), size


@inner
def draw_table(state: State, own: Any, start: int, length: int, base: float, body: float) -> int:
    """The phrase's table in a class, given its `base_probabilities`. Nothing is counted."""
    table, is_new = _draw_seat(state, own.phrases, start, length, base)
    lowest = table
    if is_new and own.stock != NONE:
        lowest, is_new = _draw_seat(state, own.stock, start, length, body)
        state.draft[0].choice, state.draft[1].choice = own.stock_rule, ~lowest
        state.draft[0].length = state.draft[1].length = length
        _label(state, table, 2)
    if is_new:
        _label(state, lowest, draft_body(state, own.body, start, length))
    return table
