"""Expected counts, span probabilities and best parses against the enumeration of every tree."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from agdsl.compiler.back.dirichlet import Distributions
from agdsl.compiler.back.indexed import index_grammar
from agdsl.compiler.back.separators import find_separators
from agdsl.corpus.distinct import distinct_items
from agdsl.corpus.items import REQUIRED_SPAN, UNCROSSED, Known
from agdsl.engine.state.span import CERTAIN
from agdsl.engine.weighted.parser import WeightedParser, rule_table
from tests.support.compiling import Compiled, plain_tree
from tests.support.posterior import Constraint, spans_of
from tests.support.random_pcfg import STRINGS, forest, log_sum, random_grammar, rule_numbers


def random_log_weights(distributions, seed, scale=1.0):
    """They are 0 for helper rules, and sum to less than 1 elsewhere, as those of VB do."""
    counts = np.random.default_rng(seed).exponential(2, len(distributions.rules))
    return distributions.variational(counts)[0] * scale


def named(grammar, spans, bounds):
    return {
        (grammar.symbol_names[symbol], start - bounds[0], end - bounds[0]): count / CERTAIN
        for start, end, symbol, _, count in spans.tolist()
        if bounds[0] <= start < bounds[1]
    }


def check_against_enumeration(compiled, seed, scale=1.0, constraints=None):
    grammar, items, model = compiled.binarized, compiled.items, compiled.model()
    distributions = Distributions(grammar, items.documents.max() + 1)
    log_weights = random_log_weights(distributions, seed, scale)
    shared, counts = distributions.shared, np.zeros(len(log_weights))
    tables = [rule_table(np.exp(logs), logs) for logs in np.split(log_weights, [shared])]
    tables[0].counts, tables[1].counts = np.split(counts, [shared])
    parser = WeightedParser(index_grammar(grammar))
    parser.weigh(tables[0])
    scores = parser.count_rules(items, tables[1])
    nodes, offsets, spans, best = parser.best_trees(items, tables[1], probabilities=True)
    likely, failed = parser.likely_spans(items, tables[1])
    assert list(failed) == np.flatnonzero(scores == -np.inf).tolist()
    assert parser.scores(items, tables[1]) == pytest.approx(scores)

    numbers, expected = rule_numbers(grammar), np.zeros(len(counts))
    own = len(grammar.rule_symbol) - shared
    for item, row in enumerate(compiled.rows):
        slots = np.append(np.arange(shared), shared + items.documents[item] * own + np.arange(own))
        trees, logs, uses = forest(model, row, numbers, log_weights[slots])
        if constraints:
            logs[[not model.allows(tree, constraints[item]) for tree in trees]] = -np.inf
        assert scores[item] == pytest.approx(log_sum(logs), rel=1e-11, abs=1e-11)
        assert best[item] == pytest.approx(max(logs, default=-np.inf), rel=1e-11, abs=1e-11)
        if not trees:
            assert offsets[item] == offsets[item + 1]
            continue
        posterior = np.exp(logs - log_sum(logs))
        expected[slots] += posterior @ uses
        tree = plain_tree(grammar, nodes["choice"][offsets[item] : offsets[item + 1]].tolist())
        assert logs[trees.index(tree)] == pytest.approx(best[item], rel=1e-11, abs=1e-11)
        wanted = Counter()
        for probability, each in zip(posterior, trees, strict=True):
            outputs = {span for span in spans_of(each) if span[0] in compiled.grammar.outputs}
            wanted.update(dict.fromkeys(outputs, probability))
        of_best, listed = (
            named(grammar, found, items.offsets[item : item + 2]) for found in (spans, likely)
        )
        assert of_best.keys() == wanted.keys() & set(spans_of(tree))
        assert listed.keys() >= {span for span in wanted if wanted[span] > 1.001e-3}
        for span, probability in (*of_best.items(), *listed.items()):
            assert probability == pytest.approx(wanted[span], abs=2e-9)
    written = np.isin(distributions.rules, list(numbers.values()))
    assert counts[written] == pytest.approx(expected[written], rel=1e-8, abs=1e-9)
    return expected


@pytest.mark.parametrize("scale", [1.0, 2000.0], ids=["probabilities", "logs"])
@pytest.mark.parametrize("seed", range(24))
def test_random_grammars(seed, scale):
    text = random_grammar(seed) + "\noutput N0" * (seed % 2)
    compiled = Compiled(text, STRINGS[:30])
    model = compiled.model()
    # Only a batch in which every item has a parse is left in probabilities.
    lines = ["".join(row) for row in compiled.rows if scale > 1 or model.parses("N0", tuple(row))]
    lines = [line for line in lines if len(model.parses("N0", tuple(line))) < 300]
    compiled = Compiled(text, lines + lines[::3])
    assert check_against_enumeration(compiled, seed, scale).sum() > 0


@pytest.mark.parametrize("scale", [1.0, 2000.0], ids=["probabilities", "logs"])
@pytest.mark.parametrize("copies", [1, 2])
@pytest.mark.parametrize(
    "text",
    [
        'S -> A\nA -> B\nB -> C C | C\nC -> D\nD -> E\nE -> "a" | "b" | E "b"',
        'output B\nS -> A A | A\nA -> B\nB -> "ab" | . | B B',
        "index k = 1..4\nS -> X[k]\nX[k] -> X[1] X[2] | X[2] X[1] | .",
        "index k = 1..2\noutput T\nD[doc] -> C[doc]+\nC[doc] -> T[k]\nT[k] -> .",
        'output W\nS -> (W | P)+\nW -> "a"+\nP -> "b"',
        'S -> V[doc]+\nV[doc] -> W[doc]\nW[doc] -> . | "ab" | W[doc] "b"',
    ],
    ids=[
        "shared rows",
        "an output's row",
        "shared pairs",
        "topics",
        "separators",
        "sets in documents",
    ],
)
def test_structures(text, copies, scale):
    lines = (STRINGS[:14] + STRINGS[6:9]) * copies  # Batches of every width.
    check_against_enumeration(Compiled(text, lines, [n % 3 for n in range(len(lines))]), 0, scale)


def test_a_long_item_spans_several_vectors():
    text = 'output W\nS -> W+\nW -> "ab" | "aab" | "a" B\nB -> "b" | "ab" | "bb"'
    check_against_enumeration(Compiled(text, ["aababbaabababb", "abababbaabaabab"]), 0)


def test_known_edges_tell_equal_items_apart():
    compiled = Compiled("output W\nS -> W+\nW -> C+\nC -> .", ["abab"] * 3)
    edges = np.zeros(12, np.int8)
    edges[[2, 10]] = UNCROSSED
    known = Known(edges, np.zeros(4, np.int64), np.zeros(0, REQUIRED_SPAN))
    compiled.items = replace(compiled.items, known=known)
    assert distinct_items(compiled.items).numbers.tolist() == [0, 1, 0]
    cut = Constraint({2: UNCROSSED})
    check_against_enumeration(compiled, 0, constraints=[cut, Constraint(), cut])


@pytest.mark.parametrize(
    ("text", "separators"),
    [
        ('S -> (W | P)+\nW -> C+\nC -> "a" | "b"\nP -> "c" | "b"', "c"),
        ('S -> X | S X\nX -> "ab" | "c"', "c"),
        ("S -> X+\nX -> .", "abc"),
        ('S -> X+ "c"\nX -> .', ""),
        ("limit(9) S -> X+\nX -> .", ""),
        ("adapt S -> X+\nX -> .", ""),
    ],
)
def test_separators(text, separators):
    grammar = Compiled(text, ["abc"]).binarized
    assert (
        "".join(grammar.terminals[t] for t in np.flatnonzero(find_separators(grammar)))
        == separators
    )


def test_a_long_item_has_the_same_spans_in_logs_and_when_lifted():
    compiled = Compiled('output W\nS -> W+\nW -> "a" | "b" | "ab" | "c" @1e4', ["ab" * 400])
    parser = WeightedParser(index_grammar(compiled.binarized))
    parser.weigh(rule_table(Distributions(compiled.binarized).prior_mean))
    (first, _), (lifted, _) = (parser.likely_spans(compiled.items) for _ in range(2))
    word = 1 / 2 / 10_003
    assert parser.scores(compiled.items) == pytest.approx([400 * np.log(word + word**2)])
    assert len(first) == 400 and np.abs(first["count"] - lifted["count"]).max() <= 1
