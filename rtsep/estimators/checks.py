"""Checks of what a preset stores. Each raises `PresetError`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rtsep import limits
from rtsep.errors import PresetError
from rtsep.runtime.jit import Floats

_MAX_WEIGHT = 1e6


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise PresetError(f"Invalid preset: {otherwise}.")


def check_array(
    name: str, array: NDArray[Any], dtype: type, shape: tuple[int, ...], low: float = -_MAX_WEIGHT
) -> None:
    require(array.dtype == dtype, f"{name} must be {np.dtype(dtype)}, not {array.dtype}")
    require(array.shape == shape, f"{name} must have shape {shape}, not {array.shape}")
    in_range = array.size and low <= float(array.min()) and float(array.max()) <= _MAX_WEIGHT
    require(in_range, f"{name} must hold numbers from {low:g} to {_MAX_WEIGHT:g}")


def check_bands(bands_hz: Floats) -> None:
    check_array("bands_hz", bands_hz, np.float32, (limits.BANDS.check_whole(bands_hz.size),), 0)
    require((np.diff(bands_hz) > 0).all(), "bands_hz must rise")
