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

from rtsep.evaluation.comparing import Entry
from rtsep.evaluation.ideal import ideal_stems
from rtsep.evaluation.matching import MatchedPairs
from rtsep.evaluation.results import IDEAL, MIXTURE, RESULT, Row, grouped
from rtsep.evaluation.signals import Signal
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
    audio: NDArray[np.float16]  # the mixture, then each row's; for a mixture's row, the truth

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
    gains: dict[str, list[float]] = {MIXTURE: [], IDEAL: [], RESULT: []}
    for row in rows:
        kind = row.system if row.system in gains else RESULT
        gains[kind].append(row.scores.get("gain", row.scores.get("sdr", 0)))
    return statistics.fmean(gains[RESULT]) - statistics.fmean(gains[MIXTURE])


class Gallery:
    """Sees every case once, and keeps a bounded number of excerpts."""

    def __init__(self, sets: int) -> None:
        self._each = 3 if 3 * sets <= _MOST_EXCERPTS else 1
        self._merits: dict[tuple[str, str], list[float]] = {}
        self._kept: dict[tuple[str, str], list[Excerpt]] = {}

    def offer(self, entries: list[Entry], rows: list[Row]) -> None:
        key = rows[0].set, rows[0].variant
        if key not in self._kept and self._each * (len(self._kept) + 1) > _MOST_EXCERPTS:
            return
        self._merits.setdefault(key, []).append(merit(rows))
        candidates = [x.rows for x in self._kept.get(key, [])] + [rows]
        chosen = self._choose(key, candidates, _MIDDLE_CANDIDATES)
        self._kept[key] = [x for x in self._kept.get(key, []) if x.rows in chosen]
        self._kept[key] += [_cut(entries, rows)] if rows in chosen else []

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


def _cut(entries: list[Entry], rows: list[Row]) -> Excerpt:
    matched = entries[0].among
    rate, start = matched.sample_rate, _busiest_second(matched)

    def part(signal: Signal) -> Floats:
        return signal[start * rate : (start + SECONDS) * rate][:, :2]

    clips = [part(matched.mixture)]
    for own in grouped(entries, lambda entry: entry.source).values():
        among, truth = own[0].among, part(own[0].pair.truth)
        ideals = ideal_stems(list(map(part, among.truths)), part(among.mixture), rate, among.dry)
        ideal = ideals[[each.name for each in among.sources].index(own[0].pair.name)]
        # A dry source's own level says nothing, so it takes that of its part of the mixture.
        gain = ideal.std() / (truth.std() + 1e-30) if among.dry else 1
        clips += [gain * truth, *(part(entry.pair.result) for entry in own[1:-1]), ideal]
    if rate not in _MP3_RATES:
        clips, rate = [soxr.resample(clip, rate, 48000) for clip in clips], 48000
    audio = np.stack(clips)
    audio *= 0.8 / (np.abs(audio).max() + 1e-30)
    return Excerpt(rows, start, rate, audio.astype(np.float16))


def _busiest_second(matched: MatchedPairs) -> int:
    """Where the excerpt starts in which the true sources most sound together."""
    rate = matched.sample_rate
    if len(starts := range(0, len(matched.mixture) - rate + 1, rate)) <= SECONDS:
        return 0
    levels = np.array([[x.truth[at : at + rate].std() for at in starts] for x in matched.sources])
    presence = np.log(levels + 0.05 * levels.max(axis=1, keepdims=True) + 1e-20).sum(axis=0)
    return int(np.convolve(presence, np.ones(SECONDS), "valid").argmax())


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
