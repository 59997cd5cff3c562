"""Files that are written whole or not at all, and the `.npz` layout of models and checkpoints."""

import hashlib
import json
import os
import secrets
import shutil
import sys
import tempfile
import time
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from agdsl import __version__
from agdsl.errors import ModelError
from agdsl.store.migration import kind_of, migrate

FORMAT_VERSION = 3
PARTIAL = ".partial"
_PAUSES = (0.01, 0.03, 0.1, 0.3, 1.0)  # Seconds.

Arrays = dict[str, NDArray[Any]]


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Open a file that takes the place of `path` only once it is complete and on the disk.

    It has the mode and the group of the file that it replaces.
    """
    if path.exists() and not path.is_file():  # A pipe or a device must not be renamed over.
        with writing(path), path.open("wb") as file:
            yield file
        return
    target = path.resolve()
    partial = target.with_name(f".{target.name}.{secrets.token_hex(4)}{PARTIAL}")
    with writing(path):
        try:
            with partial.open("xb") as file:
                copy_access(target, partial)
                yield file
                file.flush()
                os.fsync(file.fileno())
            move(partial, target)
        finally:
            partial.unlink(missing_ok=True)


def copy_access(old: Path, new: Path) -> None:
    """Give a new file the mode and the group of an old one."""
    if os.name == "nt":  # Its only mode is read-only, which would keep the file from being removed.
        return
    with suppress(OSError):  # There is none, or no modes on this disk.
        shutil.copymode(old, new)
        if hasattr(os, "chown"):
            os.chown(new, -1, old.stat().st_gid)


def move(source: Path, target: Path) -> None:
    """Windows refuses while either is open, as a new file is for a moment in a virus scanner."""
    for seconds in _PAUSES:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(seconds)
    source.replace(target)


def nameless_file(folder: Path) -> IO[bytes]:
    """A file on this folder's disk that is gone once it is closed, or its process dies."""
    if sys.platform != "win32":
        return tempfile.TemporaryFile(dir=folder)
    # In a folder that it may not write, tempfile would try two billion names before it gave up.
    flags = os.O_RDWR | os.O_CREAT | os.O_EXCL | os.O_BINARY | os.O_TEMPORARY
    return open(os.open(folder / f".{secrets.token_hex(8)}.tmp", flags), "r+b")


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ModelError(f"cannot write {path}: {error.strerror or error}") from error


@contextmanager
def interpreting(path: Path | str) -> Iterator[None]:
    """Whatever goes wrong while a file's contents are put together is damage to that file."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise ModelError(f"{path} is damaged: {error}") from error


def write_archive(
    target: Path | IO[bytes], kind: str, header: Mapping[str, Any], arrays: Arrays, level: int = 0
) -> None:
    """`level` is that of zlib, where 0 does not compress."""
    header = {"format": f"agdsl {kind}", "format_version": FORMAT_VERSION, **header}
    text = json.dumps({**header, "checksum": _checksum(header, arrays)})
    members = {"header": np.frombuffer(text.encode(), np.uint8), **arrays}
    method = zipfile.ZIP_DEFLATED if level else zipfile.ZIP_STORED
    # NumPy's own writer has no choice of level, and its level costs more time than it saves space.
    opened = replacing(target) if isinstance(target, Path) else nullcontext(target)
    with opened as file, zipfile.ZipFile(file, "w", method, compresslevel=level) as archive:
        for name, array in members.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


def source_name(source: Path | IO[bytes]) -> str:
    return str(source) if isinstance(source, Path) else "the file object"


def read_archive(source: Path | IO[bytes], kind: str) -> tuple[dict[str, Any], Arrays]:
    path = source_name(source)
    try:
        file = source.open("rb") if isinstance(source, Path) else source
    except OSError as error:
        raise ModelError(f"cannot read {path}: {error.strerror}") from error
    foreign = ModelError(f"{path} is not an agdsl {kind}")
    with file:
        file.seek(0)
        if file.read(2) != b"PK":
            raise foreign
        file.seek(0)
        try:
            with np.load(file, allow_pickle=False) as archive:
                if "header" not in archive:
                    raise foreign
                header = json.loads(archive["header"].tobytes())
                if not isinstance(header, dict) or kind_of(header) != kind:
                    raise foreign
                if header["format_version"] > FORMAT_VERSION:
                    raise ModelError(
                        f"{path} has format version {header['format_version']}, which is newer"
                        f" than agdsl {__version__} reads ({FORMAT_VERSION}); upgrade agdsl"
                    )
                arrays = {name: archive[name] for name in archive if name != "header"}
                intact = header.pop("checksum") == _checksum(header, arrays)
        except _UNREADABLE as error:
            raise ModelError(f"{path} is truncated or damaged: {error}") from error
    if not intact:
        raise ModelError(f"{path} is damaged: its checksum does not match its contents")
    with interpreting(path):
        return migrate(header, arrays)


def archive_kind(path: Path | IO[bytes]) -> str | None:
    """What an archive says it holds, from its header alone. None for any other file."""
    with (
        suppress(*_UNREADABLE),
        zipfile.ZipFile(path) as archive,
        archive.open("header.npy") as member,
    ):
        return kind_of(json.loads(np.lib.format.read_array(member).tobytes()))
    return None


def prefixed(prefix: str, arrays: Mapping[str, NDArray[Any]]) -> Arrays:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def under(prefix: str, arrays: Arrays) -> Arrays:
    """The inverse of `prefixed`."""
    start = f"{prefix}."
    return {name.removeprefix(start): arrays[name] for name in arrays if name.startswith(start)}


_UNREADABLE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, MemoryError),
    *(ValueError, KeyError, TypeError, AttributeError, SyntaxError, TokenError),
)


def _checksum(header: Mapping[str, Any], arrays: Arrays) -> str:
    digest = hashlib.sha256(json.dumps(header).encode())
    for name in sorted(arrays):
        array = np.asarray(arrays[name])
        digest.update(f"{name} {array.dtype.descr} {array.shape}".encode())
        digest.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return digest.hexdigest()
