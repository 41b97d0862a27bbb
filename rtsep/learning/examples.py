"""From what the user hands over to one mono signal per source, without its silences."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import soxr
from numpy.typing import ArrayLike

from rtsep import limits
from rtsep.dsp.jit import Floats
from rtsep.engine.separator import as_samples
from rtsep.errors import AudioError, ParameterError
from rtsep.hosts.decoding import audio_files, read_audio

OneExample = ArrayLike | os.PathLike[str]
Example = OneExample | Sequence[OneExample]

_TOP_RATE = 48000
_BLOCK_SECONDS = 0.02
_SILENCE_DBFS = -80
_RANGE_DB = 45  # blocks this far under a recording's loud ones count as silence too
_KEPT_BLOCKS = 3  # on each side of a sound: its attack and decay


def _recordings(example: Example, sample_rate: int | None) -> Iterator[tuple[Floats, int]]:
    if isinstance(example, str | os.PathLike):
        path = Path(os.path.expanduser(example))
        yield from map(read_audio, audio_files(path))
    elif isinstance(example, list | tuple) and all(
        isinstance(each, str | os.PathLike | np.ndarray) for each in example
    ):
        for each in example:
            yield from _recordings(each, sample_rate)
    else:
        samples = as_samples(example)  # type: ignore[arg-type]
        if sample_rate is None:
            raise ParameterError("Examples given as arrays need their sample_rate=.")
        samples = samples if samples.ndim == 2 else samples[:, None]
        limits.CHANNELS.check(samples.shape[1])
        yield samples, limits.SAMPLE_RATE.check_whole(sample_rate)


def _mono(samples: Floats) -> Floats:
    """The channels' mean, each in the polarity of the loudest so that none cancels another."""
    samples = np.where(np.abs(samples) < limits.LOUDEST_SAMPLE, samples, np.float32(0))
    samples -= samples.sum(axis=0, dtype=np.float64) / max(len(samples), 1)
    covariance = samples.T @ samples
    polarity = np.where(covariance[covariance.diagonal().argmax()] < 0, -1, 1)
    return samples @ (polarity / len(polarity)).astype(np.float32)


def _without_silence(audio: Floats, sample_rate: int) -> tuple[Floats, float]:
    """Also returns how many seconds had sound."""
    size = round(_BLOCK_SECONDS * sample_rate)
    blocks = audio[: len(audio) // size * size].reshape(-1, size)
    power = blocks.var(axis=1)
    sounding = power > 10 ** (_SILENCE_DBFS / 10)
    if not sounding.any():
        return audio[:0], 0.0
    sounding &= power > np.percentile(power[sounding], 95) * 10 ** (-_RANGE_DB / 10)
    near = np.convolve(sounding, np.ones(2 * _KEPT_BLOCKS + 1))[_KEPT_BLOCKS:-_KEPT_BLOCKS] > 0
    # Short gaps belong to the sound; the margins before and after it do not.
    first, last = np.flatnonzero(sounding)[[0, -1]]
    return blocks[near].ravel(), int(near[first : last + 1].sum()) * size / sample_rate


def gather(
    examples: Mapping[str, Example], sample_rate: int | None
) -> tuple[dict[str, Floats], int]:
    """Each source's sound, and their common rate: the highest that every source can fill.

    Above it, a source with a narrower recording would seem silent and lose its treble.
    """
    sources = {}
    for name, example in examples.items():
        clips, seconds = [], 0.0
        for samples, rate in _recordings(example, sample_rate):
            audio, sounding_seconds = _without_silence(_mono(samples), rate)
            clips += [(audio, rate)] if len(audio) else []
            seconds += sounding_seconds
        if seconds < limits.MIN_EXAMPLE_SECONDS - _BLOCK_SECONDS:
            raise AudioError(
                f"The example of {name!r} has {seconds:.1f} s of sound; "
                f"give at least {limits.MIN_EXAMPLE_SECONDS:g} s that is not silence."
            )
        sources[name] = clips
    common = min(_TOP_RATE, *(max(rate for _, rate in clips) for clips in sources.values()))
    sounds = {
        name: np.concatenate([soxr.resample(audio, rate, common) for audio, rate in clips])
        for name, clips in sources.items()
    }
    return sounds, common
