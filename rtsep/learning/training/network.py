"""The tracker's network in JAX: what `rtsep.estimators.gru` computes, in a form that trains."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from rtsep.learning.training.weights import Parameters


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
    states, back = jax.vjp(
        lambda x, nudge: _gru_scan(layer, x, nudge, state), new, jnp.zeros_like(new)
    )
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
