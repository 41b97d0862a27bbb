"""The tracker's network in JAX: what `rtsep.dsp.tracker` computes, in a form that trains."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from rtsep.dsp.jit import Floats
from rtsep.dsp.simd import padded
from rtsep.dsp.tracker import OWN_FEATURES
from rtsep.preset.model import Network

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
    return {
        "first": layer(padded(bands) * (OWN_FEATURES + sources * with_prior), units),
        "recurrent": recurrent,
        "last": layer(units, 2 * sources * padded(bands), gain=0),  # at first it changes nothing
    }


def to_network(parameters: Parameters, bands_hz: Floats) -> Network:
    """Round the weights to int8, with one scale per output."""
    arrays: dict[str, Any] = {}
    for name, layers in parameters.items():
        layers = layers if name == "recurrent" else [layers]
        weights = np.concatenate([np.asarray(layer["weights"]).T for layer in layers])
        scale = np.maximum(np.abs(weights).max(axis=1) / 127, np.float32(1e-12))
        arrays[name] = np.ascontiguousarray(np.rint(weights / scale[:, None]), np.int8)
        arrays[f"{name}_affine"] = np.stack([scale, np.concatenate([x["bias"] for x in layers])])
    return Network(bands_hz=bands_hz, **arrays)


def from_network(network: Network) -> Parameters:
    def layers(name: str, count: int) -> list[dict[str, Floats]]:
        scale, bias = getattr(network, f"{name}_affine")
        weights = getattr(network, name) * scale[:, None]
        pairs = zip(np.split(weights, count), np.split(bias, count), strict=True)
        return [{"weights": w.T, "bias": b} for w, b in pairs]

    recurrent = layers("recurrent", len(network.recurrent) // (3 * len(network.first)))
    return {"first": layers("first", 1)[0], "recurrent": recurrent, "last": layers("last", 1)[0]}


def _dense(layer: dict[str, Array], x: Array) -> Array:
    return x @ layer["weights"] + layer["bias"]


def _gru_scan(layer: dict[str, Array], new: Array, nudge: Array, state: Array) -> Array:
    def step(state: Array, inputs: tuple[Array, Array]) -> tuple[Array, Array]:
        new_reset, new_keep, new_value = jnp.split(inputs[0], 3, axis=-1)
        old_reset, old_keep, old_value = jnp.split(_dense(layer, state) + inputs[1], 3, axis=-1)
        proposal = jnp.tanh(new_value + jax.nn.sigmoid(new_reset + old_reset) * old_value)
        state = proposal + jax.nn.sigmoid(new_keep + old_keep) * (state - proposal)
        return state, state

    return jax.lax.scan(step, state, (new, nudge))[1]


@jax.custom_vjp
def _gru(layer: dict[str, Array], new: Array, state: Array) -> Array:
    return _gru_scan(layer, new, jnp.zeros_like(new), state)


def _gru_forward(layer: dict[str, Array], new: Array, state: Array) -> tuple[Array, Any]:
    states, back = jax.vjp(lambda *x: _gru_scan(layer, *x, state), new, jnp.zeros_like(new))
    return states, (back, jnp.concatenate([state[None], states[:-1]]))


def _gru_backward(saved: Any, gradient: Array) -> tuple[Any, ...]:
    """One large product for the weights' gradient, where autodiff would add one up per hop."""
    back, previous = saved
    new, old = back(gradient)
    layer = {"weights": jnp.einsum("tbi,tbo->io", previous, old), "bias": old.sum(axis=(0, 1))}
    return layer, new, None


_gru.defvjp(_gru_forward, _gru_backward)


def log_gains(parameters: Parameters, features: Array, state: Array) -> tuple[Array, Array]:
    """From features (hops, batch, rows, bands) to (hops, batch, sources, bands) and the next state.

    The state is (layers, batch, units).
    """
    hops, batch, _, bands = features.shape
    trunk = jax.nn.relu(_dense(parameters["first"], features.reshape(hops, batch, -1)))
    recurrent, next_state = parameters["recurrent"], []
    for from_input, from_state, start in zip(recurrent[::2], recurrent[1::2], state, strict=True):
        states = _gru(from_state, _dense(from_input, trunk), start)
        trunk += states
        next_state.append(states[-1])
    output = _dense(parameters["last"], trunk).reshape(hops, batch, -1, 2, bands)
    return output[..., 0, :] + output[..., 1, :] * features[:, :, :1], jnp.stack(next_state)
