"""The estimators as a user meets them: trees, scores, best parses, saved models and refusals."""

import csv
import json
import math
import random
from pathlib import Path

import nltk
import numpy as np
import pytest
from scipy import stats

import agdsl
from agdsl.training.chains import RunningChain
from tests.support.cli import agc

TREES = "(S (NP Sam) (VP barks))\n(S (NP Sam) (VP snores))\n(S (NP Sandy) (VP snores))\n"
VERBS = Path(__file__).parents[3] / "shared/data/morphology/english-verbs.words"
MORPHS = "output M\nS -> M+\nprior(0.1) M -> . | substrings(2, 3)\n"
LINES = "abab\naab\n\nbaba\nabab\nbbab\n"


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m.ag").write_text(MORPHS)


def write(name, text):
    with open(name, "w", encoding="utf-8", newline="") as file:
        file.write(text)
    return name


def run(*arguments, stdin=""):
    status, out, err = agc(*arguments, stdin=stdin)
    assert status == 0, err
    return out


def rules(folder, column="probability"):
    with open(f"{folder}/rules.tsv", encoding="utf-8") as file:
        return {row["rule"]: float(row[column]) for row in csv.DictReader(file, delimiter="\t")}


def test_the_toy_grammars_scores():
    rows = run("score", "pcfg/toy", "-", stdin="Sam barks\n\nSandy snores\nbarks Sam\nKim barks\n")
    first, blank, second, *others = rows.splitlines()
    assert [math.exp(float(first)), math.exp(float(second))] == pytest.approx([0.45, 0.1], 1e-14)
    assert (blank, others) == ("", ["-inf", "-inf"])


def test_relative_frequency_and_its_accidental_zeros():
    assert (
        run("run", "pcfg/toy", "-", "--trees", "--method", "em", "--out", "o", stdin=TREES) == TREES
    )
    assert rules("o")['NP -> "Sam"'] == rules("o")['VP -> "snores"'] == pytest.approx(2 / 3, 1e-11)
    assert rules("o", "count")['VP -> "barks"'] == 1

    run("run", "pcfg/toy", "-", "--trees", "--method", "em", "--out", "z", stdin=TREES[:24])
    assert run("score", "z", "-", stdin="Sam barks\nSandy barks\n") == "0.0\n-inf\n"
    status, _, err = agc("parse", "z", "-", stdin="Sam barks\nSandy barks\n")
    assert status == 1 and "<stdin>:2: this item has probability 0" in err
    assert "cannot derive" in agc("parse", "z", "-", stdin="barks\n").err
    skipped = run("parse", "z", "-", "--skip-unparsable", stdin="Sandy barks\nSam barks\n")
    assert skipped == "(unanalysed Sandy barks)\n" + TREES[:24]


@pytest.mark.parametrize("method", ["mh", "gibbs", "vb"])
def test_the_dirichlet_posterior_from_trees(method):
    run("run", "pcfg/toy", "-", "--trees", "--method", method, "--out", "o", stdin=TREES)
    posterior = stats.beta(0.75 + 2, 0.25 + 1)
    found = [rules("o", column)['NP -> "Sam"'] for column in ("probability", "lower", "upper")]
    assert found == pytest.approx([posterior.mean(), *posterior.interval(0.95)])
    assert rules("o", "lower")["S -> NP VP"] == 1
    assert run("resume", "o") == TREES


def test_trees_as_people_save_them():
    text = "\ufeff# a comment\r\n( (S\r\n\t(NP (NP Sam))\r\n (VP barks)) )\r\n\r\n" + TREES[
        24:
    ].replace("\n", "")
    assert run("run", "pcfg/toy", write("t.mrg", text), "--trees") == TREES
    trees = [nltk.Tree.fromstring(line) for line in TREES.splitlines()]
    model = agdsl.fit("pcfg/toy", trees, trees=True, quiet=True)
    assert agdsl.fit("pcfg/toy", model.trees, trees=True, quiet=True).rules == model.rules


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(S (NP Sam)\n (VP flies))", ':5: the grammar has no rule VP -> "flies"'),
        ("(S (VP barks) (NP Sam))", ":4: the grammar has no rule S -> VP NP"),
        ("(S (N Sam) (VP barks))", ':4: the grammar has no rule N -> "Sam", and no nonterminal'),
        ("(NP Sam)", ":4: the tree's root is NP"),
        ("(S (NP Sam) (VP barks)\n(S (NP Sam) (VP barks))", ":4: the tree that starts here is not"),
        ("(S (NP Sam) (VP barks)))", ":4: ')' closes no bracket"),
        ("Sam barks", ":4: 'Sam' stands outside any tree"),
        ("(S (NP) (VP barks))", ":4: (NP) is empty"),
        ("(S ((NP Sam)) (VP barks))", ":4: a bracket has no label"),
    ],
)
def test_a_faulty_tree_is_an_error_with_its_line(text, message):
    status, out, err = agc("run", "pcfg/toy", write("t", TREES + text), "--trees")
    assert (status, out) == (1, "") and f"t{message}" in err


