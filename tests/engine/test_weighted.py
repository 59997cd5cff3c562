"""Expected counts, span probabilities and best parses against the enumeration of every tree."""

from dataclasses import replace

import numpy as np
import pytest

from agdsl.compiler.back.dirichlet import Distributions
from agdsl.compiler.back.indexed import index_grammar
from agdsl.corpus.distinct import distinct_items
from agdsl.corpus.items import REQUIRED_SPAN, UNCROSSED, Known
from agdsl.engine.weighted import WeightedChain
from tests.support.compiling import Compiled, plain_tree
from tests.support.posterior import Constraint, spans_of
from tests.support.random_pcfg import STRINGS, forest, log_sum, random_grammar, rule_numbers


def random_log_weights(distributions, seed, scale=1.0):
    """They are 0 for helper rules, and sum to less than 1 elsewhere, as those of VB do."""
    counts = np.random.default_rng(seed).exponential(2, len(distributions.rules))
    return distributions.variational(counts)[0] * scale


def check_against_enumeration(compiled, seed, lanes, scale=1.0, constraints=None):
    grammar, items, model = compiled.binarized, compiled.items, compiled.model()
    distributions = Distributions(grammar, items.documents.max() + 1)
    log_weights = random_log_weights(distributions, seed, scale)
    chain = WeightedChain(index_grammar(grammar), items, lanes=lanes)
    chain.weigh(np.exp(log_weights), log_weights)
    counts, scores = chain.expected_counts()
    best = chain.reparse(best=True)
    nodes, offsets = chain.trees()
    spans = chain.spans()
    probabilities = chain.span_probabilities(spans)

    numbers, expected = rule_numbers(grammar), np.zeros(len(counts))
    shared, own = distributions.shared, len(grammar.rule_symbol) - distributions.shared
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
        origin = items.offsets[item]
        for span, probability in zip(spans, probabilities, strict=True):
            if origin <= span["start"] < items.offsets[item + 1]:
                key = (
                    grammar.symbol_names[span["symbol"]],
                    span["start"] - origin,
                    span["end"] - origin,
                )
                wanted = posterior @ [key in set(spans_of(each)) for each in trees]
                assert probability == pytest.approx(wanted, abs=1e-9)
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
    assert check_against_enumeration(compiled, seed, 1 << seed % 4, scale).sum() > 0


@pytest.mark.parametrize("scale", [1.0, 2000.0], ids=["probabilities", "logs"])
@pytest.mark.parametrize("lanes", [1, 2, 4, 8])
@pytest.mark.parametrize(
    "text",
    [
        'S -> A\nA -> B\nB -> C C | C\nC -> D\nD -> E\nE -> "a" | "b" | E "b"',
        'output B\nS -> A A | A\nA -> B\nB -> "ab" | . | B B',
        "index k = 1..4\nS -> X[k]\nX[k] -> X[1] X[2] | X[2] X[1] | .",
        "index k = 1..2\noutput T\nD[doc] -> C[doc]+\nC[doc] -> T[k]\nT[k] -> .",
        'S -> V[doc]+\nV[doc] -> W[doc]\nW[doc] -> . | "ab" | W[doc] "b"',
    ],
    ids=["shared rows", "an output's row", "shared pairs", "topics", "sets in documents"],
)
def test_structures(text, lanes, scale):
    lines = STRINGS[:14] + STRINGS[6:10]
    check_against_enumeration(Compiled(text, lines, [n % 3 for n in range(18)]), 0, lanes, scale)


def test_a_long_item_spans_several_vectors():
    text = 'output W\nS -> W+\nW -> "ab" | "aab" | "a" B\nB -> "b" | "ab" | "bb"'
    check_against_enumeration(Compiled(text, ["aababbaabababb", "abababbaabaabab"]), 0, 1)


def test_known_edges_tell_equal_items_apart():
    compiled = Compiled("output W\nS -> W+\nW -> C+\nC -> .", ["abab"] * 3)
    edges = np.zeros(12, np.int8)
    edges[[2, 10]] = UNCROSSED
    known = Known(edges, np.zeros(4, np.int64), np.zeros(0, REQUIRED_SPAN))
    compiled.items = replace(compiled.items, known=known)
    assert distinct_items(compiled.items).numbers.tolist() == [0, 1, 0]
    cut = Constraint({2: UNCROSSED})
    check_against_enumeration(compiled, 0, 8, constraints=[cut, Constraint(), cut])


def test_equal_items_share_one_chart():
    compiled = Compiled("S -> S S | .", ["ab", "ba", "ab", "abb"] * 50)
    chain = WeightedChain(index_grammar(compiled.binarized), compiled.items)
    assert chain._work.plan.unit_count == 3
