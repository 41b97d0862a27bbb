"""A comb on the predominant pitch, after Stöter, Bayer and Edler (2014).

Time is warped until the melody has one constant pitch. Its harmonics are then sharp lines, vibrato
or not, while the accompaniment's smear. The lines are kept, and time is warped back.
"""

import numpy as np
import scipy
import soxr
from numpy.typing import NDArray

from rtsep.offline.filters.wiener import shares
from rtsep.offline.method import VOICE_STEMS, Method, Mixture
from rtsep.offline.methods._conditioning import without_silent_ends
from rtsep.offline.methods.vocal._melody import pitches_hz, track
from rtsep.offline.methods.vocal._song import Song, with_accompaniment
from rtsep.offline.stft import SymmetricStft, mean_power
from rtsep.runtime.jit import Floats

_WINDOW_MS, _OVERLAPS = 56, 8
_STEPS = 10  # to a semitone
_MELODY_HZ = 5000
_ENVELOPE_HZ, _WHITENING = 500, 0.7  # so that the bass does not lead
_HELD_SECONDS, _HELD_TAPS = 1, 11
_LEAP_COST = 0.6  # for a semitone, of the mean salience
_VOICED, _VOICING_SECONDS = 0.5, 0.03  # of the mean salience; how gently it switches
_RATE = 22_050  # of the warping: no pitch track is exact enough for harmonics above its band
_PERIOD = 256  # samples in warped time, enough for the lowest pitch
_PERIODS = 16  # in the comb's window, and so the bins from one harmonic to the next
_TOOTH_BINS = 2.25  # to either side


@without_silent_ends
def separate(mixture: Mixture) -> Floats:
    song = Song(mixture, _WINDOW_MS, _OVERLAPS)
    # One more sample, so that rounding never leaves the result short.
    audio = np.pad(soxr.resample(mixture.audio, mixture.sample_rate, _RATE), [(0, 1), (0, 0)])
    samples = np.arange(len(audio))
    centres = (np.arange(len(song.power)) + 1 - _OVERLAPS / 2) * _RATE / song.frames_per_second
    pitch_hz, voicing = (np.interp(samples, centres, curve) for curve in _melody(song))
    warped = np.cumsum(pitch_hz) * (_PERIOD / _RATE)  # where each sample goes
    unwarped = np.interp(np.arange(warped[-1] + 1), warped, samples)
    for done, channel in enumerate(audio.T):
        mixture.report(done / len(audio.T))
        steady = scipy.ndimage.map_coordinates(channel, [unwarped])
        channel[:] = scipy.ndimage.map_coordinates(_harmonics(steady), [warped]) * voicing
    vocals = soxr.resample(audio, _RATE, mixture.sample_rate)[: len(mixture.audio)]
    return with_accompaniment(vocals, mixture.audio)


def _melody(song: Song) -> tuple[NDArray[np.float64], Floats]:
    """Each frame's pitch in hertz, and from zero to one whether it is sung."""
    salience = _salience(song)
    path = track(salience, _LEAP_COST / _STEPS)
    strength = np.maximum(salience[np.arange(len(path)), path], 0)
    strength = scipy.ndimage.gaussian_filter1d(strength, song.frames_in(_VOICING_SECONDS))
    return pitches_hz(_STEPS)[path], strength**4 / (strength**4 + _VOICED**4)


def _salience(song: Song) -> Floats:
    """Sums over harmonics, (frames, pitches), scaled so that a frame's best averages one."""
    magnitudes = np.sqrt(song.power[:, : song.bins_in(_MELODY_HZ)])
    envelope = scipy.ndimage.uniform_filter1d(magnitudes.mean(axis=0), song.bins_in(_ENVELOPE_HZ))
    magnitudes /= (envelope + 1e-3 * envelope.max()) ** _WHITENING
    magnitudes = np.maximum(magnitudes - _held(magnitudes, song), 0)
    harmonics = np.arange(magnitudes.shape[1]) * song.bin_hz / pitches_hz(_STEPS)[:, None]
    # Less their mean, so that noise scores nothing and the octave above loses.
    teeth = (np.cos(np.pi * harmonics) ** 8 - 35 / 128) * (harmonics > 0.5)
    teeth /= np.cbrt(np.maximum(harmonics, 1))
    teeth /= np.linalg.norm(teeth, axis=1, keepdims=True)
    salience = magnitudes @ teeth.T.astype(np.float32)
    return salience / np.abs(salience.max(axis=1)).mean()


def _held(magnitudes: Floats, song: Song) -> Floats:
    """What stays steady is seldom sung."""
    step = song.frames_in(_HELD_SECONDS / _HELD_TAPS)
    medians = scipy.ndimage.median_filter(magnitudes[::step], _HELD_TAPS, axes=0)
    return np.repeat(medians, step, axis=0)[: len(magnitudes)]


def _harmonics(steady: Floats) -> Floats:
    """Keep each line as far as it stands above what lies between the lines."""
    stft = SymmetricStft(_PERIOD, _PERIODS * _PERIOD // 4)  # in which the pitch is 1 Hz
    spectra, harmonics = stft.forward(steady[:, None]), stft.bins_hz
    offsets = (harmonics - np.maximum(np.round(harmonics), 1)) * _PERIODS
    teeth = (1 / (1 + (offsets / _TOOTH_BINS) ** 8)).astype(np.float32)
    power, gaps = mean_power(spectra), 1 - teeth
    between = np.abs(scipy.ndimage.uniform_filter1d(power * gaps, _PERIODS + 1)) / gaps.mean()
    spectra *= teeth * shares(np.stack([power, between]))[0]
    return stft.inverse(spectra, len(steady))[:, 0]


METHOD = Method(
    separate,
    cue="pitch",
    suits="one loud lead voice, with vibrato or slides",
    stems=VOICE_STEMS,
    piece_seconds=15,
)
