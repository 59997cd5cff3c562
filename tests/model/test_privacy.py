"""A model stands apart from its run."""

import io
import os
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import agdsl
from tests.support import secrets
from tests.support.cli import agc
from tests.support.runs import WORDS, fit, sentences, write

EXAMPLES = Path(__file__).parents[2] / "docs/examples"
PLANTED = "zorvathquillfeather"


def contents(path):
    return secrets.contents(Path(path).read_bytes())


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


def stories():
    """They have the planted name's letters, so that it could be spelled."""
    lines = (EXAMPLES / "news.txt").read_text(encoding="utf-8").splitlines()
    return [*lines, "the quiz five", "a vast quartz"]


def of_text(rows, **options):
    options |= {"input": "text", "sweeps": 6, "chains": 1, "quiet": True}
    return agdsl.fit("morphology/affixes", rows, **options)


def holds_the_name(model):
    model.save(file := io.BytesIO())
    return PLANTED in secrets.contents(file.getvalue())


INFLECTED = " ".join(PLANTED + ending for ending in ("", "s", "ed", "ing", "er", "ers"))


@pytest.mark.parametrize("method", ["mh", "stream"])
def test_uses_are_counted_by_distinct_rows_of_the_source(method):
    one_row = [INFLECTED, f"{INFLECTED} ", f"{INFLECTED.upper()}."]
    private = of_text([*stories(), *one_row], method=method)
    assert not holds_the_name(private)
    assert "zorvath" not in agdsl.convert(private, to="tokenizer", vocab_size=1500).lower()
    assert holds_the_name(of_text([*stories(), *INFLECTED.split()], method=method))


def test_rows_are_told_apart_across_runs(tmp_path):
    of_text([*stories(), INFLECTED], out=tmp_path / "first")
    assert not holds_the_name(of_text(["other words"], from_=tmp_path / "first"))
    assert not holds_the_name(of_text(["more", f"{INFLECTED}!"], from_=tmp_path / "first"))
    assert holds_the_name(of_text([f"dear {PLANTED}"], from_=tmp_path / "first"))


def test_a_known_line_that_the_data_lacks_is_one_row(tmp_path):
    words = INFLECTED.split()
    cut = " ".join(word.replace(PLANTED, f"{PLANTED}-").rstrip("-") for word in words)
    known = write(tmp_path / "known", [f"\\t {INFLECTED}", f"\\m {cut}"])
    assert not holds_the_name(of_text(stories(), known=known))
    assert holds_the_name(of_text(stories(), known=known, keep_rare=True))


def test_a_model_that_keeps_rare_words_passes_them_on_only_when_asked(tmp_path):
    of_text([*stories(), INFLECTED], keep_rare=True, out=tmp_path / "first")
    alone = shutil.copy(tmp_path / "first/model.npz", tmp_path / "alone.npz")
    assert not holds_the_name(of_text(stories(), from_=tmp_path / "first", method="stream"))
    assert holds_the_name(of_text(stories(), from_=alone, keep_rare=True))
    with pytest.raises(agdsl.OptionError, match=r"alone\.npz was made with --keep-rare"):
        of_text(stories(), from_=alone)


def test_a_stream_that_inherited_rare_words_is_not_taken_for_private(tmp_path):
    first = of_text([*stories(), INFLECTED], keep_rare=True)
    options = {"method": "stream", "keep_rare": True, "out": tmp_path / "second"}
    second = of_text(stories(), from_=first, **options)
    assert holds_the_name(second)
    with pytest.raises(agdsl.OptionError, match="cannot tell which of that model's words are rare"):
        second.save(tmp_path / "private.npz", keep_rare=False)
    assert not (tmp_path / "private.npz").exists()
    with pytest.raises(agdsl.OptionError, match="cannot tell which of that model's words are rare"):
        of_text(stories(), from_=tmp_path / "second")


def test_the_summary_says_when_nothing_is_shared(tmp_path):
    data = write(tmp_path / "data", ["thedogsawthecat"])
    said = agc("run", "wordseg/unigram", data, "--sweeps", 4, "--out", tmp_path / "run").err
    assert "has none of the data's words" in said and "--keep-rare" in said


def test_groups_stay_in_the_run():
    rows = [{"text": line, "by": f"person {n % 3}"} for n, line in enumerate(stories())]
    options = {"column": "text", "group": "by", "sweeps": 4, "quiet": True}
    run = agdsl.fit("topics/lda", rows, params={"topics": 2}, **options)
    for keep_rare, groups in ((None, 0), (True, 3)):
        run.save(file := io.BytesIO(), keep_rare=keep_rare)
        weighted = agdsl.load_model(io.BytesIO(file.getvalue())).learned.weighted
        assert len(weighted.groups) == len(weighted.group_counts) == groups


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
        assert outcomes[0].out == outcomes[1].out and outcomes[0].status == 0 and outcomes[0].out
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
