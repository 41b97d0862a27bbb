"""The estimator: from the mixture's power spectrum to each source's share of it.

NMF and the tracker each add to a table of log powers per source and band; a preset has either or
both. The masks are that table's softmax over the sources.
"""

import math

import numpy as np

from rtsep.dsp.bands import Bands, plan_bands, pool, spread
from rtsep.dsp.functions import exp, log
from rtsep.dsp.vectors import fill
from rtsep.dsp.windows import Framing
from rtsep.estimators import gru as tracker
from rtsep.estimators.gru import Dense, Tracker
from rtsep.estimators.nmf import incremental as nmf
from rtsep.estimators.nmf.incremental import Nmf
from rtsep.preset.model import Preset
from rtsep.runtime.jit import Floats, kernel
from rtsep.runtime.simd import LANES, load, maximum, pad_lanes, padded, splat, store
from rtsep.runtime.structs import Matrix, Struct, Vector

# A preset's `iterations` are for a hop of this length; other hops get as many per second.
_ITERATIONS_HOP_MS = 5
# Adaptive bases could learn the taught sound too, so they must fit clearly better to be used.
_ADAPTIVE_COST = 1.1


class Estimator(Struct):
    exponent: float  # from a source's NMF model to its weight in the mask
    mask_floor: float
    smoothing: float
    bands: Bands  # from bins to the preset's bands
    tracker_bands: Bands  # from those to the tracker's
    nmf: Nmf  # empty without bases
    tracker: Tracker  # empty without a network
    power: Vector  # per band
    log_powers: Matrix  # (sources, bands)
    shares: Matrix
    masks: Matrix  # the shares, floored and smoothed
    per_band: Vector
    per_tracker_band: Vector


def _zeros(*shape: int) -> Floats:
    return pad_lanes(np.zeros(shape))


def _plan_nmf(preset: Preset, framing: Framing) -> Nmf:
    bases, settings = preset.bases, preset.settings
    count, bands = bases.spectra.shape if bases else (0, 0)
    spectra = _zeros(padded(count), bands)
    if bases:
        spectra[:count, :bands] = bases.spectra / bases.spectra.sum(axis=1, keepdims=True)
        spectra[:count, :bands] += nmf.FLOOR  # keeps every product clear of denormals
    costs, adaptation = _zeros(count) + 1, 0.0
    if bases and settings.adaptation_ms:
        costs[count - bases.counts[-1] :] = _ADAPTIVE_COST
        adaptation = bases.counts[-1] * framing.hop_ms / max(settings.adaptation_ms, 1e-3)
    return Nmf(
        beta=settings.beta,
        iterations=max(1, round(settings.iterations * framing.hop_ms / _ITERATIONS_HOP_MS)),
        sparsity=settings.sparsity,
        adaptation=adaptation,
        bases=spectra,
        costs=costs,
        bounds=np.cumsum([0, *(bases.counts if bases else ())], dtype=np.int32),
        emphasis=pad_lanes(bases.emphasis if bases else ()),
        activations=_zeros(count),
        target=_zeros(bands),
        model=_zeros(bands),
        ratio=_zeros(bands),
        numerator=_zeros(count),
        denominator=_zeros(count) + 1,
    )


