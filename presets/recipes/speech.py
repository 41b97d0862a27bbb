"""`speech`: any talker or singer against everything else."""

import numpy as np
from numpy.random import Generator

from presets.recipes import synthetic
from presets.recipes.shelf import Shelf
from rtsep.learning.training.augment import (
    at_level,
    band_limit,
    colour,
    in_room,
    pick,
    random_excerpt,
)
from rtsep.runtime.jit import Floats


class SpeechRemix:
    def __init__(self, shelf: Shelf) -> None:
        rng = np.random.default_rng(0)
        self._talkers = shelf.clips("speech/*/*")
        self._full_band = [clip for clip in self._talkers if clip.sample_rate >= 44100]
        self._singers, self._sung = shelf.clips("singing/*/*"), shelf.clips("sung/*/*")
        self._rooms = shelf.clips("rooms/*")
        self._noises = {  # each family with its share of the draws
            0.42: shelf.clips("noise/*/*"),
            0.20: shelf.clips("noise/esc10-*/*")
            or shelf.clips("noise/*/*"),  # none is for validation
            0.18: [synthetic.coloured_noise(rng) for _ in range(150)],
            0.04: [synthetic.hum(rng) for _ in range(50)],
            0.10: [synthetic.babble(rng, self._talkers, self._rooms) for _ in range(80)],
            0.06: shelf.clips("music/*/*") + shelf.clips("drums/*/*"),
        }

    def _noise(self, rng: Generator, rate: int, samples: int) -> Floats:
        noise = np.zeros(samples, np.float32)
        for layer in range(rng.choice([1, 1, 2, 2, 3])):
            clip = pick(
                rng, self._noises[rng.choice(list(self._noises), p=list(self._noises))], 0.5
            )
            sound = colour(rng, random_excerpt(rng, clip, 6, rate, samples), rate, 14)
            if rng.random() < 0.15:  # it starts or stops
                edge = (np.arange(samples, dtype=np.float32) - rng.integers(samples)) * (50 / rate)
                sound *= np.clip(edge if rng.random() < 0.5 else -edge, 0, 1)
            noise += at_level(sound, rng.uniform(-15, 0) if layer else 0)
        return noise

    def __call__(self, rng: Generator, rate: int, samples: int) -> Floats:
        draw = rng.random()
        if draw < 0.05:
            clip, semitones = pick(rng, self._singers if draw < 0.03 else self._sung), 6
        else:
            full_band = rate > 16000 and draw < 0.75
            clip, semitones = pick(rng, self._full_band if full_band else self._talkers, 0.5), 3
        voice = colour(rng, random_excerpt(rng, clip, semitones, rate, samples), rate, 9)
        if rng.random() < 0.3:  # a pause, then an onset out of it
            cut, pause = rng.integers(samples // 2), int(rng.uniform(0.2, 1.2) * rate)
            cut *= rng.random() < 0.5
            distance = np.abs(np.arange(samples, dtype=np.float32) - cut - pause // 2) - pause // 2
            voice *= np.clip(distance * (50 / rate), 0, 1)
        noise = self._noise(rng, rate, samples)
        if rng.random() < 0.15:
            room = pick(rng, self._rooms, 0)
            voice, noise = (in_room(rng, x, room, rate) for x in (voice, noise))

        draw = rng.random()  # now and then, one of the two is alone
        snr_db = rng.triangular(-7, 4, 25) if draw > 0.12 else rng.uniform(25, 80)
        stems = np.stack([at_level(voice) * (draw < 0.96), at_level(noise, -snr_db)])
        # Narrow speech beside wide noise would teach that speech has no treble.
        top_rate = min(
            clip.sample_rate, rng.choice([8000, 12000, 32000, rate], p=[0.03, 0.02, 0.1, 0.85])
        )
        return band_limit(stems, rate, rng.uniform(40, 300) * (rng.random() < 0.15), int(top_rate))
