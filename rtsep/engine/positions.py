"""Where the spatial filter finds each source. Any thread may read it."""

import math
from typing import NamedTuple

import numpy as np

from rtsep.engine.pipeline import Engine
from rtsep.estimators.duet import DELAYS
from rtsep.runtime.jit import Floats

_DELAY_STEP_MS, _DELAY_BAND_HZ = 0.01, 6000
# A delay this long puts a source fully to one side; shorter ones move it ever more readily.
_SIDE_MS, _KNEE_MS = 1.0, 0.15
_LEAST_EVIDENCE = 1e-4  # against the source that has most
_ALIKE, _PATIENCE_MS = 0.995, 500


class Position(NamedTuple):
    """Both are positive for a source towards the second, or right, channel."""

    balance_db: float  # how much louder it is there
    lead_ms: float  # how much earlier

    @property
    def pan(self) -> float:
        """Both cues as one figure, from -1 (left) to 1 (right)."""
        by_level = math.atan(10 ** (self.balance_db / 20)) * 4 / math.pi - 1
        by_time = math.asinh(self.lead_ms / _KNEE_MS) / math.asinh(_SIDE_MS / _KNEE_MS)
        return min(max(by_level + (1 - abs(by_level)) * by_time, -1), 1)


def read_positions(engine: Engine, sample_rate: int) -> list[Position | None]:
    """One per source: None without the spatial filter, or until the source has sounded."""
    covariances, bin_hz = engine.spatial.covariances, sample_rate / len(engine.stft.frame)
    moments, evidence = covariances.moments.copy(), covariances.pooled[:, 3].copy()
    return [
        _position(each, bin_hz) if weight > _LEAST_EVIDENCE * evidence.max() else None
        for each, weight in zip(moments, evidence, strict=True)
    ]


def _position(moments: Floats, bin_hz: float) -> Position:
    balance, real, imaginary, weights = moments[:, : int(_DELAY_BAND_HZ / bin_hz)].astype(float)
    leftward = np.clip(balance.sum() / weights.sum(), -0.999, 0.999)
    # The peak of a cross-correlation in which all bins with some evidence count alike.
    cross = (real + 1j * imaginary) / (weights + weights.mean())
    size = 1 << int(1000 / _DELAY_STEP_MS / bin_hz).bit_length()
    reach = int(DELAYS[-1] * size * bin_hz)
    lags = np.arange(-reach, reach + 1)
    lag = lags[np.fft.irfft(cross, size)[lags].argmax()]
    return Position(
        10 * math.log10((1 - leftward) / (1 + leftward)), float(1000 * lag / size / bin_hz)
    )


def read_hindrance(engine: Engine, method: str) -> str:
    """Why the method has no positions to tell apart just now, with the cure; or nothing."""
    if not method or engine.estimate.cues.heard_ms < _PATIENCE_MS:
        return ""
    *mean, weight = engine.spatial.covariances.pooled.sum(axis=0, dtype=float)
    if np.count_nonzero(engine.stft.level) == 1:
        cause = "One channel is silent"
    elif math.hypot(*mean) > _ALIKE * weight:
        cause = "Both channels carry the same signal"
    else:
        return ""
    return f"{cause}, so {method} finds one position; give it two microphones, or use a preset."
