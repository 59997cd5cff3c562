import math
from collections import Counter
from functools import cache

import numpy as np
import pytest

from agdsl.compiler.back import binarize, sets
from agdsl.compiler.back.binarized import ADAPTED, LEXICAL, NONE
from agdsl.compiler.back.renumber import renumber
from agdsl.compiler.back.rule_text import literal_symbols, rule_texts, written_rules
from agdsl.errors import DataError, GrammarError
from agdsl.store.grammar_checks import validate
from tests.support.compiling import Compiled, plain_tree
from tests.support.posterior import body_of
from tests.support.random_models import random_model

DENSE = "index k = 1..4\nindex i = 1..2\nindex j = 1..2\nS -> X[k]\nX[k] -> X[i] X[j] | ."


def priors(compiled):
    grammar = compiled.binarized
    rules = written_rules(grammar)
    texts = rule_texts(grammar, rules, compiled.tokenizer)
    assert len(set(texts)) == len(texts)
    return dict(zip(texts, grammar.rule_prior[rules].tolist(), strict=True))


def binarized_parses(grammar, item):
    """Each derivation from the arrays, as its plain tree and its probability under the prior."""

    @cache
    def derivations(symbol, run):
        if len(run) > grammar.symbol_limit[symbol]:
            return []
        if grammar.symbol_kind[symbol] == ADAPTED:
            return [([~symbol, *x], p) for x, p in derivations(grammar.symbol_base[symbol], run)]
        found = []
        for rule in np.flatnonzero(grammar.rule_symbol == symbol):
            left, right = grammar.rule_left[rule], grammar.rule_right[rule]
            if left == NONE:
                matches = tuple(literal_symbols(grammar, grammar.rule_literal[rule])) == run
                below = [([], 1.0)] * matches
            elif right == NONE:
                below = derivations(left, run)
            else:
                below = [
                    (first + second, p * q)
                    for mid in range(1, len(run))
                    for first, p in derivations(left, run[:mid])
                    for second, q in derivations(right, run[mid:])
                ]
            total = grammar.distribution_prior[grammar.rule_distribution[rule]]
            found += [([rule, *x], p * grammar.rule_prior[rule] / total) for x, p in below]
        return found

    return [(plain_tree(grammar, x), p) for x, p in derivations(grammar.start, item)]


def plain_probability(model, tree):
    weights = model.weights[tree[0]]
    below = (plain_probability(model, child) for child in tree[1:] if isinstance(child, tuple))
    return weights[body_of(tree)] / weights.total() * math.prod(below)


def test_binarization_changes_no_probability():
    compared = 0
    for compiled in [Compiled(DENSE, ["aba"]), *map(random_model, range(150))]:
        validate(compiled.binarized)
        model = compiled.model()
        for item in model.items:
            found = binarized_parses(compiled.binarized, item)
            trees = model.parses(compiled.grammar.start, item)
            assert Counter(tree for tree, _ in found) == Counter(trees)
            for tree, probability in found:
                assert probability == pytest.approx(plain_probability(model, tree))
            compared += len(trees)
    assert compared > 300


def test_identical_alternatives_and_overlapping_sets_add_their_weights():
    text = 'prior(0.5) S -> . | /a/ @2 | "a" "b" | "ab" @3 | S "a" "b" | S "ab" | "a"'
    expected = {'S -> "a"': 2, 'S -> "b"': 0.5, 'S -> "ab"': 2, 'S -> S "ab"': 1}
    assert priors(Compiled(text, ["ab"])) == expected


def test_fixed_weights_ignore_the_prior():
    assert priors(Compiled('fixed prior(9) S -> "a" @3', ["a"])) == {'S -> "a"': 3}


def test_the_gap_is_in_no_set():
    compiled = Compiled("S -> . | /.*/ | substrings(1, 3) | Gap @7", ["a_ab", "ba"])
    expected = {"Gap": 7, '"a"': 3, '"b"': 3, '"ab"': 1, '"ba"': 1}
    assert priors(compiled) == {f"S -> {body}": prior for body, prior in expected.items()}


def test_words_are_written_as_the_grammar_would():
    compiled = Compiled('tokens words\nS -> "New York" S "a \\"b\\"" | "x"', ["x"])
    assert list(priors(compiled)) == ['S -> "New York" S "a \\"b\\""', 'S -> "x"']


