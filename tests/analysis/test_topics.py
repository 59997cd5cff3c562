import csv
import json
import math
from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

import agdsl
from agdsl.analysis.topics import Topics
from tests.support.cli import agc

LINES = (Path(__file__).parents[2] / "docs/examples/news.txt").read_text().splitlines()
OPTIONS = ["-p", "topics=3", "--sweeps", "400"]


def fit(data, grammar="topics/collocations", **options):
    return agdsl.fit(grammar, data, params={"topics": 3}, sweeps=200, quiet=True, **options)


def rows_of(text):
    return list(csv.DictReader(text.splitlines(), delimiter="\t"))


@pytest.fixture(scope="module")
def model():
    return fit([*LINES, "", "of the"])


def test_counts_are_means_over_the_aligned_samples(tmp_path):
    model = fit(LINES, chains=3, samples=tmp_path / "samples")
    topics, words, phrases, documents = model.topics, Counter(), Counter(), Counter()
    samples = [json.loads(line) for line in (tmp_path / "samples").read_text().splitlines()]
    share = len(LINES) / len(samples)
    symbols = [[word.lower() for word in analysis.symbols] for analysis in model.analyses]
    for sample in samples:
        renamed = model.alignments[sample["chain"]].values.get("k", {})
        for label, start, end in sample["spans"]:
            topic = int(renamed.get(label[6:-1], label[6:-1])) - 1
            covered = symbols[sample["line"] - 1][start:end]
            phrases[topic, " ".join(covered)] += share
            for word in covered:
                words[topic, word] += share
                documents[sample["line"] - 1, topic] += share * (word in topics.words)
    assert any(alignment.values for alignment in model.alignments)
    assert "of" not in topics.words
    for found, counts, terms in (
        (topics.word_counts, words, topics.words),
        (topics.phrase_counts, phrases, topics.phrases),
    ):
        assert np.allclose(found, [[counts[k, term] for term in terms] for k in range(3)])
    totals = Counter()
    for (_, text), count in phrases.items():
        totals[text] += count * (" " in text)
    assert set(topics.phrases) == {text for text, count in totals.items() if count > 1 + 1e-9}
    expected = [[documents[row, k] for k in range(3)] for row in range(len(LINES))]
    assert np.allclose(topics.document_counts, expected)


def test_an_empty_document_keeps_its_row(model):
    assert np.allclose(model.topics.proportions.sum(axis=1), 1)
    assert np.allclose(model.topics.word_probabilities.sum(axis=1), 1)
    assert np.allclose(model.topics.proportions[-2:], 1 / 3)
    assert list(model.documents["document"]) == list(range(1, len(LINES) + 3))
    assert list(model.documents["topic"][-2:]) == ["", ""]


def test_new_documents_get_the_topic_of_their_subject(model):
    new = ["Zebras! Inflation and interest rates.", "", "Garlic, onions, olive oil and butter."]
    found, trained = model.topic_proportions(new), model.topics.proportions
    assert list(found[[0, 2]].argmax(axis=1)) == list(trained[[0, 2]].argmax(axis=1))
    assert np.allclose(found[1], 1 / 3)
    assert np.array_equal(model.topic_proportions(new[2:]), found[2:])
    assert np.allclose(model.topic_proportions(["zebras"]), 1 / 3)


def test_a_run_writes_and_prints_its_topics(tmp_path):
    (tmp_path / "data").mkdir()
    for number, line in enumerate(LINES):
        (tmp_path / "data" / f"={number:02}.txt").write_text(line)
    out = tmp_path / "run"
    status, _, summary = agc(
        "run", "topics/collocations", tmp_path / "data", *OPTIONS, "--out", out
    )
    assert status == 0
    assert "Topic[3]" in summary
    assert "olive oil, " in summary
    assert "held-out perplexity" in summary
    documents = rows_of((out / "documents.tsv").read_text())
    assert [row["document"] for row in documents] == [f"'={n:02}.txt" for n in range(len(LINES))]
    assert all(float(row[row["topic"]]) > 1 / 3 for row in documents)
    terms = rows_of((out / "topics.tsv").read_text())
    assert ("phrase", "olive oil") in {(row["kind"], row["term"]) for row in terms}

    assert rows_of(agc("topics", out, "--top", "1")[1]) == [r for r in terms if r["rank"] == "1"]
    (new,) = rows_of(agc("topics", out, "-", stdin=LINES[2])[1])
    assert new["topic"] == documents[2]["topic"]


def test_any_family_over_documents_has_topics():
    text = "input documents\ntokens words\noutput Theme\nindex t = money, other\n"
    grammar = agdsl.loads(text + "Text -> Theme[t]\nTheme[t] -> Word[t]+\nWord[t] -> .")
    topics = agdsl.fit(grammar, LINES, sweeps=10, close_gaps=True, quiet=True).topics
    assert topics.names == ["Theme[money]", "Theme[other]"]
    assert topics.word_counts[:, topics.words.index("olive")].sum() == pytest.approx(7)


def test_other_models_have_none(tmp_path):
    model = agdsl.fit("wordseg/unigram", ["abab"], sweeps=2, out=tmp_path, quiet=True)
    assert not (tmp_path / "topics.tsv").exists()
    with pytest.raises(agdsl.OptionError, match="has no topics"):
        model.topic_proportions(["ab"])
    assert "has no topics" in agc("topics", tmp_path)[2]


