"""A multichannel Wiener filter that masks steer, online, for three or more channels.

Each source's spatial covariance is the running mean direction of the bins that its mask claims
(after López et al., 2015). A frame is too short to hold a room's echoes, so a few earlier frames
count as further channels.
"""

import math

import numpy as np

from rtsep.dsp.functions import exp, log
from rtsep.dsp.hermitian import add_outer, trace_product, transform
from rtsep.dsp.multichannel import MultichannelWiener, plan_multichannel, solve, weigh
from rtsep.dsp.stokes import TINY, normalise
from rtsep.dsp.vectors import copy, fill, sum_of
from rtsep.dsp.windows import Framing
from rtsep.runtime.jit import Floats, inlined, kernel
from rtsep.runtime.simd import LANES, aligned_zeros, load, maximum, splat, sqrt, store
from rtsep.runtime.structs import Matrix, Struct, Tensor, Vector

_TOP_HZ = 8000  # above, the masks stand
_MOST_ROWS = 12  # of channels times frames; the cost grows with the cube
_LAG = 0.55  # of a window, from one stacked frame to the next
_MEMORY_MS = 8000
_PRIOR_MS = 100  # until a source has claimed a bin for longer, it is taken to be where all are
_RIDGE = 1e-4
_SOFTNESS, _LEAST_POWER = 0.85, 0.005  # from masks to the first powers, which position may overrule
_ROUNDS = 2
_DISTINCT = 1e-5  # the share of a frame's power that no gain between the channels explains


class ArrayFilter(Struct):
    """Its bins are the lowest. Matrices and vectors are laid out as in `hermitian`."""

    lag: int  # in hops, as are the next three
    memory: int
    prior: float
    patience: int = 0  # for which it stays on if the channels turn alike
    newest: int = 0  # of the frames in `past`
    sounding: int = 0  # a bit for each channel
    wiener: MultichannelWiener
    past: Tensor  # (frames * channels, 2, bins): a ring
    direction: Tensor  # the stacked frames, with unit length
    length: Vector  # which they had
    moments: Tensor  # (sources, rows², bins)
    claimed: Matrix  # (sources, bins), as are the next three: the traces of `moments`
    powers: Matrix
    heard: Matrix
    expected: Matrix
    changes: Tensor  # (sources * channels, 2, bins): what the filter gives beyond the masks


def plan_array_filter(framing: Framing, sources: int, channels: int) -> ArrayFilter:
    """With no channels, it has no bins."""
    lanes = int(np.sum(framing.bins_hz() < _TOP_HZ)) // LANES
    # With an even number, the rows of a matrix would crowd into a few sets of the cache.
    bins = ((lanes - 1) | 1) * LANES if channels else 0
    stacked = _MOST_ROWS // max(channels, 1)
    lag, rows = math.ceil(_LAG * framing.past / framing.hop), stacked * channels
    return ArrayFilter(
        lag=lag,
        memory=round(_MEMORY_MS / framing.hop_ms),
        prior=_PRIOR_MS / framing.hop_ms,
        wiener=plan_multichannel(sources, rows, bins),
        past=aligned_zeros(((stacked - 1) * lag + 1) * channels, 2, bins),
        direction=aligned_zeros(rows, 2, bins),
        length=aligned_zeros(bins),
        moments=aligned_zeros(sources, rows * rows, bins),
        claimed=aligned_zeros(sources, bins),
        powers=aligned_zeros(sources, bins),
        heard=aligned_zeros(sources, bins),
        expected=aligned_zeros(sources, bins),
        changes=aligned_zeros(sources * channels, 2, bins),
    )


