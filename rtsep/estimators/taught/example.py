"""From an example's spectrogram to its NMF bases and its embedding.

`learn` runs this on numpy's arrays and training on PyTorch's, so `xp` is either module. Any
leading axes are a batch.
"""

from collections.abc import Mapping
from types import ModuleType
from typing import Any

from rtsep.estimators.lstm.shapes import TOKEN_BANDS, TOKENS
from rtsep.estimators.taught.shapes import SOURCE_BASES

Array = Any
_ROUNDS, _SHARPENING = 20, 1.14
_TINY = 1e-12


def _summing_to_one(x: Array) -> Array:
    return x / x.sum(axis=-1, keepdims=True)


def _normalised(power: Array) -> Array:
    return power / (power.mean(axis=(-2, -1), keepdims=True) + 1e-30)


def example_bases(power: Array, emphasis: Array) -> Array:
    """(SOURCE_BASES, bands) by sparse Kullback-Leibler NMF of `power`, (frames, bands).

    There must be at least as many frames as bases.
    """
    frames = _normalised(power) ** 0.5 * emphasis + 1e-7
    frames = frames * frames.sum(axis=-1, keepdims=True) ** -0.4  # so that quiet notes count
    starts = frames[..., :: frames.shape[-2] // SOURCE_BASES, :][..., :SOURCE_BASES, :]
    bases = _summing_to_one(starts + 0.3 * frames.mean(axis=-2, keepdims=True))
    totals = frames.sum(axis=-1, keepdims=True)
    activations = totals * _summing_to_one(frames @ bases.mT)
    for _ in range(_ROUNDS):
        step = (frames / (activations @ bases)) @ bases.mT
        # Sparse activations make each basis a whole sound, which fits other sources badly.
        sparse = (activations / totals * step**1.5) ** _SHARPENING + _TINY
        activations = totals * _summing_to_one(sparse)
        bases = _summing_to_one(bases * (activations.mT @ (frames / (activations @ bases)))) + _TINY
    return bases


def example_features(xp: ModuleType, power: Array) -> tuple[Array, Array]:
    """Every second frame as (frames, EXAMPLE_ROWS, bands), and its weight in a mean of frames."""
    power = _normalised(power)
    level = power.mean(axis=-1, keepdims=True)
    logs = xp.log(power + 1e-8 * level + 1e-7)
    now, last, earlier = logs[..., 4::2, :], logs[..., 3:-1:2, :], logs[..., :-4:2, :]
    rows = xp.stack([0.15 * now + 0.7, 0.4 * (now - last), 0.25 * (now - earlier)], axis=-2)
    return rows, _summing_to_one(level[..., 4::2, 0].clip(max=2) ** 0.5 + 1e-6)


def embed(xp: ModuleType, weights: Mapping[str, Array], rows: Array, shares: Array) -> Array:
    """Per token, the example's mean local pattern and its mean full-band one: (TOKENS, width)."""
    *batch, frames, count, _ = rows.shape
    tokens = rows.reshape(*batch, frames, count, TOKENS, TOKEN_BANDS).swapaxes(-3, -2)
    tokens = tokens.reshape(*batch, frames, TOKENS, -1)

    def pooled(x: Array, name: str) -> Array:
        hidden = (x @ weights[f"{name}_in"] + weights[f"{name}_in_bias"]).clip(min=0)
        hidden = (hidden @ weights[f"{name}_out"]).clip(min=0)
        return shares[..., None, :] @ hidden.reshape(*batch, frames, -1)

    local = pooled(tokens, "token").reshape(*batch, TOKENS, -1)
    whole = pooled(rows.reshape(*batch, frames, -1), "frame")
    return xp.concatenate([local, xp.broadcast_to(whole, (*batch, TOKENS, whole.shape[-1]))], -1)


def film(xp: ModuleType, weights: Mapping[str, Array], own: Array, others: Array) -> Array:
    """What a source's embedding, and the mean of the other taught ones, add to `film_bias`."""
    hidden = xp.concatenate([own, others], -1) @ weights["film_in"] + weights["film_in_bias"]
    return xp.tanh(hidden.clip(min=0) @ weights["film_out"])
