"""A stream gives what an exact run does: a report, types, counts and figures."""

import io
import re
import shlex
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

import agdsl
from agdsl.analysis.topic_scores import coherence
from tests.support.cli import agc
from tests.support.runs import fit, sentences, write

EXAMPLES = Path(__file__).parents[3] / "docs/examples"
METHODS = ["mh", "stream"]
LINES = sentences(300)


def test_the_report_shows_a_sample_and_its_command_repeats_the_run(tmp_path):
    data = write(tmp_path / "data", [*LINES, "<b>dog</b>"])
    first = agc("run", "wordseg/colloc", data, "--method", "stream", "--out", tmp_path / "run")
    page = (tmp_path / "run/report.html").read_text(encoding="utf-8")
    assert (
        re.search(r"of a sample of \d+ rows", page) and "Streamed" in page and "<b>dog" not in page
    )
    assert all(f'id="{part}"' in page for part in ("analyses", "lexicon", "trees", "rules"))
    assert agc("report", tmp_path / "run", "--out", tmp_path / "again").status == 0
    assert (tmp_path / "again").read_text(encoding="utf-8") == page
    command = re.sub("<[^>]*>", "", re.search('<pre id="command">(.*)</pre>', page)[1])
    assert agc(*shlex.split(command)[1:]).out == first.out


def typed_table():
    numbers = [None if n % 7 == 0 else n for n in range(len(LINES))]
    return pyarrow.table({"n": numbers, "line": LINES, "list": [[n] for n in numbers]})


@pytest.mark.parametrize("from_file", [True, False])
def test_columns_keep_their_types(from_file, tmp_path):
    data = table = typed_table()
    if from_file:
        pyarrow.parquet.write_table(table, data := tmp_path / "rows.parquet")
    run = fit(data, method="stream", column="line", format="parquet")
    found = pyarrow.parquet.read_table(io.BytesIO(b"".join(run.text())))
    assert found.select(table.column_names).to_pydict() == table.to_pydict()
    assert found["n"].type == pyarrow.int64() and "Word" in found.column_names


def test_a_table_that_changes_under_the_run_is_refused(tmp_path):
    pyarrow.parquet.write_table(typed_table(), data := tmp_path / "rows.parquet")
    run = fit(data, method="stream", column="line", format="parquet")
    pyarrow.parquet.write_table(typed_table().slice(1), data)
    with pytest.raises(agdsl.DataError, match=r"rows\.parquet has changed"):
        list(run.text())


@pytest.mark.parametrize(
    ("input", "rows"),
    [
        ("wordlist", ["30 the", "9 2004", "1 zorvath", "", "4 walked", "2 walks"]),
        ("text", [f"In 2004, the dog{n} walked {n * 'o'}." for n in range(400)]),
    ],
)
def test_the_model_keeps_the_counts_of_words(input, rows):
    options = {"input": input, "sweeps": 4, "chains": 1, "quiet": True}
    exact, streamed = (
        agdsl.fit("morphology/affixes", rows, method=method, **options).learned.usage.counted
        for method in METHODS
    )
    assert streamed == exact and exact[" the"] >= 30 and " zorvath" not in exact


def test_known_analyses_are_cross_validated(tmp_path):
    data, gold = EXAMPLES / "stories.txt", EXAMPLES / "stories.gold"
    known = write(tmp_path / "known", gold.read_text(encoding="utf-8").splitlines()[:30])
    options = ["--known", known, "--sweeps", 20, "--method", "stream", "--out", tmp_path / "run"]
    said = agc("run", "wordseg/colloc", data, *options).err
    found = agdsl.load_model(tmp_path / "run").cross_validation
    assert str(found) in said and found.items >= 25 and 0.5 < found.score <= 1


def test_coherence_is_that_of_the_whole_data_if_the_sample_holds_it():
    options = {"params": {"topics": 3}, "sweeps": 20, "quiet": True}
    exact, streamed = (
        agdsl.fit("topics/lda", EXAMPLES / "news.txt", method=method, **options)
        for method in METHODS
    )
    wanted = coherence(exact.setup.corpus, streamed.topics.top_words())
    assert streamed.coherence == pytest.approx(wanted) and -1 < wanted < 1


def of_text(rows, **options):
    options |= {"input": "text", "sweeps": 4, "chains": 1, "quiet": True}
    return agdsl.fit("morphology/affixes", rows, **options)


def test_a_word_of_two_rows_is_shared_though_each_of_them_came_first_in_one():
    rows = ["walked jumping zorvath", "walked jumping again"]
    held = "".join(of_text(rows, method="stream").learned.weighted.vocabulary)
    assert set("walkedjumping") <= set(held) and not set("zv") & set(held)


def test_running_text_of_one_row_is_not_streamed():
    with pytest.raises(agdsl.DataError, match=r"this text is one row.*--method mh"):
        of_text([" ".join(LINES)], method="stream")


@pytest.mark.parametrize("method", METHODS)
def test_the_counts_of_words_go_on_from_an_earlier_run(method, tmp_path):
    first, later = ["the dog walked", "the dog ran"], ["the cat sat", "the cat slept"]
    of_text(first, out=tmp_path / "first")
    of_text(later, from_=tmp_path / "first", method=method, out=tmp_path / "later")
    counts = agdsl.load_model(tmp_path / "later").learned_anew(False).usage.counted
    assert counts == {" the": 4, " dog": 2, " cat": 2}


def test_the_same_data_again_doubles_no_count():
    rows = ["the dog walked", "the dog ran"]
    first = of_text(rows)
    assert of_text(rows, from_=first).learned.usage.counted == first.learned.usage.counted


def taught(tmp_path, **options):
    gold = (EXAMPLES / "stories.gold").read_text(encoding="utf-8").splitlines()
    known = write(tmp_path / "known", gold[:30])
    options |= {"known": known, "sweeps": 20, "chains": 1, "quiet": True}
    return agdsl.fit("wordseg/colloc", EXAMPLES / "stories.txt", **options)


def test_a_learned_decoder_goes_on_from_a_model(tmp_path):
    taught(tmp_path).save(tmp_path / "first.npz")
    (first,) = agdsl.load_model(tmp_path / "first.npz").learned.decoder
    options = {"from_": tmp_path / "first.npz", "sweeps": 4, "quiet": True, "out": tmp_path / "run"}
    run = agdsl.fit("wordseg/colloc", LINES, **options)
    for learned in (run.learned, agdsl.load_model(tmp_path / "run").learned_anew(False)):
        (kept,) = learned.decoder
        assert kept.weights.tolist() == first.weights.tolist()


@pytest.mark.parametrize("is_taught", [False, True])
def test_a_finished_stream_is_decoded_anew_at_another_threshold(is_taught, tmp_path):
    options = {"method": "stream", "out": tmp_path / "run"}
    if is_taught:
        taught(tmp_path, **options)
    else:
        agdsl.fit("wordseg/colloc", EXAMPLES / "stories.txt", sweeps=20, quiet=True, **options)
    few, many = (
        agc("resume", tmp_path / "run", "--decode", "boundaries", "--threshold", threshold).out
        for threshold in (0.999, 0.001)
    )
    assert few.count(" ") < many.count(" ")
