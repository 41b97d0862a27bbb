"""Learning what each source can sound like."""

from collections.abc import Sequence

import numpy as np

from rtsep.dsp.bands import band_centres, plan_bands
from rtsep.dsp.jit import Floats
from rtsep.dsp.simd import aligned_zeros, padded
from rtsep.dsp.stft import plan_stft
from rtsep.engine.pipeline import plan_framing
from rtsep.learning.factorisation import factorise, initial_bases
from rtsep.learning.frames import band_powers
from rtsep.preset.model import Bases, Settings

_TOP_HZ = 16000
_FRAME_STEP_SECONDS = 0.02
_MAX_FRAMES = 6000  # per source; a longer example is sampled more thinly
_QUIET_DB = 30  # frames this far under the mean add only their noise floor
_WHITENING = 0.6  # 1 would give every band the same weight, and 0 leave it to the loudest
_SHARPENING = 1.08
_ITERATIONS = 30


def taught_bands(sample_rate: int) -> Floats:
    return band_centres(10.8, 4200, min(_TOP_HZ, 0.48 * sample_rate))


def bases_per_source(sources: int) -> int:
    """More would score a little higher; these stay in the processor's second cache."""
    return 64 if sources == 2 else 48


def spectrogram(audio: Floats, sample_rate: int, settings: Settings, bands_hz: Floats) -> Floats:
    """The sounding frames as the engine's NMF sees them: (frames, bands), with mean one."""
    framing = plan_framing(settings, sample_rate)
    step = max(round(_FRAME_STEP_SECONDS * sample_rate), len(audio) // _MAX_FRAMES)
    power = aligned_zeros(len(audio) // step + 1, padded(len(bands_hz)))
    stft, bands = plan_stft(framing, 1), plan_bands(bands_hz, framing.bins_hz())
    history = aligned_zeros(1, framing.past)
    band_powers(stft, bands, history, np.pad(audio, (framing.past, 0)), step, power)
    level = power.sum(axis=1)
    power = power[level > level.mean() * 10 ** (-_QUIET_DB / 10), : len(bands_hz)]
    frames = power if settings.beta == 0 else np.sqrt(power)
    return frames / frames.mean()


def emphasis_for(spectrograms: Sequence[Floats]) -> Floats:
    mean = np.mean([frames.mean(axis=0) for frames in spectrograms], axis=0)
    return (mean + np.float32(1e-3)) ** np.float32(-_WHITENING)


def learn_spectra(frames: Floats, count: int, beta: int) -> Floats:
    """`count` bases for one source's emphasised frames."""
    start = initial_bases(frames, count, np.random.default_rng(0))
    return factorise(frames, start, beta=beta, iterations=_ITERATIONS, sharpening=_SHARPENING)[1]


def learn_bases(spectrograms: Sequence[Floats], beta: int) -> Bases:
    emphasis, count = emphasis_for(spectrograms), bases_per_source(len(spectrograms))
    spectra = [learn_spectra(frames * emphasis, count, beta) for frames in spectrograms]
    return Bases(np.concatenate(spectra), np.full(len(spectra), count, np.int32), emphasis)
