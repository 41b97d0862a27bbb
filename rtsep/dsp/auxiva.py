"""Online AuxIVA (Ono, 2011; Taniguchi et al., 2014) for two sources, on bearings.

Each output is a null on the other source's place. Iterative projection is then a piece of
geometry: a source's mean bearing, weighted by its inverse power, must lie on the chord between
the two places, so the line from its own place through that mean leads to the other's.
"""

import numpy as np

from rtsep.dsp.bearings import (
    TINY,
    Bearings,
    accumulate,
    dot,
    load_point,
    moved,
    normalise,
    scaled,
    store_point,
)
from rtsep.dsp.inlining import inlined
from rtsep.dsp.jit import Floats, kernel
from rtsep.dsp.layout import Struct, Tensor, Vector
from rtsep.dsp.simd import LANES, load, splat, sqrt, store, total

_RADIUS = 0.9997  # keeps the means off the sphere: the ridge
_LEAK = 1e-4  # of a null
_ORDER_STEP, _ORDER_MARGIN = 0.0025, 1e-3  # the first is per 10 ms


class Auxiva(Struct):
    order_step: float
    usual_share: float = 0.5  # the first source's, of a frame's power
    places: Tensor  # (2, 3, bins), on the sphere
    moments: Tensor  # (2, 4, bins)
    agreement: Vector  # the covariance of the first source's share of the bin and of the frame
    weights: Vector
    powers: Vector  # of the two outputs
    sums: Vector  # scratch


def plan_auxiva(hop_ms: float, bins: int) -> Auxiva:
    """It starts with one source in each channel."""
    places = np.zeros((2, 3, bins), np.float32)
    places[:, 0] = [[1], [-1]]
    return Auxiva(
        order_step=_ORDER_STEP * hop_ms / 10,
        places=places,
        moments=np.zeros((2, 4, bins), np.float32),
        agreement=np.zeros(bins, np.float32),
        weights=np.zeros(bins, np.float32),
        powers=np.zeros(2, np.float32),
        sums=np.zeros(4, np.float32),
    )


@inlined
def _demix(auxiva: Auxiva, bearings: Bearings, power: Floats, source: int, out: Floats) -> float:
    """Fill `out` with what passes the null on the other source, and return its total power."""
    whole = splat(TINY)
    for at in range(0, len(power), LANES):
        other = load_point(auxiva.places[1 - source], at)
        passed = 1 + _LEAK - dot(other, load_point(bearings.points, at))
        store(out, at, passed)
        whole += passed * load(power, at)
    return float(total(whole))


@inlined
def _project(auxiva: Auxiva, source: int) -> None:
    moments = auxiva.moments[source]
    for at in range(0, moments.shape[1], LANES):
        own = load_point(auxiva.places[source], at)
        chord = moved(own, load_point(moments, at), -_RADIUS / (load(moments[3], at) + TINY))
        other = moved(own, chord, -2 * dot(own, chord) / dot(chord, chord))
        store_point(auxiva.places[1 - source], at, scaled(other, 1 / sqrt(dot(other, other))))


@inlined
def _keep_order(auxiva: Auxiva, masks: Floats, surprise: float) -> None:
    """Exchange the sources of a bin that keeps rising when the rest of the frame falls."""
    agreement = auxiva.agreement
    for i in range(len(agreement)):
        agreement[i] += auxiva.order_step * ((masks[0, i] - 0.5) * surprise - agreement[i]) + TINY
        if agreement[i] < -_ORDER_MARGIN:
            agreement[i] = -agreement[i]
            for pair in (auxiva.places, auxiva.moments):
                for row in range(pair.shape[1]):
                    pair[0, row, i], pair[1, row, i] = pair[1, row, i], pair[0, row, i]


@kernel
def separate(auxiva: Auxiva, bearings: Bearings, power: Floats, step: float, masks: Floats) -> None:
    """Fill `masks` from the outputs' powers, then learn from the frame by `step`."""
    powers = auxiva.powers
    for j in range(2):
        powers[j] = _demix(auxiva, bearings, power, j, masks[j])
    normalise(masks)
    surprise = powers[0] / (powers[0] + powers[1]) - auxiva.usual_share
    auxiva.usual_share += step * surprise
    for j in range(2):
        for at in range(0, len(power), LANES):
            store(auxiva.weights, at, load(power, at) * (1 / powers[j]))
        accumulate(bearings, auxiva.weights, step, auxiva.moments[j], auxiva.sums)
        _project(auxiva, j)
    _keep_order(auxiva, masks, surprise)
