"""The whole-signal transform, and the filters on true powers."""

from itertools import pairwise

import numpy as np
import pytest
from conftest import RATE
from hypothesis import given
from hypothesis import strategies as st

from rtsep.dsp.scores import si_sdr_db
from rtsep.dsp.wiener import von_mises_moments
from rtsep.offline.filters.consistency import consistent_steps
from rtsep.offline.filters.wiener import WienerFilter, shares
from rtsep.offline.stft import SymmetricStft


@given(st.integers(1, 300), st.integers(1, 3), st.integers(2, 40), st.sampled_from([2, 3, 4]))
def test_the_transform_inverts(samples, channels, half_hop, overlaps):
    audio = np.random.default_rng(0).standard_normal((samples, channels), np.float32)
    stft = SymmetricStft(RATE, 2 * half_hop, overlaps)
    assert np.allclose(stft.inverse(stft.forward(audio), samples), audio, atol=1e-5)


def test_with_true_powers_each_refinement_helps(truth):
    sources = np.stack(list(truth.values()))[:, :RATE, None]
    stft = SymmetricStft.of(RATE, 23)
    spectra = stft.forward(sources)[:, 0]

    def score_db(filter_):
        *_, last = filter_.estimates(stft, spectra.sum(axis=0), np.abs(spectra) ** 2, RATE)
        stems = stft.inverse(last, RATE).T
        assert np.allclose(stems.sum(axis=0), sources.sum(axis=0)[:, 0], atol=1e-5)
        return si_sdr_db(stems, sources)

    filters = WienerFilter(), WienerFilter(kappa=1), WienerFilter(1, weight=3, steps=20)
    assert all(better > worse + 0.1 for worse, better in pairwise(map(score_db, filters)))
    assert score_db(WienerFilter(weight=3, steps=20)) > score_db(WienerFilter()) + 0.1


@pytest.mark.parametrize("sources", [2, 3])
def test_conjugate_gradient_reaches_the_minimum_of_the_papers_cost(sources):
    rng, stft, samples = np.random.default_rng(0), SymmetricStft(RATE, 4), 40
    mixture = stft.forward(rng.standard_normal((samples, 1), np.float32))[0]
    powers = rng.uniform(0.1, 2, (sources, *mixture.shape)).astype(np.float32)
    means, kappa, weight = mixture * shares(powers), 1, 2
    lam, rho = von_mises_moments(kappa)
    g, c = (1 - lam**2) * powers, rho * powers * np.exp(2j * np.angle(means))
    mirrored = np.r_[1, np.full(mixture.shape[1] - 2, 2), 1]

    def cost(spectra):
        error = spectra - means
        prior = (error.conj() * (g * error - c * error.conj())).real / (g**2 - np.abs(c) ** 2)
        inconsistency = spectra - stft.forward(stft.inverse(spectra, samples))
        return np.sum((prior + weight * np.abs(inconsistency) ** 2) * mirrored)

    *_, best = consistent_steps(stft, samples, means.copy(), powers, kappa, weight)
    assert np.allclose(best.sum(axis=0), mixture, atol=1e-5)
    assert cost(best) < 0.8 * cost(means)
    for _ in range(20):
        nudge = 0.01 * rng.standard_normal((*best.shape, 2)) @ [1, 1j]
        nudge -= nudge.mean(axis=0)
        slope, curvature = (cost(best + nudge) + way * cost(best - nudge) for way in (-1, 1))
        assert abs(slope) < 0.2 * (curvature - 2 * cost(best))
