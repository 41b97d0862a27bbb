"""A draft from a preset with memory: the mean of several passes of the stream.

Each pass errs in its own way. One runs backwards, so it knows how every sound ends.
"""

from dataclasses import replace

import numpy as np

from rtsep.engine.aligned import aligned_stems
from rtsep.engine.separator import Separator
from rtsep.preset.model import Preset
from rtsep.runtime.jit import Floats

_RUN_UP_SECONDS = 1.5  # of mirrored audio, so that a pass has settled by the first sample
_DETUNING = 1.05


class Passes:
    piece_seconds = 8  # each piece costs a run-up

    def __init__(self, preset: Preset, sample_rate: int) -> None:
        self._sample_rate = sample_rate
        self._passes = [(preset, 1, 0.35), (preset, -1, 0.25)]  # with direction and weight
        for ratio in (_DETUNING, 1 / _DETUNING):
            if detuned := _detuned(preset, ratio):
                self._passes.append((detuned, 1, 0.2))

    def __call__(self, audio: Floats) -> Floats:
        run_up = min(round(_RUN_UP_SECONDS * self._sample_rate), len(audio))
        whole = sum(weight for *_, weight in self._passes)
        mean = np.zeros((len(self._passes[0][0].sources), *audio.shape), np.float32)
        for preset, direction, weight in self._passes:
            separator, heard = (
                Separator(preset, self._sample_rate, audio.shape[1]),
                audio[::direction],
            )
            blocks = aligned_stems(separator, [heard[:run_up][::-1], heard])
            stems = np.concatenate(list(blocks), axis=1)[:, run_up:]
            stems *= weight / whole
            mean += stems[:, ::direction]
        return mean


def _detuned(preset: Preset, ratio: float) -> Preset | None:
    """With its bands moved, so that a network hears the same sound at another pitch.

    None if it has bases, which fit only the pitches that they were taught.
    """
    estimators = tuple(moved for each in preset.estimators if (moved := each.transposed(ratio)))
    if len(estimators) < len(preset.estimators):
        return None
    return replace(preset, bands_hz=preset.bands_hz * ratio, estimators=estimators)
