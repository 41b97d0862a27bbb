"""Low-latency windows: a long analysis window and a short synthesis window.

After Mauler and Martin (2007). Their product is a Hann window over the frame's newest samples,
so latency is that Hann window's length, not the frame's.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rtsep.dsp.fft import fft_size
from rtsep.runtime.simd import padded

MAX_HOP_MS = 13


def rise(samples: int) -> NDArray[np.floating]:
    """The first half of a square-root Hann window."""
    return np.sin(np.pi / 2 * (np.arange(samples) + 0.5) / max(samples, 1))


@dataclass(frozen=True)
class Framing:
    """How a stream at one rate is cut into frames. Lengths are in samples."""

    sample_rate: int
    hop: int
    latency: int  # the synthesis window
    past: int  # the samples that a frame has seen
    future: int  # the samples that frame completion predicts

    @classmethod
    def of(
        cls, sample_rate: int, *, latency_ms: float, window_ms: float, completion_ms: float
    ) -> "Framing":
        overlaps = 2 * math.ceil(latency_ms / 2 / MAX_HOP_MS)
        hop = int(latency_ms * sample_rate / 1000 / overlaps)
        past = padded(max(round(window_ms * sample_rate / 1000), hop * overlaps))
        return cls(sample_rate, hop, hop * overlaps, past, int(completion_ms * sample_rate / 1000))

    @property
    def size(self) -> int:
        return fft_size(self.past + self.future)

    @property
    def hop_ms(self) -> float:
        return 1000 * self.hop / self.sample_rate

    @property
    def bin_hz(self) -> float:
        return self.sample_rate / self.size

    def bins_hz(self) -> NDArray[np.floating]:
        return np.arange(self.size // 2 + 1) * self.bin_hz

    def asymmetric_window(self) -> NDArray[np.floating]:
        edge = self.latency // 2
        return np.concatenate([rise(self.past - edge), rise(edge)[::-1]])

    def analysis_window(self) -> NDArray[np.floating]:
        """A frame that will be completed stays open at its newest edge."""
        window = self.asymmetric_window()
        if self.future:
            window[-(self.latency // 2) :] = 1
        return window

    def completed_window(self) -> NDArray[np.floating]:
        """Over a frame's past and its future, where that is known and needs no prediction."""
        return np.concatenate([self.analysis_window(), rise(self.future)[::-1]])

    def synthesis_window(self) -> NDArray[np.floating]:
        """For the newest `latency` samples."""
        half = rise(self.latency // 2) ** 2
        hann = np.concatenate([half, half[::-1]]) * (2 * self.hop / self.latency)
        return hann / self.analysis_window()[-self.latency :]
