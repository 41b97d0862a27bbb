"""Multichannel NMF: each source has an NMF of its power and a full-rank spatial covariance.

This is the model of FASST (Ozerov, Vincent and Bimbot, 2012), with the multiplicative updates of
Sawada et al. (2013). It starts from a clustering, since a random start seldom finds the sources.
"""

import numpy as np

from rtsep.estimators.nmf.factorisation import factorise, initial_bases
from rtsep.offline.method import Method, Mixture
from rtsep.offline.methods._conditioning import in_phase, without_offset, without_silent_ends
from rtsep.offline.methods.spatial._locating import locate
from rtsep.offline.methods.spatial._mixing_model import separate_places
from rtsep.offline.multichannel.full_rank import LEAST_POWER, FullRankModel
from rtsep.offline.multichannel.refining import Refinement
from rtsep.runtime.jit import Floats

_BASES, _FIRST_UPDATES = 20, 10
_ROUNDS = 16  # shared by the axes: with more of them, the clusters are nearly right
_FREE_ROUNDS = 4  # at the end, for the detail that a low rank lacks
_SOFTNESS = np.float32(0.9)
# A second look, in frames that hold more of the room's echoes, errs in other places.
_LONG_FRAMES, _TRUST = Refinement(window_ms=256, rounds=4, freedom=0.4, exponent=1.4), 0.6


@without_silent_ends
@without_offset
@in_phase
def separate(mixture: Mixture) -> Floats:
    def fit(model: FullRankModel, powers: Floats) -> Floats:
        rng = np.random.default_rng(0)
        factors = [
            factorise(x, initial_bases(x, _BASES, rng), beta=1, iterations=_FIRST_UPDATES)
            for x in powers + 100 * LEAST_POWER
        ]
        activations, bases = map(np.array, zip(*factors, strict=True))
        for number in range(rounds := _ROUNDS // model.covariances.shape[-1]):
            mixture.report(0.5 + 0.4 * number / rounds)
            heard, expected = model.improve(activations @ bases, covariances=True)
            if number % 2:
                bases *= np.sqrt((activations.mT @ heard) / (activations.mT @ expected))
            else:
                activations *= np.sqrt((heard @ bases.mT) / (expected @ bases.mT))
        powers = activations @ bases
        for _ in range(_FREE_ROUNDS):
            powers = model.freed(powers)
        return powers**_SOFTNESS

    stems = separate_places(mixture, locate(mixture), fit)
    if mixture.audio.shape[1] == 2:  # an array gains less, for far more time
        stems += _TRUST * (_LONG_FRAMES(stems, mixture.sample_rate) - stems)
    return stems


METHOD = Method(
    separate,
    cue="position",
    suits="more talkers than microphones, in a room",
    sources=None,
    min_channels=2,
    min_seconds=2,
    piece_seconds=20,
)
