"""Trees that use unary rules which no grammar can have, since they close a cycle."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache

from agdsl.compiler.back.binarized import NONE, BinarizedGrammar
from agdsl.corpus.sources.treebank import LocalTree, Treebank
from agdsl.graphs import reached


def without_unary_cycles(
    bank: Treebank,
    grammar: BinarizedGrammar,
    symbol: Callable[[str], int | None],
    has_rule: Callable[[str, str], bool],
) -> Treebank:
    """Where the grammar lacks such a rule, the child gives way to its own children.

    That is how `agc convert` replaces the rule, so a treebank fits the grammar read off it.
    """

    def node(label: str) -> int | str:
        return label if (number := symbol(label)) is None else number

    unary = {n: child for n, local in enumerate(bank.local_trees) if (child := _only_child(local))}
    lacking = [n for n, child in unary.items() if not has_rule(bank.local_trees[n].label, child)]
    if not lacking:
        return bank
    below: defaultdict[int | str, list[int | str]] = defaultdict(list)
    rules = (grammar.rule_left != NONE) & (grammar.rule_right == NONE)
    for parent, left in zip(grammar.rule_symbol[rules], grammar.rule_left[rules], strict=True):
        below[int(parent)].append(int(left))
    for adapted, base in enumerate(grammar.symbol_base.tolist()):
        below[adapted] += [base] * (base != NONE)
    for number, child in unary.items():
        below[node(bank.local_trees[number].label)].append(node(child))
    under = cache(lambda label: set(reached([node(label)], below.__getitem__)))
    cyclic = {n for n in lacking if node(bank.local_trees[n].label) in under(unary[n])}

    local_trees, local_lines = bank.local_trees.copy(), bank.local_lines.copy()

    def spliced(tree: list[int], line: int) -> list[int]:
        kept, parent = [], None  # The label that awaits children.
        for number in tree:
            if parent is None and number in cyclic:
                parent = local_trees[number].label
            elif parent is None:
                kept.append(number)
            elif number not in unary or has_rule(parent, unary[number]):
                kept.append(len(local_trees))
                local_trees.append(LocalTree(parent, local_trees[number].children))
                local_lines.append(line)
                parent = None
        return kept

    trees = list(map(spliced, bank.trees, bank.lines))
    return bank._replace(local_trees=local_trees, local_lines=local_lines, trees=trees)


def _only_child(local: LocalTree) -> str | None:
    (first, *others) = local.children
    return first[0] if isinstance(first, tuple) and not others else None
