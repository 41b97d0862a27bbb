import numpy as np
import pytest
import soxr
from voices import RATE, panned, spaced, voices

import rtsep
from rtsep.dsp.scores import improvement_db
from rtsep.offline.multichannel.matrices import OuterProducts

DEMIXING = ["ica", "auxiva", "ilrma"]
METHODS = [*DEMIXING, "duet", "adress", "mnmf"]
TALKERS = voices(4, 6)


def separate(audio, method, sources=None, rate=RATE):
    stems = np.array(list(rtsep.separate(audio, rate, method=method, sources=sources).values()))
    np.testing.assert_allclose(stems.sum(axis=0), audio, atol=1e-4 * np.abs(audio).max())
    return stems


def worst_gain_db(images, method, sources=None, rate=RATE):
    """The images are from left to right, so the stems must be too."""
    mixture = images.sum(axis=0)
    stems = separate(mixture, method, sources, rate)
    return min(improvement_db(*pair, mixture) for pair in zip(stems, images, strict=True))


@pytest.mark.parametrize("degrees", [(25, 60), (40, 48), (0, 90)])
def test_ica_inverts_a_panned_mix(degrees):
    images = panned(TALKERS[:2], degrees)
    images[0] *= 0.1
    assert worst_gain_db(images, "ica") > 25


@pytest.mark.parametrize("count", [2, 3])
def test_ica_counts_the_sources_in_more_channels(count):
    gains = np.array([[1, 0.6, -0.3, 0.1], [0.3, -1, 0.8, 0.4], [0.1, 0.2, 0.5, 1]], np.float32)
    assert worst_gain_db(TALKERS[:count, :, None] * gains[:count, None], "ica") > 30


@pytest.mark.parametrize("method", ["duet", "adress", "mnmf"])
@pytest.mark.parametrize("degrees", [(30, 60), (15, 45, 75), (0, 45, 90), (5, 30, 55, 80)])
def test_panned_sources_are_counted_and_separated(method, degrees):
    assert worst_gain_db(panned(TALKERS[: len(degrees)], degrees), method) > 8


@pytest.mark.parametrize("delays", [(1.5, 0, -1.5), (40, 7, -25)], ids=["near", "wrapping"])
@pytest.mark.parametrize("method", ["duet", "mnmf"])
def test_three_at_two_microphones_are_counted_and_separated(method, delays):
    assert worst_gain_db(spaced(TALKERS[:3], delays, echo=0.1), method) > 10


def test_mnmf_improves_on_the_clusters_that_duet_stops_at():
    images = spaced(TALKERS, (2, 0.7, -0.7, -2), echo=0.2)
    assert worst_gain_db(images, "mnmf", 4) > max(worst_gain_db(images, "duet", 4) + 0.5, 9)


@pytest.mark.parametrize("microphones", [3, 8])
def test_mnmf_counts_and_separates_four_at_an_array(microphones):
    images = spaced(TALKERS[:, : 4 * RATE], (2, 0.7, -0.7, -2), microphones, echo=0.2)
    assert worst_gain_db(images, "mnmf") > 10


def test_mnmf_separates_four_that_differ_only_in_their_gains_in_three_channels():
    gains = np.float32([[1, 0.3, 0], [0.7, -0.7, 0.2], [0, 1, 0.4], [0.1, 0.3, 1]])
    assert worst_gain_db(TALKERS[:, : 4 * RATE, None] * gains[:, None], "mnmf", 4) > 12


