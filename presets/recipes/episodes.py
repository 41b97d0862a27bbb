"""Episodes of being taught: one part of a recording is the example, and another is to be found.

Each stream has a sound of its own, and the other streams' sounds play against it.
"""

from typing import ClassVar, NamedTuple

import torch
from torch import Tensor
from torch.fft import irfft

from presets.recipes import noise
from presets.recipes.acoustics import Acoustics
from presets.recipes.dataset import Choice, Dataset
from rtsep.learning.training import augment as a
from rtsep.learning.training.trainer import Lesson, Remixes

_OTHERS = 3
_TAKES = 3  # streams to an example, which costs more to analyse than a stream to train on


class Kind(NamedTuple):
    share: float
    semitones: float  # how far a recording is transposed, to make another sound of it
    drift: float  # how far the performance may then lie from the example
    pitched: bool = False  # it may play other notes, and with vibrato


class Episodes:
    """Any sound against any others."""

    kinds: ClassVar[dict[str, Kind]] = {
        "speech/*": Kind(0.2, 4, 0.5),
        "singing/*": Kind(0.04, 8, 2, True),
        "sung/*": Kind(0.02, 4, 2),
        "instruments/*": Kind(0.13, 7, 1, True),
        "solos/*": Kind(0.13, 5, 1, True),
        "other/*": Kind(0.03, 5, 1, True),
        "bass/*": Kind(0.01, 4, 1, True),
        "drums/*": Kind(0.04, 5, 0.5),
        "music/*": Kind(0.02, 4, 1),
        "noise/esc10-*/": Kind(0.04, 7, 1),
        "noise/esc50-*/": Kind(0.07, 7, 1),
        "noise/*": Kind(0.27, 8, 1.5),
    }
    patterns = (*(x + "*" for x in kinds), *noise.PATTERNS)
    narrow = 0.2
    mismatch = 0.2  # the chance of another microphone than the example's, and of another room
    others = (1.0, 0.25, 0.1)  # the chance that each plays
    background = 0.15
    background_db = (-30, -5)

    def __init__(self, dataset: Dataset, acoustics: Acoustics) -> None:
        self._pool, self._acoustics = dataset.pool, acoustics
        shares = {pattern: kind.share for pattern, kind in self.kinds.items()}
        self._choose = Choice(dataset, shares, self.narrow, least_s=2.5)
        self._traits = torch.tensor([kind[1:] for kind in self.kinds.values()])
        self._backgrounds = noise.Backgrounds(dataset, acoustics)

    def _sounds(self, streams: int, rate: int, samples: int) -> tuple[Tensor, Tensor, a.Spans]:
        """Each stream's example and performance, and where they come from."""
        spans, kind = self._choose(streams, rate)
        width, drift, pitched = self._traits[kind[:, 0].long()].split(1, 1)
        shown, played = spans.split(a.uniform(streams, 0.3, 0.65))
        semitones = a.triangular(streams, width)
        other_notes = a.triangular(streams, 9) * pitched * a.chance(streams, 0.2)
        drifted = semitones + a.triangular(streams, drift) * a.chance(streams, 0.4) + other_notes
        vibrato = a.uniform(streams, 0, 0.35) * pitched * a.chance(streams, 0.35)
        curve_db = self._acoustics.microphone_db(streams, 10)
        changed_db = self._acoustics.microphone_db(streams, 7, 0.3)
        changed_db *= a.chance(streams, self.mismatch)
        room = self._acoustics.room(a.chance(streams, 0.35), rate, samples)
        elsewhere = self._acoustics.room(a.chance(streams, 0.7), rate, samples)
        moved = torch.where(a.chance(streams, self.mismatch), elsewhere, room)

        hz = a.bins_hz(samples, rate)
        example = self._pool.read(shown, semitones, rate, samples, vibrato=vibrato)
        example *= room * (a.response(curve_db, hz) * a.low_pass(_top_hz(streams, 0.06), hz))
        performance = self._pool.read(played, drifted, rate, samples, vibrato=vibrato)
        performance *= moved * a.response(curve_db + changed_db, hz)
        return a.at_level(irfft(example, samples)), a.at_level(irfft(performance, samples)), spans

    def _cast(self, spans: a.Spans) -> tuple[Tensor, Tensor]:
        """For each stream some others, often of its own kind, and whether they play."""
        streams = len(spans.first)
        near = torch.arange(1, _OTHERS + 1) * (1 - 2 * a.chance(streams, 0.5))
        anywhere = torch.randint(1, streams // _TAKES, (streams, _OTHERS))
        offsets = torch.where(a.chance(streams, 0.18), near, anywhere)
        others = (torch.arange(streams)[:, None] + offsets) % streams
        lot = torch.rand(streams, 1)
        plays = torch.cat([lot < often for often in self.others], 1)
        first, end = spans.first, spans.first + spans.length
        apart = (first[others, 0] >= end) | (end[others, 0] <= first)
        return others, plays & apart

    def __call__(self, streams: int, rate: int, samples: int) -> Remixes:
        examples, performances, spans = self._sounds(streams // _TAKES, rate, _TAKES * samples)
        performances = torch.cat(performances.chunk(_TAKES, 1))
        spans = a.Spans(*(x.repeat(_TAKES, 1) for x in spans))
        shown = torch.arange(streams) % len(examples)
        background = self._backgrounds(performances, rate)
        # Users' examples have some noise of their own.
        faint = a.gain(a.uniform(len(examples), -50, -20)) * a.chance(len(examples), 0.25)
        examples += background[: len(examples)].roll(1, 0).repeat(1, _TAKES) * faint
        examples += 1e-5 * torch.randn_like(examples)
        rests = a.uniform(streams, 0.3, 3) * a.chance(streams, 0.2)
        performances *= a.pause(streams, samples, rate, rests)

        others, plays = self._cast(spans)
        levels = plays * a.gain(3 * torch.randn(streams, _OTHERS))
        heard = levels * a.chance(streams, 0.93)
        rest = torch.zeros(streams, streams).scatter_add_(1, others, heard) @ performances
        background_level = a.gain(a.uniform(streams, *self.background_db))
        rest += background * (background_level * a.chance(streams, self.background))
        # Were the taught sound the louder more often, the network would learn to pass everything.
        lopsided = a.uniform(streams, -24, 18)
        ratio_db = torch.where(a.chance(streams, 0.25), lopsided, 3 * torch.randn(streams, 1))
        own = performances * (a.gain(ratio_db) * (a.chance(streams, 0.92) | (a.rms(rest) == 0)))
        channel = a.low_pass(_top_hz(streams, 0.06), a.bins_hz(samples, rate))
        stems = noise.with_floor(a.filtered(torch.stack([own, rest], 1), channel[:, None]))

        lot = torch.rand(streams, 1)  # none of the others is taught, all are, or some
        some = torch.rand(streams, _OTHERS) < 0.6
        taught = plays & (lot < 0.45) & (some | (lot < 0.37))
        return Remixes(a.sometimes_reversed(stems), Lesson(examples, shown, shown[others], taught))


class TalkerEpisodes(Episodes):
    """A talker against other talkers and noise."""

    kinds: ClassVar[dict[str, Kind]] = {
        "speech/librispeech/*": Kind(0.36, 4, 0.4),
        "talkers/*": Kind(0.14, 4, 0.4),
        "speech/*": Kind(0.44, 4, 0.5),
        "singing/*": Kind(0.03, 8, 2, True),  # `learn` takes a singer for a talker
        "sung/*": Kind(0.03, 4, 2),
    }
    patterns = (*kinds, *noise.PATTERNS)
    narrow = 0.03
    mismatch = 0.2
    others = (0.92, 0.1, 0.02)
    background = 0.65
    background_db = (-16, 4)


def _top_hz(streams: int, often: float) -> Tensor:
    return torch.where(a.chance(streams, often), a.log_uniform(streams, 3800, 16000), 1e6)
