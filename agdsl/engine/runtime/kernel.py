"""The project's Numba settings, and its cache of machine code."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

ENGINE = Path(__file__).parent.parent


@cache
def cache_folder() -> Path:
    """Numba notices edits only to a kernel's own file, so the folder is keyed by them all."""
    digest = hashlib.sha256(f"{ENGINE} {numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for source in sorted(ENGINE.rglob("*.py")):
        digest.update(source.read_bytes())
    root = Path(os.environ.get("AGDSL_CACHE") or user_cache_path("agdsl"))
    folder = root / digest.hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return Path(tempfile.mkdtemp(prefix="agdsl-"))  # Private, since the cache holds code.
    return folder


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It runs without the GIL, and is cached on disk."""
    compiler = numba.njit(cache=True, nogil=True, error_model="numpy")
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache_folder())
    try:
        return cast(Function, compiler(function))
    finally:
        numba.config.CACHE_DIR = users_folder


def inner(function: Function, inline: bool = False) -> Function:
    """Compile a function that only kernels call, and that allocates nothing."""
    dispatcher = numba.njit(
        error_model="numpy",
        forceinline=inline,
        no_cpython_wrapper=True,
        no_cfunc_wrapper=True,
        _nrt=False,
    )(function)
    get_template = dispatcher.get_call_template

    def widened(kind: Any) -> Any:
        kind = numba.types.unliteral(kind)
        return numba.int64 if isinstance(kind, numba.types.Integer) else kind

    # One compilation for all integer arguments, and not one per width and per constant.
    dispatcher.get_call_template = lambda args, kws: get_template(tuple(map(widened, args)), kws)
    return cast(Function, dispatcher)


def inlined(function: Function) -> Function:
    """An `inner` function that is always compiled into its caller."""
    return inner(function, inline=True)
