"""Level meters that the audio thread keeps and any thread may read."""

import math
from typing import NamedTuple

import numpy as np

from rtsep.runtime.jit import Floats, kernel
from rtsep.runtime.structs import Indices, Struct, Vector

FLOOR_DB = -120.0
_RMS_MS = 150
_PEAK_FALL_DB_PER_SECOND = 24
_FLOOR = 10 ** (FLOOR_DB / 20)


class Level(NamedTuple):
    peak_dbfs: float
    rms_dbfs: float
    clips: int  # blocks so far that reached full scale


class Meters(Struct):
    rms_rate: float  # per sample
    peak_rate: float
    peaks: Vector
    powers: Vector
    clips: Indices


def plan_meters(count: int, sample_rate: int) -> Meters:
    return Meters(
        rms_rate=1000 / (_RMS_MS * sample_rate),
        peak_rate=_PEAK_FALL_DB_PER_SECOND * math.log(10) / 20 / sample_rate,
        peaks=np.full(count, _FLOOR, np.float32),
        powers=np.full(count, _FLOOR**2, np.float32),
        clips=np.zeros(count, np.int32),
    )


def rest(meters: Meters) -> None:
    """Only while no audio thread runs."""
    meters.peaks[:], meters.powers[:] = _FLOOR, _FLOOR**2


@kernel
def measure(meters: Meters, index: int, block: Floats) -> None:
    """Advance one meter by a block of (frames, channels)."""
    peak, energy = np.float32(_FLOOR), np.float32(0)
    for sample in block.flat:
        if _FLOOR < abs(sample) < np.inf:
            size = min(abs(sample), np.float32(16))
            peak, energy = max(peak, size), energy + size * size
    power, keep = energy / block.size + _FLOOR**2, math.exp(-meters.rms_rate * len(block))
    meters.powers[index] = power + keep * (meters.powers[index] - power)
    meters.peaks[index] = max(peak, meters.peaks[index] * math.exp(-meters.peak_rate * len(block)))
    meters.clips[index] += peak > 0.9999


def read_levels(meters: Meters) -> list[Level]:
    columns = 20 * np.log10(meters.peaks), 10 * np.log10(meters.powers), meters.clips
    return [Level(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]
