"""The binarized grammar with its analyses, laid out as the engine reads it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import ADAPTED, BRANCH, LEXICAL, NONE, BinarizedGrammar
from agdsl.compiler.back.lengths import yield_lengths
from agdsl.compiler.back.mixture import Mixture, find_mixture
from agdsl.compiler.back.structure import Graph, Structure

# Fixed weights become pseudo-counts so large that real counts round away, which lets one
# formula, (count + prior) / (total + prior total), serve every rule.
FIXED_SCALE = 2.0**200


def record(integers: str, reals: str = "") -> np.dtype:
    """A record of 32-bit integer fields and 64-bit real ones."""
    fields = [(name, "f8") for name in reals.split()] + [(n, "i4") for n in integers.split()]
    return np.dtype(fields, align=True)


SYMBOL = record(
    "kind shortest longest per_document"
    " first_branch end_branch"  # Of a BRANCH.
    " distribution"  # Of a LEXICAL symbol.
    " base family restaurant program"  # Of an ADAPTED symbol; no program if labels never change.
    " row"  # The symbol whose chart row it uses: its child's, if that is its only rule.
    " spine output"  # `output` numbers the outputs, and is NONE elsewhere.
    " has_outputs"  # Strictly below it.
    " mask label"  # Its MASK, and its number among the labels of known spans.
    " origin next_copy"  # Itself or what it is a copy of (copies.py); a symbol's copies are linked.
    " unrolled"  # At an item's top, the states of unrolling.py stand for it.
)
RULE = record("symbol distribution branch per_document", "prior")  # No branch if lexical.
BRANCH_RULE = record(
    "left right rule"
    " final"  # It ends the spine.
    " late"  # It is unrolled and left-recursive.
    " unless"  # Of a copy's branch: the facts that rule it out.
)
# Which spans known edges and known spans leave to a symbol. roles.py has the terms.
MASK = record("output leaf lowest element follows_bare")
OUTER_OUTPUT, INNERMOST_OUTPUT, PLAIN_MASKS = 0, 1, 2  # These two heed only edges.
ABOVE, ALIKE, OWN = 1, 2, 4  # Where a label is, for the symbols with some mask.
STEP = record("symbol anchor")
# What the chart computes for one root. Program 0 is for items. Those for labels follow, with
# parents before their unary children, and then those for lists.
PROGRAM = record("root first_step end_step longest_literal longest_yield longest_document_yield")

LIST = record("element more last program")  # L -> X L (more) | X (last), where X is adapted.


@dataclass(frozen=True, eq=False)
class IndexedGrammar:
    binarized: BinarizedGrammar
    symbols: NDArray[np.void]
    rules: NDArray[np.void]
    branches: NDArray[np.void]
    distribution_prior: NDArray[np.float64]
    # Row 0 is for shared rules and row 1 for per-document ones; literal i has [i] up to [i + 1].
    literal_rules: NDArray[np.int32]
    # Many terminals' shared rules differ only in the terminal, as those of `Topic[k] -> .` do.
    typical_terminal: int
    is_typical: NDArray[np.bool_]  # Per terminal.
    programs: NDArray[np.void]
    steps: NDArray[np.void]  # Children before their unary parents, and the spine last.
    lists: NDArray[np.void]  # Those that the type move can edit.
    masks: NDArray[np.void]
    mask_labels: NDArray[np.int8]  # [mask, label]
    unary_depth: int  # The most nodes over one span.
    adaptor_nesting: int  # The most adapted nodes on a path down a tree.
    longest_element: int  # Of the lists along the spine.
    mixture: Mixture | None


def index_grammar(grammar: BinarizedGrammar) -> IndexedGrammar:
    structure = Structure(grammar)
    heights = np.array(structure.unary_heights())
    shortest, longest = yield_lengths(grammar)
    for symbol in np.argsort(heights, kind="stable").tolist():
        match structure.rules[symbol]:
            case [(child, right)] if right == NONE:  # The chart reads the child's cells unchecked.
                shortest[symbol] = max(shortest[symbol], shortest[child])
                longest[symbol] = min(longest[symbol], longest[child])
    spine = structure.spine()
    rules, branches, distribution_prior = _rules(grammar, spine)

    symbols = np.full(len(heights), NONE, SYMBOL)
    symbols["kind"], symbols["per_document"] = grammar.symbol_kind, grammar.symbol_per_document
    symbols["base"], symbols["family"] = grammar.symbol_base, grammar.symbol_family
    # A window may end where a spine symbol starts, which leaves that symbol an empty span.
    symbols["shortest"], symbols["longest"] = np.where(spine, 0, shortest), longest
    symbols["spine"], symbols["origin"], symbols["unrolled"] = spine, np.arange(len(spine)), 0
    owners, first, count = np.unique(
        grammar.rule_symbol[branches["rule"]], return_index=True, return_counts=True
    )
    symbols["first_branch"] = symbols["end_branch"] = symbols["distribution"] = 0
    symbols["first_branch"][owners], symbols["end_branch"][owners] = first, first + count
    lexical = grammar.rule_literal != NONE
    symbols["distribution"][grammar.rule_symbol[lexical]] = grammar.rule_distribution[lexical]
    adapted = np.flatnonzero(grammar.symbol_kind == ADAPTED)
    by_scope = adapted[np.argsort(grammar.symbol_per_document[adapted], kind="stable")]
    symbols["restaurant"][by_scope] = np.arange(len(adapted))
    symbols["row"] = _rows(structure, heights, spine)

    outputs = np.flatnonzero(grammar.symbol_output)
    symbols["output"][outputs] = np.arange(len(outputs))
    symbols["has_outputs"] = 0
    symbols["has_outputs"][list(structure.above(outputs.tolist()))] = 1
    outer = symbols["has_outputs"][outputs]
    symbols["mask"][outputs] = np.where(outer, OUTER_OUTPUT, INNERMOST_OUTPUT)

    choosing = structure.choosing(shortest.tolist(), longest.tolist())
    relabelled = adapted[np.isin(adapted, list(structure.above(choosing)))]
    relabelled = relabelled[np.argsort(-heights[relabelled], kind="stable")]
    symbols["program"][relabelled] = 1 + np.arange(len(relabelled))
    roots = [grammar.start, *grammar.symbol_base[relabelled].tolist()]
    lists = _lists(structure, symbols, branches, len(roots))
    roots += rules["symbol"][lists["more"]].tolist()
    programs, steps = index_programs(structure, symbols, heights.tolist(), roots)

    literal_rules = _literal_rules(grammar, rules)
    typical_terminal, is_typical = _typical(rules, literal_rules[0, : len(grammar.terminals) + 1])
    return IndexedGrammar(
        binarized=grammar,
        symbols=symbols,
        rules=rules,
        branches=branches,
        distribution_prior=distribution_prior,
        literal_rules=literal_rules,
        typical_terminal=typical_terminal,
        is_typical=is_typical,
        mixture=find_mixture(structure, choosing, symbols, branches),
        programs=programs,
        steps=steps,
        lists=lists,
        masks=np.array([(1, 0, 0, 0, 0), (1, 1, 0, 0, 0)], MASK),
        mask_labels=np.zeros((PLAIN_MASKS, 0), np.int8),
        unary_depth=int(heights.max()) + 1,
        adaptor_nesting=structure.adaptor_nesting(),
        longest_element=longest_element(symbols, branches),
    )


def longest_element(symbols: NDArray, branches: NDArray) -> int:
    in_list = (branches["right"] != NONE) & (symbols["spine"][branches["right"]] == 1)
    return int(symbols["longest"][branches["left"][in_list]].max(initial=0))


def _rules(grammar: BinarizedGrammar, spine: NDArray[np.bool_]) -> tuple[NDArray, NDArray, NDArray]:
    scale = np.where(grammar.distribution_learned, 1.0, FIXED_SCALE)
    distribution_prior = grammar.distribution_prior * scale
    distribution_prior[0] = FIXED_SCALE
    distribution_prior[distribution_prior == 0] = 1.0  # An empty set; avoids dividing by zero.

    rules = np.zeros(len(grammar.rule_symbol), RULE)
    rules["symbol"], rules["distribution"] = grammar.rule_symbol, grammar.rule_distribution
    rules["prior"] = grammar.rule_prior * scale[grammar.rule_distribution]
    rules["per_document"] = grammar.symbol_per_document[grammar.rule_symbol]
    branching = np.flatnonzero(grammar.rule_left != NONE)
    rules["branch"] = NONE
    rules["branch"][branching] = np.arange(len(branching))

    branches = np.zeros(len(branching), BRANCH_RULE)
    left, right = grammar.rule_left[branching], grammar.rule_right[branching]
    branches["left"], branches["right"], branches["rule"] = left, right, branching
    last = np.where(right == NONE, left, right)
    branches["final"] = spine[grammar.rule_symbol[branching]] & ~spine[last]
    return rules, branches, distribution_prior


def _rows(structure: Structure, heights: NDArray, spine: NDArray[np.bool_]) -> NDArray:
    grammar = structure.grammar
    # Windows and known spans mask the rows of the spine and of outputs, so those keep their own.
    may_share = (grammar.symbol_kind == BRANCH) & ~spine & ~grammar.symbol_output
    rows = np.arange(len(heights))
    for symbol in np.argsort(heights, kind="stable").tolist():
        match structure.rules[symbol]:
            case [(child, right)] if right == NONE and may_share[symbol]:
                rows[symbol] = rows[child]
    return rows


def _literal_rules(grammar: BinarizedGrammar, rules: NDArray) -> NDArray[np.int32]:
    literals = np.arange(len(grammar.literal_offsets))
    bounds = np.zeros((2, len(literals)), np.int32)
    for scope in (0, 1):
        block = np.flatnonzero((rules["branch"] == NONE) & (rules["per_document"] == scope))
        if len(block):
            bounds[scope] = block[0] + np.searchsorted(grammar.rule_literal[block], literals)
    return bounds


def _typical(rules: NDArray, bounds: NDArray) -> tuple[int, NDArray[np.bool_]]:
    """The median terminal by rules owned, and the terminals with the same symbols and priors."""
    counts = np.diff(bounds)
    terminal = min(int(np.searchsorted(bounds[1:], (bounds[0] + bounds[-1]) / 2)), len(counts) - 1)
    is_typical = counts == counts[terminal]
    offsets = np.arange(counts[terminal])
    alike, typical = bounds[:-1][is_typical, None] + offsets, bounds[terminal] + offsets
    same = [rules[field][alike] == rules[field][typical] for field in ("symbol", "prior")]
    is_typical[is_typical] = np.all(same, axis=(0, 2))
    return terminal, is_typical


def _lists(structure: Structure, symbols: NDArray, branches: NDArray, program: int) -> NDArray:
    lists: list[tuple[int, ...]] = []
    for symbol, rules in enumerate(structure.rules):
        element = rules[0][0] if len(rules) == 2 else NONE
        if (
            sorted(rules) == [(element, NONE), (element, symbol)]
            and symbols["kind"][element] == ADAPTED
            and not symbols["per_document"][[symbol, element]].any()
            and symbol not in structure.below([element])
        ):
            own = branches[symbols["first_branch"][symbol] :][:2]
            last, more = own["rule"][np.argsort(own["right"])]
            lists.append((element, more, last, program + len(lists)))
    return np.array(lists, LIST)


def index_programs(
    graph: Graph, symbols: NDArray, heights: list[int], roots: list[int]
) -> tuple[NDArray, NDArray]:
    order = list(zip(symbols["spine"].tolist(), heights, range(len(heights)), strict=True))
    programs = []
    steps: list[tuple[int, int]] = []
    for root in roots:
        anchors = graph.anchors(root)
        reached = symbols[list(anchors)]
        adapted = reached[reached["kind"] == ADAPTED]
        seeded = (
            reached[reached["kind"] == LEXICAL],
            adapted[adapted["per_document"] == 0],
            adapted[adapted["per_document"] == 1],
        )
        longest = [group["longest"].max(initial=0) for group in seeded]
        programs.append((root, len(steps), len(steps) + len(anchors), *longest))
        steps += sorted(anchors.items(), key=lambda step: order[step[0]])
    return np.array(programs, PROGRAM), np.array(steps, STEP)
