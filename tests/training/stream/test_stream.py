"""Whole streamed runs."""

import gzip
import random
import string

import numpy as np
import pytest

import agdsl
from agdsl.training.stream import choice, plan, rounds
from tests.support.cli import agc
from tests.support.runs import LEXICON, WORDS, Watcher, fit, sentences, write

LINES = sentences(500)


def stream(data=LINES, **options):
    return fit(data, method="stream", **options)


def printed(run):
    return "".join(run.text()).splitlines()


def right(found, wanted):
    return np.mean([a == b for a, b in zip(found, wanted, strict=True)])


@pytest.fixture
def files(tmp_path):
    return write(tmp_path / "words.ag", WORDS), write(tmp_path / "data", LINES)


def test_it_finds_what_the_exact_sampler_does(files):
    options = {"gold": files[1], "sweeps": 40, "chains": 4, "init": "incremental"}
    streamed, exact = stream(**options), fit(LINES, **options)
    assert len(set(streamed.trace["round"])) > 2
    assert streamed.scores.values["token"].f > max(0.8, exact.scores.values["token"].f - 0.05)
    assert printed(streamed) == streamed.analyses.lines()


def test_one_seed_gives_one_result_from_any_source_and_any_threads(files, tmp_path):
    packed = tmp_path / "data.gz"
    packed.write_bytes(gzip.compress(files[1].read_bytes()))
    run = "--method", "stream", "--sweeps", 6, "--format", "jsonl"
    first = agc("run", *files, *run, "--jobs", 1)
    assert first.status == 0 and "approximate" in first.err
    assert agc("run", files[0], packed, *run, "--jobs", 3).out == first.out
    assert agc("run", files[0], "-", *run, stdin=files[1].read_bytes()).out == first.out
    assert stream(jobs=1).trace == stream(jobs=3).trace != stream(seed=1).trace


def test_a_file_that_drifts_is_learned_to_its_end():
    other = [line.upper() for line in sentences(300, seed=1)]
    run = stream(sorted(LINES) + sorted(other), sweeps=40, chains=4)
    assert {"bird", "dog", "the", "BIRD", "DOG", "THE"} <= set(run.lexicon()["yield"])


def test_large_data_streams_unless_the_run_needs_it_whole(monkeypatch, tmp_path):
    monkeypatch.setattr(choice, "MOST_EXACT_SYMBOLS", 2000)
    assert printed(fit(iter(LINES))) == printed(stream())
    for exact in (
        fit(iter(LINES[:100])),
        fit(LINES, method="mh"),
        fit(LINES, samples=tmp_path / "samples"),
        fit(LINES, input="text"),  # It has only eight distinct words.
    ):
        assert exact.options.method == "mh" and len(exact.analyses) in (100, 500)


def test_only_distinct_words_are_sampled():
    run = stream(input="text")
    assert run.stream.plan.symbols == len("".join(LEXICON)) and len(printed(run)) == len(LINES)


