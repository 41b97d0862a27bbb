"""Separating by a full-rank model that starts from the sources' places."""

from collections.abc import Callable

import numpy as np

from rtsep.offline.method import Mixture, distinct_channels
from rtsep.offline.methods.spatial._clustering import Clusters
from rtsep.offline.methods.spatial._locating import Places
from rtsep.offline.methods.spatial._stems import resynthesise
from rtsep.offline.multichannel.full_rank import MOST_AXES, FullRankModel
from rtsep.offline.multichannel.matrices import by_bin
from rtsep.offline.stft import Spectra, SymmetricStft
from rtsep.runtime.jit import Floats

Fit = Callable[[FullRankModel, Floats], Floats]  # from the clusters' powers to better ones

_WINDOW_MS = 120
_BAND_HZ = 8000
_ROUNDS, _TREBLE_ROUNDS = 40, 3  # the first is shared by the axes: with more, it settles sooner
_CLUSTERING_SHARE = 0.5  # of the time


def separate_places(mixture: Mixture, places: Places, fit: Fit) -> Floats:
    """Above the first band, the clusters start from its weights, and `fit` is not called."""
    size = min(max(distinct_channels(mixture.audio), 2), MOST_AXES)
    stft = SymmetricStft.of(mixture.sample_rate, _WINDOW_MS)
    vectors, width = by_bin(stft.forward(mixture.audio)), int(np.sum(stft.bins_hz <= _BAND_HZ))
    clusters = Clusters(vectors[:width], size, places, stft.bins_hz[:width])
    for number in range(rounds := _ROUNDS // size):
        mixture.report(_CLUSTERING_SHARE * number / rounds)
        clusters.improve()
    weights, (model, powers) = clusters.weights[-1:].copy(), clusters.model()
    del clusters
    bands = [model.images(fit(model, powers), vectors[:width])]
    for start in range(width, len(vectors), width):
        band = np.s_[start : start + width]
        clusters = Clusters(vectors[band], size, places, stft.bins_hz[band])
        for _ in range(_TREBLE_ROUNDS):
            clusters.weights = weights
            clusters.improve()
        model, powers = clusters.model()
        bands.append(model.images(powers, vectors[band]))

    def image(source: int) -> Spectra:
        return np.concatenate([each(source) for each in bands])

    return resynthesise(stft, mixture.audio, len(places.gains), image)
