import json
import subprocess
import sys
from pathlib import Path

import pytest
from nltk import Tree

import agdsl
from agdsl.options import OPTIONS, spelling
from agdsl.store.folder import RESULTS, RunFolder
from agdsl.training.chains import RunningChain
from tests.support.cli import agc
from tests.support.runs import WORDS, sentences, write

ROOT = Path(__file__).parents[2]
LINES = [*sentences(5), "", *sentences(35, seed=1)]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "words.ag", WORDS)
    write(tmp_path / "ab.ag", 'output Word\nS -> Word+\nadapt Word -> "a" | "b"')
    write(tmp_path / "data", LINES)


def run(*options, grammar="words.ag", data="data", stdin=b""):
    return agc("run", grammar, data, "--sweeps", 10, "--chains", 2, *options, stdin=stdin)


def test_the_command_prints_what_the_api_gives():
    status, out, err = run("--seed", 3)
    model = agdsl.fit("words.ag", LINES, sweeps=10, chains=2, seed=3)
    assert status == 0 and out.splitlines() == [str(row) for row in model.analyses]
    assert out.replace(" ", "").splitlines() == [line.replace(" ", "") for line in LINES]
    assert "40 items" in err and "Word: " in err
    assert run("--seed", 3, "--quiet") == (0, out, "")


def test_neither_gold_nor_spaces_reach_the_model():
    scored = run("--gold", "data", "--format", "jsonl")
    unspaced = "\n".join(line.replace(" ", "") for line in LINES)
    assert scored.out == run("--format", "jsonl", data="-", stdin=unspaced).out
    assert agc("eval", "-", "data", stdin=scored.out).out in scored.err


def test_trees_hold_the_rows_symbols():
    rows = run("--format", "trees").out.splitlines()
    leaves = ["".join(Tree.fromstring(row).leaves()) if row else "" for row in rows]
    assert leaves == [line.replace(" ", "") for line in LINES]
    text = run("--format", "trees", "--input", "text", data="-", stdin="a b, a\n?\n").out
    word = "(Sentence (Word (Char {})))".format
    assert text == f"(row {word('a')} {word('b')} {word('a')})\n(unanalysed ?)\n"


def test_a_grammar_without_outputs_prints_trees():
    write(Path("pcfg.ag"), 'S -> A "b"\nA -> "a"')
    assert run("--out", "out", grammar="pcfg.ag", data="-", stdin="ab\n").out == "(S (A a) b)\n"
    assert run("--spans", "A", grammar="pcfg.ag", data="-", stdin="ab\n").out == "a b\n"


def test_probabilities_are_the_frequencies_in_the_samples():
    out = run("--samples", "samples", "--burn-in", 2, "--thin", 2, "--format", "jsonl").out
    samples = list(map(json.loads, Path("samples").read_text().splitlines()))
    assert [(row["chain"], row["sweep"]) for row in samples[::40]] == [
        (chain, sweep) for chain in (0, 1) for sweep in (4, 6, 8, 10)
    ]
    for row in map(json.loads, out.splitlines()):
        drawn = [sample["spans"] for sample in samples if sample["line"] == row["line"]]
        for *span, probability in row["spans"]:
            assert probability == sum(span in spans for spans in drawn) / 8
    assert sorted(path.name for path in Path().iterdir()) == [
        "ab.ag",
        "data",
        "samples",
        "words.ag",
    ]


def test_skipped_items_keep_their_rows():
    status, out, err = run(
        "--skip-unparsable", "--quiet", grammar="ab.ag", data="-", stdin="ac\nab"
    )
    assert (status, out) == (0, "ac\na b\n") and "1 item" in err


