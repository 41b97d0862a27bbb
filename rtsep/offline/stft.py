"""The short-time Fourier transform of a whole signal, with symmetric windows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from rtsep.runtime.jit import Floats

Spectra = NDArray[np.complex64]


@dataclass(frozen=True)
class SymmetricStft:
    """A tight frame: `inverse` undoes `forward` and is its adjoint, and both keep energy.

    Audio is (..., samples, channels), and spectra are (..., channels, frames, bins).
    """

    sample_rate: int
    hop: int
    overlaps: int = 4
    root: bool = False  # the square root of the window, whatever the overlap

    @classmethod
    def of(cls, sample_rate: int, window_ms: float, overlaps: int = 4) -> "SymmetricStft":
        """With the nearest window that transforms quickly, which is within a sixth of this."""
        wanted = window_ms * sample_rate / 1000 / overlaps
        hops = (factor << octave for factor in (4, 5, 6) for octave in range(20))
        hop = min(hops, key=lambda hop: max(hop / wanted, wanted / hop))
        return cls(sample_rate, hop, overlaps)

    @property
    def size(self) -> int:
        return self.hop * self.overlaps

    @property
    def frames_per_second(self) -> float:
        return self.sample_rate / self.hop

    @property
    def bins_hz(self) -> NDArray[np.floating]:
        return scipy.fft.rfftfreq(self.size, 1 / self.sample_rate)

    @cached_property
    def window(self) -> Floats:
        """Hann, or its square root where only two frames overlap."""
        sine = np.sin(np.pi * np.arange(self.size) / self.size)
        window = sine if self.root or self.overlaps == 2 else sine**2
        return (window * np.sqrt(self.hop / (window @ window))).astype(np.float32)

    def frames(self, audio: Floats) -> Floats:
        """Windowed, as (..., channels, frames, size). The first ends with the first hop."""
        margin = self.size - self.hop
        widths = [(0, 0)] * (audio.ndim - 1) + [(margin, margin + -audio.shape[-2] % self.hop)]
        padded = np.pad(np.ascontiguousarray(audio.swapaxes(-1, -2)), widths)
        return sliding_window_view(padded, self.size, axis=-1)[..., :: self.hop, :] * self.window

    def overlap_add(self, frames: Floats, samples: int) -> Floats:
        *outer, count, _ = frames.shape
        parts = frames.reshape(*outer, count, self.overlaps, self.hop)
        hops = np.zeros((*outer, count + self.overlaps - 1, self.hop), frames.dtype)
        for i, window in enumerate(self.window.reshape(self.overlaps, self.hop)):
            hops[..., i : i + count, :] += parts[..., i, :] * window
        margin = self.size - self.hop
        return hops.reshape(*outer, -1)[..., margin : margin + samples].swapaxes(-1, -2)

    def forward(self, audio: Floats) -> Spectra:
        return scipy.fft.rfft(self.frames(audio), norm="ortho")

    def inverse(self, spectra: Spectra, samples: int) -> Floats:
        return self.overlap_add(scipy.fft.irfft(spectra, self.size, norm="ortho"), samples)


def mean_power(spectra: Spectra) -> Floats:
    """Over the channels, which unlike their sum does not cancel in antiphase."""
    return (np.abs(spectra) ** 2).mean(axis=-3)
