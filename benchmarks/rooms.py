"""Talkers in simulated rooms, heard by a row of microphones."""

from collections.abc import Sequence

import numpy as np
import pyroomacoustics
from scipy.signal import fftconvolve

from rtsep.offline.stft import SymmetricStft
from rtsep.runtime.jit import Floats

SOUND_M_PER_S = 343.0


def images(
    sources: Sequence[Floats],
    sample_rate: int,
    rng: np.random.Generator,
    *,
    spacing_m: float,
    rt60_s: float,
    microphones: int = 2,
) -> Floats:
    """(sources, frames, microphones), equally loud, from left to right about a metre away."""
    size = rng.uniform([4, 3.5, 2.4], [5.5, 4.5, 2.8])
    absorption, order = pyroomacoustics.inverse_sabine(rt60_s, size)
    walls = pyroomacoustics.Material(absorption)
    room = pyroomacoustics.ShoeBox(size, sample_rate, materials=walls, max_order=order)
    centre = size / 2 + rng.uniform(-0.2, 0.2, 3)
    row = (np.arange(microphones) - (microphones - 1) / 2) * spacing_m
    room.add_microphone_array((centre + np.outer(row, [1, 0, 0])).T)
    for sector in np.array_split(np.radians(np.arange(-70, 70)), len(sources)):
        angle = rng.choice(sector[len(sector) // 4 : -len(sector) // 4])
        room.add_source(
            centre + rng.uniform(0.9, 1.3) * np.array([np.sin(angle), np.cos(angle), 0])
        )
    room.compute_rir()
    heard = np.array(
        [
            [fftconvolve(source, paths[index])[: len(source)] for paths in room.rir]
            for index, source in enumerate(sources)
        ],
        np.float32,
    ).mT
    return 0.03 * heard / heard.std(axis=(1, 2), keepdims=True)


def diffuse(noise: Floats, sample_rate: int, rng: np.random.Generator, spacing_m: float) -> Floats:
    """`noise` from all directions, at two microphones (Habets, Cohen and Gannot, 2008).

    Random phases make two unrelated copies with its envelope, which are then blended.
    """
    stft = SymmetricStft.of(sample_rate, 32)
    (spectra,) = stft.forward(noise[:, None])
    left, other = spectra * np.exp(2j * np.pi * rng.random((2, *spectra.shape)))
    coherence = np.sinc(2 * stft.bins_hz * spacing_m / SOUND_M_PER_S)
    right = coherence * left + np.sqrt(1 - coherence**2) * other
    return stft.inverse(np.array([left, right], np.complex64), len(noise))
