"""Rule counts and Pitman-Yor restaurants, and the probabilities that they give.

A yield's customers hold tickets that name their table, in a bag of the yield's own. Tickets stay
behind when customers leave and are thrown out when drawn, so seating, unseating and choosing a
table all take constant time, however many tables the yield has.
"""

from typing import Any

from agdsl.compiler.back.binarized import NONE
from agdsl.engine.runtime.kernel import inlined, inner
from agdsl.engine.runtime.randomness import uniform
from agdsl.engine.runtime.structs import prefetch
from agdsl.engine.state.pools import Grammar, State
from agdsl.engine.state.trie import ROOT, find_node


@inlined
def distribution_slot(state: State, distribution: int, document: int) -> int:
    grammar = state.grammar
    if not grammar.document_distributions:
        return distribution
    per_document = distribution >= grammar.shared_distributions
    return distribution + per_document * document * grammar.document_distributions


@inlined
def rule_slot(state: State, rule: int, document: int) -> int:
    grammar = state.grammar
    if not grammar.document_rules:
        return rule
    return rule + grammar.rules[rule].per_document * document * grammar.document_rules


@inlined
def restaurant_slot(state: State, symbol: Any, document: int) -> int:
    if not state.grammar.document_restaurants:
        return symbol.restaurant
    return symbol.restaurant + symbol.per_document * document * state.grammar.document_restaurants


@inlined
def rule_probability(state: State, rule: int, document: int) -> tuple[float, float]:
    """The probability of the rule's next use, as a numerator and a denominator."""
    info = state.grammar.rules[rule]
    total = state.distribution_counts[distribution_slot(state, info.distribution, document)]
    mass = state.rule_counts[rule_slot(state, rule, document)] + info.prior
    return mass, total + state.grammar.distribution_prior[info.distribution]


@inlined
def count_rule(state: State, rule: int, document: int, change: int) -> None:
    total = distribution_slot(state, state.grammar.rules[rule].distribution, document)
    state.rule_counts[rule_slot(state, rule, document)] += change
    state.distribution_counts[total] += change


@inlined
def is_typical(grammar: Grammar, terminal: int) -> bool:
    """Whether the terminal's shared rules have the symbols and priors of the typical one's."""
    return terminal < len(grammar.is_typical) and grammar.is_typical[terminal] != 0


@inlined
def first_like_rule(grammar: Grammar, literal: int) -> int:
    """The first of some shared rules like the literal's, in the processor's cache if possible."""
    return grammar.literal_rules[
        grammar.typical_terminal if is_typical(grammar, literal) else literal
    ]


@inlined
def seating_weights(state: State, symbol: Any, document: int) -> tuple[float, float]:
    """With n customers at m tables, discount a and concentration b: b + m a, and 1 / (n + b).

    The next customer opens a table with the product of the two as its probability.
    """
    restaurant = state.restaurants[restaurant_slot(state, symbol, document)]
    concentration = state.concentration[symbol.family]
    if restaurant.customers == 0:
        return 1.0, 1.0  # The formula is 0/0 here when b = 0.
    opening = concentration + restaurant.tables * state.discount[symbol.family]
    return opening, 1.0 / (restaurant.customers + concentration)


@inlined
def joining_weight(state: State, symbol: Any, yield_id: int) -> float:
    """The sum of (customers - discount) over the yield's tables."""
    entry = state.yields[yield_id]
    return entry.customers - state.discount[symbol.family] * entry.tables


@inlined
def yield_root(per_document: int, document: int) -> int:
    return ROOT - per_document * (1 + document)


