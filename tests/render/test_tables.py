import csv
import io

import numpy as np
import pandas
import pytest

import agdsl
from agdsl.render.tables import Table
from tests.support.runs import WORDS, fit

HELD = WORDS.replace("adapt", "adapt(discount=0.5, concentration=2)")


@pytest.mark.parametrize("delimiter", "\t,")
def test_no_cell_is_a_formula_and_all_read_back(delimiter):
    formulas = ["=1+1", "+a", "-ing", "@x", " =a", '=A("b,c")']
    others = ['"', '"=1"', 'NP -> "Sam"', "a,b", "a\tb", "a\n=b", "<b>"]
    table = Table({"text": formulas + others, "number": -np.arange(13.0) / 4})
    rows = list(csv.reader(io.StringIO("".join(table.text(delimiter))), delimiter=delimiter))
    assert [row[0] for row in rows] == ["text", *(f"'{text}" for text in formulas), *others]
    assert [float(row[1]) for row in rows[1:]] == list(table["number"])
    assert "<b>" not in table[-2:]._repr_html_()


def test_rows_columns_and_pandas():
    table = Table({"yield": ["a", "b"], "count": np.array([2, 1])})
    assert table[-1] == {"yield": "b", "count": 1} and list(table["count"]) == [2, 1]
    assert table.to_pandas().to_dict("records") == list(table)
    assert pandas.DataFrame(table).to_dict("records") == list(table)


def test_the_lexicon_counts_the_best_chains_words():
    model = fit(grammar=HELD)
    words = [child for tree in model.trees for child in tree.children]
    texts = ["".join(char.children[0] for char in word.children) for word in words]
    lexicon = model.lexicon("Word")
    assert sorted(lexicon["yield"]) == sorted(set(texts))
    assert list(lexicon["count"]) == sorted(lexicon["count"], reverse=True)
    for row in lexicon:
        assert row["count"] == texts.count(row["yield"])
        expected = (row["count"] - 0.5 * row["tables"]) / (len(texts) + 2)
        assert row["probability"] == pytest.approx(expected)
    last = model.trace[model.trace["chain"] == model.best_chain][-1]
    assert last["Word_tables"] == lexicon["tables"].sum()
    assert (last["Word_discount"], last["Word_concentration"]) == (0.5, 2)


def test_an_output_that_is_not_adapted_has_a_lexicon():
    model = fit(["ab", "ab", "cb"], 'output A\nS -> A B\nA -> "a" | "c"\nB -> "b"')
    assert [(row["yield"], row["count"]) for row in model.lexicon("A")] == [("a", 2), ("c", 1)]
    assert len(model.lexicon()) == 0
    with pytest.raises(agdsl.OptionError, match="neither adapted nor an output"):
        model.lexicon("B")


def test_rules_have_their_posterior_means_or_their_weights():
    grammar = """tokens words
        S -> NP VP
        prior(0.5) NP -> "Sam" | "Sandy"
        fixed VP -> "barks" @3 | "snores"
    """
    model = fit(["Sam barks", "Sam snores", "Sandy snores"], grammar)
    assert {row["rule"]: (row["count"], row["probability"]) for row in model.rules} == {
        "S -> NP VP": (3, 1),
        'NP -> "Sam"': (2, 2.5 / 4),
        'NP -> "Sandy"': (1, 1.5 / 4),
        'VP -> "barks"': (1, 0.75),
        'VP -> "snores"': (2, 0.25),
    }
