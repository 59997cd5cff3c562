"""Grammars read off treebanks and NLTK's text, and trained models written back."""

import math
from pathlib import Path

import nltk
import numpy as np
import pytest

import agdsl
from agdsl.corpus.sources.treebank import nonterminal_name
from tests.support.cli import agc

TREEBANK = Path(__file__).parents[3] / "shared/data/treebank/wsj-sample-test.mrg"
PENN = """
( (S (NP-SBJ (PRP$ My) (NN dog))
     (VP (VBD said) (, ,) (`` ``) (NP (NN "no")) ('' ''))
     (. .)) )
( (S (NP-SBJ (-NONE- *T*-1)) (VP (VBD barked) (NP (# #) (CD 3\\/4)))))
( (S (NP-SBJ (NN dog)) (VP (VBD barked) (NP (-NONE- * ) ))) (. .) )
( (FRAG (NP (PRP$ My) (NN dog)) (. !)))
"""


def converted(text, *options):
    status, out, err = agc("convert", "-", "--to", "ag", *options, stdin=text)
    assert status == 0, err
    return out


def without_traces(tree):
    if isinstance(tree, str):
        return tree.replace("\\/", "/")
    children = [] if tree.label() == "-NONE-" else list(filter(None, map(without_traces, tree)))
    return nltk.Tree(tree.label() or "ROOT", children)


def induced(text):
    trees = list(without_traces(nltk.Tree.fromstring(f"(all {text})")))
    rules = [rule for tree in trees for rule in tree.productions()]
    return nltk.induce_pcfg(nltk.Nonterminal("ROOT"), rules), [tree.leaves() for tree in trees]


def assert_scores_as_nltk(ours, theirs, sentences):
    parser = nltk.InsideChartParser(theirs)
    expected = [sum(tree.prob() for tree in parser.parse(words)) for words in sentences]
    assert np.exp(agdsl.score(ours, sentences)) == pytest.approx(expected, rel=1e-5)


def test_a_treebank_gives_the_grammar_that_nltk_induces():
    assert_scores_as_nltk(agdsl.loads(converted(PENN)), *induced(PENN))


def test_what_nltk_prints_is_read():
    theirs, sentences = induced(PENN.replace("\\", ""))
    assert_scores_as_nltk(agdsl.loads(converted(str(theirs))), theirs, sentences)


def test_a_treebank_trains_the_grammar_that_was_read_off_it():
    learned = agdsl.loads(converted(PENN, "--learned"))
    assert not any(each.fixed for each in learned.nonterminals)
    model = agdsl.fit(learned, PENN.splitlines(), trees=True, method="em", quiet=True)
    assert_scores_as_nltk(model, *induced(PENN))


def test_a_file_is_known_by_its_text(tmp_path):
    for text in (PENN, "S -> 'a' S [0.5] | \"b\" [0.5]", "%start S\nS -> 'a' S | 'b'"):
        (path := tmp_path / "input.txt").write_text(text.replace("\n", "\r\n"), newline="")
        assert agdsl.convert(path, "ag").split("\n")[1:] == converted(text).split("\n")[1:]
        assert " --> " in agdsl.convert(path, "lt")


def test_nltks_notation():
    text = """# A comment.
        %start s
        NP/NP -> 'New York' [0.25] | "it's" [.75] | 'never' [0]
        s -> NP/NP 'sleeps' [0.5] | \\
             Missing [0.25]
        s -> NP/NP 'sleeps' [0.25]
    """
    scores = agdsl.score(agdsl.loads(converted(text)), ["New York sleeps", "never sleeps"])
    assert np.exp(scores) == pytest.approx([0.25 * 0.75, 0])
    assert not agdsl.loads(converted("S -> 'a' S | 'a'")).nonterminals[0].fixed


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("S -> 'a' [0.5] | 'b' [0.3]", ":2: the probabilities of S sum to 0.8"),
        ("S -> 'a' [0.5] | [0.5]", ":2: an alternative is empty"),
        ("S -> 'a' [0.5] | 'b'", ":2: give every alternative"),
        ("S -> 'b' | ''", ":2: an alternative is empty"),
        ("S -> A, B", ":2: cannot read ', B'"),
        ("S -> 'a [1.0]", ":2: cannot read"),
        ("S -> 'a' [1,0]", ":2: [1,0] is not a probability"),
        ("S = 'a' [1.0]", ":2: this is not a rule"),
        ("S -> A-B [0.5] | A_B [0.5]", ": the labels 'A-B' and 'A_B' would both be"),
        ("%start T\nS -> 'a' [1]", ": the start symbol T has no rule"),
        ("", ": there is no rule"),
    ],
)
def test_faults_are_placed(text, message):
    status, _, err = agc("convert", "-", "--to", "ag", stdin="\n" + text)
    assert status == 1 and f"<stdin>{message}" in err


def test_unary_cycles_go_and_no_string_changes_probability():
    text = converted(
        """A -> B [0.5] | A [0.1] | 'a' [0.4]
        B -> C [0.6] | A [0.1] | 'b' [0.3]
        C -> A [0.2] | B [0.3] | 'c' [0.5]"""
    )
    unary = np.array([[0.1, 0.5, 0], [0.1, 0, 0.6], [0.2, 0.3, 0]])
    expected = np.linalg.inv(np.eye(3) - unary)[0] * [0.4, 0.3, 0.5]
    assert np.exp(agdsl.score(agdsl.loads(text), list("abc"))) == pytest.approx(expected)
    assert "#   C -> A" in text and "#   A -> B" not in text


