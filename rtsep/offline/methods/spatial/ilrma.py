"""Independent low-rank matrix analysis (Kitamura et al., 2016): IVA with an NMF of each source."""

import numpy as np

from rtsep.estimators.nmf.factorisation import improve
from rtsep.offline.method import Method, Mixture
from rtsep.offline.methods._conditioning import without_offset, without_silent_ends
from rtsep.offline.methods.spatial._demixing import Demixer
from rtsep.offline.methods.spatial._rooms import FLOOR, fit_envelopes, separate_room
from rtsep.runtime.jit import Floats

_BASES, _ROUNDS = 12, 8
_FIRST_UPDATES = 6  # of the NMF, before it is trusted


@without_silent_ends
@without_offset
def separate(mixture: Mixture) -> Floats:
    def fit(demixer: Demixer) -> None:
        fit_envelopes(demixer)  # from a random start, the result would be a matter of luck
        bins, sources, frames = demixer.powers().shape
        scratch = np.empty((bins, frames), np.float32)
        bases = np.tile(_bands(bins), (sources, 1, 1))
        activations = np.ones((sources, _BASES, frames), np.float32)
        for number in range(_ROUNDS):
            mixture.report(number / _ROUNDS)
            powers = np.add(demixer.powers().swapaxes(0, 1), FLOOR, order="C")
            for _ in range(1 if number else _FIRST_UPDATES):
                for power, spectra, gains in zip(powers, bases, activations, strict=True):
                    improve(spectra, gains, power, scratch, beta=0)
                    improve(gains.T, spectra.T, power.T, scratch.T, beta=0)
            demixer.improve((bases @ activations).swapaxes(0, 1))

    return separate_room(mixture, fit)


def _bands(bins: int) -> Floats:
    """Overlapping bumps, narrower in the bass, as (bins, bases)."""
    places = np.linspace(0, 1, bins)[:, None] ** 0.5 * (_BASES - 1)
    return (1 / (1 + (places - np.arange(_BASES)) ** 2)).astype(np.float32)


METHOD = Method(
    separate,
    cue="position",
    suits="talkers or instruments in a room",
    sources=None,
    min_channels=2,
    channel_per_source=True,
    min_seconds=2,
    piece_seconds=20,
)
