"""From a mixture's spectra and each source's power to the sources' audio."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from rtsep.offline.filters.anisotropic import anisotropic
from rtsep.offline.filters.consistency import consistent_steps
from rtsep.offline.stft import Spectra, SymmetricStft
from rtsep.runtime.jit import Floats

_TINY = np.float32(1e-30)
_FLOOR = np.float32(1e-10)  # of the mean power; it keeps inverse covariances within float32


def shares(powers: Floats) -> Floats:
    """Masks that sum to one over the sources, on the first axis, even where all are silent."""
    floored = powers.astype(np.float32, copy=False) + _TINY
    return floored / floored.sum(axis=0)


def wiener(stft: SymmetricStft, spectra: Spectra, powers: Floats, samples: int) -> Floats:
    """Stems, (sources, samples, channels), from `powers`, (sources, frames, bins), of any scale."""
    return np.stack([stft.inverse(spectra * mask, samples) for mask in shares(powers)])


@dataclass(frozen=True)
class WienerFilter:
    """The consistent anisotropic Wiener filter. With the defaults, it is the plain one."""

    kappa: float = 0  # how far the unwrapped phase is trusted
    weight: float = 0  # of consistency, for a mixture whose bins have a mean power of one
    steps: int = 0  # of conjugate gradient, at most

    def estimates(
        self, stft: SymmetricStft, mixture: Spectra, powers: Floats, samples: int
    ) -> Iterator[Spectra]:
        """The sources' spectra before the first step and after each, all in the same array.

        `mixture` is one channel, and `powers` are on the scale of its squared magnitudes.
        """
        level = np.float32(np.mean(np.abs(mixture) ** 2, dtype=np.float64))
        if level < _TINY:
            yield mixture * shares(powers)
            return
        powers = powers / level + _FLOOR
        if self.kappa:
            means = anisotropic(stft, mixture * level**-0.5, powers, self.kappa)
            means *= level**0.5
        else:
            means = mixture * shares(powers)
        yield means
        steps = consistent_steps(stft, samples, means, powers, self.kappa, self.weight)
        yield from islice(steps, self.steps)
