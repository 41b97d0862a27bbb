"""PSDTF on tones whose partials lie closer than a frame resolves."""

from itertools import permutations

import numpy as np
import pytest
import soundfile

import rtsep
from rtsep.dsp.scores import si_sdr_db
from rtsep.offline.filters.wiener import wiener
from rtsep.offline.methods.timbre._covariances import FrameCovariances
from rtsep.offline.stft import SymmetricStft, mean_power

RATE = 8000


def duet(seconds):
    """Each alone, then both. The first partials are less than one bin apart."""
    time = np.arange(int(seconds * RATE)) / RATE
    third = time * 3 // seconds
    partials = (300, 900, 1500), (322, 1150, 1950)
    tones = [sum(np.sin(2 * np.pi * hz * time) for hz in each) for each in partials]
    return np.stack([tones[0] * (third != 1), tones[1] * (third != 0)]).astype(np.float32)


def score_db(stems, truth):
    return max(si_sdr_db(np.array(order), truth) for order in permutations(stems))


@pytest.mark.parametrize("method", ["psdtf", "psdtf-exact"])
def test_it_beats_even_the_ideal_mask(method):
    truth, stft = duet(1.5), SymmetricStft.of(RATE, 32)
    mixture, spectra = truth.sum(axis=0), stft.forward(truth[..., None])
    masked = wiener(stft, spectra.sum(axis=0), mean_power(spectra), len(mixture))
    stems = list(rtsep.separate(mixture, RATE, method=method).values())
    assert np.allclose(sum(stems), mixture, atol=1e-4)
    assert score_db(stems, truth) > score_db(masked, truth) + 2


@pytest.mark.parametrize("with_activations", [False, True])
def test_each_round_makes_the_frames_likelier(with_activations):
    rng = np.random.default_rng(0)
    roots, gains = rng.standard_normal((2, 6, 2)), rng.uniform(0.1, 1, (200, 2))
    frames = np.einsum("tk,kir,tkr->ti", gains, roots, rng.standard_normal((200, 2, 2)))
    frames += 0.1 * rng.standard_normal(frames.shape)
    model = FrameCovariances(frames[None], gains**2, np.tile(np.eye(6), (2, 1, 1)), block=6)

    def cost():
        y = np.einsum("tk,kij->tij", model.activations, model.whole_bases())
        return np.linalg.slogdet(y)[1].sum() + np.vdot(
            frames, np.linalg.solve(y, frames[..., None])
        )

    costs = [cost()]
    for _ in range(6):
        model.improve(with_activations, lambda fraction: None)
        costs.append(cost())
    assert (np.diff(costs) < 0).all()
    assert np.array_equal(model.activations, gains**2) != with_activations


def test_a_long_run_says_its_time_first_and_too_long_a_one_is_refused(tmp_path):
    from rtsep.offline.files import Request
    from rtsep.offline.options import SeparationOptions
    from rtsep.offline.stem_folder import write_stems

    def stop(path, seconds):
        raise TimeoutError(seconds)

    for seconds, error in (29, TimeoutError), (31, rtsep.AudioError):
        soundfile.write(tmp_path / "a.wav", np.zeros(seconds * 16000), 16000)
        with pytest.raises(error) as raised:
            request = Request(SeparationOptions(method="psdtf-exact"), on_long_run=stop)
            write_stems(tmp_path / "a.wav", tmp_path / "out", request)
    assert "at most 30 s, not 31 s" in str(raised.value)
