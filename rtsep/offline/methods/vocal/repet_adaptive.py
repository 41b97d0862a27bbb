"""Adaptive REPET (Liutkus et al., 2012): the period and the pattern may change as the song goes on.

A research baseline: see US patent 9,093,056.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from rtsep.offline.method import VOICE_STEMS, Method, Mixture
from rtsep.offline.methods._conditioning import without_silent_ends
from rtsep.offline.methods.vocal._repetition import (
    MIN_SECONDS,
    median_of_repeats,
    periods,
    without_background,
)
from rtsep.offline.methods.vocal._song import Song
from rtsep.runtime.jit import Floats

_WINDOW_MS = 46
_CONTEXT_SECONDS, _STEP_SECONDS = 10, 2  # in which, and how often, the period is estimated
_REPEATS = 5


@without_silent_ends
def separate(mixture: Mixture) -> Floats:
    song = Song(mixture, _WINDOW_MS)
    return without_background(song, median_of_repeats(song.magnitudes, _nearest_repeats(song)))


def _nearest_repeats(song: Song) -> Iterator[NDArray[np.intp]]:
    frames, step = len(song.power), song.frames_in(_STEP_SECONDS)
    for start in range(0, frames, step):
        context = _around(start + step // 2, song.frames_in(_CONTEXT_SECONDS), frames)
        period = periods(song, context)[0]
        for frame in range(start, min(start + step, frames)):
            repeats = np.arange(frame % period, frames, period)
            yield repeats[_around(frame // period, _REPEATS, len(repeats))]


def _around(centre: int, length: int, total: int) -> slice:
    """Near either end it moves inwards, and keeps its length."""
    start = max(min(centre - length // 2, total - length), 0)
    return slice(start, start + length)


METHOD = Method(
    separate,
    cue="repetition",
    suits="a voice over changing loops; a research baseline",
    stems=VOICE_STEMS,
    min_seconds=MIN_SECONDS,
    piece_seconds=30,
)
