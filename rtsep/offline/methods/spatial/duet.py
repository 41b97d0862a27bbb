"""The degenerate unmixing estimation technique (Yilmaz and Rickard, 2004).

Each bin goes to the source whose level difference and delay explain it best. Echoes blur both, so
at spaced microphones those are only the start, from which each bin learns how each source arrives.
"""

from collections.abc import Callable

import numpy as np

from rtsep.offline.filters.wiener import shares
from rtsep.offline.method import Method, Mixture
from rtsep.offline.methods._conditioning import in_phase
from rtsep.offline.methods.spatial._locating import locate
from rtsep.offline.methods.spatial._space import (
    Matrices,
    OuterProducts,
    Reals,
    adjoint,
    by_bin,
    resynthesise,
)
from rtsep.offline.stft import Spectra, SymmetricStft
from rtsep.runtime.jit import Floats

_WINDOW_MS = 128
_ROUNDS = 20
_ECHO = 0.01  # assumed at first, against the direct sound
_DIRECT_FRAMES = 0.3  # the weight of the direct path, against what is heard
_SOFTNESS = np.float32(0.7)


@in_phase
def separate(mixture: Mixture) -> Floats:
    angles, delays_s = locate(mixture)
    stft = SymmetricStft.of(mixture.sample_rate, _WINDOW_MS)
    right = np.sin(angles) * np.exp(-2j * np.pi * np.outer(stft.bins_hz, delays_s))
    paths = np.stack(np.broadcast_arrays(np.cos(angles), right), axis=-1)[..., None]
    direct = paths * adjoint(paths)

    vectors = by_bin(stft.forward(mixture.audio))
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-15
    directions = OuterProducts(vectors / lengths)
    if len(set(angles)) == len(angles):  # panned
        closeness = (directions.forms(np.eye(2) - direct) + 1e-6) ** -2
        masks = shares(closeness.swapaxes(0, 1))[:, :, None]
        return resynthesise(stft, mixture.audio, len(angles), lambda j: vectors * masks[j])
    claims, covariances = _learn_room(mixture, directions, lengths.std(axis=(1, 2)), direct)
    del directions, lengths
    claims **= _SOFTNESS
    image = _spatial_wiener(vectors, claims, covariances.astype(np.complex64))
    return resynthesise(stft, mixture.audio, len(angles), image)


def _learn_room(
    mixture: Mixture, directions: OuterProducts, levels: Floats, direct: Matrices
) -> tuple[Floats, Matrices]:
    """Each source's share of each bin and frame, and its spatial covariance in each bin.

    This is EM for a mixture of angular Gaussians (Ito, Araki and Nakatani, 2016). All bins share
    their view of who sounds when, and that keeps a source's bins together.
    """
    covariances = direct = direct + _ECHO * np.eye(2)
    presence: Reals = np.ones(1, np.float32)
    for number in range(_ROUNDS):
        mixture.report(number / _ROUNDS)
        distances = directions.forms(np.linalg.inv(covariances))
        distances += 1e-6
        claims = presence / distances**2
        claims /= np.linalg.det(covariances).real.astype(np.float32)[..., None]
        claims /= claims.sum(axis=1, keepdims=True)
        presence = np.tensordot(levels / levels.sum(), claims, 1) + 1e-3
        covariances = 2 * directions.sums(np.divide(claims, distances, out=distances))
        covariances += _DIRECT_FRAMES * direct
        covariances /= np.trace(covariances, axis1=2, axis2=3)[..., None, None]
        covariances += 1e-4 * np.eye(2)
    return claims, covariances


def _spatial_wiener(
    vectors: Spectra, powers: Floats, covariances: Spectra
) -> Callable[[int], Spectra]:
    """Each source's image (Duong, Vincent and Gribonval, 2010)."""
    bins, sources, _ = powers.shape
    a, b, c, d = (covariances.reshape(bins, sources, 4).mT @ powers).swapaxes(0, 1)
    left, right = vectors.swapaxes(0, 1) / (a * d - b * c).real
    solved = np.stack([d * left - b * right, a * right - c * left], axis=1)
    return lambda source: covariances[:, source] @ solved * powers[:, source, None]


METHOD = Method(
    separate,
    cue="position",
    suits="more sources than channels, panned or at two microphones",
    sources=None,
    min_channels=2,
    max_channels=2,
    piece_seconds=20,
)
