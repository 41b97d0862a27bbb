"""The band-split LSTM's forward pass. `shapes` describes the network.

Activations are (channels, tokens), so the tokens fill the lanes and every shared layer is one
matrix product. One set of weights serves several runs, each with a state of its own.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rtsep.dsp.vectors import add_product, copy, fill, project
from rtsep.estimators.lstm.shapes import (
    FULL_BAND_UNITS,
    HEADS,
    SUMMARY,
    SUMMARY_FLOOR,
    SUMMARY_RMS,
    TOKEN_BANDS,
    TOKENS,
)
from rtsep.runtime.jit import Floats, helper, kernel
from rtsep.runtime.simd import (
    LANES,
    Lanes,
    load,
    maximum,
    minimum,
    padded_zeros,
    splat,
    store,
    total,
)
from rtsep.runtime.structs import Int8Matrix, Matrix, Struct, Tensor, Vector

Weights = Mapping[str, NDArray[Any]]
_WIDE = SUMMARY * TOKENS  # the full-band LSTM's inputs


class Quantised(Struct):
    """Layers that meet one vector only: as int8 they stay in the processor's second cache."""

    rows: Int8Matrix  # (layers * outputs, inputs)
    scale: Vector
    bias: Vector


class Network(Struct):
    """Matrices are (outputs, inputs), and stacked by block."""

    encoder: Matrix
    band_lstm: Tensor
    band_lstm_bias: Matrix
    band_out: Tensor
    squeeze: Tensor
    full_lstm: Quantised
    full_out: Quantised
    expand: Tensor
    mix_own: Tensor
    mix_in: Tensor
    mix: Tensor  # (blocks * HEADS, tokens in, tokens out)
    mix_bias: Matrix
    mix_out: Tensor
    context: Matrix
    context_bias: Matrix
    decoder: Matrix
    output: Matrix
    output_bias: Vector
    films: Tensor  # (runs * blocks, 2 * channels, tokens)
    band_states: Tensor  # (runs * blocks, 3 * channels, tokens): inputs, outputs and cells
    full_states: Matrix  # (runs * blocks, inputs + 2 * units): the same
    contexts: Tensor  # (runs, channels, tokens): what the core last told the decoder
    tokens: Matrix  # (rows * TOKEN_BANDS, tokens): the features
    trunk: Matrix  # (channels, tokens)
    scratch: Matrix  # (4 * channels, tokens)


def _quantised(matrices: Floats, bias: Floats | None = None) -> Quantised:
    rows = matrices.reshape(-1, matrices.shape[-1])
    scale = np.maximum(np.abs(rows).max(axis=1) / 127, 1e-12)
    bias = 0 * scale if bias is None else bias.ravel()
    return Quantised(rows=np.rint(rows / scale[:, None]), scale=scale, bias=bias)


def plan_network(weights: Weights, films: Floats) -> Network:
    """`films`, (runs, *the shape of `film_bias`), is what each run adds to that."""
    w = {name: x.astype(np.float32) for name, x in weights.items()}
    w |= {name: x.mT for name, x in w.items() if not name.endswith(("_bias", "_costs", "mix"))}
    runs, (blocks, channels, _) = len(films), w["band_out"].shape
    prepared: dict[str, Any] = {
        "full_lstm": _quantised(w["full_lstm"], w["full_lstm_bias"]),
        "full_out": _quantised(w["full_out"]),
        "mix": w["mix"].reshape(-1, TOKENS, TOKENS),
        "context_bias": w["context_bias"].T,
    }
    return Network(
        **{**w, **prepared},
        films=(w["film_bias"] + films).mT.reshape(-1, 2 * channels, TOKENS),
        band_states=padded_zeros(runs * blocks, 3 * channels, TOKENS),
        full_states=padded_zeros(runs * blocks, _WIDE + 2 * FULL_BAND_UNITS),
        contexts=padded_zeros(runs, channels, TOKENS),
        tokens=padded_zeros(w["encoder"].shape[1], TOKENS),
        trunk=padded_zeros(channels, TOKENS),
        scratch=padded_zeros(max(4 * channels, len(w["output"])), TOKENS),
    )


@helper
def _tanh(x: Lanes) -> Lanes:
    """Lambert's continued fraction, within 1e-4 and twice as fast as through `exp`."""
    x = minimum(maximum(x, -4.97), 4.97)
    s = x * x
    return x * (135135 + s * (17325 + s * (378 + s))) / (135135 + s * (62370 + s * (3150 + s * 28)))


@helper
def _sigmoid(x: Lanes) -> Lanes:
    return 0.5 + 0.5 * _tanh(0.5 * x)


@kernel
def _lstm_cell(gates: Floats, outputs: Floats, cells: Floats) -> None:
    """All three are taken flat, and `gates` has four values for each cell."""
    size = cells.size
    for at in range(0, size, LANES):
        admitted = _sigmoid(load(gates, at)) * _tanh(load(gates, 2 * size + at))
        # The offset keeps a cell that only decays clear of denormals.
        cell = _sigmoid(load(gates, size + at)) * load(cells, at) + admitted + 1e-15
        store(cells, at, cell)
        store(outputs, at, _sigmoid(load(gates, 3 * size + at)) * _tanh(cell))


