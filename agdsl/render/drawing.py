"""Trees as SVG, for notebooks and the report. Nothing here recurses."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from html import escape

from agdsl.errors import printable

NOT_MATHS = "tex2jax_ignore mathjax_ignore"  # Or a notebook would typeset `$...$` in the data.
_LONGEST_TEXT = 60
_LABEL_SIZE, _LEAF_SIZE, _LEVEL, _GAP = 11, 15, 34, 8  # Pixels.


def clipped(text: str, most: int = _LONGEST_TEXT) -> str:
    return printable(text if len(text) <= most else text[: most - 1] + "…")


def direction(texts: Iterable[str]) -> str:
    """`rtl` if most letters are written from the right, else `ltr`."""
    kinds = Counter(map(unicodedata.bidirectional, "".join(texts)))
    return "rtl" if kinds["R"] + kinds["AL"] > kinds["L"] else "ltr"


@dataclass
class _Node:
    text: str
    depth: int
    is_leaf: bool
    children: list["_Node"] = field(default_factory=list)
    width: float = 0  # Of its whole subtree.
    left: float = 0
    centre: float = 0


def tree_svg(outline: Iterable[tuple[str] | str | None], most_leaves: int) -> str:
    """A tree from its preorder: (label,) opens a node, None closes it, and a string is a leaf."""
    nodes = _placed(_visible_nodes(outline, most_leaves))
    bottom = max(node.depth for node in nodes)
    width, height = nodes[0].width + _GAP, bottom * _LEVEL + 30
    mirrored = direction(node.text for node in nodes if node.is_leaf) == "rtl"

    def x(node: _Node) -> int:
        return round(width - node.centre if mirrored else node.centre)

    def y(node: _Node) -> int:
        return (bottom if node.is_leaf else node.depth) * _LEVEL + 18

    lines, texts = [], []
    for node in nodes:
        for child in node.children:
            top = y(child) - (_LEAF_SIZE if child.is_leaf else _LABEL_SIZE)
            lines.append(f"M{x(node)} {y(node) + 4}v8H{x(child)}V{top}")
        look = f' font-size="{_LEAF_SIZE}" fill="#1c2430"' * node.is_leaf
        texts.append(f'<text x="{x(node)}" y="{y(node)}"{look}>{escape(node.text)}</text>')
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" class="{NOT_MATHS}" width="{width:.0f}"'
        f' height="{height}" viewBox="0 0 {width:.0f} {height}" font-family="sans-serif"'
        f' font-size="{_LABEL_SIZE}" fill="#1f5fa8" text-anchor="middle" direction="ltr">'
        '<rect width="100%" height="100%" fill="white"/>'
        f'<path d="{"".join(lines)}" fill="none" stroke="#9aa5b4" shape-rendering="crispEdges"/>'
        f"{''.join(texts)}</svg>"
    )


def _visible_nodes(outline: Iterable[tuple[str] | str | None], most_leaves: int) -> list[_Node]:
    """In preorder. An ellipsis stands for all that follows the last leaf that there is room for."""
    nodes: list[_Node] = []
    path: list[_Node] = []
    leaves = 0
    for entry in outline:
        if entry is None:
            path.pop()
            continue
        full = leaves == most_leaves or len(nodes) > 10 * most_leaves
        text = "…" if full else entry if isinstance(entry, str) else entry[0]
        nodes.append(node := _Node(clipped(text), len(path), full or isinstance(entry, str)))
        if path:
            path[-1].children.append(node)
        if full:
            break
        if node.is_leaf:
            leaves += 1
        else:
            path.append(node)
    return nodes


def _placed(nodes: list[_Node]) -> list[_Node]:
    """Each subtree gets a column of its own, so nothing overlaps."""
    for node in reversed(nodes):
        own = text_width(node.text) * (_LEAF_SIZE if node.is_leaf else _LABEL_SIZE) + _GAP
        node.width = max(own, sum(child.width for child in node.children))
    nodes[0].left = _GAP / 2
    for node in nodes:
        node.centre = node.left + node.width / 2
        left = node.centre - sum(child.width for child in node.children) / 2
        for child in node.children:
            child.left, left = left, left + child.width
    return nodes


def text_width(text: str) -> float:
    """A generous guess, in ems, since the font is the reader's."""
    width = 0.0
    for character in text:
        if unicodedata.east_asian_width(character) in ("W", "F") or character in "mwMW":
            width += 1
        elif not unicodedata.combining(character):
            width += 0.75 if character.isupper() else 0.6
    return width
