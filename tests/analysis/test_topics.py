import csv
import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import agdsl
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