@kernel
def _affine(weights: Floats, bias: Floats, x: Floats, out: Floats) -> None:
    for row in range(len(bias)):
        store(out, row * TOKENS, bias[row])
        store(out, row * TOKENS + LANES, bias[row])
    add_product(weights, x, out)


@kernel
def _dense(layers: Quantised, layer: int, x: Floats, out: Floats) -> None:
    first = layer * out.size
    project(layers.rows[first : first + out.size], x, out)
    for at in range(0, out.size, LANES):
        scaled = load(out, at) * load(layers.scale, first + at)
        store(out, at, scaled + load(layers.bias, first + at))


@helper
def _rectify(x: Floats) -> None:
    for at in range(0, x.size, LANES):
        store(x, at, maximum(load(x, at), 0))


@helper
def _normalise(summary: Floats, out: Floats) -> None:
    squares = splat(0)
    for at in range(0, _WIDE, LANES):
        squares += load(summary, at) * load(summary, at)
    scale = SUMMARY_RMS / math.sqrt(total(squares) / _WIDE + SUMMARY_FLOOR)
    for at in range(0, _WIDE, LANES):
        store(out, at, load(summary, at) * scale)


@kernel
def run_block(net: Network, run: int, block: int) -> None:
    """One step of one block, on `trunk`."""
    index, channels = run * len(net.band_lstm) + block, len(net.trunk)
    x, scratch, film, state = net.trunk, net.scratch, net.films[index], net.band_states[index]
    for at in range(0, x.size, LANES):
        modulated = load(x, at) * (1 + load(film, at)) + load(film, x.size + at)
        store(x, at, modulated)
        store(state, at, modulated)
    heard = state[channels : 2 * channels]
    _affine(net.band_lstm[block], net.band_lstm_bias[block], state[: 2 * channels], scratch)
    _lstm_cell(scratch, heard, state[2 * channels :])
    add_product(net.band_out[block], heard, x)

    if block < len(net.squeeze):
        summary, full = scratch[:SUMMARY], net.full_states[index]
        gates, outputs = scratch[: 4 * FULL_BAND_UNITS // TOKENS], full[_WIDE:-FULL_BAND_UNITS]
        fill(summary, 0.0)
        add_product(net.squeeze[block], x, summary)
        _normalise(summary, full)
        _dense(net.full_lstm, block, full, gates)
        _lstm_cell(gates, outputs, full[-FULL_BAND_UNITS:])
        _dense(net.full_out, block, outputs, summary)
        add_product(net.expand[block], summary, x)

    own, offered, width = scratch[:channels], scratch[channels : 2 * channels], channels // HEADS
    _affine(net.mix_own[block], net.mix_bias[block], x, own)
    fill(offered, 0.0)
    add_product(net.mix_in[block], x, offered)
    for head in range(HEADS):
        first, last = head * width, (head + 1) * width
        add_product(offered[first:last], net.mix[block * HEADS + head], own[first:last])
    _rectify(own)
    add_product(net.mix_out[block], own, x)


@kernel
def encode(net: Network, features: Floats) -> None:
    """From `features`, (rows, BANDS), to `tokens`."""
    for row in range(len(features)):
        for band in range(TOKEN_BANDS):
            out, values = net.tokens[row * TOKEN_BANDS + band], features[row, band:]
            for token in range(TOKENS):
                out[token] = values[token * TOKEN_BANDS]


@helper
def start_core(net: Network) -> None:
    fill(net.trunk, 0.0)
    add_product(net.encoder, net.tokens, net.trunk)


@helper
def end_core(net: Network, run: int) -> None:
    copy(net.context_bias, net.contexts[run])
    add_product(net.context, net.trunk, net.contexts[run])


@kernel
def decode(net: Network, run: int, log_powers: Floats) -> None:
    """From `tokens` and the run's context to `log_powers`, (outputs, BANDS)."""
    hidden, rows = net.trunk, len(net.output) // 2
    copy(net.contexts[run], hidden)
    add_product(net.decoder, net.tokens, hidden)
    _rectify(hidden)
    _affine(net.output, net.output_bias, hidden, net.scratch)
    for row in range(rows):
        band = row % TOKEN_BANDS
        offsets, slopes, first = net.scratch[row], net.scratch[rows + row], net.tokens[band]
        out = log_powers[row // TOKEN_BANDS, band:]
        for token in range(TOKENS):
            out[token * TOKEN_BANDS] = offsets[token] + slopes[token] * first[token]


@kernel
def forward(net: Network, run: int, features: Floats, with_core: bool, log_powers: Floats) -> None:
    """One hop of one run, from `features`, (rows, BANDS), to `log_powers`, (outputs, BANDS)."""
    encode(net, features)
    if with_core:
        start_core(net)
        for block in range(len(net.band_lstm)):
            run_block(net, run, block)
        end_core(net, run)
    decode(net, run, log_powers)


@helper
def forget(net: Network) -> None:
    fill(net.band_states, 0.0)
    fill(net.full_states, 0.0)
