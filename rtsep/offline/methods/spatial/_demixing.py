"""A matrix for each bin that turns the channels into independent sources."""

from itertools import combinations

import numpy as np

from rtsep.dsp.hermitian import Matrices
from rtsep.errors import AudioError
from rtsep.offline.filters.wiener import shares
from rtsep.offline.method import Mixture, distinct_channels
from rtsep.offline.methods.spatial._stems import left_to_right, resynthesise
from rtsep.offline.multichannel.matrices import OuterProducts, PrincipalAxes, Reals, adjoint
from rtsep.offline.stft import Spectra, SymmetricStft
from rtsep.runtime.jit import Floats

_SPARE_CHANNELS = 2  # beyond the sources; more cost memory and add little


def count_sources(mixture: Mixture) -> int:
    """As many as were asked for, or else the rank of the channel covariance."""
    channels = mixture.audio.shape[1]
    if mixture.sources is None:
        return max(2, distinct_channels(mixture.audio))
    if mixture.sources > channels:
        raise AudioError(
            f"this method needs a channel for each source, and {channels} are too few for "
            f"{mixture.sources}; mnmf finds more sources than there are channels."
        )
    return mixture.sources


class Demixer:
    """Of `vectors`, (bins, channels, frames). It starts from their principal components.

    Outputs beyond the sources take a steady Gaussian background (Scheibler and Ono, 2019).
    """

    def __init__(self, vectors: Spectra, sources: int) -> None:
        bins, channels, self._frames = vectors.shape
        self.sources, size = sources, min(channels, sources + _SPARE_CHANNELS)
        axes = PrincipalAxes(vectors, size, floor=1e-9)
        self.levels, self._colouring, self._whitening = axes.levels, axes.colouring, axes.whitening
        # The floor acts as faint noise, or a source would settle in a channel that has no sound.
        self._noise = np.eye(size) * (axes.floors + 1e-6)
        self._products = OuterProducts(axes.whitened)
        self.rows = np.tile(np.eye(size, dtype=complex), (bins, 1, 1))

    def unmixing(self) -> Matrices:
        """(bins, sources, channels): how the channels make each output."""
        return self.rows[:, : self.sources] @ self._whitening

    def powers(self) -> Floats:
        """Of the outputs, as (bins, sources, frames)."""
        rows = self.rows[:, : self.sources, None]
        return self._products.forms(adjoint(rows) * rows)

    def mixing(self) -> Matrices:
        """(bins, channels, sources): how each output reaches the channels."""
        return self._colouring @ np.linalg.inv(self.rows)[..., : self.sources]

    def improve(self, variances: Floats) -> None:
        """Fit Gaussian sources of these `variances`, ([bins,] sources, frames).

        Each pair of rows goes to its optimum at once (Ono and Miyabe, 2010), which takes far fewer
        rounds than a row at a time. The outputs keep a mean power of one.
        """
        weights = np.reciprocal(variances)
        weighted = self._products.sums(weights) / self._frames
        weighted += weights.mean(axis=-1)[..., None, None] * self._noise[:, None]
        for first, second in combinations(range(self.rows.shape[1]), 2):
            if first < self.sources:
                pair = self.rows[:, [first, second]]
                own = pair @ weighted[:, first] @ adjoint(pair)
                other = pair @ weighted[:, second] if second < self.sources else pair
                pair = _diagonaliser(own, other @ adjoint(pair)) @ pair
                self.rows[:, [first, second]] = pair / np.linalg.norm(pair, axis=2, keepdims=True)


def _diagonaliser(a: Matrices, b: Matrices) -> Matrices:
    """For 2 × 2 Hermitian pairs: rows that make both diagonal, the least of a / b first."""
    adjugate = np.trace(b, axis1=1, axis2=2)[:, None, None] * np.eye(2) - b
    (c00, c01), (c10, c11) = (adjugate @ a).transpose(1, 2, 0)
    half = (c00 - c11).real / 2
    root = np.sqrt(np.maximum(half**2 + (c01 * c10).real, 0))
    # The root takes the sign that adds, so equal eigenvalues leave the rows as they are.
    pivot = half + np.copysign(root + 1e-12 * np.abs(c00), half)
    rows = np.array([[pivot, c10], [-c01, pivot]]).transpose(2, 0, 1).conj()
    return np.where(pivot[:, None, None] > 0, rows[:, ::-1], rows)


def images(
    stft: SymmetricStft,
    audio: Floats,
    vectors: Spectra,
    mixing: Matrices,
    unmixing: Matrices,
    delays_s: Reals | float = 0.0,
) -> Floats:
    """Each source as the channels hold it, from left to right."""
    _, channels, sources = mixing.shape
    order = left_to_right(np.sum(np.abs(mixing) ** 2, axis=0).T, delays_s)
    paths = mixing[..., order].astype(np.complex64)
    outputs = unmixing[:, order].astype(np.complex64) @ vectors
    if spare := channels > sources:  # the background goes to whichever source is loudest
        background = vectors - paths @ outputs
        levels = np.linalg.norm(paths, axis=1)[..., None] * np.abs(outputs)
        masks = shares(levels.swapaxes(0, 1) ** 2)

    def image(source: int) -> Spectra:
        own = paths[..., source, None] * outputs[:, None, source]
        return own + background * masks[source, :, None] if spare else own

    return resynthesise(stft, audio, sources, image)
