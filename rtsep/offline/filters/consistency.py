"""The consistent anisotropic Wiener filter of Magron, Le Roux and Virtanen (2017).

It finds spectra S that sum to the mixture and minimise, over the sources,

    <S - mean, inverse(C) (S - mean)> + weight * |S - forward(inverse(S))|²

by preconditioned conjugate gradient. The paper has two sources. Here the preconditioner also
projects each step onto those that sum to zero, which treats any number of them alike.
The paper penalises only the first source, so its weight is twice this one.

Its authors applied for a patent on consistent Wiener filtering: JP2011170190.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rtsep.dsp.wiener import von_mises_moments
from rtsep.offline.filters.anisotropic import phasors
from rtsep.offline.stft import Spectra, SymmetricStft
from rtsep.runtime.jit import Floats, kernel

_SETTLED = 1e-6  # a step's energy, against the sources'


@kernel
def _act(g: Floats, c: Spectra, z: Spectra, out: Spectra) -> None:
    for i in range(len(z)):
        out[i] = c[i] * z[i].conjugate() + np.complex64(complex(g[i] * z[i].real, g[i] * z[i].imag))


class _Covariance(NamedTuple):
    """Per bin, a variance and a relation term, which act on z as g*z + c*conj(z)."""

    g: Floats
    c: Spectra

    def __call__(self, z: Spectra) -> Spectra:
        out = np.empty_like(z)
        _act(self.g.ravel(), self.c.ravel(), z.ravel(), out.ravel())
        return out

    def inverse(self) -> "_Covariance":
        scale = np.reciprocal(self.g * (1 - (np.abs(self.c) / self.g) ** 2), dtype=np.float32)
        return _Covariance(scale, self.c * (-scale / self.g))


def _dot(a: Spectra, b: Spectra) -> float:
    """Over the whole spectrum: every bin but the first and the last has a mirror image."""
    edges = np.s_[..., [0, -1]]
    return float(2 * np.vdot(a, b).real - np.vdot(a[edges], b[edges]).real)


def consistent_steps(
    stft: SymmetricStft, samples: int, means: Spectra, powers: Floats, kappa: float, weight: float
) -> Iterator[Spectra]:
    """Improves `means`, (sources, frames, bins), in place, and yields it after each step."""
    lam, rho = von_mises_moments(kappa)
    precision = _Covariance((1 - lam**2) * powers, rho * powers * phasors(means) ** 2).inverse()
    diagonal = np.float32(weight * (1 - 1 / stft.overlaps))
    each = _Covariance(precision.g + diagonal, precision.c).inverse()
    together = _Covariance(each.g.sum(axis=0), each.c.sum(axis=0)).inverse()

    def penalty(spectra: Spectra) -> Spectra:
        """The sources' sum is consistent, so the last one's inconsistency is the others' rest."""
        out = np.empty_like(spectra)
        out[:-1] = stft.forward(stft.inverse(spectra[:-1], samples))
        np.subtract(spectra[:-1], out[:-1], out=out[:-1])
        out[:-1] *= np.float32(weight)
        np.negative(out[:-1].sum(axis=0), out=out[-1])
        return out

    def precondition(residual: Spectra) -> Spectra:
        residual -= together(each(residual).sum(axis=0))
        return each(residual)

    residual, energy = -penalty(means), _dot(means, means)
    direction = precondition(residual)
    size = _dot(residual, direction)
    while size > 1e-12 * weight * energy:
        curvature = penalty(direction)
        curvature += precision(direction)
        step = size / _dot(direction, curvature)
        means += step * direction
        yield means
        if step**2 * _dot(direction, direction) < _SETTLED * energy:
            return
        curvature *= step
        residual -= curvature
        preconditioned = precondition(residual)
        size, last_size = _dot(residual, preconditioned), size
        direction *= size / last_size
        direction += preconditioned
