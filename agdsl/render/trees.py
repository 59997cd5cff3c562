"""The engine's trees as objects and as bracketed text, without hidden or helper symbols.

The engine writes a tree's nodes in preorder as (choice, length), where a choice is a rule, or
~symbol for an adapted node, which the derivation of its base follows. Nothing here recurses.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import NONE, BinarizedGrammar
from agdsl.corpus.ragged import offsets_of
from agdsl.corpus.symbols.escapes import ESCAPES
from agdsl.render.drawing import tree_svg

GAP_TEXT = "-GAP-"
_NOTEBOOK_LEAVES = 100
_UNSAFE = re.compile(r"[()\s]")


def escaped(text: str) -> str:
    """A label or symbol as bracketed text spells it."""
    text = _UNSAFE.sub(lambda match: ESCAPES.get(match[0], ESCAPES[" "]), text) or GAP_TEXT
    return f"{text} " if text.endswith("\\") else text  # NLTK reads `\)` as part of a symbol.


class Tree:
    """A labelled node, whose children are trees and symbols. `str` gives bracketed text."""

    __slots__ = ("children", "label")

    def __init__(self, label: str, children: Sequence["Tree | str"] = ()) -> None:
        self.label = label
        self.children = list(children)

    def _walk(self) -> Iterator["Tree | str | None"]:
        """Preorder, with None where a subtree ends."""
        pending: list[Tree | str | None] = [self]
        while pending:
            yield (node := pending.pop())
            if isinstance(node, Tree):
                pending += [None, *reversed(node.children)]

    def leaves(self) -> list[str]:
        return [node for node in self._walk() if isinstance(node, str)]

    def subtrees(self) -> list["Tree"]:
        """This tree and all within it, in preorder."""
        return [node for node in self._walk() if isinstance(node, Tree)]

    def _outline(self) -> list[tuple[str] | str | None]:
        return [(node.label,) if isinstance(node, Tree) else node for node in self._walk()]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tree) and self._outline() == other._outline()

    def __str__(self) -> str:
        pieces = []
        for node in self._walk():
            if isinstance(node, Tree):
                pieces.append(f" ({escaped(node.label)}")
            else:
                pieces.append(")" if node is None else f" {escaped(node)}")
        return "".join(pieces)[1:]

    def __repr__(self) -> str:
        return f"<Tree {self}>"

    def svg(self, most_leaves: int | None = None) -> str:
        """The tree as an SVG drawing, cut short after so many leaves."""
        outline = self._outline()
        return tree_svg(outline, most_leaves or len(outline))

    def _repr_svg_(self) -> str:
        return self.svg(_NOTEBOOK_LEAVES)


class _Outline(NamedTuple):
    """The visible nodes of several trees, in preorder, over all their leaves."""

    symbols: NDArray[np.int32]
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    terminals: NDArray[np.int32]
    leaf_offsets: NDArray[np.int64]  # For each tree.


def _outline(
    grammar: BinarizedGrammar, nodes: NDArray[np.void], offsets: NDArray[np.int64]
) -> _Outline:
    nodes, offsets = nodes[offsets[0] : offsets[-1]], offsets - offsets[0]
    choices, lengths = nodes["choice"], nodes["length"]
    is_rule = choices >= 0
    rules = np.where(is_rule, choices, 0)
    symbols = np.where(is_rule, grammar.rule_symbol[rules], ~choices)
    literals = np.where(is_rule, grammar.rule_literal[rules], NONE)
    lexical = literals != NONE
    positions = offsets_of(lengths * lexical)
    starts = positions[:-1]
    shifts = grammar.literal_offsets[literals[lexical]] - starts[lexical]
    places = np.repeat(shifts, lengths[lexical]) + np.arange(positions[-1])
    visible = grammar.symbol_visible[symbols]
    visible[offsets[:-1][np.diff(offsets) > 0]] = True  # A tree needs its root.
    return _Outline(
        symbols[visible],
        starts[visible],
        (starts + lengths)[visible],
        grammar.literal_terminals[places],
        positions[offsets],
    )


def build_tree(
    grammar: BinarizedGrammar, nodes: NDArray[np.void], leaves: Sequence[str] | None = None
) -> Tree:
    """One item's tree. `leaves` spell its symbols; by default the grammar's terminals do."""
    outline = _outline(grammar, nodes, np.array([0, len(nodes)]))
    if leaves is None:
        leaves = [grammar.terminals[terminal] for terminal in outline.terminals.tolist()]
    top = Tree("")
    unfinished, done = [(top, len(leaves) + 1)], 0
    spans = zip(*(column.tolist() for column in outline[:3]), strict=True)
    for symbol, start, end in chain(spans, [(NONE, len(leaves), NONE)]):
        while done < start:
            parent, parent_end = unfinished[-1]
            parent.children += leaves[done : min(start, parent_end)]
            done = min(start, parent_end)
            while unfinished[-1][1] == done:
                unfinished.pop()
        if symbol != NONE:
            tree = Tree(grammar.symbol_names[symbol])
            unfinished[-1][0].children.append(tree)
            unfinished.append((tree, end))
    (root,) = top.children
    assert isinstance(root, Tree)
    return root


def bracketed(
    grammar: BinarizedGrammar,
    nodes: NDArray[np.void],
    offsets: NDArray[np.int64],
    leaves: Sequence[Sequence[str]] | None = None,
) -> list[str]:
    """The text of each tree nodes[offsets[i]:offsets[i + 1]], or "" where that is empty.

    `leaves[i]` spell item i's symbols; by default the grammar's terminals do.
    """
    outline = _outline(grammar, nodes, offsets)
    count = len(outline.terminals)
    if leaves is None:
        distinct, inverse = np.unique(outline.terminals, return_inverse=True)
        texts = [f" {escaped(grammar.terminals[terminal])}" for terminal in distinct.tolist()]
        spelled = np.array(texts, object)[inverse]
    else:
        present = np.flatnonzero(np.diff(offsets)).tolist()
        flat = list(chain.from_iterable(leaves[item] for item in present))
        spellings = {leaf: f" {escaped(leaf)}" for leaf in set(flat)}
        spelled = np.array([spellings[leaf] for leaf in flat], object)
    closing = np.bincount(outline.ends - 1, minlength=count)
    depths, inverse = np.unique(closing, return_inverse=True)
    closers = np.array([")" * depth for depth in depths.tolist()], object)[inverse]
    labels, inverse = np.unique(outline.symbols, return_inverse=True)
    openers = np.array([f" ({escaped(grammar.symbol_names[each])}" for each in labels], object)

    # Each leaf is two pieces, which follow the opening brackets that start at it.
    pieces = np.column_stack([spelled, closers]).ravel()
    text = np.insert(pieces, 2 * outline.starts, openers[inverse]).tolist()
    edges = outline.leaf_offsets
    bounds = (2 * edges + np.searchsorted(outline.starts, edges)).tolist()
    return ["".join(text[start:end])[1:] for start, end in zip(bounds, bounds[1:], strict=False)]
