"""Triangular bands at fixed frequencies, which make a preset independent of the sample rate."""

import numpy as np
from numpy.typing import NDArray

from rtsep.runtime.jit import Floats, kernel
from rtsep.runtime.simd import pad_lanes
from rtsep.runtime.structs import Indices, Struct, Vector

# Bins above the last band follow the mean of the bands above this fraction of its frequency.
_TOP_FRACTION = 0.75


def band_centres(step_hz: float, knee_hz: float, top_hz: float) -> Floats:
    """Steps are even where harmonics resolve, have doubled at the knee, and then grow fast."""
    centres, hz = [], 0.0
    while hz <= top_hz:
        centres.append(hz)
        hz += step_hz * (1 + (hz / knee_hz) ** 1.5)
    return np.array(centres, np.float32)


class Bands(Struct):
    count: int
    first_top_band: int
    lower: Indices  # per bin up to the last centre: the band below it
    fraction: Vector  # and how far it is on the way to the next
    scale: Vector  # per band: one over its total weight; zero above the Nyquist frequency


def plan_bands(centres_hz: Floats, bins_hz: NDArray[np.floating]) -> Bands:
    count = len(centres_hz)
    position = np.interp(bins_hz[bins_hz <= centres_hz[-1]], centres_hz, np.arange(count))
    lower = np.minimum(position.astype(np.int32), count - 2)
    fraction = position - lower
    weight = np.bincount(lower, 1 - fraction, count) + np.bincount(lower + 1, fraction, count)
    return Bands(
        count=count,
        first_top_band=int(np.searchsorted(centres_hz, _TOP_FRACTION * centres_hz[-1])),
        lower=lower,
        fraction=fraction.astype(np.float32),
        scale=pad_lanes((weight > 0.01) / np.maximum(weight, 0.01)),
    )


def band_matrices(centres_hz: Floats, bins_hz: NDArray[np.floating]) -> tuple[Floats, Floats]:
    """`pool` as a matrix of (bins, bands), and `spread` as one of (bands, bins)."""
    bands = plan_bands(centres_hz, bins_hz)
    spreading, bins = np.zeros((bands.count, len(bins_hz)), np.float32), np.arange(len(bands.lower))
    spreading[bands.lower, bins] = 1 - bands.fraction
    spreading[bands.lower + 1, bins] = bands.fraction
    pooling = spreading.T * bands.scale[: bands.count]
    spreading[bands.first_top_band :, len(bins) :] = 1 / (bands.count - bands.first_top_band)
    return pooling, spreading


@kernel
def pool(bands: Bands, per_bin: Floats, per_band: Floats) -> None:
    """Fill `per_band`, (bands,), with weighted means of `per_bin`, (bins,).

    Its padding becomes zero.
    """
    lower, fraction, scale = bands.lower, bands.fraction, bands.scale
    i, carried = 0, np.float32(0)
    for band in range(len(scale)):
        own, upper = carried, np.float32(0)
        while i < len(lower) and lower[i] == band:
            own += per_bin[i] * (np.float32(1) - fraction[i])
            upper += per_bin[i] * fraction[i]
            i += 1
        per_band[band] = own * scale[band]
        carried = upper


@kernel
def spread(bands: Bands, per_band: Floats, per_bin: Floats) -> None:
    """Fill `per_bin`, (bins,), by interpolating `per_band`, (bands,), between band centres."""
    lower, fraction, above = bands.lower, bands.fraction, per_band[1:]
    for i in range(len(lower)):
        band = np.uint32(lower[i])  # unsigned, to spare the test for a negative index
        per_bin[i] = per_band[band] + fraction[i] * (above[band] - per_band[band])
    top = np.float32(0)
    for value in per_band[bands.first_top_band : bands.count]:
        top += value
    per_bin[len(lower) :] = top / (bands.count - bands.first_top_band)
