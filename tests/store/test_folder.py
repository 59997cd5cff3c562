"""A run touches only its own files, and those that the command names."""

import errno
import fcntl
import os
import shutil
import stat
from pathlib import Path

import pytest

import agdsl
from agdsl.render.tables import Table
from agdsl.store.folder import RunFolder
from agdsl.training.run.file import amended, load_run, save_run
from tests.support.cli import agc
from tests.support.runs import WORDS, Watcher, fit, sentences, write


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(Path("words.ag"), WORDS)
    write(Path("data"), sentences(20))


def run(*options, grammar="words.ag"):
    return agc("run", grammar, "data", "--sweeps", 4, "--chains", 2, "--out", "o", *options)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def interrupted(start=fit, *arguments, **options):
    def interrupt(message):
        if "chains of" in message:
            raise KeyboardInterrupt

    progress = Watcher()
    progress.note = interrupt
    with pytest.raises(KeyboardInterrupt):
        start(*arguments, out="o", progress=progress, **options)
    assert Path("o/checkpoints/start.npz").exists()


def test_a_copy_leaves_the_samples_of_the_original_alone():
    run("--samples", "s.jsonl")
    before = Path("s.jsonl").read_bytes()
    shutil.copytree("o", "copy")
    status, _, err = agc("resume", "copy", "--sweeps", 8)
    assert status == 0 and "--samples" in err and Path("s.jsonl").read_bytes() == before
    assert agc("resume", "o", "--sweeps", 8, "--samples", "s.jsonl").status == 0
    assert len(Path("s.jsonl").read_text().splitlines()) == 2 * 6 * 20


def test_an_unfinished_run_keeps_its_samples_in_its_folder():
    fit(samples="whole.jsonl")
    interrupted(samples="s.jsonl")
    assert "o/samples.jsonl" in agc("resume", "o").err and not Path("s.jsonl").exists()
    assert Path("o/samples.jsonl").read_bytes() == Path("whole.jsonl").read_bytes()


@pytest.mark.parametrize("stored", ["../{}", "link/{}", "{home}/{}"])
def test_stored_paths_are_not_followed_out_of_the_folder(stored, tmp_path):
    run("--samples", "s.jsonl")
    before, file = Path("s.jsonl").read_bytes(), Path("o/training-data.npz")
    Path("o/link").symlink_to(tmp_path)
    samples, gold = (stored.format(name, home=tmp_path) for name in ("s.jsonl", "data"))
    save_run(file, amended(load_run(file), samples=samples, gold=gold))
    assert agdsl.resume("o", sweeps=6).scores is None
    assert Path("s.jsonl").read_bytes() == before


def test_a_run_is_scored_against_its_own_copy_of_the_gold():
    shutil.copy("data", "gold")
    expected = fit(sentences(20), gold="gold").scores
    interrupted(fit, sentences(20), gold="gold")
    write(Path("gold"), "something else")
    assert agdsl.resume("o").scores == expected
    assert agdsl.resume("o", threshold=0.99).scores not in (None, expected)


def test_a_stored_parameter_opens_no_file():
    write(Path("list.ag"), 'param words = ""\nS -> W+\nadapt W -> .+ | file(words)')
    write(Path("words"), ["dog"])
    run("-p", "words=words", grammar="list.ag")
    further = "run", "list.ag", "data", "--from", "o", "--sweeps", 2
    assert "give that -p again" in agc(*further).err
    assert agc(*further, "-p", "words=words").status == 0


@pytest.mark.parametrize(
    "name", ["analyses.jsonl", "report.html", "model.npz", ".lock", "checkpoints"]
)
def test_links_in_a_folder_are_not_followed(name, tmp_path):
    run()
    Path("outside").mkdir()
    write(Path("outside/chain-0.jsonl"), "mine")
    Path("o", name).unlink(missing_ok=True)
    Path("o", name).symlink_to(tmp_path / ("outside" + "/chain-0.jsonl" * (name != "checkpoints")))
    for outcome in (agc("resume", "o", "--sweeps", 6), run("--force")):
        assert outcome.status == 1 and f"o/{name} is a symbolic link" in outcome.err
    agc("report", "o")
    assert contents("outside") == {Path("outside/chain-0.jsonl"): b"mine"}


@pytest.mark.parametrize("known", [False, True])
def test_an_unfinished_run_survives_a_forced_run_that_fails(known):
    interrupted(samples="o/samples")
    before = contents("o")
    write(Path("other.ag"), "S -> W\nadapt W -> " + (".+" if known else '"a"'))
    write(Path("known"), ["a b"])
    assert run("--force", *["--known", "known"] * known, grammar="other.ag").status == 1
    assert contents("o") == before
    assert run("--force", "--samples", "o/samples").status == 0
    assert len(agdsl.load_model("o").analyses) == 20 and not Path("o/checkpoints").exists()


