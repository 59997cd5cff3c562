"""Machine code on disk: one file for each compiled kernel, named by its fingerprint.

Numba's own cache is keyed by one source file's path and time, needs a folder that it can write,
and trusts what it reads. Here a file holds a checksum and then the code. One that is missing or
damaged is compiled again, and where nothing can be written the code lives only in memory.
"""

import hashlib
import os
import pickle
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from platformdirs import user_cache_path

from agdsl.engine.runtime.fingerprints import fingerprint

_CHECKSUM_BYTES = hashlib.sha256().digest_size


def cache_folder() -> Path:
    return Path(os.environ.get("AGDSL_CACHE") or user_cache_path("agdsl"))


def write_error() -> OSError | None:
    """Why no kernel can be kept, if none can."""
    try:
        with _partial_file(b"A full disk still takes an empty file."):
            return None
    except OSError as error:
        return error


@contextmanager
def _partial_file(content: bytes) -> Iterator[Path]:
    partial = cache_folder() / f"{os.urandom(8).hex()}.partial"
    partial.parent.mkdir(parents=True, exist_ok=True)
    try:
        partial.write_bytes(content)
        yield partial
    finally:
        partial.unlink(missing_ok=True)


class KernelCache(NullCache):
    def __init__(self, function: Any) -> None:
        self.function = function

    def load_overload(self, argument_types: Any, context: Any) -> Any:
        path = self._path(argument_types, context)
        try:
            content = path.read_bytes()
        except OSError:
            return None
        checksum, code = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        if checksum != _checksum(path, code):
            return None
        # Numba would import all that it can compile. Running needs only its memory manager.
        rtsys.initialize(context)
        return CompileResult._rebuild(context, *pickle.loads(code))

    def save_overload(self, argument_types: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # It holds addresses of this process.
            return
        path = self._path(argument_types, compiled.target_context)
        *parts, environments = compiled._reduce()
        # Loading an environment imports its module, and one without constants is never read.
        code = dumps((*parts, tuple(each for each in environments if each.consts)))
        # Renaming is atomic, so that of several writers one wins whole.
        with suppress(OSError), _partial_file(_checksum(path, code) + code) as partial:
            partial.replace(path)

    def _path(self, argument_types: Any, context: Any) -> Path:
        key = fingerprint(self.function, argument_types, context.codegen().magic_tuple())
        return cache_folder() / f"{self.function.__name__}-{key}.kernel"


def _checksum(path: Path, code: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + code).digest()
