"""REPET-SIM (Rafii and Pardo, 2012): each frame's accompaniment recurs somewhere, with no period.

A research baseline: see US patent 9,093,056.
"""

import numpy as np

from rtsep.offline.filters.wiener import shares
from rtsep.offline.method import VOICE_STEMS, Method, Mixture
from rtsep.offline.methods._conditioning import without_silent_ends
from rtsep.offline.methods.vocal._repetition import (
    MIN_SECONDS,
    maxima,
    median_of_repeats,
    without_background,
)
from rtsep.offline.methods.vocal._song import Song
from rtsep.runtime.jit import Floats

_WINDOW_MS = 46
_APART_SECONDS = 1  # nearer frames are alike because they hold the same sung note


@without_silent_ends
def separate(mixture: Mixture) -> Floats:
    song = Song(mixture, _WINDOW_MS)
    shapes = np.sqrt(shares(song.power.T).T)  # of unit length, so that products are cosines
    apart = song.frames_in(_APART_SECONDS)
    repeats = (maxima(similarities, apart) for similarities in shapes @ shapes.T)
    return without_background(song, median_of_repeats(song.magnitudes, repeats))


METHOD = Method(
    separate,
    cue="repetition",
    suits="a voice over sounds that recur; a research baseline",
    stems=VOICE_STEMS,
    min_seconds=MIN_SECONDS,
    piece_seconds=45,  # the work on each frame grows with this
)