def test_only_the_runs_own_files_are_deleted():
    Path("o/checkpoints").mkdir(parents=True)
    mine = ["checkpoints/chain-notes.jsonl", "checkpoints/chain-best.npz", ".download.partial"]
    for name in [*mine, ".model.npz.0123abcd.partial"]:
        write(Path("o", name), "mine")
    assert run().status == 0
    write(Path("o/topics.tsv"), "mine")
    assert agc("resume", "o", "--sweeps", 6).status == 0
    left = {path for path, text in contents("o").items() if text == b"mine"}
    assert left == {Path("o", name) for name in [*mine, "topics.tsv"]}


def test_a_replaced_topic_model_leaves_no_tables():
    assert run("-p", "topics=2", grammar="topics/lda").status == 0
    assert Path("o/topics.tsv").exists() and Path("o/documents.tsv").exists()
    run("--force")
    assert not Path("o/topics.tsv").exists() and not Path("o/documents.tsv").exists()


def test_modes_are_kept():
    run("--samples", "o/samples")
    files = list(Path("o").glob("[!.]*"))
    for file in files:
        file.chmod(0o600)
    interrupted(agdsl.resume, sweeps=6)
    assert stat.S_IMODE(Path("o/checkpoints").stat().st_mode) == 0o700
    agdsl.resume("o")
    assert {stat.S_IMODE(file.stat().st_mode) for file in files} == {0o600}


def test_a_finished_run_is_decoded_again_without_a_write(monkeypatch):
    expected = run("--threshold", 0.9).out
    run("--force")
    Path("o/.lock").unlink(missing_ok=True)
    before = contents("o")
    Path("o").chmod(0o555)
    assert agc("resume", "o", "--threshold", 0.9).out == expected and contents("o") == before
    Path("o").chmod(0o755)


@pytest.mark.filterwarnings("ignore:flock")
@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK])
def test_without_flock_a_dead_runs_lock_is_named(code, monkeypatch):
    def flock(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(fcntl, "flock", flock)
    assert run().status == 0
    with RunFolder("o").locked():
        err = agc("resume", "o", "--sweeps", 6).err
        lock = Path(err.partition("its lock, ")[2].strip())
        assert lock.is_file()
    write(lock, ["1", "another-node"])
    assert str(lock) in agc("resume", "o", "--sweeps", 6).err
    lock.unlink()
    assert agc("resume", "o", "--sweeps", 6).status == 0


def test_a_model_file_stands_for_the_run_beside_it():
    run()
    Path("o/report.html").unlink()
    assert agc("report", "o/model.npz").status == 0 and Path("o/report.html").exists()
    assert len(fit(["thedog"], from_="o/model.npz").setup.corpus.items) == 21


def test_no_two_texts_share_a_cell():
    texts = ["-ing", "'-ing", "''-ing", "'tis", " =1", "' =1"]
    cells = "".join(Table({"yield": texts}).text("\t")).splitlines()[1:]
    assert cells == ["'-ing", "''-ing", "'''-ing", "'tis", "' =1", "'' =1"]


def test_unused_rules_are_listed_only_for_a_small_nonterminal():
    grammar = 'index k = 1..9\nS -> T[k] | "never"\nT[k] -> .'
    model = fit(["a", "b"], grammar, trees=False, out="o", sweeps=2)
    rows = [row.split("\t") for row in Path("o/rules.tsv").read_text().splitlines()[1:]]
    unused = [rule for rule, count, *_ in rows if not float(count)]
    assert 'S -> "never"' in unused and all(rule.startswith("S ->") for rule in unused)
    assert len(rows) == 10 + 2 and len(model.rules) == 10 + 18


def test_a_users_folder_among_the_checkpoints_is_not_taken_for_results(tmp_path):
    folder = RunFolder(tmp_path)
    folder.begin(lambda path: path.write_text("run"))
    (folder.checkpoints / "results").mkdir()
    assert RunFolder.opened(tmp_path).unfinished


def test_spans_that_the_grammar_lacks_are_refused_before_a_run_goes_on(tmp_path):
    fit(out=tmp_path, sweeps=4)
    before = (tmp_path / "model.npz").read_bytes()
    with pytest.raises(agdsl.OptionError, match="Nope"):
        agdsl.resume(tmp_path, sweeps=8, spans="Nope")
    assert (tmp_path / "model.npz").read_bytes() == before
