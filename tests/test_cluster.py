"""Separating by timbre, and discovering a preset in a mixture."""

import json

import numpy as np
import pytest
import soundfile

import rtsep
from rtsep.dsp.scores import improvement_db
from rtsep.evaluation.piece import synthesise
from rtsep.learning.discovering import discover
from rtsep.offline.method import Mixture
from rtsep.offline.methods.timbre import _stumps, cluster
from rtsep.offline.methods.timbre._stumps import Ensemble, Stump, describe

RATE = 16000


def duet(rate=RATE, seed=0, seconds=4):
    """Two instruments whose notes interleave, so that only their formants tell them apart."""
    rng, stems = np.random.default_rng(seed), []
    for formant_hz, notes_hz, note_seconds in (
        (500, (110, 147, 185), 0.4),
        (2600, (123, 165, 208), 0.25),
    ):
        t, notes = np.arange(round(note_seconds * rate)) / rate, []
        for hz in rng.choice(notes_hz, round(seconds / note_seconds)):
            partials = np.arange(hz, 3800, hz)
            gains = 1 / (1 + ((partials - formant_hz) / 250) ** 2)
            notes.append(np.hanning(len(t)) * (gains @ np.sin(2 * np.pi * np.outer(partials, t))))
        stems.append(0.05 * np.concatenate(notes) / np.std(notes))
    return np.float32(stems)


def least_gain_db(estimates, stems):
    pairs = zip(estimates.values(), stems, strict=True)
    return min(improvement_db(estimate, stem, sum(stems)) for estimate, stem in pairs)


@pytest.mark.parametrize("rate", [8000, 16000, 44100, 192000])
def test_two_timbres_come_apart_with_the_darker_first(rate):
    tunes = (duet(rate, seed) for seed in range(3))
    gains_db = [least_gain_db(rtsep.separate(sum(x), rate, method="cluster"), x) for x in tunes]
    assert np.mean(gains_db) > 12


def test_level_does_not_matter_and_channels_in_antiphase_keep_their_image():
    mixture = sum(duet())
    mono = rtsep.separate(mixture, RATE, method="cluster")
    gains = [0, 0.01, -0.01]
    for name, stem in rtsep.separate(np.outer(mixture, gains), RATE, method="cluster").items():
        np.testing.assert_allclose(stem, np.outer(mono[name], gains), atol=1e-6)


@pytest.mark.parametrize("sources", [2, 3, 8])
@pytest.mark.parametrize("sound", ["tone", "click", "constant"])
def test_every_stem_sounds_and_they_sum_to_the_input_however_little_it_holds(sound, sources):
    t = np.arange(RATE)
    audio = np.float32({"tone": np.sin(0.3 * t), "click": t == 5000, "constant": t >= 0}[sound])
    stems = list(rtsep.separate(audio, RATE, method="cluster", sources=sources).values())
    assert len(stems) == sources and all(stem.any() for stem in stems)
    np.testing.assert_allclose(sum(stems), audio, atol=1e-5)


def test_the_features_measure_what_they_name():
    rng = np.random.default_rng(0)
    spectrograms, waveforms = rng.random((2, 100, 200)), rng.standard_normal((2, RATE))
    apart = describe(spectrograms, waveforms)
    alike = describe(
        spectrograms[:1] * np.c_[[1, 0.1]][..., None], waveforms[:1] * np.c_[[1, -0.1]]
    )
    assert len(apart) == 18
    for kind, sign in ("spectrogram", 1), ("waveform", -1):
        assert alike[f"difference in {kind} energy"] == pytest.approx(20, abs=0.01)
        for measure in (f"{kind} correlation", f"{kind} rank correlation"):
            assert (apart[measure], alike[measure]) == pytest.approx((0, sign), abs=0.05)
        assert apart[f"{kind} mutual information"] < 0.2 < 3 < alike[f"{kind} mutual information"]
    pulsing = np.ones((2, 100, 200)) * np.resize([1, 0.1], 100)[:, None]
    assert describe(pulsing, waveforms)["mean dynamics"] == pytest.approx(20, abs=0.01)


@pytest.fixture(scope="module")
def trio_mixture():
    audio = sum(synthesise(3, RATE, seed=1).values())[:, None]
    return Mixture(audio / audio.std(), RATE, 3)


@pytest.mark.parametrize(("threshold", "beta"), [(-1e9, 2), (1e9, 1)])
def test_the_weightier_stumps_choose_beta(trio_mixture, monkeypatch, threshold, beta):
    feature = "change: waveform correlation"
    votes = Ensemble((Stump(feature, threshold, -3, 3), *[Stump(feature, threshold, 1, -1)] * 2))
    monkeypatch.setattr(cluster, "shipped_ensemble", lambda: votes)
    fixed, chosen = cluster.Clusterings(trio_mixture), cluster.separate(trio_mixture)
    assert [x for x in cluster.BETAS if np.allclose(chosen, fixed.stems(x), atol=1e-3)] == [beta]


def test_the_shipped_stumps_ask_for_features_that_exist(trio_mixture):
    asked = {stump.feature for stump in _stumps.shipped_ensemble().stumps}
    assert asked and asked <= set(cluster.Clusterings(trio_mixture).features())


def test_a_discovered_preset_separates_another_tune_live_and_claims_no_score():
    preset = discover(sum(duet()), RATE)
    assert preset.sources == ("source-1", "source-2") and not preset.scores_db
    later = duet(48000, seed=1, seconds=2)
    assert least_gain_db(rtsep.separate(sum(later), 48000, preset, live=True), later) > 12


def test_discovering_keeps_a_drum_kit_together():
    heard, later = (synthesise(seconds, RATE, seed) for seconds, seed in ((8, 1), (2, 2)))
    preset = discover(heard["flute"] + heard["drums"], RATE)
    stems = later["flute"], later["drums"]
    estimates = rtsep.separate(sum(stems), RATE, preset, live=True)
    assert max(least_gain_db(estimates, order) for order in (stems, stems[::-1])) > 10


@pytest.mark.parametrize(
    ("audio", "sources", "error"),
    [
        (np.zeros(2 * RATE), 2, "0.0 s of sound"),
        (np.sin(np.arange(RATE // 2)), 2, "at least 1 s"),
        ("missing.wav", 9, "from 2 to 8"),
        ("missing.wav", 2, "missing.wav"),
    ],
)
def test_what_cannot_be_discovered_is_refused(audio, sources, error):
    with pytest.raises(rtsep.RtsepError, match=error):
        discover(audio, RATE, sources=sources)


def test_the_command_discovers(cli, tmp_path):
    soundfile.write(tmp_path / "take=1.wav", sum(duet()), RATE)
    arguments = "learn", "--discover", 3, "-o", "found.rtsep"
    report = json.loads(cli(*arguments, "take=1.wav", "--latency-ms", 20, "--json"))
    preset = rtsep.load_preset(tmp_path / "found.rtsep")
    assert (len(preset.sources), preset.settings.latency_ms, report["scores_db"]) == (3, 20, {})
    cli(*arguments, "violin=a.wav", error="with no name")
    cli(*arguments, "take=1.wav", "--refine", 5, error="each source alone")
