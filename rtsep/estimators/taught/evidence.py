"""What an NMF on the examples' bases makes of one frame, as features for the network.

Kullback-Leibler multiplicative updates from even activations, on each example's bases and on
trained bases for whatever else may sound.
"""

import numpy as np

from rtsep.dsp.functions import log
from rtsep.dsp.vectors import combine, fill, project, sum_of
from rtsep.estimators.lstm.features import limited
from rtsep.estimators.lstm.network import Weights
from rtsep.estimators.lstm.shapes import BANDS
from rtsep.estimators.taught.shapes import (
    EMPHASIS,
    FIT_FLOOR,
    FIT_SCALE,
    MAGNITUDE_FLOOR,
    ODDS_SCALE,
    SOURCE_BASES,
    UPDATES,
)
from rtsep.runtime.jit import Floats, kernel
from rtsep.runtime.simd import LANES, load, maximum, padded_zeros, splat, sqrt, store
from rtsep.runtime.structs import Matrix, Struct, Vector


class Evidence(Struct):
    emphasis: Vector  # (BANDS,), zero above the Nyquist frequency
    bases: Matrix  # (bases, BANDS), each summing to one: the examples' in turn, then the rest's
    costs: Vector  # (bases,): above one, it must fit that much better than others to be used
    activations: Vector
    steps: Vector
    target: Vector  # (BANDS,), summing to one
    fits: Matrix  # (examples + 1, BANDS): each one's model over the target, and then the rest's


def plan_evidence(weights: Weights, bases: Floats, heard: Floats) -> Evidence:
    """`bases` is (examples, SOURCE_BASES, BANDS), and `heard` is positive in bands with bins."""
    rest, costs = (
        np.exp(weights[f"rest_log_{x}"].astype(float).clip(-25, 25)) for x in ("bases", "costs")
    )
    every = np.concatenate([*bases, rest]) * (heard > 0) + 1e-12
    return Evidence(
        emphasis=np.where(heard > 0, EMPHASIS, 0),
        bases=every / every.sum(axis=1, keepdims=True) + 1e-14,
        costs=np.r_[np.ones(len(every) - len(rest)), costs],
        activations=padded_zeros(len(every)),
        steps=padded_zeros(len(every)),
        target=padded_zeros(BANDS),
        fits=padded_zeros(len(bases) + 1, BANDS),
    )


@kernel
def factorise(nmf: Evidence, power: Floats) -> None:
    """Fit the activations to `power`, (BANDS,), and fill `fits`."""
    target, activations, steps, ratio = nmf.target, nmf.activations, nmf.steps, nmf.fits[0]
    for at in range(0, BANDS, LANES):
        store(target, at, sqrt(load(power, at)) * load(nmf.emphasis, at))
    scale = 1 / (sum_of(target) + 1e-20)
    for at in range(0, BANDS, LANES):
        store(target, at, load(target, at) * scale + MAGNITUDE_FLOOR)
    fill(activations, 1 / len(activations))
    for _ in range(UPDATES):
        combine(activations, nmf.bases, ratio)
        for at in range(0, BANDS, LANES):
            store(ratio, at, load(target, at) / (load(ratio, at) + MAGNITUDE_FLOOR))
        project(nmf.bases, ratio, steps)
        for at in range(0, len(steps), LANES):
            step = load(steps, at) / load(nmf.costs, at)
            # Overshooting settles sooner, and the floor keeps products clear of denormals.
            store(activations, at, maximum(load(activations, at) * step * sqrt(step), 1e-12))
    for part in range(len(nmf.fits)):
        first, fit = part * SOURCE_BASES, nmf.fits[part]
        last = first + SOURCE_BASES if part < len(nmf.fits) - 1 else len(activations)
        combine(activations[first:last], nmf.bases[first:last], fit)
        for at in range(0, BANDS, LANES):
            store(fit, at, load(fit, at) / load(target, at))


@kernel
def describe_fit(nmf: Evidence, example: int, rows: Floats) -> None:
    """Fill the first EVIDENCE_ROWS of `rows`, (rows, BANDS), for one example."""
    fits = nmf.fits
    for at in range(0, BANDS, LANES):
        own, others, rest = (
            load(fits[example], at) + FIT_FLOOR,
            splat(FIT_FLOOR),
            load(fits[-1], at),
        )
        for other in range(len(fits) - 1):
            if other != example:
                others += load(fits[other], at)
        store(rows[0], at, limited(ODDS_SCALE * log(own / (others + rest))))
        store(rows[1], at, limited(FIT_SCALE * log(own)))
        store(rows[2], at, limited(FIT_SCALE * log(others)))
        store(rows[3], at, limited(FIT_SCALE * log(rest + FIT_FLOOR)))
