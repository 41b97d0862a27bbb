"""A tracker's weights as floats that can be trained, and as the integers that a preset holds."""

from typing import Any

import numpy as np

from rtsep.estimators.gru.estimator import GruNetwork, layer_shapes
from rtsep.estimators.gru.network import OWN_FEATURES
from rtsep.runtime.jit import Floats
from rtsep.runtime.simd import padded

# {"first": layer, "recurrent": [layer, ...], "last": layer}. A layer is {"weights", "bias"} with
# weights (inputs, outputs); "recurrent" alternates the input's gates and the state's.
Parameters = dict[str, Any]


def initial_parameters(
    rng: np.random.Generator, *, bands: int, sources: int, units: int, layers: int, with_prior: bool
) -> Parameters:
    def layer(inputs: int, outputs: int, gain: float = 1.0) -> dict[str, Floats]:
        weights = rng.standard_normal((inputs, outputs), np.float32) * (gain * inputs**-0.5)
        return {"weights": weights, "bias": np.zeros(outputs, np.float32)}

    recurrent = [layer(units, 3 * units, gain=0.7) for _ in range(2 * layers)]
    for gates in recurrent[::2]:  # memories from one hop to about fifty
        gates["bias"][units : 2 * units] = np.linspace(-1, 4, units)
    shapes = layer_shapes(
        bands=bands, sources=sources, units=units, layers=layers, with_prior=with_prior
    )
    return {
        "first": layer(*shapes["first"][::-1]),
        "recurrent": recurrent,
        "last": layer(*shapes["last"][::-1], gain=0),  # at first it changes nothing
    }


def to_network(
    parameters: Parameters, bands_hz: Floats, experience: Floats | None = None
) -> GruNetwork:
    """Round the weights to int8, with one scale per output."""
    arrays: dict[str, Any] = {}
    for name, layers in parameters.items():
        layers = layers if name == "recurrent" else [layers]
        weights = np.concatenate([np.asarray(layer["weights"]).T for layer in layers])
        scale = np.maximum(np.abs(weights).max(axis=1) / 127, np.float32(1e-12))
        arrays[name] = np.ascontiguousarray(np.rint(weights / scale[:, None]), np.int8)
        arrays[f"{name}_affine"] = np.stack([scale, np.concatenate([x["bias"] for x in layers])])
    if experience is None:
        sources, units = len(arrays["last"]) // (2 * padded(len(bands_hz))), len(arrays["first"])
        experience = np.zeros((sources, units, units), np.float32)
    with_prior = arrays["first"].shape[1] > OWN_FEATURES * padded(len(bands_hz))
    return GruNetwork(bands_hz, with_prior, activation_moments=experience, **arrays)


def from_network(network: GruNetwork) -> Parameters:
    def layers(name: str, count: int) -> list[dict[str, Floats]]:
        scale, bias = getattr(network, f"{name}_affine")
        weights = getattr(network, name) * scale[:, None]
        pairs = zip(np.split(weights, count), np.split(bias, count), strict=True)
        return [{"weights": w.T, "bias": b} for w, b in pairs]

    recurrent = layers("recurrent", len(network.recurrent) // (3 * len(network.first)))
    return {"first": layers("first", 1)[0], "recurrent": recurrent, "last": layers("last", 1)[0]}
