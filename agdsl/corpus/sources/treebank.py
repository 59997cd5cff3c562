"""Penn-style bracketed trees, on one line or several."""

import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple, cast

import regex

from agdsl.corpus.sources.rows import Source, source_name
from agdsl.corpus.symbols.tokens import normalise
from agdsl.errors import DataError
from agdsl.garbage import collector_paused
from agdsl.language.scanner import PATTERNS
from agdsl.text import read_blocks

ROOT = "ROOT"
_TRACE = "-NONE-"
_COMMENT_MARKS = ("#", ";", "*x*")
_TREE_LINE = re.compile(r"\(\s*\(?[^\s()]*(\s.*\))?\s*|\s+[()].*|\s*")

# Most nodes are a tag and a word, which are read in one step.
_TOKEN = re.compile(r"\([^\s()]+ [^\s()]+\)|[()]|[^\s()]+")

Child = str | tuple[str]  # A leaf, or (label,).


class LocalTree(NamedTuple):
    """A node and its children: one use of a rule."""

    label: str
    children: tuple[Child, ...]


class Treebank(NamedTuple):
    name: str
    local_trees: list[LocalTree]  # The distinct ones.
    local_lines: list[int]  # Where each of them first occurs.
    trees: list[list[int]]  # Each as its local trees, in preorder.
    leaves: list[list[str]]
    lines: list[int]  # Where each tree starts.

    def spans(self, tree: int) -> list[tuple[str, int, int]]:
        """Each node's label, first leaf and end, in preorder."""
        nodes = map(self.local_trees.__getitem__, self.trees[tree])
        spans: list[tuple[str, int, int]] = []
        waiting: list[Child | int] = [("",)]  # What follows; a number is a span to end.
        leaves = 0
        while waiting:
            match waiting.pop():
                case str():
                    leaves += 1
                case int(span):
                    spans[span] = (*spans[span][:2], leaves)
                case _:
                    label, children = next(nodes)
                    waiting += [len(spans), *reversed(children)]
                    spans.append((label, leaves, leaves))
        return spans


def starts_with_tree(lines: Iterable[str]) -> bool:
    filled = filter(None, map(str.strip, lines))
    return next((x for x in filled if not x.startswith(_COMMENT_MARKS)), "").startswith("(")


def holds_trees(lines: Sequence[str]) -> bool:
    """Whether it is trees throughout, and not text that happens to start with a bracket."""
    trees = (line for line in lines if not line.startswith(_COMMENT_MARKS))
    shaped = starts_with_tree(lines) and all(map(_TREE_LINE.fullmatch, trees))
    return shaped and any(re.search(r"\([^\s()]+\s+\S", line) for line in lines)


def nonterminal_name(label: str) -> str:
    """A label as a grammar can spell it: NP-SBJ is NP_SBJ, PRP$ is PRP_DOLLAR_SIGN."""

    def spelled(mark: regex.Match[str]) -> str:
        return f"_{unicodedata.name(mark[0], 'MARK')}_"

    name = label
    if regex.search(r"\W", label):
        name = regex.sub(r"[^\w-]", spelled, label.strip("-") or "HYPHEN")
        name = re.sub(r"[-_ ]+", "_", name).strip("_")
    name = name[:1].upper() + name[1:]
    return name if regex.fullmatch(PATTERNS["NAME"], name) and name != "Gap" else f"X{name}"


def read_treebank(source: Source, encoding: str | None = None) -> Treebank:
    """From a file, or from strings or tree objects whose `str` is bracketed text."""
    if isinstance(source, str | os.PathLike):
        lines: Iterable[str] = (line for block in read_blocks(source, encoding) for line in block)
    else:
        lines = map(str, cast(Iterable[object], source))
    return parse_treebank(lines, source_name(source))


@collector_paused()
def parse_treebank(lines: Iterable[str], name: str, keep_repeats: bool = False) -> Treebank:
    """Traces are dropped; and so, unless `keep_repeats`, is a node whose one child has its label.

    An outer bracket with no label is dropped too, or is ROOT if it has several children.
    """
    bank = Treebank(name, [], [], [], [], [])
    numbers: dict[tuple[str, tuple[Child, ...]], int] = {}
    unclosed: list[tuple[str, list[Child], int, int]] = []  # Label, children, place, line.
    nodes: list[int] = []
    leaves: list[str] = []
    label, children, place, opened = "", [], 0, 0  # type: tuple[str, list[Child], int, int]
    at_label, trace = False, (_TRACE,)
    tagged: dict[str, tuple[int, str, tuple[str]]] = {}  # Each one's local tree, leaf and label.

    def local_tree(label: str, children: tuple[Child, ...], line: int) -> int:
        number = numbers.setdefault((label, children), len(numbers))
        if number == len(bank.local_trees):
            bank.local_trees.append(LocalTree(label, children))
            bank.local_lines.append(line)
        return number

    def end_tree(line: int) -> None:
        if not leaves:
            raise DataError(f"{name}:{line}: this tree has only traces, and so no words")
        bank.trees.append([node for node in nodes if node >= 0])
        bank.leaves.append(leaves.copy())
        bank.lines.append(line)
        nodes.clear()
        leaves.clear()

    for number, line in enumerate(lines, 1):
        if not unclosed and line.lstrip().startswith(_COMMENT_MARKS):
            continue
        for token in _TOKEN.findall(normalise(line)):
            if token == "(":
                unclosed.append((label, children, place, opened))
                label, children, place, opened, at_label = "", [], len(nodes), number, True
                nodes.append(-1)
                continue
            if token[0] == "(":
                if token not in tagged:
                    tag, word = token[1:-1].split()
                    node = -1 if tag == _TRACE else local_tree(tag, (word,), number)
                    tagged[token] = node, word, (tag,)
                node, word, closed = tagged[token]
                if node >= 0:
                    nodes.append(node)
                    leaves.append(word)
                children.append(closed)
                at_label = False
                if not unclosed:
                    end_tree(number)
                continue
            if not unclosed:
                what = "closes no bracket" if token == ")" else "stands outside any tree"
                raise DataError(
                    f"{name}:{number}: {token[:40]!r} {what}; a tree is written as"
                    " (S (NP Sam) (VP barks))"
                )
            if token != ")":
                if at_label:
                    label, at_label = token, False
                elif label == _TRACE:
                    children.append(trace)
                else:
                    children.append(token)
                    leaves.append(token)
                continue

            if not children:
                raise DataError(f"{name}:{opened}: ({label}) is empty, and no rule derives nothing")
            if trace in children:
                children = [child for child in children if child != trace]
            if not label and len(unclosed) == 1 and len(children) > 1:
                label = ROOT
            if not label and len(unclosed) > 1:
                raise DataError(
                    f"{name}:{opened}: a bracket has no label; only one around a whole tree may"
                    " lack it. Is a ')' missing before it?"
                )
            closed = (label,) if children else trace
            if label and children and (keep_repeats or children != [closed]):
                nodes[place] = local_tree(label, tuple(children), opened)
            if len(unclosed) == 1:
                end_tree(opened)
            label, children, place, opened = unclosed.pop()
            children.append(closed)
            at_label = False
    if unclosed:
        first = unclosed[1][3] if len(unclosed) > 1 else opened
        raise DataError(
            f"{name}:{first}: the tree that starts here is not closed; a ')' is missing"
        )
    if not bank.trees:
        raise DataError(f"{name}: there is no tree in it")
    return bank
