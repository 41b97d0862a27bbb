"""Showing an example to the teachable network: its NMF bases and its embedding."""

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from rtsep.dsp.bands import band_matrices
from rtsep.dsp.windows import Framing
from rtsep.estimators.lstm.estimator import Halves
from rtsep.estimators.lstm.shapes import BANDS_HZ
from rtsep.estimators.taught.example import embed, example_bases, example_features
from rtsep.estimators.taught.shapes import EMPHASIS, EXAMPLE_STEP_MS
from rtsep.runtime.jit import Floats

_SHORTEST_SECONDS = 8  # as in training; a shorter example is looped
_PIECES, _PIECE_SECONDS = 30, 2  # a longer one is sampled


def _example_power(sound: Floats, framing: Framing) -> tuple[Floats, Floats]:
    """Per band, (frames, BANDS), in frames whose future is known; and the bands' emphasis."""
    rate = framing.sample_rate
    sound = np.resize(sound, max(len(sound), _SHORTEST_SECONDS * rate)) / (
        sound.std() + np.float32(1e-20)
    )
    sound = np.concatenate([x[: _PIECE_SECONDS * rate] for x in np.array_split(sound, _PIECES)])
    window = framing.completed_window().astype(np.float32)
    frames = sliding_window_view(sound, len(window))[:: EXAMPLE_STEP_MS * rate // 1000]
    spectra = scipy.fft.rfft(frames * window, framing.size)
    pooling, _ = band_matrices(BANDS_HZ, framing.bins_hz())
    return (spectra.real**2 + spectra.imag**2) @ pooling, np.where(pooling.any(axis=0), EMPHASIS, 0)


def describe(weights: dict[str, Halves], sound: Floats, framing: Framing) -> tuple[Floats, Floats]:
    """The bases and the embedding of a mono `sound`."""
    power, emphasis = _example_power(sound, framing)
    floats = {name: x.astype(np.float32) for name, x in weights.items()}
    return example_bases(power, emphasis), embed(np, floats, *example_features(np, power))
