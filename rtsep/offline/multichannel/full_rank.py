"""Fitting the full-rank model of `dsp.multichannel` to a signal, and filtering by it."""

from collections.abc import Callable

import numpy as np

from rtsep.dsp.hermitian import Matrices, add_scaled, packed, unpacked
from rtsep.dsp.multichannel import MultichannelWiener, plan_multichannel, solve, weigh
from rtsep.dsp.vectors import copy
from rtsep.offline.multichannel.matrices import PrincipalAxes, adjoint, regularised
from rtsep.offline.stft import Spectra
from rtsep.runtime.jit import Floats, kernel
from rtsep.runtime.simd import aligned_zeros, pad_lanes

MOST_AXES = 6  # more cost much and add little
WHITENING_FLOOR = 1e-4
RIDGE = 1e-4  # it keeps every inverse within float32
LEAST_POWER = np.float32(1e-6)  # of the whitened mixture, whose mean is one


@kernel
def _whiten(wiener: MultichannelWiener, mixture: Floats, powers: Floats, out: Floats) -> None:
    """Fill `out` like `mixture`, (frames, size, 2, bins). `powers` is (frames, sources, bins)."""
    for frame in range(len(mixture)):
        solve(wiener, powers[frame], mixture[frame])
        copy(wiener.whitened, out[frame])


@kernel
def _gradients(
    wiener: MultichannelWiener, mixture: Floats, powers: Floats, by_power: Floats, sums: Floats
) -> None:
    """The two parts of the gradient: fills `by_power`, (2, frames, sources, bins), and adds those
    by the covariances to `sums`, (2, sources, size², bins), unless it has no sources."""
    for frame in range(len(mixture)):
        solve(wiener, powers[frame], mixture[frame])
        weigh(wiener, by_power[0, frame], by_power[1, frame])
        for j in range(sums.shape[1]):
            add_scaled(wiener.outer, powers[frame, j], sums[0, j])
            add_scaled(wiener.precision, powers[frame, j], sums[1, j])


class FullRankModel:
    """Of the whitened mixture. Powers are (sources, frames, bins).

    `covariances`, (bins, sources, size, size), are the start. Their scale stays in the powers.
    """

    def __init__(self, axes: PrincipalAxes, covariances: Matrices) -> None:
        self._axes, self.covariances = axes, regularised(covariances, RIDGE)
        self._bins, sources, size, _ = covariances.shape
        parts = np.stack([axes.whitened.real, axes.whitened.imag])
        self._mixture = pad_lanes(parts.transpose(3, 2, 0, 1))
        frames, *_, padded = self._mixture.shape
        self._wiener = plan_multichannel(sources, size, padded)
        self._wiener.covariances = packed(np.eye(size, dtype=complex))[:, None]
        self._powers = aligned_zeros(frames, sources, padded)
        self._powers[:] = 1
        self._by_power = aligned_zeros(2, frames, sources, padded)

    def _load(self, powers: Floats) -> None:
        self._wiener.covariances[..., : self._bins] = packed(self.covariances).transpose(1, 2, 0)
        np.add(powers.swapaxes(0, 1), LEAST_POWER, out=self._powers[..., : self._bins])

    def improve(self, powers: Floats, *, covariances: bool) -> tuple[Floats, Floats]:
        """What is heard and what is expected of each source. Powers should move by their ratio.

        Both last until the next call. With `covariances`, those take a step too: one of Newton's
        towards the update of Sawada et al. (2013), which needs no matrix square root.
        """
        self._load(powers)
        sources, *shape = self._wiener.covariances.shape
        sums = aligned_zeros(2, sources if covariances else 0, *shape)
        _gradients(self._wiener, self._mixture, self._powers, self._by_power, sums)
        if covariances:
            heard, expected = unpacked(sums[..., : self._bins].transpose(0, 3, 1, 2))
            step: Matrices = np.linalg.inv(expected) @ (expected + heard) / 2
            moved = step @ self.covariances @ adjoint(step)
            scales = np.einsum("...mm", moved).real[..., None, None] / moved.shape[-1]
            self.covariances = moved + RIDGE * (scales + RIDGE) * np.eye(moved.shape[-1])
        np.abs(self._by_power, out=self._by_power)  # rounding can fall below zero
        heard, expected = self._by_power[..., : self._bins].swapaxes(1, 2)
        return heard, expected

    def freed(self, powers: Floats, *, covariances: bool = False) -> Floats:
        """`powers` after a step in which each may move on its own."""
        heard, expected = self.improve(powers, covariances=covariances)
        return (powers + LEAST_POWER) * np.sqrt(heard / expected)

    def images(self, powers: Floats, mixture: Spectra) -> Callable[[int], Spectra]:
        """Each source's part of `mixture`, (bins, channels, frames), in the same shape.

        What lies outside the principal axes is shared by the sources' powers.
        """
        self._load(powers)
        parts = aligned_zeros(*self._mixture.shape)
        _whiten(self._wiener, self._mixture, self._powers, parts)
        whitened = np.empty_like(self._axes.whitened)
        whitened.real, whitened.imag = parts[..., : self._bins].transpose(2, 3, 1, 0)
        colouring = self._axes.colouring.astype(np.complex64)
        outside = mixture - colouring @ self._axes.whitened
        weights = (powers + LEAST_POWER).mT[:, :, None]
        outside /= weights.sum(axis=0)

        def image(source: int) -> Spectra:
            paths = colouring @ self.covariances[:, source].astype(np.complex64)
            return (paths @ whitened + outside) * weights[source]

        return image
