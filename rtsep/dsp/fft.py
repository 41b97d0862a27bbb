"""A real FFT that allocates nothing: radix-4 Stockham, for powers of two from 128 up.

A spectrum of an N-point frame has shape (2, N/2 + LANES): real parts, then imaginary parts,
with zeros after the Nyquist bin. Scaling is numpy's.
"""

import numpy as np

from rtsep.dsp.functions import multiply
from rtsep.runtime.jit import Floats, helper, kernel
from rtsep.runtime.simd import (
    LANES,
    Lanes,
    aligned_zeros,
    evens,
    load,
    odds,
    reverse,
    store,
    zip4_high,
    zip4_low,
    zip_high,
    zip_low,
)

MIN_SIZE = 128
# A plan's rows: two work areas, the twiddles that split a real transform, then three
# twiddles for each of the first two stages, which need one per lane.
_SPLIT, _FIRST_STAGES = 2, 3


def fft_size(samples: int) -> int:
    return max(MIN_SIZE, 1 << (samples - 1).bit_length())


def plan_fft(size: int) -> Floats:
    """Tables and work space for `rfft` and `irfft`. A plan serves one thread."""
    half, quarter = size // 2, size // 8
    plan = aligned_zeros(5, 2, half + LANES)
    turns = [np.arange(half) / size]
    for stride in (1, 4):
        turns.append(np.outer([1, 2, 3], np.arange(quarter) // stride * stride).ravel() / half)
    for row, each in zip(plan[_SPLIT:], turns, strict=True):
        row[:, : len(each)] = np.cos(2 * np.pi * each), -np.sin(2 * np.pi * each)
    return plan


@helper
def _butterfly(x: Floats, at: int, step: int) -> tuple[Lanes, ...]:
    im = at + x.shape[1]
    ar, br, cr, dr = load(x, at), load(x, at + step), load(x, at + 2 * step), load(x, at + 3 * step)
    ai, bi, ci, di = load(x, im), load(x, im + step), load(x, im + 2 * step), load(x, im + 3 * step)
    pr, pi, mr, mi = ar + cr, ai + ci, ar - cr, ai - ci
    qr, qi, nr, ni = br + dr, bi + di, br - dr, bi - di
    return pr + qr, pi + qi, mr + ni, mi - nr, pr - qr, pi - qi, mr - ni, mi + nr


@helper
def _store_zipped(y: Floats, at: int, stride: int, a: Lanes, b: Lanes, c: Lanes, d: Lanes) -> None:
    """Interleave four results in groups of `stride`, which is 1 or 4."""
    if stride == 1:
        p, q, r, s = zip_low(a, c), zip_low(b, d), zip_high(a, c), zip_high(b, d)
        a, b, c, d = zip_low(p, q), zip_high(p, q), zip_low(r, s), zip_high(r, s)
    else:
        p, q, r, s = zip4_low(a, c), zip4_low(b, d), zip4_high(a, c), zip4_high(b, d)
        a, b, c, d = zip4_low(p, q), zip4_high(p, q), zip4_low(r, s), zip4_high(r, s)
    store(y, at, a)
    store(y, at + LANES, b)
    store(y, at + 2 * LANES, c)
    store(y, at + 3 * LANES, d)


@kernel
def _complex_fft(plan: Floats) -> int:
    """Transform the first work area; returns which of the two holds the result."""
    row = plan.shape[2]
    size = row - LANES
    step = size // 4
    for stage in range(2):
        x, y, w, stride = plan[stage], plan[1 - stage], plan[_FIRST_STAGES + stage], 1 + 3 * stage
        for at in range(0, step, LANES):
            ar, ai, br, bi, cr, ci, dr, di = _butterfly(x, at, step)
            br, bi = multiply(br, bi, load(w, at), load(w, row + at))
            cr, ci = multiply(cr, ci, load(w, step + at), load(w, row + step + at))
            dr, di = multiply(dr, di, load(w, 2 * step + at), load(w, row + 2 * step + at))
            _store_zipped(y, 4 * at, stride, ar, br, cr, dr)
            _store_zipped(y, 4 * at + row, stride, ai, bi, ci, di)

    source, stride, w = 0, LANES, plan[_FIRST_STAGES]
    while stride <= step:
        x, y = plan[source], plan[1 - source]
        for at in range(0, step, LANES):
            group = at & -stride
            ar, ai, br, bi, cr, ci, dr, di = _butterfly(x, at, step)
            br, bi = multiply(br, bi, w[0, group], w[1, group])
            cr, ci = multiply(cr, ci, w[0, step + group], w[1, step + group])
            dr, di = multiply(dr, di, w[0, 2 * step + group], w[1, 2 * step + group])
            for to, a, b, c, d in ((0, ar, br, cr, dr), (row, ai, bi, ci, di)):
                to += at + 3 * group
                store(y, to, a)
                store(y, to + stride, b)
                store(y, to + 2 * stride, c)
                store(y, to + 3 * stride, d)
        source, stride = 1 - source, 4 * stride

    if stride < size:  # an odd power of two ends with one radix-2 stage
        x = plan[source]
        for part in (0, row):
            for at in range(part, part + stride, LANES):
                a, b = load(x, at), load(x, at + stride)
                store(x, at, a + b)
                store(x, at + stride, a - b)
    return source


@helper
def _mirror(z: Floats, at: int) -> tuple[Lanes, ...]:
    """Sum and difference of bins from `at` up and the conjugates of their mirror images."""
    row = z.shape[1]
    opposite = row - at - (2 * LANES - 1)
    ar, ai = load(z, at), load(z, row + at)
    br, bi = reverse(load(z, opposite)), reverse(load(z, row + opposite))
    return ar + br, ai - bi, ar - br, ai + bi


@kernel
def rfft(frame: Floats, spectrum: Floats, plan: Floats) -> None:
    """From `frame`, (size,), to `spectrum`, (2, size / 2 + LANES), scaled as numpy's is.

    Its rows are the real and the imaginary parts. `plan` is also the scratch space.
    """
    row = plan.shape[2]
    half = row - LANES
    for at in range(0, half, LANES):
        a, b = load(frame, 2 * at), load(frame, 2 * at + LANES)
        store(plan, at, evens(a, b))
        store(plan, row + at, odds(a, b))
    z, w = plan[_complex_fft(plan)], plan[_SPLIT]
    z[0, half], z[1, half] = z[0, 0], z[1, 0]
    for at in range(0, half, LANES):
        sum_r, sum_i, diff_r, diff_i = _mirror(z, at)
        turned_r, turned_i = multiply(diff_r, diff_i, load(w, at), load(w, row + at))
        store(spectrum, at, (sum_r + turned_i) * 0.5)
        store(spectrum, row + at, (sum_i - turned_r) * 0.5)
    store(spectrum, half, 0)
    store(spectrum, row + half, 0)
    spectrum[0, half] = z[0, 0] - z[1, 0]


@kernel
def irfft(spectrum: Floats, frame: Floats, plan: Floats) -> None:
    """The inverse of `rfft`, with its shapes. DC and Nyquist must have no imaginary part."""
    row = plan.shape[2]
    half = row - LANES
    w, scale = plan[_SPLIT], 0.5 / half
    # Swapping real and imaginary parts on the way in and out inverts the transform.
    for at in range(0, half, LANES):
        sum_r, sum_i, diff_r, diff_i = _mirror(spectrum, at)
        turned_r, turned_i = multiply(diff_r, diff_i, load(w, at), 0 - load(w, row + at))
        store(plan, row + at, (sum_r - turned_i) * scale)
        store(plan, at, (sum_i + turned_r) * scale)
    z = plan[_complex_fft(plan)]
    for at in range(0, half, LANES):
        even, odd = load(z, row + at), load(z, at)
        store(frame, 2 * at, zip_low(even, odd))
        store(frame, 2 * at + LANES, zip_high(even, odd))
