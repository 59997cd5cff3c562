"""Trees in the order in which unrolled lists derive them (compiler/back/unrolling.py), and back.

There a late rule, one that is left-recursive, stands between its children and not before them.
An unrolled node's length is of no use, and starts as the number of terminals that follow the node.
"""

from agdsl.compiler.back.binarized import NONE
from agdsl.engine.runtime.kernel import inlined, kernel
from agdsl.engine.state.pools import Grammar, State, push_frame


@inlined
def _is_unrolled(grammar: Grammar, choice: int) -> bool:
    return choice >= 0 and grammar.symbols[grammar.rules[choice].symbol].unrolled != 0


@inlined
def _subtree_end(state: State, node: int) -> int:
    left_over = state.nodes[node].length
    while left_over:
        choice = state.nodes[node].choice
        if choice < 0 or state.grammar.rules[choice].branch == NONE:
            left_over -= state.nodes[node].length
        node += 1
    return node


@inlined
def _put(state: State, node: int, choice: int, length: int) -> None:
    state.nodes[node].choice, state.nodes[node].length = choice, length


@kernel
def unfold_trees(state: State, trees: int) -> None:
    grammar, nodes = state.grammar, state.nodes
    for item in range(trees):
        node, waiting = state.tree_offsets[item], 0
        left_over = nodes[node].length
        while left_over:
            choice, length = nodes[node].choice, nodes[node].length
            if not _is_unrolled(grammar, choice):
                for _ in range(_subtree_end(state, node) - node):
                    nodes[node - waiting] = nodes[node]
                    node += 1
                left_over -= length
                if waiting and state.stack[waiting - 1].start == left_over:
                    late = state.stack[waiting - 1]
                    _put(state, node - waiting, late.symbol, late.length)
                    waiting -= 1
                continue
            if grammar.branches[grammar.rules[choice].branch].late:
                due = left_over - nodes[node + 1].length
                waiting = push_frame(state, waiting, choice, due, left_over - length)
            else:
                _put(state, node - waiting, choice, left_over - length)
            node += 1


@inlined
def _measure(state: State, first: int, end: int) -> None:
    """Give the unrolled nodes their lengths, and note in the draft where each subtree begins."""
    grammar, nodes, begins = state.grammar, state.nodes, state.draft
    for node in range(end - first):
        begins[node].choice = node
    node, waiting, position = first, 0, 0  # A frame is a node, its start and its children to come.
    while node < end:
        choice = nodes[node].choice
        if _is_unrolled(grammar, choice):
            children = 1 + (grammar.branches[grammar.rules[choice].branch].right != NONE)
            waiting, node = push_frame(state, waiting, node, position, children), node + 1
            continue
        position, node = position + nodes[node].length, _subtree_end(state, node)
        while waiting:
            frame = state.stack[waiting - 1]
            frame.length -= 1
            if frame.length:
                break
            done, waiting = frame.symbol, waiting - 1
            nodes[done].length = position - frame.start
            if node < end and _is_unrolled(grammar, nodes[node].choice):
                parent = grammar.branches[grammar.rules[nodes[node].choice].branch]
                if parent.late and parent.left == grammar.rules[nodes[done].choice].symbol:
                    begins[node - first].choice = begins[done - first].choice
                    waiting, node = push_frame(state, waiting, node, frame.start, 1), node + 1
                    break


@kernel
def fold_trees(state: State, trees: int) -> None:
    for item in range(trees):
        first, end, waiting = state.tree_offsets[item], state.tree_offsets[item + 1], 0
        _measure(state, first, end)
        for node in range(end - 1, first - 1, -1):
            choice, length = state.nodes[node].choice, state.nodes[node].length
            begin = first + state.draft[node - first].choice
            waiting = push_frame(state, waiting, choice, begin, length)
            while waiting and state.stack[waiting - 1].start == node:
                waiting -= 1
                _put(
                    state, node + waiting, state.stack[waiting].symbol, state.stack[waiting].length
                )