@pytest.mark.parametrize("grammar", ["topics/lda", "topics/collocations"])
def test_a_new_document_may_have_unseen_words(grammar):
    rows = ["bank of england", "cats and dogs"] * 3
    model = agdsl.fit(grammar, rows, params={"topics": 2}, min_count=1, sweeps=4, chains=1)
    assert model.topic_proportions(["zebra at bank"]).sum() == pytest.approx(1)


def test_a_term_that_all_topics_share_does_not_lead():
    counts = np.array([[30.0, 20, 0], [30, 0, 20], [30, 0, 0], [30, 0, 0]])
    terms = ["results", "parser", "speech"]
    topics = Topics(list("abcd"), terms, counts, terms, counts, np.zeros((0, 4)))
    assert topics.top_words(1)[:2] == topics.top_phrases(1)[:2] == [["parser"], ["speech"]]
    assert topics.top_words(1, relevance=1)[0] == ["results"]


def test_coherence_is_the_mean_npmi_of_the_top_words(model):
    documents = [{word.lower() for word in row.symbols} for row in model.analyses][: len(LINES)]

    def npmi(*pair):
        one, other, both = (
            np.mean([set(words) <= document for document in documents])
            for words in (pair[:1], pair[1:], pair)
        )
        return math.log(both / one / other) / -math.log(both) if both else -1

    pairs = [pair for words in model.topics.top_words() for pair in combinations(words, 2)]
    assert model.coherence == pytest.approx(np.mean([npmi(*pair) for pair in pairs]))


def test_perplexity_does_not_see_the_document_that_it_scores():
    rows = ["cat dog cat dog", "cat fox fox fox"]
    run = agdsl.fit("topics/lda", rows, params={"topics": 1}, sweeps=2, quiet=True)
    # Each held-out word is one of three, and the other document's four words lack it.
    assert run.perplexity == pytest.approx((4 + 3 * 0.1) / 0.1)


def test_a_documents_score_lies_just_below_its_marginal_probability():
    rules = 'fixed D[doc] -> C[doc]+\nprior(0.5) C[doc] -> A | B\nfixed A -> "a" @9 | "b"\n'
    grammar = agdsl.loads(rules + 'fixed B -> "a" | "b" @9')
    shares = np.sin((np.arange(1000) + 0.5) * np.pi / 2000) ** 2  # Quantiles of Beta(0.5, 0.5).
    of_a = 0.1 + 0.8 * shares
    exact = np.log([0.5 * 0.5, np.mean(of_a**19 * (1 - of_a)) * 0.5**20])
    short, long = agdsl.score(grammar, ["a", "a" * 19 + "b"])
    assert short == pytest.approx(exact[0])
    assert exact[1] - 1 < long < exact[1]


def test_the_model_has_the_priors_that_its_chains_learned():
    rows = ["cat dog " * 9] * 90 + ["oil gas " * 9] * 30 + ["ball goal " * 9] * 10
    rows += ["cat dog oil gas ball goal " * 3] * 10
    run = agdsl.fit("topics/lda", rows, params={"topics": 3}, chains=4, keep_rare=True, quiet=True)
    assert any(alignment.values for alignment in run.alignments)
    cats, oils, balls = run.learned.weighted.rules.rule_prior[-3:][
        run.topics.proportions[[0, 90, 120]].argmax(axis=1)
    ]
    assert 0.5 > cats > 1.4 * oils > 2 * balls


def test_an_id_column_names_the_documents(tmp_path):
    table, out = tmp_path / "news.csv", tmp_path / "run"
    table.write_text("body,key\n" + "".join(f'"{row}",n{n}\n' for n, row in enumerate(LINES)))
    columns = "--column", "body", "--id-column", "key"
    assert agc("run", "topics/lda", table, *columns, "--sweeps", "2", "--out", out)[0] == 0
    keys = [f"n{n}" for n in range(len(LINES))]
    for text in ((out / "documents.tsv").read_text(), agc("topics", out, table, *columns)[1]):
        assert [row["document"] for row in rows_of(text)] == keys
    assert list(agdsl.load_model(out).documents["document"]) == keys
    assert "no column 'id'" in agc("topics", out, table, *columns[:3], "id")[2]
    assert "needs --column" in agc("topics", out, table, *columns[2:])[2]


@pytest.mark.parametrize("grammar", ["topics/lda", "topics/collocations"])
def test_topics_that_go_on_from_a_model_alone_keep_its_counts(grammar, tmp_path):
    fit(LINES[:20], grammar).save(tmp_path / "model.npz")
    old = agdsl.load_model(tmp_path / "model.npz").topics
    new = fit(["olive oil prices"] * 2, grammar, from_=tmp_path / "model.npz").topics
    before = dict(zip(old.words, old.word_counts.sum(axis=0), strict=True))
    after = dict(zip(new.words, new.word_counts.sum(axis=0), strict=True))
    wanted = {word: n + 2 * (word in ("olive", "oil", "prices")) for word, n in before.items()}
    assert after == pytest.approx(wanted, abs=0.1)
    assert set(old.phrases) <= set(new.phrases)
