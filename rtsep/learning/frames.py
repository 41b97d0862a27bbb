"""The engine's own stages, run over many hops at once, so that learning sees what it will see."""

from rtsep.dsp.bands import Bands, pool, spread
from rtsep.dsp.fft import rfft
from rtsep.dsp.stft import OnlineStft, analyse, overlap_add
from rtsep.dsp.vectors import copy, fill
from rtsep.engine.estimator import estimate, prepare
from rtsep.engine.filtering import source_spectrum
from rtsep.engine.pipeline import Engine
from rtsep.runtime.jit import Floats, kernel
from rtsep.runtime.simd import LANES, load, store


@kernel
def band_powers(
    stft: OnlineStft, bands: Bands, history: Floats, signal: Floats, step: int, out: Floats
) -> None:
    """The power per band of frames `step` samples apart in a mono `signal`."""
    for t in range(len(out)):
        copy(signal[t * step :], history[0])
        analyse(stft, history)
        pool(bands, stft.power, out[t])


@kernel
def tracker_inputs(
    engine: Engine, signal: Floats, spectra: Floats, features: Floats, log_powers: Floats
) -> None:
    """Consecutive frames of `signal`, up to where the network takes over."""
    for t in range(len(spectra)):
        copy(signal[t * engine.stft.hop :], engine.history[0])
        analyse(engine.stft, engine.history)
        prepare(engine.estimator, engine.stft.power)
        copy(engine.stft.spectra[0], spectra[t])
        copy(engine.estimator.tracker.features, features[t])
        copy(engine.estimator.log_powers, log_powers[t])


@kernel
def tracker_trace(engine: Engine, signal: Floats, trunks: Floats, log_powers: Floats) -> None:
    """Per hop of `signal`: the last layer's input, and the estimate."""
    estimator = engine.estimator
    for t in range(len(trunks)):
        copy(signal[t * engine.stft.hop :], engine.history[0])
        analyse(engine.stft, engine.history)
        estimate(estimator, engine.stft.power, engine.masks, True)
        copy(estimator.tracker.trunk, trunks[t])
        copy(estimator.log_powers, log_powers[t])


@kernel
def render(engine: Engine, spectra: Floats, masks: Floats, stems: Floats) -> None:
    """Add to `stems` the sound of `spectra` under `masks`, (frames, sources, bands)."""
    mask = engine.masks[0]
    for t in range(len(spectra)):
        for source in range(len(stems)):
            spread(engine.estimator.bands, masks[t, source], mask)
            source_spectrum(engine.filter, 0, source, mask, spectra[t])
            overlap_add(engine.stft, engine.filter.spectrum, stems[source, t * engine.stft.hop :])


@kernel
def render_gradient(engine: Engine, spectra: Floats, masks: Floats, stems: Floats) -> None:
    """The transpose of `render`: from a gradient in `stems` to the gradient in `masks`."""
    stft, bands, per_bin = engine.stft, engine.estimator.bands, engine.masks[0]
    frame, window, spectrum = stft.frame, stft.synthesis_window, engine.filter.spectrum
    newest, bins = frame[len(stft.analysis_window) - len(window) :], len(per_bin)
    fill(frame, 0.0)
    for t in range(len(spectra)):
        for source in range(len(stems)):
            gradient, mixture, out = stems[source, t * stft.hop :], spectra[t], masks[t, source]
            for i in range(len(window)):
                newest[i] = window[i] * gradient[i]
            rfft(frame, spectrum, stft.plan)
            for at in range(0, bins, LANES):
                real = load(spectrum, at) * load(mixture, at)
                imaginary = load(spectrum, bins + at) * load(mixture, bins + at)
                store(per_bin, at, (real + imaginary) * (2 / len(frame)))
            pool(bands, per_bin, out)
            for at in range(0, len(out), LANES):  # from means to sums
                store(out, at, load(out, at) / (load(bands.scale, at) + 1e-9))
