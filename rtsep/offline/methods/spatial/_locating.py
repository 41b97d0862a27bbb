"""Where the sources of a two-channel mixture are: the pan angle and the delay of each."""

import numpy as np
import scipy

from rtsep.offline.method import Mixture
from rtsep.offline.methods.spatial._peaks import clearest, pan_peaks, peaks
from rtsep.offline.methods.spatial._space import Reals
from rtsep.offline.stft import Spectra, SymmetricStft
from rtsep.runtime.jit import Floats

_PAN_WINDOW_MS, _DELAY_WINDOW_MS, _TOP_HZ = 93, 32, 8000
_DELAYS_S = np.arange(-500, 501) * 8e-6  # of microphones up to 1.4 m apart
_PHASES = 64
_LEAST_RISE = 0.3  # of a second delay at the same pan angle, against the first
_PURE = 1e-3  # the impurity of a bin that one source has to itself


def locate(mixture: Mixture) -> tuple[Reals, Reals]:
    """From left to right: angles from 0 to π/2, and delays of the right channel in seconds.

    Levels set panned sources apart, and delays those at spaced microphones. One histogram of both
    is too sparse in a room, so the angles come first, and then the delays at each angle.
    """
    angles, clarities = _find_angles(_spectra(mixture, _PAN_WINDOW_MS)[0])
    clear = angles[: max(1, np.sum(clarities >= 1))]
    spectra, bins_hz = _spectra(mixture, _DELAY_WINDOW_MS)
    phases, weights = np.angle(spectra[0] * spectra[1].conj()), _onsets(spectra)
    nearest = _nearest(_angles(spectra), clear)
    candidates = []
    for index, angle in enumerate(clear):
        found, rises = peaks(_delay_support(phases, weights * (nearest == index), bins_hz))
        # At the far left or right, one channel is too faint to have a phase.
        others = np.sin(2 * angle) ** 2 * rises[1:] / (_LEAST_RISE * rises[0] + 1e-30)
        first, *later = _DELAYS_S[found]
        candidates += [(angle, *each) for each in zip(later, others, strict=True)]
        own = _nearest(angles, clear) == index
        candidates += [(x, first, y) for x, y in zip(angles[own], clarities[own], strict=True)]
    *place, clarities = np.transpose(candidates)
    angles, delays_s = np.array(place)[:, clearest(clarities, mixture.sources)]
    order = np.lexsort([-delays_s, angles])
    return angles[order], delays_s[order]


def _spectra(mixture: Mixture, window_ms: float) -> tuple[Spectra, Reals]:
    stft = SymmetricStft.of(mixture.sample_rate, window_ms)
    bins_hz = stft.bins_hz[stft.bins_hz <= _TOP_HZ]
    ends = stft.overlaps  # where the cut is a click in both channels at once
    return stft.forward(mixture.audio)[:, ends:-ends, : len(bins_hz)].copy(), bins_hz


def _angles(spectra: Spectra) -> Floats:
    return np.arctan2(np.abs(spectra[1]), np.abs(spectra[0]))


def _nearest(values: Reals, centres: Reals) -> Reals:
    return np.abs(values[..., None] - centres.astype(np.float32)).argmin(axis=-1)


def _find_angles(spectra: Spectra) -> tuple[Reals, Reals]:
    """Bins count where the channels stay in step for a few frames, as a lone source's do."""
    left, right = np.abs(scipy.ndimage.uniform_filter1d(np.abs(spectra) ** 2, 3, axis=1))
    cross = scipy.ndimage.uniform_filter1d(spectra[0] * spectra[1].conj(), 3, axis=0)
    total = left + right + 1e-15
    impurity = np.abs(left * right - np.abs(cross) ** 2) / total**2
    return pan_peaks(_angles(spectra), np.sqrt(total) / (impurity + _PURE))


def _onsets(spectra: Spectra) -> Floats:
    """Near one where the sound is much louder than just before, so that no echo has come yet."""
    powers = np.sum(np.abs(spectra) ** 2, axis=0)
    smooth = scipy.ndimage.uniform_filter1d(powers[:-2], 3, axis=1)
    before = np.pad(smooth, ((2, 0), (0, 0)), mode="edge")
    return (powers / (powers + 4 * np.abs(before) + 1e-6 * powers.mean() + 1e-20)) ** 4


def _delay_support(phases: Floats, weights: Floats, bins_hz: Reals) -> Reals:
    """How many phases each delay explains. Going from delays to phases, wrapping does no harm."""
    bins = np.arange(len(bins_hz))

    def cells(turns: Reals) -> Reals:
        return bins * _PHASES + np.rint(turns * _PHASES).astype(int) % _PHASES

    counts = np.bincount(cells(phases / (2 * np.pi)).ravel(), weights.ravel(), len(bins) * _PHASES)
    counts = scipy.ndimage.gaussian_filter1d(counts.reshape(-1, _PHASES), 1, mode="wrap")
    totals = counts.sum(axis=1, keepdims=True)
    # High bins tell near delays apart, and low ones far delays.
    counts *= bins_hz[:, None] ** 0.3 / (totals + 0.05 * totals.mean() + 1e-30)
    return counts.flat[cells(np.outer(_DELAYS_S, bins_hz))].sum(axis=1)