@pytest.mark.parametrize(
    ("label", "name"),
    [
        ("NP-SBJ=2", "NP_SBJ_EQUALS_SIGN_2"),
        ("-NONE-", "NONE"),
        (".", "FULL_STOP"),
        ("np", "Np"),
        ("3", "X3"),
        ("Gap", "XGap"),
        ("名詞", "名詞"),
    ],
)
def test_labels_become_names(label, name):
    assert nonterminal_name(label) == name


def test_a_written_model_keeps_its_declarations_limits_and_families(tmp_path):
    grammar = agdsl.loads(
        """input wordlist
        tokens chars /\\d+|\\//
        set lowercase = true
        index k = 1..2
        output M
        S -> List<M[1]> (M[2] | Digit | Gap)?
        List<X> -> X+
        limit(2) M[k] -> (. | "\\"")+
        Digit -> /[٠-٩]/
        """
    )
    words = ['Ab"', "a/12", "abab", "B"]
    model = agdsl.fit(grammar, words, method="vb", keep_rare=True)
    (path := Path(tmp_path, "learned.ag")).write_text(model.grammar_text(), encoding="utf-8")
    assert agdsl.convert(model, "ag") == model.grammar_text()
    assert agdsl.score(path, words) == pytest.approx(agdsl.score(model, words), rel=1e-12)
    assert math.isfinite(agdsl.score(path, words).sum())
    assert set(agdsl.load(path).outputs) == {"M_1", "M_2"} and not agdsl.load(path).warnings


@pytest.mark.parametrize(
    "text",
    [
        "% start S\nB -> 'b' [1.0]\nS -> B 'a' [0.5] | 'b' 'a' B [0.5]",
        "S -> 'b''a' [0.25]|'b'A[0.75]\n# -> 'c' [1.0]\nA -> 'a' [0.5] | 'a' 'b' [0.5]",
        "S -> A^x-1 [0.3] 'a' | B<y> [0.7]\nA^x-1 -> 'b' [1]\nB<y> -> 'b' 'a' \"b\" [1]",
        "S -> 'b' 'a' [0.5] | 'b' 'a' 'b' [0.25] | Endless [0.25]\nEndless -> Endless 'a' [1.0]",
    ],
)
def test_a_grammar_means_what_it_does_to_nltk(text):
    sentences = [["b", "a"], ["b", "a", "b"]]
    assert_scores_as_nltk(agdsl.loads(converted(text)), nltk.PCFG.fromstring(text), sentences)


def test_labels_that_nltk_binarized_are_whole():
    tree = nltk.Tree.fromstring("(NP (DT the) (JJ old) (JJ red) (NN it's\"))")
    tree.chomsky_normal_form()
    theirs = nltk.induce_pcfg(nltk.Nonterminal("NP"), tree.productions())
    assert "NP|<JJ-JJ-NN>" in str(theirs)
    assert_scores_as_nltk(agdsl.loads(converted(str(theirs))), theirs, [tree.leaves()])


@pytest.mark.parametrize(
    "trees",
    [
        ["(S (NP (VP (V a))))", "(S (VP (NP (N b))))"],
        ["(A (B (C (A (B x)))))", "(A (C (B (A y) (C z))))", "(B (A (C (A w))))"],
        ["(S (A (B (A a))))", "(S (A b))", "(S (A (B c)))"],
    ],
)
def test_a_treebank_with_unary_cycles_fits_its_own_grammar(trees):
    grammar = agdsl.loads(converted("\n".join(trees), "--learned"))
    model = agdsl.fit(grammar, trees, trees=True, method="em", quiet=True)
    assert np.isfinite(agdsl.score(model, [nltk.Tree.fromstring(t).leaves() for t in trees])).all()


def test_only_a_cycle_excuses_a_missing_rule():
    grammar = agdsl.loads('tokens words\nS -> A | "b" B\nA -> "a"\nB -> "a"')
    with pytest.raises(agdsl.DataError, match="no rule S -> B"):
        agdsl.fit(grammar, ["(S (B a))"], trees=True, quiet=True)


def test_an_output_that_training_left_unused_is_not_written():
    rules = 'tokens words\noutput NP, PP, Q\nS -> NP | PP\nNP -> "a"\nPP -> Q Q\nQ -> "b"'
    model = agdsl.fit(agdsl.loads(rules), ["a"], method="em", quiet=True)
    assert agdsl.loads(agdsl.convert(model, "ag")).outputs == ("NP",)


def test_a_sentence_may_have_a_treebanks_escapes_or_not():
    grammar = agdsl.loads(converted("(S (-LRB- -LRB-) (CD 1\\/2) (-RRB- -RCB-))"))
    assert agdsl.score(grammar, ["-LRB- 1\\/2 -RCB-", "( 1/2 }"]).tolist() == [0, 0]


def test_a_written_model_cuts_text_as_the_model_does(tmp_path):
    (letters := tmp_path / "letters").write_text("a ch t/s")
    rows, options = ["cha t/sa", "ach"], {"letters": letters, "keep_spaces_at": r"(?<=\p{L}) "}
    model = agdsl.fit(
        agdsl.loads("output W\nS -> W+\nW -> .+"), rows, method="em", keep_rare=True, **options
    )
    written = agdsl.loads(agdsl.convert(model, "ag"))
    assert written.settings == {"keep-spaces-at": options["keep_spaces_at"]}
    assert agdsl.score(written, rows) == pytest.approx(agdsl.score(model, rows))


@pytest.mark.skipif(not TREEBANK.exists(), reason="needs the sample of the Penn Treebank")
def test_the_penn_treebank_derives_its_own_sentences():
    trees = nltk.Tree.fromstring(f"(all {TREEBANK.read_text()})")
    sentences = [[word for word, tag in tree.pos() if tag != "-NONE-"] for tree in trees]
    grammar = agdsl.loads(agdsl.convert(TREEBANK, "ag"))
    assert np.isfinite(agdsl.score(grammar, sentences)).all()
