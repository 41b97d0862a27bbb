"""The methods for voice against accompaniment."""

import itertools

import numpy as np
import pytest
import soxr

import rtsep
from rtsep.dsp.scores import improvement_db, si_sdr_db
from rtsep.offline.method import Mixture, load_method
from rtsep.offline.methods.vocal._melody import track
from rtsep.offline.methods.vocal._repetition import median, periods
from rtsep.offline.methods.vocal._song import Song
from rtsep.offline.methods.vocal.rpca import decompose

RATE = 16000
GAINS_DB = {
    "repet": 8,
    "repet-adaptive": 8,
    "repet-similarity": 2.5,
    "kam": 4,
    "rpca": 2,
    "source-filter": 10,
    "comb": 5,
}
every_method = pytest.mark.parametrize("method", GAINS_DB)


def unit(audio):
    return (0.05 * audio / audio.std()).astype(np.float32)


def singer(seconds):
    """Notes with vibrato and rests, through a formant, and never twice the same."""
    rng, t = np.random.default_rng(0), np.arange(round(seconds * RATE)) / RATE
    note = (t / 0.45).astype(int)
    semitones = rng.uniform(0, 12, note[-1] + 1)[note] + 0.5 * np.sin(2 * np.pi * 5.5 * t)
    hz = 200 * 2 ** (semitones / 12)
    phase = 2 * np.pi * np.cumsum(hz) / RATE
    tone = sum(np.sin(k * phase) / (1 + (k * hz / 900 - 1) ** 2) for k in range(1, 13))
    return unit(tone * np.clip(4 * np.sin(np.pi * (t / 0.45 % 1)), 0, 1) * (note % 3 < 2))


def bar(seconds, seed=1):
    """Four beats of a drum and bells."""
    rng, t = np.random.default_rng(seed), np.arange(round(seconds * RATE / 4)) / RATE
    beats = [
        np.sin(2 * np.pi * rng.uniform(150, 2500, (8, 1)) * t).sum(0) * np.exp(-4 * t)
        + 2 * rng.standard_normal(len(t)) * np.exp(-40 * t)
        for _ in range(4)
    ]
    return unit(np.concatenate(beats))


def song(seconds):
    voice = singer(seconds)
    return voice, voice + np.resize(bar(1.2), len(voice))


def gain_db(method, voice, mixture, rate=RATE):
    return improvement_db(rtsep.separate(mixture, rate, method=method)["vocals"], voice, mixture)


@every_method
def test_it_separates_at_any_level_and_rate(method):
    voice, mixture = song(6)
    gain = gain_db(method, voice, mixture)
    assert gain > GAINS_DB[method]
    assert gain_db(method, voice, mixture / 300) == pytest.approx(gain, abs=0.1)
    for rate in (8000, 96000):
        resampled = (soxr.resample(x, RATE, rate) for x in (voice, mixture))
        assert gain_db(method, *resampled, rate) > GAINS_DB[method]


@every_method
def test_the_shortest_clip_keeps_its_channels_apart(method):
    seconds = load_method(method).min_seconds
    _, mixture = song(seconds)
    audio = mixture[:, None] * np.float32([1, -1, 0, 0.5, 1, 1, 1, 1])
    stems = rtsep.separate(audio, RATE, method=method)
    assert list(stems) == ["vocals", "accompaniment"]
    np.testing.assert_allclose(sum(stems.values()), audio, atol=1e-6)
    left, right, dead, half, *_ = stems["vocals"].T
    assert left.std() > 0.1 * mixture.std() and not dead.any()
    np.testing.assert_allclose([-right, 2 * half], [left, left], atol=1e-5)
    with pytest.raises(rtsep.AudioError, match="too short"):
        rtsep.separate(audio[:-1], RATE, method=method)


@every_method
def test_silence_in_a_song_stays_silent(method):
    _, mixture = song(4)
    mixture[RATE // 2 : 3 * RATE] = 0
    vocals = rtsep.separate(mixture, RATE, method=method)["vocals"]
    assert np.abs(vocals[RATE : 5 * RATE // 2]).max() < 1e-7 < np.abs(vocals).max()


@every_method
@pytest.mark.parametrize(
    "audio",
    [np.ones(24000), np.eye(1, 24000)[0], np.resize([1.0, -1.0], 24000)],
    ids=["offset", "click", "nyquist"],
)
def test_what_is_no_song_gives_bounded_stems(method, audio):
    assert np.abs(rtsep.separate(audio, 8000, method=method)["vocals"]).max() < 2


def test_the_adaptive_period_follows_a_change_of_tempo():
    voice = singer(19.5)
    backing = np.concatenate([np.tile(bar(1.2), 8), np.tile(bar(1.65, seed=2), 6)])
    fixed, adaptive = (gain_db(x, voice, voice + backing) for x in ("repet", "repet-adaptive"))
    assert adaptive > fixed + 3


def test_similarity_needs_no_period():
    rng, voice = np.random.default_rng(0), singer(12)
    bars = [np.pad(bar(1.2), (0, rng.integers(RATE // 2))) for _ in range(10)]
    mixture = voice + np.concatenate(bars)[: len(voice)]
    fixed, similar = (gain_db(x, voice, mixture) for x in ("repet", "repet-similarity"))
    assert similar > fixed + 3


def test_the_comb_passes_a_lone_voice_with_vibrato():
    voice = singer(2)
    assert si_sdr_db(rtsep.separate(voice, RATE, method="comb")["vocals"], voice) > 20


def test_the_strongest_period_is_the_bar():
    analysed = Song(Mixture(np.tile(bar(1.7), 4)[:, None], RATE, 2), 46)
    assert periods(analysed)[0] == analysed.frames_in(1.7)


@pytest.mark.parametrize("count", [1, 4, 5])
def test_the_median_is_numpys(count):
    values = np.random.default_rng(0).random((2, count, 3), np.float32)
    np.testing.assert_allclose(median(values, -2), np.median(values, axis=-2))


def test_rpca_recovers_a_matrix_of_low_rank_under_outliers():
    rng = np.random.default_rng(0)
    truth = rng.random((200, 3), np.float32) @ rng.random((3, 100), np.float32)
    outliers = np.float32(5) * (rng.random(truth.shape) < 0.05)
    sparse, low_rank = decompose(truth + outliers)
    assert si_sdr_db(low_rank, truth) > 40
    np.testing.assert_allclose(sparse, outliers, atol=0.1)


def test_the_melody_is_the_best_of_all_paths():
    scores = np.random.default_rng(0).random((6, 4), np.float32)
    paths = np.array(list(itertools.product(range(4), repeat=6)))
    for cost in (0, 0.1, 0.3, 10):
        totals = scores[range(6), paths].sum(axis=1) - cost * np.abs(np.diff(paths)).sum(axis=1)
        np.testing.assert_array_equal(track(scores, cost), paths[totals.argmax()])
