"""Noises that are easier to make than to find: rumble and hiss, hum, and babble."""

from collections.abc import Sequence

import numpy as np
import scipy.fft
from numpy.random import Generator
from numpy.typing import NDArray

from rtsep.learning.training.augment import Clip, at_level, colour, in_room, pick, random_excerpt

RATE, SAMPLES = 48000, 2**18


def _wander(rng: Generator, points: int) -> NDArray[np.float64]:
    return np.interp(
        np.linspace(0, points, SAMPLES), np.arange(points + 1), rng.normal(size=points + 1)
    )


def coloured_noise(rng: Generator) -> Clip:
    """From a ventilator's rumble to a preamplifier's hiss, steady or swelling."""
    octaves = np.log2(np.maximum(scipy.fft.rfftfreq(SAMPLES, 1 / RATE), rng.uniform(5, 120)) / 5)
    bumps = rng.normal(0, rng.uniform(1, 7), rng.integers(6, 40))
    gain_db = rng.uniform(-11, 1) * octaves + np.interp(
        octaves, np.linspace(0, 12, len(bumps)), bumps
    )
    spectrum = scipy.fft.rfft(rng.standard_normal(SAMPLES)) * 10 ** (gain_db / 20)
    swell_db = rng.choice([0, 0, 2, 5]) * _wander(rng, int(rng.integers(2, 40)))
    return Clip((scipy.fft.irfft(spectrum) * 10 ** (swell_db / 20)).astype(np.float32), RATE)


def hum(rng: Generator) -> Clip:
    """Mains, fans and motors: a nearly steady tone with uneven harmonics, over some noise."""
    hz = rng.choice([50, 60, 100, 120, np.exp(rng.uniform(np.log(20), np.log(3000)))])
    harmonics = np.arange(1, min(60, int(16000 / hz)))
    gains = harmonics ** -rng.uniform(0, 2) * 10 ** (rng.normal(0, 8, len(harmonics)) / 20)
    cycle = scipy.fft.irfft(np.r_[0, gains * np.exp(2j * np.pi * rng.random(len(gains)))], 8192)
    turns = np.cumsum(hz * (1 + rng.choice([0, 0.001, 0.005]) * _wander(rng, 4))) / RATE
    tone = cycle[(turns * len(cycle)).astype(int) % len(cycle)].astype(np.float32)
    bed = at_level(coloured_noise(rng).samples.astype(np.float32), rng.uniform(-30, 3))
    return Clip(at_level(tone) + bed, RATE)


def babble(rng: Generator, talkers: Sequence[Clip], rooms: Sequence[Clip]) -> Clip:
    """A crowd, in which no one voice stands out."""
    rate, samples = 16000, SAMPLES // 2
    crowd = np.zeros(samples, np.float32)
    for _ in range(rng.integers(5, 16)):
        voice = random_excerpt(rng, pick(rng, talkers, 0.3), 2, rate, samples)
        crowd += at_level(colour(rng, voice, rate, 8), rng.uniform(-6, 0))
    for _ in range(3):
        crowd = in_room(rng, crowd, pick(rng, rooms, 0), rate)
    return Clip(crowd, rate)