def test_a_long_line():
    status, out, _ = run(grammar="wordseg/colloc", data="-", stdin="thedogruns" * 300)
    assert status == 0 and out.replace(" ", "") == "thedogruns" * 300 + "\n"


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("words.ag missing", 1, "missing: No such file"),
        ("words.ag empty", 1, "empty: there is nothing to analyse"),
        ("wordseg/coloc data", 1, "did you mean 'wordseg/colloc'"),
        ("ab.ag abc", 1, "abc:3: the grammar cannot derive 'abc'"),
        ("ab.ag data --skip-unparsable", 1, "no item at all"),
        ("words.ag long", 1, "long:1: this item of 100,000 symbols needs a chart"),
        ("words.ag data --sweps 3", 2, "--sweeps"),
        ("words.ag data --chains 0", 2, "chains must be"),
        ("words.ag data --sweeps 4 --burn-in 4", 2, "no sample would be kept"),
        ("words.ag data -p topics", 2, "NAME=VALUE"),
        ("words.ag data --spans Wrod", 2, "Word"),
        ("words.ag data --gold missing", 1, "missing: No such file"),
        ("words.ag data --gold abc", 1, "abc"),
        ("words.ag data --gold data --keep-spaces", 2, "show the model the answers"),
        ("words.ag - --gold -", 2, "standard input"),
        ("words.ag data --samples nowhere/samples", 1, "cannot write nowhere/samples"),
        ("words.ag data --samples data --force", 1, "is an input"),
        ("words.ag data --samples words.ag --force", 1, "is an input"),
        ("words.ag data --samples abc", 1, "not a samples file"),
        ("words.ag data --samples .", 1, "is a folder"),
        ("words.ag data --samples out/trace.csv --out out", 2, "--out writes too"),
        ("words.ag data --out abc", 1, "is a file"),
        ("words.ag data --out abc/below", 1, "cannot write abc/below"),
        ("words.ag data --out .", 1, "holds a run (lexicon.tsv)"),
        ("words.ag lexicon.tsv --column word --out . --force", 1, "is an input"),
        ("words.ag data --from data", 1, "not an agdsl model"),
    ],
)
def test_faults_are_told_before_sampling(arguments, status, message, monkeypatch):
    texts = {"empty": "", "abc": "ab\n\nabc\n", "long": "a" * 100_000, "lexicon.tsv": "word\nab\n"}
    for name, text in texts.items():
        write(Path(name), text)
    monkeypatch.setattr(RunningChain, "__init__", lambda *_: pytest.fail("sampling began"))
    outcome = agc("run", *arguments.split())
    assert (outcome.status, outcome.out) == (status, "") and message in outcome.err
    assert all(Path(name).read_text() == text for name, text in texts.items())


def test_a_folder_holds_one_run():
    first = run("--out", "out", "--format", "jsonl")
    assert {path.name for path in Path("out").glob("[!.]*")} == {
        "model.npz",
        "training-data.npz",
        *RESULTS,
    }
    assert Path("out/analyses.jsonl").read_text() == first.out
    assert "--force" in run("--out", "out", "--seed", 1).err
    assert run("--out", "out", "--force", grammar="ab.ag").status == 1
    assert agc("resume", "out").out == first.out
    assert run("--out", "out", "--force", "--seed", 1).status == 0
    assert agdsl.load_model("out").options.seed == 1


def test_a_refused_run_leaves_its_folder_free():
    assert run("--out", "out", grammar="ab.ag").status == 1
    assert run("--out", "out").status == 0


def test_two_runs_cannot_share_a_folder():
    run("--out", "out")
    with RunFolder("out").locked():
        assert "in use" in run("--out", "out", "--force").err
        assert "in use" in agc("resume", "out", "--sweeps", 20).err


def test_learning_goes_on_from_a_model():
    write(Path("many"), [line.upper() for line in sentences(300)])
    run("--out", "old", "--sweeps", 60, "--init", "incremental", "--lowercase", data="many")
    new = {"data": "-", "stdin": "Thedogseesxyz\n\nbigbird\n"}
    status, out, _ = run("--from", "old", "--chains", 3, "--out", "new", **new)
    assert (status, out) == (0, "The dog sees xyz\n\nbig bird\n") != run(**new)[:2]
    model = agdsl.load_model("new")
    assert {"xyz", "likes"} <= set(model.lexicon()["yield"])
    assert len({state.log_probability for state in model.states}) == 3
    lines, old = new["stdin"].splitlines(), agdsl.load_model("old")
    further = agdsl.fit(model.grammar, lines, from_=old, chains=3, sweeps=model.options.sweeps)
    assert further.analyses == model.analyses
    with pytest.raises(agdsl.DataError, match="put it in a list"):
        model.parse("thedog")
    other = run("--from", "old", grammar="wordseg/colloc")
    assert other.status == 1 and "old was not trained with wordseg/colloc" in other.err


