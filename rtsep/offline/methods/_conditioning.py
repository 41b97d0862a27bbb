"""Decorators that keep from a method what would mislead it, and leave other mixtures untouched."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rtsep.offline.method import Mixture
from rtsep.offline.stft import SymmetricStft
from rtsep.runtime.jit import Floats

Separate = Callable[[Mixture], Floats]

_FAINT, _OFFSET = 3e-3, 0.03  # against the mixture's level, which is one
_PAUSE_SECONDS = 1  # less silence than this does no harm
_KEPT_SECONDS = 3  # enough for every method
_WINDOW_MS, _TOP_HZ = 32, 8000
_INVERTED = -0.4  # the mean cosine between the channels; no delay takes it below -0.22


def without_silent_ends(separate: Separate) -> Separate:
    """Silence would count in every median and mean."""

    def trimmed(mixture: Mixture) -> Floats:
        audio, rate = mixture.audio, mixture.sample_rate
        sounding = (np.abs(audio) > _FAINT).ravel()
        start, after = (int(x.argmax()) // audio.shape[1] for x in (sounding, sounding[::-1]))
        stop = max(len(audio) - after, min(start + _KEPT_SECONDS * rate, len(audio)))
        start = min(start, max(stop - _KEPT_SECONDS * rate, 0))
        if max(start, len(audio) - stop) < _PAUSE_SECONDS * rate:
            return separate(mixture)
        stems = _at_unit_level(separate, replace(mixture, audio=audio[start:stop]))
        stems = np.pad(stems, ((0, 0), (start, len(audio) - stop), (0, 0)))
        stems[-1, :start], stems[-1, stop:] = audio[:start], audio[stop:]
        return stems

    return trimmed


def without_offset(separate: Separate) -> Separate:
    """A constant would be demixed as the strongest source. It goes to the last stem."""

    def centred(mixture: Mixture) -> Floats:
        offsets = np.array([channel.mean() for channel in mixture.audio.T])
        if np.abs(offsets).max() < _OFFSET:
            return separate(mixture)
        stems = _at_unit_level(separate, replace(mixture, audio=mixture.audio - offsets))
        stems[-1] += offsets
        return stems

    return centred


def in_phase(separate: Separate) -> Separate:
    """No pan or delay explains two channels of which one is wired the wrong way round."""

    def upright(mixture: Mixture) -> Floats:
        if mixture.audio.shape[1] > 2 or _mean_cosine(mixture) > _INVERTED:
            return separate(mixture)
        signs = np.array([1, -1], np.float32)
        return separate(replace(mixture, audio=mixture.audio * signs)) * signs

    return upright


def _mean_cosine(mixture: Mixture) -> float:
    """Of the phase between two channels, in frames that do not overlap."""
    stft = SymmetricStft.of(mixture.sample_rate, _WINDOW_MS, overlaps=1)
    left, right = stft.forward(mixture.audio)[..., stft.bins_hz <= _TOP_HZ]
    cross = left * right.conj()
    return float(np.sum(cross.real / (np.abs(cross) + 1e-20)) / max(np.count_nonzero(cross), 1))


def _at_unit_level(separate: Separate, mixture: Mixture) -> Floats:
    level = np.float32(np.sqrt(np.mean(np.square(mixture.audio, dtype=np.float64))))
    return separate(replace(mixture, audio=mixture.audio / level)) * level
