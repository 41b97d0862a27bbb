"""Train a preset's tracker on fresh remixes, through the engine's own analysis and synthesis."""

import dataclasses
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from rtsep.dsp.bands import plan_bands, spread
from rtsep.estimators.gru.estimator import GruNetwork
from rtsep.learning.training.batches import Batch, Remix
from rtsep.learning.training.loss import error_db, perceptual_error
from rtsep.learning.training.network import log_gains
from rtsep.learning.training.weights import Parameters, from_network, to_network
from rtsep.output import replacing
from rtsep.preset.model import Preset
from rtsep.runtime.jit import Floats
from rtsep.runtime.simd import pad_lanes, padded

_CHECKPOINT_SECONDS = 120


@dataclasses.dataclass(frozen=True)
class Course:
    """How to train. The learning rate follows the clock, so it ends on time on any machine."""

    seconds: float
    sample_rates: tuple[int, ...]  # batches at these rates take turns
    streams: int = 32
    hops: int = 150  # per step and stream
    chunks: int = 6  # steps per remix
    learning_rate: float = 2e-3
    weight_decay: float = 0.1
    perceptual_weight: float = (
        0.0  # of the first source's `perceptual_error`, beside the error in dB
    )


def _spreading(preset: Preset, network: GruNetwork) -> Floats:
    """The matrix that does what the engine's `spread` does, from the tracker's bands."""
    bands = plan_bands(network.bands_hz, preset.bands_hz)
    matrix = np.zeros((padded(bands.count), padded(len(preset.bands_hz))), np.float32)
    for unit, row in zip(pad_lanes(np.eye(bands.count)), matrix, strict=False):
        spread(bands, unit, row)
    return matrix


class Trainer:
    """Continues from the network in `preset`. JAX uses a GPU if it was installed with one."""

    def __init__(self, preset: Preset, remix: Remix, course: Course) -> None:
        network = preset.find(GruNetwork)
        assert network
        self._preset, self._network, self._course = preset, network, course
        self._spreading = _spreading(preset, network) if network.with_prior else None
        shape = course.streams, course.hops, course.chunks
        self._batches = [Batch(preset, remix, rate, *shape) for rate in course.sample_rates]
        # Muon's orthogonal steps get further than Adam's in the minutes that a processor has.
        self._optimiser = optax.chain(
            optax.clip_by_global_norm(5.0),
            optax.contrib.muon(1.0, weight_decay=course.weight_decay, consistent_rms=0.2),
        )
        self.parameters = from_network(network)
        self._moments = self._optimiser.init(self.parameters)
        self.steps, self.trained_seconds = 0, 0.0

    @partial(jax.jit, static_argnums=0)
    def forward(self, parameters: Parameters, features: Array, prior: Array, state: Array) -> Any:
        def masks(parameters: Parameters) -> tuple[Array, Array]:
            gains, next_state = log_gains(parameters, features.swapaxes(0, 1), state)
            gains = gains.swapaxes(0, 1)
            log_powers = gains if self._spreading is None else prior + gains @ self._spreading
            return jax.nn.softmax(log_powers, axis=2), next_state

        return jax.vjp(masks, parameters, has_aux=True)

    @partial(jax.jit, static_argnums=(0, 3))
    def _loss_and_gradient(self, estimates: Array, stems: Array, sample_rate: int) -> Any:
        def loss(estimates: Array) -> Array:
            last = stems.sum(axis=1, keepdims=True) - estimates.sum(axis=1, keepdims=True)
            value = error_db(jnp.concatenate([estimates, last], axis=1), stems)
            if weight := self._course.perceptual_weight:
                value += weight * perceptual_error(estimates[:, 0], stems[:, 0], sample_rate)
            return value

        return jax.value_and_grad(loss)(estimates)

    @partial(jax.jit, static_argnums=0)
    def _descend(
        self, parameters: Any, moments: Any, back: Any, gradient: Array, rate: Array
    ) -> Any:
        updates, moments = self._optimiser.update(back(gradient)[0], moments, parameters)
        return jax.tree.map(lambda p, u: p + rate * u, parameters, updates), moments

    def _learning_rate(self) -> float:
        """A short warm-up, a plateau, then a long straight fall to zero."""
        remaining = 1 - self.trained_seconds / self._course.seconds
        return self._course.learning_rate * min(1, (self.steps + 1) / 20, remaining / 0.7)

    def step(self, rng: np.random.Generator) -> float:
        batch = self._batches[self.steps % len(self._batches)]
        batch.advance(rng)
        masks, back, state = self.forward(
            self.parameters, batch.features, batch.log_powers, batch.state
        )
        estimates, batch.state = batch.render(np.array(masks)), np.array(state)
        loss, gradient = self._loss_and_gradient(estimates, batch.stems, batch.framing.sample_rate)
        gradient = batch.mask_gradient(np.asarray(gradient))
        self.parameters, self._moments = self._descend(
            self.parameters, self._moments, back, gradient, np.float32(self._learning_rate())
        )
        self.steps += 1
        return float(loss)

    def preset(self) -> Preset:
        network = to_network(
            self.parameters, self._network.bands_hz, self._network.activation_moments
        )
        return self._preset.with_estimator(network)

    def save(self, path: Path) -> None:
        leaves = jax.tree.leaves((self.parameters, self._moments))
        with replacing(path, force=True) as temporary, temporary.open("wb") as file:
            np.savez(file, self.steps, self.trained_seconds, *leaves)

    def resume(self, path: Path) -> None:
        with np.load(path) as arrays:
            steps, seconds, *leaves = arrays.values()
        structure = jax.tree.structure((self.parameters, self._moments))
        self.parameters, self._moments = jax.tree.unflatten(structure, leaves)
        self.steps, self.trained_seconds = int(steps), float(seconds)

    def train(self, on_step: Callable[[float], None], checkpoint: Path | None = None) -> Preset:
        """Run the rest of the course, from `checkpoint` if it exists. `on_step` gets each loss."""
        if checkpoint and checkpoint.exists():
            self.resume(checkpoint)
        rng = np.random.default_rng(self.steps)
        start, saved = time.monotonic() - self.trained_seconds, self.trained_seconds
        while self.trained_seconds < self._course.seconds:
            on_step(self.step(rng))
            self.trained_seconds = time.monotonic() - start
            due = min(saved + _CHECKPOINT_SECONDS, self._course.seconds)
            if checkpoint and self.trained_seconds >= due:
                self.save(checkpoint)
                saved = self.trained_seconds
        return self.preset()
