"""Talkers made to sing, call and whisper with the WORLD vocoder: open recordings are scarce."""

from pathlib import Path

import numpy as np
import pyworld
import scipy.ndimage
import scipy.signal
from numpy.random import Generator
from numpy.typing import NDArray

from . import audio

_FRAME_MS = 5.0
_SPEECH_SECONDS = 9
_SCALE = np.array([octave + step for octave in (-12, 0, 12) for step in (0, 2, 4, 5, 7, 9, 11)])
Curve = NDArray[np.float64]


def _wobble(rng: Generator, frames: int, smoothing: float) -> Curve:
    curve = scipy.ndimage.gaussian_filter1d(rng.standard_normal(frames), smoothing)
    return curve / curve.std()


def _melody(rng: Generator, note_of_frame: NDArray[np.integer], base_hz: float) -> Curve:
    """A walk on a scale, with a singer's glides, drift and vibrato."""
    frames, notes = len(note_of_frame), note_of_frame.max() + 1
    steps = rng.choice([-3, -2, -1, 0, 1, 2, 3], notes, p=[0.05, 0.13, 0.2, 0.24, 0.2, 0.13, 0.05])
    degrees = np.clip(scipy.signal.lfilter([1], [1, -0.9], steps), -5, 6).round().astype(int)
    semitones = (_SCALE[7 + degrees] + rng.normal(0, rng.uniform(0.03, 0.3), notes))[note_of_frame]
    age = np.arange(frames) - np.searchsorted(note_of_frame, note_of_frame)
    semitones -= (rng.exponential(0.8, notes) * (rng.random(notes) < 0.5))[note_of_frame] * np.exp(
        -age / 18
    )
    semitones = scipy.ndimage.gaussian_filter1d(semitones, rng.uniform(2, 8))
    vibrato = np.sin(
        2
        * np.pi
        * np.cumsum(rng.uniform(4.8, 6.6) + 0.4 * _wobble(rng, frames, 60))
        * _FRAME_MS
        / 1000
    )
    semitones += rng.exponential(0.3) * np.clip((age - 40) / 60, 0, 1) * vibrato
    semitones += rng.uniform(0.05, 0.25) * _wobble(rng, frames, 15) + 0.05 * _wobble(
        rng, frames, 1.5
    )
    return 440 * 2 ** ((np.round(12 * np.log2(base_hz / 440)) + semitones) / 12)


def _analysed(rng: Generator, speech: audio.Clip) -> tuple[Curve, Curve, Curve]:
    """An excerpt's pitch per frame, its spectral envelopes, and their bins' frequencies."""
    rate, size = speech.rate, _SPEECH_SECONDS * speech.rate
    start = rng.integers(max(1, len(speech.samples) - size))
    x = speech.samples[start : start + size].astype(np.float64)
    f0, times = pyworld.dio(x, rate, frame_period=_FRAME_MS, speed=rate // 4000)
    envelope = pyworld.cheaptrick(x, f0, times, rate)
    return f0, envelope, np.linspace(0, rate / 2, envelope.shape[1])


def _synthesised(rng: Generator, f0: Curve, envelope: Curve, hz: Curve) -> audio.Clip:
    rate = round(2 * hz[-1])
    breath = np.clip(rng.uniform(0.005, 0.06) + (hz / rng.uniform(5000, 12000)) ** 2, 0, 0.95)
    noisiness = np.where(f0[:, None] > 0, breath, 1.0)
    samples = pyworld.synthesize(f0, envelope, noisiness, rate, _FRAME_MS)
    return audio.Clip(samples.astype(np.float32), rate)


def whisper(rng: Generator, speech: audio.Clip) -> audio.Clip:
    """No pitch, and little under the first formant."""
    f0, envelope, hz = _analysed(rng, speech)
    low_cut = 1 / (1 + (rng.uniform(500, 1200) / (hz + 50)) ** 4)
    return _synthesised(rng, 0 * f0, envelope * low_cut, hz)


def call(rng: Generator, speech: audio.Clip) -> audio.Clip:
    """A raised voice: higher, slower and brighter."""
    f0, envelope, hz = _analysed(rng, speech)
    frames = np.arange(0, len(f0), rng.uniform(0.55, 1)).astype(int)
    brightness = 1 + (np.minimum(hz, 3000) / rng.uniform(400, 1500)) ** 2
    raised = f0[frames] * rng.uniform(1.4, 2.6)
    return _synthesised(rng, np.minimum(raised, 900), envelope[frames] * brightness, hz)


def sing(rng: Generator, speech: audio.Clip) -> audio.Clip:
    """Hold each syllable's vowel for a note's length, and replace the pitch with a melody."""
    f0, envelope, hz = _analysed(rng, speech)
    loudness = scipy.ndimage.gaussian_filter1d(
        np.sqrt(envelope[:, (hz > 200) & (hz < 3000)].sum(1)), 3
    )
    voiced = (f0 > 0) & (loudness > 0.05 * np.percentile(loudness, 95))

    dips = scipy.signal.find_peaks(-np.log(loudness), distance=24, prominence=0.2)[0]
    syllable = np.searchsorted(dips, np.arange(len(f0)))
    peak = scipy.ndimage.maximum(loudness, syllable, np.arange(len(dips) + 1))[syllable]
    vowel = voiced * (loudness / peak) ** 3
    held_frames = rng.uniform(20, 70) * rng.choice([0.3, 0.3, 1, 1, 1, 2, 2, 5, 10], len(dips) + 1)
    dwell = 1 + vowel * (held_frames / (np.bincount(syllable, vowel) + 4))[syllable]
    position = np.interp(np.arange(dwell.sum()), np.cumsum(dwell), np.arange(len(f0)))
    before, after, part = (
        np.floor(position).astype(int),
        np.ceil(position).astype(int),
        position % 1,
    )

    base_hz = np.clip(np.median(f0[voiced]) * rng.uniform(1.1, 2.6), 120, 620)
    melody = _melody(rng, syllable[before], base_hz) * voiced[before]
    # Singers keep their notes at more even levels than talkers their syllables.
    gain = scipy.ndimage.gaussian_filter1d(np.minimum(peak.max() / peak, 4) ** voiced, 4)[before]
    gain *= np.exp(0.15 * _wobble(rng, len(before), 6))
    sung = (envelope[before] * (1 - part[:, None]) + envelope[after] * part[:, None]) * gain[
        :, None
    ]
    return _synthesised(rng, melody, sung, hz)


# Each manner's folder, and how many talkers are given it.
MANNERS = {"sung": (sing, 240), "called": (call, 60), "whispered": (whisper, 60)}


def write_vocoded(out: Path) -> float:
    """From `out/speech/<collection>/` to `out/<manner>/<collection>/`; returns the seconds."""
    rng, seconds = np.random.default_rng(0), 0.0
    talkers = sorted(out.glob("speech/*/*.flac"))
    for manner, (perform, count) in MANNERS.items():
        for path in (talkers[i] for i in rng.permutation(len(talkers))[:count]):
            clip = audio.normalised(perform(rng, audio.read(path)))
            audio.write(out / manner / path.parent.name / path.name, clip)
            seconds += clip.seconds
    return seconds
