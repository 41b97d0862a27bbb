"""A short synthesised piece, so that rtsep can be shown and timed with no audio at hand."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from rtsep.runtime.jit import Floats

SOURCES = ("flute", "guitar", "drums")
_BEAT_SECONDS = 0.25
_SCALE = (0, 2, 3, 5, 7, 10, 12, 14, 15)
_ROOTS = (0, -4, -2, -5)
Signal = NDArray[np.floating]


def _tone(hz: float, phase: Signal, rate: int, gains: Signal, decay: Signal | float = 1) -> Signal:
    """Harmonics with these `gains`; the nth also has `decay` to the power n."""
    step = np.exp(2j * np.pi * hz * phase) * decay
    return np.polyval(np.r_[gains[: int(0.45 * rate / hz)][::-1], 0], step).imag


def _flute(rng: Generator, beat: int, rate: int) -> Signal | None:
    if beat % 2 or rng.random() < 0.15:
        return None
    t = np.arange(int(2 * _BEAT_SECONDS * rate)) / rate
    hz = 440 * 2 ** (rng.choice(_SCALE) / 12)
    vibrato = t + 0.004 * t * np.sin(2 * np.pi * 5.5 * t) / 10
    envelope = np.minimum(1, np.minimum(t / 0.04, (t[-1] - t) / 0.06))
    return envelope * _tone(hz, vibrato, rate, np.array([1, 0.45, 0.3, 0.1, 0.06, 0.03]))


def _guitar(rng: Generator, beat: int, rate: int) -> Signal:
    t = np.arange(int(3 * _BEAT_SECONDS * rate)) / rate
    hz = 110 * 2 ** ((_ROOTS[beat // 8 % 4] + rng.choice([0, 7, 12, 19])) / 12)
    harmonics = np.arange(1, 17)
    envelope = np.minimum(1, np.minimum(t / 0.003, (t[-1] - t) / 0.05)) * np.exp(-2.5 * t)
    return envelope * _tone(hz, t, rate, np.sin(0.7 * harmonics) / harmonics, np.exp(-0.8 * t))


def _drums(rng: Generator, beat: int, rate: int) -> Signal:
    t = np.arange(int(_BEAT_SECONDS * rate)) / rate
    hit = 0.2 * np.diff(rng.standard_normal(len(t) + 1)) * np.exp(-45 * t)
    if beat % 4 == 2:
        hit += (0.6 * rng.standard_normal(len(t)) + np.sin(2 * np.pi * 190 * t)) * np.exp(-24 * t)
    elif beat % 4 == 0 or rng.random() < 0.2:
        hit += 1.6 * np.sin(2 * np.pi * (48 * t + 2.2 * (1 - np.exp(-35 * t)))) * np.exp(-18 * t)
    return hit


def synthesise(seconds: float, sample_rate: int, seed: int) -> dict[str, Floats]:
    """Each instrument alone, at −26 dBFS. Another seed plays another tune."""
    rng, samples, stems = np.random.default_rng(seed), int(seconds * sample_rate), {}
    for name, play in zip(SOURCES, (_flute, _guitar, _drums), strict=True):
        track = np.zeros(samples + sample_rate)
        for beat, start in enumerate(range(0, samples, int(_BEAT_SECONDS * sample_rate))):
            if (note := play(rng, beat, sample_rate)) is not None:
                track[start : start + len(note)] += rng.uniform(0.7, 1) * note
        stems[name] = (0.05 * track[:samples] / track[:samples].std()).astype(np.float32)
    return stems
