"""Steps that add nothing to the time that compiling takes."""

from typing import cast

import numba

from rtsep.dsp.jit import OPTIONS, Function


def inlined(function: Function) -> Function:
    """For a step with one caller, into which numba pastes it before compiling.

    Every kernel and helper optimises anew all that it calls, which takes seconds near the top.
    """
    return cast(Function, numba.njit(inline="always", **OPTIONS)(function))
