"""Where the sources of a mixture are: the gain and the delay of each in each channel."""

from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from rtsep import limits
from rtsep.dsp.hermitian import Matrices
from rtsep.offline.method import Mixture
from rtsep.offline.methods.spatial._peaks import clearest, pan_peaks
from rtsep.offline.methods.spatial._stems import left_to_right
from rtsep.offline.multichannel.matrices import OuterProducts, Reals, adjoint, by_bin
from rtsep.offline.stft import Spectra, SymmetricStft
from rtsep.runtime.jit import Floats

_PAN_WINDOW_MS, _DELAY_WINDOW_MS, _TOP_HZ = 93, 32, 8000
_DELAYS_S = np.arange(-500, 501) * 8e-6  # of microphones up to 1.4 m apart
_CANDIDATES = 160  # frames of an array, each of which proposes a place
_LEAST_SHARE = 0.03  # of the votes, that one more source must explain
_FAINT = 0.03  # of a source's energy in its loudest channel: with less, its delay is chance
_PURE = 1e-3  # the impurity of a bin that one source has to itself


class Places(NamedTuple):
    gains: Reals  # (places, channels), of unit length
    delays_s: Reals  # likewise

    def paths(self, bins_hz: Reals) -> Matrices:
        """The direct sound's steering vectors, (bins, places, channels, 1)."""
        phases = (2 * np.pi * bins_hz[:, None, None] * self.delays_s).astype(np.float32)
        return ((np.cos(phases) - 1j * np.sin(phases)) * self.gains.astype(np.float32))[..., None]

    def covariances(self, bins_hz: Reals) -> Matrices:
        """Of the direct sound, (bins, places, channels, channels)."""
        paths = self.paths(bins_hz)
        return paths * adjoint(paths)

    def only(self, indices: NDArray[np.intp] | list[int]) -> "Places":
        return Places(self.gains[indices], self.delays_s[indices])


def locate(mixture: Mixture) -> Places:
    """From left to right."""
    spectra, bins_hz = _spectra(mixture, _DELAY_WINDOW_MS)
    lengths = np.linalg.norm(spectra, axis=0) + 1e-15
    # High bins tell near delays apart, and low ones far delays.
    weights = _onsets(lengths**2) * (bins_hz.astype(np.float32) / _TOP_HZ) ** 0.3
    directions = spectra * (np.sqrt(weights) / lengths)
    if len(spectra) == 2:
        found = _in_stereo(mixture, directions, bins_hz)
        return found.only(np.lexsort([-found.delays_s[:, 1], found.gains[:, 1]]))
    found = _in_array(mixture, directions, bins_hz)
    energies, across_s = found.gains**2, found.delays_s[:, -1] - found.delays_s[:, 0]
    at_both_ends = energies[:, [0, -1]].min(axis=1) > _FAINT * energies.max(axis=1)
    return found.only(left_to_right(energies, across_s * at_both_ends))


def _in_stereo(mixture: Mixture, directions: Spectra, bins_hz: Reals) -> Places:
    """Levels set panned sources apart, and delays those at spaced microphones. One histogram of
    both is too sparse in a room, so the angles come first, and then the delays at each angle."""
    angles, clarities = _find_angles(_spectra(mixture, _PAN_WINDOW_MS)[0])
    clear = angles[: max(1, np.sum(clarities >= 1))]
    nearest, owners = _nearest(_angles(directions), clear), _nearest(angles, clear)
    grid = _stereo(np.full(len(_DELAYS_S), np.pi / 4), _DELAYS_S).covariances(bins_hz)
    choices, rivals = [], [clarities]
    for index, angle in enumerate(clear):
        each, shares = _explain(_votes(directions * (nearest == index), grid), mixture.sources)
        choices.append(each)
        # At the far left or right, one channel is too faint to have a phase.
        rivals.append(np.sin(2 * angle) ** 2 * shares[1:] / _LEAST_SHARE / len(clear) ** 2)
    # A winner is an angle, or one more delay at a clear one.
    meant = np.r_[np.arange(len(angles)), np.repeat(np.arange(len(clear)), len(rivals[-1]))]
    counts = np.bincount(meant[clearest(np.concatenate(rivals), mixture.sources)])
    delays = [choices[owners[i]][count - 1] for i, count in enumerate(counts) if count]
    return _stereo(np.repeat(angles[: len(counts)], counts), _DELAYS_S[np.concatenate(delays)])


