"""The structs that kernels share: the grammar, the data, and the state of one chain."""

import numpy as np

from agdsl.compiler.back.indexed import BRANCH_RULE, MASK, PROGRAM, RULE, STEP, SYMBOL, record
from agdsl.corpus.items import REQUIRED_SPAN
from agdsl.engine.runtime.kernel import inlined
from agdsl.engine.runtime.randomness import Random
from agdsl.engine.runtime.structs import Array, Int, Nested, Struct
from agdsl.engine.state.trie import Trie

# A derivation is a run of nodes in preorder. A choice is a rule, or ~table for a customer.
NODE = record("choice length")
RESTAURANT = record("customers tables")
# The tables of one restaurant that have one yield. `next` is another restaurant's, for the same.
YIELD = record("next symbol customers tables first_ticket tickets ticket_room restaurant")
TABLE = record(
    "customers tickets yield_id symbol first_node nodes"
    " start length document"  # Its yield, in `State.table_text`.
    " link"  # Scratch: the next table to relabel, or its number after compaction.
    " pinned"  # PINNED if known spans rest on its label, HELD if such a label uses it, or 0.
)
PINNED, HELD = 1, 2
FRAME = record("symbol start length")
VISIT = record(
    "node choice origin start length"  # `node` is NONE within a label.
    " entered copy"  # The first and the last copy on the way to this node.
)


class Grammar(Struct):
    """An IndexedGrammar. Chains share it, and never change it."""

    symbols = Array(SYMBOL)
    rules = Array(RULE)
    branches = Array(BRANCH_RULE)
    distribution_prior = Array(np.float64)
    literal_rules = Array(np.int32)
    literal_count = Int()
    typical_terminal = Int()
    is_typical = Array(np.int8)
    literals = Nested(Trie)  # Those of two terminals or more.
    programs = Array(PROGRAM)
    steps = Array(STEP)
    start = Int()
    masks = Array(MASK)
    mask_labels = Array(np.int8)
    label_count = Int()
    unary_depth = Int()
    adaptor_nesting = Int()
    longest_yield = Int()
    labels_hold_outputs = Int()
    # Each document has its own copy of the last rules, distributions and restaurants.
    document_rules = Int()
    document_distributions = Int()
    document_restaurants = Int()
    shared_distributions = Int()


# How much is known of an item.
UNCONSTRAINED, UNCROSSED_EDGES, KNOWN_SPANS = 0, 1, 2


class Text(Struct):
    """Items."""

    symbols = Array(np.int32)
    offsets = Array(np.int64)
    documents = Array(np.int32)
    constraints = Array(np.int8)  # Per item.
    edges = Array(np.int8)  # Empty, or per place, the end included. FREE between items.
    spans = Array(REQUIRED_SPAN)  # Sorted by their starts, which are places in the text.
    span_offsets = Array(np.int32)  # Per place, the first that starts there or later; or empty.


class State(Struct):
    """One chain. Pools only grow during a sweep, and are compacted after it."""

    grammar = Nested(Grammar)
    text = Nested(Text)
    random = Nested(Random)

    rule_counts = Array(np.int32)
    distribution_counts = Array(np.int32)
    restaurants = Array(RESTAURANT)
    discount = Array(np.float64)  # Per family.
    concentration = Array(np.float64)

    nodes = Array(NODE)
    node_count = Int()
    tree_offsets = Array(np.int64)  # Into `nodes`, between sweeps.
    tables = Array(TABLE)
    table_count = Int()
    table_text = Nested(Text)  # The tables' yields, end to end and in the tables' order.

    yield_trie = Nested(Trie)
    live_trie_nodes = Int()  # When the trie was last rebuilt.
    yields = Array(YIELD)
    yield_count = Int()
    # Only where labels must fit known spans: each yield's tables, as a list that keeps closed ones.
    lists_tables = Int()
    first_tables = Array(np.int32)  # Per yield.
    next_tables = Array(np.int32)  # Per table.
    tickets = Array(np.int32)
    ticket_count = Int()

    stack = Array(FRAME)  # Scratch for every walk of a tree.
    draft = Array(NODE)  # The derivation being proposed.
    visits = Array(VISIT)  # Scratch for `trace`, which leaves the first `visit_count` alone.
    visit_count = Int()
    detours = Array(FRAME)  # Its stack.


@inlined
def yields_end(state: State, tables: int) -> int:
    """Where the yields of the first so many tables end."""
    return state.tables[tables - 1].start + state.tables[tables - 1].length if tables else 0


@inlined
def push_frame(state: State, depth: int, symbol: int, start: int, length: int) -> int:
    frame = state.stack[depth]
    frame.symbol, frame.start, frame.length = symbol, start, length
    return depth + 1
