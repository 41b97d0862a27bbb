"""A draft from a preset's bases: symmetric windows, and activations run to convergence.

A file also leaves time to let the bases adapt to it, and for transposed copies of them, which fit
notes that were not taught. Those can fit the wrong source too, so a fit without them has a say.
"""

import numpy as np

from rtsep.dsp.bands import plan_bands, pool, spread
from rtsep.estimators.nmf.estimator import Nmf
from rtsep.estimators.nmf.factorisation import even_activations, improve, sharpened
from rtsep.estimators.nmf.incremental import FLOOR
from rtsep.offline.filters.wiener import shares, wiener
from rtsep.offline.stft import SymmetricStft, mean_power
from rtsep.preset.model import Preset
from rtsep.runtime.jit import Floats, Ints
from rtsep.runtime.simd import pad_lanes

_LONGER = 1.5  # a Hann window this much longer than the stream's resolves the same harmonics
_SEMITONES = np.array([0, -0.3, 0.3, -1, 1, -2, 2], np.float32)
_COST_PER_SEMITONE = 0.13  # in each round, so that a transposed basis must fit clearly better
_SHARPENING = 1.03
_FIRST_ROUNDS, _LATER_ROUNDS = 10, 30
_KEPT = 2  # times the taught bases: after the first rounds, most transposed ones are unused
_ADAPTING_ROUNDS = 5  # the last; with more, sources learn each other
_LOYALTY = 3  # the weight of what a basis was taught, against a piece that uses it as most do
_TRUST = 0.7  # in the fit with transposed bases


class Activations:
    piece_seconds = 4

    def __init__(self, preset: Preset, bases: Nmf, sample_rate: int) -> None:
        self._settings, self._sources = preset.settings, len(preset.sources)
        self._stft = SymmetricStft.of(sample_rate, _LONGER * preset.settings.window_ms)
        self._bands = plan_bands(preset.bands_hz, self._stft.bins_hz)
        self._emphasis, self._taught = bases.emphasis, len(bases.spectra)
        self._spectra = _transposed(bases, preset.bands_hz)
        self._owners = np.tile(np.repeat(np.arange(self._sources), bases.counts), len(_SEMITONES))
        self._weights: Floats = np.repeat(
            1 / (1 + _COST_PER_SEMITONE * abs(_SEMITONES)), self._taught
        )

    def __call__(self, audio: Floats) -> Floats:
        spectra = self._stft.forward(audio)
        power = mean_power(spectra)
        frames, taught = self._frames(power), np.arange(self._taught, dtype=np.int32)
        plain = self._shares(frames, even_activations(frames, len(taught)), taught)
        per_band = plain + _TRUST * (self._shares(frames, *self._most_used(frames)) - plain)
        masks = np.empty((self._sources, *power.shape), np.float32)
        for at in np.ndindex(masks.shape[:2]):
            spread(self._bands, per_band[at], masks[at])
        return wiener(self._stft, spectra, masks + self._settings.mask_floor, len(audio))

    def _frames(self, power: Floats) -> Floats:
        """What the bases model, (frames, bands), with a mean sum of one."""
        pooled = pad_lanes(np.zeros((len(power), len(self._emphasis))))
        for per_bin, per_band in zip(power, pooled, strict=True):
            pool(self._bands, per_bin, per_band)
        frames = pooled[:, : len(self._emphasis)] ** (1 if self._settings.beta == 0 else 0.5)
        frames *= self._emphasis
        return frames / (frames.sum() / len(frames) + 1e-30) + FLOOR

    def _most_used(self, frames: Floats) -> tuple[Floats, Ints]:
        """First activations of the taught bases and of the best transposed ones, and which."""
        every = np.arange(len(self._spectra), dtype=np.int32)
        start = even_activations(frames, len(every))
        activations, _ = self._settled(frames, start, every, _FIRST_ROUNDS, adapting=0)
        use = np.sum(activations**2 / activations.sum(axis=1, keepdims=True), axis=0)
        use[: self._taught] = np.inf
        used = every[np.argsort(-use)[: _KEPT * self._taught]]
        return activations[:, used], used

    def _shares(self, frames: Floats, start: Floats, used: Ints) -> Floats:
        """Each source's, per frame and band, once the `used` bases have settled."""
        activations, bases = self._settled(frames, start, used, _LATER_ROUNDS, _ADAPTING_ROUNDS)
        owned = (self._owners[used] == source for source in range(self._sources))
        models = np.stack([activations[:, own] @ bases[own] for own in owned])
        return shares(shares(models) ** self._settings.model_exponent)

    def _settled(
        self, frames: Floats, activations: Floats, used: Ints, rounds: int, adapting: int
    ) -> tuple[Floats, Floats]:
        bases = taught = self._spectra[used]
        model, beta = np.empty_like(frames), self._settings.beta
        for remaining in reversed(range(rounds)):
            improve(activations, bases, frames, model, beta)
            activations = sharpened(activations, _SHARPENING, self._weights[used])
            if remaining < adapting:
                heard, use = bases.copy(), activations.sum(axis=0)[:, None]
                improve(heard.T, activations.T, frames.T, model.T, beta)
                bases = use * heard + _LOYALTY * use.mean() * taught
                bases /= bases.sum(axis=1, keepdims=True)
        return activations, bases


def _transposed(bases: Nmf, bands_hz: Floats) -> Floats:
    plain = bases.spectra / (bases.emphasis + FLOOR)
    moved = [np.interp(bands_hz / 2 ** (by / 12), bands_hz, x) for by in _SEMITONES for x in plain]
    spectra = np.array(moved, np.float32) * (bases.emphasis + FLOOR) + FLOOR
    return spectra / spectra.sum(axis=1, keepdims=True)
