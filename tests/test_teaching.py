"""Teaching from one example, saying what to keep, and teaching an existing preset more."""

from pathlib import Path

import numpy as np
import pytest
import scipy.signal
import soxr
from conftest import RATE
from test_shipped import spoken

import rtsep
from rtsep.dsp.scores import improvement_db, si_sdr_db
from rtsep.engine.cascade import state_of
from rtsep.estimators.nmf.estimator import Nmf
from rtsep.learning.teaching import is_talker
from rtsep.limits import SILENT_DB

OTHER_TEXT = (
    "Put the green kettle beside the fridge, fetch six fresh eggs, and check that the kitchen "
    "window is shut before you go, because a cold wind has been blowing since early this week."
)


def fan(seconds, seed):
    noise = np.random.default_rng(seed).standard_normal(seconds * RATE)
    noise = scipy.signal.lfilter([1], [1, -0.97], noise)
    return (0.05 * noise / noise.std()).astype(np.float32)


def level_db(audio, reference):
    return 20 * np.log10(audio.std() / reference.std())


@pytest.fixture(scope="module")
def no_fan():
    return rtsep.learn({"fan": fan(5, seed=0)}, RATE, remove=["fan"])


@pytest.fixture(scope="module")
def talkers(tmp_path_factory):
    """An example of one synthetic talker, other words of theirs, and another talker."""
    folder = tmp_path_factory.mktemp("talkers")
    return (
        spoken(folder, "-v", "en-us", text=OTHER_TEXT),
        spoken(folder, "-v", "en-us"),
        spoken(folder, "-v", "en+f4"),
    )


def live(preset, audio):
    return rtsep.separate(audio, RATE, preset, live=True)


@pytest.mark.parametrize(("instrument", "gain_db"), [("flute", 8), ("guitar", 2)])
def test_an_untaught_instrument_stays_in_rest_and_loses_the_fan(no_fan, truth, instrument, gain_db):
    assert no_fan.sources == ("fan", "rest")
    clean, noisy = truth[instrument], truth[instrument] + fan(4, seed=1)
    assert level_db(rtsep.separate(clean, RATE, no_fan, live=True)["rest"], clean) > -1
    assert (
        improvement_db(rtsep.separate(noisy, RATE, no_fan, live=True)["rest"], clean, noisy)
        > gain_db
    )


def test_rest_does_not_come_to_take_the_taught_sound(no_fan):
    rest = rtsep.separate(fan(40, seed=1), RATE, no_fan, live=True)["rest"]
    early, late = (level_db(x, fan(1, seed=1)) for x in (rest[RATE : 5 * RATE], rest[-4 * RATE :]))
    assert late < min(early + 3, -10)


def test_bases_adapt_to_sound_and_hold_still_on_silence_and_bad_input(no_fan, truth):
    separator = rtsep.Separator(no_fan, RATE)
    bases, taught = state_of(separator.engine.cascade, 0).bases, no_fan.find(Nmf).counts[0]
    start, spoiled = bases.copy(), truth["flute"].copy()
    spoiled[::1000] = spoiled[-1] = np.nan
    for audio in (np.zeros(RATE), np.full(RATE, np.inf), spoiled, np.zeros(RATE)):
        separator.process(audio)
        assert np.array_equal(bases, start)
    separator.process(truth["flute"])
    assert np.array_equal(bases[:taught], start[:taught])
    assert np.abs(bases - start).sum(axis=1).max() > 0.3
    assert np.allclose(bases[: len(no_fan.find(Nmf).spectra)].sum(axis=1), 1, atol=1e-3)


def test_a_taught_preset_takes_more_of_a_source_and_a_new_one(examples, truth, mixture):
    def gain_db(preset, name):
        return improvement_db(
            rtsep.separate(mixture, RATE, preset, live=True)[name], truth[name], mixture
        )

    base = rtsep.learn({name: examples[name] for name in ("flute", "drums")}, RATE)
    more = rtsep.learn({"drums": examples["guitar"]}, RATE, base=base)
    assert more.sources == base.sources
    assert gain_db(more, "flute") > gain_db(base, "flute") + 3
    three = rtsep.learn({"guitar": examples["guitar"]}, RATE, base=base)
    assert three.sources == ("flute", "drums", "guitar")
    assert min(gain_db(three, name) for name in truth) > 7


def test_one_example_is_scored_and_finds_its_sound(only_flute, truth, mixture):
    assert only_flute.stages[1:3] == ["NMF", "teachable LSTM mask network"]
    assert only_flute.scores_db["flute"] > 1.5  # against synthetic notes, which are like it
    assert improvement_db(live(only_flute, mixture)["flute"], truth["flute"], mixture) > 5


@pytest.mark.parametrize(("rate", "latency_ms"), [(16000, 5), (44100, 20), (96000, 60)])
def test_the_network_runs_at_other_rates_and_latencies(
    only_flute, truth, mixture, rate, latency_ms
):
    flute, heard = (soxr.resample(x, RATE, rate) for x in (truth["flute"], mixture))
    stems = rtsep.separate(heard, rate, only_flute, latency_ms=latency_ms)
    assert improvement_db(stems["flute"], flute, heard) > 4


