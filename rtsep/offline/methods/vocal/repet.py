"""REPET (Rafii and Pardo, 2013): the accompaniment repeats with one period, and the voice does not.

A research baseline: see US patent 9,093,056.
"""

from rtsep.offline.method import VOICE_STEMS, Method, Mixture
from rtsep.offline.methods._conditioning import without_silent_ends
from rtsep.offline.methods.vocal._repetition import (
    MIN_SECONDS,
    periodic_median,
    periods,
    without_background,
)
from rtsep.offline.methods.vocal._song import Song
from rtsep.runtime.jit import Floats

_WINDOW_MS = 46


@without_silent_ends
def separate(mixture: Mixture) -> Floats:
    song = Song(mixture, _WINDOW_MS)
    return without_background(song, periodic_median(song.magnitudes, periods(song)[0]))


METHOD = Method(
    separate,
    cue="repetition",
    suits="a voice over a steady loop; a research baseline",
    stems=VOICE_STEMS,
    min_seconds=MIN_SECONDS,
    piece_seconds=20,  # one period seldom holds for longer
)
