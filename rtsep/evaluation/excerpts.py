"""The cases that a report plays and shows: each set's best, typical and worst."""

import base64
import io
import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray
from PIL import Image

from rtsep.evaluation.ideal import ideal_stems
from rtsep.evaluation.matching import MatchedPairs
from rtsep.evaluation.results import Row
from rtsep.offline.stft import SymmetricStft, mean_power
from rtsep.runtime.jit import Floats

SECONDS = 8
RANGE_DB = 70
_MOST_EXCERPTS = 12
_MIDDLE_CANDIDATES = 3  # kept in memory while a set's median still moves
_MP3_RATES = (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000)
_PICTURE = (640, 240)
_HIGHEST_HZ, _KNEE_HZ = 20000, 400  # the axis is linear under the knee
COLOURS = ((8, 8, 24), (52, 22, 98), (134, 38, 112), (216, 76, 72), (250, 162, 56), (252, 250, 200))


class EmbeddedClip(NamedTuple):
    """Both as data URLs."""

    sound: str
    picture: str


@dataclass(frozen=True)
class Excerpt:
    rows: list[Row]
    start_seconds: float
    sample_rate: int
    audio: NDArray[np.float16]  # the mixture, then each source's truth, result and ideal

    @property
    def seconds(self) -> float:
        return self.audio.shape[1] / self.sample_rate

    def height_of(self, hz: float) -> float:
        """In a picture, from 0 at its foot to 1."""
        top_hz = min(self.sample_rate / 2, _HIGHEST_HZ)
        return float(np.log1p(hz / _KNEE_HZ) / np.log1p(top_hz / _KNEE_HZ))

    def clips(self) -> Iterator[EmbeddedClip]:
        """The pictures share the mixture's scale of colour, and the sounds one gain."""
        stft = SymmetricStft.of(self.sample_rate, 40)
        heights = [self.height_of(hz) for hz in stft.bins_hz]
        edges = np.interp(np.linspace(0, 1, _PICTURE[1] + 1), heights, np.arange(len(heights)))
        top_db = None
        for half in self.audio:
            audio = half.astype(np.float32)
            power = _pooled(mean_power(stft.forward(audio))[1:-1], edges)
            levels_db = 10 * np.log10(power + 1e-20)
            top_db = np.percentile(levels_db, 99.9) if top_db is None else top_db
            yield EmbeddedClip(_sound(audio, self.sample_rate), _picture(levels_db - top_db))


def merit(rows: list[Row]) -> float:
    """What ranks a case: the SDR that its sources gain over the mixture."""
    signs = {"result": 1, "mixture": -1}
    gains = [
        signs[row.system] * row.scores.get("gain", row.scores.get("sdr", 0))
        for row in rows
        if row.system in signs
    ]
    return 2 * statistics.fmean(gains)


class Gallery:
    """Sees every case once, and keeps a bounded number of excerpts."""

    def __init__(self, sets: int) -> None:
        self._each = 3 if 3 * sets <= _MOST_EXCERPTS else 1
        self._merits: dict[tuple[str, str], list[float]] = {}
        self._kept: dict[tuple[str, str], list[Excerpt]] = {}

    def offer(self, matched: MatchedPairs, rows: list[Row]) -> None:
        key = rows[0].set, rows[0].variant
        if key not in self._kept and self._each * (len(self._kept) + 1) > _MOST_EXCERPTS:
            return
        self._merits.setdefault(key, []).append(merit(rows))
        candidates = [x.rows for x in self._kept.get(key, [])] + [rows]
        chosen = self._choose(key, candidates, _MIDDLE_CANDIDATES)
        self._kept[key] = [x for x in self._kept.get(key, []) if x.rows in chosen]
        self._kept[key] += [_cut(matched, rows)] if rows in chosen else []

    def of(self, set_name: str, variant: str) -> list[tuple[int, Excerpt]]:
        """With their ranks in the set, best first."""
        kept = self._kept.get(key := (set_name, variant), [])
        chosen = self._choose(key, [x.rows for x in kept], 1) if kept else []
        ranked = [
            (1 + sum(other > merit(x.rows) for other in self._merits[key]), x)
            for x in kept
            if x.rows in chosen
        ]
        return sorted(ranked, key=lambda pair: pair[0])

    def _choose(self, key: tuple[str, str], cases: list[list[Row]], middle: int) -> list[list[Row]]:
        cases, ends = sorted(cases, key=merit), []
        if self._each > 1:
            cases, ends = cases[1:-1], [cases[0], cases[-1]]
        median = statistics.median(self._merits[key])
        return ends + sorted(cases, key=lambda rows: abs(merit(rows) - median))[:middle]


def _cut(matched: MatchedPairs, rows: list[Row]) -> Excerpt:
    """The seconds in which the true sources most sound together."""
    rate, start = matched.sample_rate, 0
    if (whole := len(matched.mixture) // rate) > SECONDS:
        levels = np.array(
            [x.truth[: whole * rate].reshape(whole, -1).std(1) for x in matched.sources]
        )
        presence = np.log(levels + 0.05 * levels.max(axis=1, keepdims=True) + 1e-20).sum(axis=0)
        start = int(np.convolve(presence, np.ones(SECONDS), "valid").argmax())
    part = np.s_[start * rate : (start + SECONDS) * rate, :2]
    mixture, truths = matched.mixture[part], [truth[part] for truth in matched.truths]
    ideals = ideal_stems(truths, mixture, rate, matched.dry)
    clips = [mixture]
    for source, truth, ideal in zip(matched.sources, truths, ideals, strict=False):
        # A dry source's own level says nothing, so it takes that of its part of the mixture.
        gain = ideal.std() / (truth.std() + 1e-30) if matched.dry else 1
        clips += [gain * truth, source.result[part], ideal]
    if rate not in _MP3_RATES:
        clips, rate = [soxr.resample(clip, rate, 48000) for clip in clips], 48000
    audio = np.stack(clips)
    audio *= 0.8 / (np.abs(audio).max() + 1e-30)
    return Excerpt(rows, start, rate, audio.astype(np.float16))


def _pooled(power: Floats, edges: NDArray[np.float64]) -> Floats:
    """The mean of the bins between each two edges, as (bands, frames)."""
    bins = np.arange(power.shape[1])
    overlaps = np.minimum(edges[1:, None], bins + 0.5) - np.maximum(edges[:-1, None], bins - 0.5)
    return (overlaps.clip(0) / np.diff(edges)[:, None]).astype(np.float32) @ power.T


def _picture(levels_db: Floats) -> str:
    shades = (255 * np.clip(1 + levels_db[::-1] / RANGE_DB, 0, 1)).astype(np.uint8)
    image = Image.fromarray(shades).resize(_PICTURE, Image.Resampling.BILINEAR)
    stops = np.linspace(0, 255, len(COLOURS))
    palette = np.array([np.interp(range(256), stops, part) for part in np.transpose(COLOURS)])
    image.putpalette(palette.T.astype(np.uint8).tobytes())
    image.convert("RGB").save(file := io.BytesIO(), "JPEG", quality=72)
    return _data_url("image/jpeg", file)


def _sound(audio: Floats, sample_rate: int) -> str:
    """MP3, which every browser plays."""
    file = io.BytesIO()
    soundfile.write(
        file, audio, sample_rate, format="MP3", bitrate_mode="VARIABLE", compression_level=0.5
    )
    return _data_url("audio/mpeg", file)


def _data_url(kind: str, file: io.BytesIO) -> str:
    return f"data:{kind};base64,{base64.b64encode(file.getvalue()).decode()}"
