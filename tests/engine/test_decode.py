"""Decoding, against trying every choice of spans."""

import random
import re
from collections import Counter

import numpy as np
import pytest

from agdsl.analysis.decoding import Decoder, pool_counts
from agdsl.compiler.back.binarize import binarize
from agdsl.compiler.back.indexed import index_grammar
from agdsl.compiler.front.load import parse_grammar
from agdsl.engine.chain import Chain
from agdsl.engine.decode import LABEL_WEIGHT
from agdsl.engine.state.span import SPAN
from tests.support.corpus import read

# A grammar, and for the item ("") and each output, the strings of outputs that may lie in it.
CASES = {
    "affixes": ("output P, S, X\nW -> P* S X*\nP -> .+\nS -> .+\nX -> .+", {"": "P*SX*"}),
    "partial": ("output A, B\nW -> (A | B | .)+\nA -> .+\nB -> .{1,2}", {"": "[AB]*"}),
    "ordered": ("output A, B\nW -> .* A? .* B? .\nA -> .+\nB -> .+", {"": "A?B?"}),
    "nested": (
        "output K, L, A, B, C\nW -> (K | L)+\nK -> A B?\nL -> C+ .?\nA -> .+\nB -> .+\nC -> .+",
        {"": "[KL]+", "K": "AB?", "L": "C+"},
    ),
    "recursive": ("output T\nT -> T T | .", {"": "T", "T": "T*"}),
}
COVERED = {"affixes": {""}, "nested": {"", "K"}, "recursive": {""}}


def compiled(text, lines):
    corpus = read(lines)
    grammar = binarize(parse_grammar(text), corpus.tokenizer, corpus.vocabulary, corpus.items)
    return grammar, corpus.items


def draw_samples(grammar, items, count, seed):
    samples = []
    indexed = index_grammar(grammar)
    for number in range(count):
        chain = Chain(indexed, items, seed=(seed, number))
        chain.initialise("batch")
        samples.append(chain.spans().copy())
    return samples


def choices(spans, start, end):
    """Every sequence of the spans that do not overlap, within start..end."""
    yield ()
    for span in spans:
        if start <= span[0] and span[1] <= end:
            yield from ((span, *rest) for rest in choices(spans, span[1], end))


@pytest.mark.parametrize("decode", ["spans", "boundaries"])
@pytest.mark.parametrize("case", CASES)
def test_each_depth_is_the_best_that_is_allowed(case, decode):
    text, languages = CASES[case]
    grammar, items = compiled(text, ["ab", "abc", "abcd", "bcda", "abcab", "ccccc"])
    names = grammar.symbol_names
    for seed, (total, threshold) in enumerate([(2, 0.5), (5, 0.5), (7, 0.2), (6, 0.8)]):
        samples = draw_samples(grammar, items, total, seed)
        counts = Counter(span[:4] for sample in samples for span in sample.tolist())
        chosen = Decoder(grammar, threshold, decode).choose(samples, items.offsets, total).tolist()
        assert chosen == sorted(chosen, key=lambda span: (span[0], span[3]))
        regions = [(a, b, "", 0) for a, b in zip(items.offsets, items.offsets[1:], strict=False)]
        regions += [(a, b, names[symbol], depth + 1) for a, b, symbol, depth, _ in chosen]
        explained = 0
        for start, end, parent, depth in regions:
            level = {span: count for span, count in counts.items() if span[3] == depth}
            needed = {
                place
                for place in range(start, end)
                if parent in COVERED.get(case, ())
                or sum(count for s, count in level.items() if s[0] <= place < s[1]) == total
            }
            gains = {
                spans: gain(spans, level, (start, end), threshold * total, total, decode)
                for spans in choices(list(level), start, end)
                if needed <= {place for span in spans for place in range(span[0], span[1])}
                and re.fullmatch(languages.get(parent, ""), "".join(names[s[2]] for s in spans))
            }
            found = tuple(s[:4] for s in chosen if s[3] == depth and start <= s[0] and s[1] <= end)
            assert gains[found] == pytest.approx(max(gains.values()), abs=1e-9)
            explained += len(found)
        assert explained == len(chosen)
        for span in chosen:
            assert span[4] == sum(n for other, n in counts.items() if other[:3] == span[:3])


def gain(spans, level, region, wanted, total, decode):
    def samples_with(edge, place):
        return sum(count for span, count in level.items() if span[edge] == place)

    ties = sum(level[span] for span in spans) * LABEL_WEIGHT / total
    if decode == "spans":
        pooled = (sum(n for s, n in level.items() if s[:2] == span[:2]) for span in spans)
        return ties + sum(count - wanted for count in pooled)
    cuts = {edge for span in spans for edge in span[:2]} - set(region)
    return ties + sum(max(samples_with(0, cut), samples_with(1, cut)) - wanted for cut in cuts)


@pytest.mark.parametrize("case", CASES)
def test_one_sample_decodes_to_itself(case):
    grammar, items = compiled(CASES[case][0], ["abcabcabc", "ab"] * 20)
    (sample,) = draw_samples(grammar, items, 1, 0)
    assert Decoder(grammar).choose([sample], items.offsets, 1).tolist() == sample.tolist()


def decoded(text, line, counts, total):
    grammar, items = compiled(text, [line])
    names = grammar.symbol_names
    spans = np.array([(a, b, names.index(name), 0, n) for name, a, b, n in counts], SPAN)
    chosen = Decoder(grammar).choose([spans], items.offsets, total)
    return [(names[symbol], start, end) for start, end, symbol, _, _ in chosen.tolist()]


def test_there_is_one_stem_though_neither_is_likeliest():
    counts = [("P", 0, 1, 4), ("S", 0, 1, 3), ("P", 1, 2, 1), ("S", 1, 2, 3), ("X", 1, 2, 3)]
    counts += [("S", 2, 3, 1), ("X", 2, 3, 6)]
    assert decoded(CASES["affixes"][0], "abc", counts, 7) == [("P", 0, 1), ("S", 1, 2), ("X", 2, 3)]


def test_doubt_about_a_label_moves_no_boundary():
    text = "index k = 1..3\noutput T\nW -> (T[k] | .)+\nT[k] -> .+"
    counts = [("T[1]", 0, 1, 4), ("T[1]", 0, 2, 1), ("T[2]", 0, 2, 3), ("T[3]", 0, 2, 2)]
    assert decoded(text, "ab", [*counts, ("T[1]", 1, 2, 4)], 10) == [("T[2]", 0, 2)]


def test_labels_that_behave_alike_share_a_class():
    grammar, _ = compiled("index k = 1..50\noutput T\nW -> C+\nC -> T[k]\nT[k] -> .", ["ab"])
    assert Decoder(grammar).nesting.class_count.tolist() == [2, 1]


def test_pooling_adds_counts():
    generator = random.Random(0)
    chains, expected = [], Counter()
    for size in (0, 300, 1, 200):
        keys = [[generator.randrange(4) for _ in range(4)] for _ in range(size)]
        spans = [(a, a + 1 + n, symbol, depth, 2) for a, n, symbol, depth in keys]
        chains.append(np.array(sorted(spans, key=lambda span: span[0]), SPAN))
        expected.update([span[:4] for span in spans] * 2)
    order = sorted(expected, key=lambda span: (span[0], span[3], span[1], span[2]))
    assert pool_counts(chains).tolist() == [(*span, expected[span]) for span in order]
