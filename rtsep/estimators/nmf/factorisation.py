"""Batch NMF by multiplicative updates (Févotte and Idier, 2011), in float32 on BLAS."""

import numpy as np

from rtsep.estimators.nmf.incremental import FLOOR, RELAXATION
from rtsep.runtime.jit import Floats


def initial_bases(frames: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Frames themselves, loud ones likelier, blended with their mean so that no band is zero."""
    weights = frames.sum(axis=1, dtype=np.float64) + FLOOR
    chosen = rng.choice(len(frames), count, replace=count > len(frames), p=weights / weights.sum())
    bases = frames[chosen] + 0.3 * frames.mean(axis=0) + FLOOR
    return bases / bases.sum(axis=1, keepdims=True)


def even_activations(frames: Floats, count: int) -> Floats:
    return np.repeat(frames.sum(axis=1, keepdims=True) / count, count, axis=1)


def improve(factor: Floats, other: Floats, frames: Floats, model: Floats, beta: int) -> None:
    """One update of `factor` in frames ≈ factor @ other. `model` is scratch like `frames`."""
    if beta == 2:
        ratio = frames @ other.T / (factor @ (other @ other.T))
    elif beta == 1:
        np.divide(frames, np.matmul(factor, other, out=model), out=model)
        ratio = model @ other.T / other.sum(axis=1)
    else:
        np.reciprocal(np.matmul(factor, other, out=model), out=model)
        ratio = np.sqrt((frames * model * model) @ other.T / (model @ other.T))
    # Overshooting halves the rounds needed; the bound keeps the first ones from swinging.
    factor *= ratio * np.clip(ratio, 0.5, 2) ** np.float32(RELAXATION - 1)
    factor += FLOOR


def sharpened(activations: Floats, power: float, weights: Floats | float = 1) -> Floats:
    """Sparser, with each frame's sum kept. Bases of lower `weights` lose to the others."""
    totals = activations.sum(axis=1, keepdims=True)
    raised = (activations / totals) ** np.float32(power) * weights
    return raised * (totals / raised.sum(axis=1, keepdims=True)) + FLOOR


def factorise(
    frames: Floats, bases: Floats, *, beta: int, iterations: int, sharpening: float = 1.0
) -> tuple[Floats, Floats]:
    """Approximate `frames`, (frames, bands), by activations @ bases, starting from `bases`.

    Each basis sums to one. `sharpening` above one raises the activations to that power in every
    round, which makes them sparse, and the bases whole sounds that fit other sources badly.
    """
    frames = frames + np.float32(FLOOR)
    bases = bases.copy()
    activations, model = even_activations(frames, len(bases)), np.empty_like(frames)
    for _ in range(iterations):
        improve(activations, bases, frames, model, beta)
        if sharpening != 1:
            activations = sharpened(activations, sharpening)
        improve(bases.T, activations.T, frames.T, model.T, beta)
        sums = bases.sum(axis=1)
        bases /= sums[:, None]
        activations *= sums
    return activations, bases
