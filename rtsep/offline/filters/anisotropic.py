"""The anisotropic Wiener filter over a whole signal, with each phase unwrapped from the last."""

import math

import numpy as np

from rtsep.dsp.unwrapping import is_onset, partial_frequencies
from rtsep.dsp.wiener import anisotropic_wiener, von_mises_moments
from rtsep.offline.stft import Spectra, SymmetricStft
from rtsep.runtime.jit import Floats
from rtsep.runtime.simd import pad_lanes

_TINY = np.float32(1e-15)


def phasors(spectra: Spectra) -> Spectra:
    return spectra * (1 / (np.abs(spectra) + _TINY))


def _rotations(stft: SymmetricStft, powers: Floats) -> Spectra:
    """How far each source's phase turns on the way to each frame; zero at its onsets."""
    magnitudes = np.sqrt(powers)
    logs, angles = np.log(magnitudes), np.empty_like(powers)
    steady, previous = np.empty(powers.shape[:2], np.float32), np.zeros_like(powers[:, 0])
    for j, t in np.ndindex(steady.shape):
        partial_frequencies(magnitudes[j, t], logs[j, t], angles[j, t])
        steady[j, t] = not is_onset(magnitudes[j, t], previous[j])
    angles *= math.tau / stft.overlaps
    turns = np.empty(powers.shape, np.complex64)
    turns.real, turns.imag = np.cos(angles), np.sin(angles)
    return turns * steady[..., None]


def anisotropic(stft: SymmetricStft, mixture: Spectra, powers: Floats, kappa: float) -> Spectra:
    """Posterior means, (sources, frames, bins), of one channel's `mixture`."""
    lam, rho = von_mises_moments(kappa)
    sources, _, bins = powers.shape
    turns = _rotations(stft, powers)
    means, last = np.empty_like(turns), np.zeros_like(turns[:, 0])
    power, now = pad_lanes(powers[:, 0]) + 1, pad_lanes(np.zeros((2, bins)))
    split = pad_lanes(np.zeros((sources, 2, bins)))
    for t, frame in enumerate(mixture):
        prior = phasors(np.where(turns[:, t, :1] == 0, frame, last * turns[:, t]))
        split[:, 0, :bins], split[:, 1, :bins] = prior.real, prior.imag
        now[0, :bins], now[1, :bins], power[:, :bins] = frame.real, frame.imag, powers[:, t]
        anisotropic_wiener(now, power, split, lam, rho, split)
        last = means[:, t]
        last.real, last.imag = split[:, 0, :bins], split[:, 1, :bins]
    return means
