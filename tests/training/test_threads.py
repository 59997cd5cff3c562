import weakref

import numba
import pytest

from agdsl.render.progress import announcing_compilation
from agdsl.training.chains import Job
from tests.support.runs import fit


def test_jobs_change_no_byte(tmp_path):
    results = set()
    for jobs in (1, 2, 5):
        model = fit(chains=5, jobs=jobs, samples=tmp_path / "samples")
        results.add(("".join(model.text("jsonl")), (tmp_path / "samples").read_bytes()))
    assert len(results) == 1
    assert "".join(fit(chains=5, seed=1).text("jsonl")) != results.pop()[0]
    assert len({state.log_probability for state in model.states}) == 5


def test_only_running_chains_are_in_memory(monkeypatch):
    alive, counts, new_chain = weakref.WeakSet(), [], Job.new_chain

    def watched(*arguments):
        alive.add(chain := new_chain(*arguments))
        counts.append(len(alive))
        return chain

    monkeypatch.setattr(Job, "new_chain", watched)
    fit(chains=12, jobs=2)
    assert len(counts) == 12 and max(counts) <= 2


def test_a_failure_in_one_chain_ends_the_run(monkeypatch):
    new_chain = Job.new_chain

    def failing(job, kind, number, *others):
        if number == 1:
            raise MemoryError
        return new_chain(job, kind, number, *others)

    monkeypatch.setattr(Job, "new_chain", failing)
    with pytest.raises(MemoryError):
        fit(sweeps=10**9, jobs=2)


def test_compilation_is_announced_only_when_it_happens():
    notes, double = [], numba.njit(lambda x: 2 * x)
    for _ in range(2):
        with announcing_compilation(notes.append):
            double(1)
    assert len(notes) == 1