def test_an_empty_set_stays_in_the_model():
    compiled = Compiled("S -> Digit | .\nDigit -> /[0-9]/", ["a"])
    grammar = compiled.binarized
    assert grammar.symbol_kind[grammar.symbol_names.index("Digit")] == LEXICAL
    assert priors(compiled) == {"S -> Digit": 1, 'S -> "a"': 1}
    assert grammar.distribution_prior.tolist() == [1, 2, 1]


def test_tails_and_literals_are_shared():
    grammar = Compiled('S -> S A "x" A | A A "x" A | A "x"\nA -> .', ["a"]).binarized
    assert sorted(grammar.symbol_names) == ['@"x"', "@1", "@2", "A", "S"]


def test_a_dense_grammar_shares_pairs_but_a_list_of_states_does_not():
    def binary_rules(text):
        return int((Compiled(text, ["a"]).binarized.rule_right != NONE).sum())

    assert binary_rules(DENSE) == 4
    states = "index k = 1..5\nindex j = 1..5\nS -> N[k]\nN[k] -> W[j] N[j] | W[j]\nW[k] -> ."
    assert binary_rules(states) == 25


def test_a_literal_with_no_symbol_is_an_error():
    with pytest.raises(GrammarError, match=":2:.* holds no symbol"):
        Compiled('S -> W\nW -> "a" "\\u200b" "b"', ["ab"])


def test_a_pathological_pattern_is_stopped(monkeypatch):
    monkeypatch.setattr(sets, "MATCHING_SECONDS", 0.05)
    with pytest.raises(GrammarError, match=r":3:1: .*passed the limit"):
        Compiled("tokens words\nS -> W\nW -> /(a|aa)+/", ["a" * 80 + "b"])


def test_size_limits(monkeypatch):
    monkeypatch.setattr(binarize, "MAX_RULES", 5)
    monkeypatch.setattr(binarize, "MAX_DOCUMENT_RULES", 5)
    monkeypatch.setattr(sets, "MAX_SUBSTRING_SYMBOLS", 5)
    with pytest.raises(GrammarError, match=r"limit of 5 rules at 'W\[3\]'"):
        Compiled("index k = 1..9\nS -> W[k]\nW[k] -> .", ["ab"])
    with pytest.raises(DataError, match="3 documents with 2 rules each pass the limit of 5"):
        Compiled("S[doc] -> .", ["a", "b", "a"])
    with pytest.raises(GrammarError, match="limit of 5 symbols in all at length 2"):
        Compiled("S -> substrings(1, 9)", ["abc"])


def coverage(lines, **params):
    text = 'param v = "a"\nparam f = ""\nS -> symbols(v) | file(f) | .'
    compiled = Compiled(text, lines, params=params)
    return sets.given_set_coverage(
        compiled.grammar, compiled.tokenizer, compiled.vocabulary, compiled.items
    )


def test_members_given_by_parameters_are_looked_for_within_items(tmp_path):
    (path := tmp_path / "list.txt").write_text("ab\nbc\nb\nabab\nababa\nx\ncab\na b\n")
    assert coverage(["abab", "ca"], v="aeia", f=str(path)) == {"v": (1, 3), "f": (3, 7)}
    assert coverage(["ab"], f="") == {}
    with pytest.raises(DataError, match="-p v: none of its 2 members occurs"):
        coverage(["ab"], v="AE")


def test_renumbering_keeps_every_rule():
    text = 'S -> W[doc] "zz" S | substrings(1, 2) | "qa"\nadapt W[doc] -> . | "q" W[doc]'
    old, new = Compiled(text, ["ab"]).binarized, Compiled(text, ["zcb", "ab"]).binarized
    mapping, rules = renumber(old, new), written_rules(old)
    assert [new.terminals[each] for each in mapping.terminals] == list(old.terminals)
    assert rule_texts(new, mapping.rules[rules]) == rule_texts(old, rules)
    assert len(set(mapping.rules) - {NONE}) == len(old.rule_symbol)
    back = renumber(new, old)
    assert (back.rules != NONE).sum() == len(old.rule_symbol)

    nodes = np.array([(rules[-1], 1), (~3, 1)], [("choice", "i4"), ("length", "i4")])
    assert mapping.nodes(nodes)["choice"].tolist() == [mapping.rules[rules[-1]], ~3]
    nodes["choice"][0] = back.rules.argmin()
    with pytest.raises(LookupError):
        back.nodes(nodes)
