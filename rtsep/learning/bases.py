"""Presets of plain NMF, with no network: learning what each source can sound like."""

from collections.abc import Mapping, Sequence

import numpy as np

from rtsep.dsp.bands import band_centres, plan_bands
from rtsep.dsp.stft import plan_stft
from rtsep.dsp.windows import Framing
from rtsep.engine.pipeline import plan_framing
from rtsep.estimators.nmf.estimator import Nmf
from rtsep.estimators.nmf.factorisation import factorise, initial_bases
from rtsep.learning.frames import band_powers
from rtsep.preset.model import Preset
from rtsep.runtime.jit import Floats
from rtsep.runtime.simd import aligned_zeros, padded
from rtsep.settings import Settings

_TOP_HZ = 16000
_FRAME_STEP_SECONDS = 0.02
_MAX_FRAMES = 6000  # per source; a longer example is sampled more thinly
_QUIET_DB = 30  # frames this far under the mean add only their noise floor
# One would give every band the same weight, and zero leave it to the loudest. A lone sound says
# little about which bands matter.
_WHITENING, _WHITENING_AGAINST_REST = 0.6, 0.2
_SHARPENING = 1.14
_ROUNDS = 20
# Per source. More would score a little higher; these stay in the processor's second cache.
_BASES_OF_TWO, _BASES_OF_MORE = 64, 48
_ITERATIONS_OF_TWO, ITERATIONS_OF_MORE = 6, 14  # a frame of many sources takes longer to settle
# The fewer a lone taught sound has, the less of other sounds it can take.
_BASES_AGAINST_REST, _BASES_OF_REST = 8, 128
_ADAPTATION_MS = 2000


def taught_bands(sample_rate: int) -> Floats:
    return band_centres(10.8, 4200, min(_TOP_HZ, 0.48 * sample_rate))


def band_spectrogram(audio: Floats, framing: Framing, bands_hz: Floats, step: int) -> Floats:
    """Power as the engine sees it, (frames, bands), every `step` samples."""
    power = aligned_zeros(len(audio) // step + 1, padded(len(bands_hz)))
    stft, bands = plan_stft(framing, 1), plan_bands(bands_hz, framing.bins_hz())
    history = aligned_zeros(1, framing.past)
    band_powers(stft, bands, history, np.pad(audio, (framing.past, 0)), step, power)
    return power[:, : len(bands_hz)]


def spectrogram(audio: Floats, sample_rate: int, settings: Settings, bands_hz: Floats) -> Floats:
    """The sounding frames as the NMF models them: (frames, bands), with mean one."""
    step = max(round(_FRAME_STEP_SECONDS * sample_rate), len(audio) // _MAX_FRAMES)
    power = band_spectrogram(audio, plan_framing(settings, sample_rate), bands_hz, step)
    level = power.sum(axis=1)
    power = power[level > level.mean() * 10 ** (-_QUIET_DB / 10)]
    frames = power if settings.beta == 0 else np.sqrt(power)
    return frames / frames.mean()


def _emphasis(spectrograms: Sequence[Floats], whitening: float) -> Floats:
    mean = np.mean([frames.mean(axis=0) for frames in spectrograms], axis=0)
    return (mean + np.float32(1e-3)) ** np.float32(-whitening)


def learn_spectra(frames: Floats, count: int, beta: int) -> Floats:
    """`count` bases for one source's emphasised frames."""
    start = initial_bases(frames, count, np.random.default_rng(0))
    return factorise(frames, start, beta=beta, iterations=_ROUNDS, sharpening=_SHARPENING)[1]


def _open_spectra(bands: int, count: int) -> Floats:
    """Narrow bumps that can add up to anything: where adaptive bases start."""
    distance = np.arange(bands) / (bands - 1) - np.linspace(0, 1, count)[:, None] ** 1.5
    width = np.gradient(np.linspace(0, 1, count) ** 1.5)[:, None] + 1 / bands
    return (np.exp(-((distance / width) ** 2)) + 1e-4).astype(np.float32)


def learn_apart(sounds: Mapping[str, Floats], sample_rate: int, settings: Settings) -> Preset:
    bands_hz, count = (
        taught_bands(sample_rate),
        _BASES_OF_TWO if len(sounds) == 2 else _BASES_OF_MORE,
    )
    spectrograms = [spectrogram(x, sample_rate, settings, bands_hz) for x in sounds.values()]
    emphasis = _emphasis(spectrograms, _WHITENING)
    spectra = [learn_spectra(frames * emphasis, count, settings.beta) for frames in spectrograms]
    if settings.iterations == Settings().iterations:
        iterations = _ITERATIONS_OF_TWO if len(sounds) == 2 else ITERATIONS_OF_MORE
        settings = settings.changed(iterations=iterations)
    return Preset(
        tuple(sounds), (0.0,) * len(sounds), settings, bands_hz, (Nmf.of(spectra, emphasis),)
    )


def learn_against_rest(
    sounds: Mapping[str, Floats], rest: str, sample_rate: int, settings: Settings
) -> Preset:
    """The last source is whatever else sounds, on bases that adapt as it plays."""
    bands_hz = taught_bands(sample_rate)
    spectrograms = [spectrogram(x, sample_rate, settings, bands_hz) for x in sounds.values()]
    emphasis = _emphasis(spectrograms, _WHITENING_AGAINST_REST)
    taught = [learn_spectra(x * emphasis, _BASES_AGAINST_REST, settings.beta) for x in spectrograms]
    bases = Nmf.of([*taught, _open_spectra(len(bands_hz), _BASES_OF_REST)], emphasis)
    settings = settings.changed(
        adaptation_ms=settings.adaptation_ms or _ADAPTATION_MS, mask_exponent=2.5
    )
    return Preset((*sounds, rest), (0.0,) * (len(sounds) + 1), settings, bands_hz, (bases,))
