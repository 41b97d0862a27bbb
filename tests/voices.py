"""Stand-ins for talkers, and the ways that they reach microphones."""

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.signal import fftconvolve

from rtsep.offline.stft import SymmetricStft

RATE = 16000


def voices(count, seconds, seed=0):
    """Noise in syllables with formants, so that two seldom fill the same bin."""
    rng, stft = np.random.default_rng(seed), SymmetricStft.of(RATE, 32)
    samples = round(seconds * RATE)
    spectra = stft.forward(rng.standard_normal((samples, count), np.float32))
    for shape in (spectra[..., :1].shape, spectra.shape):
        levels = gaussian_filter(rng.standard_normal(shape), (0, 6, 2))
        spectra *= np.exp(1.2 * np.minimum(levels / levels.std(), 1.5))
    slope = (stft.bins_hz < 7000) / (1 + stft.bins_hz / 1000)  # resamplers cut the top
    audio = stft.inverse(spectra * slope, samples).T
    return (0.05 * audio / audio.std(axis=1, keepdims=True)).astype(np.float32)


def panned(sources, degrees):
    """Images, as (sources, frames, 2), with 0 at the left and 90 at the right."""
    angles = np.radians(degrees)
    return sources[..., None] * np.array([np.cos(angles), np.sin(angles)], np.float32).T[:, None]


def spaced(sources, delays, microphones=2, echo=0.3):
    """Images in a row of microphones, each `delays` samples later than the one before."""
    rng, taps = np.random.default_rng(1), np.arange(800)
    tails = rng.standard_normal((len(sources), microphones, len(taps))) * np.exp(-taps / 150)
    tails *= echo / np.linalg.norm(tails, axis=2, keepdims=True)
    arrivals = 100 + np.outer(delays, np.arange(microphones))
    paths = np.sinc(taps - arrivals[..., None]) + tails
    images = fftconvolve(sources[:, None], paths, axes=2)[..., : sources.shape[1]]
    return images.mT.astype(np.float32)
