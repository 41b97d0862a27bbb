"""The band-split LSTM in PyTorch: what `rtsep.estimators.lstm` computes, in a form that trains."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import linear, rms_norm

from rtsep.estimators.lstm.shapes import (
    FULL_BAND_UNITS,
    HEADS,
    SUMMARY,
    SUMMARY_FLOOR,
    SUMMARY_RMS,
    TOKEN_BANDS,
    TOKENS,
    Shapes,
)

Weights = dict[str, Tensor]
State = tuple[Tensor, Tensor]  # an LSTM's last output and its cell, each (sequences, units)
_GAINS = {"output": 0.0, "film_out": 0.2, "band_out": 0.7, "expand": 0.5, "mix_out": 0.5}


def initial_weights(shapes: Shapes) -> Weights:
    weights = {}
    for name, shape in shapes.items():
        is_matrix = not name.endswith(("_bias", "_costs"))
        scale = _GAINS.get(name, 1.0) * shape[-2] ** -0.5 if is_matrix else 0.0
        weights[name] = torch.randn(shape) * scale
    for name in ("band_lstm_bias", "full_lstm_bias"):  # memories from one step to about a hundred
        gates = weights[name].unflatten(-1, (4, -1))
        gates[:, 1] = torch.linspace(-0.5, 4.5, gates.shape[-1])
        gates[:, 0] = -0.6 * gates[:, 1]
    distance = torch.arange(TOKENS)[:, None] - torch.arange(TOKENS)
    weights["mix"] *= 0.3  # each head starts by looking at one neighbour
    weights["mix"] += 0.6 * torch.stack([distance == step for step in (-2, -1, 1, 2)])
    weights["film_bias"] += 0.1 * torch.randn(shapes["film_bias"])
    return weights


def to_halves(weights: Weights) -> dict[str, NDArray[np.float16]]:
    """As a preset holds them."""
    return {name: x.detach().cpu().numpy().astype(np.float16) for name, x in weights.items()}


def from_halves(weights: dict[str, NDArray[np.float16]]) -> Weights:
    return {name: torch.tensor(x.astype(np.float32)) for name, x in weights.items()}


def initial_states(weights: Weights, streams: int) -> list[State]:
    """In the order of the LSTMs: per block the shared one, and then the full-band one."""
    blocks, channels, _ = weights["band_out"].shape
    sizes = [(streams * TOKENS, channels), (streams, FULL_BAND_UNITS)] * blocks
    return [(torch.zeros(size), torch.zeros(size)) for size in sizes[:-1]]


def _lstm(x: Tensor, weights: Tensor, bias: Tensor, state: State) -> tuple[Tensor, State]:
    """From `x`, (time, sequences, inputs), to (time, sequences, units) and a detached state."""
    from_input, from_state = weights[: x.shape[-1]], weights[x.shape[-1] :]
    layer = [from_input.T.contiguous(), from_state.T.contiguous(), bias, torch.zeros_like(bias)]
    start = [each[None].to(x.dtype) for each in state]
    training = torch.is_grad_enabled()
    outputs, last, cell = torch.lstm(x, start, layer, True, 1, 0.0, training, False, False)
    return outputs.to(x.dtype), (last[0].detach().float(), cell[0].detach().float())


def _plus_product(x: Tensor, left: Tensor, right: Tensor) -> Tensor:
    return torch.addmm(x.flatten(0, -2), left, right).view_as(x)


def _block(weights: Weights, block: int, x: Tensor, states: list[State]) -> Tensor:
    """`x` is (steps, streams, tokens, channels). The block's entries in `states` are replaced."""
    w = {name: each[block] for name, each in weights.items() if block < len(each)}
    heard, states[2 * block] = _lstm(
        x.flatten(1, 2), w["band_lstm"], w["band_lstm_bias"], states[2 * block]
    )
    x = _plus_product(x, heard.flatten(0, 1), w["band_out"])
    if "full_lstm" in w:
        summary = (x @ w["squeeze"]).mT.flatten(2)
        summary = SUMMARY_RMS * rms_norm(summary, summary.shape[-1:], eps=SUMMARY_FLOOR)
        heard, states[2 * block + 1] = _lstm(
            summary, w["full_lstm"], w["full_lstm_bias"], states[2 * block + 1]
        )
        summary = (heard @ w["full_out"]).unflatten(2, (SUMMARY, TOKENS)).mT.contiguous()
        x = _plus_product(x, summary.flatten(0, 2), w["expand"])
    # With channels first, each head's mixing is one product, and nothing is copied.
    columns = x.flatten(0, 2).T
    own = torch.addmm(w["mix_bias"][:, None], w["mix_own"].T, columns).view(HEADS, -1, TOKENS)
    offered = (w["mix_in"].T @ columns).view_as(own)
    mixed = torch.baddbmm(own, offered, w["mix"]).relu_().view_as(columns)
    return _plus_product(x, mixed.T, w["mix_out"])


def log_powers(
    weights: Weights,
    features: Tensor,
    states: list[State],
    stride: int,
    film: Tensor | float = 0.0,
    two_way: bool = False,
) -> tuple[Tensor, list[State]]:
    """From (streams, hops, rows, bands) to (streams, outputs, hops, bands), and the next states.

    The core runs once in `stride` hops. `film` is added to `film_bias`, per stream. A `two_way`
    network runs every second block backwards in time.
    """
    streams, hops, rows, _ = features.shape
    tokens = features.unflatten(-1, (TOKENS, TOKEN_BANDS)).permute(1, 0, 3, 2, 4)
    tokens = tokens.reshape(hops // stride, stride, streams, TOKENS, rows * TOKEN_BANDS)
    x, states = tokens[:, 0].contiguous() @ weights["encoder"], list(states)
    films = (weights["film_bias"] + film).to(x.dtype).split(x.shape[-1], -1)
    blocks = len(films) // 2
    for block in range(blocks):
        x = _block(
            weights, block, torch.addcmul(films[2 * block + 1], x, 1 + films[2 * block]), states
        )
        x = x.flip(0) if two_way else x
    x = x.flip(0) if two_way and blocks % 2 else x
    context = x @ weights["context"] + weights["context_bias"].to(x.dtype)
    hidden = (tokens @ weights["decoder"] + context[:, None]).relu_()
    offsets, slopes = (
        linear(hidden, matrix.T, bias).view(hops, streams, TOKENS, -1, TOKEN_BANDS)
        for matrix, bias in zip(
            weights["output"].chunk(2, 1), weights["output_bias"].chunk(2), strict=True
        )
    )
    offsets, slopes = (x.permute(1, 3, 0, 2, 4).flatten(-2).float() for x in (offsets, slopes))
    return offsets.addcmul(slopes, features[:, None, :, 0]), states
