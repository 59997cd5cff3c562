"""A run's `--out` folder: the names of its files, its lock, and which files are the run's own."""

import errno
import os
import re
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from agdsl.errors import ModelError
from agdsl.shell import quoted
from agdsl.store.archive import PARTIAL, copy_access, move, replacing, write_archive, writing

MODEL, TRAINING_DATA, REPORT, SAMPLES = (
    "model.npz",
    "training-data.npz",
    "report.html",
    "samples.jsonl",
)
STREAM_COUNTS, STREAM_ROWS = "training-data-counts.npz", "training-data-rows.jsonl"
RESULTS = ("analyses.jsonl", "lexicon.tsv", "rules.tsv", "trace.csv", REPORT)
# Only a topic model has these, so a run deletes those that it does not write, if they open so.
TOPIC_TABLES = {"topics.tsv": b"topic\tkind\trank\tterm\t", "documents.tsv": b"document\ttopic\t"}
_OF_A_STREAM = (STREAM_COUNTS, STREAM_ROWS)
_CHECKPOINT = re.compile(
    r"start\.npz|training-data\.npz|(training-data-)?chain-\d+\.npz|chain-\d+\.jsonl"
    rf"|{re.escape(STREAM_COUNTS)}|{re.escape(STREAM_ROWS)}"
)
_STAGES = ("agdsl-results.partial", "agdsl-results")
_NAMED = "named"  # Among new results, the folder of those whose names the user chose.
_GONE = ".gone"  # Among new results, marks an old one that has no successor.
_PARTIAL = re.compile(rf"\.(.+)\.[0-9a-f]{{8}}{re.escape(PARTIAL)}")
_NO_FLOCK = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP)


def samples_part(folder: Path, chain: int) -> Path:
    return folder / f"chain-{chain}.jsonl"


