"""Chains and batches on a Dask cluster.

A chain advances in stints. A stint, like a batch, is a pure task, so Dask repeats it when a worker
dies, and only the client touches the run's files.
"""

import pickle
import sys
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from functools import lru_cache
from typing import Any

import agdsl
from agdsl.errors import AgdslError, OptionError
from agdsl.render.progress import Progress
from agdsl.threads import REFRESH_SECONDS
from agdsl.training.chains import ChainState, Job, RunningChain
from agdsl.training.run.checkpoints import ChainStore, next_interval

CONNECT_SECONDS = 10
_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
# A worker hangs on a task that it cannot unpickle, and bytecode can crash another Python. So a task
# is only bytes and this source, and a worker that joins after the checks gives an error.
_TASK = "__import__('importlib').import_module('agdsl.training.cluster').run_task(*arguments)"


def check_cluster(target: Any) -> None:
    """Refuse what `connected` would, before any work is done."""
    with connected(target):
        pass


@contextmanager
def connected(target: Any) -> Iterator[Any]:
    """A client that can run agdsl, from a client, a cluster or an address; None from None."""
    if target is None:
        yield None
        return
    with _client_of(target) as client:
        try:
            _check_pythons(client)
            _check_installed(client)
        except OSError as error:
            raise AgdslError(f"the cluster does not answer: {error}") from error
        yield client


def _client_of(target: Any) -> AbstractContextManager[Any]:
    """Leaving it closes only a client that was made here."""
    try:
        from distributed import Client, deploy
    except ImportError:
        raise OptionError("a cluster needs Dask: install agdsl with its [dask] extra") from None
    if not isinstance(target, str | Client | deploy.Cluster) or target == "":
        raise OptionError(
            "client must be a Client or a cluster of dask.distributed, or a scheduler's address,"
            f" not {target!r:.60}; for threads on this machine, give jobs"
        )
    if not isinstance(target, str):
        kind = type(target).__name__
        if target.asynchronous:
            raise OptionError(f"this {kind} is asynchronous; make one without asynchronous=True")
        if getattr(target.status, "name", target.status) in ("closing", "closed"):
            raise OptionError(f"this {kind} is closed; train inside its `with` block")
    if isinstance(target, Client):
        return nullcontext(target)
    try:
        return closing(Client(target, timeout=CONNECT_SECONDS, set_as_default=False))
    except (OSError, ValueError) as error:
        address = getattr(target, "scheduler_address", target)
        raise AgdslError(f"cannot reach a Dask scheduler at {address}: {error}") from error


class Cluster:
    """Runs agdsl's functions on the workers of a client from `connected`."""

    def __init__(self, client: Any, progress: Progress) -> None:
        if not client.nthreads():
            progress.note("Waiting for the cluster's first worker.")
        self._client = client

    def share(self, value: object) -> Any:
        """An argument of many tasks, which each worker gets once."""
        return self._submit(bytes, pickle.dumps(value))

    def start(self, function: Callable[..., Any], shared: Sequence[Any], *own: Any) -> Any:
        """Its arguments are those that were shared, and then its own."""
        arguments = [_PYTHON, agdsl.__version__, pickle.dumps((function, own)), *shared]
        return self._submit(eval, _TASK, {"arguments": arguments})

    def result(self, task: Any, name: str) -> Any:
        from concurrent.futures import CancelledError

        from distributed import KilledWorker

        try:
            return task.result()
        except ImportError as error:
            raise _lacking("a worker", f"cannot import agdsl ({error})") from None
        except (KilledWorker, CancelledError, OSError) as error:
            raise AgdslError(f"the cluster could not run {name}: {error}") from error

    def in_order(
        self,
        function: Callable[..., Any],
        shared: Sequence[Any],
        batches: Iterable[Any],
        waiting: Callable[[], None],
    ) -> Generator[Any, None, None]:
        """Start them all. Dask cancels a task when its future is dropped."""
        tasks = deque(self.start(function, shared, batch) for batch in batches)
        while tasks:
            while not tasks[0].done():
                time.sleep(REFRESH_SECONDS / 10)
                waiting()
            yield self.result(tasks.popleft(), "a batch")

    def _submit(self, function: Any, *arguments: Any) -> Any:
        with warnings.catch_warnings():
            # Data that is scattered, as Dask advises, would be lost with the worker that holds it.
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(function, *arguments, pure=False)


