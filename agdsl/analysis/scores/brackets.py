"""The brackets of trees against a treebank's, as evalb counts them with Collins's parameters."""

from collections import Counter
from functools import cache
from itertools import accumulate, compress

from agdsl.analysis.row_trees import UNANALYSED
from agdsl.analysis.scores.measures import FScore, Scores
from agdsl.corpus.escapes import unescaped
from agdsl.corpus.treebank import Treebank, nonterminal_name
from agdsl.errors import DataError

_PUNCTUATION = {nonterminal_name(tag) for tag in (",", ":", "``", "''", ".")}
_UNCOUNTED = ("ROOT", "TOP", nonterminal_name(UNANALYSED))
Brackets = Counter[tuple[str, int, int]]


def score_brackets(found: Treebank, gold: Treebank) -> Scores:
    if len(found.trees) != len(gold.trees):
        raise DataError(
            f"{found.name} has {len(found.trees):,} trees and {gold.name} has {len(gold.trees):,};"
            " they must be those of the same sentences, in the same order"
        )
    counts = {name: [0, 0, 0] for name in ("labelled", "unlabelled", "right_branching")}
    for tree in range(len(gold.trees)):
        tags = _tags(gold, tree)
        words = [_name(tag) not in _PUNCTUATION for tag in tags]
        wanted = _brackets(gold, tree, words)
        given = _brackets(found, tree, _aligned(found, gold, tree, tags, words))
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


@cache
def _category(label: str) -> str:
    """NP-SBJ-1 is an NP, and a particle is an adverb phrase."""
    name = _name(label)
    return "ADVP" if name == "PRT" else name.split("_")[0]


def _is_tag(bank: Treebank, node: int) -> bool:
    first, *others = bank.local_trees[node].children
    return isinstance(first, str) and not others


def _tags(bank: Treebank, tree: int) -> list[str]:
    tags = [""] * len(bank.leaves[tree])
    for node, (label, start, _) in zip(bank.trees[tree], bank.spans(tree), strict=True):
        if _is_tag(bank, node):
            tags[start] = label
    return tags


def _brackets(bank: Treebank, tree: int, words: list[bool]) -> Brackets:
    before = [0, *accumulate(words)]
    return Counter(
        (_category(label), before[start], before[end])
        for node, (label, start, end) in zip(bank.trees[tree], bank.spans(tree), strict=True)
        if before[start] < before[end]
        and not _is_tag(bank, node)
        and _category(label) not in _UNCOUNTED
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