def _plan_tracker(preset: Preset, framing: Framing) -> Tracker:
    def dense(name: str) -> Dense:
        if not preset.network:
            return Dense(weights=np.zeros((0, 0), np.int8), scale=_zeros(0), bias=_zeros(0))
        scale, bias = getattr(preset.network, f"{name}_affine")
        return Dense(weights=getattr(preset.network, name), scale=scale, bias=bias)

    first, recurrent, sources = dense("first"), dense("recurrent"), len(preset.sources)
    units, bands = len(first.bias), len(preset.network.bands_hz) if preset.network else 0
    return Tracker(
        level_step=1 - math.exp(-framing.hop_ms / tracker.LEVEL_MEMORY_MS),
        rise_step=1 - math.exp(-framing.hop_ms / tracker.BACKGROUND_RISE_MS),
        fall_step=1 - math.exp(-framing.hop_ms / tracker.BACKGROUND_FALL_MS),
        first=first,
        recurrent=recurrent,
        last=dense("last"),
        background=_zeros(bands),
        features=_zeros(tracker.OWN_FEATURES + sources * bool(preset.bases), bands),
        state=_zeros(len(recurrent.bias) // (6 * units or 1), units),
        trunk=_zeros(units),
        gates=_zeros(6 * units),
        output=_zeros(2 * sources, bands),
    )


def plan_estimator(preset: Preset, framing: Framing) -> Estimator:
    settings, sources, bands = preset.settings, len(preset.sources), len(preset.bands_hz)
    tracker_hz = preset.network.bands_hz if preset.network else preset.bands_hz
    return Estimator(
        exponent=settings.mask_exponent / (2 if settings.beta == 0 else 1),
        mask_floor=settings.mask_floor,
        smoothing=math.exp(-framing.hop_ms / max(settings.smoothing_ms, 1e-3)),
        bands=plan_bands(preset.bands_hz, framing.bins_hz()),
        tracker_bands=plan_bands(tracker_hz, preset.bands_hz),
        nmf=_plan_nmf(preset, framing),
        tracker=_plan_tracker(preset, framing),
        power=_zeros(bands),
        log_powers=_zeros(sources, bands),
        shares=_zeros(sources, bands),
        masks=_zeros(sources, bands) + 1 / sources,
        per_band=_zeros(bands),
        per_tracker_band=_zeros(len(tracker_hz)),
    )


@kernel
def _softmax(log_powers: Floats, shares: Floats) -> None:
    bands = log_powers.shape[1]
    for band in range(0, bands, LANES):
        highest, whole = splat(-np.inf), splat(0)
        for at in range(band, log_powers.size, bands):
            highest = maximum(load(log_powers, at), highest)
        for at in range(band, log_powers.size, bands):
            power = exp(maximum(load(log_powers, at) - highest, -20))
            store(shares, at, power)
            whole += power
        for at in range(band, log_powers.size, bands):
            store(shares, at, load(shares, at) / whole)


@kernel
def _factorise(estimator: Estimator) -> None:
    nmf.observe(estimator.nmf, estimator.power)
    for _ in range(estimator.nmf.iterations):
        nmf.update(estimator.nmf)
    for source in range(len(estimator.log_powers)):
        row = estimator.log_powers[source]
        nmf.source_model(estimator.nmf, source, row)
        for at in range(0, len(row), LANES):
            store(row, at, estimator.exponent * log(load(row, at) + nmf.FLOOR))


@kernel
def prepare(estimator: Estimator, power: Floats) -> None:
    """All that precedes the tracker's network: the NMF's log powers and the features."""
    pool(estimator.bands, power, estimator.power)
    if len(estimator.nmf.bases):
        _factorise(estimator)
    else:
        fill(estimator.log_powers, 0.0)
    features = estimator.tracker.features
    if features.size:
        pool(estimator.tracker_bands, estimator.power, estimator.per_tracker_band)
        tracker.describe(estimator.tracker, estimator.per_tracker_band)
        _softmax(estimator.log_powers, estimator.shares)
        priors = features[tracker.OWN_FEATURES :]
        for source in range(len(priors)):
            pool(estimator.tracker_bands, estimator.shares[source], priors[source])


@kernel
def _track(estimator: Estimator) -> None:
    tracker.step(estimator.tracker)
    output, feature = estimator.tracker.output, estimator.tracker.features[0]
    coarse, fine = estimator.per_tracker_band, estimator.per_band
    for source in range(len(estimator.log_powers)):
        offset, slope, row = (
            output[2 * source],
            output[2 * source + 1],
            estimator.log_powers[source],
        )
        for at in range(0, len(coarse), LANES):
            store(coarse, at, load(offset, at) + load(slope, at) * load(feature, at))
        spread(estimator.tracker_bands, coarse, fine)
        for at in range(0, len(row), LANES):
            store(row, at, load(row, at) + load(fine, at))


@kernel
def estimate(estimator: Estimator, power: Floats, masks: Floats, trusted: bool) -> None:
    """From `power` per bin to `masks` per source and bin, which sum to one.

    Nothing is learned from a frame that is not `trusted`.
    """
    prepare(estimator, power)
    if trusted and estimator.nmf.adaptation:
        nmf.adapt(estimator.nmf)
    if estimator.tracker.features.size:
        _track(estimator)
    shares, smoothed, floor = estimator.shares, estimator.masks, estimator.mask_floor
    _softmax(estimator.log_powers, shares)
    for at in range(0, shares.size, LANES):
        mask = floor + (1 - len(shares) * floor) * load(shares, at)
        store(smoothed, at, mask + estimator.smoothing * (load(smoothed, at) - mask))
    for source in range(len(masks)):
        spread(estimator.bands, smoothed[source], masks[source])
