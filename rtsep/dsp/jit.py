"""How every kernel is compiled and cached."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numpy.typing import NDArray
from platformdirs import user_cache_path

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


def _cache_folder() -> Path:
    """One folder per version of the kernels, because numba misses a change in a callee's file."""
    package = Path(__file__).parents[1]
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for room in ("dsp", "engine", "hosts", "learning"):
        for path in sorted((package / room).glob("*.py")):
            source = path.read_bytes()
            if b"@kernel" in source or b"numba" in source:
                digest.update(source)
    return Path(numba.config.CACHE_DIR or user_cache_path("rtsep")) / digest.hexdigest()[:16]


CACHE_FOLDER = _cache_folder()


@contextmanager
def _own_cache() -> Iterator[None]:
    """numba reads the folder while it decorates, so other libraries keep theirs."""
    previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(CACHE_FOLDER)
    try:
        yield
    finally:
        numba.config.CACHE_DIR = previous


def kernel(function: Function) -> Function:
    """Compile `function` on first use: no GIL, no allocation, cached on disk."""
    with _own_cache():
        compiled = numba.njit(cache=True, nogil=True, no_cfunc_wrapper=True, **OPTIONS)(function)
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """Like `kernel`, for a function that only kernels call. It is inlined into them."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    return cast(Function, numba.njit(**OPTIONS | options)(function))


def c_callback(signature: Any, function: Callable[..., Any]) -> Any:
    """Compile `function` now as a C function; the result's `address` is its pointer."""
    with _own_cache():  # `carray` needs the runtime to compile, though it never calls it
        return numba.cfunc(signature, cache=True, **OPTIONS | {"_nrt": True})(function)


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