def test_an_interrupted_run_resumes_to_the_same_result(tmp_path):
    def interrupt(done, total):
        if done > 0.8 * total:
            raise KeyboardInterrupt

    watcher, out = Watcher(interrupt), tmp_path / "run"
    with pytest.raises(KeyboardInterrupt):
        stream(iter(LINES), out=out, progress=watcher)
    assert "agc resume" in watcher.warnings[0] and not watcher.warnings[0].count(" 0 of")
    resumed, whole = agdsl.resume(out), stream(out=tmp_path / "whole")
    for name in ("model.npz", "trace.csv"):
        assert (out / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()
    assert printed(resumed) == printed(whole) == printed(agdsl.load_model(out))
    assert agc("resume", out).out.splitlines() == printed(whole)
    assert "--from" in agc("resume", out, "--sweeps", 99).err

    rows = out / "training-data-rows.jsonl"
    rows.write_bytes(rows.read_bytes()[:-9])
    assert "truncated or damaged" in agc("resume", out).err


def test_a_finished_run_is_decoded_again(tmp_path):
    noise = ["".join(random.Random(n).choices("abc", k=12)) for n in range(100)]
    stream(noise, out=tmp_path)
    asked = [
        {},
        {"threshold": 0.01},
        {"decode": "boundaries", "threshold": 0.01},
        {"spans": "Char"},
    ]
    assert len({"".join(agdsl.resume(tmp_path, **each).text()) for each in asked}) == 4


def test_a_run_of_the_other_kind_leaves_nothing_behind(tmp_path):
    fit(out=tmp_path)
    stream(out=tmp_path, force=True)
    assert not (tmp_path / "analyses.jsonl").exists()
    fit(out=tmp_path, force=True)
    assert not list(tmp_path.glob("training-data-*"))
    assert agdsl.resume(tmp_path).options.method == "mh"


def test_it_goes_on_from_a_bare_model(files, tmp_path):
    stream(sweeps=40, chains=4).save(model := tmp_path / "model.npz")
    new = write(tmp_path / "new", ["thezebrasees", "bigzebra", "thecatlikesthedog"])
    found = agc("run", files[0], new, "--from", model, "--sweeps", 10, "--out", tmp_path / "run")
    assert found.out.splitlines()[2] == "the cat likes the dog"
    learned = agdsl.load_model(tmp_path / "run" / "model.npz")
    assert "bird" in learned.lexicon()["yield"] and "z" in learned.learned.weighted.vocabulary
    assert "--method stream" in agc("run", *files, "--from", model, "--method", "mh").err
    assert "not trained with" in agc("run", "wordseg/colloc", new, "--from", model).err


def test_the_model_holds_nothing_of_one_item_however_often_it_comes():
    lines = [*LINES, *["qzqzq"] * 60]
    run = stream(lines)
    assert "q" not in run.learned.weighted.vocabulary
    assert not any("z" in text for text in run.lexicon()["yield"])
    assert any("z" in text for text in stream(lines, keep_rare=True).lexicon()["yield"])


def test_the_lexicon_and_the_vocabulary_have_bounds(monkeypatch):
    monkeypatch.setattr(rounds, "MOST_YIELDS", 12)
    monkeypatch.setattr(plan, "MOST_TERMINALS", 40)
    lines = [line + chr(0x4E00 + n) * (n % 4 == 0) for n, line in enumerate(LINES)]
    run = stream(lines)
    assert 0 < len(run.lexicon()) <= 12 and len(run.setup.corpus.vocabulary) <= 40
    assert [row.replace(" ", "") for row in printed(run)] == [row.replace(" ", "") for row in lines]


def test_known_analyses_are_printed_and_learned_from(tmp_path):
    joined = [line.replace("the dog", "thedog") for line in LINES]
    joined[:150] = ["bir d" if line == "bird" else line for line in joined[:150]]
    known = write(tmp_path / "known", joined[:150])
    found = printed(run := stream(known=known, out=tmp_path / "run"))
    assert run.learned.decoder and found == printed(agdsl.load_model(tmp_path / "run"))
    assert found[:150] == joined[:150]
    assert right(found[150:], joined[150:]) > right(printed(stream())[150:], joined[150:])


def test_a_dictionary(tmp_path):
    words = write(tmp_path / "words", LEXICON)
    assert right(printed(stream(dictionary=words, sweeps=2)), LINES) > 0.95


def test_an_item_with_no_parse_is_named_or_skipped():
    grammar, lines = WORDS.replace("-> .", "-> /[a-z]/"), [*LINES[:300], "dog7", *LINES[300:]]
    with pytest.raises(agdsl.DataError, match="<data>:301"):
        stream(lines, grammar=grammar)
    assert len(printed(stream(lines, grammar=grammar, skip_unparsable=True))) == len(lines)


@pytest.mark.parametrize("grammar", ["topics/lda", "topics/sticky"])
def test_topics_keep_their_meaning_from_batch_to_batch(grammar, tmp_path):
    draw = random.Random(0)
    themes = [[stem + end for end in string.ascii_lowercase] for stem in ("sport", "money")]
    documents = [" ".join(draw.choices(themes[n // 100], k=20)) for n in range(200)]
    options = {"method": "stream", "sweeps": 60, "out": tmp_path}
    run = agdsl.fit(grammar, documents, params={"topics": 2}, **options)
    mains = list(run.documents["topic"])
    assert len(run.trace) == 8 and mains == [mains[0]] * 100 + [mains[-1]] * 100
    assert sorted(map(sorted, run.topics.top_words(26))) == sorted(themes)
    assert len((tmp_path / "documents.tsv").read_text().splitlines()) == 201


def test_a_plain_grammar_gets_the_probabilities_of_its_data():
    lines = ["".join(random.Random(n).choices("ab", [3, 1], k=9)) for n in range(300)]
    run = stream(lines, grammar='S -> C S | C\nC -> "a" | "b"')
    found = dict(zip(run.rules["rule"], run.rules["probability"], strict=True))
    assert found['C -> "a"'] == pytest.approx("".join(lines).count("a") / 2700, abs=0.002)
    assert printed(run)[0].startswith("(S (C ")


def test_topics_have_their_phrases():
    draw = random.Random(0)
    words = [a + b for a in "bcdfg" for b in ("ab", "ob", "ub", "eb")]
    documents = [" ".join([*draw.choices(words, k=9), "prime minister"]) for _ in range(200)]
    run = agdsl.fit(
        "topics/collocations", documents, params={"topics": 2}, method="stream", sweeps=40
    )
    assert "prime minister" in run.topics.phrases[run.topics.phrase_counts.sum(axis=0).argmax()]
