"""`agc compare`."""

import csv
import io
import math
from pathlib import Path

import numpy as np
import pytest

import agdsl
from agdsl.study import running
from tests.support.cli import agc

EXAMPLES = Path(__file__).parents[2] / "docs/examples"
STORIES = EXAMPLES / "stories.txt"
COIN = 'param a = 1\nfixed S -> C C\nfixed C -> "a" @a | "b"'
QUICK = ("--sweeps", "10", "--chains", "2", "--seeds", "2")


def rows_of(out):
    return list(csv.DictReader(io.StringIO(out)))


def test_bits_are_those_of_the_held_out_rows(tmp_path):
    (tmp_path / "coin.ag").write_text(COIN)
    table = agdsl.compare(tmp_path / "coin.ag", {"tosses": ["aa"] * 20}, params={"a": [1, 3]})
    assert table["bits_per_symbol"] == pytest.approx([1, -math.log2(0.75)])
    assert table["rows"].tolist() == [18, 18] and table["a"].tolist() == ["1", "3"]
    assert "-p a=3" in table.notes[-1]


def test_held_out_rows_are_never_trained_on(monkeypatch):
    rows, trained, real = [f"ab{n:b}" for n in range(50)], [], agdsl.fit
    monkeypatch.setattr(
        "agdsl.study.trials.fit", lambda g, data, **o: trained.append(data) or real(g, data, **o)
    )
    agdsl.compare("wordseg/unigram", {"rows": rows}, sizes=[10, 45], seeds=1, sweeps=2)
    held = running.read_data(rows, None, {}, "rows").held_out
    small, large = sorted(trained, key=len)
    assert set(small) < set(large) and sorted([*large, *held]) == sorted(rows)


def test_a_study_prints_a_row_for_each_setting_and_resumes(tmp_path, monkeypatch):
    other, out = tmp_path / "=<b>other.txt", tmp_path / "study"
    other.write_bytes(STORIES.read_bytes() + b"\n")
    gold = EXAMPLES / "stories.gold"
    study = ["compare", "wordseg/unigram", "wordseg/colloc", "--data", STORIES, other, "--gold"]
    study += [gold, gold, *QUICK, "--format", "csv", "--out", out]
    status, printed, err = agc(*study)
    rows = rows_of(printed)
    assert status == 0 and len(rows) == 4, err
    assert rows[0]["bits_per_symbol"] == rows[2]["bits_per_symbol"] != rows[1]["bits_per_symbol"]
    assert all(0.3 < float(row["token_f"]) <= 1 and float(row["token_f_sd"]) > 0 for row in rows)
    assert (out / "comparison.csv").read_text() == printed
    page = (out / "comparison.html").read_text()
    assert "&lt;b&gt;other" in page and "<b>other" not in page and page.count("<figure>") == 12

    monkeypatch.setattr(running, "run_trial", None)
    assert agc(*study)[1] == printed
    other.write_bytes(STORIES.read_bytes().replace(b"fox", b"cat"))
    with pytest.raises(TypeError):
        agdsl.compare("wordseg/unigram", other, sweeps=10, chains=2, seeds=2, out=out)


def test_rows_that_a_model_cannot_derive_are_left_out_for_all():
    narrow, wide = (agdsl.loads(f'fixed S -> "a" | "b"{more}') for more in ("", ' | "c" @2'))
    table = agdsl.compare([narrow, wide], {"d": list("abc") * 40}, seeds=1, skip_unparsable=True)
    assert table["bits_per_symbol"] == pytest.approx([1, 2])
    assert "cannot derive" in table.notes[0] and np.isnan(table["bits_per_symbol_sd"]).all()


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["-p", "topics=2,3"], "no grammar here has the parameter 'topics'"),
        (["--sizes", "10,999999"], "--sizes must be whole numbers from 1 to"),
        (["--gold", "a", "b"], "one --gold for each --data"),
        (["--seeds", "0"], "--seeds must be"),
        (["--format", "xml"], "--format must be"),
    ],
)
def test_a_faulty_study_is_refused(more, message):
    status, out, err = agc("compare", "wordseg/unigram", "--data", STORIES, *more)
    assert (status, out) == (2, "") and message in err


def test_known_analyses_of_held_out_rows_are_left_out(tmp_path):
    """No model can have under 4 bits on random lines over 16 letters."""
    draw = np.random.default_rng(0)
    rows = ["".join(draw.choice(list("abcdefghijklmnop"), 12)) for _ in range(60)]
    (tmp_path / "known").write_text("".join(f"{row[:6]} {row[6:]}\n" for row in rows))
    options = {"known": tmp_path / "known", "sweeps": 10, "chains": 2, "seeds": 1}
    assert agdsl.compare("wordseg/unigram", {"random": rows}, **options)["bits_per_symbol"][0] > 4


def test_settings_that_drop_different_words_are_not_ranked():
    grammars = [agdsl.loads(f"import topics.lda (*)\nset min-count = {n}") for n in (2, 3)]
    table = agdsl.compare(grammars, EXAMPLES / "news.txt", seeds=1, sweeps=4)
    assert "these settings drop" in table.notes[-1] and "Fewest" not in "".join(table.notes)
