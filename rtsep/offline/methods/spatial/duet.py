"""The degenerate unmixing estimation technique (Yilmaz and Rickard, 2004).

Each bin goes to the source whose level difference and delay explain it best. Echoes blur both, so
at spaced microphones those are only the start, from which each bin learns how each source arrives.
"""

import numpy as np

from rtsep.offline.filters.wiener import shares
from rtsep.offline.method import Method, Mixture
from rtsep.offline.methods._conditioning import in_phase
from rtsep.offline.methods.spatial._locating import locate
from rtsep.offline.methods.spatial._mixing_model import separate_places
from rtsep.offline.methods.spatial._stems import resynthesise
from rtsep.offline.multichannel.matrices import OuterProducts, by_bin, unit
from rtsep.offline.stft import SymmetricStft
from rtsep.runtime.jit import Floats

_WINDOW_MS = 128
_SOFTNESS = np.float32(0.7)


@in_phase
def separate(mixture: Mixture) -> Floats:
    places = locate(mixture)
    if len(set(places.gains[:, 0])) < len(places.gains):  # not panned
        return separate_places(mixture, places, lambda _, powers: powers**_SOFTNESS)
    stft = SymmetricStft.of(mixture.sample_rate, _WINDOW_MS)
    direct, vectors = places.covariances(stft.bins_hz), by_bin(stft.forward(mixture.audio))
    directions = OuterProducts(unit(vectors))
    closeness = (directions.forms(np.eye(2) - direct) + 1e-6) ** -2
    masks = shares(closeness.swapaxes(0, 1))[:, :, None]
    return resynthesise(stft, mixture.audio, len(masks), lambda j: vectors * masks[j])


METHOD = Method(
    separate,
    cue="position",
    suits="more sources than channels, panned or at two microphones",
    sources=None,
    min_channels=2,
    max_channels=2,
    piece_seconds=20,
)
