"""`Analysis` by the engine's own kernels, which on a processor take a fraction of the time."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from rtsep.dsp.bands import Bands, plan_bands, pool, spread
from rtsep.dsp.fft import rfft
from rtsep.dsp.stft import OnlineStft, analyse, overlap_add, plan_stft
from rtsep.dsp.vectors import apply_window, copy, fill, mean_power
from rtsep.dsp.windows import Framing
from rtsep.estimators.lstm.features import Listener, listen, plan_listener
from rtsep.estimators.lstm.shapes import BANDS, BANDS_HZ, OWN_ROWS
from rtsep.learning.training.analysis import Analysis, Heard
from rtsep.runtime.jit import Floats, kernel
from rtsep.runtime.simd import LANES, load, pad_lanes, store
from rtsep.runtime.structs import Struct, Vector


class Bench(Struct):
    stft: OnlineStft
    listener: Listener
    sums: Bands  # pooling without its scale, which is the adjoint of spreading
    completed_window: Vector
    bin_weights: Vector  # each bin's part in an inverse transform


@kernel
def _hear(bench: Bench, signal: Floats, spectra: Floats, power: Floats, features: Floats) -> None:
    stft, listener = bench.stft, bench.listener
    listener.hops = 0
    for t in range(len(spectra)):
        analyse(stft, signal[t * stft.hop :][np.newaxis])
        copy(stft.spectra, spectra[t])
        listen(listener, stft.power, features[t])
        copy(listener.power, power[t])


@kernel
def _known_power(bench: Bench, signal: Floats, step: int, power: Floats) -> None:
    stft = bench.stft
    for t in range(len(power)):
        apply_window(bench.completed_window, signal[t * step :], 0.0, stft.frame)
        rfft(stft.frame, stft.spectra[0], stft.plan)
        mean_power(stft.spectra, stft.power)
        pool(bench.listener.bands, stft.power, power[t])


@kernel
def _synthesise(bench: Bench, spectra: Floats, masks: Floats, out: Floats) -> None:
    stft = bench.stft
    gains, masked = stft.power, stft.spectra[0]
    for t in range(len(masks)):
        spread(bench.sums, masks[t], gains)
        for part in range(2):
            for at in range(0, len(gains), LANES):
                store(masked[part], at, load(spectra[t, part], at) * load(gains, at))
        overlap_add(stft, masked, out[t * stft.hop :])


@kernel
def _mask_gradients(bench: Bench, spectra: Floats, incoming: Floats, out: Floats) -> None:
    """The adjoint of `_synthesise`."""
    stft, bands = bench.stft, bench.sums
    window, per_bin, back = stft.synthesis_window, stft.power, stft.spectra[0]
    fill(stft.frame, 0.0)
    newest = stft.frame[len(stft.analysis_window) - len(window) :]
    for t in range(len(out)):
        samples = incoming[t * stft.hop :]
        for i in range(len(window)):
            newest[i] = window[i] * samples[i]
        rfft(stft.frame, back, stft.plan)
        for at in range(0, len(per_bin), LANES):
            real = load(spectra[t, 0], at) * load(back[0], at)
            real += load(spectra[t, 1], at) * load(back[1], at)
            store(per_bin, at, real * load(bench.bin_weights, at))
        pool(bands, per_bin, out[t])
        top = per_bin[len(bands.lower) :].sum() / (bands.count - bands.first_top_band)
        for band in range(bands.first_top_band, bands.count):
            out[t, band] += top


class _Synthesis(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, bench: Bench, spectra: Tensor, masks: Tensor) -> Tensor:
        context.bench, context.spectra, context.shape = bench, spectra, masks.shape
        streams, sources, hops, _ = masks.shape
        stft = bench.stft
        out = torch.zeros(streams, sources, (hops - 1) * stft.hop + len(stft.synthesis_window))
        _each_source(_synthesise, bench, spectra, masks.detach(), out)
        return out

    @staticmethod
    def backward(context: Any, *incoming: Tensor) -> tuple[None, None, Tensor]:
        out = torch.empty(context.shape)
        _each_source(_mask_gradients, context.bench, context.spectra, incoming[0], out)
        return None, None, out


def _each_source(run: Any, bench: Bench, spectra: Tensor, given: Tensor, out: Tensor) -> None:
    for frames, *sources in zip(spectra, given.contiguous().numpy(), out.numpy(), strict=True):
        for source in zip(*sources, strict=True):
            run(bench, frames.numpy(), *source)


class CompiledAnalysis(Analysis):
    """Spectra are (streams, hops, 2, bins), as the engine has them."""

    def __init__(self, framing: Framing, hops: int) -> None:
        super().__init__(framing, hops)
        stft, sums = plan_stft(framing, 1), plan_bands(BANDS_HZ, framing.bins_hz())
        stft.dc_step = 0.0  # training audio has no offset
        sums.scale[:] = 1
        self._bench = Bench(
            stft=stft,
            listener=plan_listener(framing),
            sums=sums,
            completed_window=pad_lanes(framing.completed_window()),
            bin_weights=pad_lanes(self._fold.numpy() * (2 / framing.size)),
        )

    def hear(self, audio: Tensor) -> Heard:
        shapes = self._bench.stft.spectra.shape[1:], (BANDS,), (OWN_ROWS, BANDS)
        heard = Heard(*(torch.empty(len(audio), self.hops, *shape) for shape in shapes))
        for stream in zip(self._with_past(audio), *heard, strict=True):
            _hear(self._bench, *(x.numpy() for x in stream))
        return heard

    def example_power(self, audio: Tensor, step: int) -> Tensor:
        frames = (audio.shape[-1] - len(self._completed)) // step + 1
        power = torch.empty(*audio.shape[:-1], frames, BANDS)
        signals = pad(audio, (0, LANES)).flatten(0, -2)  # the window is padded too
        for signal, out in zip(signals, power.flatten(0, -3), strict=True):
            _known_power(self._bench, signal.numpy(), step, out.numpy())
        return power

    def synthesise(self, spectra: Tensor, masks: Tensor) -> Tensor:
        edge = self.framing.latency - self.framing.hop
        audio: Tensor = _Synthesis.apply(self._bench, spectra, masks)
        return audio[..., edge:-edge]
