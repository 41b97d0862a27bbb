"""Mono clips: reading, trimming, joining and writing them."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

Samples = NDArray[np.float32]

FRAME_SECONDS = 0.02
HIGHEST_RATE = 48_000
PEAK = 0.9


class Clip(NamedTuple):
    samples: Samples
    rate: int

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate


def read(path: Path) -> Clip:
    """Decode a file to mono at its own rate."""
    if path.suffix == ".g722":  # The one format here that libsndfile lacks.
        with av.open(str(path)) as container:
            pcm = [frame.to_ndarray()[0] for frame in container.decode(audio=0)]
        return Clip((np.concatenate(pcm) / 2**15).astype(np.float32), 16_000)
    channels, rate = soundfile.read(path, dtype="float32", always_2d=True)
    return Clip(channels.mean(axis=1), rate)


def write(path: Path, clip: Clip) -> None:
    """Write 16-bit FLAC, under its final name only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".part")
    soundfile.write(partial, clip.samples, clip.rate, "PCM_16", format="FLAC")
    partial.replace(path)


def normalised(clip: Clip) -> Clip:
    return Clip(clip.samples * (PEAK / np.abs(clip.samples).max()), clip.rate)


def resampled(clip: Clip, rate: int) -> Samples:
    samples: Samples = soxr.resample(clip.samples, clip.rate, rate)
    return samples


def frames(clip: Clip) -> Samples:
    """Cut a clip into rows of one frame each, padding the last."""
    size = round(FRAME_SECONDS * clip.rate)
    return np.pad(clip.samples, (0, -len(clip.samples) % size)).reshape(-1, size)


def levels(clip: Clip) -> Samples:
    """Each frame's level in dB full scale."""
    decibels: Samples = 10 * np.log10(frames(clip).var(axis=1) + 1e-12)
    return decibels


def loud_level(clip: Clip) -> float:
    return float(np.percentile(levels(clip), 95))


def trimmed(clip: Clip, depth: float) -> Clip:
    """Drop the frames at either end that lie `depth` dB under the loudest."""
    level = levels(clip)
    kept = np.flatnonzero(level > level.max() - depth)
    return Clip(frames(clip)[kept[0] : kept[-1] + 1].ravel(), clip.rate)


def evened(clip: Clip) -> Clip:
    """Bring a clip to a common level, and fade its ends so that joins do not click."""
    index = np.arange(len(clip.samples), dtype=np.float32)
    fade = np.minimum(np.minimum(index, index[::-1]) / (0.002 * clip.rate), 1)
    return Clip(clip.samples * fade * 10 ** (-loud_level(clip) / 20), clip.rate)


def joined(clips: list[Clip], longest_gap: float, rng: np.random.Generator) -> Clip:
    """Chain clips at even levels and random gaps, at the lowest of their rates."""
    rate = min(HIGHEST_RATE, *(clip.rate for clip in clips))
    parts = []
    for clip in clips:
        gap = round(rng.uniform(0.2, 1) * longest_gap * rate)
        parts += [resampled(evened(clip), rate), np.zeros(gap, np.float32)]
    return Clip(np.concatenate(parts), rate)


def capped(clips: Iterable[Clip], seconds: float) -> list[Clip]:
    """The first `seconds` of a series of clips."""
    kept = []
    for clip in clips:
        kept.append(Clip(clip.samples[: round(seconds * clip.rate)], clip.rate))
        seconds -= clip.seconds
        if seconds < 1:
            break
    return kept


def overlaid(events: Iterable[tuple[float, Samples]], seconds: float, rate: int) -> Clip:
    """Sum sounds, each starting at its time in seconds."""
    track = np.zeros(round(seconds * rate), np.float32)
    for time, samples in events:
        span = track[max(round(time * rate), 0) :][: len(samples)]
        span += samples[: len(span)]
    return Clip(track, rate)
