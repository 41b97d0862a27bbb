"""How far estimated stems are from the truth, in decibels. Mixtures have about unit RMS.

Stems are (streams, sources, samples).
"""

from typing import NamedTuple

import torch
from torch import Tensor

from rtsep.learning.training.analysis import power_of

_HOP_SECONDS = 0.016
_COMPRESSION = 0.3  # about how loudness grows with magnitude
_PHASE_SHARE = 0.3
_LOST_WEIGHT = 1.5  # in doubt, as at a word's onset, a leak is the lesser harm
_TREBLE_HZ, _TREBLE_WEIGHT = 8000, 0.3
_MASK_COMPRESSION = 0.65  # under one, so that more than the few loudest bands teach
_SYLLABLES_FRAMES, _THIRD_OCTAVES = 24, 15


class Loss(NamedTuple):
    """The weight of each term."""

    waveform: float
    spectrum: float  # compressed, so that quiet leaks and lost consonants count
    envelope: float = 0.0  # third octaves' rise and fall, as STOI has them
    mask: float = 0.0  # see `cross_entropy`
    floor: float = 5e-4  # under the mixture's power, where the waveform's error levels off

    def __call__(self, estimates: Tensor, stems: Tensor, mixture: Tensor, rate: int) -> Tensor:
        level = mixture.square().mean(-1, keepdim=True) + 0.01
        error = (estimates - stems).square().mean(-1) / level + self.floor
        total = self.waveform * 10 * error.log10()
        if not self.spectrum:
            return total.mean()
        ours, true, mixed = (_spectrogram(x, rate) for x in (estimates, stems, mixture[:, None]))
        hz = torch.arange(ours.shape[-1]) / (2 * _HOP_SECONDS)
        total = total + self.spectrum * _compressed_error_db(ours, true, mixed, hz)
        if self.envelope:
            shape = _envelopes(power_of(ours), hz) - _envelopes(power_of(true), hz)
            total = total + self.envelope * shape.square().sum(-2).mean((-2, -1))
        return total.mean()


def cross_entropy(log_masks: Tensor, powers: Tensor) -> Tensor:
    """Against the true `powers`' ideal ratio masks. Both are (streams, sources, frames, bands).

    An error in decibels hardly moves a mask that is sure and wrong, and rewards one that is sure
    and right, so on its own it teaches a network to pass everything.
    """
    total = powers.sum(1, keepdim=True) + 1e-12
    weights = total**_MASK_COMPRESSION
    weights = weights / weights.sum((2, 3), keepdim=True)
    return -(weights * powers / total * log_masks).sum() / len(powers)


def _spectrogram(audio: Tensor, rate: int) -> Tensor:
    hop = round(_HOP_SECONDS * rate)
    return torch.fft.rfft(audio.unfold(-1, 2 * hop, hop) * (torch.hann_window(2 * hop) / hop))


def _compressed_error_db(ours: Tensor, true: Tensor, mixed: Tensor, hz: Tensor) -> Tensor:
    powers = [power_of(x) + 1e-9 for x in (ours, true, mixed)]
    a, b, whole = (power ** (_COMPRESSION / 2) for power in powers)
    cosine = (ours * true.conj()).real * (powers[0] * powers[1]).rsqrt()
    # Where either is at the floor, there is no phase to compare.
    turned = 2 * a * b * (1 - cosine) * (torch.minimum(powers[0], powers[1]) > 1e-8)
    error = (a - b).square() * torch.where(a < b, _LOST_WEIGHT, 1.0) + _PHASE_SHARE * turned
    weights = torch.where(hz < _TREBLE_HZ, 1.0, _TREBLE_WEIGHT)
    return (
        10
        * (
            (error * weights).sum((-2, -1)) / (whole.square() * weights).sum((-2, -1)) + 0.012
        ).log10()
    )


def _envelopes(power: Tensor, hz: Tensor) -> Tensor:
    """Each third octave's level over a few syllables, as a vector of length under one."""
    bands = (3 * (hz / 150).log2()).round()[:, None] == torch.arange(_THIRD_OCTAVES)
    frames = power.shape[-2] // _SYLLABLES_FRAMES * _SYLLABLES_FRAMES
    envelopes = (power[..., :frames, :] @ bands.float() + 1e-8).sqrt()
    envelopes = envelopes.unflatten(-2, (-1, _SYLLABLES_FRAMES))
    envelopes = envelopes - envelopes.mean(-2, keepdim=True)
    return envelopes * (envelopes.square().sum(-2, keepdim=True) + 3e-4).rsqrt()


def si_sdr_db(estimates: Tensor, stems: Tensor) -> Tensor:
    fitted = stems * ((estimates * stems).sum(-1) / (stems.square().sum(-1) + 1e-9))[..., None]
    energies = (x.square().sum(-1) + 1e-9 for x in (fitted, estimates - fitted))
    return 10 * (next(energies) / next(energies)).log10()
