import itertools
import pickle
from pathlib import Path

import pytest
from nltk import Tree

import agdsl
from tests.support.cli import agc
from tests.support.runs import fit, sentences

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
LETTERS = 'output Word\nS -> Word+\nadapt Word -> Letter+ | "42"\nLetter -> /[a-z]/'
TOPICS = """tokens words
    index k = 1..2
    output Topic
    Document[doc] -> Choice[doc]+
    prior(0.1) Choice[doc] -> Topic[k]
    prior(0.01) Topic[k] -> .
"""


@pytest.fixture(scope="module")
def model():
    return fit(sentences(300), sweeps=60, chains=3, init="incremental")


def test_new_lines_are_cut_into_the_learned_words(model):
    lines = sentences(50, seed=1)
    assert sum(str(row) == line for row, line in zip(model.parse(lines), lines, strict=True)) >= 45


def test_a_row_depends_on_no_other_row_and_changes_nothing(model):
    lines = ["theжdog", "", "catзз", "bigbird", "ж", "bigbird"]
    before = "".join(model.text("jsonl"))
    alone = [pickle.loads(pickle.dumps(model)).parse([line])[0].spans for line in lines]
    together = model.parse(lines, jobs=1)
    assert [row.spans for row in together] == alone
    assert [row.spans for row in model.parse(lines[::-1], jobs=3)] == alone[::-1]
    assert ["".join(row.units) for row in together] == lines
    assert [row.line for row in together] == [1, 2, 3, 4, 5, 6]
    assert "".join(model.text("jsonl")) == before


def test_parsing_streams(model):
    endless = itertools.cycle(["thedog"])
    assert next(model.parse_text(endless)).startswith("the dog\nthe dog\n")


def test_rows_run_on_across_chunks(model):
    rows = model.parse(["a"] * 10_000 + ["thedog"])
    assert len(rows.chunks) == 2 and len(rows) == 10_001
    assert (rows[-1].line, rows[-1].units) == (10_001, ["the", "dog"])


def test_unseen_symbols_join_only_the_sets_that_would_hold_them(capsys):
    model = fit(grammar=LETTERS)
    assert "".join(model.parse(["dogzq42"])[0].units) == "dogzq42"
    model.parse(["é"], skip_unparsable=True)
    with pytest.raises(agdsl.DataError, match=r"<data>:2: .*'dog!'.*\"!\"") as error:
        model.parse(["dog", "dog!"])
    assert "é" not in str(error.value)
    capsys.readouterr()
    rows = model.parse(["dog!", "dog"], skip_unparsable=True)
    assert (rows[0].units, rows[0].spans) == (["dog!"], []) and rows[1].spans
    assert "1 item" in capsys.readouterr().err
    trees = model.parse_trees(["a!", "", "z"], skip_unparsable=True)
    assert [tree and str(tree) for tree in trees] == [
        "(unanalysed a !)",
        None,
        "(S (Word (Letter z)))",
    ]


def test_new_documents_take_the_topics_of_the_training_rows():
    pets, money = "cat dog fish bird " * 3, "bank cash loan debt " * 3
    model = fit([pets, money] * 10, TOPICS, sweeps=60, chains=6, keep_rare=True)
    trained = [{span.label for span in row.spans} for row in model.analyses[:2]]
    assert len(trained[0]) == len(trained[1]) == 1 and trained[0] != trained[1]
    rows = model.parse(["dog cat zebra cat fish", "loan debt cash"])
    assert [{span.label for span in row.spans} for row in rows] == trained
    assert min(span.probability for span in rows[1].spans) > 0.8
    assert {child.children[0].label for child in model.trees[0].children} == trained[0]


def test_the_command_reads_a_pipe_in_every_format(model, tmp_path):
    model.save(path := tmp_path / "model.npz")

    def parse(*options):
        return agc("parse", path, "-", *options, stdin="thedog\n\n").out

    assert parse() == "the dog\n\n"
    assert parse("--separator", "|") == "the|dog\n\n"
    assert parse("--format", "labelled") == "the/Word dog/Word\n\n"
    assert parse("--format", "jsonl").startswith('{"line": 1, "symbols": ["t"')
    assert Tree.fromstring(parse("--format", "trees")).leaves() == list("thedog")
    assert agc("parse", path, "-", stdin="") == (0, "", "")


def test_a_trained_group_is_used_and_a_new_group_is_one_document():
    pets, money = "cat dog fish bird both " * 2, "bank cash loan debt both " * 2
    rows = [
        {"text": t + "both " * n, "by": by}
        for n in range(6)
        for t, by in ((pets, "ann"), (money, "bob"))
    ]
    model = fit(
        rows,
        TOPICS.replace("Document[doc] ->", "fixed Document[doc] ->"),
        sweeps=60,
        column="text",
        group="by",
        keep_rare=True,
    )
    ann, bob = (row.spans[0].label for row in model.analyses[:2])
    new = [
        ("both", "ann"),
        ("both", "bob"),
        ("both", "cy"),
        (pets, "cy"),
        ("both", "di"),
        (money, "di"),
    ]
    new = [{"text": text, "by": by} for text, by in new]
    found = [row.spans[0].label for row in model.parse(new, column="text", group="by")]
    assert ann != bob and found == [ann, bob, ann, ann, bob, bob]
    twice = [{"text": "cat", "by": by} for by in ("ann", "bob", "cy", "cy")]
    own, other, first, second = agdsl.score(model, twice, column="text", group="by")
    assert other < first < second and first < own
    assert first == pytest.approx(agdsl.score(model, ["cat"])[0])


@pytest.mark.parametrize(
    "arguments",
    [
        ["parse", "-", "--format", "jsonl", "--separator", "|"],
        ["parse", "-", "--format", "trees", "--threshold", "0.2"],
        ["parse", "-", "--column", "a", "--group", "b"],
        ["score", "-", "--column", "a", "--group", "b"],
        ["generate", "--encoding", "cp1252"],
    ],
)
def test_an_option_that_would_change_nothing_is_refused(model, tmp_path, arguments):
    model.save(path := tmp_path / "model.npz")
    status, _, err = agc(arguments[0], path, *arguments[1:], stdin="a,b\nthe,x\n")
    assert status == 2 and "changes nothing" in err


def test_a_row_in_another_script_comes_back_whole_with_a_warning(model, tmp_path):
    model.save(path := tmp_path / "model.npz")
    status, out, err = agc("parse", path, "-", stdin="привет\n")
    assert (status, out) == (0, "привет\n") and "6 of the 6 symbols" in err


def test_a_kept_space_in_one_row_changes_no_other_row():
    lines = (EXAMPLES / "chinese.txt").read_text(encoding="utf-8").splitlines()
    model = agdsl.fit("wordseg/text", lines, chains=2, sweeps=6)
    mixed = model.parse([*lines, "New York", "狐狸，河边。 New York"])
    assert mixed[:40] == list(model.parse(lines))
    assert mixed[41].units == ["狐狸", "，", "河边", "。", "New", "York"]


def test_a_stream_takes_punctuation_beside_kept_spaces():
    run = agdsl.fit("wordseg/text", ["狐狸，河边。 New York"], method="stream")
    assert run.analyses[0].units[-3:] == ["。", "New", "York"]
