"""`vocals`, `band` and `drums`: songs put together from stems, voices and real instruments."""

import numpy as np
import torch
from torch import Tensor
from torch.fft import irfft
from torch.nn.functional import avg_pool1d

from presets.recipes.acoustics import Acoustics
from presets.recipes.dataset import Choice, Dataset
from presets.recipes.noise import with_floor
from rtsep.learning.training import augment as a
from rtsep.learning.training.trainer import Remixes

_VOICES = {
    "singing/pjs/*": 0.25,
    "singing/everything-is-free/*": 0.08,
    "singing/[!pe]*": 0.07,
    "sung/*": 0.42,
    "called/*": 0.06,
    "speech/*": 0.12,
}
# What may stand in for each stem of a rendered song, and how often.
_STAND_INS = {
    "drums": ({"drums/*": 1.0}, 0.5),
    "bass": ({"bass/*": 0.5, "instruments/*bass*": 0.5}, 0.15),
    "other": (
        {
            "other/*": 0.4,
            "instruments/*guitar*": 0.15,
            "instruments/*piano": 0.1,
            "instruments/saxophones/*": 0.05,
            "instruments/versilian/[cftv]*": 0.1,
            "solos/program-[124-8]?/*": 0.2,  # not the basses
        },
        0.45,
    ),
}


def _compressed(audio: Tensor, rate: int) -> Tensor:
    """Up to about 3:1, as on most released vocals."""
    power = avg_pool1d(a.at_level(audio)[:, None].square(), rate // 12, rate // 50)[:, 0]
    gains = (power + 0.03) ** a.uniform(len(audio), -0.35, 0.2).clamp(max=0)
    return audio * a.interpolated(gains, torch.arange(audio.shape[1]) / (rate // 50) - 2)


class BandRemix:
    """Gives vocals, drums, bass and other."""

    patterns: tuple[str, ...] = (
        *_VOICES,
        *(pattern for shares, _ in _STAND_INS.values() for pattern in shares),
        "songs/*",
    )

    def __init__(self, dataset: Dataset, acoustics: Acoustics) -> None:
        self._pool, self._acoustics = dataset.pool, acoustics
        self._voices = Choice(dataset, _VOICES, narrow=0.15)
        self._stand_ins = [
            (Choice(dataset, shares), often) for shares, often in _STAND_INS.values()
        ]
        songs = [dataset.spans(f"songs/*/{stem}") for stem in _STAND_INS]
        self._songs = torch.tensor(np.array(songs, np.float64))

    def _voice(self, streams: int, rate: int, samples: int) -> tuple[Tensor, Tensor]:
        """Also the frequency at which its recording ends."""
        (spans, kind), start = self._voices(streams, rate), torch.rand(streams, 1)
        semitones = a.uniform(streams, -3, 3) + a.uniform(streams, 0, 8) * (kind == 0)
        harmony = torch.where(a.chance(streams, 0.6), 0.12, 4 - 9 * a.chance(streams, 0.5))
        lead, second = (
            self._pool.read(spans, semitones + interval, rate, samples, start=start)
            for interval in (0, harmony)
        )
        spectra = lead + second * (a.uniform(streams, 0.2, 0.9) * a.chance(streams, 0.15))
        curve_db = self._acoustics.microphone_db(streams, 12)
        curve_db += a.high_pass_db(a.uniform(streams, 0, 180))
        voice = irfft(spectra * a.response(curve_db, a.bins_hz(samples, rate)), samples)
        voice = a.overdriven(_compressed(voice, rate), a.chance(streams, 0.06))
        voice *= a.pause(
            streams, samples, rate, a.uniform(streams, 0.3, 4) * a.chance(streams, 0.3)
        )
        voice = a.filtered(voice, self._acoustics.room(a.chance(streams, 0.6), rate, samples, -2))
        return a.at_level(voice), spans.rate.float() / 2 * (semitones / 12).exp2()

    def _backing(self, streams: int, rate: int, samples: int) -> Tensor:
        songs = self._songs[:, torch.randint(self._songs.shape[1], (streams,))]
        start, semitones = torch.rand(streams, 1), a.uniform(streams, -4, 3)
        hz, stems = a.bins_hz(samples, rate), []
        for name, song, (choose, often) in zip(_STAND_INS, songs, self._stand_ins, strict=True):
            spectra = self._pool.read(
                a.Spans(*song.split(1, 1)), semitones, rate, samples, start=start
            )
            real = self._pool.read(
                choose(streams, rate)[0], a.triangular(streams, 5), rate, samples
            )
            real, replaced = real[torch.rand(streams).argsort()], a.chance(streams, often)
            kept = a.chance(streams, 0.6 if name == "other" else 0) | ~replaced
            sound = irfft(spectra * kept + real * replaced, samples)
            sound = a.overdriven(sound, a.chance(streams, 0.08 if name == "drums" else 0.15))
            room = self._acoustics.room(
                a.chance(streams, 0.1 if name == "bass" else 0.4), rate, samples
            )
            sound = a.filtered(sound, room * a.response(a.colour_db(streams, 12), hz))
            level = a.gain((1 if name == "other" else -1) + 3.5 * torch.randn(streams, 1))
            plays = a.chance(streams, 0.9) & (a.rms(sound) > 0.03)
            stems.append(a.at_level(sound, level * plays))
        backing = torch.stack(stems, 1)
        return backing / (a.rms(backing.sum(1))[:, None] + 1e-6)

    def __call__(self, streams: int, rate: int, samples: int) -> Remixes:
        voice, top_hz = self._voice(streams, rate, samples)
        voice *= a.gain(-2.5 + 4 * torch.randn(streams, 1)) * a.chance(streams, 0.93)
        backing = self._backing(streams, rate, samples) * a.chance(streams, 0.97)[:, None]
        # A narrow voice over a wide band would teach that voices have no treble.
        hz = a.bins_hz(samples, rate)
        bass_db = a.high_pass_db(a.log_uniform(streams, 30, 200) * a.chance(streams, 0.2))
        channel = a.low_pass(top_hz, hz) * a.response(bass_db, hz)
        stems = a.filtered(torch.cat([voice[:, None], backing], 1), channel[:, None])
        return Remixes(with_floor(a.sometimes_reversed(stems)))


class VocalsRemix(BandRemix):
    """Finished instrumental records can be the accompaniment too."""

    patterns = (*BandRemix.patterns, "music/*")

    def __init__(self, dataset: Dataset, acoustics: Acoustics) -> None:
        super().__init__(dataset, acoustics)
        self._records = Choice(dataset, {"music/*": 1})

    def _backing(self, streams: int, rate: int, samples: int) -> Tensor:
        spans, hz = self._records(streams, rate)[0], a.bins_hz(samples, rate)
        record = self._pool.read(spans, a.triangular(streams, 5), rate, samples)
        record = irfft(record * a.response(a.colour_db(streams, 12), hz), samples)
        record = a.at_level(record)[torch.rand(streams).argsort()]
        band = super()._backing(streams, rate, samples).sum(1)
        return torch.where(a.chance(streams, 0.45), record, band)[:, None]


class DrumsRemix(BandRemix):
    def __call__(self, streams: int, rate: int, samples: int) -> Remixes:
        vocals, drums, bass, other = super().__call__(streams, rate, samples).stems.unbind(1)
        rest = vocals + other * a.chance(streams, 0.9) + bass
        return Remixes(torch.stack([drums * a.gain(a.uniform(streams, -2, 5)), rest], 1))
