"""What the methods that go by position share."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from rtsep.offline.stft import Spectra, SymmetricStft
from rtsep.runtime.jit import Floats

Reals = NDArray[np.floating]
Matrices = NDArray[np.complexfloating]


def by_bin(spectra: Spectra) -> Spectra:
    """From (channels, frames, bins) to (bins, channels, frames), a matrix for each bin."""
    return np.ascontiguousarray(spectra.transpose(2, 0, 1))


def adjoint(matrices: Matrices) -> Matrices:
    return matrices.conj().mT


def resynthesise(
    stft: SymmetricStft, audio: Floats, count: int, image: Callable[[int], Spectra]
) -> Floats:
    """Stems from each one's `image`, by bin. The last is what the others leave of `audio`."""
    stems = np.empty((count, *audio.shape), np.float32)
    for source in range(count - 1):
        stems[source] = stft.inverse(image(source).transpose(1, 2, 0), len(audio))
    stems[-1] = audio - stems[:-1].sum(axis=0)
    return stems


class OuterProducts:
    """x x' for every bin and frame, kept so that each round of a method is two real products.

    A Hermitian matrix is stored as the sum of its real and imaginary parts. One is symmetric and
    the other antisymmetric, so nothing is lost, and traces of products become dot products.
    """

    def __init__(self, vectors: Spectra) -> None:
        bins, self._size, frames = vectors.shape
        packed = np.empty((bins, self._size, self._size, frames), np.float32)
        for row, column in np.ndindex(self._size, self._size):
            product = vectors[:, row] * vectors[:, column].conj()
            np.add(product.real, product.imag, out=packed[:, row, column])
        self._packed = packed.reshape(bins, -1, frames)

    def sums(self, weights: Floats) -> Matrices:
        """Over the frames, for each row of `weights`, ([bins,] rows, frames)."""
        packed = (weights @ self._packed.mT).astype(np.float64)
        packed = packed.reshape(len(packed), -1, self._size, self._size)
        return (packed + packed.mT) / 2 + 0.5j * (packed - packed.mT)

    def forms(self, matrices: Matrices) -> Floats:
        """x' M x, as (bins, rows, frames), for semidefinite (bins, rows, size, size)."""
        packed = (matrices.real + matrices.imag).astype(np.float32)
        forms = packed.reshape(*packed.shape[:2], -1) @ self._packed
        return np.abs(forms, out=forms)  # rounding can fall below zero
