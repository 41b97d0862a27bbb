"""The engine's analysis, features and synthesis in PyTorch, for many frames at once."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.fft import irfft, rfft
from torch.nn.functional import pad

from rtsep.dsp.bands import band_matrices
from rtsep.dsp.completion import spectral_floor
from rtsep.dsp.stft import plan_stft
from rtsep.dsp.windows import Framing, rise
from rtsep.estimators.lstm import shapes
from rtsep.learning.frames import frame_spectra
from rtsep.runtime.simd import aligned_zeros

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


class Analysis:
    """Audio is (streams, samples), and spectra are (streams, hops, bins)."""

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

    def spectra(self, audio: Tensor) -> Tensor:
        """Frame `t` ends at sample `(t + 1) * hop`, and is completed as in `dsp.completion`."""
        padded = pad(audio, (self.framing.past - self.framing.hop, 0))
        return self.parallel_spectra(padded) if audio.is_cuda else self.compiled_spectra(padded)

    def compiled_spectra(self, padded: Tensor) -> Tensor:
        """By the engine's own kernels, which on a processor take a tenth of the time."""
        stft, history = plan_stft(self.framing, 1), aligned_zeros(1, self.framing.past)
        stft.dc_step = 0.0  # training audio has no offset
        parts = aligned_zeros(self.hops, *stft.spectra.shape[1:])
        spectra = torch.empty(
            len(padded), self.hops, self.framing.size // 2 + 1, dtype=torch.complex64
        )
        for signal, out in zip(padded, spectra, strict=True):
            frame_spectra(stft, history, signal.numpy(), parts)
            torch.complex(*torch.from_numpy(parts)[..., : out.shape[1]].unbind(1), out=out)
        return spectra

    def parallel_spectra(self, padded: Tensor) -> Tensor:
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

    def features(self, power: Tensor) -> Tensor:
        """From (streams, hops, bands) to (streams, hops, OWN_ROWS, bands)."""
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
