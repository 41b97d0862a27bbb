"""From a mixture's spectra and each source's power to the sources' audio."""

import numpy as np

from rtsep.dsp.jit import Floats
from rtsep.offline.transform import Spectra, Transform

_TINY = np.float32(1e-30)


def shares(powers: Floats) -> Floats:
    """Masks that sum to one over the sources, on the first axis, even where all are silent."""
    floored = powers.astype(np.float32, copy=False) + _TINY
    return floored / floored.sum(axis=0)


def wiener(transform: Transform, spectra: Spectra, powers: Floats, samples: int) -> Floats:
    """Stems, (sources, samples, channels), from `powers`, (sources, frames, bins), of any scale."""
    return np.stack([transform.inverse(spectra * mask, samples) for mask in shares(powers)])
