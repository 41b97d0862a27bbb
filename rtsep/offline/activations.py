"""A draft from a preset's bases: symmetric windows, and activations run to convergence.

A file also leaves time for transposed copies of the bases, which fit notes that were not taught.
"""

import numpy as np

from rtsep.dsp.bands import plan_bands, pool, spread
from rtsep.dsp.factorisation import even_activations, improve, sharpened
from rtsep.dsp.jit import Floats, Ints
from rtsep.dsp.nmf import FLOOR
from rtsep.dsp.simd import pad_lanes
from rtsep.offline.filters import shares, wiener
from rtsep.offline.transform import Transform, mean_power
from rtsep.preset.model import Bases, Preset

_LONGER = 1.5  # a Hann window this much longer than the stream's resolves the same harmonics
_SEMITONES = np.array([0, -0.3, 0.3, -1, 1, -2, 2], np.float32)
_COST_PER_SEMITONE = 0.13  # in each round, so that a transposed basis must fit clearly better
_SHARPENING = 1.03
# After the first rounds, most of the transposed bases are unused in any one piece.
_FIRST_ROUNDS, _LATER_ROUNDS, _KEPT = 10, 25, 2


class Activations:
    piece_seconds = 4

    def __init__(self, preset: Preset, bases: Bases, sample_rate: int) -> None:
        self._settings, self._sources = preset.settings, len(preset.sources)
        self._transform = Transform.of(sample_rate, _LONGER * preset.settings.window_ms)
        self._bands = plan_bands(preset.bands_hz, self._transform.bins_hz)
        self._emphasis, self._taught = bases.emphasis, len(bases.spectra)
        self._spectra = _transposed(bases, preset.bands_hz)
        self._owners = np.tile(np.repeat(np.arange(self._sources), bases.counts), len(_SEMITONES))
        self._weights: Floats = np.repeat(
            1 / (1 + _COST_PER_SEMITONE * abs(_SEMITONES)), self._taught
        )

    def __call__(self, audio: Floats) -> Floats:
        settings, spectra = self._settings, self._transform.forward(audio)
        power = mean_power(spectra)
        pooled = pad_lanes(np.zeros((len(power), len(self._emphasis))))
        for per_bin, per_band in zip(power, pooled, strict=True):
            pool(self._bands, per_bin, per_band)
        frames = pooled[:, : len(self._emphasis)] ** (1 if settings.beta == 0 else 0.5)
        frames *= self._emphasis
        frames = frames / (frames.sum(axis=1, keepdims=True) + 1e-30) + FLOOR
        activations, used = self._fit(frames)
        bases, owners = self._spectra[used], self._owners[used]
        models = [activations[:, owners == j] @ bases[owners == j] for j in range(self._sources)]
        exponent = settings.mask_exponent / (2 if settings.beta == 0 else 1)
        per_band = shares(shares(np.stack(models)) ** exponent) + settings.mask_floor
        masks = np.empty((self._sources, *power.shape), np.float32)
        for at in np.ndindex(masks.shape[:2]):
            spread(self._bands, per_band[at], masks[at])
        return wiener(self._transform, spectra, masks, len(audio))

    def _fit(self, frames: Floats) -> tuple[Floats, Ints]:
        """The activations of the bases that are used, and which those are."""
        model = np.empty_like(frames)

        def settle(activations: Floats, used: Ints, rounds: int) -> Floats:
            bases = self._spectra[used]
            for _ in range(rounds):
                improve(activations, bases, frames, model, self._settings.beta)
                activations = sharpened(activations, _SHARPENING, self._weights[used])
            return activations

        every = np.arange(len(self._spectra), dtype=np.int32)
        activations = settle(even_activations(frames, len(every)), every, _FIRST_ROUNDS)
        use = np.sum(activations**2, axis=0)
        use[: self._taught] = np.inf
        used = every[np.argsort(-use)[: _KEPT * self._taught]]
        return settle(activations[:, used], used, _LATER_ROUNDS), used


def _transposed(bases: Bases, bands_hz: Floats) -> Floats:
    plain = bases.spectra / (bases.emphasis + FLOOR)
    moved = [np.interp(bands_hz / 2 ** (by / 12), bands_hz, x) for by in _SEMITONES for x in plain]
    spectra = np.array(moved, np.float32) * (bases.emphasis + FLOOR) + FLOOR
    return spectra / spectra.sum(axis=1, keepdims=True)
