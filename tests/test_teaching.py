"""Teaching an existing preset, and teaching only one side."""

import numpy as np
import pytest
import scipy.signal
from conftest import RATE

import rtsep
from rtsep.dsp.scores import improvement_db, si_sdr_db
from rtsep.engine.cascade import state_of
from rtsep.estimators.nmf.estimator import Nmf


def fan(seconds, seed):
    noise = np.random.default_rng(seed).standard_normal(seconds * RATE)
    noise = scipy.signal.lfilter([1], [1, -0.97], noise)
    return (0.05 * noise / noise.std()).astype(np.float32)


def level_db(audio, reference):
    return 20 * np.log10(audio.std() / reference.std())


@pytest.fixture(scope="module")
def no_fan():
    return rtsep.learn({"fan": fan(5, seed=0)}, RATE)


@pytest.mark.parametrize(("instrument", "gain_db"), [("flute", 8), ("guitar", 2)])
def test_an_untaught_instrument_stays_in_rest_and_loses_the_fan(no_fan, truth, instrument, gain_db):
    assert no_fan.sources == ("fan", "rest")
    clean, noisy = truth[instrument], truth[instrument] + fan(4, seed=1)
    assert level_db(rtsep.separate(clean, RATE, no_fan, live=True)["rest"], clean) > -1
    assert (
        improvement_db(rtsep.separate(noisy, RATE, no_fan, live=True)["rest"], clean, noisy)
        > gain_db
    )


def test_the_adaptive_bases_do_not_come_to_take_the_taught_sound(no_fan):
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


def test_rest_stays_last_and_adaptive_when_a_source_is_added(no_fan, examples):
    preset = rtsep.learn({"flute": examples["flute"]}, RATE, base=no_fan)
    assert preset.sources == ("fan", "flute", "rest")
    assert preset.find(Nmf).counts[-1] == no_fan.find(Nmf).counts[-1]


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
    assert (taught.sources, taught.credits) == (base.sources, base.credits)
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
        ({"refine_seconds": -1}, "refining"),
        ({"base": "speech"}, "load_preset"),
        ({"base": trio, "settings": rtsep.Settings()}, "keeps its settings"),
    ]:
        with pytest.raises(rtsep.ParameterError, match=message):
            rtsep.learn({"fan": "missing.wav"}, **arguments)
