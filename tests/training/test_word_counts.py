"""Counts as evidence about cuts."""

import numpy as np
import pytest

import agdsl
from agdsl.analysis.decoding import Decoder
from agdsl.engine.state.span import SPAN
from agdsl.engine.weighted.parser import WeightedParser
from agdsl.training.estimation.word_counts import leanings_of

GRAMMAR = "input wordlist\noutput M\nset decode = boundaries\nW -> M+\nadapt M -> .+"
STEMS = ("walk", "jump", "und")


def fit(rows, **options):
    return agdsl.fit(agdsl.loads(GRAMMAR), rows, sweeps=4, chains=1, quiet=True, **options)


def decoded(counts):
    """Each word is a stem and -er in 7 samples of 10, and whole in the others."""
    words = [stem + "er" for stem in STEMS]
    run = fit([f"{counts.get(word, 50)} {word}" for word in (*words, *STEMS)])
    corpus, morph = run.setup.corpus, run.setup.binarized.symbol_names.index("M")
    offsets, votes = corpus.items.offsets.tolist(), []
    for number, (start, end) in enumerate(zip(offsets, offsets[1:], strict=False)):
        parts = [(start, end, 3), (start, end - 2, 7), (end - 2, end, 7)]
        votes += [(a, b, morph, 0, n) for a, b, n in (parts if number < 3 else [(start, end, 10)])]
    votes = np.array(votes, SPAN)

    def chosen(leanings):
        parser = WeightedParser(run.setup.indexed, leanings=leanings)
        return Decoder(parser, 0.5, "boundaries").choose(corpus.items, votes, 10)

    starts = chosen(leanings_of(corpus, chosen(None)))["start"]
    return [word for word, end in zip(words, offsets[1:], strict=False) if end - 2 in starts]


def test_a_word_that_outnumbers_its_relatives_stays_whole():
    assert decoded({}) == ["walker", "jumper", "under"]
    assert decoded({"under": 90, "und": 1}) == ["walker", "jumper"]
    assert decoded({"under": 90, "und": 900}) == ["walker", "jumper", "under"]


def test_the_model_keeps_the_evidence_of_listed_words_but_not_of_one_line(tmp_path):
    fit(["500 under", "40 walker", "30 walk", "1 secret"]).save(tmp_path / "listed.npz")
    learned = agdsl.load_model(tmp_path / "listed.npz").learned
    spelled = "".join(learned.weighted.vocabulary[t] for t in learned.leanings.terminals)
    assert spelled == "underwalkwalker"
    assert learned.usage.forms == [" under", " walk", " walker"]

    text = ["the secret " * 20 + "4111111111111111"] * 3 + ["the three 4111111111111111"]
    learned = fit(text, input="text").learned
    assert learned.usage.forms == [" 411", " the", "1", "111"]
    assert learned.leanings.lengths.tolist() == [3]


def test_bpr_is_also_weighted_by_count(tmp_path):
    (tmp_path / "gold").write_text("ab\tab\ncd\tc d\n")
    whole = agdsl.loads("input wordlist\noutput M\nW -> M\nM -> .+")
    scores = agdsl.fit(whole, ["9 ab", "1 cd"], gold=tmp_path / "gold", quiet=True).scores
    assert scores["bpr"].recall == pytest.approx(0.5)
    assert scores["bpr_by_count"].recall == pytest.approx(0.9)
    plain = agdsl.fit(whole, ["ab", "cd"], gold=tmp_path / "gold", quiet=True).scores
    assert list(plain.values) == ["bpr"]
