from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
from IPython.core.formatters import DisplayFormatter

from agdsl import Tree
from agdsl.analysis.analyses import Span
from agdsl.render.boxes import analysis_html
from tests.support.runs import fit


def places(tree, **options):
    texts = ElementTree.fromstring(tree.svg(**options)).findall("{*}text")
    return {text.text: (int(text.get("x")), int(text.get("y"))) for text in texts}


def boxes(symbols, spans, most=100):
    analysis = SimpleNamespace(symbols=symbols, spans=[Span(*span) for span in spans], joiner="")
    return ElementTree.fromstring(analysis_html(analysis, False, most))


def nesting(element):
    if element.tag == "bdi":
        return element.text
    return [nesting(child) for child in element]


def test_parents_stand_over_their_children_and_leaves_in_a_row():
    at = places(Tree("S", [Tree("NP", ["the", "<dog>"]), Tree("VP", [Tree("V", ["a&b"])])]))
    assert at["the"][0] < at["NP"][0] < at["<dog>"][0] < at["VP"][0] == at["V"][0] == at["a&b"][0]
    assert at["S"][1] < at["NP"][1] == at["VP"][1] < at["V"][1] < at["the"][1] == at["a&b"][1]


def test_right_to_left_trees_are_mirrored_and_wide_characters_get_room():
    at = places(Tree("Sentence", ["ילד", "קורא"]))
    assert at["ילד"][0] > at["קורא"][0]
    at = places(Tree("S", ["中华人民", "共和国家"]))
    assert at["共和国家"][0] - at["中华人民"][0] >= 4 * 15


@pytest.mark.parametrize("side", [1, -1])
def test_deep_trees_are_drawn_whole_or_cut_short(side):
    tree = Tree("X", ["\0"])
    for number in range(3000):
        tree = Tree("X", [str(number), tree][::side])
    assert len(places(tree)) == 3002
    assert "…" in places(tree, most_leaves=20) and len(tree._repr_svg_()) < 100_000


def test_boxes_nest_as_spans_do_and_keep_every_symbol():
    spans = [("A", 1, 5, 1), ("B", 1, 2, 0.9), ("B", 3, 5, 0.7), ("C", 3, 5, 0.1)]
    row = boxes("<b>&cd", spans)
    assert nesting(row) == ["<", [["b"], ">", [["&c"]]], "d"]
    assert [box.get("title") for box in row.iter("span")] == [
        "A: 100%",
        "B: 90%",
        "B: 70%",
        "C: 10%",
    ]
    assert [box.get("class")[-1] for box in row.iter("span")] == list("0123")
    assert "".join(boxes("<b>&cd", spans, most=4).itertext()) == "<b>&…"


def test_a_row_runs_the_way_of_most_of_its_letters():
    assert boxes("x كتاب", []).get("dir") == "rtl"
    assert boxes("ك book", []).get("dir") == "ltr"


def test_what_a_notebook_shows():
    model = fit()

    def shown(value):
        return DisplayFormatter().format(value)[0]

    assert shown(model.trees[0])["image/svg+xml"] == model.trees[0].svg()
    assert shown(model.analyses[0])["text/html"].count("title=") == len(model.analyses[0].spans)
    assert "The first 10 of 40 rows" in shown(model.analyses)["text/html"]
    assert "&lt;" in shown(model.parse(["the<dog"]))["text/html"]
    assert "text/html" not in shown(model.parse_trees(["thedog"]))
