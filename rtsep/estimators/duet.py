"""Online DUET (Yilmaz and Rickard, 2004): blind source separation by balance and delay.

A bin votes for every pair that explains it, so delays that wrap its phase do no harm. Each source
has a histogram of its own, in which a vote counts as far as it beats the other sources; so no two
take the same peak, and each keeps its number.
"""

from dataclasses import dataclass

import numpy as np

from rtsep.dsp.functions import phasor
from rtsep.dsp.stft import OnlineStft
from rtsep.dsp.stokes import TINY, StokesVectors, load_point, normalise
from rtsep.dsp.windows import Framing
from rtsep.estimators.base import Context, Estimator
from rtsep.estimators.estimate import Estimate
from rtsep.runtime.jit import Floats, helper, inlined, kernel
from rtsep.runtime.simd import LANES, Lanes, load, maximum, pad_lanes, padded, splat, store, total
from rtsep.runtime.structs import Indices, Matrix, Struct, Tensor, Vector

# In seconds: fine for microphones 3 cm apart, and wide enough for a metre.
DELAYS = np.sinh(np.linspace(-4, 4, 161)) / np.sinh(4) * 0.003
_BALANCES = 17
_VOTING_HZ = 4000
_LEAST_FIT = 0.8  # the cosine between a bin's Stokes vector and a direction, for it to vote
_SOFTNESS = 0.01


class DuetState(Struct):
    turn: int = 0  # the source whose histogram is next; frames overlap, so one a hop is enough
    radians: Vector  # per bin: its angular frequency, per second
    delays: Vector  # in seconds
    balances: Matrix  # (2, balances): a direction's first coordinate, and its radius in the rest
    votes: Tensor  # (sources, delays, balances)
    peaks: Indices  # per source: a flat index into its votes
    rival: Vector  # per voting bin: the best fit of the other sources
    aligned: Vector


@kernel
def _align(duet: DuetState, stokes: StokesVectors, delay: int, out: Floats) -> None:
    """Fill `out`, (bins,), with each Stokes vector's part in phase, once `delay` is taken out."""
    for at in range(0, len(out), LANES):
        _, re, im = load_point(stokes.points, at)
        cos, sin = phasor(load(duet.radians, at) * duet.delays[delay])
        store(out, at, cos * re + sin * im)


@helper
def _fit(duet: DuetState, stokes: StokesVectors, balance: int, aligned: Floats, at: int) -> Lanes:
    first, radius = duet.balances[0, balance], duet.balances[1, balance]
    return first * load(stokes.points, at) + radius * load(aligned, at)


@inlined
def _vote(duet: DuetState, stokes: StokesVectors, step: float) -> None:
    votes, rival, highest = duet.votes[duet.turn], duet.rival, 0.0
    for delay in range(len(votes)):
        _align(duet, stokes, delay, duet.aligned)
        for balance in range(_BALANCES):
            gained = splat(TINY)
            for at in range(0, len(rival), LANES):
                lead = _fit(duet, stokes, balance, duet.aligned, at) - load(rival, at)
                gained += maximum(lead, 0) * load(stokes.salience, at)
            votes[delay, balance] += step * (total(gained) - votes[delay, balance])
            if votes[delay, balance] > highest:
                highest, duet.peaks[duet.turn] = votes[delay, balance], delay * _BALANCES + balance


@kernel
def refine(duet: DuetState, _: OnlineStft, estimate: Estimate) -> None:
    """Fill the masks by each bin's distance from the peaks, then learn from the frame."""
    stokes, step, masks = estimate.cues.stokes, estimate.cues.step, estimate.masks
    duet.rival[:] = _LEAST_FIT
    for j in range(len(masks)):
        _align(duet, stokes, duet.peaks[j] // _BALANCES, masks[j])
        for at in range(0, masks.shape[1], LANES):
            fit = _fit(duet, stokes, duet.peaks[j] % _BALANCES, masks[j], at)
            store(masks[j], at, 1 / ((1 + _SOFTNESS - fit) * (1 + _SOFTNESS - fit)))
            if j != duet.turn and at < len(duet.rival):
                store(duet.rival, at, maximum(fit, load(duet.rival, at)))
    normalise(masks)
    _vote(duet, stokes, min(step * len(masks), 1))
    duet.turn = (duet.turn + 1) % len(masks)


@dataclass(frozen=True, eq=False)
class Duet(Estimator):
    kind = "duet"
    state_type = DuetState
    refine = staticmethod(refine)
    by_position = True

    def check(self, context: Context) -> None:
        """It stores nothing, and finds any number of sources."""

    def plan(self, context: Context, framing: Framing) -> DuetState:
        sources, voters = len(context.sources), padded(int(_VOTING_HZ / framing.bin_hz))
        angles = np.linspace(0, np.pi, _BALANCES)
        return DuetState(
            radians=pad_lanes(2 * np.pi * framing.bins_hz()),
            delays=DELAYS.astype(np.float32),
            balances=np.array([np.cos(angles), np.sin(angles)], np.float32),
            votes=np.zeros((sources, len(DELAYS), _BALANCES), np.float32),
            peaks=np.full(sources, len(DELAYS) * _BALANCES // 2, np.int32),
            rival=np.zeros(voters, np.float32),
            aligned=np.zeros(voters, np.float32),
        )

    def stages(self, context: Context) -> list[str]:
        return ["DUET"]
