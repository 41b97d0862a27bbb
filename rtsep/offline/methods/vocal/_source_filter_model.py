"""Durrieu's model of a song's power, (frames, bins), fitted under the Itakura-Saito divergence:

    power ≈ (pitches @ combs) × (vowels @ shapes @ bumps) + activations @ bases
             the voice's source   its smooth filter          the accompaniment

Combs and bumps are fixed.
"""

from collections.abc import Callable

import numpy as np

from rtsep.offline.filters.wiener import shares
from rtsep.runtime.jit import Floats

_SHAPES, _BASES = 10, 20
_BUMP_HZ = 270  # apart
_FLOOR = np.float32(1e-5)  # of the mixture's power
_TINY = np.float32(1e-12)  # keeps factors above the denormals, which are slow


class Model:
    def __init__(self, power: Floats, combs: Floats, allowed: Floats, bin_hz: float) -> None:
        """`allowed`, (frames, pitches), is one where a pitch may sound, and zero elsewhere."""
        rng, (frames, bins) = np.random.default_rng(0), power.shape

        def weights(rows: int, columns: int) -> Floats:
            return shares(rng.random((columns, rows), np.float32) + 0.1).T.copy()

        self._power, self._combs, self._allowed = power + _FLOOR, combs, allowed
        self._bumps = _bumps(bins, _BUMP_HZ / bin_hz)
        # Each side starts with a flat spectrum, and half of each frame's power.
        halves = self._power.mean(axis=1, keepdims=True) / 2
        self._pitches = halves * shares(allowed.T).T * allowed
        self._vowels = weights(frames, _SHAPES)
        self._shapes = weights(_SHAPES, len(self._bumps)) * len(self._bumps)
        self._activations = halves * weights(frames, _BASES)
        self._bases = weights(_BASES, bins) * bins
        self._source = self._pitches @ combs
        self._filter = self._vowels @ (self._shapes @ self._bumps)
        self._music = self._activations @ self._bases

    @property
    def pitch_energies(self) -> Floats:
        return self._pitches * (self._filter @ self._combs.T)

    @property
    def vocal_mask(self) -> Floats:
        return shares(np.stack([self._source * self._filter, self._music]))[0]

    def improve(self) -> None:
        """Update each factor once."""
        combs, bumps = self._combs, self._bumps
        self._update(self._pitches, lambda x: (x * self._filter) @ combs.T)
        self._pitches *= self._allowed
        self._source = self._pitches @ combs
        for factor, back in (
            (self._vowels, lambda x: (x * self._source) @ (self._shapes @ bumps).T),
            (self._shapes, lambda x: self._vowels.T @ (x * self._source) @ bumps.T),
        ):
            self._update(factor, back)
            self._filter = self._vowels @ (self._shapes @ bumps)
        for factor, back in (
            (self._activations, lambda x: x @ self._bases.T),
            (self._bases, lambda x: self._activations.T @ x),
        ):
            self._update(factor, back)
            self._music = self._activations @ self._bases

    def _update(self, factor: Floats, back: Callable[[Floats], Floats]) -> None:
        """A multiplicative update; `back` carries a gradient from the model to the factor."""
        inverse = 1 / (self._source * self._filter + self._music + _FLOOR)
        factor *= back(self._power * inverse * inverse) / (back(inverse) + _TINY)
        factor += _TINY


def _bumps(bins: int, spacing: float) -> Floats:
    """Hann windows that overlap by three quarters, and sum to one."""
    offsets = np.arange(bins) / spacing - np.arange(bins / spacing + 1)[:, None]
    return ((1 + np.cos(np.pi / 2 * np.clip(offsets, -2, 2))) / 4).astype(np.float32)