@inlined
def yield_at(state: State, node: int, symbol: int, document: int, add: bool) -> int:
    """The symbol's entry for the yield that a trie node spells; added if need be, or NONE."""
    slot = state.yield_trie.slots[node]
    yield_id = slot.value
    while yield_id != NONE and state.yields[yield_id].symbol != symbol:
        yield_id = state.yields[yield_id].next
    if yield_id == NONE and add:
        yield_id = state.yield_count
        state.yield_count += 1
        entry = state.yields[yield_id]
        entry.next, entry.symbol, slot.value = slot.value, symbol, yield_id
        entry.customers = entry.tables = entry.first_ticket = entry.tickets = entry.ticket_room = 0
        if state.lists_tables:
            state.first_tables[yield_id] = NONE
        entry.restaurant = restaurant_slot(state, state.grammar.symbols[symbol], document)
    return yield_id


@inner
def find_yield(
    state: State, symbol: int, document: int, text: Any, start: int, end: int, add: bool
) -> int:
    root = yield_root(state.grammar.symbols[symbol].per_document, document)
    node = find_node(state.yield_trie, root, text, start, end, add)
    return NONE if node == NONE else yield_at(state, node, symbol, document, add)


@inlined
def list_table(state: State, table: int) -> None:
    yield_id = state.tables[table].yield_id
    state.next_tables[table], state.first_tables[yield_id] = state.first_tables[yield_id], table


@inner
def issue_ticket(state: State, table: int) -> None:
    entry = state.yields[state.tables[table].yield_id]
    if entry.tickets == entry.ticket_room:
        for ticket in range(entry.tickets):
            state.tickets[state.ticket_count + ticket] = state.tickets[entry.first_ticket + ticket]
        entry.first_ticket, entry.ticket_room = state.ticket_count, 2 * entry.tickets + 2
        state.ticket_count += entry.ticket_room
    state.tickets[entry.first_ticket + entry.tickets] = table
    entry.tickets += 1
    state.tables[table].tickets += 1


@inlined
def count_customer(state: State, table: int, change: int) -> bool:
    """Seat or unseat one customer. Returns whether that opened or closed the table."""
    info = state.tables[table]
    entry = state.yields[info.yield_id]
    restaurant = state.restaurants[entry.restaurant]
    customers = info.customers + change
    toggled = customers == (change > 0)
    info.customers = customers
    entry.customers += change
    restaurant.customers += change
    entry.tables += toggled * change
    restaurant.tables += toggled * change
    if change > 0 and customers > info.tickets:
        issue_ticket(state, table)
    return toggled


@inlined
def choose_table(state: State, symbol: Any, yield_id: int) -> int:
    """One of the yield's tables, drawn in proportion to (customers - discount)."""
    entry = state.yields[yield_id]
    discount = state.discount[symbol.family]
    while True:
        draw = uniform(state.random) * entry.tickets
        ticket = entry.first_ticket + int(draw)
        table = state.tickets[ticket]
        info = state.tables[table]
        # One test, which nearly always passes. A yield's only table always does.
        weight = info.customers - discount + (info.customers == entry.customers) * info.tickets
        if (draw - int(draw)) * info.tickets < weight:
            return table
        if info.tickets > info.customers:
            info.tickets -= 1
            entry.tickets -= 1
            state.tickets[ticket] = state.tickets[entry.first_ticket + entry.tickets]


@inlined
def _count_derivation(state: State, first: int, size: int, document: int, change: int) -> None:
    waiting = 0
    while True:
        for index in range(first, first + size):
            choice = state.nodes[index].choice
            if choice >= 0:
                count_rule(state, choice, document, change)
            else:
                state.stack[waiting].symbol = ~choice
                prefetch(state.nodes, state.tables[~choice].first_node)
                waiting += count_customer(state, ~choice, change)
        if waiting == 0:
            return
        waiting -= 1
        table = state.tables[state.stack[waiting].symbol]
        first, size = table.first_node, table.nodes


@inner
def add_derivation(state: State, first: int, size: int, document: int) -> None:
    """Count these nodes, and the label of each table that they open."""
    _count_derivation(state, first, size, document, 1)


@inner
def remove_derivation(state: State, first: int, size: int, document: int) -> None:
    """Uncount these nodes, and the label of each table that they leave empty."""
    _count_derivation(state, first, size, document, -1)
