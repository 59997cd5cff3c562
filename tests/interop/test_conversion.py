import os
import random
import subprocess
from pathlib import Path

import nltk
import pytest

import agdsl
from agdsl.compiler.front.expanded import Literal
from tests.support.cli import agc
from tests.support.compiling import Compiled

SHARED = Path(__file__).parents[3] / "shared"
LT_FILES = sorted([*SHARED.glob("data/lt-grammars/*.lt"), *SHARED.glob("benchmarks/*.lt")])
AWKWARD = """tokens words
index k = 1..2
start S
fixed T[k] -> "(" @3 | "S" | "%" "'"
adapt(discount=0.25, concentration=3) G<X> -> X+
prior(0.5) S -> G<T[k]> | . | Digit
Digit -> /[0-9]/
"""


def rules(grammar):
    """Each nonterminal's adaptor and pseudo-counts."""
    model = {}
    for each in grammar.nonterminals:
        counts = {}
        for one in each.alternatives:
            counts[one.body] = counts.get(one.body, 0) + each.prior * one.weight
        model[each.name] = each.adaptor, counts
    return model


def sample_lines(grammar, count):
    rng, named = random.Random(0), {each.name: each for each in grammar.nonterminals}
    lines = []
    while len(lines) < count:
        pending, symbols = [grammar.start], []
        while pending and len(symbols) + len(pending) < 25:
            if isinstance(part := pending.pop(), Literal):
                symbols.append(part.text)
            else:
                pending += reversed(rng.choice(named[part].alternatives).body)
        lines += [] if pending else [" ".join(symbols)]
    return lines


def run_py_cfg(path, lines):
    """The leaves of its trees."""
    if "PYCFG" not in os.environ:
        pytest.skip("PYCFG does not name py-cfg")
    trees = path.with_suffix(".trees")
    command = [os.environ["PYCFG"], "-E", "-d", "0", "-r", "1", "-n", "2", "-A", trees, path]
    subprocess.run(command, input="\n".join(lines).encode(), check=True, capture_output=True)
    return [row for row in trees.read_text().splitlines() if row]


@pytest.mark.parametrize("path", LT_FILES, ids=lambda path: path.stem)
def test_published_grammars_convert_check_and_run(path, tmp_path):
    original, ag, lt = agdsl.load(path), tmp_path / "g.ag", tmp_path / "g.lt"
    ag.write_text(agc("convert", path, "--to", "ag").out)
    lt.write_text(agc("convert", ag, "--to", "lt").out)
    assert rules(agdsl.load(ag)) == rules(agdsl.load(lt)) == rules(original)
    assert agc("fmt", "--check", ag).status == agc("check", path).status == 0
    lines = sample_lines(original, 5)
    status, out, _ = agc("run", path, "-", "--sweeps", 4, "--chains", 1, stdin="\n".join(lines))
    assert status == 0
    trees = map(nltk.Tree.fromstring, out.splitlines())
    assert [len(tree.leaves()) for tree in trees] == [len(line.split()) for line in lines]
    if "PYCFG" in os.environ:
        assert len(run_py_cfg(lt, lines)) == len(lines)


def test_tidy_text(tmp_path):
    (path := tmp_path / "g.lt").write_text(
        '1 1 s --> S\n# Words.\n.01 0 5 S --> a "\n.01 S --> 1-x\n.02 S --> b\n.01 S --> c\n'
        "1 1 '1-x' --> a\n1 1 '1-x' --> a\n1e-5 1 '1-x' --> b\n"
    )
    assert agdsl.convert(path, "ag", spans="1-x") == (
        "tokens words\noutput N1_x\n\n"
        '# Renamed from "s".\nS_2 -> S\n\n'
        "# Words.\n"
        'adapt(discount=0, concentration=5) prior(0.01) S -> "a" "\\"" | N1_x | "b" @2 | "c"\n\n'
        '# Renamed from "1-x".\nN1_x -> "a" @2 | "b" @1e-5\n'
    )


def test_an_exported_grammar_is_the_same_model(tmp_path):
    lines = ["( S", "% '", "(", "x"]
    text = agdsl.convert(agdsl.loads(AWKWARD), "lt", lines)

    def joint(compiled):
        return sorted(probability for _, probability in compiled.model().states())

    expected = joint(Compiled(AWKWARD, lines))
    assert joint(Compiled(text, lines, path="g.lt")) == pytest.approx(expected, rel=1e-9, abs=0)
    (path := tmp_path / "g.lt").write_text(text)
    assert len(run_py_cfg(path, lines)) == len(lines)


def test_what_py_cfg_cannot_say_is_reported():
    grammar = agdsl.loads('adapt(concentration=2) limit(3) W -> "a"')
    with pytest.warns(UserWarning) as caught:
        assert agdsl.convert(grammar, "lt") == "1 0.1 2 W --> a\n"
    assert ["limit" in str(each.message) for each in caught] == [True, False]
    with pytest.raises(agdsl.GrammarError, match="py-cfg has no documents"):
        agdsl.convert(agdsl.loads('W[doc] -> "a"'), "lt")
    status, out, err = agc("convert", "wordseg/unigram", "--to", "lt")
    assert (status, out) == (1, "") and "give --data" in err
    assert agc("convert", "wordseg/unigram", "--to", "xml").status == 2


def test_compile_shows_rules_and_analyses(tmp_path):
    (path := tmp_path / "g.ag").write_text(
        'S -> "^" L\nL -> W | W L\nadapt(discount=0) limit(4) W -> C C | C W\nfixed C -> .'
    )
    status, out, _ = agc("compile", path, "-", stdin="^abcdef")
    assert status == 0
    for line in [
        "start S; symbols 6; rules: 4 binary, 1 unary, 8 lexical",
        "S: branch, length 3.., the whole item",
        "L: branch, length 2.., ends the item, windows cut here",
        "W: adapted, length 2..4, output, labels are resampled",
        "  => W@base  discount=0, concentration~gamma(0.1, 10)",
        '  -> "a"  fixed 1',
        "  ... and 2 more",
        '@"^": lexical, length 1, starts the item',
    ]:
        assert line in out.splitlines()
    assert '  -> "f"  fixed 1' in agc("compile", path, "-", "--all", stdin="^abcdef").out
    assert "W: adapted, length 2..4" in agc("compile", path).out
