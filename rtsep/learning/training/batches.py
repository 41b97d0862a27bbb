"""Streams of fresh remixes, cut into the chunks that one training step sees."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.random import Generator

from rtsep.engine.cascade import state_of
from rtsep.engine.pipeline import plan_engine, plan_framing
from rtsep.learning.frames import network_inputs, render, render_gradient
from rtsep.learning.training.augment import rms
from rtsep.preset.model import Preset
from rtsep.runtime.jit import Floats
from rtsep.runtime.simd import aligned_zeros

# (rng, sample rate, samples) -> the stems of a new mixture, (sources, samples)
Remix = Callable[[Generator, int, int], Floats]

# The other streams run on into their next remix, so that the tracker learns to follow a change.
_RESTART_CHANCE = 0.5


def _in_parallel(work: Callable[..., None], *arguments: Iterable[Any]) -> None:
    """The kernels and the resampler release the GIL, so threads use every core."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(work, *arguments))


class Batch:
    """Streams at one rate. The network's `state` carries over from each chunk to the next.

    After `advance`, `features` and `log_powers` are (streams, hops, rows, bands), and `stems`
    (streams, sources, samples) holds the truth, scaled so that each whole mixture has unit RMS.
    """

    def __init__(
        self, preset: Preset, remix: Remix, sample_rate: int, streams: int, hops: int, chunks: int
    ) -> None:
        self._remix, self._hops, self._chunks = remix, hops, chunks
        self.framing = framing = plan_framing(preset.settings, sample_rate)
        self._engines = [plan_engine(preset, sample_rate, 1) for _ in range(streams)]
        self._fresh = self._engines[0].buffer.copy()
        self._remixes = [np.zeros((0, 0), np.float32)] * streams  # what is left of each
        engine, sources = self._engines[0], len(preset.sources)
        tracker = state_of(engine.cascade, -1)
        self._spectra = aligned_zeros(streams, hops, *engine.stft.spectra.shape[1:])
        self.features = aligned_zeros(streams, hops, *tracker.features.shape)
        self.log_powers = aligned_zeros(streams, hops, *engine.estimate.log_powers.shape)
        self.state = np.zeros((len(tracker.state), streams, len(tracker.trunk)), np.float32)
        # Only here do all the frames overlap that the live engine would add.
        self._whole = slice(framing.latency - framing.hop, hops * framing.hop)
        self.stems = np.zeros((streams, sources, self._whole.stop - self._whole.start), np.float32)

    def advance(self, rng: Generator) -> None:
        streams = len(self._engines)
        _in_parallel(self._advance_stream, range(streams), rng.spawn(streams))

    def _advance_stream(self, i: int, rng: Generator) -> None:
        framing, chunk, engine = self.framing, self._hops * self.framing.hop, self._engines[i]
        if self._remixes[i].shape[1] < framing.past + chunk:
            # The first remixes differ in length, so that the streams do not all change at once.
            chunks = self._chunks if self._remixes[i].size else 1 + i % self._chunks
            stems = self._remix(rng, framing.sample_rate, framing.past + chunks * chunk)
            self._remixes[i] = stems / np.float32(rms(stems.sum(axis=0)) + 1e-9)
            if rng.random() < _RESTART_CHANCE:
                engine.buffer[:], self.state[:, i] = self._fresh, 0
        stems, self._remixes[i] = self._remixes[i], self._remixes[i][:, chunk:]
        mixture = stems[:, : framing.past + chunk].sum(axis=0)
        network_inputs(
            engine,
            state_of(engine.cascade, -1),
            mixture,
            self._spectra[i],
            self.features[i],
            self.log_powers[i],
        )
        self.stems[i] = stems[:, framing.past - framing.latency :][:, self._whole]

    def _blank_stems(self) -> Floats:
        streams, sources, _ = self.stems.shape
        return np.zeros((streams, sources - 1, self._whole.stop + self.framing.latency), np.float32)

    def render(self, masks: Floats) -> Floats:
        """All stems but the last under `masks`, which is shaped like `log_powers`."""
        stems = self._blank_stems()
        _in_parallel(render, self._engines, self._spectra, masks, stems)
        return stems[..., self._whole]

    def mask_gradient(self, stem_gradient: Floats) -> Floats:
        stems, masks = self._blank_stems(), np.zeros_like(self.log_powers)
        stems[..., self._whole] = stem_gradient
        _in_parallel(render_gradient, self._engines, self._spectra, masks, stems)
        return masks
