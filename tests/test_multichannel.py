"""The full-rank spatial model, and the filters by which presets use it."""

import numpy as np
import pytest
from voices import RATE, spaced

import rtsep
from rtsep.dsp.hermitian import packed, transform, unpacked
from rtsep.dsp.multichannel import plan_multichannel, solve, weigh
from rtsep.dsp.scores import si_sdr_db
from rtsep.evaluation.piece import synthesise
from rtsep.offline.multichannel.full_rank import FullRankModel
from rtsep.offline.multichannel.matrices import PrincipalAxes, adjoint


def gaussian(rng, *shape):
    return rng.standard_normal((*shape, 2), np.float32).view(np.complex64)[..., 0]


@pytest.mark.parametrize("size", [2, 3, 8])
def test_the_kernels_follow_the_equations(size):
    rng = np.random.default_rng(size)
    roots, mixture = gaussian(rng, 3, 32, size, 2 * size), gaussian(rng, 32, size, 1)
    covariances, powers = roots @ adjoint(roots), rng.random((3, 32), np.float32)
    wiener, vector = plan_multichannel(3, size, 32), np.stack([mixture.real, mixture.imag])
    wiener.covariances = packed(covariances).mT
    vector, (heard, expected) = vector[..., 0].transpose(2, 0, 1).copy(), np.empty((2, 3, 32), "f")
    solve(wiener, powers, vector)
    weigh(wiener, heard, expected)
    transform(wiener.covariances[1], wiener.whitened, vector)

    precision = np.linalg.inv(np.einsum("jf,jfmn->fmn", powers, covariances))
    whitened = precision @ mixture
    for got, wanted in [
        (unpacked(wiener.precision.T), precision),
        (heard, (adjoint(whitened) @ covariances @ whitened)[..., 0, 0]),
        (expected, np.einsum("fmn,jfnm->jf", precision, covariances)),
        (vector[:, 0] + 1j * vector[:, 1], (covariances[1] @ whitened)[..., 0].T),
    ]:
        np.testing.assert_allclose(got, wanted, rtol=1e-3, atol=1e-4)


def test_the_model_finds_the_covariances_that_made_the_mixture():
    rng = np.random.default_rng(0)
    powers = rng.random((3, 2000, 5), np.float32) ** 4
    images = gaussian(rng, 3, 5, 2, 1) * gaussian(rng, 3, 5, 1, 2000) * powers.mT[:, :, None] ** 0.5
    mixture = images.sum(axis=0)
    model = FullRankModel(PrincipalAxes(mixture, 2, 1e-4), np.tile(np.eye(2) + 0j, (5, 3, 1, 1)))

    def error():
        estimates = np.array(list(map(model.images(powers, mixture), range(3))))
        np.testing.assert_allclose(estimates.sum(axis=0), mixture, atol=0.01)
        return np.linalg.norm(estimates - images)

    masked = error()
    for _ in range(20):
        model.improve(powers, covariances=True)
    assert error() < 0.65 * masked


@pytest.fixture(scope="module")
def band():
    return np.array(list(synthesise(5, RATE, seed=2).values()))


@pytest.fixture(scope="module")
def room(band):
    """Images at four microphones."""
    return spaced(band, (3, 0.5, -2), microphones=4, echo=0.2)


@pytest.fixture(params=[False, True], ids=["file", "live"])
def stems_of(request, trio):
    def separate(audio, rate=RATE, **settings):
        preset = trio.with_settings(**settings)
        stems = np.array(list(rtsep.separate(audio, rate, preset, live=request.param).values()))
        np.testing.assert_allclose(stems.sum(axis=0), audio, atol=1e-4 * np.abs(audio).max())
        return stems

    return separate


def lead_db(stems_of, images, since=0):
    """Of the spatial filter over the masks alone."""
    pair = (stems_of(images.sum(axis=0), spatial=on)[:, since:] for on in (True, False))
    with_it, without = (np.mean(list(map(si_sdr_db, x, images[:, since:]))) for x in pair)
    return with_it - without


@pytest.mark.parametrize("microphones", [3, 4, 8])
def test_a_preset_gains_from_an_array(stems_of, band, microphones):
    assert lead_db(stems_of, spaced(band, (3, 0.5, -2), microphones, echo=0.2)) > 2


def test_a_stereo_file_from_a_room_gains_more_than_the_stream(trio, room):
    def lead(live):
        def stems_of(audio, **settings):
            stems = rtsep.separate(audio, RATE, trio.with_settings(**settings), live=live)
            return np.array(list(stems.values()))

        return lead_db(stems_of, room[..., :2])

    assert lead(live=False) > max(lead(live=True), 0) + 1


@pytest.mark.parametrize("bad", [np.nan, 1e9, 1e-11, 0])
def test_the_stream_outlasts_bad_input_and_ignores_the_blocks(trio, room, bad):
    audio, separator = room.sum(axis=0)[: 2 * RATE], rtsep.Separator(trio, RATE, 4)
    audio[RATE // 2 : RATE] *= np.float32(bad)
    stems = separator.process(audio)
    assert np.isfinite(stems).all() and np.abs(stems[:, -RATE // 2 :]).max() < 2 * room.max()
    separator.reset()
    pieces = [separator.process(block) for block in np.split(audio, [1, 700, 20001])]
    np.testing.assert_array_equal(np.concatenate(pieces, axis=1), stems)


@pytest.mark.parametrize("gains", [[1, 1, 1], [1, -0.5, 0.3, 1], [0, 1, 0, 0], [0, 0, 0]])
def test_channels_that_are_alike_or_dead_change_nothing(stems_of, band, gains):
    audio = np.outer(band.sum(axis=0)[: 2 * RATE], gains).astype(np.float32)
    np.testing.assert_allclose(stems_of(audio), stems_of(audio, spatial=False), atol=1e-6)


def test_a_dead_channel_stays_silent_and_the_others_still_gain(stems_of, room):
    images = np.insert(room[..., :3], [0, 2], [0, 0], axis=2)
    assert not stems_of(images.sum(axis=0))[..., [0, 3]].any()
    assert lead_db(stems_of, images) > 2


def test_a_channel_that_dies_falls_silent_and_does_no_harm(stems_of, room):
    images = room.copy()
    images[:, 2 * RATE :, 1] = 0
    assert lead_db(stems_of, images, since=2 * RATE) > 0
    assert np.abs(stems_of(images.sum(axis=0))[:, 3 * RATE :, 1]).max() < 1e-6


def test_an_arrays_level_and_offset_do_not_matter(stems_of, room):
    audio = room.sum(axis=0)[: 3 * RATE]
    stems = stems_of(audio)
    for factor in (2**-14, 2**14):
        assert si_sdr_db(stems_of(audio * factor), stems) > 30
    assert si_sdr_db(stems_of(audio + audio.std())[:-1, RATE:], stems[:-1, RATE:]) > 15
