"""Where the chains' states and samples go while a run lasts."""

import os
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO

from agdsl.errors import ModelError
from agdsl.store.archive import interpreting, read_archive, replacing, write_archive, writing
from agdsl.store.folder import RunFolder, samples_part
from agdsl.store.migration import migrate_chains
from agdsl.training.chains import ChainState
from agdsl.training.run.file import SavedRun, save_run

CHECKPOINT_SECONDS = 2.0
CHECKPOINT_SHARE = 0.025  # Of a chain's time, at most.


def next_interval(cost: float) -> float:
    """How long to sweep after a checkpoint that took `cost` seconds."""
    return max(CHECKPOINT_SECONDS, cost / CHECKPOINT_SHARE)


class ChainStore:
    """Each chain's latest state. Chains write their samples apart, so `jobs` changes no byte."""

    def __init__(self, run: SavedRun, folder: RunFolder | None, samples: Path | None) -> None:
        self.run, self.folder, self.samples = run, folder, samples
        self.states = list(run.states)
        self.parts = folder.checkpoints if folder else Path()  # Where chains write their samples.
        self.begun = False
        self.has_advanced = False  # A chain has saved sweeps that this command made.
        self.closed = False  # A thread that outlives its run must leave the folder alone.
        self._lock = threading.Lock()

    def sweeps(self) -> list[int]:
        return [state.sweeps if state else 0 for state in self.states]

    def begin(self) -> None:
        """Take the place of whatever the folder's checkpoints held, once."""
        with self._lock:
            if self.folder and not self.begun:
                self.folder.clear_checkpoints()
                self.save_start()

    def save_start(self) -> None:
        if self.folder:
            run = self.run._replace(states=self.states)
            self.folder.begin(lambda path: save_run(path, run, compress=False))
        self.begun = True

    def read_checkpoints(self, folder: RunFolder) -> None:
        setup = self.run.setup
        for number in range(len(self.states)):
            if path := folder.saved_checkpoint(number):
                _, arrays = read_archive(path, "checkpoint")
                with interpreting(path):
                    arrays = migrate_chains(arrays, setup.corpus.items.symbols)
                    families = len(setup.binarized.family_names)
                    self.states[number] = ChainState.from_arrays(arrays, families)

    @contextmanager
    def recording(self, number: int) -> Iterator["Recorder"]:
        with ExitStack() as files:
            yield Recorder(self, number, files)

    def join_samples(self, path: Path) -> None:
        with replacing(path) as whole:
            for number in range(len(self.states)):
                with samples_part(self.parts, number).open("rb") as part:
                    shutil.copyfileobj(part, whole)

    def check_samples(self, path: Path) -> None:
        written = sum(state.sample_bytes for state in self.states if state)
        if not path.is_file() or path.stat().st_size != written:
            raise ModelError(f"{path} is no longer the samples file that this run wrote")

    def split_samples(self, path: Path) -> None:
        """Undo `join_samples`, so that a finished run can go on."""
        with path.open("rb") as whole:
            for number, state in enumerate(self.states):
                length = state.sample_bytes if state else 0
                with replacing(samples_part(self.parts, number)) as file:
                    while length:
                        length -= file.write(whole.read(min(length, 2**20)))


class Recorder:
    """One chain's end of the store. It touches no file until the chain has made a sweep."""

    def __init__(self, store: ChainStore, number: int, files: ExitStack) -> None:
        self._store, self._number, self._files = store, number, files
        self._due = time.monotonic() + CHECKPOINT_SECONDS / 2

    @cached_property
    def _samples(self) -> IO[bytes]:
        self._store.begin()
        path, state = (
            samples_part(self._store.parts, self._number),
            self._store.states[self._number],
        )
        self._files.enter_context(writing(path))
        samples, length = (
            self._files.enter_context(path.open("ab")),
            state.sample_bytes if state else 0,
        )
        if samples.tell() < length:
            raise ModelError(f"{path} has lost samples that its checkpoint counts")
        samples.truncate(length)  # What came after the checkpoint is sampled again.
        return samples

    def write_samples(self, rows: bytes) -> None:
        if rows and not self._store.closed:
            self._samples.write(rows)

    def checkpoint_due(self) -> bool:
        return self._store.folder is not None and time.monotonic() >= self._due

    def save(self, take_state: Callable[[], ChainState]) -> None:
        started, store = time.monotonic(), self._store
        state = take_state()
        if store.closed:
            return
        store.begin()
        if store.samples:  # A checkpoint may count only samples that are on the disk.
            self._samples.flush()
            os.fsync(self._samples.fileno())
        if store.folder:
            write_archive(
                store.folder.checkpoint(self._number), "checkpoint", {}, state.to_arrays()
            )
        store.states[self._number], store.has_advanced = state, True
        self._due = time.monotonic() + next_interval(time.monotonic() - started)