HIDDEN = """index k = 1..2
output W
S -> "(" (W[1] | "-") Tail? | Tail+ "abc"
limit(4) W[k] -> ("a" | "b")+
Tail -> "c" W[1] W[2] "c" | .
"""


@pytest.mark.parametrize("seed", range(3))
def test_printed_trees_read_back_with_their_hidden_rules(seed):
    grammar = agdsl.loads(HIDDEN)
    lines = agdsl.generate(grammar, 60, data=["abc(-"], seed=seed)
    sampled = agdsl.fit(grammar, lines, chains=1, sweeps=2, seed=seed, quiet=True)
    read = agdsl.fit(grammar, sampled.trees, trees=True, quiet=True)
    assert list(read.trees) == list(sampled.trees)
    assert [row.units for row in read.analyses] == [row.units for row in sampled.analyses]
    assert read.rules["count"].tolist() == sampled.rules["count"].tolist()


def test_trees_that_do_not_settle_their_counts_or_pass_a_limit():
    with pytest.raises(agdsl.DataError, match="<data>:2: .* in more than one way"):
        agdsl.fit(agdsl.loads('S -> "a"+ "a"+'), ["(S a a)", "(S a a a)"], trees=True)
    with pytest.raises(agdsl.DataError, match="<data>:2: W spans 3 symbols here"):
        grammar = agdsl.loads('S -> W\nlimit(2) W -> "a"+')
        agdsl.fit(grammar, ["(S (W aa))", "(S (W aaa))"], trees=True)


def random_nltk_grammar(seed):
    rng, names = random.Random(seed), ["S", "A", "B", "C"]
    lines = []
    for place, name in enumerate(names):
        parts = [*names, "'x'", "'y'"]
        bodies = {"'x'", "'y'", *names[place + 1 : place + 2]}
        bodies |= {" ".join(rng.choices(parts, k=rng.choice([2, 2, 3]))) for _ in range(4)}
        weights = np.array([rng.random() for _ in bodies]) + 0.05
        pairs = zip(sorted(bodies), weights / weights.sum(), strict=True)
        lines.append(f"{name} -> " + " | ".join(f"{body} [{p:.15f}]" for body, p in pairs))
    return "\n".join(lines)


@pytest.mark.parametrize("seed", range(4))
def test_scores_and_best_parses_agree_with_nltk(seed):
    text = random_nltk_grammar(seed)
    theirs, ours = (
        nltk.PCFG.fromstring(text),
        agdsl.loads(agdsl.convert(write("g.pcfg", text), "ag")),
    )
    lines = ["x", "y x", "x x y"]
    every = [list(nltk.InsideChartParser(theirs).parse(line.split())) for line in lines]
    totals = [sum(tree.prob() for tree in trees) for trees in every]
    assert np.exp(agdsl.score(ours, lines)) == pytest.approx(totals)

    lines.append("x y y x x y")
    probabilities = {(rule.lhs(), rule.rhs()): rule.prob() for rule in theirs.productions()}
    for line, (tree, score) in zip(lines, agdsl.best_parses(ours, lines), strict=True):
        (best,) = nltk.ViterbiParser(theirs, max_time=None).parse(line.split())
        used = nltk.Tree.fromstring(str(tree)).productions()
        own = math.prod(probabilities[rule.lhs(), rule.rhs()] for rule in used)
        assert [math.exp(score), own] == pytest.approx([best.prob()] * 2, rel=1e-9)


def test_a_fixed_grammar_runs_with_no_training():
    write("f.ag", 'output W\nfixed S -> W | W W\nfixed W -> "a" @6 | "b" @3 | "ab"')
    status, out, err = agc("run", "f.ag", "-", "--format", "jsonl", stdin="ab\n")
    assert status == 0 and "no training" in err
    share = pytest.approx(0.18 / 0.28, abs=1e-3)
    assert json.loads(out)["spans"] == [["W", 0, 1, share], ["W", 1, 2, share]]
    score, tree = run("score", "f.ag", "-", "--best", stdin="ab\n\nc\n").split("\t")
    assert (math.exp(float(score)), tree) == (pytest.approx(0.09), "(S (W a) (W b))\n\n-inf\n")
    run("run", "f.ag", "-", "--samples", "s.jsonl", "--sweeps", 40, stdin="ab\n")
    with open("s.jsonl") as samples:
        assert {len(json.loads(row)["spans"]) for row in samples} == {1, 2}


@pytest.mark.parametrize("method", ["em", "vb", "gibbs", "mh"])
def test_the_learned_grammar_scores_as_the_model_does(method):
    printed = run(
        "run",
        "m.ag",
        "-",
        "--method",
        method,
        "--sweeps",
        30,
        "--out",
        "o",
        "--keep-rare",
        stdin=LINES,
    )
    learned = write("learned.ag", run("convert", "o", "--to", "ag"))
    assert all(each.fixed for each in agdsl.load(learned).nonterminals)
    assert run("fmt", "--check", learned) == ""
    new = ["abab", "bab", "aaab", "b"]
    assert agdsl.score(learned, new) == pytest.approx(agdsl.score("o", new), rel=1e-12)
    if method in ("em", "vb"):
        assert (
            run("run", learned, "-", stdin=LINES) == run("parse", "o", "-", stdin=LINES) == printed
        )


