"""The filter: from each source's share of the power to its spectrum."""

import math

import numpy as np

from rtsep.dsp.functions import log, multiply, phasor
from rtsep.dsp.unwrapping import is_onset, partial_frequencies
from rtsep.dsp.wiener import anisotropic_wiener, von_mises_moments
from rtsep.dsp.windows import Framing
from rtsep.runtime.jit import Floats, kernel
from rtsep.runtime.simd import LANES, load, pad_lanes, padded, sqrt, store
from rtsep.runtime.structs import Indices, Matrix, Struct, Tensor, Vector

# Above this, partials wander too far in one hop for unwrapping to pay.
PHASE_BAND_HZ = 3000
_TINY = 1e-30


class OnlineFilter(Struct):
    """Arrays other than `spectrum` cover the phase band, which is empty when kappa is zero."""

    lam: float
    rho: float
    radians_per_bin: float  # the phase that one hop adds, per bin of frequency
    onsets: Indices  # per source
    magnitudes: Matrix  # per source, in the last frame
    rotations: Tensor  # (sources, 2, bins)
    estimates: Tensor  # (channels * sources, 2, bins): the last posterior
    powers: Matrix  # per source
    magnitude: Vector
    scratch: Matrix
    spectrum: Matrix  # one source's, over all bins


def plan_filter(framing: Framing, kappa: float, sources: int, channels: int) -> OnlineFilter:
    bins = padded(PHASE_BAND_HZ * framing.size // framing.sample_rate) if kappa else 0
    lam, rho = von_mises_moments(kappa)
    return OnlineFilter(
        lam=lam,
        rho=rho,
        radians_per_bin=math.tau * framing.hop / framing.size,
        onsets=np.zeros(sources, np.int32),
        magnitudes=np.zeros((sources, bins), np.float32),
        rotations=np.zeros((sources, 2, bins), np.float32),
        estimates=np.zeros((channels * sources, 2, bins), np.float32),
        powers=np.zeros((sources, bins), np.float32),
        magnitude=np.zeros(bins, np.float32),
        scratch=np.zeros((2, bins), np.float32),
        spectrum=pad_lanes(np.zeros((2, framing.size // 2 + 1))),
    )


@kernel
def predict_rotations(filter_: OnlineFilter, masks: Floats, power: Floats) -> None:
    """Fill `rotations`: how far each source's phase turns in this hop, in all channels alike.

    `masks` is (sources, bins), and the mixture's `power` (bins,).
    """
    magnitude, logs, frequency = filter_.magnitude, filter_.scratch[0], filter_.scratch[1]
    bins = len(magnitude)
    for j in range(len(masks)):
        for at in range(0, bins, LANES):
            value = sqrt(load(masks[j], at) * load(power, at) + _TINY)
            store(magnitude, at, value)
            store(logs, at, log(value))
        filter_.onsets[j] = is_onset(magnitude, filter_.magnitudes[j])
        partial_frequencies(magnitude, logs, frequency)
        rotation = filter_.rotations[j]
        for at in range(0, bins, LANES):
            cos, sin = phasor(load(frequency, at) * filter_.radians_per_bin)
            store(rotation, at, cos)
            store(rotation, bins + at, sin)


@kernel
def estimate_phase_band(
    filter_: OnlineFilter, channel: int, masks: Floats, mixture: Floats
) -> None:
    """Turn the channel's last posterior into this frame's prior, then filter into `estimates`.

    `masks` is (sources, bins), and the channel's `mixture` (2, bins).
    """
    powers = filter_.powers
    sources, bins = powers.shape
    estimates = filter_.estimates[channel * sources : (channel + 1) * sources]
    for j in range(sources):
        estimate, rotation = estimates[j], filter_.rotations[j]
        for at in range(0, bins, LANES):
            re, im = load(mixture, at), load(mixture[1], at)
            # The prior mean is added whatever the input is, so its power must follow this channel.
            store(powers[j], at, load(masks[j], at) * (re * re + im * im) + _TINY)
            if not filter_.onsets[j]:
                last_re, last_im = load(estimate, at), load(estimate, bins + at)
                re, im = multiply(last_re, last_im, load(rotation, at), load(rotation, bins + at))
            inverse = 1 / sqrt(re * re + im * im + _TINY)
            store(estimate, at, re * inverse)
            store(estimate, bins + at, im * inverse)
    anisotropic_wiener(mixture, powers, estimates, filter_.lam, filter_.rho, estimates)


@kernel
def source_spectrum(
    filter_: OnlineFilter, channel: int, source: int, mask: Floats, mixture: Floats
) -> None:
    """Fill `spectrum`: the posterior in the phase band, and the masked mixture above it.

    `mask` is (bins,), and the channel's `mixture` (2, bins).
    """
    estimate, spectrum = filter_.estimates[channel * len(filter_.powers) + source], filter_.spectrum
    for part in range(2):
        out, low, whole = spectrum[part], estimate[part], mixture[part]
        for at in range(0, len(low), LANES):
            store(out, at, load(low, at))
        for at in range(len(low), len(out), LANES):
            store(out, at, load(mask, at) * load(whole, at))
    spectrum[1, 0] = 0
