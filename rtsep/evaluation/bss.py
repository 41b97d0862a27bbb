"""BSS Eval's projections (Vincent, Gribonval and Févotte, 2006), in Scheibler's form (2022).

`fast_bss_eval` sets up the equations. Its own correlations would transform every pair of whole
signals, which takes gigabytes, to keep a few lags, so they are summed here over short blocks.
"""

from collections.abc import Sequence

import numpy as np
import scipy.fft
from fast_bss_eval.numpy.linalg import block_toeplitz
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from rtsep.runtime.jit import Floats

Doubles = NDArray[np.float64]

_TAPS = 512
_RIDGE = 1e-12  # keeps the equations solvable where two channels are the same
_FFT_SIZE = 4096
_BLOCKS_AT_ONCE = 32


def explained(references: Sequence[Floats], estimates: Sequence[Floats]) -> Doubles:
    """How much of each estimate's energy is a filtered sum of the references' channels.

    One call serves any number of estimates, for the cost of solving the equations once.
    """
    basis = [channel for audio in references for channel in audio.T if channel.any()]
    if not (count := len(basis)):
        return np.zeros(len(estimates))
    signals = basis + [channel for audio in estimates for channel in audio.T]
    own, cross = np.split(_correlations(signals, count), [count], axis=2)
    norms = np.sqrt(own[0].diagonal())
    own, cross = own / np.outer(norms, norms), cross / norms[:, None]
    own[0] += _RIDGE * np.eye(count)
    gram = block_toeplitz(np.concatenate([own[:-1].mT, own[:0:-1]]))  # then the negative lags
    cross = cross[:-1].reshape(len(gram), -1)
    energies = np.sum(cross * np.linalg.solve(gram, cross), axis=0)
    return energies.reshape(len(estimates), -1).sum(axis=1)


def _correlations(signals: Sequence[Floats], count: int) -> Doubles:
    """Of the first `count` with them all, as (lags from 0 to `_TAPS`, count, signals)."""
    step = _FFT_SIZE - _TAPS
    spectrum = np.zeros((_FFT_SIZE // 2 + 1, count, len(signals)), np.complex128)
    span = _BLOCKS_AT_ONCE * step
    for start in range(0, len(signals[0]), span):
        part = np.array([signal[start : start + span + _TAPS] for signal in signals], np.float64)
        blocks = -(-min(span, part.shape[1]) // step)
        part = np.pad(part, ((0, 0), (0, blocks * step + _TAPS - part.shape[1])))
        frames = sliding_window_view(part, _FFT_SIZE, axis=1)[:, ::step]
        early = scipy.fft.rfft(frames[:count, :, :step], _FFT_SIZE).conj().transpose(2, 0, 1)
        late = scipy.fft.rfft(frames).transpose(2, 1, 0)
        spectrum += np.ascontiguousarray(early) @ np.ascontiguousarray(late)
    return scipy.fft.irfft(spectrum, axis=0)[: _TAPS + 1]
