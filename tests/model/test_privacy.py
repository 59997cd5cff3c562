"""A model stands apart from its run."""

import io
import os
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import agdsl
from tests.support.cli import agc
from tests.support.runs import WORDS, fit, sentences, write

EXAMPLES = Path(__file__).parents[2] / "docs/examples"
PLANTED = "zorvathquillfeather"


def contents(path):
    """Every text in the file, and every run of terminals spelled out."""
    with np.load(path) as archive:
        stored = b" ".join(archive[name].tobytes() for name in archive).decode(errors="ignore")
    weighted = agdsl.load_model(path).learned.weighted
    runs = np.append(weighted.lexicon.terminals, weighted.rules.literal_terminals)
    return (stored + "".join(weighted.rules.terminals[terminal] for terminal in runs)).lower()


@pytest.mark.parametrize(
    ("grammar", "file", "line", "copies"),
    [
        ("wordseg/colloc", "stories.txt", f"shesaw{PLANTED}", 30),
        ("wordseg/text", "chinese.txt", f"我们{PLANTED}在{PLANTED}", 5),
        ("morphology/affixes", "words.txt", PLANTED, 1),
        ("pcfg/sparse-morphology", "words.txt", PLANTED, 1),
        ("names/person", "people.txt", f"Ann {PLANTED.title()}", 5),
        ("topics/collocations", "news.txt", f"olive oil {PLANTED} " * 9, 3),
    ],
)
def test_a_planted_name_is_kept_only_when_asked(grammar, file, line, copies, tmp_path):
    lines = (EXAMPLES / file).read_text(encoding="utf-8").splitlines()
    if file == "words.txt":
        lines = [each.split()[-1] for each in lines]
    data = write(tmp_path / "secret-place.txt", lines + [line] * copies)
    for keep_rare in (False, True):
        out = tmp_path / f"run-{keep_rare}"
        agdsl.fit(grammar, data, sweeps=6, chains=2, quiet=True, keep_rare=keep_rare, out=out)
        held = contents(out / "model.npz")
        assert (PLANTED in held) == keep_rare
        for path in (tmp_path, "secret-place", Path(agdsl.__file__).parents[1]):
            assert str(path).lower() not in held


def test_a_listed_word_with_a_count_may_stay(tmp_path):
    grammar = "input wordlist\ntokens words\noutput W\nS -> W\nadapt W -> ."
    model = fit(["1 rare", "2 common"], grammar)
    assert agdsl.Model(model.learned).lexicon()["yield"].tolist() == ["common"]


def test_no_file_that_the_run_was_given_is_named(tmp_path):
    grammar = write(
        tmp_path / "g.ag", 'param seeds = ""\n' + WORDS.replace("Char+", "Char+ | file(seeds)")
    )
    seeds, stops = write(tmp_path / "seed-file", ["the"]), write(tmp_path / "stop-file", ["q"])
    known, data = (
        write(tmp_path / "known-file", ["the dog"]),
        write(tmp_path / "data-file", sentences(30)),
    )
    files = {
        "known": known,
        "gold": data,
        "stop_words": stops,
        "samples": tmp_path / "samples-file",
    }
    agdsl.fit(grammar, data, params={"seeds": str(seeds)}, sweeps=4, **files).save(tmp_path / "m")
    assert "-file" not in contents(tmp_path / "m") and tmp_path.name not in contents(tmp_path / "m")


@pytest.fixture(scope="module")
def run():
    return fit(sentences(200), sweeps=30, init="incremental")


def test_a_model_works_from_a_file_a_file_object_and_a_pickle(run, tmp_path):
    run.save(tmp_path / "model.npz")
    run.save(buffer := io.BytesIO())
    pickled, lines = pickle.dumps(run), sentences(20, seed=3)
    assert len(pickled) < 1.1 * os.path.getsize(tmp_path / "model.npz") + 200
    with open(tmp_path / "model.npz", "rb") as file:
        sources = tmp_path / "model.npz", file, io.BytesIO(buffer.getvalue())
        for model in (*map(agdsl.load_model, sources), pickle.loads(pickled)):
            assert type(model) is agdsl.Model and model.parse(lines) == run.parse(lines)
    with pytest.raises(agdsl.ModelError, match="no `analyses`; load the run's folder"):
        _ = model.analyses
    assert not hasattr(model, "trace")


def test_threads_share_a_model(run):
    lines = [
        f"{line}{chr(0x430 + n % 30)}" * (1 + n % 7) for n, line in enumerate(sentences(300, 4))
    ]
    wanted, model = list(run.parse(lines)), pickle.loads(pickle.dumps(run))
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda line: model.parse([line])[0].units, lines))
    assert found == [row.units for row in wanted]
    assert run.parse(lines * 12, jobs=3)[-1].spans == wanted[-1].spans


def test_applying_a_folder_reads_only_its_model(tmp_path):
    fit(sentences(100), sweeps=30, init="incremental", out=tmp_path / "run")
    shutil.copy(tmp_path / "run/model.npz", tmp_path / "alone.npz")
    (tmp_path / "run/training-data.npz").write_bytes(b"unreadable")
    for command in (["parse", "-"], ["score", "-"], ["generate"]):
        outcomes = [
            agc(command[0], tmp_path / name, *command[1:], stdin="thedog\n")
            for name in ("run", "alone.npz")
        ]
        assert outcomes[0] == outcomes[1] and outcomes[0].status == 0 and outcomes[0].out
    assert "dog\n" in agc("lexicon", tmp_path / "alone.npz").out
    status, _, err = agc(
        "run", "wordseg/unigram", "-", "--from", tmp_path / "alone.npz", stdin="a\n"
    )
    assert status == 0 and "Streamed" in err


def test_a_dictionary_is_not_spelled_as_a_rare_word_of_an_earlier_run(tmp_path):
    lines = (EXAMPLES / "chinese.txt").read_text(encoding="utf-8").splitlines()
    briefly = {"sweeps": 4, "chains": 1, "quiet": True}
    first = agdsl.fit("wordseg/text", [*lines, "我们ZorVath"], **briefly)
    later = agdsl.fit(
        "wordseg/text", ["我们去河边"], from_=first, dictionary=["zorvath"], **briefly
    )
    assert later.learned.reading.rules.spellings == ("zorvath",)
