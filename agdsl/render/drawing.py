"""Trees as SVG and analyses as HTML, for notebooks and the report. Nothing here recurses."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import TYPE_CHECKING

from agdsl.errors import printable

if TYPE_CHECKING:
    from agdsl.analysis.analyses import Analysis

# The least probability of each shade, from the surest down.
SHADES = (0.95, 0.8, 0.6, 0.0)
ANALYSIS_STYLE = """
.ag-row { line-height: 1.5; margin: 2px 0; text-align: start; }
.ag-span { display: inline-block; vertical-align: top; margin: 2px; padding: 0 4px; color: #1c2430;
  border: 1px solid #8793a3; border-radius: 4px; text-align: center; overflow-wrap: anywhere; }
.ag-span small { display: block; font-size: 10px; line-height: 1.4; color: #434e5e; }
.ag-bare { display: inline-block; vertical-align: top; margin: 3px 2px; overflow-wrap: anywhere;
  white-space: pre-wrap; min-width: 0.6em; }
.ag-shade0 { background: #e6f0fa; border-color: #b5cbe3; }
.ag-shade1 { background: #fdf5d3; border-color: #dfcf86; }
.ag-shade2 { background: #fde0b0; border-color: #dba755; }
.ag-shade3 { background: #f8bba6; border-color: #cf7252; }
"""
_NOT_MATHS = "tex2jax_ignore mathjax_ignore"  # Or a notebook would typeset `$...$` in the data.
_NOTEBOOK_ROWS, _NOTEBOOK_SYMBOLS, _LONGEST_TEXT = 10, 500, 60
_LABEL_SIZE, _LEAF_SIZE, _LEVEL, _GAP = 11, 15, 34, 8  # Pixels.


def clipped(text: str, most: int = _LONGEST_TEXT) -> str:
    return printable(text if len(text) <= most else text[: most - 1] + "…")


def direction(texts: Iterable[str]) -> str:
    """`rtl` if most letters are written from the right, else `ltr`."""
    kinds = Counter(map(unicodedata.bidirectional, "".join(texts)))
    return "rtl" if kinds["R"] + kinds["AL"] > kinds["L"] else "ltr"


def analysis_html(analysis: "Analysis", labelled: bool, most_symbols: int) -> str:
    """Each span as a box that is shaded by its probability. It needs ANALYSIS_STYLE."""
    symbols = [clipped(symbol) for symbol in analysis.symbols[:most_symbols]]
    spans = [span for span in analysis.spans if span.start < len(symbols)]
    pieces: list[str] = []
    unclosed: list[tuple[int, int, str]] = []  # The start, end and closing tags of each.
    done = 0

    def write_up_to(end: int) -> None:
        nonlocal done
        alone = unclosed and unclosed[-1][:2] == (done, end)
        if text := escape(analysis.joiner.join(symbols[done:end])):
            pieces.append(f"<bdi>{text}</bdi>" if alone else f'<bdi class="ag-bare">{text}</bdi>')
        done = end

    for span in [*spans, None]:
        start = span.start if span else len(symbols)
        while unclosed and unclosed[-1][1] <= start:
            write_up_to(unclosed[-1][1])
            pieces.append(unclosed.pop()[2])
        write_up_to(start)
        if span:
            label = escape(clipped(span.label))
            shade = sum(span.probability < least for least in SHADES)
            title = f"{label}: {span.probability:.0%}"
            pieces.append(f'<span class="ag-span ag-shade{shade}" title="{title}">')
            caption = f'<small dir="ltr">{label}</small>' * labelled
            unclosed.append((start, min(span.end, len(symbols)), f"{caption}</span>"))
    if len(symbols) < len(analysis.symbols):
        pieces.append('<span class="ag-bare">…</span>')
    return f'<div class="ag-row" dir="{direction(symbols)}">{"".join(pieces)}</div>'


def notebook_html(analyses: Sequence["Analysis"]) -> str:
    """The first few analyses, with their style."""
    shown = analyses[:_NOTEBOOK_ROWS]
    labelled = len({span.label for analysis in shown for span in analysis.spans}) > 1
    rows = [analysis_html(each, labelled, _NOTEBOOK_SYMBOLS) for each in shown]
    rest = f"The first {len(shown)} of {len(analyses):,} rows" * (len(shown) < len(analyses))
    return f'<style>{ANALYSIS_STYLE}</style><div class="{_NOT_MATHS}">{"".join(rows)}{rest}</div>'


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
        f'<svg xmlns="http://www.w3.org/2000/svg" class="{_NOT_MATHS}" width="{width:.0f}"'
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
