import pytest

from agdsl.compiler.back import stuck
from agdsl.compiler.back.stuck import explain_failure
from tests.support.compiling import Compiled
from tests.support.random_models import random_model

SYLLABLES = 'S -> (C V)+\nC -> symbols("bcdfg")\nV -> "a" | "e"'


def explained(text, line):
    compiled = Compiled(text, [line])
    return explain_failure(compiled.binarized, compiled.items.symbols)


@pytest.mark.parametrize(
    ("text", "line", "expected"),
    [
        (SYLLABLES, "baxy", 'no rule has the symbol "x" or "y"'),
        (SYLLABLES, "ba\u0007ba", "no rule has the symbol U+0007"),
        ("S -> .+", "ab_", "symbol 3 was dropped by --min-count, and no rule has Gap"),
        (
            SYLLABLES,
            "baab",
            'the parse gets stuck at symbol 3 ("a"), after "b" "a", where the grammar expects '
            'C ("b" | "c" | "d" | "f" | ...) or the end of the item',
        ),
        (SYLLABLES, "bab", 'ends too soon, after "b" "a" "b", where the grammar expects V ("a" |'),
        (
            'S -> "ab" S | "b"',
            "aab",
            'symbol 1 ("a"), where the grammar expects "a" "b" or S ("b")',
        ),
        ('S -> "a" D\nD -> /[0-9]/', "aa", "D (a set that is empty on this data)"),
        (
            "S -> A B\nlimit(2) A -> .+\nlimit(2) B -> C+\nlimit(1) C -> .",
            "abcde",
            "its 5 symbols have no parse within limit(2) on A and limit(2) on B",
        ),
        ('S -> S "a" | "b"', "b" + "a" * 3000 + "b", "stuck at symbol 3,002"),
    ],
    ids=range(9),
)
def test_the_cause_is_named(text, line, expected):
    assert expected in explained(text, line)


def test_the_search_is_bounded(monkeypatch):
    monkeypatch.setattr(stuck, "MAX_STEPS", 10_000)
    assert "too long" in explained('S -> A "b"\nA -> A A | "a"', "a" * 500)


def test_it_agrees_with_enumeration():
    outcomes = set()
    for compiled in map(random_model, range(100)):
        model, offsets = compiled.model(), compiled.items.offsets
        for number, item in enumerate(model.items):
            symbols = compiled.items.symbols[offsets[number] : offsets[number + 1]]
            derived = explain_failure(compiled.binarized, symbols).startswith("the rules derive it")
            assert derived == bool(model.parses(compiled.grammar.start, item))
            outcomes.add(derived)
    assert outcomes == {True, False}
