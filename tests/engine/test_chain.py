"""Chains on inputs too large to enumerate. CI also runs this file with bounds checks."""

import math
import random
from collections import Counter

import numpy as np
import pytest
from scipy.special import gammaln

import agdsl
from agdsl.compiler.back.indexed import index_grammar
from agdsl.engine.chain import Chain
from agdsl.engine.weighted.parser import WeightedParser
from agdsl.model.failures import chart_bytes
from tests.support.compiling import Compiled, plain_tree

WORDS = "output W\nadapt W -> C+\nC -> .\n"
TOPICS = "index k = 1..11\noutput T\nD[doc] -> X[doc]+\nprior(0.1) X[doc] -> T[k]\n"
GRAMMARS = {
    "collocations": "start S\nS -> P+\nadapt limit(9) P -> W+\n" + WORDS,
    "left recursion": "start S\nS -> S W | W\n" + WORDS,
    "centre recursion": "output W\nadapt W -> C | C C | C W C\nC -> .",
    "literals": 'output M\nS -> M+\nprior(0.1) M -> substrings(1, 4) | "ab" C\nC -> "a" | "c"',
    "mixture": TOPICS + "prior(0.1) T[k] -> .",
    "topical phrases": TOPICS + "adapt limit(3) T[k] -> C[k]+\nC[k] -> .",
    "vocabularies": "start S\nS -> V[doc]+\nadapt V[doc] -> W\n" + WORDS,
}


def sentences(count, most_words, seed=0):
    draw = random.Random(seed)
    words = ["ab", "abc", "ca", "d", "bbad", "ec", "face"]
    return ["".join(draw.choices(words, k=draw.randint(1, most_words))) for _ in range(count)]


def started(text, lines, init="batch", **settings):
    compiled = Compiled(text, lines)
    chain = Chain(index_grammar(compiled.binarized), compiled.items, 1, type_moves=1, **settings)
    chain.initialise(init)
    return compiled, chain


def step(chain, sweeps):
    for _ in range(sweeps):
        chain.sweep()
        chain.keep_sample()


def same_snapshots(first, second):
    return all(map(np.array_equal, first.snapshot(), second.snapshot()))


def leaves(tree):
    return tree if isinstance(tree, str) else "".join(map(leaves, tree[1:]))


@pytest.fixture(scope="module", params=GRAMMARS)
def trained(request):
    lines = sentences(300, 5) + sentences(3, 30)
    compiled, chain = started(GRAMMARS[request.param], lines)
    step(chain, 4)
    return lines, compiled, chain


def test_trees_spell_their_items(trained):
    lines, compiled, chain = trained
    nodes, offsets = chain.trees()
    trees = np.split(nodes["choice"], offsets[1:-1])
    assert [leaves(plain_tree(compiled.binarized, tree)) for tree in trees] == lines


def test_counts_are_those_of_the_trees_and_labels(trained):
    snapshot = trained[2].snapshot()
    choices = np.concatenate([snapshot.trees["choice"], snapshot.labels["choice"]])
    rules = np.bincount(choices[choices >= 0], minlength=len(trained[1].binarized.rule_symbol))
    assert np.array_equal(trained[2].rule_counts(), rules)
    assert np.array_equal(snapshot.table_customers, np.bincount(~choices[choices < 0]))


def test_a_restored_chain_goes_on_bit_for_bit(trained):
    _, compiled, chain = trained
    copy = Chain(chain.indexed, compiled.items, 1, type_moves=1)
    copy.restore(chain.snapshot())
    chain.trees()  # Reading them must leave no trace.
    step(chain, 3)
    step(copy, 3)
    assert same_snapshots(chain, copy)
    assert chain.log_probability() == copy.log_probability()


def test_kept_spans_are_the_sum_of_the_samples():
    _, chain = started(GRAMMARS["collocations"], sentences(100, 6), "incremental")
    seen = Counter()
    for _ in range(6):
        step(chain, 1)
        seen.update(chain.spans()[["start", "end"]].tolist())
    assert {(s, e): n for s, e, _, _, n in chain.span_counts().tolist()} == seen


LONG = "".join(random.Random(0).choices("abcdefghijklmnopqrst", k=3000))


@pytest.mark.parametrize("rules", ["S -> C S | C", "S -> S C | C", "S -> C S C | C C"])
def test_3000_symbols_do_not_underflow(rules):
    compiled, chain = started(f"fixed {rules}\nfixed C -> .", [LONG])
    choices = 1500 if "C C" in rules else 3000
    expected = -3000 * math.log(20) - choices * math.log(2)
    assert chain.sweep() > 0.99
    assert chain.log_probability() == pytest.approx(expected)
    assert agdsl.score(compiled.grammar, [LONG]) == pytest.approx([expected])


def test_a_cached_yield_of_3000_symbols_is_reused():
    _, chain = started("adapt(discount=0, concentration=1) W -> C+\nC -> .", [LONG] * 3)
    step(chain, 5)
    assert chain.snapshot().table_customers.tolist() == [3]
    counts = np.array(list(Counter(LONG).values()))
    spelling = gammaln(20) - gammaln(3020) + gammaln(1 + counts).sum() - math.log(3000 * 3001)
    assert chain.log_probability() == pytest.approx(spelling + math.log(1 / 3))


def test_a_long_line_with_no_limit_is_learned_in_windows():
    line = "".join(sentences(500, 3))[:3000]
    _, chain = started("start S\nS -> W+\n" + WORDS, [line])
    first = chain.log_probability()
    assert np.mean([chain.sweep() for _ in range(30)]) > 0.7
    assert first < chain.log_probability() < 0
    words = Counter(line[start:end] for start, end, *_ in chain.spans().tolist())
    assert "face" in dict(words.most_common(7))


def test_underivable_items_are_found_at_any_length():
    compiled = Compiled('S -> "a" S | "b"', ["ab", "ba", "a" * 2000 + "b", "a" * 2000, "b"])
    parser = WeightedParser(index_grammar(compiled.binarized))
    assert parser.underivable(compiled.items).tolist() == [1, 3]


def test_the_estimate_of_chart_memory_is_close():
    compiled = Compiled(GRAMMARS["collocations"], [LONG[:500]])
    chain = Chain(index_grammar(compiled.binarized), compiled.items)
    chain.initialise("batch")
    assert chart_bytes(chain.indexed, 500) == pytest.approx(8 * chain.space.work.room.values, 0.05)


@pytest.mark.parametrize("top", ["S W | W", 'W+ "."', '"a" W+', '"a" W+ "b" W+ "."', "W+ W+"])
def test_every_list_of_the_top_gets_windows(top):
    line = "ab" + "".join(sentences(200, 3))[:1000] + "."
    _, chain = started(f"start S\nS -> {top}\n" + WORDS, [line])
    assert np.mean([chain.sweep() for _ in range(10)]) > 0.7
    assert chain.space.work.proposed > 20
