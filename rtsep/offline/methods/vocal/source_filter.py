"""Durrieu, David and Richard (2011): the voice is one harmonic source through a smooth filter.

A first fit, with every pitch allowed, finds the melody. A second, which may use only the pitches
near it, gives the Wiener filter.
"""

import numpy as np

from rtsep.offline.method import VOICE_STEMS, Method, Mixture
from rtsep.offline.methods.vocal._melody import pitches_hz, track
from rtsep.offline.methods.vocal._song import Song
from rtsep.offline.methods.vocal._source_filter_model import Model
from rtsep.runtime.jit import Floats

_WINDOW_MS = 70
_STEPS = 4  # to a semitone
_MELODY_HZ = 6000  # the first fit stops here
_LEAP_COST = 0.5  # for a semitone, against the logarithm of a pitch's energy
_NEAR_SEMITONES = 1
_WAVER = 0.01  # of the pitch within a frame, which widens the upper harmonics
_ROUNDS = 30


def separate(mixture: Mixture) -> Floats:
    song = Song(mixture, _WINDOW_MS)
    combs = _combs(song.power.shape[1], song.bin_hz)

    def fit(band: slice, allowed: Floats, done: float) -> Model:
        model = Model(song.power[:, band], combs[:, band], allowed, song.bin_hz)
        for fraction in np.arange(_ROUNDS) / _ROUNDS:
            mixture.report(done + fraction / 2)
            model.improve()
        return model

    anywhere = np.ones((len(song.power), len(combs)), np.float32)
    energies = fit(np.s_[: song.bins_in(_MELODY_HZ)], anywhere, 0).pitch_energies
    scores = np.log(energies + 1e-4 * energies.max(axis=1, keepdims=True))
    melody = track(scores, _LEAP_COST / _STEPS)
    near = np.abs(np.arange(len(combs)) - melody[:, None]) <= _NEAR_SEMITONES * _STEPS
    return song.stems(fit(np.s_[:], anywhere * near, 0.5).vocal_mask)


def _combs(bins: int, bin_hz: float) -> Floats:
    """Harmonic power spectra, (pitches, bins), with a mean of one."""
    bins_hz, pitches = np.arange(bins) * bin_hz, pitches_hz(_STEPS)[:, None]
    harmonics_hz = np.maximum(np.round(bins_hz / pitches), 1) * pitches
    widths_hz = np.hypot(0.86 * bin_hz, _WAVER * harmonics_hz)  # at least a Hann window's lobe
    lobes = np.exp(-(((bins_hz - harmonics_hz) / widths_hz) ** 2)) / widths_hz
    return (lobes / lobes.mean(axis=1, keepdims=True) + 1e-4).astype(np.float32)


METHOD = Method(
    separate,
    cue="pitch",
    suits="one clear lead voice over any accompaniment",
    stems=VOICE_STEMS,
    min_seconds=2,
    piece_seconds=10,  # a few bases must describe all of the accompaniment
)
