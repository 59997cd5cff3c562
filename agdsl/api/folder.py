"""A run's `--out` folder, and the other files that a run may write."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from agdsl.api.run import Model
from agdsl.errors import ModelError, OptionError
from agdsl.store.archive import PARTIAL, replacing, writing
from agdsl.training.run_file import SavedRun, save_run

MODEL, REPORT = "model.npz", "report.html"
# The text of each other result, in blocks; None if the model has no such result.
RESULTS: dict[str, Callable[[Model], Iterable[str] | None]] = {
    "analyses.jsonl": lambda model: model.text("jsonl"),
    "lexicon.tsv": lambda model: model.lexicon().text("\t"),
    "rules.tsv": lambda model: model.rules.text("\t"),
    "trace.csv": lambda model: model.trace.text(","),
    "topics.tsv": lambda model: model.topics.table().text("\t") if model.topic_family else None,
    "documents.tsv": lambda model: model.documents.text("\t") if model.topic_family else None,
    REPORT: lambda model: [model.report_html()],
}
_SAMPLE_OPENING = b'{"chain": '


class RunFolder:
    """A run is unfinished for as long as `start` exists; each chain's checkpoint lies beside it."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.model = self.path / MODEL
        self.checkpoints = self.path / "checkpoints"
        self.start = self.checkpoints / "start.npz"
        self.files = [self.start, self.model, *(self.path / name for name in RESULTS)]

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system drops the lock with its process, so a killed run leaves none behind."""
        from filelock import FileLock, Timeout

        lock = FileLock(self.path / ".lock", timeout=0)
        with writing(self.path):
            if self.path.exists() and not self.path.is_dir():
                raise ModelError(f"{self.path} is a file, but --out names a folder")
            self.path.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire()
            except Timeout:
                raise ModelError(f"{self.path} is in use by another run") from None
        try:
            yield
        finally:
            lock.release()

    def check_vacant(self) -> None:
        if self.start.exists():
            raise ModelError(
                f"{self.path} holds an unfinished run; go on with `agc resume {self.path}`,"
                " or replace it with --force"
            )
        for file in filter(Path.exists, self.files):
            raise ModelError(
                f"{self.path} holds a run ({file.name}); name another folder, or replace it with"
                " --force"
            )

    def begin(self, run: SavedRun) -> None:
        with writing(self.checkpoints):
            self.checkpoints.mkdir(exist_ok=True)
        save_run(self.start, run, compress=False)

    def finish(self, model: Model) -> None:
        model.save(self.model)
        for name, text_of in RESULTS.items():
            if (blocks := text_of(model)) is None:
                (self.path / name).unlink(missing_ok=True)
                continue
            with replacing(self.path / name) as file:
                file.writelines(block.encode() for block in blocks)
        self.clear_checkpoints()

    def clear_checkpoints(self) -> None:
        """`start` goes first: without it, what a crash leaves here means nothing."""
        with writing(self.checkpoints):
            self.start.unlink(missing_ok=True)
            for pattern in ("chain-*.npz", "chain-*.jsonl", f".*{PARTIAL}", f"../.*{PARTIAL}"):
                for file in self.checkpoints.glob(pattern):
                    file.unlink()
        with suppress(OSError):  # It may hold files that are not ours.
            self.checkpoints.rmdir()

    def anchored(self, path: str | None) -> str | None:
        """A path that means the same from any working folder, and moves with a run it lies in."""
        if path is None or path == "-":
            return None
        full, home = Path(os.path.abspath(path)), os.path.abspath(self.path)
        return str(full.relative_to(home) if full.is_relative_to(home) else full)


def check_not_inputs(outputs: Iterable[Path], inputs: Iterable[object]) -> None:
    read = [Path(path) for path in inputs if isinstance(path, str | os.PathLike)]
    read = list(filter(os.path.isfile, read))
    for output in filter(os.path.isfile, outputs):
        if any(map(output.samefile, read)):
            raise ModelError(f"{output} is an input of this run, and would be overwritten")


def check_samples_file(path: Path, folder: RunFolder | None, force: bool) -> None:
    """It must be writable, and replace nothing but earlier samples."""
    if str(path) == "-":
        raise OptionError("--samples needs a file, since the analyses go to standard output")
    if folder and path.resolve() in map(Path.resolve, [folder.path, *folder.files]):
        raise OptionError(f"--samples names {path}, which --out writes too")
    if path.is_dir():
        raise ModelError(f"{path} is a folder, but --samples names a file")
    with writing(path):
        if path.is_file() and not force:
            with path.open("rb") as file:
                if file.read(len(_SAMPLE_OPENING)) not in (b"", _SAMPLE_OPENING):
                    raise ModelError(f"{path} is not a samples file; replace it with --force")
        if path.is_file() or not path.exists():
            tempfile.TemporaryFile(dir=path.resolve().parent).close()
