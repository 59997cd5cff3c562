"""The inside pass against a naive one that knows nothing of batches, anchors or bounds."""

import math
from functools import cache

import numpy as np
import pytest

from agdsl.compiler.back.binarized import ADAPTED, BRANCH, NONE
from agdsl.compiler.back.indexed import index_grammar
from agdsl.compiler.back.rule_text import literal_symbols
from agdsl.compiler.back.structure import AT_END, AT_START
from agdsl.corpus.items import Items
from agdsl.engine.chain import Chain
from agdsl.engine.chart.batches import READY, next_batch
from agdsl.engine.chart.cells import LOG_PROBABILITY, PROBABILITY
from agdsl.engine.chart.inside import fill_chart, log_inside
from agdsl.engine.moves.passes import new_work, plan_whole_items, run_pass
from agdsl.engine.runtime.kernel import kernel
from agdsl.engine.state.building import new_state, new_text
from agdsl.engine.weighted.parser import WeightedParser
from agdsl.threads import carry_on
from tests.support.compiling import Compiled, table_yields
from tests.support.random_pcfg import STRINGS, log_sum, random_grammar

LINES = [*STRINGS[:14], "abba", "aaaaa", "babab", "aabbaabba", "bbbbbbbbb", "abababaaabb"]


def naive_inside(grammar, combine, counts=None, sample=None):
    """A function from symbols to their log inside probability, under a sample's counts."""
    counts = np.zeros(len(grammar.rule_symbol)) if counts is None else counts
    counts = counts * grammar.distribution_learned[grammar.rule_distribution]
    totals = grammar.distribution_prior.copy()
    np.add.at(totals, grammar.rule_distribution, counts)
    logs = np.log((counts + grammar.rule_prior) / totals[grammar.rule_distribution]).tolist()

    yields = sample and table_yields(grammar, sample)

    def adapted(symbol, symbols):
        base = inside(grammar.symbol_base[symbol], symbols)
        tables = np.flatnonzero(sample.table_symbol == symbol) if sample else []
        if not len(tables):
            return base
        family = grammar.symbol_family[symbol]
        discount, concentration = sample.discount[family], sample.concentration[family]
        terms = [base + math.log(concentration + discount * len(tables))]
        for table in tables:
            if yields[table] == symbols:
                terms.append(math.log(sample.table_customers[table] - discount))
        return log_sum(terms) - math.log(sample.table_customers[tables].sum() + concentration)

    @cache
    def inside(symbol, symbols):
        if len(symbols) > grammar.symbol_limit[symbol]:
            return -math.inf
        if grammar.symbol_kind[symbol] == ADAPTED:
            return adapted(symbol, symbols)
        terms = [-math.inf]
        for rule in np.flatnonzero(grammar.rule_symbol == symbol).tolist():
            left, right = grammar.rule_left[rule], grammar.rule_right[rule]
            if left == NONE:
                spelled = tuple(literal_symbols(grammar, grammar.rule_literal[rule]))
                terms += [logs[rule]] * (spelled == symbols)
            elif right == NONE:
                terms.append(logs[rule] + inside(left, symbols))
            else:
                terms += [
                    logs[rule] + inside(left, symbols[:mid]) + inside(right, symbols[mid:])
                    for mid in range(1, len(symbols))
                ]
        return combine(terms)

    return lambda symbols: inside(grammar.start, tuple(symbols))


def chosen_items(compiled, numbers):
    rows = [[compiled.vocabulary.index(x) for x in compiled.rows[n]] for n in numbers]
    symbols = np.array(sum(rows, []), np.int32)
    return Items(symbols, np.cumsum([0, *map(len, rows)]), np.zeros(len(rows), np.int32))


def batches(compiled, numbers, width):
    """For each length, `width` items: one batch."""
    by_length = {}
    for number in numbers:
        by_length.setdefault(len(compiled.rows[number]), []).append(number)
    return [(group * width)[-width:] for group in by_length.values()]


@kernel
def score(state, work, scores):
    while True:
        status = next_batch(state, work.chart, work.plan, work.room)
        if status != READY:
            return status
        fill_chart(state, work.chart)
        for lane in range(work.chart.width):
            scores[work.chart.units[lane].item] = log_inside(state.grammar, work.chart, lane)


def chart_scores(state, items):
    work, scores = new_work(state, new_text(items)), np.zeros(len(items))
    work.plan.forced_width = 32
    plan_whole_items(state, work)
    run_pass(score, state, work, carry_on, scores)
    return scores, work.chart.semiring


@pytest.mark.parametrize("semiring", [PROBABILITY, LOG_PROBABILITY])
@pytest.mark.parametrize("seed", range(30))
def test_random_grammars_at_every_width(seed, semiring):
    text = random_grammar(seed, adapted=seed % 3 == 0, underflow=semiring == LOG_PROBABILITY)
    compiled = Compiled(text, LINES)
    naive = naive_inside(compiled.binarized, log_sum)
    expected = np.array([naive(row) for row in compiled.rows])
    indexed = index_grammar(compiled.binarized)
    state = new_state(indexed, chosen_items(compiled, []))
    # An item with no parse sends its whole batch to the logs.
    numbers = np.flatnonzero((expected > -np.inf) | (semiring != PROBABILITY))
    for width in (1, 2, 4, 8, 16, 32):
        for batch in batches(compiled, numbers, width):
            items = chosen_items(compiled, batch)
            found, used = chart_scores(state, items)
            assert used == semiring
            assert found == pytest.approx(expected[batch], rel=1e-11, abs=1e-11), text


@pytest.mark.parametrize("seed", range(100, 115))
def test_counts_and_tables_of_a_sample(seed):
    compiled = Compiled(random_grammar(seed, adapted=True), LINES)
    indexed = index_grammar(compiled.binarized)
    underivable = WeightedParser(indexed).underivable(compiled.items)
    numbers = sorted(set(range(len(LINES))) - set(underivable.tolist()))
    chain = Chain(indexed, chosen_items(compiled, numbers * 2), seed)
    chain.initialise("incremental")
    chain.sweep()
    naive = naive_inside(compiled.binarized, log_sum, chain.rule_counts(), chain.snapshot())
    expected = [naive(row) for row in compiled.rows]
    found, _ = chart_scores(chain.state, chosen_items(compiled, range(len(LINES))))
    assert found == pytest.approx(expected, rel=1e-10)


def test_the_random_grammars_have_every_anchor_and_limits_that_bind():
    anchors, limited, shared = set(), 0, 0
    for seed in range(30):
        indexed = index_grammar(Compiled(random_grammar(seed), LINES).binarized)
        steps, symbols = indexed.steps, indexed.symbols
        anchors |= set(steps["anchor"][symbols["kind"][steps["symbol"]] == BRANCH].tolist())
        limited += (symbols["longest"] == indexed.binarized.symbol_limit)[1:].any()
        shared += (symbols["row"] != np.arange(len(symbols))).any()
    assert anchors == {0, AT_START, AT_END, AT_START | AT_END}
    assert limited >= 5 and shared >= 1


def test_an_item_too_long_for_probabilities():
    compiled = Compiled('S -> W+\nW -> "a" | "b" | "ab"', ["ab" * 700])
    state = new_state(index_grammar(compiled.binarized), chosen_items(compiled, []))
    (found,), _ = chart_scores(state, compiled.items)
    assert found == pytest.approx(700 * math.log(1 / 6 + 1 / 36), rel=1e-12)
