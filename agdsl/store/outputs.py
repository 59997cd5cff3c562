"""Checks on the files that a command is about to write."""

import os
from collections.abc import Iterable
from pathlib import Path

from agdsl.errors import ModelError, OptionError
from agdsl.store.archive import nameless_file, writing
from agdsl.store.folder import RunFolder

_SAMPLE_OPENING = b'{"chain": '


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
    if folder and (
        _caseless(path) in map(_caseless, [folder.path, *folder.files])
        or _caseless(path).is_relative_to(_caseless(folder.checkpoints))
    ):
        raise OptionError(f"--samples names {path}, which --out writes too")
    if path.is_dir():
        raise ModelError(f"{path} is a folder, but --samples names a file")
    with writing(path):
        if path.is_file() and not force:
            with path.open("rb") as file:
                if file.read(len(_SAMPLE_OPENING)) not in (b"", _SAMPLE_OPENING):
                    raise ModelError(f"{path} is not a samples file; replace it with --force")
        if path.is_file() or not path.exists():
            nameless_file(path.resolve().parent).close()


def _caseless(path: Path) -> Path:
    """On macOS and Windows, Model.npz is model.npz."""
    return Path(str(path.resolve()).casefold())
