"""A digest of all that is compiled into a kernel, and of nothing else.

Numba freezes the globals that a function names, so the digest follows them: the kernel's
bytecode, the functions that it calls, their constants and dtypes from whichever module, and the
layout of its arguments. Paths, file times, comments and line numbers play no part.
"""

import hashlib
import inspect
import pickle
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np

_SETTINGS = ("BOUNDSCHECK", "OPT", "LOOP_VECTORIZE", "SLP_VECTORIZE", "DEBUGINFO_DEFAULT")


def fingerprint(function: FunctionType, argument_types: Any, processor: tuple[str, ...]) -> str:
    layouts = [_layout(kind) for kind in argument_types]
    settings = [getattr(numba.config, name) for name in _SETTINGS]
    digest = hashlib.sha256(_toolchain() + repr((processor, settings, layouts)).encode())
    for part in _function_parts(function, set()):
        digest.update(hashlib.sha256(part).digest())
    return digest.hexdigest()[:32]


@cache
def _toolchain() -> bytes:
    """The compilers, and this package, which writes LLVM instructions itself."""
    versions = (sys.implementation.cache_tag, numba.__version__, llvmlite.__version__)
    digest = hashlib.sha256(repr((versions, np.__version__)).encode())
    for source in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(source.read_bytes())
    return digest.digest()


def _layout(kind: Any) -> Any:
    """A type's name says all about it, except for the order of a named tuple's fields."""
    if isinstance(kind, numba.types.BaseTuple):
        return kind.name, getattr(kind, "fields", ()), [_layout(member) for member in kind]
    return str(kind)


def _function_parts(function: FunctionType, seen: set[Any]) -> Iterator[bytes]:
    yield f"{function.__module__}.{function.__qualname__}".encode()
    if function not in seen:
        seen.add(function)
        yield from _code_parts(function.__code__, function.__globals__, seen)
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
        for value in (*cells, *(function.__defaults__ or ())):
            yield from _value_parts(value, function.__code__, seen)


def _code_parts(code: CodeType, scope: dict[str, Any], seen: set[Any]) -> Iterator[bytes]:
    yield code.co_code + repr((code.co_names, code.co_varnames)).encode()
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_parts(constant, scope, seen)
        else:
            yield repr(constant).encode()
    for name in code.co_names:
        if name in scope:
            yield from _value_parts(scope[name], code, seen)


def _value_parts(value: Any, user: CodeType, seen: set[Any]) -> Iterator[bytes]:
    if hasattr(value, "py_func"):
        yield repr(sorted(value.targetoptions.items())).encode()
        yield from _function_parts(value.py_func, seen)
    elif isinstance(value, ModuleType):
        yield value.__name__.encode()
        if value.__name__.startswith("agdsl.") and (value, user) not in seen:
            seen.add((value, user))
            yield from _code_parts(user, vars(value), seen)
    elif callable(value) and getattr(value, "__module__", "").startswith("agdsl."):
        # An intrinsic or a class, whose meaning is not in bytecode that Numba reads.
        yield value.__name__.encode() + _source(value.__module__)
    else:
        yield pickle.dumps(value)


@cache
def _source(module: str) -> bytes:
    return hashlib.sha256(Path(inspect.getfile(sys.modules[module])).read_bytes()).digest()
