"""What the voice methods share: a spectrogram of the voice's band, and two stems from it."""

import math
from functools import cached_property

import numpy as np

from rtsep.offline.method import Mixture
from rtsep.offline.stft import SymmetricStft, mean_power
from rtsep.runtime.jit import Floats

# Whatever lies outside this band is accompaniment, so high sample rates cost little more.
_LOWEST_HZ, _HIGHEST_HZ = 100, 16_000


class Song:
    def __init__(self, mixture: Mixture, window_ms: float, overlaps: int = 4) -> None:
        self._audio = mixture.audio
        self.stft = SymmetricStft.of(mixture.sample_rate, window_ms, overlaps)
        self.frames_per_second = self.stft.frames_per_second
        self.bin_hz = mixture.sample_rate / self.stft.size
        bins = math.ceil(_HIGHEST_HZ / self.bin_hz)
        self._spectra = np.concatenate(
            [self.stft.forward(x[:, None])[..., :bins].copy() for x in self._audio.T]
        )

    @cached_property
    def magnitudes(self) -> Floats:
        """(channels, frames, bins)"""
        return np.abs(self._spectra)

    @cached_property
    def power(self) -> Floats:
        """(frames, bins)"""
        return mean_power(self._spectra)

    def frames_in(self, seconds: float) -> int:
        return round(seconds * self.frames_per_second)

    def bins_in(self, hz: float) -> int:
        return round(hz / self.bin_hz)

    def stems(self, vocal_mask: Floats) -> Floats:
        """The mask is (frames, bins), or one such for each channel."""
        spectra = self._spectra * vocal_mask
        spectra[..., : math.ceil(_LOWEST_HZ / self.bin_hz)] = 0
        channels = [self.stft.inverse(x[None], len(self._audio)) for x in spectra]
        return with_accompaniment(np.concatenate(channels, axis=1), self._audio)


def with_accompaniment(vocals: Floats, audio: Floats) -> Floats:
    return np.stack([vocals, audio - vocals])
