"""From the sources' images to stems in order."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from rtsep.offline.filters.wiener import shares
from rtsep.offline.multichannel.matrices import Reals
from rtsep.offline.stft import Spectra, SymmetricStft
from rtsep.runtime.jit import Floats

_SIDEWAYS_S = 5e-4  # a delay that moves a source from one side to the other


def resynthesise(
    stft: SymmetricStft, audio: Floats, count: int, image: Callable[[int], Spectra]
) -> Floats:
    """Stems from each one's `image`, by bin. The last is what the others leave of `audio`."""
    stems = np.empty((count, *audio.shape), np.float32)
    for source in range(count - 1):
        stems[source] = stft.inverse(image(source).transpose(1, 2, 0), len(audio))
    stems[-1] = audio - stems[:-1].sum(axis=0)
    return stems


def left_to_right(energies: Reals, delays_s: Reals | float) -> NDArray[np.intp]:
    """The sources' order, by their energy in each channel and their delay in the last."""
    parts = shares(energies.T)
    centres = np.linspace(0, 1, len(parts)) @ parts
    balance = 4 * centres * (1 - centres)  # a source on one side alone has no delay to speak of
    return np.argsort(centres - balance * np.arcsinh(delays_s / _SIDEWAYS_S), kind="stable")
