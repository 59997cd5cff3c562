"""Where the chains' states and samples go while a run lasts."""

import os
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from agdsl.errors import ModelError
from agdsl.options import Options
from agdsl.store.archive import interpreting, read_archive, replacing, write_archive, writing
from agdsl.training.chains import ChainState

CHECKPOINT_SECONDS = 2.0
CHECKPOINT_SHARE = 0.025  # Of a chain's time, at most.


def next_interval(cost: float) -> float:
    """How long to sweep after a checkpoint that took `cost` seconds."""
    return max(CHECKPOINT_SECONDS, cost / CHECKPOINT_SHARE)


class ChainStore:
    """Each chain's latest state. Chains write their samples apart, so `jobs` changes no byte."""

    def __init__(
        self,
        states: Sequence[ChainState | None],
        checkpoints: Path | None = None,
        samples: Path | None = None,
    ) -> None:
        """`checkpoints` and `samples` are folders."""
        self.states = list(states)
        self.checkpoints, self.samples = checkpoints, samples
        self.closed = False  # A thread that outlives its run must leave the folder alone.

    def sweeps(self) -> list[int]:
        return [state.sweeps if state else 0 for state in self.states]

    def finished(self, number: int, options: Options) -> bool:
        state = self.states[number]
        return state is not None and state.finished(options)

    def checkpoint_path(self, number: int) -> Path | None:
        return self.checkpoints and self.checkpoints / f"chain-{number}.npz"

    def samples_path(self, number: int) -> Path | None:
        return self.samples and self.samples / f"chain-{number}.jsonl"

    def read_checkpoints(self, families: int) -> None:
        for number in range(len(self.states)):
            if (path := self.checkpoint_path(number)) and path.exists():
                _, arrays = read_archive(path, "checkpoint")
                with interpreting(path):
                    self.states[number] = ChainState.from_arrays(arrays, families)

    @contextmanager
    def recording(self, number: int) -> Iterator["Recorder"]:
        path, state = self.samples_path(number), self.states[number]
        if path is None:
            yield Recorder(self, number, None)
            return
        length = state.sample_bytes if state else 0
        with writing(path), path.open("ab") as samples:
            if samples.tell() < length:
                raise ModelError(f"{path} has lost samples that its checkpoint counts")
            samples.truncate(length)  # What came after the checkpoint is sampled again.
            yield Recorder(self, number, samples)

    def join_samples(self, path: Path) -> None:
        with replacing(path) as whole:
            for part in filter(None, map(self.samples_path, range(len(self.states)))):
                with part.open("rb") as file:
                    shutil.copyfileobj(file, whole)

    def split_samples(self, path: Path) -> None:
        """Undo `join_samples`, so that a finished run can go on."""
        lengths = [state.sample_bytes if state else 0 for state in self.states]
        if not path.is_file() or path.stat().st_size != sum(lengths):
            raise ModelError(f"{path} is no longer the samples file that this run wrote")
        with path.open("rb") as whole:
            for number, length in enumerate(lengths):
                if part := self.samples_path(number):
                    part.parent.mkdir(exist_ok=True)
                    with replacing(part) as file:
                        while length:
                            length -= file.write(whole.read(min(length, 2**20)))


class Recorder:
    """One chain's end of the store."""

    def __init__(self, store: ChainStore, number: int, samples: IO[bytes] | None) -> None:
        self._store, self._number, self._samples = store, number, samples
        self._path = store.checkpoint_path(number)
        self._due = time.monotonic() + CHECKPOINT_SECONDS / 2

    def write_samples(self, rows: bytes) -> None:
        if rows and self._samples and not self._store.closed:
            self._samples.write(rows)

    def checkpoint_due(self) -> bool:
        return self._path is not None and time.monotonic() >= self._due

    def save(self, take_state: Callable[[], ChainState]) -> None:
        started = time.monotonic()
        state = take_state()
        if self._store.closed:
            return
        if self._path:
            if self._samples:  # A checkpoint may count only samples that are on the disk.
                self._samples.flush()
                os.fsync(self._samples.fileno())
            write_archive(self._path, "checkpoint", {}, state.to_arrays())
        self._store.states[self._number] = state
        self._due = time.monotonic() + next_interval(time.monotonic() - started)
