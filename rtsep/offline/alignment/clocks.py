"""How two recordings' clocks differ: the start offset, and the drift.

Onsets give the offset roughly, waveforms give a line through the offsets of a few dozen moments,
and the likelihood of Miyabe, Ono and Makino (2015) gives that line's exact slope.
"""

from typing import NamedTuple

import numpy as np
import scipy.fft
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d
from scipy.optimize import minimize_scalar
from scipy.signal import correlate, find_peaks
from scipy.signal.windows import tukey

from rtsep.offline.alignment.sketch import HOP, RATE, Sketch
from rtsep.offline.stft import Spectra, SymmetricStft
from rtsep.runtime.jit import Floats

MAX_DRIFT = 1e-3
_GUESSES = 4
_PROBE, _PROBES = RATE * 3 // 4, 64
_FEWEST_PROBES = 3
_LEAST_PEAK = 7  # in standard deviations of a probe's correlation
_SPREAD = RATE // 100  # of the offsets of sources at different places in a room
_STFT = SymmetricStft.of(RATE, 256)

Ints = NDArray[np.intp]


class Clock(NamedTuple):
    """Sample n of the reference is sample (n - offset) × (1 + drift) of the other recording."""

    offset: float
    drift: float

    def position(self, samples: Ints) -> NDArray[np.floating]:
        return (samples - self.offset) * (1 + self.drift)


class _Match(NamedTuple):
    strength: float
    clock: Clock
    starts: Ints  # of the probes that agree with the clock


def compare(reference: Sketch, other: Sketch) -> Clock | None:
    """In samples of the sketches, or None if they share no sound."""
    guesses = (_match(reference, other, offset) for offset in _rough_offsets(reference, other))
    if not (matches := [match for match in guesses if match]):
        return None
    _, clock, starts = max(matches, key=lambda match: match.strength)
    return _refine(reference, other, clock, starts)


def _rough_offsets(reference: Sketch, other: Sketch) -> Ints:
    bands = zip(reference.onsets.T, other.onsets.T, strict=True)
    likeness = np.asarray(sum(correlate(a, b, method="fft") for a, b in bands))
    peaks, _ = find_peaks(likeness, distance=4)
    return (peaks[np.argsort(-likeness[peaks])[:_GUESSES]] - len(other.onsets) + 1) * HOP


def _match(reference: Sketch, other: Sketch, offset: int) -> _Match | None:
    """The line that most probes agree on, which sources at different places may tilt."""
    first, end = max(0, offset), min(reference.samples, other.samples + offset)
    reach = 2 * HOP + round(MAX_DRIFT * (end - first))
    found = []
    for start in _busy_moments(reference, first, end):
        around = other.read(start - offset - reach, _PROBE + 2 * reach)
        size = scipy.fft.next_fast_len(len(around), real=True)
        phasors = _phasors(around, size) * _phasors(reference.read(start, _PROBE), size).conj()
        likeness = np.abs(scipy.fft.irfft(phasors, size)[: 2 * reach]) * np.sqrt(size)
        if likeness.max() > _LEAST_PEAK:
            found.append((start, start - offset - reach + likeness.argmax(), likeness.max()))
    if len(found) < _FEWEST_PROBES:
        return None
    here, there, peaks = np.transpose(found)
    a, b = np.triu_indices(len(found), 1)
    slopes = np.clip((there[b] - there[a]) / (here[b] - here[a]), 1 - MAX_DRIFT, 1 + MAX_DRIFT)
    offsets = here[a] - there[a] / slopes
    agree = np.abs((here - offsets[:, None]) * slopes[:, None] - there) < _SPREAD
    best = np.argmax(agree @ peaks)
    if agree[best].sum() < max(_FEWEST_PROBES, len(found) / 4):
        return None
    clock = Clock(offsets[best], slopes[best] - 1)
    return _Match(agree[best] @ peaks, clock, here[agree[best]].astype(int))


def _phasors(audio: Floats, size: int) -> Spectra:
    """Whitened, but for empty bands, where the cut ends of any two excerpts would match."""
    taper = tukey(len(audio), _PROBE / 4 / len(audio)).astype(np.float32)
    spectrum = scipy.fft.rfft((audio - audio.mean()) * taper, size)
    magnitudes = np.abs(spectrum)
    return spectrum / (magnitudes + 3e-3 * magnitudes.mean() + 1e-30)


def _busy_moments(sketch: Sketch, first: int, end: int) -> Ints:
    """Where probes start: one in each of equal stretches, so that they span the recording."""
    starts = np.arange(first, end - _PROBE + 1, _PROBE)
    activity = uniform_filter1d(sketch.onsets.sum(axis=1), _PROBE // HOP)
    stretches = (each for each in np.array_split(starts, _PROBES) if len(each))
    return np.array([x[activity[(x + _PROBE // 2) // HOP].argmax()] for x in stretches])


def _refine(reference: Sketch, other: Sketch, clock: Clock, starts: Ints) -> Clock:
    """The drift under which the two are most like one steady Gaussian field."""
    size, hop = _STFT.size, _STFT.size // 2
    here = (starts[:, None] + np.arange(hop // 2, _PROBE, hop)).ravel()  # frames' centres
    there = np.rint(clock.position(here)).astype(int)
    spectra = np.array(
        [[reference.read(x - hop, size) for x in here], [other.read(x - hop, size) for x in there]]
    )
    spectra = scipy.fft.rfft(spectra * _STFT.window)
    spectra /= np.sqrt(np.sum(np.abs(spectra) ** 2, axis=1, keepdims=True)) + 1e-15
    cross = spectra[1] * spectra[0].conj()
    radians = (2 * np.pi * _STFT.bins_hz / RATE).astype(np.float32)
    rounding, middle, span = clock.position(here) - there, here.mean(), np.ptp(here)

    def coherence(tilt: float) -> NDArray[np.complexfloating]:
        """In each bin, were the other recording to gain `tilt` more samples over the span."""
        turn = np.outer((rounding + tilt * (here - middle) / span).astype(np.float32), radians)
        return np.sum(cross * (np.cos(turn) + 1j * np.sin(turn)), axis=0)

    def cost(tilt: float) -> float:
        return float(np.log1p(1e-4 - np.abs(coherence(tilt)) ** 2).sum())

    reach = min(3 * _SPREAD, 2 * MAX_DRIFT * span)
    rough = min(np.arange(-reach, reach + 1), key=cost)
    tilt = minimize_scalar(cost, bounds=(rough - 1, rough + 1), options={"xatol": 1e-3}).x
    # What remains is the delay of the strongest source, whichever way up either microphone is.
    delays = scipy.fft.fftfreq(8 * size, 1 / size)
    delay = delays[np.abs(scipy.fft.irfft(coherence(tilt), 8 * size)).argmax()]
    drift = clock.drift + tilt / span
    return Clock(middle - (clock.position(middle) + delay) / (1 + drift), drift)
