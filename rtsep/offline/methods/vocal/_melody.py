"""The pitches that a singer may have, and the likeliest path through them."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from rtsep.runtime.jit import Floats

_LOWEST_HZ, _HIGHEST_HZ = 90, 900


def pitches_hz(steps_per_semitone: int) -> NDArray[np.float64]:
    return 2 ** np.arange(np.log2(_LOWEST_HZ), np.log2(_HIGHEST_HZ), 1 / 12 / steps_per_semitone)


def track(scores: Floats, step_cost: float) -> NDArray[np.intp]:
    """The Viterbi path through `scores`, (frames, pitches), paying for each step that it moves."""
    totals, slope = scores.astype(np.float64), step_cost * np.arange(scores.shape[1])
    for before, now in pairwise(totals):
        # With a linear cost, the best way in from below or above is a running maximum.
        rising = np.maximum.accumulate(before + slope) - slope
        falling = np.maximum.accumulate((before - slope)[::-1])[::-1] + slope
        now += np.maximum(rising, falling)
    path = [totals[-1].argmax()]
    for before in totals[-2::-1]:
        path.append((before - np.abs(slope - slope[path[-1]])).argmax())
    return np.array(path[::-1])
