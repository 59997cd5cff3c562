"""Chains on a Dask cluster.

A chain advances in stints. Each is a pure task from one state to the next, so Dask repeats it
when a worker dies, and only the client touches the run's files.
"""

import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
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


def run_on_cluster(job: Job, store: ChainStore, progress: Progress, client: Any) -> None:
    """Bring every chain in the store to the job's last sweep."""
    from concurrent.futures import CancelledError

    from distributed import KilledWorker

    options = job.options
    running: dict[int, Any] = {}

    def submit(function: Any, *arguments: Any) -> Any:
        with warnings.catch_warnings():
            # Data that is scattered, as Dask advises, would be lost with the worker that holds it.
            warnings.filterwarnings("ignore", "Sending large graph")
            return client.submit(function, *arguments, pure=False)

    def start_stint(number: int) -> None:
        if job.unfinished(store.states[number]):
            running[number] = submit(_stint, shared, _Parcel((number, store.states[number])))

    checked: set[str] = set()
    _check_installed(client, checked)
    if not checked:
        progress.note("Waiting for the cluster's first worker.")
    shared = submit(_shared, _Parcel(job))
    with ExitStack() as stack:
        stack.callback(running.clear)  # Dask cancels a task when its future is dropped.
        recorders = [stack.enter_context(store.recording(n)) for n in range(options.chains)]
        for number in range(options.chains):
            start_stint(number)
        while running:
            time.sleep(REFRESH_SECONDS)
            _check_installed(client, checked)
            for number in [number for number, stint in running.items() if stint.done()]:
                try:
                    state, rows = running.pop(number).result()
                except (KilledWorker, CancelledError, ImportError, OSError) as error:
                    raise AgdslError(
                        f"the cluster could not run chain {number}: {error}"
                    ) from error
                recorders[number].write_samples(rows)
                recorders[number].save(lambda: state)  # noqa: B023
                start_stint(number)
            progress.advance(sum(store.sweeps()), options.chains * options.sweeps)


class _Parcel:
    """Dask looks inside tuples and dataclasses for tasks, and rebuilds them. It leaves this."""

    def __init__(self, contents: Any) -> None:
        self.contents = contents


def _check_installed(client: Any, checked: set[str]) -> None:
    """Without agdsl, the scheduler cannot read a task, and a worker waits for ever.

    Workers may join at any time; `checked` holds those that have been asked.
    """

    def installed() -> str:  # Local, so that it is sent as code and not by its name in agdsl.
        try:
            import agdsl.training.cluster
        except ImportError as error:
            return f"cannot import agdsl ({error})"
        return f"has agdsl {agdsl.__version__}"

    try:
        found = {} if checked else {"the scheduler": client.run_on_scheduler(installed)}
        if workers := sorted(set(client.nthreads()) - checked):
            answers = client.run(installed, workers=workers, on_error="ignore")
            found |= {f"the worker at {address}": answers[address] for address in answers}
            checked.update(workers)
    except OSError as error:
        raise AgdslError(f"the cluster does not answer: {error}") from error
    for who, answer in found.items():
        if answer != f"has agdsl {agdsl.__version__}":
            raise AgdslError(
                f"{who} {answer}; install agdsl {agdsl.__version__} for the Dask scheduler and"
                " every worker"
            )


def _shared(job: _Parcel) -> _Parcel:
    return job


def _stint(job: _Parcel, start: _Parcel) -> tuple[ChainState, bytes]:
    number, state = start.contents
    started = time.monotonic()
    chain = RunningChain(job.contents, number, state)
    end = started + next_interval(time.monotonic() - started if state and state.sweeps else 0.0)
    rows = [chain.sweep()]
    while not chain.finished and time.monotonic() < end:
        rows.append(chain.sweep())
    return chain.state(), b"".join(rows)
