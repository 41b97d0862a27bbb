"""`vocals`, `band` and `drums`: songs put together from stems, voices and real instruments."""

import numpy as np
import scipy.ndimage
from numpy.random import Generator

from presets.recipes.shelf import Shelf
from rtsep.learning.training.augment import (
    at_level,
    band_limit,
    colour,
    excerpt,
    in_room,
    pick,
    random_excerpt,
    rms,
)
from rtsep.runtime.jit import Floats

_STEMS = ("drums", "bass", "other")


def _compressed(audio: Floats, rate: int) -> Floats:
    """About 2:1, as on most released vocals."""
    power = scipy.ndimage.uniform_filter1d(audio * audio, rate // 12)
    return audio / np.sqrt(np.sqrt(np.abs(power) + 0.03 * power.mean() + 1e-12))


class BandRemix:
    """Gives vocals, drums, bass and other."""

    def __init__(self, shelf: Shelf) -> None:
        self._songs = [
            [shelf.clip(path.with_stem(stem)) for stem in _STEMS]
            for path in shelf.paths("songs/*/drums")
        ]
        self._singers, self._talkers = shelf.clips("singing/*/*"), shelf.clips("speech/*/*")
        self._sung = shelf.clips("sung/*/*")
        self._sung_full_band = [clip for clip in self._sung if clip.sample_rate >= 44100]
        self._real_drums, self._real_other = shelf.clips("drums/*/*"), shelf.clips("other/*/*")
        self._rooms = shelf.clips("rooms/*")

    def _voice(self, rng: Generator, rate: int, samples: int) -> tuple[Floats, int]:
        """Also the rate that it was recorded at."""
        draw = rng.random()
        if draw < 0.3:
            clip, semitones = pick(rng, self._singers), rng.integers(-2, 9)
        else:
            wide = rate > 16000 and rng.random() < 0.6
            clips = self._talkers if draw < 0.42 else self._sung_full_band if wide else self._sung
            clip, semitones = pick(rng, clips, 0.3), rng.integers(-2, 4)
        position, speed = rng.random(), 2 ** (semitones / 12)
        voice = excerpt(clip, position, speed, rate, samples)
        if rng.random() < 0.12:  # a double, or a harmony
            interval = 2 ** (rng.choice([0.15, 0.15, 4, -5]) / 12)
            voice += rng.uniform(0.3, 0.9) * excerpt(
                clip, position, speed * interval, rate, samples
            )
        voice = colour(rng, voice, rate, 12)
        if rng.random() < 0.5:
            voice = _compressed(voice, rate)
        if rng.random() < 0.5:
            voice = in_room(rng, voice, pick(rng, self._rooms, 0), rate)
        if rng.random() < 0.25:  # it comes in, or drops out
            edge = (np.arange(samples, dtype=np.float32) - rng.integers(samples)) * (20 / rate)
            return at_level(voice) * np.clip(edge * rng.choice([-1, 1]), 0, 1), clip.sample_rate
        return at_level(voice), clip.sample_rate

    def _backing(self, rng: Generator, rate: int, samples: int) -> Floats:
        song, position = self._songs[rng.integers(len(self._songs))], 0.85 * rng.random()
        speed, stems = 2 ** (rng.integers(-4, 4) / 12), np.zeros((3, samples), np.float32)
        for stem, name, clip in zip(stems, _STEMS, song, strict=True):
            if name == "drums" and self._real_drums and rng.random() < 0.5:
                sound = random_excerpt(rng, pick(rng, self._real_drums, 0.5), 4, rate, samples)
            else:
                sound = excerpt(clip, position, speed, rate, samples)
            if rng.random() < 0.1 or rms(sound) < 20:  # this player rests; samples are 16-bit
                continue
            sound = at_level(sound)
            if name == "other" and self._real_other and rng.random() < 0.4:
                real = random_excerpt(rng, pick(rng, self._real_other, 0.5), 5, rate, samples)
                sound = at_level(at_level(real) + sound * rng.choice([0, 0.5, 1]))
            if rng.random() < 0.25:  # an amplifier, or a hard-driven bus
                sound = np.tanh(sound * rng.uniform(0.3, 2))
            sound = colour(rng, sound, rate, 10)
            if name != "bass" and rng.random() < 0.3:
                sound = in_room(rng, sound, pick(rng, self._rooms, 0), rate)
            stem[:] = at_level(sound, rng.normal(1 if name == "other" else -1, 3.5))
        return stems / np.float32(rms(stems.sum(axis=0)) + 1e-6)

    def __call__(self, rng: Generator, rate: int, samples: int) -> Floats:
        voice, top_rate = self._voice(rng, rate, samples)
        voice *= 10 ** (rng.normal(-2.5, 4) / 20) * (rng.random() < 0.92)
        stems = np.concatenate([voice[None], self._backing(rng, rate, samples)], dtype=np.float32)
        # A narrow voice over a wide band would teach that voices have no treble.
        return band_limit(stems, rate, rng.uniform(40, 200) * (rng.random() < 0.2), top_rate)


class VocalsRemix(BandRemix):
    """Finished instrumental records can be the accompaniment too."""

    def __init__(self, shelf: Shelf) -> None:
        super().__init__(shelf)
        self._records = shelf.clips("music/*/*")

    def _backing(self, rng: Generator, rate: int, samples: int) -> Floats:
        if rng.random() < 0.55:
            return super()._backing(rng, rate, samples).sum(axis=0, keepdims=True)
        record = random_excerpt(rng, pick(rng, self._records, 0.5), 4, rate, samples)
        return at_level(colour(rng, record, rate, 10))[None]


class DrumsRemix(BandRemix):
    def __call__(self, rng: Generator, rate: int, samples: int) -> Floats:
        vocals, drums, bass, other = super().__call__(rng, rate, samples)
        rest = vocals + (bass + other) * (rng.random() < 0.85)
        return np.stack([drums * np.float32(10 ** (rng.uniform(-2, 6) / 20)), rest])
