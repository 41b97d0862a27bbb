"""Each kernel against a plain numpy statement of its equations."""

import numpy as np
import pytest
import scipy.fft
import scipy.special
from hypothesis import given
from hypothesis import strategies as st

from rtsep.dsp.bands import band_centres, plan_bands, pool, spread
from rtsep.dsp.fft import irfft, plan_fft, rfft
from rtsep.dsp.stft import analyse, plan_stft
from rtsep.dsp.unwrapping import is_onset, partial_frequencies
from rtsep.dsp.wiener import anisotropic_wiener, von_mises_moments
from rtsep.dsp.windows import Framing
from rtsep.engine.filtering import estimate_phase_band, plan_filter, predict_rotations
from rtsep.estimators.nmf import incremental as nmf
from rtsep.estimators.nmf.estimator import Nmf
from rtsep.estimators.nmf.factorisation import factorise, initial_bases
from rtsep.runtime.simd import pad_lanes

seeds = st.integers(0, 2**32 - 1)


def split(z):
    return pad_lanes(np.stack([np.real(z), np.imag(z)], axis=-2))


def joined(parts):
    return parts[..., 0, :] + 1j * parts[..., 1, :]


@pytest.mark.parametrize("size", [2**n for n in range(7, 17)])
def test_fft_matches_scipy(size):
    frame = pad_lanes(np.random.default_rng(size).standard_normal(size))
    plan, spectrum, back = plan_fft(size), split(np.ones(size // 2 + 1)), np.empty_like(frame)
    rfft(frame, spectrum, plan)
    irfft(spectrum, back, plan)
    assert np.allclose(spectrum, split(scipy.fft.rfft(frame.astype(float))), atol=3e-6 * size**0.5)
    assert np.allclose(back, frame, atol=3e-6)


@given(st.integers(8000, 192000), st.floats(3, 100), st.sampled_from([0, 10]))
def test_windows_overlap_add_to_one_within_the_latency(rate, latency_ms, completion_ms):
    framing = Framing.of(rate, latency_ms=latency_ms, window_ms=72, completion_ms=completion_ms)
    product = framing.analysis_window()[-framing.latency :] * framing.synthesis_window()
    assert np.allclose(product.reshape(-1, framing.hop).sum(axis=0), 1)
    assert 0.9 * latency_ms < 1000 * framing.latency / rate <= latency_ms


def test_completion_keeps_the_past_and_continues_each_partial():
    framing = Framing.of(48000, latency_ms=10, window_ms=72, completion_ms=10)
    t = np.arange(framing.past + 96) / 48000
    signal = np.sin(2 * np.pi * 440 * t) + 0.5 * np.sin(2 * np.pi * 1234 * t + 1)
    stft = plan_stft(framing, 1)
    analyse(stft, pad_lanes(signal[None, : framing.past]))
    frame = scipy.fft.irfft(joined(stft.spectra[0])[: framing.size // 2 + 1])
    past, future = frame[: framing.past], frame[framing.past : len(signal)]
    assert np.allclose(past, signal[: framing.past] * framing.analysis_window(), atol=1e-4)
    assert np.abs(future - signal[framing.past :]).max() < 0.25


def reference_wiener(x, v, phi, kappa):
    i0, i1, i2 = scipy.special.ive([0, 1, 2], kappa)
    lam = i1 / i0
    rho = i2 / i0 - lam**2
    m, g, c = lam * np.sqrt(v) * np.exp(1j * phi), (1 - lam**2) * v, rho * v * np.exp(2j * phi)
    z = x - m.sum(0)
    z = (g.sum(0) * z - c.sum(0) * z.conj()) / (g.sum(0) ** 2 - abs(c.sum(0)) ** 2)
    return m + g * z + c * z.conj()


def compiled_wiener(x, v, phi, kappa):
    phasors = split(np.exp(1j * phi))
    out = np.empty_like(phasors)
    anisotropic_wiener(split(x), pad_lanes(v), phasors, *von_mises_moments(kappa), out)
    return joined(out)


def test_anisotropic_wiener_gives_the_known_values():
    assert von_mises_moments(1) == pytest.approx((0.446390, -0.092044), abs=1e-6)
    ones = np.ones(16)
    estimates = compiled_wiener(
        (1 + 1j) * ones, np.outer([1, 4], ones), np.outer([0, np.pi / 2], ones), 1
    )
    assert np.allclose(estimates[0], 0.538062 + 0.025680j, atol=1e-6)
    invented = compiled_wiener(0 * ones, np.outer([1, 1], ones), np.outer([0, np.pi], ones), 1)
    assert np.allclose(invented[:, 0], [0.446390, -0.446390], atol=1e-6)


@given(seeds, st.integers(2, 8), st.sampled_from([0, 0.3, 1, 10]), st.sampled_from([1e-9, 1, 1e9]))
def test_anisotropic_wiener_follows_its_equations_at_any_level(seed, sources, kappa, level):
    rng = np.random.default_rng(seed)
    x = level * (rng.standard_normal(64) + 1j * rng.standard_normal(64))
    v, phi = level**2 * rng.uniform(0.01, 2, (sources, 64)), rng.uniform(-4, 4, (sources, 64))
    estimates = compiled_wiener(x, v, phi, kappa)
    assert np.allclose(estimates, reference_wiener(x, v, phi, kappa), atol=1e-4 * level)
    assert np.allclose(estimates.sum(0), x, atol=1e-4 * level)
    if kappa == 0:
        assert np.allclose(estimates, x * v / v.sum(0), atol=1e-5 * level)


def reference_frequencies(a):
    peaks = [
        p for p in range(1, len(a) - 1) if a[p - 1] < a[p] >= a[p + 1] and a[p] > a.max() / 100
    ]
    nu, start = np.arange(len(a), dtype=float), 0
    for p, q in zip(peaks, [*peaks[1:], None], strict=False):
        left, centre, right = np.log(a[p - 1 : p + 2])
        end = len(a) if q is None else int((a[q] * p + a[p] * q) / (a[p] + a[q])) + 1
        nu[start:end], start = p + (left - right) / (2 * (left - 2 * centre + right)), end
    return nu


def test_qifft_finds_a_tone_between_bins():
    tone = np.hanning(512) * np.sin(2 * np.pi * 40.3 * np.arange(512) / 512)
    magnitude, out = pad_lanes(abs(scipy.fft.rfft(tone))[:256]), np.empty(256, np.float32)
    partial_frequencies(magnitude, np.log(magnitude), out)
    assert np.allclose(out[38:43], 40.3, atol=0.02)


def test_an_onset_is_a_sudden_rise():
    previous, level = np.ones(16, np.float32), np.ones(16, np.float32)
    assert [is_onset(level * gain, previous) for gain in (1.1, 2, 2, 0.1)] == [
        False,
        True,
        False,
        False,
    ]


@given(seeds)
def test_the_filter_unwraps_the_last_posterior(seed):
    rng = np.random.default_rng(seed)
    framing = Framing.of(8000, latency_ms=10, window_ms=16, completion_ms=0)
    filter_ = plan_filter(framing, 1.0, sources=2, channels=1)
    bins, expected = filter_.powers.shape[1], None
    size, share = rng.uniform(0.1, 2, bins), rng.uniform(0.05, 0.95, bins)
    masks = np.stack([share, 1 - share])
    for _ in range(3):  # the first frame is an onset, and the steady ones after it are not
        x = size * np.exp(2j * np.pi * rng.random(bins))
        v, phi = masks * size**2, np.angle([x, x])
        if expected is not None:
            nu = np.array([reference_frequencies(a) for a in np.sqrt(v)])
            phi = np.angle(expected) + 2 * np.pi * framing.hop * nu / framing.size
        expected = reference_wiener(x, v, phi, 1.0)
        predict_rotations(filter_, pad_lanes(masks), pad_lanes(size**2))
        estimate_phase_band(filter_, 0, pad_lanes(masks), split(x))
        assert np.allclose(joined(filter_.estimates), expected, atol=5e-3)


def divergence(x, y, beta):
    x, y = x.astype(float), y.astype(float)
    terms = [x / y - np.log(x / y) - 1, x * np.log(x / y) - x + y, (x - y) ** 2 / 2]
    return terms[beta].sum()


@pytest.mark.parametrize("beta", [0, 1, 2])
@pytest.mark.parametrize("sparsity", [0, 0.5])
def test_nmf_update_follows_its_equation(trio, beta, sparsity):
    preset = trio.with_settings(beta=beta, sparsity=sparsity)
    framing = Framing.of(48000, latency_ms=10, window_ms=72, completion_ms=0)
    state = preset.find(Nmf).plan(preset.context, framing)
    bands = len(trio.bands_hz)
    nmf.observe(state, pad_lanes(np.random.default_rng(0).uniform(0.1, 1, bands)))
    w, v, costs = state.bases[:, :bands].astype(float), state.target[:bands], []
    for _ in range(5):
        h = state.activations.astype(float)
        y = h @ w
        step = w @ (v * y ** (beta - 2.0)) / (w @ y ** (beta - 1.0))
        step /= 1 + sparsity / (1 + len(h) * h)
        nmf.update(state)
        assert np.allclose(
            state.activations, h * step ** (1.8 * (0.5 if beta == 0 else 1)), rtol=1e-3, atol=1e-9
        )
        costs.append(divergence(v, y, beta))
    assert costs[-1] < costs[0]


@pytest.mark.parametrize("beta", [0, 1, 2])
def test_batch_factorisation_recovers_a_low_rank_matrix(beta):
    rng = np.random.default_rng(0)
    frames = (rng.random((200, 3)) ** 3 @ rng.random((3, 40)) ** 3 + 1e-3).astype(np.float32)
    start = initial_bases(frames, 4, rng)
    fits = (factorise(frames, start, beta=beta, iterations=n) for n in (1, 10, 300))
    first, middle, last = (divergence(frames, h @ w, beta) for h, w in fits)
    assert first > middle > last
    assert last < first / 50


@given(st.integers(8000, 192000))
def test_bands_pool_to_means_and_spread_to_every_bin(rate):
    centres = band_centres(31.25, 2600, 16000)
    bins_hz = Framing.of(rate, latency_ms=10, window_ms=32, completion_ms=10).bins_hz()
    bands = plan_bands(centres, bins_hz)
    per_bin, per_band = pad_lanes(np.full(len(bins_hz), 3)), pad_lanes(centres)
    pool(bands, per_bin, per_band)
    assert np.allclose(per_band[: len(centres)][centres < rate / 2], 3)
    spread(bands, pad_lanes(centres), per_bin)
    inside = bins_hz <= centres[-1]
    assert np.allclose(per_bin[: len(bins_hz)][inside], bins_hz[inside], atol=0.1)
    assert np.allclose(
        per_bin[: len(bins_hz)][~inside], centres[centres >= 0.75 * centres[-1]].mean()
    )
