"""Backgrounds: recorded noises in layers, and those that are easier to make than to find."""

import torch
from torch import Tensor
from torch.fft import irfft

from presets.recipes.acoustics import Acoustics
from presets.recipes.dataset import Choice, Dataset
from rtsep.learning.training import augment as a

_RECORDED = {
    "noise/*": 0.56,
    "noise/esc10-*": 0.17,
    "noise/*/": 0.1,
    "noise/blanket-*": 0.04,
    "noise/berklee-crowd/*": 0.03,
    "noise/key*": 0.02,
    "music/*": 0.04,
    "instruments/*": 0.02,
    "drums/*": 0.02,
}
PATTERNS = ["noise/*", "music/*", "instruments/*", "drums/*"]


def steady_db(streams: int) -> Tensor:
    """Curves from a ventilator's rumble to a preamplifier's hiss."""
    octaves = (a.curve_hz() / a.log_uniform(streams, 20, 250)).log2().abs()
    bumps = a.wander(streams, 30, a.CURVE_POINTS) * a.uniform(streams, 0, 4)
    return a.uniform(streams, -10, 1) * octaves + bumps + a.colour_db(streams, 14)


def _gaussian(streams: int, bins: int) -> Tensor:
    return torch.view_as_complex(torch.randn(streams, bins, 2))


def coloured(curve_db: Tensor, hz: Tensor) -> Tensor:
    """The spectra of Gaussian noise."""
    return _gaussian(len(curve_db), len(hz)) * a.response(curve_db, hz)


def hum(streams: int, hz: Tensor) -> Tensor:
    """The spectra of mains, fans and whines: steady tones with uneven harmonics."""
    mains = (50 + 10 * a.chance(streams, 0.5)) * (1 + a.chance(streams, 0.5))
    pitch = torch.where(a.chance(streams, 0.6), mains, a.log_uniform(streams, 25, 6000))
    lines = torch.arange(len(hz)) % (pitch / hz[1]).round().long() == 0
    # Harmonics in phase make a buzz of pulses, and at random a smooth drone.
    harmonics = _gaussian(streams, len(hz)) * a.log_uniform(streams, 0.02, 5) + 1
    return (
        harmonics
        * lines
        * (hz > 0)
        * a.response(steady_db(streams) * a.uniform(streams, 0.2, 1), hz)
    )


class Backgrounds:
    def __init__(self, dataset: Dataset, acoustics: Acoustics) -> None:
        self._pool, self._acoustics = dataset.pool, acoustics
        self._choose = Choice(dataset, _RECORDED, narrow=0.4)

    def _recorded(self, streams: int, rate: int, samples: int, in_rooms: bool) -> Tensor:
        spans, hz = self._choose(streams, rate)[0], a.bins_hz(samples, rate)
        spectra = self._pool.read(spans, a.triangular(streams, 7), rate, samples)
        spectra *= a.response(a.colour_db(streams, 16), hz)
        if in_rooms:
            spectra *= self._acoustics.room(a.chance(streams, 0.2), rate, samples, 8)
        gap = a.pause(streams, samples, rate, a.uniform(streams, 0, 4) * a.chance(streams, 0.2))
        return (a.at_level(irfft(spectra, samples)) * gap)[torch.rand(streams).argsort()]

    def _babble(self, voices: Tensor, rate: int) -> Tensor:
        """Crowds of the other streams' voices, in which no one voice stands out."""
        streams, samples = voices.shape
        present = torch.rand(streams, streams) < a.uniform(streams, 7, 24) / streams
        weights = present * (1 - torch.eye(streams)) * (0.5 + 0.5 * torch.rand(streams, streams))
        room = self._acoustics.room(a.chance(streams, 0.9), rate, samples, 14)
        colour = a.response(a.colour_db(streams, 12), a.bins_hz(samples, rate))
        return a.at_level(a.filtered(weights @ voices, room * colour))

    def __call__(self, voices: Tensor, rate: int) -> Tensor:
        """At unit RMS, and shaped like `voices`. One layer leads, and others may lie under it."""
        (streams, samples), hz = voices.shape, a.bins_hz(voices.shape[1], rate)
        swell = a.gain(a.wander(streams, 14, samples) * a.uniform(streams, -4, 5).clamp(min=0))
        layers = [  # each with its chance of leading, and of being there otherwise
            (self._recorded(streams, rate, samples, True), 0.66, 0.3),
            (self._recorded(streams, rate, samples, False), 0.0, 0.35),
            (a.at_level(irfft(coloured(steady_db(streams), hz), samples) * swell), 0.17, 0.35),
            (a.at_level(irfft(hum(streams, hz), samples)), 0.05, 0.08),
            (self._babble(voices, rate), 0.12, 0.06),
        ]
        lot, noise = torch.rand(streams, 1), torch.zeros_like(voices)
        for audio, leading, under in layers:
            quieter = a.gain(a.uniform(streams, -20, 0)) * a.chance(streams, under)
            noise.addcmul_(audio, torch.where((lot >= 0) & (lot < leading), 1.0, quieter))
            lot = lot - leading
        return a.at_level(noise)


def with_floor(stems: Tensor) -> Tensor:
    """No microphone is silent: add a faint hiss to the last source."""
    streams, _, samples = stems.shape
    level = a.gain(a.uniform(streams, -100, -60)) * (a.rms(stems.sum(1)) + 1e-3)
    stems[:, -1].addcmul_(torch.randn(streams, samples), level)
    return stems
