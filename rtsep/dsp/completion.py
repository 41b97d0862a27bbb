"""Frame completion: continue every partial past the frame's newest edge, with its own phase.

The output comes from that edge, where a sharp mask lacks the future samples that its impulse
response needs. Linear prediction supplies them at no latency: whiten the frame with the
minimum-phase factor G of its power spectrum, end the innovation at the edge, and colour it again.
"""

import numpy as np

from rtsep.dsp.fft import irfft, rfft
from rtsep.dsp.functions import log, multiply, phasor
from rtsep.dsp.vectors import apply_window, fill, sum_of
from rtsep.dsp.windows import Framing, rise
from rtsep.runtime.jit import Floats, kernel
from rtsep.runtime.simd import LANES, load, pad_lanes, sqrt, store
from rtsep.runtime.structs import Matrix, Struct, Vector

# The spectrum is floored 40 dB under the level it would have if it were spread over this band.
_FLOOR, _FLOOR_BAND_HZ = 1e-4, 22050


class Completion(Struct):
    past: int
    floor: float
    fold: Vector  # turns the cepstrum of the power into that of G
    fade: Vector  # over the predicted samples
    factor: Matrix  # G
    spectrum: Matrix
    signal: Vector


def spectral_floor(framing: Framing) -> float:
    """Per bin, for a power spectrum that sums to one."""
    return _FLOOR * framing.bin_hz / _FLOOR_BAND_HZ


def plan_completion(framing: Framing) -> Completion:
    half = framing.size // 2
    return Completion(
        past=framing.past,
        floor=spectral_floor(framing),
        fold=pad_lanes(np.r_[0.5, np.ones(half - 1), 0.5]),
        fade=pad_lanes(rise(framing.future)[::-1]),
        factor=pad_lanes(np.zeros((2, half + 1))),
        spectrum=pad_lanes(np.zeros((2, half + 1))),
        signal=pad_lanes(np.zeros(framing.size)),
    )


@kernel
def fit_predictor(completion: Completion, power: Floats, plan: Floats) -> None:
    """Find G with |G|² proportional to `power`, (bins,), by folding the cepstrum."""
    factor, spectrum, signal = completion.factor, completion.spectrum, completion.signal
    bins, floor = len(power), completion.floor
    scale = 1 / (sum_of(power) + 1e-30)
    for at in range(0, bins, LANES):
        floored = load(power, at) * scale + floor
        store(factor, at, sqrt(floored))
        store(spectrum, at, log(floored))
        store(spectrum, bins + at, 0)
    irfft(spectrum, signal, plan)
    apply_window(completion.fold, signal, 0.0, signal)
    rfft(signal, spectrum, plan)
    for at in range(0, bins, LANES):
        magnitude = load(factor, at)
        cos, sin = phasor(load(spectrum, bins + at))
        store(factor, at, magnitude * cos)
        store(factor, bins + at, magnitude * sin)


@kernel
def complete(completion: Completion, frame: Floats, plan: Floats) -> None:
    """Write the prediction into `frame`, (FFT size,), after its `past` samples, which stay."""
    factor, spectrum, signal = completion.factor, completion.spectrum, completion.signal
    bins, past = factor.shape[1], completion.past
    rfft(frame, spectrum, plan)
    for at in range(0, bins, LANES):
        gr, gi = load(factor, at), load(factor, bins + at)
        re, im = multiply(load(spectrum, at), load(spectrum, bins + at), gr, 0 - gi)
        inverse = 1 / (gr * gr + gi * gi)
        store(spectrum, at, re * inverse)
        store(spectrum, bins + at, im * inverse)
    irfft(spectrum, signal, plan)
    fill(signal[past:], 0.0)
    rfft(signal, spectrum, plan)
    for at in range(0, bins, LANES):
        gr, gi = load(factor, at), load(factor, bins + at)
        re, im = multiply(load(spectrum, at), load(spectrum, bins + at), gr, gi)
        store(spectrum, at, re)
        store(spectrum, bins + at, im)
    irfft(spectrum, signal, plan)
    apply_window(completion.fade, signal[past:], 0.0, frame[past:])
