"""From what the user hands over to one mono signal per source, without its silences.

Long examples are sampled as they are read, so memory does not grow with them.
"""

import heapq
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soxr
from numpy.typing import ArrayLike

from rtsep import limits
from rtsep.engine.separator import as_samples
from rtsep.errors import AudioError, ParameterError
from rtsep.io.blocks import BLOCK_FRAMES
from rtsep.io.decoding import AudioFile, audio_files
from rtsep.runtime.jit import Floats

OneExample = ArrayLike | os.PathLike[str]
Example = OneExample | Sequence[OneExample]

_TOP_RATE = 48000
_BLOCK_SECONDS = 0.02
_SILENCE_DBFS = -80
_RANGE_DB = 45  # blocks this far under a recording's loud ones count as silence too
_KEPT_BLOCKS = 3  # on each side of a sound: its attack and decay
_MAX_SAMPLES = 240 * _TOP_RATE  # per source
_BLOCKS_PER_PIECE = 8


class _Piece(NamedTuple):
    recording: int
    position: int
    sample_rate: int
    audio: Floats


def _recordings(
    example: Example, sample_rate: int | None
) -> Iterator[tuple[Iterable[Floats], int]]:
    """The blocks of each, and its rate."""
    if isinstance(example, str | os.PathLike):
        for path in audio_files(Path(os.path.expanduser(example))):
            with AudioFile(path) as file:
                yield file, file.sample_rate
                file.log_notes()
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
        blocks = np.split(samples, range(BLOCK_FRAMES, len(samples), BLOCK_FRAMES))
        yield blocks, limits.SAMPLE_RATE.check_whole(sample_rate)


def _mono(blocks: Iterator[Floats]) -> Iterator[Floats]:
    """The channels' mean, each in the polarity of the loudest so that none cancels another."""
    covariance, polarity = np.zeros(()), np.zeros(())
    while piece := list(islice(blocks, _BLOCKS_PER_PIECE)):
        samples = np.concatenate(piece)
        samples[~(np.abs(samples) < limits.LOUDEST_SAMPLE)] = 0
        centred = samples - samples.sum(axis=0) / max(len(samples), 1)
        covariance = covariance + centred.T @ centred
        signs = np.where(covariance[covariance.diagonal().argmax()] < 0, -1, 1)
        polarity = -signs if np.sum(signs * polarity) < 0 else signs  # as before, or it would click
        yield samples @ (polarity / len(polarity)).astype(np.float32)


def _pieces(example: Example, sample_rate: int | None) -> Iterator[_Piece]:
    """A few seconds at a time, leaving out those that are all silence."""
    for recording, (blocks, rate) in enumerate(_recordings(example, sample_rate)):
        for position, audio in enumerate(_mono(iter(blocks))):
            if (_blocks(audio, rate).var(axis=1) > 10 ** (_SILENCE_DBFS / 10)).any():
                yield _Piece(recording, position, rate, audio)


def _sample(pieces: Iterable[_Piece]) -> Iterator[tuple[Floats, int]]:
    """What fits in `_MAX_SAMPLES`, drawn from all of them alike and joined again by recording."""
    rng, samples = np.random.default_rng(0), 0
    lots: list[tuple[float, _Piece]] = []
    for piece in pieces:
        heapq.heappush(lots, (rng.random(), piece))
        samples += len(piece.audio)
        while samples > _MAX_SAMPLES:
            samples -= len(heapq.heappop(lots)[1].audio)
    drawn = sorted(piece for _, piece in lots)
    for (_, rate), run in groupby(drawn, lambda piece: (piece.recording, piece.sample_rate)):
        audio = np.concatenate([piece.audio for piece in run])
        audio -= audio.mean(dtype=np.float64)
        yield audio, rate


def _blocks(audio: Floats, sample_rate: int) -> Floats:
    size = round(_BLOCK_SECONDS * sample_rate)
    return audio[: len(audio) // size * size].reshape(-1, size)


def _without_silence(audio: Floats, sample_rate: int) -> tuple[Floats, float]:
    """Also returns how many seconds had sound."""
    blocks = _blocks(audio, sample_rate)
    power = blocks.var(axis=1)
    sounding = power > 10 ** (_SILENCE_DBFS / 10)
    if not sounding.any():
        return audio[:0], 0.0
    sounding &= power > np.percentile(power[sounding], 95) * 10 ** (-_RANGE_DB / 10)
    near = np.convolve(sounding, np.ones(2 * _KEPT_BLOCKS + 1))[_KEPT_BLOCKS:-_KEPT_BLOCKS] > 0
    # Short gaps belong to the sound; the margins before and after it do not.
    first, last = np.flatnonzero(sounding)[[0, -1]]
    return blocks[near].ravel(), int(near[first : last + 1].sum()) * blocks.shape[1] / sample_rate


def gather(
    examples: Mapping[str, Example], sample_rate: int | None
) -> tuple[dict[str, Floats], int]:
    """Each source's sound, and their common rate: the highest that every source can fill.

    Above it, a source with a narrower recording would seem silent and lose its treble.
    """
    sources = {}
    for name, example in examples.items():
        clips, seconds = [], 0.0
        for samples, rate in _sample(_pieces(example, sample_rate)):
            audio, sounding_seconds = _without_silence(samples, rate)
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
