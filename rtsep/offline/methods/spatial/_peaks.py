"""Finding and counting sources in histograms of positions."""

import numpy as np
import scipy
from numpy.typing import NDArray

from rtsep import limits
from rtsep.offline.multichannel.matrices import Reals
from rtsep.runtime.jit import Floats

_PANS = 181  # from hard left to hard right
_SMOOTHING = 2
_FAINTEST = 3e-3  # of the highest peak
_LEAST_RISE = np.log(2)


def peaks(heights: Reals) -> tuple[NDArray[np.intp], Reals]:
    """Their indices, and their rise above the pass to a higher one, the greatest first."""
    padded = np.pad(heights, 1, constant_values=np.nextafter(heights.min(), -np.inf))
    indices, found = scipy.signal.find_peaks(padded, prominence=0)
    order = np.argsort(-found["prominences"], kind="stable")
    return indices[order] - 1, found["prominences"][order]


def pan_peaks(angles: Floats, weights: Floats) -> tuple[Reals, Reals]:
    """Where `angles`, from 0 to π/2, gather, and how clearly: from one up, it is a source."""
    step = np.pi / 2 / (_PANS - 1)
    histogram = np.bincount(np.rint(angles / step).astype(int).ravel(), weights.ravel(), _PANS)
    histogram = scipy.ndimage.gaussian_filter1d(histogram, _SMOOTHING)
    # In logarithms, since one source may be alone far more often than another.
    indices, rises = peaks(np.log(histogram + _FAINTEST * histogram.max() + 1e-30))
    return indices * step, rises / _LEAST_RISE


def clearest(clarities: Reals, count: int | None) -> NDArray[np.intp]:
    """The indices of `count` candidates, or of all that are clear. Too few are repeated."""
    count = count or int(np.clip(np.sum(clarities >= 1), limits.SOURCES.low, limits.SOURCES.high))
    return np.resize(np.argsort(-clarities, kind="stable"), count)
