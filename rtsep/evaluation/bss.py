"""BSS Eval's projections (Vincent, Gribonval and Févotte, 2006), by `fast_bss_eval`."""

from collections.abc import Sequence
from unittest.mock import patch

import numpy as np
import scipy.fft
from fast_bss_eval.numpy import metrics
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from rtsep.dsp.jit import Floats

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
    if not basis:
        return np.zeros(len(estimates))
    channels = np.array([channel for audio in estimates for channel in audio.T], np.float64)
    with patch.object(metrics, "compute_stats_2", _correlations):
        _, shares = metrics.square_cosine_metrics(
            np.array(basis, np.float64), channels, _TAPS, load_diag=_RIDGE
        )
    energies = shares[0] * np.einsum("cf,cf->c", channels, channels)
    return energies.reshape(len(estimates), -1).sum(axis=1)


def _correlations(x: Doubles, y: Doubles, length: int) -> tuple[Doubles, Doubles]:
    """What the library's own function returns, from short blocks.

    It would transform every pair of whole signals, which takes gigabytes, to keep a few lags.
    """
    step = _FFT_SIZE - length
    spectrum = np.zeros((_FFT_SIZE // 2 + 1, len(x), len(x) + len(y)), np.complex128)
    span = _BLOCKS_AT_ONCE * step
    for start in range(0, x.shape[1], span):
        both = np.concatenate([each[:, start : start + span + length] for each in (x, y)])
        blocks = -(-min(span, both.shape[1]) // step)
        both = np.pad(both, ((0, 0), (0, blocks * step + length - both.shape[1])))
        frames = sliding_window_view(both, _FFT_SIZE, axis=1)[:, ::step]
        early = scipy.fft.rfft(frames[: len(x), :, :step], _FFT_SIZE).conj().transpose(2, 0, 1)
        late = scipy.fft.rfft(frames).transpose(2, 1, 0)
        spectrum += np.ascontiguousarray(early) @ np.ascontiguousarray(late)
    lags = scipy.fft.irfft(spectrum, axis=0)[: length + 1]
    own, cross = lags[..., : len(x)], lags[:length, :, len(x) :]
    return np.concatenate([own[:length].swapaxes(1, 2), own[:0:-1]]), cross