@pytest.mark.parametrize(
    ("names", "wishes", "audible"),
    [
        (["flute"], {}, {"flute": True, "rest": True}),
        (["flute"], {"keep": ["flute"]}, {"flute": True, "rest": False}),
        (["flute"], {"remove": ["flute"]}, {"flute": False, "rest": True}),
        (["flute", "drums"], {}, {"flute": True, "drums": True}),
        (
            ["flute", "drums"],
            {"remove": ["flute", "drums"]},
            {"flute": False, "drums": False, "rest": True},
        ),
        (
            ["flute", "drums"],
            {"keep": ["flute"], "remove": ["drums"]},
            {"flute": True, "drums": False},
        ),
    ],
)
def test_keep_and_remove_set_the_faders(examples, names, wishes, audible):
    preset = rtsep.learn({name: examples[name][: 3 * RATE] for name in names}, RATE, **wishes)
    assert {
        x: db > SILENT_DB for x, db in zip(preset.sources, preset.faders_db, strict=True)
    } == audible


def test_a_new_source_starts_at_the_fader_of_the_one_that_held_its_sound(talkers):
    speech = rtsep.load_preset("speech")
    preset = rtsep.learn({"fan": fan(4, seed=0)}, RATE, base=speech)
    assert preset.sources == ("speech", "noise", "fan")
    assert preset.faders_db == (0, SILENT_DB, SILENT_DB)
    assert level_db(live(preset, talkers[1])["speech"], talkers[1]) > -2
    assert level_db(live(preset, fan(4, seed=1))["fan"], fan(4, seed=1)) > -2
    kept = rtsep.learn({"fan": fan(4, seed=0)}, RATE, base=speech, keep=["fan"])
    assert kept.faders_db == (0, SILENT_DB, 0)


@pytest.mark.parametrize("name", ["speech", "me"])
def test_a_voice_taught_to_speech_is_the_only_one_left_on(talkers, name):
    example, own, other = talkers
    preset = rtsep.learn({name: example}, RATE, base=rtsep.load_preset("speech"), keep=[name])
    assert [
        x for x, db in zip(preset.sources, preset.faders_db, strict=True) if db > SILENT_DB
    ] == [name]
    own_db, other_db = (level_db(live(preset, x)[name], x) for x in (own, other))
    assert own_db > -3 and other_db < own_db - 3


def test_talkers_are_told_from_other_sounds(talkers, examples):
    assert is_talker(talkers[0], RATE)
    assert not any(
        is_talker(x, RATE) for x in (fan(4, seed=0), examples["guitar"], examples["drums"])
    )


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parent.glob("frozen/*/*.rtsep")), ids=lambda x: x.stem
)
def test_presets_of_earlier_releases_can_be_taught_more(path, tmp_path):
    base = rtsep.load_preset(path)
    more = rtsep.learn({"hiss": np.diff(fan(3, seed=0), 2)}, RATE, base=base)
    hiss, saved = np.diff(fan(2, seed=1), 2), rtsep.load_preset(more.save(tmp_path / "more.rtsep"))
    assert set(saved.sources) == {*base.sources, "hiss"}
    assert level_db(live(saved, hiss)["hiss"], hiss) > -4


def test_a_network_learns_a_sound_that_it_mistook_and_keeps_the_rest(truth):
    def knocks(seed):
        t = np.arange(RATE // 3) / RATE
        pitches = np.random.default_rng(seed).uniform(700, 900, 15)
        return np.concatenate(
            [0.3 * np.sin(2 * np.pi * hz * t) * np.exp(-60 * t) for hz in pitches]
        )

    def score_db(preset, rest):
        drums = truth["drums"]
        return si_sdr_db(
            rtsep.separate(drums + rest[: len(drums)], RATE, preset, live=True)["drums"], drums
        )

    base = rtsep.load_preset("drums")
    taught = rtsep.learn({"rest": knocks(0)}, RATE, base=base)
    assert taught.sources == base.sources and set(taught.credits) >= set(base.credits)
    assert score_db(taught, knocks(1)) > score_db(base, knocks(1)) + 0.3
    assert score_db(taught, truth["flute"]) > score_db(base, truth["flute"]) - 1


def test_a_network_takes_a_new_source(examples, truth):
    preset = rtsep.learn({"flute": examples["flute"]}, RATE, base=rtsep.load_preset("drums"))
    assert preset.sources == ("drums", "rest", "flute")
    duet = truth["flute"] + truth["drums"]
    stems = rtsep.separate(duet, RATE, preset, live=True)
    assert level_db(stems["flute"], truth["flute"]) > -6
    assert min(improvement_db(stems[name], truth[name], duet) for name in ("flute", "drums")) > 5


def test_impossible_requests_are_refused_before_any_audio_is_read(trio):
    for arguments, message in [
        ({"refine_seconds": 5}, "add 'rest'"),
        ({"keep": ["dog"]}, "no example of 'dog'"),
        ({"keep": "fan"}, "lists of names"),
        ({"keep": ["fan"], "remove": ["fan"]}, "both kept and removed"),
        ({"refine_seconds": -1}, "refining"),
        ({"base": "speech"}, "load_preset"),
        ({"base": trio, "settings": rtsep.Settings()}, "keeps its settings"),
    ]:
        with pytest.raises(rtsep.ParameterError, match=message):
            rtsep.learn({"fan": "missing.wav"}, **arguments)
