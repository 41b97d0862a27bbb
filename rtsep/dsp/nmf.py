"""Incremental NMF: one frame's activations on fixed bases, by multiplicative updates.

Févotte and Idier (2011). Beta 0 (Itakura-Saito) models power; beta 1 (Kullback-Leibler) and
beta 2 (Euclidean) model magnitude. Each frame is scaled to sum to one, so level does not matter.
"""

from rtsep.dsp.jit import Floats, kernel
from rtsep.dsp.layout import Indices, Matrix, Struct, Vector
from rtsep.dsp.simd import LANES, load, sqrt, store
from rtsep.dsp.vectors import combine, project, sum_of

FLOOR = 1e-12
# Zeros never recover, so each frame starts with this much weight spread over all bases.
_RESTART = 0.1


class Nmf(Struct):
    beta: int
    iterations: int
    sparsity: float
    bases: Matrix  # (bases, bands); each sums to one, or is padding
    bounds: Indices  # source j owns bases bounds[j] to bounds[j + 1]
    emphasis: Vector  # per band: the weight that the bases were learned with
    activations: Vector
    target: Vector  # per band
    model: Vector
    ratio: Vector
    numerator: Vector  # per basis
    denominator: Vector


@kernel
def observe(nmf: Nmf, power: Floats) -> None:
    """Make this frame the target, and start from the last frame's activations."""
    target, emphasis, activations = nmf.target, nmf.emphasis, nmf.activations
    for at in range(0, len(target), LANES):
        value = load(power, at) if nmf.beta == 0 else sqrt(load(power, at))
        store(target, at, value * load(emphasis, at))
    scale = 1 / (sum_of(target) + 1e-30)
    for at in range(0, len(target), LANES):
        store(target, at, load(target, at) * scale + FLOOR)
    scale = 1 / (sum_of(activations) + FLOOR)
    for at in range(0, len(activations), LANES):
        store(activations, at, load(activations, at) * scale + _RESTART / nmf.bounds[-1])


@kernel
def update(nmf: Nmf) -> None:
    """One step down the beta divergence plus `sparsity` * mean(log(1 + K * activations))."""
    bases, activations, target, model = nmf.bases, nmf.activations, nmf.target, nmf.model
    ratio, numerator, denominator, beta = nmf.ratio, nmf.numerator, nmf.denominator, nmf.beta
    combine(activations, bases, model)
    for at in range(0, len(model), LANES):
        v, y = load(target, at), load(model, at) + FLOOR
        store(ratio, at, v / (y * y) if beta == 0 else v / y if beta == 1 else v)
        store(model, at, 1 / y if beta == 0 else y)
    project(bases, ratio, numerator)
    if beta != 1:  # for beta 1 it is each basis's sum, which is one
        project(bases, model, denominator)
    for at in range(0, len(activations), LANES):
        h = load(activations, at)
        # The penalty is relative to the denominator, whose scale depends on beta.
        penalty = 1 + nmf.sparsity / (1 + nmf.bounds[-1] * h)
        step = load(numerator, at) / (load(denominator, at) * penalty + 1e-30)
        store(activations, at, h * (sqrt(step) if beta == 0 else step) + FLOOR)


@kernel
def source_model(nmf: Nmf, source: int, out: Floats) -> None:
    first, last = nmf.bounds[source], nmf.bounds[source + 1]
    combine(nmf.activations[first:last], nmf.bases[first:last], out)
