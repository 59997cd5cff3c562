"""Decoding, against trying every derivation."""

from collections import Counter

import numpy as np
import pytest

import agdsl
from agdsl.analysis.decoding import Decoder
from agdsl.compiler.back.indexed import index_grammar
from agdsl.engine.chain import Chain
from agdsl.engine.state.span import CERTAIN, SPAN
from agdsl.engine.weighted.gains import LABEL_WEIGHT
from agdsl.engine.weighted.parser import WeightedParser
from tests.support.compiling import Compiled
from tests.support.posterior import spans_of

# A grammar, and its outputs that have others below them.
CASES = {
    "affixes": ("output P, S, X\nW -> P* S X*\nP -> .+\nS -> .+\nX -> .+", ""),
    "partial": ("output A, B\nW -> (A | B | .)+\nA -> .+\nB -> .{1,2}", ""),
    "ordered": ("output A, B\nW -> .* A? .* B? .\nA -> .+\nB -> .+", ""),
    "counted": ("output A, B\nW -> A W B | A B | .\nA -> .{1,2}\nB -> .{1,2}", ""),
    "adapted": ("output A\nW -> C+\nadapt limit(3) C -> A+\nadapt A -> .+", ""),
    "nested": (
        "output K, L, A, B, C\nW -> (K | L)+\nadapt K -> A B?\nL -> C+ .?\n"
        "A -> .+\nB -> .+\nC -> .+",
        "KL",
    ),
    "recursive": ("output T\nT -> T T | .", "T"),
}


def draw_samples(compiled, count, seed):
    indexed, samples = index_grammar(compiled.binarized), []
    for number in range(count):
        chain = Chain(indexed, compiled.items, seed=(seed, number))
        chain.initialise("batch")
        samples.append(chain.spans().copy())
    return samples


def decoder_of(compiled, *settings):
    return Decoder(WeightedParser(index_grammar(compiled.binarized)), *settings)


def of_item(compiled, spans, item):
    first, end = compiled.items.offsets[item : item + 2]
    names = compiled.binarized.symbol_names
    return [(names[s], a - first, b - first) for a, b, s, *_ in spans.tolist() if first <= a < end]


def gain(spans, counts, outer, length, wanted, total, decode):
    """With the covered terminals first, as a pair."""
    inner = {span: count for span, count in counts.items() if span[0] not in outer}

    def half(place):
        edges = (sum(n for span, n in inner.items() if span[side] == place) for side in (1, 2))
        return (max(edges) - wanted) / 2 if 0 < place < length else 0

    sure = {
        p for p in range(length) if sum(n for s, n in inner.items() if s[1] <= p < s[2]) == total
    }
    covered = gained = 0
    for span in spans:
        if span[0] in outer:
            gained += counts[span] - wanted
            continue
        pooled = sum(count for other, count in inner.items() if other[1:] == span[1:])
        gained += pooled - wanted if decode == "spans" else half(span[1]) + half(span[2])
        gained += LABEL_WEIGHT * counts[span]
        covered += len(sure.intersection(range(*span[1:])))
    return covered, round(gained, 9)


@pytest.mark.parametrize("decode", ["spans", "boundaries"])
@pytest.mark.parametrize("case", CASES)
def test_the_analysis_is_the_derivation_that_gains_most(case, decode):
    text, outer = CASES[case]
    compiled = Compiled(text, ["ab", "abc", "abcd", "bcda", "cccc"])
    model, outputs = compiled.model(), compiled.grammar.outputs
    derivable = [
        {
            tuple(s for s in spans_of(tree) if s[0] in outputs)
            for tree in model.parses(model.grammar.start, row)
        }
        for row in model.items
    ]
    for seed, (total, threshold) in enumerate([(2, 0.5), (5, 0.5), (7, 0.2), (6, 0.8)]):
        samples = draw_samples(compiled, total, seed)
        chosen = decoder_of(compiled, threshold, decode).pool(compiled.items, samples, total)
        probabilities = iter(chosen["count"].tolist())
        for item, row in enumerate(compiled.rows):
            counts = Counter(span for each in samples for span in of_item(compiled, each, item))
            gains = {
                spans: gain(spans, counts, outer, len(row), threshold * total, total, decode)
                for spans in derivable[item]
                if all(span in counts for span in spans)
            }
            found = tuple(of_item(compiled, chosen, item))
            assert gains[found] == max(gains.values())
            assert [next(probabilities) for _ in found] == [counts[span] for span in found]