def run_on_cluster(job: Job, store: ChainStore, progress: Progress, client: Any) -> None:
    """Bring every chain in the store to the job's last sweep."""
    options, cluster = job.options, Cluster(client, progress)
    running: dict[int, Any] = {}

    def start_stint(number: int) -> None:
        if job.unfinished(state := store.states[number]):
            running[number] = cluster.start(run_stint, [shared], number, state)

    shared = cluster.share(job)
    with ExitStack() as stack:
        stack.callback(running.clear)  # Dask cancels a task when its future is dropped.
        recorders = [stack.enter_context(store.recording(n)) for n in range(options.chains)]
        for number in range(options.chains):
            start_stint(number)
        while running:
            time.sleep(REFRESH_SECONDS)
            for number in [number for number, task in running.items() if task.done()]:
                state, rows = cluster.result(running.pop(number), f"chain {number}")
                recorders[number].write_samples(rows)
                recorders[number].save(lambda: state)  # noqa: B023
                start_stint(number)
            progress.advance(sum(store.sweeps()), options.chains * options.sweeps)


def _check_pythons(client: Any) -> None:
    """Dask's own question sends no code."""
    versions = client.get_versions()
    for who, answer in _by_name(versions["scheduler"], versions["workers"]).items():
        python = ".".join(answer["host"]["python"].split(".")[:2])
        if python != _PYTHON:
            raise _other_python(who, python, _PYTHON)


def _check_installed(client: Any) -> None:
    def installed() -> str:
        try:
            import agdsl.training.cluster
        except ImportError as error:
            return f"cannot import agdsl ({error})"
        return f"has agdsl {agdsl.__version__}"

    found = _by_name(client.run_on_scheduler(installed), client.run(installed, on_error="ignore"))
    for who, answer in found.items():
        if answer != f"has agdsl {agdsl.__version__}":
            raise _lacking(who, answer)


def _by_name(scheduler: Any, workers: dict[str, Any]) -> dict[str, Any]:
    return {"the scheduler": scheduler} | {f"the worker at {a}": workers[a] for a in workers}


def _other_python(who: str, theirs: str, ours: str) -> AgdslError:
    return AgdslError(
        f"{who} runs Python {theirs}, and this machine {ours}; the Dask scheduler and every worker"
        f" need Python {ours}"
    )


def _lacking(who: str, answer: str) -> AgdslError:
    return AgdslError(
        f"{who} {answer}; the Dask scheduler and every worker need the agdsl that this machine has"
    )


_unpickled = lru_cache(maxsize=3)(pickle.loads)  # A job, and the models of two rounds.


def run_task(python: str, version: str, call: bytes, *shared: bytes) -> Any:
    if python != _PYTHON:
        raise _other_python("a worker", _PYTHON, python)
    if version != agdsl.__version__:
        raise _lacking("a worker", f"has agdsl {agdsl.__version__}, not {version}")
    function, own = pickle.loads(call)
    return function(*map(_unpickled, shared), *own)


def run_stint(job: Job, number: int, state: ChainState | None) -> tuple[ChainState, bytes]:
    started = time.monotonic()
    chain = RunningChain(job, number, state)
    end = started + next_interval(time.monotonic() - started if state and state.sweeps else 0.0)
    rows = [chain.sweep()]
    while not chain.finished and time.monotonic() < end:
        rows.append(chain.sweep())
    return chain.state(), b"".join(rows)
