"""What two channels tell of a frame, for blind source separation and for the spatial filter."""

import math

import numpy as np

from rtsep.dsp.stft import OnlineStft
from rtsep.dsp.stokes import TINY, StokesVectors, measure_stokes, plan_stokes
from rtsep.dsp.vectors import sum_of
from rtsep.runtime.jit import Floats, helper, inlined
from rtsep.runtime.structs import Struct, Tensor

# A method's memory starts short, so that its first guesses soon fade. It grows with what has been
# heard until it outlasts a talker's turn, or else the one who talks would take both directions.
_SHORTEST_MEMORY_MS, _LONGEST_MEMORY_MS, _GROWTH_MS = 100, 15_000, 20_000
_LEVEL_RISE_MS, _LEVEL_FALL_MS = 100, 20_000
# Log powers, against the level: where a new sound and a pause begin, and the deepest pause.
_NEW_SOUND, _PAUSE, _DEEPEST = math.log(10), math.log(1e-2), math.log(1e-5)


class SpatialCues(Struct):
    """It has no bins unless there are two channels and something that uses them."""

    hop_ms: float
    level: float = math.log(TINY)  # the log power of recent peaks
    heard_ms: float = 0.0
    step: float = 0.0  # from 0 to 1: this frame's weight in an estimator's running means
    has_directions: int = 0  # set by an estimator that fills `directions`
    stokes: StokesVectors
    directions: Tensor  # (sources, 3, bins): unit Stokes vectors, for the spatial filter


def plan_cues(hop_ms: float, sources: int, bins: int) -> SpatialCues:
    directions = np.zeros((sources, 3, bins), np.float32)
    return SpatialCues(hop_ms=hop_ms, stokes=plan_stokes(bins), directions=directions)


@helper
def _learning_step(cues: SpatialCues, power: Floats) -> float:
    """Small in a pause, and large again when a sound dwarfs all that came before it."""
    now = math.log(sum_of(power) + TINY)
    above, hop_ms = max(now - cues.level, _DEEPEST), cues.hop_ms
    change = above * hop_ms / (_LEVEL_RISE_MS if above > 0 else _LEVEL_FALL_MS)
    cues.level = now - above + change if cues.heard_ms else now
    kept = math.exp(-max(above - _NEW_SOUND, 0) * hop_ms / _LEVEL_RISE_MS)
    counted_ms = hop_ms * math.exp(min(above - _PAUSE, 0))
    heard_ms = cues.heard_ms = min(kept * cues.heard_ms + counted_ms, _GROWTH_MS)
    memory_ms = _SHORTEST_MEMORY_MS + heard_ms * (0.25 + heard_ms / _GROWTH_MS)
    return counted_ms / min(memory_ms, _LONGEST_MEMORY_MS)


@inlined
def measure_cues(cues: SpatialCues, stft: OnlineStft, trusted: int) -> None:
    """Set `stokes` and `step` from the analysed frame."""
    measure_stokes(cues.stokes, stft.spectra, stft.power)
    cues.step = _learning_step(cues, stft.power) if trusted else 0.0
