"""Frame-causal phase unwrapping: where each partial's phase will be one hop later."""

import numpy as np

from rtsep.runtime.jit import Floats, kernel

_PEAK_THRESHOLD = 0.01
_ONSET_FLUX = 0.3


@kernel
def partial_frequencies(magnitude: Floats, log_magnitude: Floats, out: Floats) -> None:
    """Fill `out` with the frequency, in bins, of the peak that rules each bin, refined by QIFFT.

    All three are (bins,).
    """
    threshold = np.float32(0)
    for value in magnitude:
        threshold = max(threshold, value)
    threshold *= _PEAK_THRESHOLD
    start, last, frequency = 0, -1, 0.0
    for peak in range(1, len(magnitude) - 1):
        height = magnitude[peak]
        if (height > threshold) & (height > magnitude[peak - 1]) & (height >= magnitude[peak + 1]):
            if last >= 0:  # the louder of two neighbours gets more of the bins between them
                split = (height * last + magnitude[last] * peak) / (height + magnitude[last])
                out[start : int(split) + 1] = frequency
                start = int(split) + 1
            left, centre, right = log_magnitude[peak - 1 : peak + 2]
            last, frequency = (
                peak,
                peak + (left - right) / min(2 * (left - 2 * centre + right), -1e-6),
            )
    for i in range(start, len(out)):
        out[i] = frequency if last >= 0 else i


@kernel
def is_onset(magnitude: Floats, previous: Floats) -> bool:
    """Whether the spectral flux marks an onset, where the past says nothing about the phase.

    Both are (bins,), and `magnitude` is copied into `previous`.
    """
    flux = level = np.float32(0)
    for i in range(len(magnitude)):
        flux += max(magnitude[i] - previous[i], np.float32(0))
        level += magnitude[i]
        previous[i] = magnitude[i]
    return bool(flux > _ONSET_FLUX * level)
