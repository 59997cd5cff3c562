"""Check stored trees against the grammar and the text, before any kernel trusts them."""

from agdsl.compiler.back.binarized import ADAPTED, NONE
from agdsl.engine.runtime.kernel import inner, kernel
from agdsl.engine.state.pools import State, Text, push_frame
from agdsl.engine.state.trie import ROOT, find_node


@inner
def _is_literal(state: State, text: Text, rule: int, start: int, length: int) -> bool:
    grammar, literal = state.grammar, text.symbols[start]
    if length > 1:
        node = find_node(grammar.literals, ROOT, text.symbols, start, start + length, False)
        literal = NONE if node == NONE else grammar.literals.slots[node].value
    if literal == NONE:
        return False
    bounds = grammar.rules[rule].per_document * (grammar.literal_count + 1) + literal
    return grammar.literal_rules[bounds] <= rule < grammar.literal_rules[bounds + 1]


@inner
def _is_customer(
    state: State, text: Text, table: int, symbol: int, document: int, start: int
) -> bool:
    info = state.tables[table]
    same = info.symbol == symbol
    for offset in range(info.length):
        same &= state.table_text.symbols[info.start + offset] == text.symbols[start + offset]
    return same and (info.document == document or not state.grammar.symbols[symbol].per_document)


@inner
def _is_derivation(
    state: State,
    text: Text,
    first: int,
    size: int,
    root: int,
    start: int,
    length: int,
    document: int,
) -> bool:
    grammar = state.grammar
    depth = push_frame(state, 0, root, start, length)
    for index in range(first, first + size):
        if depth == 0:
            return False
        depth -= 1
        frame, choice = state.stack[depth], state.nodes[index].choice
        symbol, start, length = frame.symbol, frame.start, frame.length
        info = grammar.symbols[symbol]
        if (
            length != state.nodes[index].length
            or not max(1, info.shortest) <= length <= info.longest
        ):
            return False
        if choice < 0:
            if not (
                info.kind == ADAPTED
                and ~choice < state.table_count
                and state.tables[~choice].length == length
                and _is_customer(state, text, ~choice, symbol, document, start)
            ):
                return False
        elif choice >= len(grammar.rules) or grammar.rules[choice].symbol != symbol:
            return False
        elif grammar.rules[choice].branch == NONE:
            if not _is_literal(state, text, choice, start, length):
                return False
        else:
            branch, split = grammar.branches[grammar.rules[choice].branch], length
            if branch.right != NONE:
                split = state.nodes[index + 1].length if index + 1 < first + size else 0
                if not 0 < split < length:
                    return False
                depth = push_frame(state, depth, branch.right, start + split, length - split)
            depth = push_frame(state, depth, branch.left, start, split)
    return depth == 0


@kernel
def are_derivations(state: State, trees: int) -> bool:
    """Whether each tree and label derives its text. Tables' own fields must be in range."""
    grammar, text, offsets = state.grammar, state.text, state.tree_offsets
    valid = True
    for item in range(trees):
        first, start = offsets[item], text.offsets[item]
        size, length = offsets[item + 1] - first, text.offsets[item + 1] - start
        root = grammar.start
        valid &= _is_derivation(state, text, first, size, root, start, length, text.documents[item])
    for table in range(state.table_count):
        info = state.tables[table]
        root = grammar.symbols[info.symbol].base
        valid &= _is_derivation(
            state,
            state.table_text,
            info.first_node,
            info.nodes,
            root,
            info.start,
            info.length,
            info.document,
        )
    return valid
