import os
import signal
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from distributed import Client, LocalCluster, get_client

import agdsl
from agdsl.training import cluster as cluster_module
from agdsl.training.stream import plan
from tests.support.cli import agc
from tests.support.runs import WORDS, Watcher, fit, sentences, write

SHORT_STINTS = "import agdsl.training.run.checkpoints as store; store.CHECKPOINT_SECONDS = 0.05"


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs="CRITICAL",
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        client.run(exec, SHORT_STINTS, {})
        yield client


def test_an_address_gives_the_local_result(client, tmp_path):
    files = write(tmp_path / "words.ag", WORDS), write(tmp_path / "data", sentences(40))
    run = ["run", *files, "--sweeps", 20, "--format", "jsonl"]
    remote = agc(*run, "--scheduler", client.scheduler.address, "--out", tmp_path / "run")
    assert remote.status == 0 and remote.out == agc(*run).out
    assert agdsl.load_model(tmp_path / "run").options.scheduler is None


def test_a_study_on_a_cluster_gives_the_local_table(client, tmp_path):
    grammar, data = write(tmp_path / "words.ag", WORDS), {"rows": sentences(40)}
    options = {"seeds": 2, "sizes": [10, 30], "sweeps": 10, "chains": 2, "quiet": True}
    local = agdsl.compare(grammar, data, **options)
    remote = agdsl.compare(grammar, data, scheduler=client.scheduler.address, **options)
    for column in ("bits_per_symbol", "stability"):
        assert remote[column].tolist() == local[column].tolist()


def test_a_fault_on_a_worker_is_told_as_it_is_locally(client, tmp_path):
    known = write(tmp_path / "known", ["a b"])
    with pytest.raises(agdsl.DataError, match="known:1"):
        fit(["ab"], 'S -> Word\nadapt Word -> "ab" | "c"', known=known, client=client)


@pytest.mark.parametrize("lacking", ["the scheduler", "the worker", "a worker"])
def test_a_cluster_without_agdsl_says_so_before_sampling(lacking, client, tmp_path, monkeypatch):
    run = client.run_on_scheduler if lacking == "the scheduler" else client.run
    if lacking == "a worker":  # One that joins after the check.
        monkeypatch.setattr(cluster_module, "_check_installed", lambda _: None)
    modules = "import sys; name = 'agdsl.training.cluster'; modules = sys.modules\n"
    run(exec, modules + "modules['kept'], modules[name] = modules.get(name), None", {})
    try:
        with pytest.raises(agdsl.AgdslError, match=f"{lacking} .*cannot import agdsl"):
            fit(client=client, out=tmp_path)
    finally:
        restore = "modules[name] = modules.pop('kept')\nif not modules[name]: del modules[name]"
        run(exec, modules + restore, {})
    assert not (tmp_path / "checkpoints").exists()


def test_a_cluster_or_an_address_may_stand_for_a_client(client, tmp_path):
    local, streamed = fit().analyses, fit(method="stream").analyses
    for target in (client.cluster, client.scheduler.address):
        assert fit(client=target).analyses == local
    assert fit(method="stream", client=client.cluster).analyses == streamed
    fit(out=tmp_path / "run", sweeps=10)
    assert agdsl.resume(tmp_path / "run", sweeps=12, client=client.cluster).options.sweeps == 12
    grammar, data = write(tmp_path / "words.ag", WORDS), {"rows": sentences(40)}
    assert (
        len(agdsl.compare(grammar, data, seeds=1, sweeps=2, quiet=True, client=client.cluster)) == 1
    )
    assert client.status == "running" and client.nthreads()
    with pytest.raises(ValueError, match="No global client"):
        get_client()


