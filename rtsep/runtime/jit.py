"""How every kernel is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.ccallback import CFunc
from numpy.typing import NDArray

from rtsep.runtime.cache import KernelCache

Floats = NDArray[np.float32]
Ints = NDArray[np.int32]
Function = TypeVar("Function", bound=Callable[..., Any])

OPTIONS: dict[str, Any] = {
    # Without numba's runtime, a kernel that would allocate does not compile.
    "_nrt": False,
    # Division by zero gives infinity; an exception would take the GIL.
    "error_model": "numpy",
    # Left unset, this is inherited from whichever caller compiles first.
    "forceinline": False,
    # Full fastmath would delete the checks for NaN.
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
}


def kernel(function: Function) -> Function:
    """Compile `function` on first use: no GIL, no allocation, cached on disk."""
    compiled = numba.njit(nogil=True, no_cfunc_wrapper=True, **OPTIONS)(function)
    compiled._cache = KernelCache(function)
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """Like `kernel`, for a function that only kernels call. It is inlined into them."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    return cast(Function, numba.njit(**OPTIONS | options)(function))


def inlined(function: Function) -> Function:
    """For a step with one caller, into which numba pastes it before compiling.

    Every kernel and helper optimises anew all that it calls, which takes seconds near the top.
    """
    return cast(Function, numba.njit(inline="always", **OPTIONS)(function))


def c_callback(signature: Any, function: Callable[..., Any]) -> Any:
    """Compile `function` now as a C function; the result's `address` is its pointer."""
    options = OPTIONS | {"_nrt": True}  # `carray` needs the runtime, though it never calls it
    compiled: Any = CFunc(function, (signature.args, signature.return_type), {}, options)
    compiled._cache = KernelCache(function)
    compiled.compile()
    return compiled


def on_first_compile(notify: Callable[[], None]) -> None:
    """Call `notify` once, as soon as a kernel turns out not to be in the cache."""
    pending = [notify]

    class Listener(event.Listener):
        def on_start(self, _: object) -> None:
            if pending:
                pending.pop()()

        def on_end(self, _: object) -> None:
            pass

    event.register("numba:compile", Listener())
