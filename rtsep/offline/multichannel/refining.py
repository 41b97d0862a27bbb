"""Better stems from drafted ones, by the sources' spatial covariances.

The draft gives the first powers and covariances. Both then move towards the likelihood's maximum
(Nugraha, Liutkus and Vincent, 2015), and the multichannel Wiener filter follows.
"""

from dataclasses import dataclass

import numpy as np

from rtsep.offline.filters.wiener import shares
from rtsep.offline.method import distinct_channels
from rtsep.offline.multichannel.full_rank import (
    LEAST_POWER,
    MOST_AXES,
    WHITENING_FLOOR,
    FullRankModel,
)
from rtsep.offline.multichannel.matrices import OuterProducts, PrincipalAxes, by_bin, unit
from rtsep.offline.stft import Spectra, SymmetricStft, mean_power
from rtsep.runtime.jit import Floats

_TOP_HZ = 8000  # above, the draft stays
_LEAST_SECONDS, _FEWEST_WINDOWS = 1, 12
_LEAST_MASK = np.float32(0.001)  # so that position can restore what the draft left out


@dataclass(frozen=True)
class Refinement:
    window_ms: float
    rounds: int
    freedom: float  # of the powers: at zero they stay the draft's, and at one they forget it
    exponent: float  # from the draft's magnitudes to the first powers

    def __call__(self, drafts: Floats, sample_rate: int) -> Floats:
        """From (sources, samples, channels) to the same, with the same sum."""
        audio, seconds = drafts.sum(axis=0), drafts.shape[1] / sample_rate
        if seconds < _LEAST_SECONDS or (size := distinct_channels(audio)) < 2:
            return drafts
        window_ms = min(self.window_ms, 1000 * seconds / _FEWEST_WINDOWS)
        stft = SymmetricStft.of(sample_rate, window_ms)
        spectra = [_low_band(stft, draft) for draft in drafts]
        masks = shares(np.array([mean_power(x) for x in spectra]) ** np.float32(self.exponent / 2))
        mixture = by_bin(np.sum(spectra, axis=0))
        model, drafted = _start(mixture, masks, min(size, MOST_AXES))
        powers = drafted
        for _ in range(self.rounds):
            moved = model.freed(powers, covariances=True) / drafted
            powers = drafted * moved ** np.float32(self.freedom)
        image, stems = model.images(powers, mixture), drafts.copy()
        levels = np.abs(mixture).sum(axis=0)[..., None]
        sounding = levels > 1e-4 * levels.mean()  # a dead channel holds only the drafts' rounding
        for source, own in enumerate(spectra[:-1]):
            changes = (image(source).transpose(1, 2, 0) - own) * sounding
            for channel in range(audio.shape[1]):
                change = stft.inverse(changes[channel, None], len(audio))[:, 0]
                stems[source, :, channel] += change
                stems[-1, :, channel] -= change
        return stems


def _low_band(stft: SymmetricStft, audio: Floats) -> Spectra:
    """A channel at a time, to spare memory."""
    bins = np.sum(stft.bins_hz <= _TOP_HZ)
    return np.array([stft.forward(x[:, None])[0, :, :bins].copy() for x in audio.T])


def _start(mixture: Spectra, masks: Floats, size: int) -> tuple[FullRankModel, Floats]:
    """Each source's covariance is the mean direction of its bins, and its power is their share."""
    axes = PrincipalAxes(mixture, size, WHITENING_FLOOR)
    directions = OuterProducts(unit(axes.whitened))
    model = FullRankModel(axes, directions.sums(np.ascontiguousarray(masks.transpose(2, 0, 1))))
    gains = np.einsum("fjmm,fm->jf", model.covariances, np.sum(np.abs(axes.colouring) ** 2, axis=1))
    power = np.sum(np.abs(mixture) ** 2, axis=1).T
    return model, (masks + _LEAST_MASK) * power / gains.real.astype(np.float32)[
        :, None
    ] + LEAST_POWER
