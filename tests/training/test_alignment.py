import numpy as np
import pytest

from agdsl.compiler.back.binarize import binarize
from agdsl.compiler.front.load import parse_grammar
from agdsl.engine.state.span import SPAN
from agdsl.training.estimation.alignment import align_chains, find_symmetries
from tests.support.corpus import read

TOPICS = (
    "index k = 1..4\noutput T\nD[doc] -> C[doc]+\nC[doc] -> T[k]\nadapt T[k] -> W[k]+\nW[k] -> .\n"
)
KINDS = """
index k = 1..3
index s = 1..3
output Kind, Slot
Name -> Kind[k]
Kind[k] -> Slot[k,1]? Slot[k,2]? Slot[k,3]?
adapt Slot[k,s] -> .+
"""
STATES = "index j = 1..3\nindex k = 1..3\noutput E\nS -> N[k]\nN[j] -> E[j] | E[j] N[k]\nE[k] -> ."
PAIRS = "index j = 1..2\nindex k = 1..2\noutput P\nS -> P[j,k]\nP[j,k] -> E[j] E[k]\nE[k] -> ."


@pytest.mark.parametrize(
    ("text", "known", "expected"),
    [
        (TOPICS, (), {"k": "1234"}),
        (TOPICS, ("T[2]",), {"k": "134"}),
        (TOPICS + 'W[1] += "seed"', (), {"k": "234"}),
        (TOPICS.replace("-> T[k]", "-> T[k] | T[3]"), (), {"k": "124"}),
        (KINDS, (), {"k": "123"}),
        (KINDS, ("Slot[1,2]",), {"k": "23"}),
        (STATES, (), {"k": "123"}),
        (STATES.replace("N[k]\nE", "N[j+1]\nE"), (), {}),
        (PAIRS, (), {"jk": "12"}),
    ],
)
def test_only_interchangeable_values_are_aligned(text, known, expected):
    found = find_symmetries(parse_grammar(text), known)
    assert {"".join(s.indexes): "".join(sorted(s.values)) for s in found} == expected


def test_renamed_chains_are_matched_back():
    grammar, corpus = parse_grammar(KINDS), read(["ab"] * 30)
    binarized = binarize(grammar, corpus.tokenizer, corpus.vocabulary, corpus.items)
    number = binarized.symbol_names.index

    def chain(order, odd_item):
        kinds = [order[(item + (item == odd_item)) % 3] for item in range(30)]
        spans = [
            (2 * item, 2 * item + 2, number(name), depth, 1)
            for item, kind in enumerate(kinds)
            for depth, name in enumerate([f"Kind[{kind}]", f"Slot[{kind},2]"])
        ]
        return np.array(spans, SPAN)

    chains = [chain("123", 0), chain("231", 1), chain("132", 2)]
    alignments = align_chains(grammar, binarized, chains)
    assert alignments[1].values == {"k": {"2": "1", "3": "2", "1": "3"}}
    for odd_item, (alignment, spans) in enumerate(zip(alignments, chains, strict=True)):
        assert alignment.apply(spans).tolist() == chain("123", odd_item).tolist()
