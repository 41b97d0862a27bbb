"""Train a band-split LSTM on fresh remixes, through the engine's analysis and synthesis."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from typing import NamedTuple

import torch
from torch import Tensor

from rtsep.dsp.windows import Framing
from rtsep.estimators.taught.example import embed, example_bases, example_features, film
from rtsep.estimators.taught.shapes import EMPHASIS, EXAMPLE_STEP_MS, SOURCE_BASES
from rtsep.learning.training.analysis import Analysis, floats
from rtsep.learning.training.compiled import CompiledAnalysis
from rtsep.learning.training.evidence import evidence
from rtsep.learning.training.loss import Loss, cross_entropy, si_sdr_db
from rtsep.learning.training.muon import Muon
from rtsep.learning.training.network import State, Weights, initial_states, log_powers

_FALL = 0.8  # the share of a run over which the learning rate falls to zero


class Lesson(NamedTuple):
    """What the teachable network is shown."""

    examples: Tensor  # (examples, samples)
    own: Tensor  # (streams,): the example of the sound that each stream is to find
    others: Tensor  # (streams, others): the examples of other sounds in it
    taught: Tensor  # the same shape: whether it is shown them


class Remixes(NamedTuple):
    stems: Tensor  # (streams, sources, samples)
    lesson: Lesson | None = None


# From the number of streams, the sample rate and the length in samples, to new mixtures.
Remix = Callable[[int, int, int], Remixes]


@dataclass(frozen=True)
class TrainingConfig:
    framings: tuple[Framing, ...]  # batches take turns at these
    loss: Loss
    learning_rate: float = 5e-3
    streams: int = 96
    chunk_seconds: float = 1.5  # of each stream, per step
    chunks: int = 2  # steps per remix: few, for a second look at a mixture teaches less
    warm_up: int = 60  # steps
    two_way: bool = False


class Separation(NamedTuple):
    hops: slice
    log_masks: Tensor  # (streams, sources, hops, bands)
    estimates: Tensor  # (streams, sources - 1, samples)
    states: list[State]  # after those hops


class Batch:
    """Remixes, analysed as far as that does not depend on the weights."""

    def __init__(self, remixes: Remixes, analysis: Analysis, emphasis: Tensor) -> None:
        self.analysis, self.lesson, self._emphasis = analysis, remixes.lesson, emphasis
        mixture = remixes.stems.sum(1)
        scale = (mixture.square().mean(-1, keepdim=True) + 1e-12).rsqrt()
        self.mixture, self.stems = mixture * scale, remixes.stems * scale[:, None]
        self._spectra, self._power, self._features = analysis.hear(self.mixture)
        self._true_power = analysis.true_power(self.stems)
        if lesson := remixes.lesson:
            step = EXAMPLE_STEP_MS * analysis.framing.sample_rate // 1000
            power = analysis.example_power(lesson.examples, step)
            bases = example_bases(power, emphasis)
            self._bases = torch.cat([bases[lesson.own], bases[lesson.others].flatten(1, 2)], 1)
            present = torch.nn.functional.pad(lesson.taught, (1, 0), value=True)
            self._present = present[..., None].expand(-1, -1, SOURCE_BASES).flatten(1)
            shares = lesson.taught / lesson.taught.sum(1, keepdim=True).clamp(min=1)
            choices = torch.zeros(len(lesson.own), len(bases))
            self._own = choices.scatter(1, lesson.own[:, None], 1.0)
            self._others = choices.scatter_add(1, lesson.others, shares)
            self._example = example_features(torch, power)

    def _film(self, weights: Weights) -> Tensor | float:
        if not self.lesson:
            return 0.0
        embeddings = embed(torch, weights, *self._example).float()
        own, others = (torch.tensordot(x, embeddings, 1) for x in (self._own, self._others))
        return film(torch, weights, own, others)

    def separate(
        self, weights: Weights, hops: slice, states: list[State], two_way: bool, fast: bool = True
    ) -> Separation:
        features, stride = self._features[:, hops], self.analysis.stride
        device = features.device.type
        fast &= device == "cuda" or bool(torch.cpu.get_capabilities().get("avx512_bf16"))
        with torch.autocast(device, torch.bfloat16, enabled=fast, cache_enabled=False):
            features = features.bfloat16() if fast else features
            if self.lesson:
                power = self._power[:, hops][:, ::stride]
                rows = evidence(weights, power, self._emphasis, self._bases, self._present)
                held = rows.to(features.dtype)[:, :, None].expand(-1, -1, stride, -1, -1)
                features = torch.cat([held.flatten(1, 2), features], 2)
            logs, states = log_powers(
                weights, features, states, stride, self._film(weights), two_way
            )
        log_masks = torch.nn.functional.pad(logs, (0, 0, 0, 0, 0, 1)).log_softmax(1)
        estimates = self.analysis.synthesise(self._spectra[:, hops], log_masks[:, :-1].exp())
        return Separation(hops, log_masks, estimates, states)

    def loss(self, loss: Loss, separation: Separation) -> Tensor:
        hops, stride = separation.hops, self.analysis.stride
        powers = self._true_power[:, :, hops.start // stride : hops.stop // stride]
        masks_loss = cross_entropy(separation.log_masks[:, :, ::stride], powers)
        rate = self.analysis.framing.sample_rate
        return loss(*self.scored(separation), rate) + loss.mask * masks_loss

    def scored(self, separation: Separation) -> tuple[Tensor, Tensor, Tensor]:
        """The estimates, the truth and the mixture. Of two stems, the first says it all."""
        estimates, start = separation.estimates, separation.hops.start * self.analysis.framing.hop
        span = slice(start, start + estimates.shape[-1])
        mixture, stems = self.mixture[:, span], self.stems[..., span]
        if stems.shape[1] == 2:
            return estimates, stems[:, :1], mixture
        return torch.cat([estimates, (mixture - estimates.sum(1))[:, None]], 1), stems, mixture


class Trainer:
    """Changes `weights` in place, on PyTorch's default device."""

    def __init__(self, weights: Weights, remix: Remix, config: TrainingConfig) -> None:
        self.weights = {name: x.requires_grad_() for name, x in weights.items()}
        self.steps, self.loss = 0, torch.zeros(())
        self._remix, self._config, self._optimiser = remix, config, Muon(weights)
        self._states, self._rate = initial_states(weights, config.streams), torch.zeros(())
        self._analyses = {x: self._analysis(x) for x in dict.fromkeys(config.framings)}

    def _analysis(self, framing: Framing) -> tuple[Analysis, Tensor]:
        hops = 2 * round(500 * self._config.chunk_seconds / framing.hop_ms) * self._config.chunks
        analysis = (Analysis if self._rate.is_cuda else CompiledAnalysis)(framing, hops)
        heard = analysis.band_power(torch.ones(framing.size // 2 + 1, dtype=torch.complex64)) > 0
        return analysis, floats(EMPHASIS) * heard

    @torch.no_grad()
    def batch(self, remix: Remix, framing: Framing) -> Batch:
        analysis, emphasis = self._analyses[framing]
        remixes = remix(self._config.streams, framing.sample_rate, analysis.hops * framing.hop)
        return Batch(remixes, analysis, emphasis)

    def _round(self, framing: Framing) -> None:
        """A step on each chunk of new remixes."""
        config, batch = self._config, self.batch(self._remix, framing)
        # Half of the streams run on from their last remix, and so learn to follow a change.
        runs_on = torch.rand(config.streams, 1, 1) < 0.5

        def kept(x: Tensor) -> Tensor:
            return (x.view(config.streams, -1, x.shape[-1]).nan_to_num() * runs_on).view_as(x)

        states = [(kept(output), kept(cell)) for output, cell in self._states]
        hops = batch.analysis.hops // config.chunks
        for start in range(0, batch.analysis.hops, hops):
            chunk = slice(start, start + hops)
            separation = batch.separate(self.weights, chunk, states, config.two_way)
            states = states if config.two_way else separation.states
            loss = batch.loss(config.loss, separation)
            gradients = torch.autograd.grad(loss, list(self.weights.values()))
            self._optimiser.step(list(gradients), self._rate)
            self.loss.lerp_(loss.detach().nan_to_num(), 0.01)
        for old, new in zip(self._states, states, strict=True):
            old[0].copy_(new[0])
            old[1].copy_(new[1])

    def _rounds(self) -> list[Callable[[], None]]:
        """On a GPU each is replayed as a graph, for its thousands of kernels are small."""
        rounds: dict[Framing, Callable[[], None]] = {}
        memory = torch.cuda.graph_pool_handle() if self._rate.is_cuda else None
        for framing in self._analyses:
            rounds[framing] = partial(self._round, framing)
            if self._rate.is_cuda:
                torch.cuda.synchronize()
                with torch.cuda.stream(stream := torch.cuda.Stream()):
                    rounds[framing]()  # compiles kernels and plans transforms
                with torch.cuda.graph(graph := torch.cuda.CUDAGraph(), memory, stream):
                    rounds[framing]()
                rounds[framing] = graph.replay
        return [rounds[framing] for framing in self._config.framings]

    def train(self, seconds: float, start: float = 0.0, end: float = 1.0) -> Iterator[float]:
        """Spend `seconds` on the part of a run from `start` to `end`, and yield its progress.

        The learning rate follows the clock, so a run ends on time on any machine.
        """
        rounds, elapsed = cycle(self._rounds()), 0.0
        while elapsed < seconds:
            progress, began = start + (end - start) * elapsed / seconds, time.monotonic()
            share = min(
                1, (self.steps + self._config.chunks) / self._config.warm_up, (1 - progress) / _FALL
            )
            self._rate.fill_(self._config.learning_rate * share)
            next(rounds)()
            self.loss.item()  # waits for the device
            self.steps += self._config.chunks
            elapsed += time.monotonic() - began
            yield progress

    @torch.no_grad()
    def validate(self, batch: Batch) -> tuple[float, float]:
        """The loss, and the mean SI-SDR gained on stems within 12 dB of the rest of the mixture."""
        states = initial_states(self.weights, len(batch.mixture))
        hops = slice(0, batch.analysis.hops)
        separation = batch.separate(self.weights, hops, states, self._config.two_way)
        estimates, stems, mixture = batch.scored(separation)
        before = si_sdr_db(mixture[:, None], stems)
        gains = (si_sdr_db(estimates, stems) - before)[(before.abs() < 12) & stems.any(-1)]
        loss = batch.loss(self._config.loss, separation)
        return float(loss), float(gains.clamp(min=-20).mean())
