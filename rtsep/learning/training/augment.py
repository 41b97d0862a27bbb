"""Random changes that make a little audio stand for much more, for many streams at once.

Nothing here reads a value back from the device, so that it can all be part of a CUDA graph.
Per-stream values have shape (streams, 1).
"""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

RATE = 48000  # excerpts are read at this rate, and leave `Pool.read` at any
# Equaliser curves are decibels at these frequencies.
CURVE_POINTS, CURVE_OCTAVES, CURVE_LOWEST_HZ = 84, 10.375, 18.75


class Spans(NamedTuple):
    """Per stream, a stretch of a `Pool` that is read in a loop."""

    first: Tensor
    length: Tensor
    rate: Tensor

    def split(self, share: Tensor) -> tuple["Spans", "Spans"]:
        """`share` of each span, from one end or the other, and what remains."""
        length, at_end = (self.length * share).floor(), chance(len(share), 0.5)
        left = self.length - length
        return (
            Spans(self.first + left * at_end, length, self.rate),
            Spans(self.first + length * ~at_end, left, self.rate),
        )


def chance(streams: int, probability: float | Tensor) -> Tensor:
    return torch.rand(streams, 1) < probability


def uniform(streams: int, low: float, high: float) -> Tensor:
    return low + (high - low) * torch.rand(streams, 1)


def log_uniform(streams: int, low: float, high: float) -> Tensor:
    return uniform(streams, math.log(low), math.log(high)).exp()


def triangular(streams: int, width: float | Tensor) -> Tensor:
    return width * (torch.rand(streams, 1) - torch.rand(streams, 1))


def gain(level_db: Tensor) -> Tensor:
    return (level_db * (math.log(10) / 20)).exp()


def rms(audio: Tensor) -> Tensor:
    return torch.linalg.vector_norm(audio, dim=-1, keepdim=True) * audio.shape[-1] ** -0.5


def at_level(audio: Tensor, amplitude: Tensor | float = 1.0) -> Tensor:
    """Scaled to this RMS. Silence stays silent."""
    return audio * (amplitude / (rms(audio) + 1e-9))


def curve_hz() -> Tensor:
    return CURVE_LOWEST_HZ * torch.linspace(0, CURVE_OCTAVES, CURVE_POINTS).exp2()


def interpolated(points: Tensor, position: Tensor) -> Tensor:
    """Each row of `points` at the same fractional indices."""
    below = position.clamp(0, points.shape[-1] - 1.001)
    index = below.long()
    return points[:, index].lerp(points[:, index + 1], below - index)


def wander(streams: int, points: int, length: int) -> Tensor:
    """Straight lines between normal deviates."""
    return interpolated(torch.randn(streams, points), torch.linspace(0, points - 1, length))


def colour_db(streams: int, depth_db: float) -> Tensor:
    """A smooth random curve that seldom passes ±`depth_db`."""
    curve = wander(streams, 4, CURVE_POINTS) + 0.7 * wander(streams, 12, CURVE_POINTS)
    return curve * uniform(streams, 0, depth_db / 1.8)


def high_pass_db(corner_hz: Tensor, order: int = 2) -> Tensor:
    return -10 * (1 + (corner_hz / curve_hz()) ** (2 * order)).log10()


def bins_hz(samples: int, rate: int) -> Tensor:
    return torch.arange(samples // 2 + 1) * (rate / samples)


def response(curve_db: Tensor, hz: Tensor) -> Tensor:
    position = (hz / CURVE_LOWEST_HZ).log2() * ((CURVE_POINTS - 1) / CURVE_OCTAVES)
    return interpolated(gain(curve_db), position)


def low_pass(top_hz: Tensor, hz: Tensor) -> Tensor:
    """As steep as a resampler's."""
    return ((1 - hz / top_hz) * 25).clamp(0, 1)


def filtered(audio: Tensor, spectrum: Tensor) -> Tensor:
    return torch.fft.irfft(torch.fft.rfft(audio) * spectrum, audio.shape[-1])


def pause(streams: int, samples: int, rate: int, seconds: Tensor) -> Tensor:
    """An envelope with a gap of `seconds`, which begins and ends in 5 to 40 ms."""
    centre = uniform(streams, 0, samples / rate)
    distance = (torch.arange(samples) / rate - centre).abs() - seconds / 2
    return (distance / uniform(streams, 0.005, 0.04)).clamp(0, 1).maximum((seconds <= 0).float())


def overdriven(audio: Tensor, driven: Tensor) -> Tensor:
    """Where `driven`, clipped at 0.3 to 3 times its RMS, hard or softly."""
    limit = rms(audio) * log_uniform(len(audio), 0.3, 3) + 1e-9
    scaled = audio / limit
    clipped = torch.where(chance(len(audio), 0.5), scaled.clamp(-1, 1), scaled.tanh())
    return torch.where(driven, clipped * limit, audio)


def sometimes_reversed(stems: Tensor) -> Tensor:
    """So that a network can also run backwards through a file."""
    return torch.where(chance(len(stems), 0.08)[:, None], stems.flip(-1), stems)


class Pool:
    """Recordings end to end, each at its own rate and about the same level."""

    def __init__(
        self, recordings: Iterable[NDArray[Any]], lengths: Sequence[int], rates: Sequence[int]
    ) -> None:
        """The recordings are mono, and need only be in memory one at a time."""
        self.lengths, self.rates = np.array(lengths), np.array(rates)
        self.firsts = np.cumsum(lengths) - lengths
        self._samples = torch.zeros(sum(lengths) + 1, dtype=torch.float16)
        for first, each in zip(self.firsts, recordings, strict=True):
            samples = torch.tensor(each).float()
            self._samples[first : first + len(samples)] = at_level(samples - samples.mean())

    def read(
        self,
        spans: Spans,
        semitones: Tensor,
        rate: int,
        samples: int,
        *,
        start: Tensor | None = None,
        vibrato: Tensor | None = None,
    ) -> Tensor:
        """The spectra of excerpts whose tempo and pitch change together, for `irfft`.

        `start` is a share of the span, and `vibrato` a depth in semitones.
        """
        streams, speed = len(semitones), (semitones / 12).exp2()
        times = torch.arange(round(samples * RATE / rate), dtype=torch.float64)
        if vibrato is not None:
            radians = uniform(streams, 4.5, 7) * (math.tau / RATE)
            times = times + (times.float() * radians).sin() * (vibrato * 0.058 / radians)
        start = torch.rand(streams, 1) if start is None else start
        position = torch.addcmul(start * spans.length, times, spans.rate * speed / RATE)
        position = position.remainder_(spans.length - 1).add_(spans.first)
        index = position.long()
        below, above = self._samples[index].float(), self._samples[1:][index].float()
        audio = below.lerp(above, position.frac_().float())
        hz, read_rate = bins_hz(samples, rate), spans.rate.float() * speed
        # Linear interpolation dulls the treble, and mirrors the spectrum above it.
        repair = low_pass(read_rate / 2, hz) / (hz / read_rate).clamp(max=0.5).sinc().square()
        return torch.fft.rfft(audio, norm="forward")[:, : len(hz)] * (repair * samples)
