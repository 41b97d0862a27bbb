"""The online STFT: from each channel's newest samples to spectra, and back."""

import math

import numpy as np

from rtsep.dsp.completion import Completion, complete, fit_predictor, plan_completion
from rtsep.dsp.fft import irfft, plan_fft, rfft
from rtsep.dsp.vectors import apply_window, mean_power
from rtsep.dsp.windows import Framing
from rtsep.runtime.jit import Floats, kernel
from rtsep.runtime.simd import LANES, load, maximum, pad_lanes, splat, total
from rtsep.runtime.structs import Struct, Tensor, Vector

_DC_MEMORY_MS = 100


class OnlineStft(Struct):
    hop: int
    dc_step: float
    asymmetric_window: Vector
    analysis_window: Vector
    synthesis_window: Vector
    dc_window: Vector
    plan: Tensor
    completion: Completion
    frame: Vector
    dc: Vector  # per channel; kept out of the spectra
    level: Vector  # per channel: the frame's mean magnitude
    spectra: Tensor  # (channels, 2, bins)
    power: Vector  # the channels' mean


def plan_stft(framing: Framing, channels: int) -> OnlineStft:
    bins = framing.size // 2 + 1
    dc_window = np.hanning(framing.past)
    return OnlineStft(
        hop=framing.hop,
        dc_step=1 - math.exp(-framing.hop_ms / _DC_MEMORY_MS),
        asymmetric_window=pad_lanes(framing.asymmetric_window()),
        analysis_window=pad_lanes(framing.analysis_window()),
        synthesis_window=framing.synthesis_window().astype(np.float32),
        dc_window=pad_lanes(dc_window / dc_window.sum()),
        plan=plan_fft(framing.size),
        completion=plan_completion(framing),
        frame=np.zeros(framing.size, np.float32),
        dc=np.zeros(channels, np.float32),
        level=np.zeros(channels, np.float32),
        spectra=pad_lanes(np.zeros((channels, 2, bins))),
        power=pad_lanes(np.zeros(bins)),
    )


@kernel
def _track_dc(stft: OnlineStft, channel: int, samples: Floats) -> None:
    window, mean, size = stft.dc_window, splat(0), splat(0)
    for at in range(0, len(window), LANES):
        weighted = load(window, at) * load(samples, at)
        mean += weighted
        size += maximum(weighted, 0 - weighted)
    dc = stft.dc[channel] + stft.dc_step * (total(mean) - stft.dc[channel])
    # Never larger than the frame itself, so that silence is silent at once.
    level = stft.level[channel] = total(size)
    stft.dc[channel] = min(max(dc, -level), level)


@kernel
def analyse(stft: OnlineStft, history: Floats) -> None:
    """Fill `spectra` and `power` from `history`, (channels, past), whose newest sample is last."""
    frame, spectra, plan, completion = stft.frame, stft.spectra, stft.plan, stft.completion
    for channel in range(len(history)):
        _track_dc(stft, channel, history[channel])
        apply_window(stft.asymmetric_window, history[channel], float(stft.dc[channel]), frame)
        rfft(frame, spectra[channel], plan)
    mean_power(spectra, stft.power)
    if len(completion.fade):
        fit_predictor(completion, stft.power, plan)
        for channel in range(len(history)):
            apply_window(stft.analysis_window, history[channel], float(stft.dc[channel]), frame)
            complete(completion, frame, plan)
            rfft(frame, spectra[channel], plan)
        mean_power(spectra, stft.power)


@kernel
def overlap_add(stft: OnlineStft, spectrum: Floats, out: Floats) -> None:
    """Add the newest samples of the frame with `spectrum`, (2, bins), to `out[:latency]`."""
    window = stft.synthesis_window
    irfft(spectrum, stft.frame, stft.plan)
    newest = stft.frame[len(stft.analysis_window) - len(window) :]
    for i in range(len(window)):
        out[i] += window[i] * newest[i]
