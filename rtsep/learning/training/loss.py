"""How far estimated stems are from the truth. Mixtures have unit RMS; time is the last axis."""

import jax.numpy as jnp
import numpy as np
from jax import Array

_COMPRESSION = 0.3  # about how loudness grows with magnitude
_HOP_SECONDS = 0.016
_THIRD_OCTAVE_EDGES_HZ = 150 * 2 ** ((np.arange(16) - 0.5) / 3)
_SYLLABLES_SECONDS = 0.35
_ENVELOPE_WEIGHT = 3.0
_LOST_WEIGHT = 2.5  # in doubt, as at a word's onset, a leak is the lesser harm


def error_db(estimates: Array, stems: Array) -> Array:
    """It levels off 30 dB under the stem and 28 dB under the mixture, or easy cases would rule."""
    limit = 1e-3 * jnp.mean(stems**2, axis=-1) + 1.5e-3
    return 10 * jnp.log10(jnp.mean((estimates - stems) ** 2, axis=-1) + limit).mean()


def _power_spectrogram(audio: Array, hop: int) -> Array:
    halves = audio[:, : audio.shape[1] // hop * hop].reshape(len(audio), -1, hop)
    window = np.hanning(2 * hop).astype(np.float32) / hop
    spectra = jnp.fft.rfft(jnp.concatenate([halves[:, :-1], halves[:, 1:]], axis=-1) * window)
    return spectra.real**2 + spectra.imag**2 + 1e-9


def _envelopes(power: Array) -> Array:
    """Each third octave's rise and fall over a few syllables, as a vector of length under one."""
    band = np.digitize(np.arange(power.shape[-1]) / (2 * _HOP_SECONDS), _THIRD_OCTAVE_EDGES_HZ)
    envelopes = jnp.sqrt(power @ (band[:, None] == np.arange(1, 16)).astype(np.float32))
    frames = round(_SYLLABLES_SECONDS / _HOP_SECONDS)
    envelopes = envelopes[:, : power.shape[1] // frames * frames].reshape(-1, frames, 15)
    envelopes -= envelopes.mean(axis=1, keepdims=True)
    return envelopes / jnp.sqrt(jnp.sum(envelopes**2, axis=1, keepdims=True) + 1e-4)


def perceptual_error(estimates: Array, stems: Array, sample_rate: int) -> Array:
    """What a waveform's error overlooks: quiet leaks, lost consonants and flattened syllables."""
    ours, true = (
        _power_spectrogram(x, int(_HOP_SECONDS * sample_rate)) for x in (estimates, stems)
    )
    excess = ours ** (_COMPRESSION / 2) - true ** (_COMPRESSION / 2)
    loudness = excess**2 * jnp.where(excess < 0, _LOST_WEIGHT, 1)
    shape = (_envelopes(ours) - _envelopes(true)) ** 2
    return loudness.sum(axis=-1).mean() + _ENVELOPE_WEIGHT * shape.sum(axis=1).mean()
