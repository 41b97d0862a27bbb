"""The stream's spatial Wiener filter for stereo, given a look ahead through each piece."""

import numpy as np

from rtsep.dsp.covariance import plan_covariances, steer, update_covariances, whiten
from rtsep.dsp.stokes import measure_stokes, plan_stokes
from rtsep.dsp.windows import Framing
from rtsep.offline.stft import Spectra, SymmetricStft, mean_power
from rtsep.runtime.jit import Floats
from rtsep.runtime.simd import pad_lanes, padded


class SpatialFilter:
    """Keeps the sources' spatial covariances from one piece to the next."""

    def __init__(self, stft: SymmetricStft, sources: int) -> None:
        framing = Framing(stft.sample_rate, stft.hop, stft.size, stft.size, 0)
        bins = padded(len(stft.bins_hz))
        self._stokes = plan_stokes(bins)
        self._covariances = plan_covariances(framing, sources, bins)

    def refine(self, mixture: Spectra, masks: Floats) -> tuple[Floats, Spectra]:
        """Sharper `masks`, and what to add to the spectra that they give, per source."""
        covariances, bins = self._covariances, masks.shape[2]
        frames = pad_lanes(np.stack([mixture.real, mixture.imag]).transpose(2, 1, 0, 3))
        power, refined = pad_lanes(mean_power(mixture)), pad_lanes(masks.swapaxes(0, 1))
        added = np.zeros((len(frames), len(masks), *frames.shape[1:]), np.float32)
        # A channel that dies must not move every source to the other side.
        heard = np.flatnonzero(mixture.any(axis=2).all(axis=0))
        for t in heard[::-1]:
            measure_stokes(self._stokes, frames[t], power[t])
            update_covariances(covariances, self._stokes, refined[t].copy(), True)
        for t in heard:
            measure_stokes(self._stokes, frames[t], power[t])
            update_covariances(covariances, self._stokes, refined[t], True)
            whiten(covariances, refined[t], frames[t])
            for j, channel in np.ndindex(len(masks), 2):
                mask, out = refined[t, j], added[t, j, channel]
                steer(covariances, channel, j, mask, frames[t, channel], out)
        spectra = np.empty((len(masks), *mixture.shape), np.complex64)
        spectra.real, spectra.imag = added[..., :bins].transpose(3, 1, 2, 0, 4)
        return refined[..., :bins].swapaxes(0, 1), spectra
