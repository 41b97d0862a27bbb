"""Clustering the bins' directions, with the sources' weights shared by all frequencies.

This is EM for a mixture of angular Gaussians (Ito, Araki and Nakatani, 2013 and 2016). The bins
share their view of who sounds when, and that keeps a source's bins together.
"""

import numpy as np

from rtsep.dsp.hermitian import Matrices
from rtsep.offline.methods.spatial._locating import Places
from rtsep.offline.multichannel.full_rank import RIDGE, WHITENING_FLOOR, FullRankModel
from rtsep.offline.multichannel.matrices import (
    OuterProducts,
    PrincipalAxes,
    Reals,
    adjoint,
    regularised,
    unit,
)
from rtsep.offline.stft import Spectra
from rtsep.runtime.jit import Floats

_ECHO = 0.01  # assumed at first, against the direct sound
_BANDS, _OWN_BAND = 5, 0.8  # the weight of a band's own view, against that of all
_SHARPENING = np.float32(1.15)  # of the weights: the low bins then settle in half the rounds
_LEAST_WEIGHT = np.float32(1e-3)


class Clusters:
    """Of `vectors`, (bins, channels, frames), on their `size` principal axes."""

    def __init__(self, vectors: Spectra, size: int, places: Places, bins_hz: Reals) -> None:
        self._axes = axes = PrincipalAxes(vectors, size, WHITENING_FLOOR)
        self._directions = OuterProducts(unit(axes.whitened))
        paths = axes.whitening[:, None] @ places.paths(bins_hz)
        echoes = _ECHO * (axes.whitening @ adjoint(axes.whitening))[:, None]
        self._direct = regularised(paths * adjoint(paths) + echoes, RIDGE)
        self._covariances: Matrices = self._direct
        steps = np.linspace(0, 1, len(vectors)) ** 0.5 * (_BANDS - 1) - np.arange(_BANDS)[:, None]
        self._bands = np.maximum(1 - np.abs(steps), 0).astype(np.float32)
        votes = (np.sqrt(axes.levels) + 1e-30) * np.r_[self._bands, [np.ones(len(vectors))]]
        self._votes = (votes / votes.sum(axis=1, keepdims=True)).astype(np.float32)
        self.weights = np.ones((1, len(places.gains), 1), np.float32)  # (bins, sources, frames)

    def improve(self) -> None:
        size = self._covariances.shape[-1]
        volumes = (np.linalg.det(self._covariances).real ** (1 / size))[..., None, None]
        nearness = self._directions.forms(np.linalg.inv(self._covariances) * volumes)
        np.reciprocal(nearness + 1e-6, out=nearness)
        claims = np.maximum(nearness / nearness.max(axis=1, keepdims=True), 1e-3) ** size
        claims *= self.weights
        claims /= claims.sum(axis=1, keepdims=True)
        *by_band, overall = np.tensordot(self._votes, claims, 1)
        views = _OWN_BAND * np.array(by_band) + (1 - _OWN_BAND) * overall**_SHARPENING
        self.weights = np.tensordot(self._bands.T, views + _LEAST_WEIGHT, 1)
        heard = self._directions.sums(np.multiply(claims, nearness, out=nearness))
        self._covariances = regularised(size * volumes * heard + self._direct / size, RIDGE)
        self._claims = claims

    def model(self) -> tuple[FullRankModel, Floats]:
        """And its powers: each source's claim on the mixture's."""
        power = np.mean(np.abs(self._axes.whitened) ** 2, axis=1, keepdims=True)
        powers = np.ascontiguousarray((self._claims * power).transpose(1, 2, 0))
        return FullRankModel(self._axes, self._covariances), powers
