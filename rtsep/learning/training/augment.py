"""Random changes that make a little audio stand for much more."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.signal
import soxr
from numpy.random import Generator
from numpy.typing import NDArray

from rtsep.runtime.jit import Floats


class Clip(NamedTuple):
    samples: NDArray[np.float32] | NDArray[np.int16]  # mono
    sample_rate: int


def rms(audio: Floats) -> float:
    return float(np.sqrt(audio @ audio / len(audio)))


def at_level(audio: Floats, level_db: float = 0.0) -> Floats:
    """Scaled to this RMS level. Silence stays silent."""
    return audio * (10 ** (level_db / 20) / (rms(audio) + 1e-12))


def pick(rng: Generator, clips: Sequence[Clip], power: float = 1.0) -> Clip:
    """A clip, with chances in proportion to its duration raised to `power`."""
    weights = np.array([len(clip.samples) / clip.sample_rate for clip in clips]) ** power
    return clips[rng.choice(len(clips), p=weights / weights.sum())]


def excerpt(clip: Clip, position: float, speed: float, sample_rate: int, samples: int) -> Floats:
    """From `position` (0 to 1) on, looping; `speed` changes tempo and pitch together."""
    source_rate = round(clip.sample_rate * speed / 50) * 50  # round ratios resample faster
    needed = int(samples * source_rate / sample_rate) + 16
    start = int(position * len(clip.samples))
    piece = clip.samples[start : start + needed].astype(np.float32)
    looped = np.resize(clip.samples[: needed - len(piece)], needed - len(piece))
    piece = np.concatenate([piece, looped], dtype=np.float32)
    return soxr.resample(piece, source_rate, sample_rate, "MQ")[:samples]


def random_excerpt(
    rng: Generator, clip: Clip, semitones: float, sample_rate: int, samples: int
) -> Floats:
    speed = 2 ** (rng.triangular(-1, 0, 1) * semitones / 12)
    return excerpt(clip, rng.random(), speed, sample_rate, samples)


def colour(rng: Generator, audio: Floats, sample_rate: int, depth_db: float) -> Floats:
    """A microphone's colour: a bell and a shelf at random frequencies, each up to ±`depth_db`."""
    bell, shelf = np.pi * np.exp(rng.uniform(np.log([80, 60]), np.log([7000, 3500]))) / sample_rate
    bell_gain, shelf_gain = 10 ** (rng.triangular(-1, 0, 1, 2) * depth_db / 40)
    bell = min(bell, 1.4)
    width, cos = np.sin(2 * bell) / (2 * rng.uniform(0.5, 2)), -2 * np.cos(2 * bell)
    zero, pole = np.tan(shelf) * shelf_gain, np.tan(shelf) / shelf_gain
    boost, cut = width * bell_gain, width / bell_gain
    sections = np.array(
        [
            [1 + boost, cos, 1 - boost, 1 + cut, cos, 1 - cut],
            [zero + 1, zero - 1, 0, pole + 1, pole - 1, 0],
        ]
    )
    return _filtered(sections / sections[:, 3:4], audio)


def band_limit(audio: Floats, sample_rate: int, low_hz: float, top_rate: int) -> Floats:
    """As if through a channel that cuts the bass and runs at `top_rate`. Time is the last axis."""
    if low_hz:
        high_pass = scipy.signal.butter(2, low_hz, "highpass", fs=sample_rate, output="sos")
        audio = _filtered(high_pass, audio)
    if top_rate < sample_rate:
        narrow = soxr.resample(np.pad(audio.T, ((0, 64), (0, 0))), sample_rate, top_rate)
        audio = soxr.resample(narrow, top_rate, sample_rate).T[:, : audio.shape[-1]]
    return audio


def in_room(rng: Generator, audio: Floats, room: Clip, sample_rate: int) -> Floats:
    """Add the room's reverberation, shortened at random and 3 to 20 dB under the direct sound."""
    response = room.samples[int(np.abs(room.samples).argmax()) + room.sample_rate // 500 :]
    response = response[: room.sample_rate // 2].astype(np.float32)
    response = soxr.resample(response, room.sample_rate * rng.uniform(0.8, 1.25), sample_rate, "QQ")
    response *= np.exp(np.arange(len(response)) * (-rng.uniform(2, 30) / sample_rate))
    response *= 10 ** (-rng.uniform(3, 20) / 20) / np.linalg.norm(response)
    wet = scipy.signal.fftconvolve(audio, np.pad(response, (sample_rate // 500, 0)))
    return audio + wet[: len(audio)]


def _filtered(sections: NDArray[np.float64], audio: Floats) -> Floats:
    # The offset keeps a filter's decay into silence clear of denormals.
    return scipy.signal.sosfilt(sections, audio + np.float32(1e-10)).astype(np.float32)
