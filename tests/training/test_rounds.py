import pytest

import agdsl
from agdsl.training.trainers import rounds
from tests.support.runs import fit, sentences

DATA = sentences(12)


def test_it_stops_at_the_first_round_that_has_mixed():
    run = fit(["abab", "ab", "ba"], converge=True, sweeps=20, chains=4)
    assert run.convergence.verdict == "mixed" and run.convergence.effective_samples >= 100
    assert 20 < run.options.sweeps < 2000
    assert f"Converged in {run.options.sweeps} sweeps" in str(run.convergence)


def test_rounds_give_what_one_run_of_their_length_gives(tmp_path):
    run = fit(DATA, converge=True, sweeps=4, max_sweeps=20, samples=tmp_path / "rounds")
    assert (run.options.sweeps, run.options.burn_in) == (20, 8)
    assert "Not converged at the bound of 20 sweeps" in str(run.convergence)
    whole = fit(DATA, sweeps=20, burn_in=8, type_moves=1, samples=tmp_path / "whole")
    assert list(run.text("jsonl")) == list(whole.text("jsonl"))
    assert (tmp_path / "rounds").read_bytes() == (tmp_path / "whole").read_bytes()


def test_a_run_that_stops_between_rounds_resumes_exactly(tmp_path, monkeypatch):
    options = {"converge": True, "sweeps": 4, "max_sweeps": 16}
    whole = fit(DATA, **options)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(rounds, "_without_samples", lambda state: 1 / 0)
        fit(DATA, out=tmp_path / "run", **options)
    assert list(agdsl.resume(tmp_path / "run").text("jsonl")) == list(whole.text("jsonl"))
    assert agdsl.resume(tmp_path / "run", max_sweeps=20).options.sweeps == 20


def test_a_grammars_ensemble_is_passed_over():
    run = agdsl.fit("wordseg/colloc3", DATA, converge=True, max_sweeps=6)
    assert (run.options.chains, run.options.sweeps) == (4, 6)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"max_sweeps": 9}, "there is no --converge"),
        ({"converge": True, "sweeps": 10, "max_sweeps": 9}, "at most max-sweeps"),
    ],
)
def test_refusals(options, reason):
    with pytest.raises(agdsl.OptionError, match=reason):
        fit(DATA, **options)


SETTLING = "set sweeps = 120\nset stop-when-stable = true\noutput W\nS -> W+\nadapt W -> .+"


def settling(**options):
    return agdsl.fit(agdsl.loads(SETTLING), DATA, chains=2, quiet=True, **options)


@pytest.mark.parametrize(("stable", "sweeps"), [(True, 60), (False, 120)])
def test_a_stable_run_stops_half_way(stable, sweeps, monkeypatch, tmp_path):
    monkeypatch.setattr(rounds, "_is_stable", lambda trained: stable)
    run = settling(out=tmp_path / "run")
    assert (run.options.sweeps, run.options.max_sweeps) == (sweeps, None)
    assert list(run.text("jsonl")) == list(settling(sweeps=sweeps).text("jsonl"))
    assert agdsl.resume(tmp_path / "run", sweeps=130).options.sweeps == 130


def test_a_run_is_stable_once_it_stops_rising_and_its_chains_agree(monkeypatch):
    run = settling(sweeps=20)
    for rise, agreement, stable in [(0, 0.99, True), (0, 0.8, False), (1, 0.99, False)]:
        monkeypatch.setattr(rounds, "stability", lambda trained, agreement=agreement: agreement)
        for state in run.states:
            state.trace[:, 1] = [-100 + rise * sweep for sweep in range(20)]
        assert rounds._is_stable(run) == stable
