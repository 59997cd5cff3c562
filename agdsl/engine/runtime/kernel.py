"""The project's Numba settings."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from agdsl.engine.runtime.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It runs without the GIL, and is cached on disk."""
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    dispatcher._cache = KernelCache(function)
    # It would search every installed package for extensions of Numba, which no kernel uses.
    dispatcher._compilation_chain_init_hook = lambda: None
    return cast(Function, dispatcher)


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
