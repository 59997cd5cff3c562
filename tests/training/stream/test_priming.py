"""The grammar that a batch is sampled with, and the sums of batches' counts."""

import math
import random
from collections import Counter

import numpy as np
import pytest

from agdsl.compiler.back.dirichlet import Distributions
from agdsl.compiler.back.indexed import index_grammar
from agdsl.engine.weighted.job import INNER_SPAN
from agdsl.engine.weighted.lexicon import Lexicon
from agdsl.engine.weighted.parser import WeightedParser, rule_table
from agdsl.training.estimation.evidence import Yields
from agdsl.training.stream.priming import primed
from tests.support.compiling import Compiled


def lexicon(symbol, entries):
    lengths = np.array([len(terminals) for terminals, _ in entries], np.int32)
    terminals = np.array([t for terminals, _ in entries for t in terminals], np.int32)
    weights = np.array([count for _, count in entries], np.float64)
    symbols = np.full(len(entries), symbol, np.int32)
    return Lexicon(symbols, weights, lengths, terminals, 0 * lengths, np.zeros(0, INNER_SPAN))


@pytest.mark.parametrize("top", ["S -> W S | W", "S[doc] -> W S[doc] | W"])
def test_a_base_is_an_even_mixture_of_the_yields_and_of_the_counted_rules(top):
    lines = ["a", "ab", "aab", "baba"]
    compiled = Compiled(f'{top}\nadapt W -> "a" | "b" | "ab"', lines)
    grammar, known = compiled.binarized, {"a": 1.0, "ab": 3.0, "bab": 4.0}
    entries = [([compiled.vocabulary.index(c) for c in word], n) for word, n in known.items()]
    uses = 7.0 * (grammar.rule_literal == compiled.vocabulary.index("b"))
    found, origins = primed(grammar, uses, lexicon(grammar.symbol_names.index("W"), entries))

    def probability(text):
        def word(w):
            return (known.get(w, 0) / 8 + {"a": 0.1, "b": 0.8, "ab": 0.1}.get(w, 0)) / 2

        longer = (word(text[:cut]) * probability(text[cut:]) for cut in range(1, len(text)))
        return (word(text) + sum(longer)) / 2

    distributions = Distributions(found, len(lines))
    shared, own = np.split(distributions.prior_mean, [distributions.shared])
    parser = WeightedParser(index_grammar(found))
    parser.weigh(rule_table(shared))
    scores = parser.scores(compiled.items, rule_table(own) if len(own) else None)
    assert scores == pytest.approx([math.log(probability(line)) for line in lines])
    assert np.array_equal(
        found.rule_symbol[origins >= 0], grammar.rule_symbol[origins[origins >= 0]]
    )


def test_yields_add_up_and_the_rarest_go_past_the_bound():
    draw = random.Random(0)
    batches = [
        [(tuple(draw.choices(range(3), k=2)), draw.random()) for _ in range(9)] for _ in "abc"
    ]
    nobody = np.zeros(9, np.int32)
    parts = [Yields.of(lexicon(0, each), nobody, np.ones(1)) for each in batches]
    added, wanted = Yields.added(parts).commonest(5), Counter()
    for spelling, count in sum(batches, []):
        wanted[spelling] += count
    spellings = list(map(tuple, added.lexicon.terminals.reshape(-1, 2).tolist()))
    found = dict(zip(spellings, added.lexicon.counts, strict=True))
    assert found == pytest.approx(dict(wanted.most_common(5))) and added.totals == [3]
    assert list(added.samples) == [sum(s in dict(each) for each in batches) for s in spellings]
