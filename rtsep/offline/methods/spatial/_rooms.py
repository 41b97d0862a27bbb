"""Demixing a room's echoes bin by bin, with all the bins of a source kept together."""

from collections.abc import Callable
from itertools import combinations

import numpy as np
import scipy.fft

from rtsep.dsp.hermitian import Matrices
from rtsep.offline.filters.wiener import shares
from rtsep.offline.method import Mixture
from rtsep.offline.methods.spatial._demixing import Demixer, count_sources, images
from rtsep.offline.multichannel.matrices import Reals, by_bin
from rtsep.offline.stft import SymmetricStft
from rtsep.runtime.jit import Floats

FLOOR = np.float32(1e-3)  # of a source's variance, against its mean
_WINDOW_MS = 256  # most of a room's echoes must fall in one frame
_FEWEST_WINDOWS = 12  # in a short clip, whose statistics would otherwise be too poor
_PASSES, _ROUNDS, _SWEEPS = 3, 4, 4
_DIRECTION = 0.5  # its weight against the envelope, where there is no echo


def separate_room(mixture: Mixture, fit: Callable[[Demixer], None]) -> Floats:
    sources = count_sources(mixture)
    window_ms = min(_WINDOW_MS, 1000 * mixture.seconds / _FEWEST_WINDOWS)
    stft = SymmetricStft.of(mixture.sample_rate, window_ms)
    vectors = by_bin(stft.forward(mixture.audio))
    demixer = Demixer(vectors, sources)
    fit(demixer)
    mixing, unmixing = demixer.mixing(), demixer.unmixing()
    delays_s = _delays(_phasors(mixing), _votes(demixer)) / stft.bins_hz[1]
    del demixer  # which is most of the memory
    return images(stft, mixture.audio, vectors, mixing, unmixing, delays_s)


def fit_envelopes(demixer: Demixer) -> None:
    """AuxIVA: a source's variance follows one envelope in all bins."""
    votes = _votes(demixer)
    for number in range(_PASSES):
        for _ in range(_ROUNDS):
            envelopes = np.tensordot(votes, demixer.powers(), 1) + FLOOR
            # The Laplace model strays less at the start, and the Gaussian ends closer.
            demixer.improve(envelopes if number else np.sqrt(envelopes))
        _regroup(demixer, votes)


def _votes(demixer: Demixer) -> Floats:
    """What each bin counts for. Whitening has made the hiss above the sound as loud as the rest."""
    votes = np.sqrt(demixer.levels) + 1e-30
    return (votes / votes.sum()).astype(np.float32)


def _regroup(demixer: Demixer, votes: Floats) -> None:
    """Solve the permutation problem by envelope correlation and direction of arrival.

    After Sawada, Araki and Makino (2007). Without it, whole bands often stay exchanged.
    """
    mixing = demixer.mixing()
    gains, phasors = np.sum(np.abs(mixing) ** 2, axis=1).astype(np.float32), _phasors(mixing)
    dominance = shares((demixer.powers() * gains[..., None]).swapaxes(0, 1)).swapaxes(0, 1)
    dominance -= dominance.mean(axis=2, keepdims=True)
    dominance /= np.linalg.norm(dominance, axis=2, keepdims=True) + 1e-9
    for _ in range(_SWEEPS):
        likeness = dominance @ np.tensordot(votes, dominance, 1).T
        turns = np.outer(np.arange(len(phasors)), _delays(phasors, votes))
        agreement = (phasors[..., None] * np.exp(2j * np.pi * turns[:, None])).real
        directness = np.einsum("f,fjj", votes, agreement) / demixer.sources
        likeness += _DIRECTION * directness**2 * agreement
        for i, j in combinations(range(demixer.sources), 2):
            gain = likeness[:, i, j] + likeness[:, j, i] - likeness[:, i, i] - likeness[:, j, j]
            bins = np.flatnonzero(gain > 0)[:, None]
            for each in (demixer.rows, dominance, phasors, likeness):
                each[bins, [i, j]] = each[bins, [j, i]]


def _phasors(mixing: Matrices) -> Matrices:
    """Each source's phase in the last channel against the first, as (bins, sources)."""
    return np.sign(mixing[:, -1] * mixing[:, 0].conj())


def _delays(phasors: Matrices, votes: Floats) -> Reals:
    """Those that explain the `phasors` best, as fractions of a frame."""
    size = 16 * (len(phasors) - 1)  # microphones may be only a sample or two apart
    correlations = scipy.fft.irfft(phasors * votes[:, None], size, axis=0)
    return scipy.fft.fftfreq(size)[correlations.argmax(axis=0)]
