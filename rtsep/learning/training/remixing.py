"""Fresh mixtures of the user's own examples."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.random import Generator

from rtsep.learning.training.augment import Clip, at_level, colour, random_excerpt
from rtsep.runtime.jit import Floats

_SEMITONES, _COLOUR_DB, _LEVEL_DB = 2.5, 6, 4
_ABSENT_CHANCE = 0.06


class ExampleRemix:
    """A source without a sound stays silent."""

    def __init__(
        self, sources: Sequence[str], sounds: Mapping[str, Floats], sample_rate: int
    ) -> None:
        self._sources = len(sources)
        self._clips = {
            sources.index(name): Clip(at_level(sound), sample_rate)
            for name, sound in sounds.items()
        }

    def __call__(self, rng: Generator, sample_rate: int, samples: int) -> Floats:
        stems, leader = (
            np.zeros((self._sources, samples), np.float32),
            rng.choice(list(self._clips)),
        )
        for source, clip in self._clips.items():
            if source == leader or rng.random() > _ABSENT_CHANCE:
                sound = random_excerpt(rng, clip, _SEMITONES, sample_rate, samples)
                gain = 10 ** (rng.normal(0, _LEVEL_DB) / 20)
                stems[source] = gain * colour(rng, sound, sample_rate, _COLOUR_DB)
        return stems