def _stereo(angles: Reals, delays_s: Reals) -> Places:
    return Places(np.c_[np.cos(angles), np.sin(angles)], np.c_[0 * delays_s, delays_s])


def _in_array(mixture: Mixture, directions: Spectra, bins_hz: Reals) -> Places:
    """Its geometry is unknown, so the frames with most onsets propose where they came from."""
    powers = np.abs(directions) ** 2
    clearest_frames = np.argsort(-powers.sum(axis=(0, 2)))[: 2 * _CANDIDATES : 2]
    frames = directions[:, clearest_frames].swapaxes(0, 1)
    energies = powers[:, clearest_frames].sum(axis=2).T + 1e-20
    loudest = frames[np.arange(len(frames)), energies.argmax(axis=1), None]
    turns = np.exp(2j * np.pi * np.outer(bins_hz, _DELAYS_S)).astype(np.complex64)
    correlations = (frames * loudest.conj() @ turns).real
    lags = np.abs(correlations).argmax(axis=2, keepdims=True)
    signs = np.sign(np.take_along_axis(correlations, lags, axis=2))[..., 0]
    gains = signs * np.sqrt(energies / energies.sum(axis=1, keepdims=True))
    candidates = Places(gains, _DELAYS_S[lags[..., 0]])
    choices, shares = _explain(_votes(directions, candidates.covariances(bins_hz)), mixture.sources)
    return candidates.only(choices[len(clearest(shares / _LEAST_SHARE, mixture.sources)) - 1])


def _votes(directions: Spectra, candidates: Matrices) -> Floats:
    """(candidates, frames): the steered response's lead over its mean. Wrapping does no harm."""
    response = OuterProducts(by_bin(directions)).pooled_forms(candidates)
    lead = np.maximum(response - response.mean(axis=0), 0)
    return lead**2 / (np.sum(np.abs(directions) ** 4, axis=(0, 2)) + 1e-3)


def _explain(votes: Floats, most: int | None) -> tuple[list[list[int]], Reals]:
    """For each number of sources, the candidates that get most if a frame votes for one only.

    Also the share that each number adds. Summed over frames, near sources would merge into one
    peak, and a loud one's echoes would outvote a quiet one.
    """

    def best_beside(others: list[int]) -> int:
        return int(np.maximum(votes, votes[others].max(axis=0, initial=0)).sum(axis=1).argmax())

    chosen: list[int] = []
    choices, explained = [], []
    for _ in range(most or int(limits.SOURCES.high)):
        chosen.append(best_beside(chosen))
        for _ in range(len(chosen)):
            chosen = [*chosen[1:], best_beside(chosen[1:])]
        choices.append(chosen.copy())
        explained.append(votes[chosen].max(axis=0).sum())
    return choices, np.minimum.accumulate(np.diff(explained, prepend=0)) / (explained[-1] + 1e-30)


def _spectra(mixture: Mixture, window_ms: float) -> tuple[Spectra, Reals]:
    stft = SymmetricStft.of(mixture.sample_rate, window_ms)
    bins_hz = stft.bins_hz[stft.bins_hz <= _TOP_HZ]
    kept = np.s_[stft.overlaps : -stft.overlaps, : len(bins_hz)]  # a cut clicks in all channels
    return np.array([stft.forward(x[:, None])[0][kept].copy() for x in mixture.audio.T]), bins_hz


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


def _onsets(powers: Floats) -> Floats:
    """Near one where the sound is much louder than just before, so that no echo has come yet."""
    smooth = scipy.ndimage.uniform_filter1d(powers[:-2], 3, axis=1)
    before = np.pad(smooth, ((2, 0), (0, 0)), mode="edge")
    rise = powers / (powers + 4 * np.abs(before) + 1e-6 * powers.mean() + 1e-20)
    return np.maximum(rise, 0.02) ** 6  # the floor keeps denormals out of the products
