"""Incremental NMF: one frame's activations on fixed bases, by multiplicative updates.

Févotte and Idier (2011). Beta 0 (Itakura-Saito) models power; beta 1 (Kullback-Leibler) and
beta 2 (Euclidean) model magnitude. Each frame is scaled to sum to one, so level does not matter.
"""

from rtsep.dsp.functions import exp, log
from rtsep.dsp.stft import OnlineStft
from rtsep.dsp.vectors import combine, project, sum_of
from rtsep.estimators.estimate import Estimate
from rtsep.runtime.jit import Floats, kernel
from rtsep.runtime.simd import LANES, load, maximum, minimum, sqrt, store
from rtsep.runtime.structs import Indices, Matrix, Struct, Vector

FLOOR = 1e-12
# Zeros never recover, so each frame starts with this much weight spread over all bases.
_RESTART = 0.1
# Overshooting each update follows drums as well as twice the updates would. Two is unstable.
RELAXATION = 1.8
_ADAPTIVE_FLOOR = 1e-6  # per band: what lets an adaptive basis grow where it was empty


class NmfState(Struct):
    beta: int
    iterations: int
    sparsity: float
    exponent: float  # from a source's model to its weight in the mask
    adaptation: float  # how far the last source's bases move towards a frame; zero if fixed
    bases: Matrix  # (bases, bands); each sums to one, or is padding
    bounds: Indices  # source j owns bases bounds[j] to bounds[j + 1]
    emphasis: Vector  # per band: the weight that the bases were learned with
    costs: Vector  # per basis: above one, it must fit that much better than others to be used
    activations: Vector
    target: Vector  # per band
    model: Vector
    ratio: Vector
    numerator: Vector  # per basis
    denominator: Vector


@kernel
def observe(nmf: NmfState, power: Floats) -> None:
    """Make `power`, (bands,), the target, and start from the last frame's activations."""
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
def update(nmf: NmfState) -> None:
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
        penalty = load(nmf.costs, at) + nmf.sparsity / (1 + nmf.bounds[-1] * h)
        step = load(numerator, at) / (load(denominator, at) * penalty + 1e-30) + FLOOR
        power = RELAXATION / 2 if beta == 0 else RELAXATION
        store(activations, at, minimum(h * exp(power * log(step)), 1) + FLOOR)


@kernel
def adapt(nmf: NmfState) -> None:
    """Move each of the last source's bases towards its own share of this frame."""
    target, model, ratio = nmf.target, nmf.model, nmf.ratio
    combine(nmf.activations, nmf.bases, model)
    for at in range(0, len(model), LANES):
        store(ratio, at, load(target, at) / (load(model, at) + FLOOR))
    project(nmf.bases, ratio, nmf.numerator)
    for k in range(nmf.bounds[-2], nmf.bounds[-1]):
        basis, step = nmf.bases[k], min(nmf.adaptation * nmf.activations[k], 0.5)
        gain = step / (nmf.numerator[k] + FLOOR)
        for at in range(0, len(basis), LANES):
            moved = load(basis, at) * (1 - step + gain * load(ratio, at))
            store(basis, at, maximum(moved, _ADAPTIVE_FLOOR))
        scale = 1 / sum_of(basis)
        for at in range(0, len(basis), LANES):
            store(basis, at, load(basis, at) * scale)


@kernel
def source_model(nmf: NmfState, source: int, out: Floats) -> None:
    """Fill `out`, (bands,), with the source's part of the model."""
    first, last = nmf.bounds[source], nmf.bounds[source + 1]
    combine(nmf.activations[first:last], nmf.bases[first:last], out)


@kernel
def refine(nmf: NmfState, _: OnlineStft, estimate: Estimate) -> None:
    """Fit the activations to the frame, and add each source's log model to its log power."""
    observe(nmf, estimate.power)
    for _round in range(nmf.iterations):
        update(nmf)
    for source in range(len(nmf.bounds) - 1):
        row, model = estimate.log_powers[source], nmf.model
        source_model(nmf, source, model)
        for at in range(0, len(row), LANES):
            store(row, at, load(row, at) + nmf.exponent * log(load(model, at) + FLOOR))
    if estimate.trusted and nmf.adaptation:
        adapt(nmf)
