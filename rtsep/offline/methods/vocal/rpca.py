"""Robust PCA (Huang et al., 2012): the accompaniment has low rank, and the voice is sparse.

Minimises nuclear(B) + k × sum|S| subject to B + S = V, by inexact augmented Lagrange multipliers
(Lin, Chen and Ma, 2010). The mask is soft, where the paper's is binary.
"""

from collections.abc import Callable

import numpy as np

from rtsep.offline.filters.wiener import shares
from rtsep.offline.method import VOICE_STEMS, Method, Mixture
from rtsep.offline.methods.vocal._song import Song
from rtsep.runtime.jit import Floats

_WINDOW_MS = 32
_GROWTH = 1.5  # of the penalty, in each round
_ROUNDS = 12  # more no longer change the mask


def separate(mixture: Mixture) -> Floats:
    song = Song(mixture, _WINDOW_MS)
    sparse, low_rank = decompose(np.sqrt(song.power), mixture.report)
    # A negative outlier is a gap in the accompaniment, not a voice.
    return song.stems(shares(np.stack([np.maximum(sparse, 0), np.abs(low_rank)]))[0])


def decompose(
    matrix: Floats, report: Callable[[float], None] = lambda fraction: None
) -> tuple[Floats, Floats]:
    """The sparse part, and the part of low rank."""
    weight = np.float32(max(matrix.shape) ** -0.5)
    largest = _singular(matrix)[0][-1]
    multipliers = matrix / max(largest, np.abs(matrix).max() / weight)
    sparse, step = np.zeros_like(matrix), largest / 1.25  # the inverse of the penalty
    for done in range(_ROUNDS):
        report(done / _ROUNDS)
        target = matrix + step * multipliers
        low_rank = _shrink_singular_values(target - sparse, step)
        target -= low_rank
        excess = np.clip(target, -weight * step, weight * step)
        sparse, multipliers = target - excess, excess / step
        step /= _GROWTH
    return sparse, low_rank


def _singular(matrix: Floats) -> tuple[Floats, Floats]:
    """Values, rising, and right vectors. The Gram matrix is far quicker than an SVD."""
    squares, vectors = np.linalg.eigh(matrix.T @ matrix)
    return np.sqrt(np.maximum(squares, 0)), vectors


def _shrink_singular_values(matrix: Floats, amount: np.float32) -> Floats:
    values, vectors = _singular(matrix)
    kept = values > amount
    return (matrix @ vectors[:, kept] * (1 - amount / values[kept])) @ vectors[:, kept].T


METHOD = Method(
    separate,
    cue="repetition",
    suits="a lively voice over few different sounds",
    stems=VOICE_STEMS,
    min_seconds=2,
    piece_seconds=10,  # k falls with length, and lets the accompaniment into the voice
)
