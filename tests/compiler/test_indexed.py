"""The analyses that shrink the chart and choose the moves."""

import pytest

from agdsl.compiler.back.binarized import NONE, UNLIMITED
from agdsl.compiler.back.indexed import index_grammar
from agdsl.compiler.back.structure import AT_END, AT_START, WHOLE
from tests.support.compiling import Compiled


def indexed(rules):
    grammar = index_grammar(Compiled(rules.replace(" ; ", "\n"), ["ab"]).binarized)
    return grammar, dict(zip(grammar.binarized.symbol_names, grammar.symbols, strict=True))


def test_a_limit_bounds_what_lies_below():
    _, symbols = indexed('S -> P+ ; limit(9) P -> "ab" L ; L -> C | C L ; C -> .')
    bounds = {name: (symbols[name]["shortest"], symbols[name]["longest"]) for name in "PLC"}
    assert bounds == {"P": (3, 9), "L": (1, 7), "C": (1, 1)}
    assert symbols["S"]["longest"] == UNLIMITED


def test_anchors_are_relative_to_the_root():
    grammar, symbols = indexed(
        "S -> A L ; A -> . ; L -> P | P L ; adapt P -> M ; M -> A2 | A2 M ; adapt A2 -> ."
    )

    def anchors(program):
        first, end = grammar.programs[["first_step", "end_step"]][program].tolist()
        return {grammar.binarized.symbol_names[s]: a for s, a in grammar.steps[first:end].tolist()}

    assert [anchors(0)[name] for name in "SALPM"] == [WHOLE, AT_START, AT_END, 0, 0]
    assert anchors(symbols["P"]["program"])["M"] == AT_END


def test_the_spine_is_the_unadapted_right_edge():
    _, symbols = indexed("S -> W L ; L -> W L | W ; adapt W -> M ; M -> C M | C ; C -> .")
    assert [name for name in "SLWMC" if symbols[name]["spine"]] == ["S", "L"]


@pytest.mark.parametrize(
    ("label", "relabelled"),
    [("C+", False), ("C C? C?", False), ("C+ C+", True), ('C C | "ab"', True), ("V", True)],
)
def test_labels_with_one_parse_are_left_alone(label, relabelled):
    _, symbols = indexed(f"S -> W V ; adapt W -> {label} ; adapt V -> C ; C -> .")
    assert (symbols["W"]["program"] != NONE) == relabelled


@pytest.mark.parametrize(
    ("rules", "is_mixture"),
    [
        ("S -> X+ ; X -> A | B ; A -> . ; B -> .", True),
        ("S -> X+ ; X -> A | B ; adapt A -> . ; B -> .", False),
        ("S -> X+ X+ ; X -> A | B ; A -> . ; B -> .", False),
        ('S -> X+ ; X -> A | B ; A -> . | "ab" ; B -> .', False),
    ],
)
def test_a_mixture_is_the_only_choice(rules, is_mixture):
    assert (indexed(rules)[0].mixture is not None) == is_mixture


@pytest.mark.parametrize(
    ("rules", "lists"),
    [
        ("S -> W+ ; adapt W -> C+ ; C -> .", 1),
        ("S -> L ; L -> W L | W ; adapt W -> V+ ; adapt V -> .", 2),
        ('S -> L ; L -> W L | W ; adapt W -> . | "a" L', 0),
    ],
)
def test_the_type_move_takes_lists_that_their_elements_cannot_derive(rules, lists):
    assert len(indexed(rules)[0].lists) == lists
