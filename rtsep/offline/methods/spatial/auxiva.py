"""Independent vector analysis by auxiliary functions (Ono, 2011)."""

from rtsep.offline.method import Method, Mixture
from rtsep.offline.methods._conditioning import without_offset, without_silent_ends
from rtsep.offline.methods.spatial._rooms import fit_envelopes, separate_room
from rtsep.runtime.jit import Floats


@without_silent_ends
@without_offset
def separate(mixture: Mixture) -> Floats:
    return separate_room(mixture, fit_envelopes)


METHOD = Method(
    separate,
    cue="position",
    suits="talkers in a room",
    sources=None,
    min_channels=2,
    channel_per_source=True,
    min_seconds=2,
    piece_seconds=20,
)
