"""Finding what repeats in a spectrogram. Frames are the last axis but one."""

from collections.abc import Iterable

import numpy as np
import scipy
from numpy.typing import NDArray

from rtsep.offline.methods.vocal._song import Song
from rtsep.runtime.jit import Floats

_SHORTEST_SECONDS, _LONGEST_SECONDS = 1, 10  # of a period
_REPEATS = 3  # the fewest that let a median ignore one
MIN_SECONDS = _REPEATS * _SHORTEST_SECONDS


def periods(song: Song, excerpt: slice = slice(None)) -> NDArray[np.intp]:
    """The peaks of the beat spectrum, in frames, strongest first. There is at least one.

    The beat spectrum is each bin's autocorrelation of power over time, summed over the bins.
    """
    power = song.power[excerpt]
    size = scipy.fft.next_fast_len(2 * len(power), real=True)
    rhythms = np.sum(np.abs(scipy.fft.rfft(power, size, axis=0)) ** 2, axis=1)
    longest = min(song.frames_in(_LONGEST_SECONDS), len(power) // _REPEATS)
    lags = np.arange(song.frames_in(_SHORTEST_SECONDS), longest + 1)
    beats = scipy.fft.irfft(rhythms, size)[lags] / (len(power) - lags)
    return lags[maxima(beats)]


def maxima(values: NDArray[np.floating], distance: int = 1) -> NDArray[np.intp]:
    """Local ones, which may be at either end, highest first."""
    padded = np.pad(values, 1, constant_values=-np.inf)
    found = scipy.signal.find_peaks(padded, distance=distance)[0] - 1
    return found[np.argsort(-values[found])]


def median(values: Floats, axis: int) -> Floats:
    """Sorting is vectorised, and so several times faster than `np.median` on short axes."""
    ordered = np.moveaxis(np.sort(values, axis), axis, 0)
    return (ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2


def periodic_median(values: Floats, period: int) -> Floats:
    """For each frame, the median of those whole periods away."""
    result = np.empty_like(values)
    for start in range(period):
        repeats = np.s_[..., start::period, :]
        result[repeats] = median(values[repeats], -2)[..., None, :]
    return result


def median_of_repeats(values: Floats, repeats: Iterable[NDArray[np.intp]]) -> Floats:
    """For each frame, the median of the frames that `repeats` lists for it."""
    return np.stack([median(values[..., frames, :], -2) for frames in repeats], axis=-2)


def without_background(song: Song, background: Floats) -> Floats:
    """REPET's stems: the voice is what the magnitudes have beyond their repeating background."""
    return song.stems(np.maximum(song.magnitudes - background, 0) / (song.magnitudes + 1e-20))