class RunFolder:
    """It holds a finished run, an unfinished one, or both: one that is to replace the other.

    The unfinished one is all in `checkpoints`, and is there for as long as `start` is. Its results
    are written there too, and it is finished at the moment that their folder is renamed.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.model, self.training_data = self.path / MODEL, self.path / TRAINING_DATA
        self.checkpoints = self.path / "checkpoints"
        self.start = self.checkpoints / "start.npz"
        self._writing, self._written = (self.checkpoints / name for name in _STAGES)
        results = [self.path / name for name in (*RESULTS, *TOPIC_TABLES, *_OF_A_STREAM)]
        self.files = [self.start, self.model, self.training_data, *results]

    @classmethod
    def opened(cls, path: str | os.PathLike[str]) -> "RunFolder":
        """With its results in their places, if a run was killed while it moved them there."""
        folder = cls(path)
        if folder._written.is_dir():
            with folder.locked():
                pass
        return folder

    @property
    def unfinished(self) -> bool:
        return self.start.exists()

    @property
    def is_streamed(self) -> bool:
        return ((self.checkpoints if self.unfinished else self.path) / STREAM_COUNTS).exists()

    def saved_run(self) -> Path:
        """The file to resume from. Format 1 kept the run in `start`, and then in the model."""
        if self.unfinished:
            return self._first(self.checkpoints / TRAINING_DATA) or self.own(self.start)
        if found := self._first(self.training_data, self.model):
            return found
        raise ModelError(f"{self.path} holds no run; name the folder that was given to --out")

    def finished_run(self) -> Path:
        if self.unfinished and not self._first(self.model):
            raise ModelError(f"the run in {self.path} is unfinished; go on with {self._resume}")
        return self._first(self.training_data) or self.own(self.model)

    def shipped_model(self) -> bytes:
        """The finished run's model file, if it has one of its own. In format 1 it has none."""
        if not (self._first(self.training_data) and self._first(self.model)):
            return b""
        try:
            return self.model.read_bytes()
        except OSError as error:
            raise ModelError(f"cannot read {self.model}: {error.strerror}") from error

    def on_unfinished(self) -> str:
        """What to do with a run that has yet to replace the finished one."""
        return (
            f"a later run in {self.path} is unfinished; go on with {self._resume}, or drop it by"
            f" deleting {self.checkpoints}"
        )

    def checkpoint(self, chain: int) -> Path:
        return self.checkpoints / f"training-data-chain-{chain}.npz"

    def saved_checkpoint(self, chain: int) -> Path | None:
        return self._first(self.checkpoint(chain), self.checkpoints / f"chain-{chain}.npz")

    def anchored(self, path: str | None) -> str | None:
        """A path that means the same from any working folder, and moves with a run it lies in."""
        if path is None or path == "-":
            return None
        full, home = Path(os.path.abspath(path)), os.path.abspath(self.path)
        return str(full.relative_to(home) if full.is_relative_to(home) else full)

    def inside(self, anchored: str | None) -> Path | None:
        """Where a stored path leads, unless that is out of the folder."""
        if anchored is None:
            return None
        path = self.path / anchored
        within = Path(os.path.realpath(path)).is_relative_to(os.path.realpath(self.path))
        return path if within else None

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system drops the lock with its process. Without flock, the lock is a file."""
        from filelock import BaseFileLock, FileLock, SoftFileLock, Timeout

        path = self.path / ".lock"
        with writing(self.path):
            if self.path.exists() and not self.path.is_dir():
                raise ModelError(f"{self.path} is a file, but --out names a folder")
            self.path.mkdir(parents=True, exist_ok=True)
            for file in (path, *self.files, *self._checkpoint_files()):
                self.own(file)
            lock: BaseFileLock = FileLock(path, timeout=0)
            try:
                try:
                    lock.acquire()
                except (NotImplementedError, OSError) as error:
                    if isinstance(error, OSError) and error.errno not in _NO_FLOCK:
                        raise
                    path = self.path / ".lock-without-flock"
                    lock = SoftFileLock(self.own(path), timeout=0)
                    lock.acquire()
            except Timeout:
                raise ModelError(
                    f"{self.path} is in use by another run; if that run has died, on this machine"
                    f" or another, delete its lock, {path}"
                ) from None
        try:
            self._place_results()
            yield
        finally:
            lock.release()

    def check_vacant(self, force: bool) -> None:
        if force:
            return
        if self.unfinished:
            raise ModelError(
                f"{self.path} holds an unfinished run; go on with {self._resume},"
                " or replace it with --force"
            )
        for file in filter(os.path.lexists, self.files):
            raise ModelError(
                f"{self.path} holds a run ({file.name}); name another folder, or replace it with"
                " --force"
            )

    def make_checkpoints(self) -> None:
        """They are closed to whoever may not read the finished run."""
        mode = self._mode() or 0o666
        with writing(self.checkpoints):
            self.checkpoints.mkdir(0o700 | mode | (mode & 0o044) >> 2, exist_ok=True)

    def begin(self, save_run: Callable[[Path], None]) -> None:
        self.make_checkpoints()
        save_run(self.checkpoints / TRAINING_DATA)
        write_archive(self.start, "start", {}, {})

    def finish(
        self,
        save_run: Callable[[Path], None],
        save_model: Callable[[Path], None],
        results: Iterable[tuple[str, Iterable[str]]],
        samples: Path | None = None,
        save_samples: Callable[[Path], None] = lambda path: None,
    ) -> None:
        """All the new files take the places of the old, or none does.

        Samples that lie outside the folder are written once nothing else can fail.
        """
        stage = self._writing
        try:
            with writing(stage):
                shutil.rmtree(stage, ignore_errors=True)
                stage.mkdir()
                save_run(stage / TRAINING_DATA)
                save_model(stage / MODEL)
                for name, blocks in results:
                    with replacing(stage / name) as file:
                        file.writelines(block.encode() for block in blocks)
                self._succeed_old_files()
                if samples:
                    save_samples(self._staged(samples))
                move(stage, self._written)
        finally:
            shutil.rmtree(stage, ignore_errors=True)
        self._place_results()

    def _staged(self, file: Path) -> Path:
        full, home = file.resolve(), self.path.resolve()
        if not full.is_relative_to(home) or (full.exists() and not full.is_file()):
            return file
        new = self._writing / _NAMED / full.relative_to(home)
        new.parent.mkdir(parents=True)
        if full.exists():
            new.touch()
            copy_access(full, new)
        return new

    def _succeed_old_files(self) -> None:
        """A new file is as private as the old one. One with no successor would pass for new."""
        old_data = self._first(self.training_data, self.model)
        for old in self.files[1:]:
            new = self._writing / old.name
            if new.exists() and old.exists():
                copy_access(old, new)
            elif new.exists() and old_data and old.name in (TRAINING_DATA, *_OF_A_STREAM):
                copy_access(old_data, new)
            elif old.exists() and _is_a_result(old):
                new.with_name(old.name + _GONE).touch()

    def _place_results(self) -> None:
        """It can be cut short at any step, and done again."""
        if not self._written.is_dir():
            return
        with writing(self.path):
            for old in self.files[1:]:
                new = self.own(self._written / old.name)
                if new.exists():
                    move(new, old)
                elif (mark := new.with_name(old.name + _GONE)).exists():
                    old.unlink(missing_ok=True)
                    mark.unlink()
            named = self._written / _NAMED
            for new in filter(Path.is_file, named.rglob("*")):
                if place := self.inside(str(new.relative_to(named))):
                    move(self.own(new), place)
        self.clear_checkpoints()

    def clear_checkpoints(self) -> None:
        """`start` goes first: without it, what a crash leaves here means nothing."""
        results = {file.name for file in self.files}
        with writing(self.checkpoints):
            self.start.unlink(missing_ok=True)
            partial = [f for f in self.path.glob(f".*{PARTIAL}") if _completed(f.name) in results]
            for file in (*self._checkpoint_files(), *partial):
                file.unlink()
            for stage in filter(Path.is_dir, (self._writing, self._written)):
                shutil.rmtree(stage)
        with suppress(OSError):  # It may hold files that are not ours.
            self.checkpoints.rmdir()

    @property
    def _resume(self) -> str:
        return f"`agc resume {quoted(self.path)}`"

    def _checkpoint_files(self) -> list[Path]:
        files = self.checkpoints.glob("*")
        return [file for file in files if _CHECKPOINT.fullmatch(_completed(file.name))]

    def _mode(self) -> int | None:
        saved = self._first(self.training_data, self.model)
        return stat.S_IMODE(saved.stat().st_mode) if saved else None

    def _first(self, *files: Path) -> Path | None:
        return next(map(self.own, filter(os.path.lexists, files)), None)

    def own(self, file: Path) -> Path:
        """One of the run's files, which must not lead anywhere else."""
        for path in {file, file.parent} - {self.path}:
            if path.is_symlink():
                raise ModelError(
                    f"{path} is a symbolic link, and a run follows none in its folder; put a copy"
                    " in its place"
                )
        if file.exists() and not file.is_file():
            raise ModelError(f"{file} is not a plain file")
        return file


def _is_a_result(file: Path) -> bool:
    opening = TOPIC_TABLES.get(file.name, b"")
    with file.open("rb") as content:
        return content.read(len(opening)) == opening


def _completed(name: str) -> str:
    """The name that a file will have, if `replacing` is still writing it."""
    return match[1] if (match := _PARTIAL.fullmatch(name)) else name
