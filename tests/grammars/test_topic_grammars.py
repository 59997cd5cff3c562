import math
import random
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import agdsl
from agdsl.engine.chain import Chain
from agdsl.training.setup import set_up
from tests.support.posterior import rising, total_variation

NEWS = Path(__file__).parents[2] / "docs/examples/news.txt"
GRAMMARS = ["topics/lda", "topics/sticky", "topics/collocations"]


def fit(grammar, data, topics=3, **options):
    options = {"sweeps": 200, "chains": 2, "quiet": True, **options}
    return agdsl.fit(grammar, data, params={"topics": topics}, **options)


def phrases_of(model):
    return {unit for analysis in model.analyses for unit in analysis.units if "_" in unit}


def lda_posterior(documents, topics, alpha, beta):
    """The collapsed joint probability of every assignment, from the textbook formula."""
    tokens = [(d, word) for d, document in enumerate(documents) for word in document.split()]
    vocabulary = len({word for _, word in tokens})
    masses = {}
    for assignment in product(range(topics), repeat=len(tokens)):
        pairs = list(zip(tokens, assignment, strict=True))
        above = [rising(alpha, n) for n in Counter((d, k) for (d, _), k in pairs).values()]
        above += [rising(beta, n) for n in Counter((w, k) for (_, w), k in pairs).values()]
        below = [rising(vocabulary * beta, n) for n in Counter(assignment).values()]
        masses[assignment] = math.prod(above) / math.prod(below)
    return masses


@pytest.mark.parametrize("window", [None, 2])
def test_lda_has_the_posterior_of_lda(window):
    documents, priors = ["cat dog cat", "dog fish"], {"alpha": 0.4, "beta": 0.3}
    grammar = agdsl.load("topics/lda", {"topics": 2, **priors})
    setup = set_up(grammar, documents, {"min_count": 1})
    chain = Chain(setup.indexed, setup.corpus.items, seed=1, window=window)
    chain.initialise("batch")
    first, seen = setup.binarized.symbol_names.index("Topic[1]"), Counter()
    for _ in range(12_000):
        chain.sweep()
        seen[tuple((chain.spans()["symbol"] != first).tolist())] += 1
    assert total_variation(seen, lda_posterior(documents, 2, **priors)) < 0.04
    assert total_variation(seen, lda_posterior(documents, 2, alpha=1, beta=0.3)) > 0.08


@pytest.mark.parametrize("grammar", GRAMMARS)
def test_the_sample_falls_into_its_three_subjects(grammar):
    assert not agdsl.load(grammar).warnings
    mains = (
        fit(grammar, NEWS, sweeps=400, chains=4).topics.proportions.argmax(axis=1).reshape(-1, 3)
    )
    assert sorted(mains[0]) == [0, 1, 2]
    assert (mains == mains[0]).all()


def test_stickiness_keeps_neighbours_together():
    rng = random.Random(0)
    documents = [" ".join(f"w{rng.randrange(20)}" for _ in range(60)) for _ in range(20)]

    def changes(stickiness):
        params = {"topics": 3, "alpha": 5, "stickiness": stickiness}
        model = agdsl.fit("topics/sticky", documents, params=params, sweeps=20, chains=1)
        return np.mean(np.diff(model.chain(0).spans()["symbol"]) != 0)

    assert changes(9) < 0.15 < 0.5 < changes(0.01)


def test_the_sample_has_its_phrases():
    found = {p for top in fit("topics/collocations", NEWS).topics.top_phrases() for p in top}
    assert {"olive oil", "interest rates", "world cup", "bank of england"} <= found


def test_a_phrase_has_no_stop_word_at_an_edge_and_crosses_nothing():
    rng = random.Random(0)
    pieces = ["the state of the art is", "red, wine", "green {} tea", "black of of of coffee"]
    documents = [
        " ".join(
            f"w{rng.randrange(60)} {piece.format(f'rare{row}')}" for piece in rng.sample(pieces, 4)
        )
        for row in range(80)
    ]
    found = phrases_of(fit("topics/collocations", documents, topics=2, sweeps=60))
    assert "state_of_the_art" in found
    for phrase in found:
        words = phrase.split("_")
        assert not {words[0], words[-1]} & {"the", "of", "is"}
        assert not {"red", "wine"} <= set(words)
        assert not {"green", "tea"} <= set(words)
        assert not {"black", "coffee"} <= set(words)
        assert "rare" not in phrase


@pytest.mark.parametrize("grammar", GRAMMARS)
@pytest.mark.parametrize(
    "data", [["no word repeats"], ["x of y (z) 1,5 € x 猫 " * 500, "of", "猫"]]
)
def test_odd_documents_are_derived(grammar, data):
    model = fit(grammar, data, sweeps=2, chains=1)
    assert model.topics.proportions.shape == (len(data), 3)
    assert model.analyses[0].spans


def test_only_the_grammars_own_least_count_gives_way():
    assert fit("topics/lda", ["cat dog", "cat"], sweeps=2).topics.words == ["cat"]
    assert fit("topics/lda", ["cat dog"], sweeps=2).topics.words == ["cat", "dog"]
    with pytest.raises(agdsl.DataError, match="rarer than --min-count"):
        fit("topics/lda", ["cat dog"], min_count=2)


@pytest.mark.parametrize("seed", range(4))
def test_a_clustered_start_finds_the_subjects_at_once_and_heeds_seeds(seed):
    rules = 'import topics.lda (*)\nTopic[2] += "oil" @500 | "garlic" @500 | "butter" @500'
    grammar = agdsl.loads(rules + '\nTopic[3] += "rates" @500 | "prices" @500', {"topics": 3})
    lines = NEWS.read_text("utf-8").splitlines() * 4
    run = agdsl.fit(grammar, lines, sweeps=2, seed=seed, quiet=True)
    assert np.mean(run.topics.proportions.argmax(axis=1) == [2, 0, 1] * 40) > 0.9
