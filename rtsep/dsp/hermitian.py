"""A small Hermitian matrix in every bin, with the bins in SIMD lanes.

A matrix is `packed` as the sum of its real and imaginary parts. One is symmetric and the other
antisymmetric, so nothing is lost, and the trace of a product becomes a dot product. Matrices are
(size², bins), row after row, and complex vectors are (size, 2, bins).
"""

import numpy as np
from numpy.typing import NDArray

from rtsep.dsp.functions import multiply
from rtsep.runtime.jit import Floats, helper, kernel
from rtsep.runtime.simd import LANES, Lanes, load, splat, store

Matrices = NDArray[np.complexfloating]


def packed(matrices: Matrices) -> Floats:
    """From (..., size, size) to (..., size²)."""
    return (matrices.real + matrices.imag).astype(np.float32).reshape(*matrices.shape[:-2], -1)


def unpacked(values: Floats) -> Matrices:
    """From (..., size²) to (..., size, size), in double precision."""
    size = round(values.shape[-1] ** 0.5)
    square = values.astype(np.float64).reshape(*values.shape[:-1], size, size)
    return (square + square.mT) / 2 + 0.5j * (square - square.mT)


@kernel
def blend(weights: Floats, matrices: Floats, out: Floats) -> None:
    """Fill `out` with the sum of `matrices`, (count, size², bins), by `weights`, (count, bins)."""
    entries, bins = out.shape
    for entry in range(entries):
        for at in range(0, bins, LANES):
            whole = splat(0)
            for j in range(len(weights)):
                whole += load(weights, j * bins + at) * load(
                    matrices, (j * entries + entry) * bins + at
                )
            store(out, entry * bins + at, whole)


@helper
def _add_outer_at(vector: Floats, weight: Lanes, out: Floats, at: int) -> None:
    i, bins = at, vector.shape[2]
    for row in range(at, vector.size, 2 * bins):
        re, im = load(vector, row), load(vector, row + bins)
        plus, minus = (im + re) * weight, (im - re) * weight
        for k in range(len(vector)):
            column = 2 * k * bins + at
            product = plus * load(vector, column) + minus * load(vector, column + bins)
            store(out, i, load(out, i) + product)
            i += bins


@kernel
def add_outer(vector: Floats, weights: Floats, out: Floats) -> None:
    """out += weights * vector vector', for `weights` of (bins,)."""
    for at in range(0, len(weights), LANES):
        _add_outer_at(vector, load(weights, at), out, at)


@kernel
def add_scaled(matrix: Floats, weights: Floats, out: Floats) -> None:
    """out += weights * matrix, for `weights` of (bins,)."""
    bins = len(weights)
    for start in range(0, out.size, bins):
        for at in range(0, bins, LANES):
            i = start + at
            store(out, i, load(out, i) + load(weights, at) * load(matrix, i))


@kernel
def transform(matrix: Floats, vector: Floats, out: Floats) -> None:
    """out = matrix @ vector, for as many rows as `out` has."""
    size, _, bins = vector.shape
    for row in range(len(out)):
        for at in range(0, bins, LANES):
            re = im = splat(0)
            for column in range(size):
                own = load(matrix, (row * size + column) * bins + at)
                mirrored, k = (
                    load(matrix, (column * size + row) * bins + at),
                    2 * column * bins + at,
                )
                a, b = multiply(
                    own + mirrored, own - mirrored, load(vector, k), load(vector, k + bins)
                )
                re, im = re + a, im + b
            store(out, 2 * row * bins + at, 0.5 * re)
            store(out, (2 * row + 1) * bins + at, 0.5 * im)


@kernel
def trace_product(a: Floats, b: Floats, out: Floats) -> None:
    """Fill `out`, (bins,), with the trace of a @ b."""
    bins = len(out)
    for at in range(0, bins, LANES):
        whole = splat(0)
        for i in range(at, a.size, bins):
            whole += load(a, i) * load(b, i)
        store(out, at, whole)


@kernel
def invert(matrix: Floats, column: Floats) -> None:
    """Invert a positive definite `matrix` in place, by sweeping each pivot.

    `column`, a vector, is scratch. One lane's worth of bins at a time stays in the fastest cache.
    """
    size, _, bins = column.shape
    for at in range(0, bins, LANES):
        for pivot in range(size):
            weight = -1 / load(matrix, pivot * (size + 1) * bins + at)
            for row in range(size):
                down, across = (row * size + pivot) * bins + at, (pivot * size + row) * bins + at
                own, mirrored = load(matrix, down), load(matrix, across)
                store(column, 2 * row * bins + at, 0.5 * (own + mirrored))
                store(column, (2 * row + 1) * bins + at, 0.5 * (own - mirrored))
                store(matrix, down, 0)
                store(matrix, across, 0)
            store(column, 2 * pivot * bins + at, -1)
            _add_outer_at(column, weight, matrix, at)
        for i in range(at, matrix.size, bins):
            store(matrix, i, 0 - load(matrix, i))
