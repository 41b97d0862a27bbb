"""Last-layer adaptation: teaching a GRU mask network a sound, with no examples of what it knows.

The change is the one that best fits the examples while it moves the output least on the network's
`activation_moments`, which stand in for its training audio.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from rtsep.engine.cascade import state_of
from rtsep.engine.pipeline import plan_engine, plan_framing
from rtsep.estimators.gru.estimator import GruNetwork
from rtsep.learning.bases import band_spectrogram
from rtsep.learning.frames import trace_estimates
from rtsep.learning.training.weights import Parameters, from_network, to_network
from rtsep.preset.model import Preset
from rtsep.runtime.jit import Floats
from rtsep.runtime.simd import aligned_zeros

_EVERY = 3  # neighbouring hops are much alike
_STEPS, _STEP_SIZE, _MOMENTUM = 30, 0.5, 0.7
_CAUTION = 1.0  # the price of moving the log powers by one on the training audio
# Hops of the examples whose masks are this close are spared too. Otherwise the network learns to
# turn everything down whenever the sound is there.
_RIGHT_ERROR, _RIGHT_WEIGHT = 0.03, 2.0


class Trace(NamedTuple):
    """What the network met in some mixtures, per hop."""

    trunks: Floats  # (hops, units)
    log_powers: Floats  # (hops, sources, bands): its estimate
    powers: Floats  # (hops, sources, bands): the truth, with each mixture's mean hop at one


def trace(preset: Preset, remixes: Iterable[Floats], sample_rate: int) -> Trace:
    framing, bands, parts = plan_framing(preset.settings, sample_rate), len(preset.bands_hz), []
    for stems in remixes:
        engine, hops = plan_engine(preset, sample_rate, 1), stems.shape[1] // framing.hop
        trunk = state_of(engine.cascade, -1).trunk
        trunks = aligned_zeros(hops, len(trunk))
        log_powers = aligned_zeros(hops, *engine.estimate.log_powers.shape)
        mixture = np.pad(stems.sum(axis=0), (framing.past, 0))
        trace_estimates(engine, trunk, mixture, trunks, log_powers)
        step, width = _EVERY * framing.hop, np.gradient(preset.bands_hz)
        powers = np.stack([band_spectrogram(x, framing, preset.bands_hz, step) for x in stems], 1)
        powers = powers[: len(trunks[::_EVERY])] * width
        powers /= powers.sum() / len(powers) + 1e-30
        parts.append((trunks[::_EVERY], log_powers[::_EVERY, :, :bands], powers))
    return Trace(*(np.concatenate(each) for each in zip(*parts, strict=True)))


def moments_of(seen: Trace) -> Floats:
    """Per source, the trunk's second moment over the hops in which it sounds."""
    presence = np.sqrt(seen.powers.sum(axis=2)).T
    presence /= presence.sum(axis=1, keepdims=True) + 1e-12
    return np.stack([(seen.trunks.T * weights) @ seen.trunks for weights in presence])


def _last_layer(network: GruNetwork) -> tuple[Parameters, Floats, Floats]:
    """The parameters, and views of their last layer as (..., sources, offset or slope, bands)."""
    parameters, shape = from_network(network), (len(network.activation_moments), 2, -1)
    last = parameters["last"] = {name: x.copy() for name, x in parameters["last"].items()}
    return (
        parameters,
        last["weights"].reshape(len(network.first), *shape),
        last["bias"].reshape(shape),
    )


def with_new_source(network: GruNetwork, like: int) -> GruNetwork:
    """One more source, which starts as a faint copy of source `like`."""
    parameters, weights, bias = _last_layer(network)
    faint = bias[[like]] - np.array([[3], [0]], np.float32)
    parameters["last"] = {
        "weights": np.concatenate([weights, weights[:, [like]]], axis=1).reshape(len(weights), -1),
        "bias": np.concatenate([bias, faint]).ravel(),
    }
    moments = np.concatenate(
        [network.activation_moments, np.zeros_like(network.activation_moments[:1])]
    )
    return to_network(parameters, network.bands_hz, moments)


def _masks(log_powers: Floats) -> Floats:
    powers = np.exp(log_powers - log_powers.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def adapt_last_layer(preset: Preset, seen: Trace, protected: list[int]) -> Preset:
    """Fit the last layer to `seen`, sparing what it does when the `protected` sources sound."""
    network = preset.find(GruNetwork)
    assert network
    mixture = seen.powers.sum(axis=1, keepdims=True) + np.float32(1e-30)
    ideal = seen.powers / mixture
    misplaced = (mixture * (_masks(seen.log_powers) - ideal) ** 2).sum(axis=(1, 2)) / 2
    right = seen.trunks[misplaced < _RIGHT_ERROR * mixture.sum(axis=(1, 2))]
    moment = network.activation_moments[protected].mean(axis=0, dtype=np.float64)
    moment += _RIGHT_WEIGHT * right.T @ right / len(seen.trunks)
    values, vectors = np.linalg.eigh(moment)
    # In these coordinates, a change's size is how much it moves the output on the training audio.
    whitening = (vectors / np.sqrt(np.maximum(values, 0) + 1e-3 * values.mean() + 1e-6)).astype("f")
    inputs, weight = seen.trunks @ whitening, np.sqrt(mixture)
    weight /= weight.sum(axis=0) + 1e-30  # each band is a problem of its own
    change = np.zeros((inputs.shape[1], ideal[0].size), np.float32)
    velocity = np.zeros_like(change)
    # Cross-entropy curves by a quarter of the inputs' second moment at most.
    curvature = (inputs.T * weight.mean(axis=(1, 2))) @ inputs / 2
    preconditioner = np.linalg.inv(curvature + _CAUTION * np.eye(len(curvature), dtype=np.float32))
    for _ in range(_STEPS):
        error = weight * (_masks(seen.log_powers + (inputs @ change).reshape(ideal.shape)) - ideal)
        gradient = inputs.T @ error.reshape(len(inputs), -1) + _CAUTION * change
        velocity = _MOMENTUM * velocity - _STEP_SIZE * preconditioner @ gradient
        change += velocity

    parameters, weights, _ = _last_layer(network)
    weights[:, :, 0, : ideal.shape[2]] += (whitening @ change).reshape(-1, *ideal.shape[1:])
    moments, learned = network.activation_moments, moments_of(seen)
    # A new source has only these examples; for the others they are a part of what it has met.
    share = np.where(moments.any(axis=(1, 2)), 0.2 * learned.any(axis=(1, 2)), 1)[:, None, None]
    moments = ((1 - share) * moments + share * learned).astype(np.float32)
    return preset.with_estimator(to_network(parameters, network.bands_hz, moments))
