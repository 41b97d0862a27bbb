"""How close an estimate is to the truth."""

import numpy as np
from numpy.typing import ArrayLike


def si_sdr_db(estimate: ArrayLike, truth: ArrayLike) -> float:
    """Scale-invariant signal-to-distortion ratio (Le Roux et al., 2019), over all channels."""
    estimate, truth = np.ravel(estimate).astype(np.float64), np.ravel(truth).astype(np.float64)
    target = truth * (estimate @ truth / (truth @ truth))
    error = estimate - target
    tiny = 1e-12 * (truth @ truth)
    return float(10 * np.log10((target @ target + 1e-12 * tiny) / (error @ error + tiny)))


def improvement_db(estimate: ArrayLike, truth: ArrayLike, mixture: ArrayLike) -> float:
    """The SI-SDR that the estimate gains over the untouched mixture."""
    return si_sdr_db(estimate, truth) - si_sdr_db(mixture, truth)
