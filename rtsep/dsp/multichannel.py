"""One frame of the full-rank model of Duong, Vincent and Gribonval (2010), for any channels.

In each bin, source j is Gaussian with the covariance v_j R_j: its power times its spatial
covariance. The mixture x has their sum, C, and the Wiener estimate is v_j R_j inverse(C) x.
"""

from rtsep.dsp.hermitian import add_outer, blend, invert, trace_product, transform
from rtsep.dsp.vectors import fill
from rtsep.runtime.jit import Floats, inlined
from rtsep.runtime.simd import aligned_zeros
from rtsep.runtime.structs import Matrix, Struct, Tensor, Vector


class MultichannelWiener(Struct):
    """Matrices and vectors are laid out as in `hermitian`."""

    covariances: Tensor  # (sources, size², bins): each R
    precision: Matrix  # inverse(C)
    whitened: Tensor  # inverse(C) x
    outer: Matrix  # of `whitened` with itself
    column: Tensor  # scratch, as is `scale`
    scale: Vector


def plan_multichannel(sources: int, size: int, bins: int) -> MultichannelWiener:
    return MultichannelWiener(
        covariances=aligned_zeros(sources, size * size, bins),
        precision=aligned_zeros(size * size, bins),
        whitened=aligned_zeros(size, 2, bins),
        outer=aligned_zeros(size * size, bins),
        column=aligned_zeros(size, 2, bins),
        scale=aligned_zeros(bins),
    )


@inlined
def solve(wiener: MultichannelWiener, powers: Floats, mixture: Floats) -> None:
    """Fill `precision` and `whitened` from `powers`, (sources, bins), and `mixture`, a vector."""
    blend(powers, wiener.covariances, wiener.precision)
    invert(wiener.precision, wiener.column)
    transform(wiener.precision, mixture, wiener.whitened)


@inlined
def weigh(wiener: MultichannelWiener, heard: Floats, expected: Floats) -> None:
    """After `solve`, fill `outer`, and `heard` and `expected`, both (sources, bins).

    The first less the second is the gradient of the log likelihood by each source's power.
    """
    fill(wiener.outer, 0.0)
    fill(wiener.scale, 1.0)
    add_outer(wiener.whitened, wiener.scale, wiener.outer)
    for j in range(len(heard)):
        trace_product(wiener.outer, wiener.covariances[j], heard[j])
        trace_product(wiener.precision, wiener.covariances[j], expected[j])
