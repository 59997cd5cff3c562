"""Work on this machine's cores, which Ctrl-C can stop. Kernels release the GIL."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, wait
from queue import SimpleQueue
from typing import TypeVar

REFRESH_SECONDS = 0.1

Poll = Callable[[], None]  # Long work calls it often, and stops if it raises.
Task = TypeVar("Task")
Result = TypeVar("Result")


class Abandoned(Exception):
    """Nobody waits for this work any more."""


def carry_on() -> None:
    """The poll of work that nothing interrupts."""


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
            raise Abandoned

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
