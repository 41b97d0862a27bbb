"""Fresh episodes from the user's own examples."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from rtsep.learning.training import augment as a
from rtsep.learning.training.trainer import Lesson, Remixes
from rtsep.runtime.jit import Floats

_EXAMPLE_SECONDS = 10
_SEMITONES, _COLOUR_DB, _LEVEL_DB = 1.5, 4, 4
_PLAYS = 0.94  # the chance that a sound is in a mixture


class ExampleRemix:
    """Each stream finds one of the sounds among all, in audio that the examples leave out."""

    def __init__(self, sounds: Sequence[Floats], sample_rate: int) -> None:
        self._pool = pool = a.Pool(sounds, [len(x) for x in sounds], [sample_rate] * len(sounds))
        rows = np.array([pool.firsts, pool.lengths, pool.rates], np.float64)
        self._spans = a.Spans(*torch.tensor(rows[..., None]))

    def _read(self, spans: a.Spans, varied: bool, rate: int, samples: int) -> Tensor:
        count = len(spans.first)
        spectra = self._pool.read(spans, a.triangular(count, _SEMITONES * varied), rate, samples)
        colour = a.response(a.colour_db(count, _COLOUR_DB * varied), a.bins_hz(samples, rate))
        return torch.fft.irfft(spectra * colour, samples)

    def __call__(self, streams: int, rate: int, samples: int) -> Remixes:
        count = len(self._spans.first)
        shown, played = self._spans.split(a.uniform(count, 0.45, 0.6))
        takes = self._read(a.Spans(*(x.repeat(streams, 1) for x in played)), True, rate, samples)
        takes *= a.gain(_LEVEL_DB * torch.randn(len(takes), 1)) * a.chance(len(takes), _PLAYS)
        takes = takes.view(streams, count, samples)
        own = (torch.arange(streams) + torch.randint(count, (1,))) % count
        others = (own[:, None] + torch.arange(1, count)) % count
        found = takes[torch.arange(streams), own]
        rest = takes.sum(1) - found + 1e-4 * torch.randn_like(found)
        examples = self._read(shown, False, rate, _EXAMPLE_SECONDS * rate)
        lesson = Lesson(
            a.at_level(examples), own, others, torch.ones_like(others, dtype=torch.bool)
        )
        return Remixes(torch.stack([found, rest], 1), lesson)