def test_a_models_parameters_hold_for_the_run_that_goes_on_from_it():
    write(Path("kinds.ag"), "param n = 9\nindex k = 1..n\nS -> Kind[k]\nKind[k] -> .+")
    kinds = {"grammar": "kinds.ag", "data": "-", "stdin": "ab\n"}
    run("--out", "old", "-p", "n=2", **kinds)
    for out, given, expected in (("same", (), 2), ("more", ("-p", "n=3"), 3)):
        assert run("--from", "old", "--out", out, *given, **kinds).status == 0
        assert agdsl.load_model(out).grammar.parameters["n"].value == expected


def test_a_dropped_symbol_keeps_its_place_in_a_message():
    write(Path("any.ag"), "S -> .+")
    assert "'a<Gap>a'" in run("--min-count", 2, grammar="any.ag", data="-", stdin="aba\n").err


def test_the_lexicon_reads_back_as_a_list():
    write(Path("list.ag"), 'S -> Word+\nadapt Word -> "-a" | "b" | "c-"')
    run("--out", "out", grammar="list.ag", data="-", stdin="b-ab\n-ac--a\n")
    assert agc("lexicon", "out", "--spans", "Word", "--top", 2).out == '"-a"\nb\n'
    write(Path("words.txt"), agc("lexicon", "out").out)
    write(Path("seeded.ag"), 'S -> Word+\nadapt Word -> file("words.txt")')
    assert run(grammar="seeded.ag", data="-", stdin="c--ab").out == "c- -a b\n"


def test_check_lists_what_does_not_parse():
    assert agc("check", "words.ag") == (0, "words.ag: no errors\n", "")
    status, out, _ = agc("check", "words.ag", "data")
    assert status == 0 and "derives 40 of 40 items" in out and "A sweep takes about" in out
    status, out, err = agc("check", "ab.ag", "-", stdin="ac\nab\nd\n")
    assert status == 1 and "derives 1 of 3" in out and "<stdin>:1:" in err and "<stdin>:3:" in err
    write(Path("bad.ag"), "S -> Wrod\nWord -> .")
    status, _, err = agc("check", "bad.ag")
    assert status == 1 and err.startswith("bad.ag:1:6: error")


def test_quick_commands_load_no_heavy_library():
    script = """if True:
        import sys
        from agdsl.cli import main
        assert main(["--help"]) == main(["run", "--help"]) == main(["check", "wordseg/colloc"]) == 0
        assert not {"numba", "scipy", "matplotlib"} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True, capture_output=True)


def test_a_closed_pipe_ends_quietly(tmp_path):
    arguments = ["run", tmp_path / "words.ag", tmp_path / "data", "--sweeps", "2", "--quiet"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        [sys.executable, "-m", "agdsl", *arguments], cwd=ROOT, **pipes
    ) as process:
        process.stdout.close()
        assert process.stderr.read() == b"" and process.wait() == 0


def test_the_help_leads_with_common_options_and_names_every_one():
    short, whole = (agc("run", flag) for flag in ("--help", "--help-all"))
    assert short.status == whole.status == 0 and len(short.out.splitlines()) <= 60
    assert short.out.index("--known FILE") < short.out.index("--burn-in")
    assert agc("run", "wordseg/colloc", "--help-all") == whole
    for name, option in OPTIONS.items():
        assert f"--{spelling(name)}" in short.out.split()
        assert "".join(option.help.split()) in "".join(whole.out.split())
