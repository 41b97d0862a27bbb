"""A vector for each bin and frame, and a matrix for each bin."""

import numpy as np
from numpy.typing import NDArray

from rtsep.dsp.hermitian import Matrices, packed, unpacked
from rtsep.offline.stft import Spectra
from rtsep.runtime.jit import Floats

Reals = NDArray[np.floating]


def by_bin(spectra: Spectra) -> Spectra:
    """From (channels, frames, bins) to (bins, channels, frames), a matrix for each bin."""
    return np.ascontiguousarray(spectra.transpose(2, 0, 1))


def adjoint(matrices: Matrices) -> Matrices:
    return matrices.conj().mT


def unit(vectors: Spectra) -> Spectra:
    """The directions of (bins, channels, frames)."""
    return vectors * (1 / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-15))


def regularised(covariances: Matrices, ridge: float) -> Matrices:
    """With a mean diagonal of one, and then `ridge` more."""
    size = covariances.shape[-1]
    traces = np.einsum("...mm", covariances).real[..., None, None]
    return covariances * (size / (traces + 1e-30)) + ridge * np.eye(size)


class PrincipalAxes:
    """The `size` strongest in each bin of `vectors`, (bins, channels, frames).

    `whitening` gives each unit power, unless it is under `floor` times the strongest.
    """

    def __init__(self, vectors: Spectra, size: int, floor: float) -> None:
        covariances = np.einsum("fmt,fnt->fmn", vectors, vectors.conj(), dtype=complex)
        powers, axes = np.linalg.eigh(covariances / vectors.shape[2])
        self.levels = powers[:, -1]
        floors = floor * self.levels[:, None] + 1e-12 * self.levels.mean() + 1e-30
        gains, axes = np.sqrt(powers + floors)[:, None, ::-1], axes[..., ::-1]
        self.floors = floors[:, None] / gains[..., :size] ** 2  # (bins, 1, size), once whitened
        self.colouring = (axes * gains)[..., :size]
        self.whitening = adjoint(axes / gains)[:, :size]
        self.whitened: Spectra = self.whitening.astype(np.complex64) @ vectors


class OuterProducts:
    """x x' for every bin and frame, packed, so that each round of a method is two real products."""

    def __init__(self, vectors: Spectra) -> None:
        bins, size, frames = vectors.shape
        products = np.empty((bins, size, size, frames), np.float32)
        for row, column in np.ndindex(size, size):
            product = vectors[:, row] * vectors[:, column].conj()
            np.add(product.real, product.imag, out=products[:, row, column])
        self._packed = products.reshape(bins, -1, frames)

    def sums(self, weights: Floats) -> Matrices:
        """Over the frames, for each row of `weights`, ([bins,] rows, frames)."""
        return unpacked(weights @ self._packed.mT)

    def forms(self, matrices: Matrices) -> Floats:
        """x' M x, as (bins, rows, frames), for semidefinite (bins, rows, size, size)."""
        forms = packed(matrices) @ self._packed
        return np.abs(forms, out=forms)  # rounding can fall below zero

    def pooled_forms(self, matrices: Matrices) -> Floats:
        """The same, summed over the bins."""
        return np.tensordot(packed(matrices), self._packed, axes=([0, 2], [0, 1]))
