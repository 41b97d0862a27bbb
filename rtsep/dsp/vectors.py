"""Products on lane-padded arrays."""

from typing import Any

from numpy.typing import NDArray

from rtsep.runtime.jit import Floats, helper, kernel
from rtsep.runtime.simd import LANES, Lanes, load, splat, store, total


@kernel
def fill(out: Floats, value: float) -> None:
    for at in range(0, out.size, LANES):
        store(out, at, value)


@kernel
def copy(values: Floats, out: Floats) -> None:
    """Fill `out` from the start of `values`. Slice assignment would allocate."""
    for at in range(0, out.size, LANES):
        store(out, at, load(values, at))


@kernel
def sum_of(values: Floats) -> float:
    lanes = splat(0)
    for at in range(0, values.size, LANES):
        lanes += load(values, at)
    return total(lanes)


@kernel
def apply_window(window: Floats, samples: Floats, offset: float, out: Floats) -> None:
    """out = window * (samples - offset), then zeros."""
    for at in range(0, len(window), LANES):
        store(out, at, load(window, at) * (load(samples, at) - offset))
    fill(out[len(window) :], 0.0)


@kernel
def mean_power(spectra: Floats, out: Floats) -> None:
    """From `spectra`, (channels, 2, bins), to their mean power in `out`, (bins,).

    The power of the channels' sum would cancel in antiphase.
    """
    channels, _, bins = spectra.shape
    for at in range(0, bins, LANES):
        power = splat(0)
        for part in range(2 * channels):
            value = load(spectra, part * bins + at)
            power += value * value
        store(out, at, power * (1 / channels))


@kernel
def combine(weights: Floats, rows: Floats, out: Floats) -> None:
    """out = weights @ rows, for `rows` of (count, width)."""
    count, width = rows.shape
    fill(out, 0.0)
    # Four rows to a pass share one load and store of `out`.
    for k in range(0, count - 3, 4):
        a, b, c, d = weights[k], weights[k + 1], weights[k + 2], weights[k + 3]
        for at in range(0, width, LANES):
            i = k * width + at
            partial = load(out, at) + a * load(rows, i) + b * load(rows, i + width)
            store(out, at, partial + c * load(rows, i + 2 * width) + d * load(rows, i + 3 * width))
    for k in range(count - count % 4, count):
        for at in range(0, width, LANES):
            store(out, at, load(out, at) + weights[k] * load(rows, k * width + at))


@kernel
def project(rows: NDArray[Any], vector: Floats, out: Floats) -> None:
    """out = rows @ vector, for float32 or int8 rows whose count is a multiple of four."""
    count, width = rows.shape
    flat = out.flat
    for k in range(0, count, 4):
        a = b = c = d = splat(0)
        for at in range(0, width, LANES):
            x, i = load(vector, at), k * width + at
            a += x * load(rows, i)
            b += x * load(rows, i + width)
            c += x * load(rows, i + 2 * width)
            d += x * load(rows, i + 3 * width)
        flat[k], flat[k + 1], flat[k + 2], flat[k + 3] = total(a), total(b), total(c), total(d)


@kernel
def add_product(left: Floats, right: Floats, out: Floats) -> None:
    """out += left @ right, where `left` has a multiple of four rows and `right` 32 columns."""
    inner, width = len(right), 2 * LANES
    for row in range(0, len(left), 4):
        p, q, r, s, at = left[row], left[row + 1], left[row + 2], left[row + 3], row * width
        # Eight sums stay in registers, which keeps two multiply-add units busy.
        a, b, c, d = _four(out, at)
        e, f, g, h = _four(out, at + 2 * width)
        for k in range(inner):
            x, y = load(right, k * width), load(right, k * width + LANES)
            a, b, c, d = a + p[k] * x, b + p[k] * y, c + q[k] * x, d + q[k] * y
            e, f, g, h = e + r[k] * x, f + r[k] * y, g + s[k] * x, h + s[k] * y
        _store_four(out, at, a, b, c, d)
        _store_four(out, at + 2 * width, e, f, g, h)


@helper
def _four(values: Floats, at: int) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    second = at + 2 * LANES
    return (
        load(values, at),
        load(values, at + LANES),
        load(values, second),
        load(values, second + LANES),
    )


@helper
def _store_four(out: Floats, at: int, a: Lanes, b: Lanes, c: Lanes, d: Lanes) -> None:
    store(out, at, a)
    store(out, at + LANES, b)
    store(out, at + 2 * LANES, c)
    store(out, at + 3 * LANES, d)
