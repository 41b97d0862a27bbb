"""Synthetic sounds that stand for whatever was not taught, so that one example can be scored."""

import numpy as np
import scipy.signal

from rtsep.runtime.jit import Floats

_EVENT_SECONDS = 0.35


def _note(rng: np.random.Generator, times: Floats, sample_rate: int) -> Floats:
    hz = 110 * 2 ** rng.uniform(0, 3)
    harmonics = np.arange(1, min(16, int(0.45 * sample_rate / hz)) + 1)
    turns = hz * (times + rng.uniform(-0.15, 0.15) * times**2)
    gains = rng.uniform(0.2, 1, len(harmonics)) / harmonics
    return gains @ np.sin(2 * np.pi * np.outer(harmonics, turns % 1).astype(np.float32))


def _noise(rng: np.random.Generator, times: Floats, sample_rate: int) -> Floats:
    low_hz = 100 * 2 ** rng.uniform(0, 4)
    band = scipy.signal.butter(1, (low_hz, 2.4 * low_hz), "bandpass", fs=sample_rate)
    return scipy.signal.lfilter(*band, rng.standard_normal(len(times)))


def stand_ins(samples: int, sample_rate: int) -> Floats:
    """Gliding notes and bands of noise in turn, held or struck."""
    rng, times = (
        np.random.default_rng(0),
        np.arange(int(_EVENT_SECONDS * sample_rate)) / sample_rate,
    )
    edges, events = np.minimum(np.minimum(times, times[::-1]) / 0.01, 1), []
    for number in range(samples // len(times) + 1):
        sound = (_noise if number % 2 else _note)(rng, times.astype(np.float32), sample_rate)
        sound = sound * edges * np.exp(-rng.choice([0, 12]) * times)
        events.append(sound / sound.std())
    return np.concatenate(events, dtype=np.float32)[:samples]