@pytest.mark.parametrize("case", CASES)
def test_one_sample_decodes_to_itself(case):
    compiled = Compiled(CASES[case][0], ["abcabcabc", "ab"] * 20)
    (sample,) = draw_samples(compiled, 1, 0)
    assert decoder_of(compiled).pool(compiled.items, [sample], 1).tolist() == sample.tolist()


def decoded(text, line, counts, total):
    compiled = Compiled(text, [line])
    names = compiled.binarized.symbol_names
    spans = np.array([(a, b, names.index(name), 0, n) for name, a, b, n in counts], SPAN)
    return of_item(compiled, decoder_of(compiled).pool(compiled.items, [spans], total), 0)


def test_there_is_one_stem_though_neither_is_likeliest():
    counts = [("P", 0, 1, 4), ("S", 0, 1, 3), ("P", 1, 2, 1), ("S", 1, 2, 3), ("X", 1, 2, 3)]
    counts += [("S", 2, 3, 1), ("X", 2, 3, 6)]
    assert decoded(CASES["affixes"][0], "abc", counts, 7) == [("P", 0, 1), ("S", 1, 2), ("X", 2, 3)]


def test_doubt_about_a_label_moves_no_boundary():
    text = "index k = 1..3\noutput T\nW -> (T[k] | .)+\nT[k] -> .+"
    counts = [("T[1]", 0, 1, 4), ("T[1]", 0, 2, 1), ("T[2]", 0, 2, 3), ("T[3]", 0, 2, 2)]
    assert decoded(text, "ab", [*counts, ("T[1]", 1, 2, 4)], 10) == [("T[2]", 0, 2)]


def test_an_even_tie_gives_an_order_that_the_grammar_has():
    text = "tokens words\noutput A, B\nS -> A B | B A | A A A\nA -> .\nB -> ."
    counts = [("A", 0, 1, 1), ("B", 0, 1, 1), ("A", 1, 2, 1), ("B", 1, 2, 1)]
    assert {span[0] for span in decoded(text, "x y", counts, 2)} == {"A", "B"}


def test_a_flat_posterior_still_leaves_a_derivation():
    grammar = agdsl.loads("index k = 1..2000\noutput T\nS -> T[k] T[k]\nT[k] -> .")
    (row,) = agdsl.fit(grammar, ["ab", "ba"], sweeps=2, chains=1, quiet=True).parse(["aa"])
    assert len(row.spans) == 2 and row.spans[0].label == row.spans[1].label


@pytest.mark.parametrize("decode", ["spans", "boundaries"])
@pytest.mark.parametrize("case", ["affixes", "partial", "adapted"])
def test_an_evident_analysis_is_the_one_that_decoding_gives(case, decode):
    draw = np.random.default_rng(1)
    rows = ["".join(draw.choice(["ab", "c", "dda"], draw.integers(1, 4))) for _ in range(60)]
    model = agdsl.fit(agdsl.loads(CASES[case][0]), rows, sweeps=30, chains=1, quiet=True)
    (chunk,), engine = model.chunks(rows, {}), model.parser._engine
    for threshold in (0.5, 0.2, 0.9):
        settings = threshold, decode == "boundaries"
        likely, _ = engine.likely_spans(chunk.items)
        plain = engine.decode(chunk.items, likely, CERTAIN, *settings)
        assert engine.analyse(chunk.items, None, *settings)[0].tolist() == plain.tolist()
