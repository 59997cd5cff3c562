"""Chains and batches on a Dask cluster.

A chain advances in stints. A stint, like a batch, is a pure task, so Dask repeats it when a worker
dies, and only the client touches the run's files.
"""

import pickle
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import Any

import agdsl
from agdsl.errors import AgdslError, OptionError
from agdsl.render.progress import Progress
from agdsl.training.chains import ChainState, Job, RunningChain
from agdsl.training.checkpoints import ChainStore, next_interval
from agdsl.training.threads import REFRESH_SECONDS

CONNECT_SECONDS = 10


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """A client of the scheduler at this address."""
    try:
        from distributed import Client
    except ImportError:
        raise OptionError("--scheduler needs Dask: install agdsl with its [dask] extra") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise AgdslError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        yield client


class Cluster:
    """Runs agdsl's functions on a client's workers."""

    def __init__(self, client: Any, progress: Progress) -> None:
        _check_installed(client)
        if not client.nthreads():
            progress.note("Waiting for the cluster's first worker.")
        self._client = client

    def share(self, value: object) -> Any:
        """An argument of many tasks, which each worker gets once."""
        return self._submit(bytes, pickle.dumps(value))

    def start(self, function: Callable[..., Any], shared: Sequence[Any], *own: Any) -> Any:
        """Its arguments are those that were shared, and then its own."""

        # A worker hangs on a task that it cannot unpickle. So a task is only bytes and this local
        # function, which is sent as code, and a worker that joins without agdsl gives an error.
        def task(*arguments: Any) -> Any:
            from agdsl.training.cluster import run_task

            return run_task(*arguments)

        return self._submit(task, agdsl.__version__, pickle.dumps((function, own)), *shared)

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


def _check_installed(client: Any) -> None:
    def installed() -> str:
        try:
            import agdsl.training.cluster
        except ImportError as error:
            return f"cannot import agdsl ({error})"
        return f"has agdsl {agdsl.__version__}"

    try:
        found = {"the scheduler": client.run_on_scheduler(installed)}
        answers = client.run(installed, on_error="ignore")
    except OSError as error:
        raise AgdslError(f"the cluster does not answer: {error}") from error
    found |= {f"the worker at {address}": answers[address] for address in answers}
    for who, answer in found.items():
        if answer != f"has agdsl {agdsl.__version__}":
            raise _lacking(who, answer)


def _lacking(who: str, answer: str) -> AgdslError:
    return AgdslError(
        f"{who} {answer}; the Dask scheduler and every worker need the agdsl that this machine has"
    )


_unpickled = lru_cache(maxsize=3)(pickle.loads)  # A job, and the models of two rounds.


def run_task(version: str, call: bytes, *shared: bytes) -> Any:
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
