"""Where the sound in each bin of two channels comes from, as a point in the unit ball.

Spectra a and b with power n = |a|² + |b|² have the Stokes vector
(|a|² - |b|², Re 2ab*, Im 2ab*) / n. Its first coordinate is the balance, and the angle of the
others is the phase by which a leads. A mean s of such vectors stands for the spatial covariance
I + s·σ, σ being Pauli's matrices. It lies on the sphere for a point source, and at the centre for
diffuse sound.
"""

import numpy as np

from rtsep.dsp.functions import multiply
from rtsep.dsp.vectors import sum_of
from rtsep.runtime.jit import Floats, helper, kernel
from rtsep.runtime.simd import LANES, Lanes, load, splat, sqrt, store, total
from rtsep.runtime.structs import Matrix, Struct, Vector

Point = tuple[Lanes, Lanes, Lanes]
TINY = 1e-30
# Added to weights and coordinates, so that no mean decays into denormals.
_LEAST_WEIGHT, _LEAST_COORDINATE = 1e-20, 1e-8


class StokesVectors(Struct):
    points: Matrix  # (4, bins): the coordinates, then ones
    salience: Vector  # the fourth root of each bin's share of the frame's power


def plan_stokes(bins: int) -> StokesVectors:
    return StokesVectors(points=np.ones((4, bins), np.float32), salience=np.zeros(bins, np.float32))


@helper
def load_point(rows: Floats, at: int) -> Point:
    bins = rows.shape[1]
    return load(rows, at), load(rows, bins + at), load(rows, 2 * bins + at)


@helper
def store_point(rows: Floats, at: int, point: Point) -> None:
    for row in range(3):
        store(rows, row * rows.shape[1] + at, point[row])


@helper
def dot(a: Point, b: Point) -> Lanes:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@helper
def scaled(a: Point, factor: Lanes) -> Point:
    return a[0] * factor, a[1] * factor, a[2] * factor


@helper
def moved(a: Point, b: Point, factor: Lanes) -> Point:
    """a + factor * b."""
    return a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]


@kernel
def measure_stokes(stokes: StokesVectors, spectra: Floats, power: Floats) -> None:
    """Fill `stokes` from `spectra`, (2, 2, bins), and the channels' mean `power`, (bins,)."""
    bins, per_power = len(power), 1 / (sum_of(power) + TINY)
    for at in range(0, bins, LANES):
        ar, ai = load(spectra, at), load(spectra, bins + at)
        br, bi = load(spectra, 2 * bins + at), load(spectra, 3 * bins + at)
        re, im = multiply(ar, ai, br, 0 - bi)
        balance, least = (ar * ar + ai * ai - br * br - bi * bi) * 0.5, splat(_LEAST_COORDINATE)
        point = moved((least, least, least), (balance, re, im), 1 / (load(power, at) + TINY))
        store_point(stokes.points, at, point)
        store(stokes.salience, at, sqrt(sqrt(load(power, at) * per_power + TINY)))


@kernel
def accumulate(
    stokes: StokesVectors, weights: Floats, step: float, moments: Floats, pooled: Floats
) -> None:
    """Move `moments`, (4, bins), by `step` towards the weighted Stokes vectors and their weights.

    Its first three rows over its last are a running mean. `pooled` gets each row's sum.
    """
    points, bins = stokes.points, len(weights)
    for row in range(4):
        whole = splat(0)
        for at in range(0, bins, LANES):
            i = row * bins + at
            newest = (load(weights, at) + _LEAST_WEIGHT) * load(points, i)
            moment = load(moments, i) + step * (newest - load(moments, i))
            store(moments, i, moment)
            whole += moment
        pooled[row] = total(whole)


@kernel
def normalise(masks: Floats) -> None:
    """Make positive `masks`, (sources, bins), sum to one over the sources, in place."""
    bins = masks.shape[1]
    for start in range(0, bins, LANES):
        whole = splat(TINY)
        for at in range(start, masks.size, bins):
            whole += load(masks, at)
        inverse = 1 / whole
        for at in range(start, masks.size, bins):
            store(masks, at, load(masks, at) * inverse)
