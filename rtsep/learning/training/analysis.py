"""The engine's analysis, features and synthesis in PyTorch, for many frames at once."""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.fft import irfft, rfft
from torch.nn.functional import pad

from rtsep.dsp.bands import band_matrices
from rtsep.dsp.completion import spectral_floor
from rtsep.dsp.windows import Framing, rise
from rtsep.estimators.lstm import shapes

TINY = 1e-14  # of power; training audio has unit RMS


def floats(values: Any) -> Tensor:
    return torch.tensor(np.array(values, np.float32))


def power_of(spectra: Tensor) -> Tensor:
    return spectra.real**2 + spectra.imag**2


def _running_mean(hops: int, hop_ms: float, memory_ms: float) -> Tensor:
    """The matrix of an exponential mean that starts as a plain one."""
    rows = np.zeros((hops, hops))
    for hop in range(hops):
        step = max(1 - math.exp(-hop_ms / memory_ms), 1 / (hop + 1))
        rows[hop] = (1 - step) * rows[hop - 1]
        rows[hop, hop] = step
    return floats(np.where(rows > 1e-12, rows, 0))


class Heard(NamedTuple):
    spectra: Tensor  # (streams, hops, bins)
    power: Tensor  # (streams, hops, bands)
    features: Tensor  # (streams, hops, OWN_ROWS, bands)


class Analysis:
    """Audio is (streams, samples). This is for a GPU, and `CompiledAnalysis` for a processor."""

    def __init__(self, framing: Framing, hops: int) -> None:
        self.framing, self.hops = framing, hops
        self.stride = shapes.core_stride(framing.hop_ms)
        self._asymmetric = floats(framing.asymmetric_window())
        self._analysis = floats(framing.analysis_window())
        self._synthesis = floats(framing.synthesis_window())
        self._completed = floats(framing.completed_window())
        self._fade = floats(rise(framing.future)[::-1])
        self._fold = floats(np.r_[0.5, np.ones(framing.size // 2 - 1), 0.5])
        self._pooling, self._spreading = map(
            floats, band_matrices(shapes.BANDS_HZ, framing.bins_hz())
        )
        self._slow, self._fast, self._level = (
            _running_mean(hops, framing.hop_ms, memory_ms)
            for memory_ms in (shapes.SLOW_MEMORY_MS, shapes.FAST_MEMORY_MS, shapes.LEVEL_MEMORY_MS)
        )

    def hear(self, audio: Tensor) -> Heard:
        """Frame `t` ends at sample `(t + 1) * hop`, and is completed as in `dsp.completion`."""
        spectra = self._spectra(self._with_past(audio))
        power = self.band_power(spectra)
        return Heard(spectra, power, self._features(power))

    def _with_past(self, audio: Tensor) -> Tensor:
        return pad(audio, (self.framing.past - self.framing.hop, 0))

    def _spectra(self, padded: Tensor) -> Tensor:
        framing = self.framing
        size, past = framing.size, framing.past
        frames = padded.unfold(-1, past, framing.hop)
        seen = frames * self._analysis
        if not framing.future:
            return rfft(seen, size)
        power = power_of(rfft(frames * self._asymmetric, size))
        floored = power / (power.sum(-1, keepdim=True) + TINY) + spectral_floor(framing)
        cepstrum = irfft(floored.log())[..., : size // 2 + 1] * self._fold
        factor = rfft(cepstrum, size).exp()
        innovation = irfft(rfft(seen, size) / factor)[..., :past]
        predicted = irfft(rfft(innovation, size) * factor)[..., past : past + framing.future]
        return rfft(torch.cat([seen, predicted * self._fade], -1), size)

    def band_power(self, spectra: Tensor) -> Tensor:
        return power_of(spectra) @ self._pooling

    def example_power(self, audio: Tensor, step: int) -> Tensor:
        """An example's future is known, so its frames need no prediction."""
        frames = audio.unfold(-1, len(self._completed), step)
        return self.band_power(rfft(frames * self._completed, self.framing.size))

    def true_power(self, audio: Tensor) -> Tensor:
        """Of the frames at which the core runs, with their true future in place of a prediction."""
        hop = self.framing.hop
        padded = pad(audio, (self.framing.past - hop, self.framing.future))
        return self.example_power(padded, self.stride * hop)

    def _features(self, power: Tensor) -> Tensor:
        mean = power.mean(-1, keepdim=True) + TINY
        level = (self._level @ mean**shapes.LEVEL_COMPRESSION) ** (1 / shapes.LEVEL_COMPRESSION)
        logs = (power + (shapes.FRAME_FLOOR * mean + shapes.LEVEL_FLOOR * level)).log()
        rows = [
            shapes.SLOW_SCALE * (logs - self._slow @ logs),
            shapes.FAST_SCALE * (logs - self._fast @ logs),
            shapes.LEVEL_SCALE * (logs - level.log()) + shapes.LEVEL_OFFSET,
        ]
        return torch.stack(rows, -2).clamp(-shapes.FEATURE_LIMIT, shapes.FEATURE_LIMIT)

    def synthesise(self, spectra: Tensor, masks: Tensor) -> Tensor:
        """Under `masks`, (streams, sources, hops, bands), the samples where all frames overlap.

        They start with the newest hop of the first frame.
        """
        hop, latency, past = self.framing.hop, self.framing.latency, self.framing.past
        frames = irfft((masks @ self._spreading) * spectra[:, None])[..., past - latency : past]
        parts = (frames * self._synthesis).split(hop, -1)[::-1]
        hops = frames.shape[-2] - len(parts) + 1
        added = torch.stack([x[..., age : age + hops, :] for age, x in enumerate(parts)]).sum(0)
        return added.flatten(-2)