def test_what_is_no_client_is_refused_before_anything_is_read_or_written(client, tmp_path):
    (closed := Client(client.cluster, set_as_default=False)).close()
    fit(out=tmp_path / "run", sweeps=10)
    before, missing, out = sorted(tmp_path.rglob("*")), tmp_path / "missing", tmp_path / "out"
    for target, cause in [
        (ThreadPoolExecutor(), "not <concurrent.futures"),
        (LocalCluster, "not <class"),
        (False, "not False"),
        (closed, "this Client is closed"),
    ]:
        for command in (
            partial(agdsl.fit, "wordseg/unigram", missing, out=out),
            partial(agdsl.fit, "wordseg/unigram", missing, out=out, method="stream"),
            partial(agdsl.resume, tmp_path / "run", sweeps=20),
            partial(agdsl.compare, "wordseg/unigram", missing, out=out),
        ):
            with pytest.raises(agdsl.OptionError, match=cause):
                command(client=target)
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("other", ["the scheduler", "the worker"])
def test_another_python_is_sent_no_code(other, client, tmp_path, monkeypatch):
    versions = client.get_versions()
    answer = (
        versions["scheduler"] if other == "the scheduler" else [*versions["workers"].values()][1]
    )
    answer["host"]["python"] = "3.99.1.final.0"
    monkeypatch.setattr(Client, "get_versions", lambda _: versions)
    for sending in ("run", "run_on_scheduler", "submit"):
        monkeypatch.delattr(Client, sending)
    with pytest.raises(agdsl.AgdslError, match=f"{other} .*runs Python 3.99, and this machine 3."):
        fit(scheduler=client.scheduler.address, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_worker_that_joins_with_another_python_says_so(client, monkeypatch):
    monkeypatch.setattr(cluster_module, "_check_pythons", lambda _: None)
    monkeypatch.setattr(cluster_module, "_PYTHON", "3.99")
    with pytest.raises(agdsl.AgdslError, match="a worker runs Python 3.*this machine 3.99"):
        fit(client=client)


def killing_a_busy_worker(client, workers, killed):
    def kill_a_busy_worker(done, total):
        busy = [address for address, tasks in client.processing().items() if tasks]
        if 0 < done < total and busy and not killed:
            killed.append(workers[busy[0]])
            os.kill(killed[0], signal.SIGKILL)

    return kill_a_busy_worker


def test_a_killed_worker_changes_no_byte(client, tmp_path):
    options, workers, killed = {"chains": 3}, client.run(os.getpid), []
    progress = Watcher(killing_a_busy_worker(client, workers, killed))
    for sweeps in (600, 6000, 60_000):  # A short run may end before it reports any progress.
        options |= {"sweeps": sweeps, "thin": sweeps // 20}
        remote = fit(**options, samples=tmp_path / "remote", client=client, progress=progress)
        if killed:
            break
    local = fit(**options, samples=tmp_path / "local")
    assert killed
    assert remote.analyses == local.analyses
    assert list(remote.trace["log_probability"]) == list(local.trace["log_probability"])
    assert (tmp_path / "remote").read_bytes() == (tmp_path / "local").read_bytes()


def test_a_stream_gives_the_local_result_though_a_worker_is_killed(client, monkeypatch):
    monkeypatch.setattr(plan, "BATCH_SYMBOLS", 2000)
    client.wait_for_workers(2)
    options, workers, killed = {"method": "stream", "sweeps": 200}, client.run(os.getpid), []
    progress = Watcher(killing_a_busy_worker(client, workers, killed))
    remote = fit(sentences(3000), **options, client=client, progress=progress)
    local = fit(sentences(3000), **options, jobs=1)
    assert killed and remote.trace == local.trace and remote.analyses == local.analyses


def test_a_scheduler_that_has_stopped(monkeypatch):
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=0, scheduler_kwargs={"dashboard": False}, **settings) as cluster:
        address = cluster.scheduler_address
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.2)
    with pytest.raises(agdsl.AgdslError, match="cannot reach a Dask scheduler"):
        fit(scheduler=address)
    with pytest.raises(agdsl.OptionError, match="this LocalCluster is closed"):
        fit(client=cluster)
