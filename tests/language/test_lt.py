import random

import pytest

from agdsl.compiler.front.expanded import Adaptor, Literal
from agdsl.compiler.front.load import load_grammar, parse_grammar
from agdsl.errors import GrammarError

PYADAGRAM = """% non-terminals
Sentence -> Word | Word Sentence
Word->Char Char
Char -> "a" | 'b'
Char -> "|" | "'"
% adapted non-terminals
@ Word 1500 100 0
"""


def read(text):
    return {each.name: each for each in parse_grammar(text, path="g.lt").nonterminals}


def held(nonterminal):
    adaptor = nonterminal.adaptor
    return adaptor and (adaptor.discount.value, adaptor.concentration.value)


def test_rules_weights_and_terminals():
    text = '\ufeff# note\r\n2.5 1 s --> w X\r\n\r\n// note\r\n0 1 s -->w\r\nw --> "\t( #\r\n'
    grammar = parse_grammar(text, path="g.lt")
    start, word = grammar.nonterminals
    assert (grammar.start, grammar.tokens, grammar.outputs) == ("s", "words", ())
    rules = [(each.body, each.weight) for each in start.alternatives]
    assert rules == [(("w", Literal("X")), 2.5), (("w",), 1)]
    assert word.alternatives[0].body == tuple(map(Literal, '"(#'))
    assert (start.adaptor, word.adaptor) == (None, Adaptor())


@pytest.mark.parametrize(
    ("numbers", "expected"),
    [
        (["", "1"], (None, None)),
        (["1 0"], (0, None)),
        (["1 0.1 1000"], (0.1, 1000)),
        (["1 1", ""], None),
        (["1 1", "1 0.1"], None),
        (["1 1", "1 .5"], (0.5, None)),
        (["1 0.2 5", "1 0.3 1e3"], (0.3, 5)),
    ],
)
def test_the_last_value_that_is_not_the_default_is_held(numbers, expected):
    assert held(read("".join(f"{each} X --> a\n" for each in numbers))["X"]) == expected


def test_quoted_and_escaped_parents():
    text = "S --> 2x a(b Gap\n'2x' --> a\na\\(b --> a\nGap --> a\n"
    assert list(read(text)) == ["S", "2x", "a(b", "Gap_2"]


def test_pyadagram_by_any_name(tmp_path):
    (path := tmp_path / "grammar.unigram").write_text(PYADAGRAM)
    sentence, word, char = load_grammar(path).nonterminals
    assert [held(each) for each in (sentence, word, char)] == [None, (0, 100), None]
    rules = [(each.body[0].text, each.weight) for each in char.alternatives]
    assert rules == [(symbol, 0.25) for symbol in "ab|'"]


@pytest.mark.parametrize(
    ("text", "places", "message"),
    [
        ("S --> a\n% note\nX--> y\n", [(2, 1), (3, 1)], "py-cfg would ignore the rest"),
        ("S --> a\n1 1 1 1 X --> y\n", [(2, 7)], "at most three numbers"),
        ("S --> a\n1 1 S -> a\n", [(2, 7)], "expected '-->'"),
        ("0,5 S --> a\n", [(1, 2)], "decimal comma"),
        ("1 1.5 S --> a\n1 0 -2 S --> b\n", [(1, 3), (2, 5)], "from 0 to 1"),
        ("S --> a\n1e999 S --> b\n", [(2, 1)], "weight"),
        ("S --> a\n  S -->\n", [(2, 3)], "no children"),
        ("S --> A\n\n1 1 A --> S\nA --> a\n", [(1, 1)], "S -> A -> S"),
        ("S --> A | b\n1 1 A --> A a\n", [(2, 5)], "derives nothing"),
        ("# only this\n", [(1, 1)], "no rules"),
        ('S -> Wrod\nWord -> "a"\n', [(1, 6)], "did you mean 'Word'"),
        ('S -> "a" [0.5]\nS -> "a" |\n@ X 1 1 0\n@ S 1\n', [(1, 10), (2, 1), (3, 3), (4, 1)], "@"),
    ],
)
def test_errors_are_placed_in_the_file(text, places, message):
    with pytest.raises(GrammarError, match=message) as caught:
        read(text)
    spans = [each.span for each in caught.value.diagnostics]
    assert [(span.path, span.line, span.column) for span in spans] == [("g.lt", *x) for x in places]


def test_likely_slips_that_py_cfg_accepts_are_warnings():
    grammar = parse_grammar("S --> a # note\n2S --> b\n", path="g.lt")
    assert [each.code for each in grammar.warnings] == ["odd-terminal", "joined-number"]


def test_mangled_files_give_no_traceback():
    rng, outcomes = random.Random(0), set()
    for _ in range(600):
        text = list(rng.choice([PYADAGRAM, "1 1 S --> W S\nS --> W\n2 .5 9 'W' --> a b\n"]))
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text))
            text[at : at + rng.randint(0, 3)] = rng.choice(" \n\\'\"%@#|-.e0(\x00\u3000é")
        try:
            outcomes.add(bool(read("".join(text))))
        except GrammarError:
            outcomes.add(False)
    assert outcomes == {True, False}


def test_nltks_start_directive_is_no_comment():
    assert parse_grammar('% start S\nA -> "a"\nS -> A A', path="g.lt").start == "S"
