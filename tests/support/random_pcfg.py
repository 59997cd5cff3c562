"""Seeded random grammars, and what enumerating every tree says of them."""

import math
import random
from collections import Counter
from itertools import product

import numpy as np

from agdsl.compiler.back.rule_text import RuleBodies, literal_symbols, written_rules
from tests.support.posterior import body_of

STRINGS = ["".join(each) for length in range(1, 6) for each in product("ab", repeat=length)]


def random_grammar(seed, adapted=False, underflow=False):
    """With unary chains, long rules and literals, lists, limits, and symbols tied to an edge.

    With `underflow`, no item's probability can be computed without logs.
    """
    rng = random.Random(seed)
    names = [f"N{number}" for number in range(rng.randint(2, 5))]
    # Children that only come later make anchored symbols and bounded lengths.
    ordered = rng.random() < 0.6

    def literal():
        return '"' + "".join(rng.choices("ab", k=rng.choice([1, 1, 1, 2, 3]))) + '"'

    def child(pool):
        return rng.choice(pool) if pool and rng.random() < 0.75 else literal()

    lines = ['Top -> N0 @1e-280 | "z"'] if underflow else []
    for place, name in enumerate(names):
        later = names[place + 1 :]
        pool = later if ordered else names
        shapes = [
            literal(),
            ".",
            child(later),
            f"{child(pool)} {child(pool)}",
            f"{child(pool)} {child(pool)} {child(pool)}",
            f"{child(later)}+",
            f"{child(later)} {name}",
            f"{name} {child(later)}",
        ]
        bodies = [rng.choice(shapes[:3] + shapes[5:6]), *rng.sample(shapes, rng.randint(0, 3))]
        bodies += later[:1] * (rng.random() < 0.5)
        modifiers = f"limit({rng.randint(1, 4)}) " * (place > 0 and rng.random() < 0.3)
        modifiers += "adapt " * (adapted and rng.random() < 0.4)
        alternatives = " | ".join(f"{body} @{rng.uniform(0.1, 2):.3f}" for body in bodies)
        lines.append(f"{modifiers}{name} -> {alternatives}")
    return "\n".join(lines)


def rule_numbers(grammar):
    """The number of each (name, body), with bodies as `posterior.body_of` gives them."""
    bodies, numbers = RuleBodies(grammar), {}
    for rule in written_rules(grammar).tolist():
        parts = [
            [(grammar.symbol_names[child],)] if child >= 0 else literal_symbols(grammar, ~child)
            for child in bodies.of(rule)
        ]
        owner = grammar.distribution_symbol[grammar.rule_distribution[rule]]
        numbers[grammar.symbol_names[owner], tuple(sum(parts, []))] = rule
    return numbers


def rule_uses(tree):
    uses = Counter([(tree[0], body_of(tree))])
    for child in tree[1:]:
        if not isinstance(child, str):
            uses += rule_uses(child)
    return uses


def forest(model, symbols, numbers, log_weights):
    """Every tree, its log weight, and how often it uses each rule."""
    trees = model.parses(model.grammar.start, tuple(symbols))
    counts = np.zeros((len(trees), len(log_weights)))
    for row, tree in zip(counts, trees, strict=True):
        for use, count in rule_uses(tree).items():
            row[numbers[use]] = count
    return trees, counts @ log_weights, counts


def log_sum(logs):
    top = max(logs, default=-math.inf)
    return top if top == -math.inf else top + math.log(sum(math.exp(x - top) for x in logs))
