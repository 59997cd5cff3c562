"""Chains and batches on this machine's cores. Kernels release the GIL, so they are threads."""

import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, wait
from queue import SimpleQueue
from typing import TypeVar

from agdsl.engine.moves.passes import Poll, carry_on
from agdsl.options import usable_cores
from agdsl.render.progress import Progress
from agdsl.training.chains import Job, RunningChain
from agdsl.training.run.checkpoints import ChainStore

REFRESH_SECONDS = 0.1
# After an interruption, a sweep has this long to end and be saved, and the threads to stop.
LAST_SWEEP_SECONDS, STOP_SECONDS = 0.25, 0.6

Task = TypeVar("Task")
Result = TypeVar("Result")


class _Abandoned(Exception):
    pass


def interruptibly(work: Callable[[Poll], Result]) -> Result:
    """Wait for work on another thread, since Ctrl-C cannot reach one inside Numba's compiler."""
    (result,) = in_order(lambda task, poll: task(poll), [work], jobs=1)
    return result


def in_order(
    work: Callable[[Task, Poll], Result], tasks: Iterable[Task], jobs: int, waiting: Poll = carry_on
) -> Generator[Result, None, None]:
    """Each task's result. Only a few tasks are taken ahead, and closing it abandons those."""
    queue: SimpleQueue[tuple[Task, Future[Result]] | None] = SimpleQueue()
    left = threading.Event()

    def poll() -> None:
        if left.is_set():
            raise _Abandoned

    def run() -> None:
        for task, future in iter(queue.get, None):
            try:
                poll()
                future.set_result(work(task, poll))
            except BaseException as failure:
                future.set_exception(failure)

    def start(task: Task) -> Future[Result]:
        queue.put((task, future := Future[Result]()))
        return future

    try:
        for _ in range(jobs):
            threading.Thread(target=run, daemon=True).start()
        for future in ahead(map(start, tasks), 2 * jobs):
            while not wait([future], REFRESH_SECONDS).done:
                waiting()
            yield future.result()
    finally:
        left.set()
        for _ in range(jobs):
            queue.put(None)


def ahead(values: Iterable[Task], count: int) -> Iterator[Task]:
    """The same values, each once `count` more have been taken."""
    taken: deque[Task] = deque()
    for value in values:
        taken.append(value)
        if len(taken) > count:
            yield taken.popleft()
    while taken:
        yield taken.popleft()


def run_on_threads(job: Job, store: ChainStore, progress: Progress) -> None:
    """Bring every chain in the store to the job's last sweep, `jobs` of them at a time."""
    options = job.options
    sweeps = store.sweeps()
    waiting = deque(number for number, state in enumerate(store.states) if job.unfinished(state))
    failures: list[BaseException] = []
    stop_times: list[float] = []
    idle = threading.Semaphore(0)

    def poll() -> None:
        if stop_times and time.monotonic() > stop_times[0] + LAST_SWEEP_SECONDS:
            raise _Abandoned

    def run_chain(number: int) -> None:
        with store.recording(number) as recorder:
            chain = RunningChain(job, number, store.states[number], poll)
            while not chain.finished and not stop_times:
                recorder.write_samples(chain.sweep())
                sweeps[number] = options.sweeps if chain.finished else chain.sweeps
                if chain.finished or stop_times or recorder.checkpoint_due():
                    recorder.save(chain.state)

    def work() -> None:
        try:
            while not stop_times:
                try:
                    number = waiting.popleft()
                except IndexError:
                    return
                run_chain(number)
        except _Abandoned:
            pass
        except BaseException as failure:
            failures.append(failure)
        finally:
            idle.release()

    # Daemons, because a thread that is inside Numba's compiler cannot be told to stop.
    busy = min(options.jobs or usable_cores(), len(waiting))
    threads = [threading.Thread(target=work, daemon=True) for _ in range(busy)]
    try:
        for thread in threads:
            thread.start()
        while busy and not failures:
            busy -= idle.acquire(timeout=REFRESH_SECONDS)
            progress.advance(sum(sweeps), options.chains * options.sweeps)
    finally:
        stop_times.append(time.monotonic())
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join(max(0.0, stop_times[0] + STOP_SECONDS - time.monotonic()))
    if failures:
        raise failures[0]
