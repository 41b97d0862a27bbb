"""The engine's own stages, run over many hops at once, so that learning sees what it will see."""

from rtsep.dsp.bands import Bands, pool, spread
from rtsep.dsp.fft import rfft
from rtsep.dsp.stft import OnlineStft, analyse, overlap_add
from rtsep.dsp.vectors import copy, fill
from rtsep.engine.cascade import run_estimators
from rtsep.engine.filtering import source_spectrum
from rtsep.engine.pipeline import Engine
from rtsep.estimators.gru.network import GruState, describe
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
def network_inputs(
    engine: Engine,
    gru: GruState,
    signal: Floats,
    spectra: Floats,
    features: Floats,
    log_powers: Floats,
) -> None:
    """Consecutive frames of `signal`, up to where the last estimator, `gru`, takes over."""
    stft, cascade, estimate = engine.stft, engine.cascade, engine.estimate
    for t in range(len(spectra)):
        copy(signal[t * stft.hop :], engine.history[0])
        analyse(stft, engine.history)
        run_estimators(cascade, len(cascade.states.tags) - 1, stft, estimate)
        describe(gru, estimate)
        copy(stft.spectra[0], spectra[t])
        copy(gru.features, features[t])
        copy(estimate.log_powers, log_powers[t])


@kernel
def trace_estimates(
    engine: Engine, watched: Floats, signal: Floats, seen: Floats, log_powers: Floats
) -> None:
    """Per hop of `signal`: the array `watched` in an estimator's state, and the estimate."""
    stft, cascade, estimate = engine.stft, engine.cascade, engine.estimate
    for t in range(len(seen)):
        copy(signal[t * stft.hop :], engine.history[0])
        analyse(stft, engine.history)
        run_estimators(cascade, len(cascade.states.tags), stft, estimate)
        copy(watched, seen[t])
        copy(estimate.log_powers, log_powers[t])


@kernel
def render(engine: Engine, spectra: Floats, masks: Floats, stems: Floats) -> None:
    """Add to `stems` the sound of `spectra` under `masks`, (frames, sources, bands)."""
    mask = engine.estimate.masks[0]
    for t in range(len(spectra)):
        for source in range(len(stems)):
            spread(engine.estimate.bands, masks[t, source], mask)
            source_spectrum(engine.filter, 0, source, mask, spectra[t])
            overlap_add(engine.stft, engine.filter.spectrum, stems[source, t * engine.stft.hop :])


@kernel
def render_gradient(engine: Engine, spectra: Floats, masks: Floats, stems: Floats) -> None:
    """The transpose of `render`: from a gradient in `stems` to the gradient in `masks`."""
    stft, bands, per_bin = engine.stft, engine.estimate.bands, engine.estimate.masks[0]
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
