"""Online AuxIVA (Ono, 2011; Taniguchi et al., 2014): blind source separation of two sources.

It works on Stokes vectors. Each output is a null on the other source's direction. Iterative
projection is then a piece of geometry: a source's mean Stokes vector, weighted by its inverse
power, must lie on the chord between the two directions, so the line from its own direction
through that mean leads to the other's.

Left alone, whole ranges of bins can settle with their sources exchanged: the permutation problem.
The masks of an earlier estimator, the guide, are rougher but agree across frequency, and keep the
bins in order (after Sawada et al., 2004).
"""

from dataclasses import dataclass

import numpy as np

from rtsep.dsp.stft import OnlineStft
from rtsep.dsp.stokes import (
    TINY,
    StokesVectors,
    accumulate,
    dot,
    load_point,
    moved,
    normalise,
    scaled,
    store_point,
)
from rtsep.dsp.vectors import copy
from rtsep.dsp.windows import Framing
from rtsep.estimators.base import Context, Estimator
from rtsep.estimators.checks import require
from rtsep.estimators.estimate import Estimate
from rtsep.runtime.jit import Floats, inlined, kernel
from rtsep.runtime.simd import LANES, load, padded, splat, sqrt, store, total
from rtsep.runtime.structs import Struct, Tensor, Vector

_RADIUS = 0.9997  # keeps the means off the sphere: the ridge
_LEAK = 1e-4  # of a null
_ORDER_MEMORY_MS, _ORDER_MARGIN = 4000, 1e-3
_OWN_BIN = 0.1  # the weight of the guide's mask in a bin, against that of its whole frame


class AuxivaState(Struct):
    order_step: float
    usual_share: float = 0.5  # of a frame, that the guide gives the first source
    directions: Tensor  # (2, 3, bins): unit Stokes vectors
    moments: Tensor  # (2, 4, bins)
    hints: Vector  # per bin: above zero where the guide expects the first source
    agreement: Vector  # the running mean of the hint times the first source's lead
    weights: Vector
    powers: Vector  # of the two outputs
    sums: Vector  # scratch


@inlined
def _demix(
    auxiva: AuxivaState, stokes: StokesVectors, power: Floats, source: int, out: Floats
) -> float:
    """Fill `out` with what passes the null on the other source, and return its total power."""
    whole = splat(TINY)
    for at in range(0, len(power), LANES):
        other = load_point(auxiva.directions[1 - source], at)
        passed = 1 + _LEAK - dot(other, load_point(stokes.points, at))
        store(out, at, passed)
        whole += passed * load(power, at)
    return float(total(whole))


@inlined
def _project(auxiva: AuxivaState, source: int) -> None:
    moments = auxiva.moments[source]
    for at in range(0, moments.shape[1], LANES):
        own = load_point(auxiva.directions[source], at)
        chord = moved(own, load_point(moments, at), -_RADIUS / (load(moments[3], at) + TINY))
        other = moved(own, chord, -2 * dot(own, chord) / dot(chord, chord))
        store_point(auxiva.directions[1 - source], at, scaled(other, 1 / sqrt(dot(other, other))))


@inlined
def _take_hints(auxiva: AuxivaState, stokes: StokesVectors, guide: Floats, step: float) -> None:
    share = whole = splat(0)
    for at in range(0, len(guide), LANES):
        magnitude = load(stokes.salience, at) * load(stokes.salience, at)
        share, whole = share + magnitude * load(guide, at), whole + magnitude
    surprise = total(share) / total(whole) - auxiva.usual_share
    auxiva.usual_share += step * surprise
    for at in range(0, len(guide), LANES):
        store(auxiva.hints, at, surprise + _OWN_BIN * (load(guide, at) - 0.5))


@inlined
def _keep_order(auxiva: AuxivaState, masks: Floats) -> None:
    """Exchange the sources of a bin that keeps contradicting the hints."""
    agreement, hints = auxiva.agreement, auxiva.hints
    for i in range(len(agreement)):
        agreement[i] += auxiva.order_step * ((masks[0, i] - 0.5) * hints[i] - agreement[i]) + TINY
        if agreement[i] < -_ORDER_MARGIN:
            agreement[i] = -agreement[i]
            for pair in (auxiva.directions, auxiva.moments):
                for row in range(pair.shape[1]):
                    pair[0, row, i], pair[1, row, i] = pair[1, row, i], pair[0, row, i]


@kernel
def refine(auxiva: AuxivaState, stft: OnlineStft, estimate: Estimate) -> None:
    """Replace the guide's masks by the outputs' shares; then learn from the frame."""
    cues, power, masks = estimate.cues, stft.power, estimate.masks
    stokes, step = cues.stokes, cues.step
    _take_hints(auxiva, stokes, masks[0], step)
    powers = auxiva.powers
    for j in range(2):
        powers[j] = _demix(auxiva, stokes, power, j, masks[j])
    normalise(masks)
    for j in range(2):
        for at in range(0, len(power), LANES):
            store(auxiva.weights, at, load(power, at) * (1 / powers[j]))
        accumulate(stokes, auxiva.weights, step, auxiva.moments[j], auxiva.sums)
        _project(auxiva, j)
    _keep_order(auxiva, masks)
    copy(auxiva.directions, cues.directions)  # two of them make the spatial filter a demixer
    cues.has_directions = True


@dataclass(frozen=True, eq=False)
class Auxiva(Estimator):
    kind = "auxiva"
    state_type = AuxivaState
    refine = staticmethod(refine)
    by_position = True

    def check(self, context: Context) -> None:
        require(len(context.sources) == 2, "auxiva gives two sources")

    def plan(self, context: Context, framing: Framing) -> AuxivaState:
        """It starts with one source in each channel."""
        bins = padded(len(framing.bins_hz()))
        directions = np.zeros((2, 3, bins), np.float32)
        directions[:, 0] = [[1], [-1]]
        return AuxivaState(
            order_step=framing.hop_ms / _ORDER_MEMORY_MS,
            directions=directions,
            moments=np.zeros((2, 4, bins), np.float32),
            hints=np.zeros(bins, np.float32),
            agreement=np.zeros(bins, np.float32),
            weights=np.zeros(bins, np.float32),
            powers=np.zeros(2, np.float32),
            sums=np.zeros(4, np.float32),
        )

    def stages(self, context: Context) -> list[str]:
        return ["AuxIVA"]