def test_an_unseen_symbol_has_the_probability_of_an_unused_member():
    grammar = agdsl.loads("S -> C C\nprior(0.5) C -> .")
    vb, em = (agdsl.fit(grammar, ["ab", "aa"], method=m, keep_rare=True) for m in ("vb", "em"))
    wanted = np.array([0.5 / 257**2, 1.5]) * 3.5 / 5.5**2  # z is spelled as a byte and an end.
    assert np.exp(agdsl.score(vb, ["az", "ab"])) == pytest.approx(wanted)
    assert np.exp(agdsl.score(em, ["az", "ab"])) == pytest.approx([0, 3 / 16])
    assert str(vb.parse_trees(["zb"])[0]) == "(S (C z) (C b))"


@pytest.mark.parametrize("method", ["em", "vb", "gibbs", "mh"])
def test_an_interrupted_run_resumes_to_the_same_result(method, monkeypatch):
    arguments = "run", "m.ag", write("d", LINES), "--method", method, "--sweeps", 12
    arguments += "--format", "jsonl", "--chains", 2, *["--tolerance", 0] * (method in ("em", "vb"))
    whole = run(*arguments, "--out", "whole", "--jobs", 2)
    sweep = RunningChain.sweep

    def interrupted(chain):
        if chain.sweeps == 8:
            raise KeyboardInterrupt
        return sweep(chain)

    with monkeypatch.context() as patch:
        patch.setattr(RunningChain, "sweep", interrupted)
        patch.setattr("agdsl.training.run.checkpoints.Recorder.checkpoint_due", lambda _: True)
        assert agc(*arguments, "--out", "cut", "--jobs", 1).status == 130
    assert run("resume", "cut") == whole
    assert rules("cut") == rules("whole")
    assert agdsl.resume("cut", sweeps=14, quiet=True).states[0].sweeps == 14


def test_a_converged_run_has_nothing_to_resume():
    status, out, err = agc("run", "m.ag", "-", "--method", "em", "--out", "o", stdin=LINES)
    assert status == 0 and "converged in" in err
    before = len(agdsl.load_model("o").trace)
    assert (
        run("resume", "o", "--sweeps", 5000) == out and len(agdsl.load_model("o").trace) == before
    )


def test_em_goes_on_from_a_treebank():
    grammar = agdsl.loads("index k = 1..2\nS -> C[k] C[k]\nC[k] -> .")
    trees = ["(S (C[2] a) (C[2] a))", "(S (C[1] b) (C[1] b))"]
    agdsl.fit(grammar, trees, trees=True, out="o", quiet=True)
    model = agdsl.fit(grammar, ["aa", "cc"], method="em", chains=1, from_="o", quiet=True)
    assert str(model.trees[0]) == trees[0]


def test_kept_spaces_hold_in_em():
    lines = run("run", "m.ag", "-", "--method", "em", "--keep-spaces", stdin="ab\na b\nab\n")
    assert lines == "ab\na b\nab\n"


@pytest.mark.parametrize("option", ["--method=em", "--method=vb", "--method=gibbs", "--trees"])
def test_adaptors_are_refused(option):
    status, _, err = agc("run", "wordseg/unigram", "-", option, stdin="(S a)")
    assert status == 1 and "no adaptors" in err and "'Word'" in err


def test_other_refusals():
    for extra in (["--samples", "s"], ["--known", write("k", "ab ab")]):
        status, _, err = agc("run", "m.ag", "-", "--method", "em", *extra, stdin=LINES)
        assert status == 2 and "needs --method mh" in err
    held = run(
        "run",
        "m.ag",
        "-",
        "--method",
        "gibbs",
        "--known",
        "k",
        "--sweeps",
        9,
        "--out",
        "g",
        stdin=LINES,
    )
    assert held.startswith("ab ab\n")
    status, _, err = agc("run", "m.ag", "-", "--method", "vb", "--from", "g", stdin=LINES)
    assert status == 2 and "known analyses" in err
    run("run", "wordseg/unigram", "-", "--sweeps", 2, "--out", "o", stdin=LINES)
    assert "\t(Sentence (Word (Char a)" in run("score", "o", "-", "--best", stdin="ab")
    assert "has adaptors" in agc("convert", "o", "--to", "ag").err
    assert agc("score", "o", "-", "-p", "x=1", stdin="ab").status == 2


@pytest.mark.skipif(not VERBS.exists(), reason="needs the shared data")
def test_a_sparse_prior_finds_morphs_where_em_finds_none():
    em, mh = (
        agdsl.fit("pcfg/sparse-morphology", VERBS, method=method, sweeps=60, chains=1, quiet=True)
        for method in ("em", "mh")
    )
    assert {len(row.units) for row in em.analyses} == {1}
    assert {"ing", "ed", "s"} <= set(mh.lexicon("Suffix")["yield"][:5])
    overlong = "é" + "walking" * 40
    assert "".join(mh.parse([overlong])[0].units) == overlong
