"""The stream's contract, for a taught preset and for every shipped one."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
import soxr
from conftest import RATE
from hypothesis import given
from hypothesis import strategies as st

import rtsep
from rtsep.dsp.scores import improvement_db, si_sdr_db
from rtsep.estimators.nmf.estimator import Nmf
from rtsep.preset.library import named_presets, user_folder

SHIPPED = [name for name, path in named_presets().items() if path.parent != user_folder()]


@pytest.fixture(scope="module", params=["trio", "only_flute", *SHIPPED])
def preset(request):
    is_shipped = request.param in SHIPPED
    return (
        rtsep.load_preset(request.param) if is_shipped else request.getfixturevalue(request.param)
    )


def difference_db(a, b, reference):
    return 10 * np.log10((np.sum((a - b) ** 2.0) + 1e-30) / np.sum(reference**2.0))


def mean_gain_db(preset, truth, rate, scale=1.0):
    mixture = sum(truth.values())
    stems = rtsep.separate(mixture * scale, rate, preset, live=True)
    return np.mean([improvement_db(stems[name] / scale, truth[name], mixture) for name in truth])


@given(rate=st.integers(8000, 192000), channels=st.integers(1, 8), latency_ms=st.floats(3, 100))
def test_stems_sum_to_the_delayed_input(preset, rate, channels, latency_ms):
    latency_ms = None if preset.fixed_latency else latency_ms
    separator = rtsep.Separator(preset, rate, channels, latency_ms=latency_ms)
    delay = separator.latency_samples
    audio = np.random.default_rng(rate).standard_normal((delay + rate // 20, channels))
    stems = separator.process(audio)
    assert stems.shape == (len(preset.sources), *audio.shape)
    assert stems.dtype == np.float32
    assert (
        difference_db(stems.sum(axis=0), np.pad(audio, ((delay, 0), (0, 0)))[:-delay], audio) < -100
    )
    assert delay <= (latency_ms or preset.settings.latency_ms) * rate / 1000


@pytest.mark.parametrize("latency_ms", [3, 10, 27, 100])
@pytest.mark.parametrize("completion_ms", [0, 10])
def test_the_synthesised_stem_has_the_stated_delay_and_level(
    trio, mixture, latency_ms, completion_ms
):
    """The sum alone cannot show this, because the last stem is a remainder."""
    alike = replace(trio.find(Nmf), spectra=np.ones_like(trio.find(Nmf).spectra))
    preset = trio.with_estimator(alike).with_settings(kappa=0, completion_ms=completion_ms)
    audio = np.diff(mixture[:RATE])  # without DC, which goes to the last source
    stems = rtsep.separate(audio, RATE, preset, latency_ms=latency_ms, live=True)
    assert difference_db(3 * stems["flute"], audio, audio) < -60


@given(cuts=st.lists(st.integers(0, 6000), max_size=30))
def test_blocks_can_be_cut_anywhere(preset, mixture, cuts):
    audio, separator = mixture[:6000], rtsep.Separator(preset, RATE)
    whole = separator.process(audio)
    separator.reset()
    pieces = [separator.process(block) for block in np.split(audio, sorted(cuts))]
    assert np.array_equal(np.concatenate(pieces, axis=1), whole)


def test_a_pickled_separator_carries_on_by_itself(trio, mixture):
    separator = rtsep.Separator(trio, RATE)
    separator.process(mixture[:5000])
    twin = pickle.loads(pickle.dumps(separator))
    assert np.array_equal(separator.process(mixture[5000:9000]), twin.process(mixture[5000:9000]))


def test_level_does_not_matter(preset, mixture):
    loud, quiet = (rtsep.Separator(preset, RATE).process(mixture * x) / x for x in (2.0, 0.003))
    assert difference_db(quiet, loud, mixture) < -35


@pytest.mark.parametrize("latency_ms", [3, 10, 100])
def test_the_trio_comes_apart(trio, truth, latency_ms):
    assert mean_gain_db(trio.with_latency(latency_ms), truth, RATE) > 9


@pytest.mark.parametrize("rate", [16000, 22050, 44100, 96000, 192000])
def test_rate_does_not_matter(trio, truth, rate):
    narrow = {name: soxr.resample(stem, RATE, 16000) for name, stem in truth.items()}
    scores = [
        mean_gain_db(
            trio, {name: soxr.resample(x, 16000, each) for name, x in narrow.items()}, each
        )
        for each in (RATE, rate)
    ]
    assert scores[0] == pytest.approx(scores[1], abs=0.5)


def test_the_stereo_image_stays_even_in_antiphase(preset, mixture):
    mono = rtsep.Separator(preset, RATE).process(mixture)
    stems = rtsep.Separator(preset, RATE, 3).process(np.outer(mixture, [1, -1, 0.25]))
    assert difference_db(stems, mono[:, :, None] * [1, -1, 0.25], mixture) < -35


def test_a_dead_channel_gives_silent_stems(preset, mixture):
    stems = rtsep.Separator(preset, RATE, 2).process(np.outer(mixture, [1, 0]))
    assert stems[:, :, 0].any()
    assert not stems[:, :, 1].any()


FAULTS = {
    "nan": lambda x: x * np.nan,
    "infinity": lambda x: np.where(x > 0, np.inf, -np.inf),
    "silence": lambda x: x * 0,
    "dc": lambda x: x * 0 + 0.9,
    "clipping": lambda x: np.clip(x * 300, -1, 1),
    "huge": lambda x: x * 1e10,
    "largest": lambda x: np.sign(x) * np.finfo(np.float32).max,
    "tiny": lambda x: x * 1e-11,
    "denormal": lambda x: x * 1e-40,
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_second_after_bad_input_it_separates_as_before(preset, mixture, fault):
    damaged = mixture.copy()
    damaged[RATE // 2 : RATE] = FAULTS[fault](mixture[RATE // 2 : RATE])
    before = damaged.copy()
    clean, stems = (rtsep.Separator(preset, RATE).process(audio) for audio in (mixture, damaged))
    assert np.isfinite(stems).all()
    assert np.array_equal(damaged, before, equal_nan=True)
    limit_db = -40 if preset.find(Nmf) else -15  # a network remembers for longer than a second
    assert difference_db(stems[:, 2 * RATE :], clean[:, 2 * RATE :], mixture[2 * RATE :]) < limit_db


def test_a_lasting_dc_offset_goes_to_the_last_source_and_harms_no_other(trio, truth, mixture):
    clean, offset = (rtsep.separate(mixture + dc, RATE, trio, live=True) for dc in (0, 0.5))
    assert offset["drums"][RATE:].mean() == pytest.approx(0.5, abs=0.01)
    for name in ("flute", "guitar"):
        scores = [si_sdr_db(stems[name][RATE:], truth[name][RATE:]) for stems in (clean, offset)]
        assert scores[0] == pytest.approx(scores[1], abs=0.3)


def test_sound_above_the_presets_bands_is_shared_not_dropped(trio):
    whistle = np.sin(2 * np.pi * 30000 * np.arange(9600) / 96000)
    stems = rtsep.Separator(trio, 96000).process(whistle)
    assert all(stem[4800:].std() > 1e-4 for stem in stems)


@pytest.mark.parametrize("frames", [0, 1, 479, 480, 70001])
def test_separate_is_the_stream_without_its_delay(trio, mixture, frames):
    stems = rtsep.separate(mixture[:frames], RATE, trio, live=True)
    streamed = rtsep.Separator(trio, RATE).process(np.pad(mixture[:frames], (0, 480)))
    assert tuple(stems) == trio.sources
    assert np.array_equal(list(stems.values()), streamed[:, 480:])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sample_rate": 7999}, "sample rate"),
        ({"sample_rate": 384000}, "sample rate"),
        ({"sample_rate": 44100.5}, "whole number"),
        ({"channels": 0}, "channels"),
        ({"channels": 9}, "channels"),
        ({"latency_ms": 2}, "latency"),
        ({"latency_ms": float("nan")}, "latency"),
        ({"preset": "drums"}, "load_preset"),
    ],
)
def test_arguments_past_the_limits_are_refused(trio, arguments, message):
    with pytest.raises(rtsep.RtsepError, match=message):
        rtsep.Separator(**{"preset": trio, "sample_rate": RATE} | arguments)


@pytest.mark.parametrize(
    "block", [np.zeros(8), np.zeros((2, 8)), np.zeros((8, 2), complex), "text"]
)
def test_a_block_of_the_wrong_shape_or_kind_is_refused(trio, block):
    with pytest.raises(rtsep.ParameterError, match="shape"):
        rtsep.Separator(trio, RATE, 2).process(block)
