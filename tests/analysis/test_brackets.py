"""`--metric brackets`, and grammars to use it on."""

import random

import pytest

import agdsl
from tests.support.cli import agc

GOLD = "( (S (NP-SBJ-1 (DT the) (NN dog)) (VP (VBD gave) (PRT (RP up)) (NP (-NONE- *))) (. .)) )"


def scores(found, gold=GOLD):
    return agdsl.evaluate([found], [gold])


def test_it_counts_as_evalb_does():
    same = "(ROOT (S (NP_OBJ (X the) (X dog)) (VP (X gave) (ADVP (X up)) (X .))))"
    assert scores(same)["labelled"] == (1, 1, 1)
    found = scores("(S (VP (VP (X the) (X dog))) (X gave) (NP (X up) (X .)))")
    assert found["labelled"][:2] == (1 / 4, 1 / 4)
    assert found["unlabelled"][:2] == (3 / 4, 3 / 4)
    assert found["right_branching"][:2] == (2 / 3, 2 / 4)


@pytest.mark.parametrize(
    ("found", "gold", "is_right"),
    [
        ("Noun_phrase", "Noun_clause", False),
        ("Noun_phrase", "Noun", False),
        ("NP_A", "NP_B", False),
        ("NP^S", "NP", False),
        ("NP", "NP^S", False),
        ("NP_PLUS_SIGN_S", "NP", False),
        ("Noun_phrase-1", "Noun_phrase=2", True),
        ("NP_TMP_3", "NP-SBJ", True),
        ("NP_EQUALS_SIGN_2", "NP", True),
        ("NP_CIRCUMFLEX_ACCENT_S", "NP^S", True),
        ("Np_subject", "np-subject", True),
        ("Noun_phrase_OBJ", "Noun_phrase-SBJ", True),
        ("PRT_CLR", "PRT", True),
    ],
)
def test_a_label_is_cut_only_before_its_function_tags(found, gold, is_right):
    trees = (f"({label} (X a) (X b))" for label in (found, gold))
    assert scores(*trees)["labelled"].f == is_right


def test_the_leaves_may_be_tags_without_punctuation():
    assert scores("(A (B DT NN) (C VBD RP))")["unlabelled"][:2] == (1, 3 / 4)


def test_other_sentences_are_refused():
    with pytest.raises(agdsl.DataError, match="words are not those of the tree at <gold>:1"):
        scores("(S (X the) (X cat))")
    with pytest.raises(agdsl.DataError, match="needs trees"):
        agdsl.evaluate(["the dog"], [GOLD], "brackets")


def test_a_treebanks_grammar_takes_new_words_by_their_shapes(tmp_path):
    draw = random.Random(1)

    def word():
        return "".join(draw.choices("bdkmaiu", k=6))

    trees = [f"(S (NP (NNP {word().title()})) (VP (VBD {word()}ed)))" for _ in range(60)]
    trees += [f"(S (VP (VBG {word()}ing) (NP (CD {n}))))" for n in range(60)]
    (tmp_path / "train.mrg").write_text("\n".join(trees))
    gold = ["(S (NP (NNP Zoe)) (VP (VBD jumped)))", "(S (VP (VBG seeing) (NP (CD 3.5))))"]
    (tmp_path / "test.mrg").write_text("\n".join(gold))
    (tmp_path / "g.ag").write_text(agdsl.convert(tmp_path / "train.mrg", "ag"))
    (tmp_path / "test.txt").write_text(agdsl.convert(tmp_path / "test.mrg", "sentences"))
    status, out, err = agc(
        "run", *(tmp_path / n for n in ("g.ag", "test.txt")), "--gold", tmp_path / "test.mrg"
    )
    assert status == 0 and out.splitlines() == gold and "F 1.0000" in err
    assert agdsl.score(tmp_path / "g.ag", ["7 7 ? Zoe Zoe"])[0] > -1000
    counted = agdsl.fit(tmp_path / "g.ag", tmp_path / "train.mrg", trees=True, quiet=True)
    assert str(counted.trees[0]) == trees[0]


@pytest.mark.parametrize("method", ["mh", "gibbs", "em", "vb"])
def test_induction_learns_the_strings(method):
    rows = [f"{d} {n} {v}" for d in ("a", "the") for n in ("dog", "cat") for v in ("ran", "ate")]
    small = {"phrases": 2, "tags": 3}
    run = agdsl.fit("pcfg/induce", rows * 5, params=small, method=method, sweeps=60, quiet=True)
    good, bad = agdsl.score(run, ["the dog ran", "ran dog the"])
    assert good > bad + 3
