"""Kernel additive modelling (Liutkus et al., 2014): each source is smooth in its own way.

Backfitting alternates between sharing out the mixture and replacing each source by its median over
its kernel: a small cross for the voice, a line in time for held notes, and frames whole periods
apart for each loop. Magnitudes are shared, not powers (Liutkus and Badeau, 2015).
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from rtsep.offline.filters.wiener import shares
from rtsep.offline.method import VOICE_STEMS, Method, Mixture
from rtsep.offline.methods._conditioning import without_silent_ends
from rtsep.offline.methods.vocal._repetition import MIN_SECONDS, median, periodic_median, periods
from rtsep.offline.methods.vocal._song import Song
from rtsep.runtime.jit import Floats

_WINDOW_MS = 80
_VOICE_SECONDS, _VOICE_HZ = 0.02, 25  # the arms of the cross
_HELD_SECONDS, _HELD_TAPS = 2, 11
_LOOPS = 4
_ROUNDS = 3


@without_silent_ends
def separate(mixture: Mixture) -> Floats:
    song = Song(mixture, _WINDOW_MS)
    kernels, magnitudes = _kernels(song), np.sqrt(song.power)
    masks = np.ones((len(kernels), *magnitudes.shape), np.float32)
    for done in range(_ROUNDS):
        mixture.report(done / _ROUNDS)
        for smooth, mask in zip(kernels, masks, strict=True):
            mask[:] = smooth(mask * magnitudes)
        masks = shares(masks)
    return song.stems(masks[0])


def _kernels(song: Song) -> list[Callable[[Floats], Floats]]:
    """The voice's comes first."""
    frames, bins = song.frames_in(_VOICE_SECONDS), song.bins_in(_VOICE_HZ)
    cross = {(t, 0) for t in range(-frames, frames + 1)} | {(0, f) for f in range(-bins, bins + 1)}
    held = {(song.frames_in(t * _HELD_SECONDS), 0) for t in np.linspace(-0.5, 0.5, _HELD_TAPS)}
    return [
        partial(_local_median, offsets=cross),
        partial(_local_median, offsets=held),
        *(partial(periodic_median, period=period) for period in periods(song)[:_LOOPS]),
    ]


def _local_median(values: Floats, offsets: set[tuple[int, int]]) -> Floats:
    """Over neighbours at these (frames, bins); `scipy.ndimage` takes several times as long."""
    frames, bins = values.shape
    margins = np.abs(list(offsets)).max(axis=0)
    padded = np.pad(values, margins[:, None], "reflect")
    corners = margins + list(offsets)
    return median(np.stack([padded[t : t + frames, f : f + bins] for t, f in corners], -1), -1)


METHOD = Method(
    separate,
    cue="repetition",
    suits="a voice over loops and held notes",
    stems=VOICE_STEMS,
    min_seconds=MIN_SECONDS,
    piece_seconds=24,
)
