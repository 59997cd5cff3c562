import nltk
import numpy as np

from agdsl.compiler.back.indexed import index_grammar
from agdsl.engine.chain import Chain
from agdsl.render.trees import Tree, bracketed, build_tree
from tests.support.compiling import Compiled, plain_tree

WORDS = 'S -> "^" W+ "$$" | W\nadapt W -> C+ | "ab" W "a"\nC -> .'


def sampled(text, lines):
    compiled = Compiled(text, lines)
    chain = Chain(index_grammar(compiled.binarized), compiled.items)
    chain.initialise("batch")
    return compiled, *chain.trees()


def test_hidden_and_helper_symbols_are_spliced_out():
    compiled, nodes, offsets = sampled(WORDS, ["^abba$$", "a", "ababaaa"] * 20)
    grammar = compiled.binarized
    hidden = {each.name for each in compiled.grammar.nonterminals if each.hidden}

    def shown(tree):
        if isinstance(tree, str):
            return [tree]
        children = sum(map(shown, tree[1:]), [])
        return children if tree[0] in hidden else [Tree(tree[0], children)]

    texts = bracketed(grammar, nodes, offsets)
    for text, row, each in zip(texts, compiled.rows, np.split(nodes, offsets[1:-1]), strict=True):
        tree = build_tree(grammar, each)
        assert [tree] == shown(plain_tree(grammar, each["choice"]))
        assert (str(tree), tree.leaves()) == (text, row)
    assert texts[1] == "(S (W (C a)))"
    assert bracketed(grammar, nodes, offsets[1:4]) == texts[1:3]


def test_nltk_reads_any_symbols():
    leaves = ["(", ":-)", "\\", "a b", "\\(", "", "\u2028"]
    compiled, nodes, offsets = sampled('S -> G<"(">+\nG<X> -> X', ["(" * len(leaves)])
    (text,) = bracketed(compiled.binarized, nodes, offsets, [leaves])
    read = nltk.Tree.fromstring(text)
    assert read.leaves() == ["-LRB-", ":--RRB-", "\\", "a-SP-b", "\\-LRB-", "-GAP-", "-SP-"]
    assert [len(child) for child in read] == [1] * len(leaves)
    assert str(build_tree(compiled.binarized, nodes, leaves)) == text


def test_items_with_no_tree_get_empty_rows():
    compiled, nodes, offsets = sampled("S -> .", ["a", "b"])
    gapped = offsets[[0, 0, 1, 1, 2, 2]]
    texts = bracketed(compiled.binarized, nodes, gapped, ["x", "A", "y", "B", "z"])
    assert texts == ["", "(S A)", "", "(S B)", ""]
    assert bracketed(compiled.binarized, nodes[:0], offsets[[0, 0]]) == [""]


def test_depth_is_unlimited():
    compiled, nodes, offsets = sampled('S -> "a" S | "b"', ["a" * 2999 + "b"])
    tree = build_tree(compiled.binarized, nodes)
    assert len(tree.subtrees()) == 3000
    assert str(tree) == bracketed(compiled.binarized, nodes, offsets)[0]
    assert str(tree) == "(S a " * 2999 + "(S b" + ")" * 3000
