"""Real rooms and microphones, to put any sound in."""

from pathlib import Path

import numpy as np
import scipy.ndimage
import scipy.signal
import soundfile
import torch
from torch import Tensor

from presets.material.split import recordings
from rtsep.learning.training.analysis import floats
from rtsep.learning.training.augment import RATE, chance, colour_db, curve_hz, gain, uniform

PATTERNS = ["rooms/*", "microphones/*"]
_TAIL_SECONDS, _DIRECT_SECONDS = 0.8, 0.002


def _tail(path: Path) -> np.ndarray:
    """An impulse response without its direct sound."""
    samples, rate = soundfile.read(path)
    samples = scipy.signal.resample_poly(samples, RATE, rate)
    tail = samples[np.abs(samples).argmax() :][: round(_TAIL_SECONDS * RATE)]
    tail[: round(_DIRECT_SECONDS * RATE)] = 0
    return np.pad(tail, (0, round(_TAIL_SECONDS * RATE) - len(tail)))


def _curve_db(path: Path) -> np.ndarray:
    samples, rate = soundfile.read(path)
    power = scipy.ndimage.uniform_filter1d(np.abs(np.fft.rfft(samples, 8192)) ** 2, 5)
    hz = curve_hz().cpu().numpy()
    curve = 10 * np.log10(np.interp(hz, np.fft.rfftfreq(8192, 1 / rate), power) + 1e-12)
    return np.clip(curve - np.median(curve[(hz > 200) & (hz < 4000)]), -30, 15)


class Acoustics:
    def __init__(self, folder: Path, *, validation: bool) -> None:
        rooms, microphones = (recordings(folder, [x], validation=validation) for x in PATTERNS)
        self._tails = floats([_tail(path) for path in rooms])
        self._curves_db = floats([_curve_db(path) for path in microphones])

    def microphone_db(self, streams: int, depth_db: float, real: float = 0.2) -> Tensor:
        """A random colour, and with a chance of `real` a real microphone's too."""
        curves = self._curves_db[torch.randint(len(self._curves_db), (streams,))]
        return colour_db(streams, depth_db) + curves * chance(streams, real)

    def room(self, wet: Tensor, rate: int, samples: int, loudest_db: float = 2) -> Tensor:
        """Frequency responses: where `wet`, with a room's tail, shortened at random."""
        streams, length = len(wet), round(samples * RATE / rate)
        tails = self._tails[torch.randint(len(self._tails), (streams,))]
        tails = tails * (torch.arange(tails.shape[1]) * (uniform(streams, -25, -1) / RATE)).exp()
        level = gain(uniform(streams, -18, loudest_db)) * wet
        tails = tails * (level / (torch.linalg.vector_norm(tails, dim=1, keepdim=True) + 1e-9))
        return 1 + torch.fft.rfft(tails, length)[:, : samples // 2 + 1]