@inlined
def _stack(array: ArrayFilter, spectra: Floats) -> None:
    past, direction, length, channels = array.past, array.direction, array.length, len(spectra)
    frames = len(past) // channels
    array.newest = (array.newest + 1) % frames
    for row in range(len(direction)):
        channel = row % channels
        frame = past[(array.newest - row // channels * array.lag) % frames * channels + channel]
        if row < channels:
            copy(spectra[row, 0], frame[0])
            copy(spectra[row, 1], frame[1])
        copy(frame, direction[row])
    for start in range(0, len(length), LANES):
        power = splat(TINY)
        for at in range(start, direction.size, len(length)):
            power += load(direction, at) * load(direction, at)
        store(length, start, sqrt(power))
        for at in range(start, direction.size, len(length)):
            store(direction, at, load(direction, at) * (1 / sqrt(power)))


@inlined
def _watch_channels(array: ArrayFilter, levels: Floats) -> None:
    """Start afresh when one dies or returns, and lose patience while they differ only in gain."""
    direction, products = array.direction, array.wiener.scale
    sounding = loudest = 0
    for channel in range(len(levels)):
        sounding = 2 * sounding + (levels[channel] > 0)
        loudest = channel if levels[channel] > levels[loudest] else loudest
    if sounding != array.sounding:
        array.sounding, array.patience = sounding, 0
        fill(array.moments, 0.0)
        fill(array.claimed, 0.0)
    array.patience -= 1
    trace_product(direction[loudest], direction[loudest], products)
    reference = sum_of(products)
    for channel in range(len(levels)):
        trace_product(direction[channel], direction[loudest], products)
        explained = sum_of(products) ** 2 / reference
        trace_product(direction[channel], direction[channel], products)
        if sum_of(products) - explained > _DISTINCT * reference:
            array.patience = array.memory


@inlined
def _update_covariances(array: ArrayFilter) -> None:
    """Let the moments fade, and draw the covariances from them."""
    moments, claimed, covariances = array.moments, array.claimed, array.wiener.covariances
    (sources, entries, bins), fading = moments.shape, 1 - 1 / array.memory
    shared, scales = array.wiener.scale, array.powers
    for at in range(0, bins, LANES):
        whole = splat(1e-6)
        for i in range(at, claimed.size, bins):
            store(claimed, i, load(claimed, i) * fading + TINY)
            whole += load(claimed, i)
        store(shared, at, array.prior / whole)
        for i in range(at, claimed.size, bins):
            store(scales, i, 1 / (load(claimed, i) + array.prior))
    for entry in range(entries):
        ridge = 0.0 if entry % (len(array.direction) + 1) else _RIDGE
        for at in range(0, bins, LANES):
            whole = splat(0)
            for i in range(entry * bins + at, moments.size, entries * bins):
                store(moments, i, load(moments, i) * fading + 1e-20)
                whole += load(moments, i)
            for j in range(sources):
                i = (j * entries + entry) * bins + at
                moment = load(moments, i) + whole * load(shared, at)
                store(covariances, i, moment * load(scales, j * bins + at) + ridge)


@inlined
def _fit_powers(array: ArrayFilter, masks: Floats) -> None:
    """From the masks towards the powers that explain the frame's direction best."""
    powers, bins = array.powers, len(array.length)
    for j in range(len(powers)):
        for at in range(0, bins, LANES):
            softened = exp(_SOFTNESS * log(load(masks[j], at) + TINY))
            store(powers, j * bins + at, softened + _LEAST_POWER)
    for number in range(_ROUNDS + 1):
        normalise(powers)
        solve(array.wiener, powers, array.direction)
        if number < _ROUNDS:
            weigh(array.wiener, array.heard, array.expected)
            for at in range(0, powers.size, LANES):
                ratio = maximum(load(array.heard, at) / load(array.expected, at), 1e-5)
                # The square goes four times as far as the safe step, for as many fewer inversions.
                store(powers, at, load(powers, at) * ratio * ratio)


@kernel
def filter_array(
    array: ArrayFilter, spectra: Floats, levels: Floats, masks: Floats, learn: bool
) -> bool:
    """Fill `changes`, unless the channels are alike, and say whether it did.

    `spectra` is (channels, 2, bins), their `levels` (channels,), and `masks` (sources, bins).
    """
    _stack(array, spectra)
    _watch_channels(array, levels)
    if array.patience <= 0:
        return False
    _update_covariances(array)
    _fit_powers(array, masks)
    channels, bins, weights = len(spectra), len(array.length), array.wiener.scale
    for j in range(len(masks)):
        changes = array.changes[j * channels : (j + 1) * channels]
        transform(array.wiener.covariances[j], array.wiener.whitened, changes)
        for at in range(0, bins, LANES):
            mask, power = load(masks[j], at), load(array.powers, j * bins + at)
            for i in range(at, changes.size, bins):
                change = power * load(changes, i) - mask * load(array.direction, i)
                store(changes, i, change * load(array.length, at))
            clear = maximum(mask * mask, 1e-3)  # the fourth power trusts only clear bins
            weight = clear * clear * (1.0 if learn else 0.0)
            store(weights, at, weight)
            store(array.claimed, j * bins + at, load(array.claimed, j * bins + at) + weight)
        add_outer(array.direction, weights, array.moments[j])
    return True


@inlined
def add_change(array: ArrayFilter, channel: int, source: int, out: Floats) -> None:
    """Add to the source's spectrum, `out`, (2, bins), what the filter gives beyond its mask."""
    change = array.changes[source * (len(array.changes) // len(array.powers)) + channel]
    for part in range(2):
        for at in range(0, change.shape[1], LANES):
            store(out[part], at, load(out[part], at) + load(change[part], at))
    out[1, 0] = 0
