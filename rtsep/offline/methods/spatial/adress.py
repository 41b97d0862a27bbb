"""Azimuth discrimination and resynthesis (Barry, Lawlor and Coyle, 2004).

A panned source cancels when one channel is scaled and taken from the other. Each bin's null is
found in closed form, rather than by trying gains. US 8,027,478 reportedly covers the method.
"""

import numpy as np

from rtsep.offline.filters.wiener import wiener
from rtsep.offline.method import Method, Mixture
from rtsep.offline.methods._conditioning import in_phase
from rtsep.offline.methods.spatial._peaks import clearest, pan_peaks
from rtsep.offline.stft import SymmetricStft
from rtsep.runtime.jit import Floats

_WINDOW_MS = 93
_DEEP_NULL = 1e-4  # what is left of a bin that one source has to itself


@in_phase
def separate(mixture: Mixture) -> Floats:
    stft = SymmetricStft.of(mixture.sample_rate, _WINDOW_MS)
    left, right = spectra = stft.forward(mixture.audio)
    powers = np.abs(spectra) ** 2
    total = powers[0] + powers[1] + 1e-30
    tilt, likeness = (powers[0] - powers[1]) / total, 2 * (left * right.conj()).real / total

    def residue(angle: Floats) -> Floats:
        """The share of each bin that is left when a source at this pan angle is cancelled."""
        return np.abs(1 - tilt * np.cos(2 * angle) - likeness * np.sin(2 * angle)) / 2

    nulls = np.arctan2(np.maximum(likeness, 0), tilt) / 2
    angles, clarities = pan_peaks(nulls, np.sqrt(total) / (residue(nulls) + _DEEP_NULL))
    angles = np.sort(angles[clearest(clarities, mixture.sources)]).astype(np.float32)
    closeness = np.array([(residue(angle) + 1e-6) ** -2 for angle in angles])
    return wiener(stft, spectra, closeness, len(mixture.audio))


METHOD = Method(
    separate,
    cue="position",
    suits="panned stereo mixes; a research baseline",
    sources=None,
    min_channels=2,
    max_channels=2,
    piece_seconds=20,
)
