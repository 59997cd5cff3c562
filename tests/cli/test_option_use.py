"""No option is accepted and then ignored: it changes the outcome, or is refused with a reason."""

import shutil
from functools import cache
from pathlib import Path

import pytest

from agdsl.options import CHECK_OPTIONS, OPTIONS, RESUME_OPTIONS, spelling
from agdsl.training.trial import Trial
from tests.support.cli import agc
from tests.support.runs import WORDS, sentences, write

# What these promise holds in any run: one result, at any speed. The cluster has its own tests.
EXEMPT = {"jobs", "seed", "scheduler"}
LINES = [*sentences(12), "The Zebra", "bigdogseesthecatlikesthebird" * 2]
TREES = [f"(S {' '.join(f'(W {letter})' for letter in line.replace(' ', ''))})" for line in LINES]
TREES.append("(S (W th) (W e))")
SHORT = "set sweeps = 6\nset budget = 1e3\nset min-sweeps = 4\nset chains = 2\nset decode = spans\n"
PLAIN = "output W\nS -> W+\nW -> . | substrings(2, 3)\n"
RUNS = {
    "mh": "words.ag data",
    "stream": "words.ag data --method stream --threshold 0.2",
    **{method: f"plain.ag data --method {method}" for method in ("gibbs", "em", "vb", "none")},
    "trees": "plain.ag trees --trees",
}
VALUES = {
    "method": "em", "sweeps": 7, "budget": 2e3, "min_sweeps": 7, "burn_in": 1, "thin": 2,
    "jobs": 3, "chains": 3, "init": "incremental", "window": 3, "type_moves": 1, "tolerance": 0.5,
    "from_": "earlier", "input": "wordlist", "tokens": "words", "encoding": "cp037",
    "column": "text", "group": "text", "min_count": 2, "stop_words": "stop", "inner_stop_words": 1,
    "known": "known", "spans": "S", "threshold": 0.01, "decode": "boundaries", "format": "labelled",
    "morphs": "S",
    "separator": "|", "gold": "data", "metric": "bpr", "samples": "samples", "out": "out",
    "letters": "letters", "dictionary": "dictionary", "keep_spaces_at": " ", "known_weight": 3,
    "max_sweeps": 9,
    "language": "tr", "id_column": "text",
    "known_format": "plain", "gold_format": "plain", "tiers": "text=t",
    "dictionary_format": "list",
}  # fmt: skip


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("options")
    files = {"words.ag": SHORT + WORDS.replace("Sentence", "S"), "plain.ag": SHORT + PLAIN}
    files |= {"data": LINES, "trees": TREES, "stop": ["e"], "known": ["Th eZebra"]}
    files |= {"letters": ["th"], "dictionary": ["do 900", "gs 900"]}
    for name, text in files.items():
        write(home / name, text)
    return home


@cache
def outcome(arguments, *more):
    """What a command prints and writes, less the figures that depend on the clock."""
    shutil.rmtree("out", ignore_errors=True)
    Path("samples").unlink(missing_ok=True)
    if arguments.startswith("resume"):
        shutil.copytree(arguments.split()[1], "out")
        arguments = "resume out"
    status, out, err = agc(*arguments.split(), *more)
    timed = ("Done in", "Compiling", "A sweep")
    lines = [
        row for row in (out + err).splitlines() if not row.startswith(timed) and "%, s" not in row
    ]
    return status, lines, Path("out").exists(), Path("samples").exists()


def flags(name):
    return f"--{spelling(name)}", *([] if OPTIONS[name].kind is bool else [VALUES[name]])


def ignored(arguments, names):
    usual = outcome(arguments)
    assert usual[0] == 0, usual
    return [
        name for name in names if name not in EXEMPT and outcome(arguments, *flags(name)) == usual
    ]


@pytest.mark.parametrize("kind", RUNS)
def test_run(kind, home, monkeypatch):
    monkeypatch.chdir(home)
    agc("run", RUNS[kind].split()[0], "-", "--out", "earlier", "--force", stdin="cats\n")
    # The first is what the run has already, and the other needs an item that fails.
    said = {"em": "method", "trees": "trees"}.get(kind)
    assert not ignored(
        f"run {RUNS[kind]}", [n for n in OPTIONS if n not in (said, "skip_unparsable")]
    )


@pytest.mark.parametrize("kind", RUNS)
def test_resume(kind, home, monkeypatch):
    monkeypatch.chdir(home)
    agc("run", *RUNS[kind].split(), "--out", kind + "-run")
    # A stream's model is sure of this data's cuts, so its decoding has a test of its own.
    sure = ["threshold", "decode"] * (kind == "stream")
    assert not ignored(f"resume {kind}-run", [n for n in RESUME_OPTIONS if n not in sure])


def test_check_with_data(home, monkeypatch):
    """It prints a count and two times, so look at what the trial is given."""
    monkeypatch.chdir(home)
    tried = []
    monkeypatch.setattr(
        "agdsl.api.fitting.try_out", lambda s, _: tried.append(s) or Trial(1, 0, ())
    )
    agc("check", "words.ag", "data")
    for name in CHECK_OPTIONS:
        if agc("check", "words.ag", "data", *flags(name)).status == 0:
            assert getattr(tried[-1].options, name) != getattr(tried[0].options, name), name
    assert len(tried) > len(CHECK_OPTIONS) / 2


def test_check_without_data(home, monkeypatch):
    monkeypatch.chdir(home)
    assert ignored("check words.ag", CHECK_OPTIONS) == ["spans"]
    assert agc("check", "words.ag", "--spans", "Nonsense").status == 2


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("run plain.ag data --method em --type-moves 2", "--type-moves needs --method mh,"),
        ("run plain.ag data --type-moves 2", "no list of an adapted nonterminal"),
        ("run words.ag data --tolerance 0", "--tolerance needs --method em or vb"),
        ("run words.ag data --metric bpr", "there is no --gold"),
        ("run words.ag data --format jsonl --separator +", "the format is jsonl"),
        ("run words.ag data --sweeps 5 --budget 1e6", "--sweeps is exact"),
        ("run words.ag data --force", "there is no --out or --samples"),
        ("run words.ag data --format trees --threshold 0.3", "only trees are printed"),
        ("run plain.ag trees --trees --skip-unparsable", "cannot be combined"),
        ("check words.ag data --inner-stop-words 2", "there are no --stop-words"),
    ],
)
def test_a_refusal_gives_its_reason(arguments, reason, home, monkeypatch):
    monkeypatch.chdir(home)
    status, out, err = agc(*arguments.split())
    assert (status, out) == (2, "") and reason in err


def test_an_option_that_asks_for_nothing_is_no_fault(home, monkeypatch):
    monkeypatch.chdir(home)
    idle = "--type-moves", 0, "--chains", 1, "--no-close-gaps"
    assert agc("run", "plain.ag", "data", "--method", "none", *idle).status == 0
