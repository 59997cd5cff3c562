"""The brackets of trees against a treebank's, as evalb counts them with Collins's parameters."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from itertools import accumulate, compress

from agdsl.analysis.row_trees import UNANALYSED
from agdsl.analysis.scores.measures import FScore, Scores
from agdsl.corpus.sources.treebank import Treebank, nonterminal_name
from agdsl.corpus.symbols.escapes import unescaped
from agdsl.errors import DataError

_PUNCTUATION = {nonterminal_name(tag) for tag in (",", ":", "``", "''", ".")}
_UNCOUNTED = ("ROOT", "ROOT_", "TOP", UNANALYSED)
_BEFORE_TAGS = re.compile(r"(?<=.)[-=](?=.)")
_USUAL_TAG = re.compile(r"[A-Z]{1,4}|\d+")
Brackets = Counter[tuple[str, int, int]]


def score_brackets(found: Treebank, gold: Treebank) -> Scores:
    if len(found.trees) != len(gold.trees):
        raise DataError(
            f"{found.name} has {len(found.trees):,} trees and {gold.name} has {len(gold.trees):,};"
            " they must be those of the same sentences, in the same order"
        )
    counts = {name: [0, 0, 0] for name in ("labelled", "unlabelled", "right_branching")}
    gold_categories = {node.label: _category(node.label) for node in gold.local_trees}
    categories = _found_categories(found, gold_categories)
    for tree in range(len(gold.trees)):
        tags = _tags(gold, tree)
        words = [_name(tag) not in _PUNCTUATION for tag in tags]
        wanted = _brackets(gold, tree, words, gold_categories)
        given = _brackets(found, tree, _aligned(found, gold, tree, tags, words), categories)
        length, bare = sum(words), _unlabelled(wanted)
        baseline = Counter(("", start, length) for start in range(max(1, length - 1)) if length)
        pairs = (given, wanted), (_unlabelled(given), bare), (baseline, bare)
        for sums, (ours, theirs) in zip(counts.values(), pairs, strict=True):
            for place, brackets in enumerate((ours & theirs, ours, theirs)):
                sums[place] += brackets.total()
    return Scores(
        "brackets",
        len(gold.trees),
        {name: FScore.of_counts(*sums) for name, sums in counts.items()},
        f"{len(gold.trees):,} trees; tags, punctuation and function tags are not counted;"
        " right_branching is an unlabelled baseline",
        [],
    )


_name = cache(nonterminal_name)


def _category(label: str) -> str:
    """NP-SBJ-1 and NP=2 are an NP, and a particle is an adverb phrase."""
    category = _BEFORE_TAGS.split(label)[0]
    return "ADVP" if category == "PRT" else category


def _found_categories(found: Treebank, gold: Mapping[str, str]) -> dict[str, str]:
    """The category of each found label. `gold` has those of gold's labels.

    A grammar that was read off a treebank spells NP-SBJ as NP_SBJ. So a label that gold lacks is
    taken for such a spelling if it is one of gold's categories with function tags.
    """
    parts = {label: _BEFORE_TAGS.split(label) for label in gold}
    respelled = {_name(label): category for label, category in gold.items()}
    bare = {_name(parts[label][0]): category for label, category in gold.items()}
    gold_tags = {tag for _, *tags in parts.values() for tag in tags}

    def category_of(label: str) -> str:
        if label in gold or _BEFORE_TAGS.search(label):
            return _category(label)
        if label in respelled:
            return respelled[label]
        names = label.replace("_EQUALS_SIGN_", "_").split("_")
        for size in range(len(names), 0, -1):
            first, tags = "_".join(names[:size]), names[size:]
            are_tags = all(tag in gold_tags or _USUAL_TAG.fullmatch(tag) for tag in tags)
            if first in bare and are_tags and not _spells_a_mark(tags):
                return bare[first]
        return _category(label)

    return {label: category_of(label) for label in {node.label for node in found.local_trees}}


def _spells_a_mark(tags: list[str]) -> bool:
    """NP_PLUS_SIGN_S stands for NP+S, which has no function tag."""
    for size in range(1, len(tags) + 1):
        name = " ".join(tags[:size])
        with suppress(KeyError, TypeError):
            if unicodedata.name(unicodedata.lookup(name), "") == name:
                return True
    return False


def _is_tag(bank: Treebank, node: int) -> bool:
    first, *others = bank.local_trees[node].children
    return isinstance(first, str) and not others


def _tags(bank: Treebank, tree: int) -> list[str]:
    tags = [""] * len(bank.leaves[tree])
    for node, (label, start, _) in zip(bank.trees[tree], bank.spans(tree), strict=True):
        if _is_tag(bank, node):
            tags[start] = label
    return tags


def _brackets(
    bank: Treebank, tree: int, words: list[bool], categories: Mapping[str, str]
) -> Brackets:
    before = [0, *accumulate(words)]
    return Counter(
        (categories[label], before[start], before[end])
        for node, (label, start, end) in zip(bank.trees[tree], bank.spans(tree), strict=True)
        if before[start] < before[end]
        and not _is_tag(bank, node)
        and categories[label] not in _UNCOUNTED
    )


def _unlabelled(brackets: Brackets) -> Brackets:
    return Counter(("", start, end) for _, start, end in brackets.elements())


def _aligned(
    found: Treebank, gold: Treebank, tree: int, tags: list[str], words: list[bool]
) -> list[bool]:
    """Which found leaves count. They are gold's words or tags, with or without punctuation."""
    leaves = [unescaped(leaf).lower() for leaf in found.leaves[tree]]
    for spelled in (gold.leaves[tree], tags):
        whole = [unescaped(leaf).lower() for leaf in spelled]
        if leaves == whole:
            return words
        if leaves == list(compress(whole, words)):
            return [True] * len(leaves)
    raise DataError(
        f"{found.name}:{found.lines[tree]}: this tree's words are not those of the tree at"
        f" {gold.name}:{gold.lines[tree]}, which starts {' '.join(gold.leaves[tree][:6])!r}"
    )
