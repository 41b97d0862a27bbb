"""The spatial Wiener filter of Duong, Vincent and Gribonval (2010), online, for two channels.

Source j has the spatial covariance v_j (I + s_j·σ), where v_j is its mask and s_j the mean Stokes
vector of the bins that it clearly owns. Sources with equal means are split by their masks alone.
"""

import math

import numpy as np

from rtsep.dsp.functions import multiply
from rtsep.dsp.stokes import (
    TINY,
    Point,
    StokesVectors,
    accumulate,
    dot,
    load_point,
    moved,
    normalise,
    scaled,
    store_point,
)
from rtsep.dsp.windows import Framing
from rtsep.runtime.jit import Floats, helper, inlined, kernel
from rtsep.runtime.simd import LANES, Lanes, load, maximum, splat, sqrt, store, total
from rtsep.runtime.structs import Matrix, Struct, Tensor, Vector

_MEMORY_MS = 1500
_RADIUS = 0.995  # no mean lies further out, so that every covariance has an inverse
# A bin borrows from a source's other bins, as if they were one in this bandwidth. It borrows
# more as they agree, which they do in a panned mix and do not in a room.
_POOLING_HZ = 100_000
_LEAST_MASK = 0.02
_LARGEST_STEP = 0.2


class SpatialCovariances(Struct):
    step: float
    pooling: float
    moments: Tensor  # (sources, 4, bins)
    pooled: Matrix  # (sources, 4)
    means: Tensor  # (sources, 3, bins)
    weights: Vector
    whitened: Tensor  # (channels, 2, bins): the mixture over its covariance


def plan_covariances(framing: Framing, sources: int, bins: int) -> SpatialCovariances:
    return SpatialCovariances(
        step=1 - math.exp(-framing.hop_ms / _MEMORY_MS),
        pooling=framing.bin_hz / _POOLING_HZ,
        moments=np.zeros((sources, 4, bins), np.float32),
        pooled=np.zeros((sources, 4), np.float32),
        means=np.zeros((sources, 3, bins), np.float32),
        weights=np.zeros(bins, np.float32),
        whitened=np.zeros((2, 2, bins), np.float32),
    )


@helper
def _haste(claimed: float, trusted: float, usual: float) -> float:
    """Above one when a source's clear bins are not where they used to be: it has moved."""
    doubt = (claimed + 0.2 * usual) / (1.3 * trusted + 0.2 * usual)
    return max(doubt, 1.0) ** 4


@kernel
def update_covariances(
    covariances: SpatialCovariances, stokes: StokesVectors, masks: Floats, learn: bool
) -> None:
    """Sharpen `masks`, (sources, bins), in place by how well each bin fits each covariance.

    With `learn`, the covariances also move towards the bins that their sources own.
    """
    for j in range(len(masks)):
        moments, pooled, mask = covariances.moments[j], covariances.pooled[j], masks[j]
        weight = float(pooled[3]) + TINY
        x, y, z = pooled[0] / weight, pooled[1] / weight, pooled[2] / weight
        borrowed = weight * covariances.pooling / (1.001 - x * x - y * y - z * z) + TINY
        claimed = trusted = splat(0)
        for at in range(0, len(mask), LANES):
            mean = moved(load_point(moments, at), (splat(x), splat(y), splat(z)), splat(borrowed))
            mean = scaled(mean, _RADIUS / (load(moments[3], at) + borrowed))
            store_point(covariances.means[j], at, mean)
            spread = 1 - dot(mean, mean)
            nearness = 1 / (1 - dot(mean, load_point(stokes.points, at)))
            # The eighth power trusts only clear bins, and Tyler's (1987) weight omits outliers.
            clarity = maximum(load(mask, at), _LEAST_MASK)
            for _ in range(3):
                clarity *= clarity
            claim = clarity * load(stokes.salience, at)
            trust = claim * spread * nearness
            claimed, trusted = claimed + claim, trusted + trust
            store(covariances.weights, at, trust)
            # The square root of the angular Gaussian's density: the full one overrules the masks.
            store(mask, at, load(mask, at) * sqrt(spread) * nearness)
        if learn:
            step = covariances.step * _haste(total(claimed), total(trusted), weight)
            accumulate(stokes, covariances.weights, min(step, _LARGEST_STEP), moments, pooled)
    normalise(masks)


@inlined
def adopt_directions(covariances: SpatialCovariances, directions: Floats) -> None:
    """Filter by these unit Stokes vectors, (sources, 3, bins), and not by the learned means."""
    for at in range(0, directions.size, LANES):
        store(covariances.means, at, load(directions, at) * _RADIUS)


@helper
def _covary(mean: Point, spectra: Floats, channel: int, at: int) -> tuple[Lanes, Lanes]:
    """One channel of (I + mean·σ) spectra."""
    own, other, sign = spectra[channel], spectra[1 - channel], 1 - 2 * channel
    re, im = multiply(mean[1], sign * mean[2], load(other, at), load(other[1], at))
    gain = 1 + sign * mean[0]
    return re + gain * load(own, at), im + gain * load(own[1], at)


@kernel
def whiten(covariances: SpatialCovariances, masks: Floats, spectra: Floats) -> None:
    """Fill `whitened` from `masks`, (sources, bins), and the mixture's `spectra`, (2, 2, bins).

    The inverse of I + m·σ is (I - m·σ) / (1 - |m|²).
    """
    for at in range(0, masks.shape[1], LANES):
        opposite = splat(0), splat(0), splat(0)
        for j in range(len(masks)):
            mean = load_point(covariances.means[j], at)
            opposite = moved(opposite, mean, 0 - load(masks[j], at))
        inverse = 1 / (1 - dot(opposite, opposite))
        for channel in range(2):
            re, im = _covary(opposite, spectra, channel, at)
            store(covariances.whitened[channel], at, re * inverse)
            store(covariances.whitened[channel, 1], at, im * inverse)


@kernel
def steer(
    covariances: SpatialCovariances,
    channel: int,
    source: int,
    mask: Floats,
    mixture: Floats,
    out: Floats,
) -> None:
    """Add to the source's spectrum, `out`, what the spatial filter gives beyond its mask.

    `mask` is (bins,); `mixture`, which is this channel's, and `out` are (2, bins).
    """
    means, whitened, bins = covariances.means[source], covariances.whitened, len(mask)
    for at in range(0, bins, LANES):
        parts = _covary(load_point(means, at), whitened, channel, at)
        for part in range(2):
            i = part * bins + at
            store(out, i, load(out, i) + load(mask, at) * (parts[part] - load(mixture, i)))
    out[1, 0] = out[1, bins - LANES] = 0
