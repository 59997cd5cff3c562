"""A run's chains on this machine's threads."""

import threading
import time
from collections import deque

from agdsl.options import usable_cores
from agdsl.render.progress import Progress
from agdsl.threads import REFRESH_SECONDS, Abandoned
from agdsl.training.chains import Job, RunningChain
from agdsl.training.run.checkpoints import ChainStore

# After an interruption, a sweep has this long to end and be saved, and the threads to stop.
LAST_SWEEP_SECONDS, STOP_SECONDS = 0.25, 0.6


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
            raise Abandoned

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
        except Abandoned:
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