def test_mnmf_separates_the_treble_too():
    """Played three times as fast, the talkers reach 21 kHz."""
    images = spaced(TALKERS[:3], (4, 0, -4), echo=0.1)
    stems = separate(images.sum(axis=0), "mnmf", 3, rate=3 * RATE)
    high = np.s_[:, images.shape[1] // 4 :]
    truth, error = (np.fft.rfft(x, axis=1)[high] for x in (images, stems - images))
    assert np.linalg.norm(error) < 0.55 * np.linalg.norm(truth)  # an even split gives 0.82


def test_duet_uses_level_and_delay_together():
    images = spaced(TALKERS[:3], (0, 10, -10), echo=0)
    images[0, :, 1] *= 0.3
    assert worst_gain_db(images, "duet") > 10


@pytest.mark.parametrize("method", ["auxiva", "ilrma"])
@pytest.mark.parametrize(
    ("delays", "microphones"), [((2, -1), 2), ((30, -20), 2), ((2, -1), 5), ((3, 0, -3), 3)]
)
def test_a_room_is_demixed(method, delays, microphones):
    images = spaced(TALKERS[: len(delays)], delays, microphones)
    assert worst_gain_db(images, method, len(delays)) > 12


def test_bands_that_never_sound_together_still_join_by_direction():
    """Like vowels and fricatives: by envelope alone, each top fits the other's bottom better."""
    noise = np.fft.rfft(np.random.default_rng(0).standard_normal((2, TALKERS.shape[1])))
    high = np.fft.rfftfreq(TALKERS.shape[1], 1 / RATE) > 4000
    levels = np.exp(np.repeat(np.random.default_rng(1).standard_normal((4, 24)), RATE // 4, axis=1))
    sources = np.fft.irfft(noise * ~high) * levels[:2]
    sources += 0.5 * np.fft.irfft(noise * high) * levels[2:] * levels[1::-1] ** 0.2
    assert worst_gain_db(spaced(sources, (2, -1), echo=0.1), "ilrma") > 10


@pytest.mark.parametrize("method", METHODS)
def test_level_and_rate_do_not_matter_and_runs_repeat(method):
    images = panned(TALKERS[:2, : 3 * RATE], (20, 65))
    mixture = images.sum(axis=0)
    stems = separate(mixture, method)
    np.testing.assert_array_equal(separate(mixture, method), stems)
    np.testing.assert_allclose(separate(mixture / 64, method) * 64, stems, atol=1e-4)
    for rate in (8000, 44100):
        resampled = np.array([soxr.resample(image, RATE, rate) for image in images])
        assert worst_gain_db(resampled, method, rate=rate) > 10


@pytest.mark.parametrize("method", METHODS)
def test_digital_silence_stays_silent(method):
    images = panned(TALKERS[:2], (0, 70))
    images[:, : 2 * RATE] = images[1, -RATE:] = 0
    assert worst_gain_db(images, method) > 10
    assert not separate(images.sum(axis=0), method)[:, :RATE].any()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", ["clicks", "tones", "offsets", "noise"])
def test_odd_sounds_give_stems_that_add_up(method, kind):
    time = np.arange(2 * RATE)[:, None]
    audio = {
        "clicks": time == [100, 9000],
        "tones": np.sin(time * [0.1, 0.3]),
        "offsets": 1 + 0.01 * np.sin(time * [0.1, 0.3]),
        "noise": np.random.default_rng(0).standard_normal((len(time), 2)),
    }[kind].astype(np.float32)
    assert len(separate(audio, method, 2 if method in DEMIXING else 8)) in (2, 8)


@pytest.mark.parametrize("method", [*DEMIXING, "mnmf"])
def test_a_dead_or_copied_channel_is_no_source(method):
    images = panned(TALKERS[:2, : 4 * RATE], (20, 65))
    images = np.concatenate([0 * images[..., :1], images, images[..., 1:]], axis=2)
    assert worst_gain_db(images, method) > 15
    assert len(separate(images.sum(axis=0), method, 4)) == 4


@pytest.mark.parametrize("method", [*DEMIXING, "mnmf"])
def test_an_offset_is_no_source(method):
    images = panned(TALKERS[:2, : 3 * RATE], (20, 65))
    mixture = images.sum(axis=0)
    stems = separate(mixture + np.float32([5, -2]) * mixture.std(), method)
    assert improvement_db(stems[0], images[0], mixture) > 15


@pytest.mark.parametrize("method", ["duet", "adress", "mnmf"])
def test_a_channel_may_be_wired_the_wrong_way_round(method):
    assert worst_gain_db(panned(TALKERS[:3], (15, 45, 75)) * np.float32([1, -1]), method) > 8


@pytest.mark.parametrize("method", DEMIXING)
def test_too_few_channels_point_to_mnmf(method):
    with pytest.raises(rtsep.AudioError, match=r"2 are too few for 3.*mnmf"):
        separate(panned(TALKERS[:3], (15, 45, 75)).sum(axis=0), method, 3)


@pytest.mark.parametrize("method", METHODS)
def test_what_has_no_positions_is_refused(method):
    stereo = panned(TALKERS[:2], (20, 65)).sum(axis=0)
    for audio, cause in (
        (TALKERS[0], "mono"),
        (stereo[:, [0, 0]], "identical"),
        (stereo[:4000], "too short"),
    ):
        with pytest.raises(rtsep.AudioError, match=cause):
            separate(audio, method)


def test_packed_outer_products_equal_the_plain_ones():
    rng = np.random.default_rng(0)
    vectors = rng.standard_normal((2, 3, 10), np.float32).view(np.complex64)
    weights, products = rng.random((2, 4, 5), np.float32), OuterProducts(vectors)
    sums = np.einsum("fjt,fmt,fnt->fjmn", weights, vectors, vectors.conj())
    forms = np.einsum("fmt,fjmn,fnt->fjt", vectors.conj(), sums, vectors).real
    np.testing.assert_allclose(products.sums(weights), sums, atol=1e-5)
    np.testing.assert_allclose(products.forms(sums), forms, rtol=1e-4)
