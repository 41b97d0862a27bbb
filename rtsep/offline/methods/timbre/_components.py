"""A mixture's NMF components, and their grouping by timbre (Spiertz and Gnann, 2009)."""

from dataclasses import dataclass, replace

import numpy as np
import scipy
from numpy.typing import NDArray

from rtsep.estimators.nmf.factorisation import factorise
from rtsep.runtime.jit import Floats

TOP_HZ = 8000  # timbre is judged below this, so that the sample rate does not matter
_ROUNDS = 100
_MEL_BANDS, _MEL_CORNER_HZ = 20, 700
_MEL_RANGE = 1e4  # of the power that the logarithm spans; under it, it is linear
_TREBLE_BAND_OCTAVES = 1 / 6
_PARTIAL_BINS = 15  # a mean over these flattens a partial
_MOVEMENT_WEIGHT, _NOISINESS_WEIGHT = 3, 2  # beside mel bands that reach 4

Labels = NDArray[np.intp]


@dataclass(frozen=True)
class Components:
    activations: Floats  # (frames, components)
    spectra: Floats  # (components, bins)
    envelopes: Floats  # (components, mel bands), logarithmic

    @classmethod
    def of(cls, magnitudes: Floats, bins_hz: NDArray[np.floating], count: int) -> "Components":
        # The treble is factorised in wide bands: it is many bins, and holds little.
        top = int(np.searchsorted(bins_hz, TOP_HZ, "right"))
        treble = np.log2(bins_hz[top:] / TOP_HZ) // _TREBLE_BAND_OCTAVES
        _, starts, widths = np.unique(np.r_[-top:0, treble], return_index=True, return_counts=True)
        pooled = np.add.reduceat(magnitudes, starts, axis=1)
        activations, bases = _factors(pooled / pooled.mean(), count, beta=1)
        spectra = np.repeat(np.divide(bases, widths, dtype=np.float32), widths, axis=1)
        # A component's energy is split evenly between its spectrum and its activation.
        balance = np.linalg.norm(activations, axis=0) / np.linalg.norm(spectra, axis=1)
        mel = balance[:, None] * spectra[:, :top] ** 2 @ _mel_filters(bins_hz[:top]).T
        return cls(activations, spectra, np.log10(1 + mel * (_MEL_RANGE / mel.max())))

    def with_texture(self) -> "Components":
        """Envelopes that also say how fast each component moves, and how noisy it is.

        These are not in the paper. They keep a drum's low and high parts together.
        """
        change = np.abs(np.diff(self.activations, axis=0)).sum(axis=0)
        movement = np.log(change / self.activations.sum(axis=0) + 1e-6)
        smooth = scipy.ndimage.uniform_filter1d(self.spectra, _PARTIAL_BINS)
        noisiness = np.minimum(self.spectra, smooth).sum(axis=1)
        cues = _MOVEMENT_WEIGHT * _poles(movement), _NOISINESS_WEIGHT * _poles(noisiness)
        return replace(self, envelopes=np.hstack([self.envelopes, *cues]))

    def cluster(self, sources: int, beta: int) -> Labels:
        """Each component's source, numbered from the darkest sound to the brightest.

        A note is an excitation times its instrument's filter. The logarithm makes that a sum, so
        a second NMF finds the filters, and each component goes to the one that it has most of.
        """
        weights, filters = _factors(self.envelopes, sources, beta)
        brightness = np.array(
            [np.average(range(_MEL_BANDS), weights=x[:_MEL_BANDS]) for x in filters]
        )
        return _assign(weights[:, np.argsort(brightness)])

    def magnitudes(self, labels: Labels) -> Floats:
        """The model of each source, (sources, frames, bins)."""
        members = labels == np.unique(labels)[:, None]
        return np.stack([self.activations[:, each] @ self.spectra[each] for each in members])


def _factors(rows: Floats, count: int, beta: int) -> tuple[Floats, Floats]:
    # Noise is a better start than frames of the mixture, which already hold several sources.
    start = np.random.default_rng(0).random((rows.shape[1], count), np.float32).T + np.float32(0.1)
    return factorise(rows, start, beta=beta, iterations=_ROUNDS)


def _poles(values: Floats) -> Floats:
    """How near each is to the highest, and to the lowest: an NMF only sees what is there."""
    high = (values - values.min()) / (np.ptp(values) + np.float32(1e-9))
    return np.stack([high, 1 - high], axis=1)


def _assign(weights: Floats) -> Labels:
    """The heaviest column of each row, except that every column gets a row."""
    labels, shares = weights.argmax(axis=1), weights / weights.sum(axis=1, keepdims=True)
    for empty in np.setdiff1d(range(weights.shape[1]), labels):
        spare = np.bincount(labels)[labels] > 1
        labels[np.argmax(np.where(spare, shares[:, empty], -1))] = empty
    return labels


def _mel_filters(bins_hz: NDArray[np.floating]) -> Floats:
    """Triangles of unit area, (bands, bins). Those above the highest bin are empty."""
    place = np.log1p(bins_hz / _MEL_CORNER_HZ) / np.log1p(TOP_HZ / _MEL_CORNER_HZ)
    triangles = np.maximum(1 - abs(place * (_MEL_BANDS + 1) - np.c_[1 : _MEL_BANDS + 1]), 0)
    return (triangles / np.maximum(triangles.sum(axis=1, keepdims=True), 1)).astype(np.float32)
