"""A model's probabilities, against enumerating the derivations of its own rules and entries."""

import itertools
from collections import Counter
from functools import cache

import numpy as np
import pytest

import agdsl
from agdsl.compiler.back.binarized import ADAPTED, NONE
from agdsl.compiler.back.rule_text import literal_symbols
from agdsl.corpus.ragged import offsets_of
from agdsl.engine.state.span import CERTAIN
from tests.support.random_pcfg import STRINGS, random_grammar
from tests.support.runs import fit


def enumerator(weighted):
    """From symbols to the probability of each set of output spans."""
    rules, lexicon = weighted.rules, weighted.lexicon
    opening, entries = lexicon.opening(weighted.totals), []
    ends, span_ends = offsets_of(lexicon.lengths), offsets_of(lexicon.span_counts)
    for n, symbol in enumerate(lexicon.symbols):
        spelled = tuple(rules.terminals[t] for t in lexicon.terminals[ends[n] : ends[n + 1]])
        spans = lexicon.spans[span_ends[n] : span_ends[n + 1]].tolist()
        entries.append((symbol, spelled, lexicon.counts[n] / weighted.totals[symbol], spans))

    @cache
    def analyses(symbol, symbols, start):
        found = Counter()
        if len(symbols) > rules.symbol_limit[symbol]:
            return found
        if rules.symbol_kind[symbol] == ADAPTED:
            for spans, weight in analyses(rules.symbol_base[symbol], symbols, start).items():
                found[spans] += opening[symbol] * weight
            for owner, spelled, weight, spans in entries:
                if (owner, spelled) == (symbol, symbols):
                    found[frozenset((s, start + a, start + b) for s, a, b in spans)] += weight
        for rule in np.flatnonzero(rules.rule_symbol == symbol):
            left, right, own = (
                rules.rule_left[rule],
                rules.rule_right[rule],
                weighted.probabilities[rule],
            )
            if left == NONE:
                if tuple(literal_symbols(rules, rules.rule_literal[rule])) == symbols:
                    found[frozenset()] += own
                continue
            for mid in [len(symbols)] if right == NONE else range(1, len(symbols)):
                rest = (
                    {frozenset(): 1}
                    if right == NONE
                    else analyses(right, symbols[mid:], start + mid)
                )
                for (a, p), (b, q) in itertools.product(
                    analyses(left, symbols[:mid], start).items(), rest.items()
                ):
                    found[a | b] += own * p * q
        here = {(symbol, start, start + len(symbols))} if rules.symbol_output[symbol] else set()
        return Counter({spans | here: weight for spans, weight in found.items()})

    return lambda line: analyses(rules.start, tuple(line), 0)


@pytest.mark.parametrize("seed", range(25))
def test_scores_spans_and_analyses_of_random_grammars(seed):
    text = random_grammar(seed, adapted=True)
    last = agdsl.loads(text).nonterminals
    outputs = [each.name for each in last if not each.hidden][-1 - seed % 2 :]
    text += f"\noutput {', '.join(outputs)}"
    lines = [
        s
        for s, p in zip(STRINGS, agdsl.score(agdsl.loads(text), STRINGS), strict=True)
        if p > -np.inf
    ]
    model = fit(lines * 2, text, chains=1 + seed % 3, quiet=True)
    names, enumerate_line = (
        model.learned.weighted.rules.symbol_names,
        enumerator(model.learned.weighted),
    )
    lines = [line for line in lines[:20] if enumerate_line(line)]
    for line, score, row in zip(lines, agdsl.score(model, lines), model.parse(lines), strict=True):
        analyses = enumerate_line(line)
        assert np.exp(score) == pytest.approx(analyses.total(), rel=1e-9)
        assert frozenset((names.index(s.label), s.start, s.end) for s in row.spans) in analyses
        _, spans = model.parser.likely_spans(next(model.chunks([line], {})), model.options)
        for start, end, symbol, _, count in spans.tolist():
            wanted = sum(p for each, p in analyses.items() if (symbol, start, end) in each)
            assert count / CERTAIN == pytest.approx(wanted / analyses.total(), abs=1e-8)
    assert [tree.leaves() for tree in model.parse_trees(lines)] == list(map(list, lines))


def test_a_remembered_phrase_cannot_carry_a_word_across_a_kept_space():
    grammar = "output W\nS -> C+\nadapt C -> W+\nadapt W -> X+\nX -> ."
    model = fit(["thelittlefox", "thelittledog", "alittlefox", "little"] * 20, grammar, sweeps=30)
    for row in model.parse(["thelit tlefox"], keep_spaces=True):
        assert row.spans and not any(span.start < 6 < span.end for span in row.spans)
    (tree,) = model.parse_trees(["thelit tlefox"], keep_spaces=True)
    ends = itertools.accumulate(len(t.leaves()) for t in tree.subtrees() if t.label == "W")
    assert 6 in list(ends)


@pytest.mark.parametrize("rule", ["S -> .", "fixed S -> .", "adapt S -> .", 'S -> /\\w/ | "a" | .'])
def test_seen_and_unseen_symbols_share_one_unit_of_probability(rule):
    model = agdsl.fit(agdsl.loads(rule), ["a", "b", "c", "d"] * 3, keep_rare=True)
    symbols = [chr(code) for code in range(0x21, 0x3000) if chr(code).isalnum()]
    probabilities = np.exp(agdsl.score(model, symbols))
    assert probabilities.min() > 0 and 0.7 < probabilities.sum() <= 1


def test_the_mass_of_what_is_forgotten_goes_to_new_symbols():
    lines = ["the cat", "the dog", "the fox", "a cat"]
    model = fit(lines, "tokens words\nS -> W W\nW -> .")
    rules = {row["rule"]: row["probability"] for row in agdsl.Model(model.learned).rules}
    assert rules.pop("S -> W W") == 1 and len(rules) == 3
    assert rules['W -> "the"'] == pytest.approx(4 / 14) and sum(rules.values()) == pytest.approx(1)
    assert agdsl.score(model, ["the dog"]) == agdsl.score(model, ["the owl"])
