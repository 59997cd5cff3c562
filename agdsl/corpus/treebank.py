"""Penn-style bracketed trees, on one line or several."""

import os
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import regex

from agdsl.corpus.corpus import Corpus
from agdsl.corpus.reading import read_corpus
from agdsl.corpus.settings import ReadOptions
from agdsl.corpus.sources import Source, source_name
from agdsl.corpus.tokens import normalise
from agdsl.errors import DataError
from agdsl.garbage import collector_paused
from agdsl.language.scanner import PATTERNS
from agdsl.text import read_blocks

# Brackets are spelled as in the Penn Treebank.
ESCAPES = {"(": "-LRB-", ")": "-RRB-", " ": "-SP-"}
COMMENT_MARKS = ("#", ";", "*x*")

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


def unescaped(text: str) -> str:
    for character, escape in ESCAPES.items() if "-" in text else ():
        text = text.replace(escape, character)
    return text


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
        lines = map(str, source)
    return parse_treebank(lines, source_name(source))


@collector_paused()
def parse_treebank(lines: Iterable[str], name: str) -> Treebank:
    """An unlabelled outer bracket is dropped, and so is a node whose one child has its label."""
    bank = Treebank(name, [], [], [], [], [])
    numbers: dict[tuple[str, tuple[Child, ...]], int] = {}
    unclosed: list[tuple[str, list[Child], int, int]] = []  # Label, children, place, line.
    nodes: list[int] = []
    leaves: list[str] = []
    label, children, place, opened = "", [], 0, 0  # type: tuple[str, list[Child], int, int]
    at_label = False
    tagged: dict[str, tuple[int, str, tuple[str]]] = {}  # Each one's local tree, leaf and label.

    def local_tree(label: str, children: tuple[Child, ...], line: int) -> int:
        number = numbers.setdefault((label, children), len(numbers))
        if number == len(bank.local_trees):
            bank.local_trees.append(LocalTree(label, children))
            bank.local_lines.append(line)
        return number

    def end_tree(line: int) -> None:
        bank.trees.append([node for node in nodes if node >= 0])
        bank.leaves.append(leaves.copy())
        bank.lines.append(line)
        nodes.clear()
        leaves.clear()

    for number, line in enumerate(lines, 1):
        if not unclosed and line.lstrip().startswith(COMMENT_MARKS):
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
                    tagged[token] = local_tree(tag, (word,), number), word, (tag,)
                node, word, closed = tagged[token]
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
                else:
                    children.append(token)
                    leaves.append(token)
                continue

            if not children:
                raise DataError(f"{name}:{opened}: ({label}) is empty, and no rule derives nothing")
            if not label and (len(unclosed) > 1 or len(children) > 1):
                raise DataError(
                    f"{name}:{opened}: a bracket has no label; only one around a whole tree may"
                    " lack it. Is a ')' missing before it?"
                )
            closed = (label,)
            if label and children != [closed]:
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


@collector_paused()
def treebank_corpus(bank: Treebank, options: ReadOptions) -> Corpus:
    """One row and one item for each tree, of all its leaves."""
    reading = replace(options, input="lines", keep_spaces=False)
    spell = cache(lambda leaf: reading.tokenizer.spell(unescaped(leaf)))
    rows = [[symbol for leaf in leaves for symbol in spell(leaf)] for leaves in bank.leaves]
    for row, line in zip(rows, bank.lines, strict=True):
        if not row:
            raise DataError(f"{bank.name}:{line}: this tree's leaves hold no symbol")
    corpus = read_corpus(rows, reading)
    # A model of a word list is given word lists to parse.
    reading = replace(reading, input="wordlist") if options.input == "wordlist" else reading
    rows_at_lines = replace(corpus.rows, lines=np.array(bank.lines, np.int64))
    return replace(corpus, name=bank.name, options=reading, rows=rows_at_lines)
