"""Recordings from separate devices, as the channels of one, on the first device's clock."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import chain, count
from os import PathLike
from pathlib import Path
from tempfile import TemporaryFile, gettempdir

import numpy as np
from numpy.typing import ArrayLike

from rtsep import limits
from rtsep.engine.separator import as_samples
from rtsep.errors import AudioError, OutputError, ParameterError
from rtsep.io.blocks import BLOCK_FRAMES, even_blocks, silence, skipping
from rtsep.io.decoding import AudioFile
from rtsep.io.stem_files import StemFiles
from rtsep.offline.alignment.clocks import MAX_DRIFT, compare
from rtsep.offline.alignment.sketch import RATE, Sketch, resampled
from rtsep.output import check_not_input, replacing, writing
from rtsep.runtime.jit import Floats

_MIN_SECONDS = 3


@dataclass(frozen=True)
class RecordingClock:
    """Of one recording, by the first one's clock."""

    offset_s: float  # how much later it starts
    drift_ppm: float  # above zero if its clock runs fast, so that it has too many samples
    seconds: float
    channels: int


@dataclass(frozen=True)
class Alignment:
    timings: tuple[RecordingClock, ...]
    sample_rate: int  # the first recording's
    start_s: float  # where in the first recording the result starts
    seconds: float


@dataclass(frozen=True)
class _Recording:
    name: str
    sample_rate: int
    channels: int
    read: Callable[[], Iterable[Floats]]

    def blocks(self) -> Iterator[Floats]:
        return (np.where(np.abs(x) < limits.LOUDEST_SAMPLE, x, np.float32(0)) for x in self.read())


def align(
    recordings: Sequence[ArrayLike], sample_rates: int | Sequence[int], *, pad: bool = False
) -> tuple[Floats, Alignment]:
    """All their channels in order, as (frames, channels), and what was found.

    Each recording is (frames,) or (frames, channels). The result covers the time when all were
    running, or with `pad`, when any was.
    """
    rates = np.ravel(sample_rates).tolist()
    rates = rates * len(recordings) if len(rates) == 1 else rates
    if len(rates) != len(recordings):
        raise ParameterError("Give one sample rate, or one for each recording.")
    sources = [_of_array(f"recording {i + 1}", x, rates[i]) for i, x in enumerate(recordings)]
    alignment = _measure(sources, pad, lambda fraction: None)
    return np.concatenate(list(_merge(sources, alignment))), alignment


def align_files(
    paths: Sequence[str | PathLike[str]],
    output: str | PathLike[str],
    *,
    pad: bool = False,
    force: bool = False,
    on_progress: Callable[[float], None] = lambda fraction: None,
) -> Alignment:
    """Like `align`, from files of any length to a WAV file."""
    if (output := Path(output)).suffix.lower() != ".wav":
        raise OutputError(f"The result is a WAV file, so end its name with .wav, not {output}.")
    check_not_input([output], map(Path, paths))
    sources = [_of_file(Path(path)) for path in paths]
    if (channels := sum(each.channels for each in sources)) > limits.CHANNELS.high:
        raise AudioError(
            f"Together these have {channels} channels, and rtsep separates at most "
            f"{limits.CHANNELS.high:g}; leave a file out, or make some mono (ffmpeg -ac 1)."
        )
    with replacing(output, force=force) as temporary:
        alignment = _measure(sources, pad, lambda fraction: on_progress(fraction / 2))
        rate, frames = alignment.sample_rate, 0
        with StemFiles([temporary], rate, channels) as file:
            for block in _merge(sources, alignment):
                file.write(block[None])
                frames += len(block)
                on_progress((1 + frames / rate / alignment.seconds) / 2)
    return alignment


def _of_array(name: str, audio: ArrayLike, sample_rate: int) -> _Recording:
    samples = as_samples(audio)
    frames = samples if samples.ndim == 2 else samples[:, None]
    blocks = partial(np.array_split, frames, len(frames) // BLOCK_FRAMES + 1)
    channels = limits.CHANNELS.check_whole(frames.shape[1])
    return _Recording(name, limits.SAMPLE_RATE.check_whole(sample_rate), channels, blocks)


def _of_file(path: Path) -> _Recording:
    readings = count()

    def read() -> Iterator[Floats]:
        with AudioFile(path) as file:
            yield from file
            if not next(readings):
                file.log_notes()

    if path.is_fifo():
        raise AudioError(f"Cannot read the pipe {path} twice; save it as a file first.")
    with AudioFile(path) as file:
        return _Recording(str(path), file.sample_rate, file.channels, read)


def _measure(sources: list[_Recording], pad: bool, report: Callable[[float], None]) -> Alignment:
    limits.RECORDINGS.check(len(sources))
    timings, reference = [], None
    with ExitStack() as stack, writing(Path(gettempdir(), "rtsep")):
        for number, source in enumerate(sources):
            report(number / len(sources))
            sketch = Sketch(
                source.blocks(), source.sample_rate, stack.enter_context(TemporaryFile())
            )
            if sketch.samples < _MIN_SECONDS * RATE:
                raise AudioError(
                    f"Aligning needs {_MIN_SECONDS} s, and {source.name} is too short."
                )
            clock = compare(reference, sketch) if reference else (0, 0)
            if clock is None:
                raise AudioError(
                    f"{sources[0].name} and {source.name} share no sound; they must hear the same "
                    f"{_MIN_SECONDS} s or more, with clocks within {1e6 * MAX_DRIFT:g} ppm."
                )
            reference, (offset, drift) = reference or sketch, map(float, clock)
            seconds = sketch.frames / source.sample_rate / (1 + drift)
            timings.append(RecordingClock(offset / RATE, 1e6 * drift, seconds, source.channels))
    starts, ends = zip(*((x.offset_s, x.offset_s + x.seconds) for x in timings), strict=True)
    start, end = (min(starts), max(ends)) if pad else (max(starts), min(ends))
    if end <= start:
        raise AudioError("At no time were all the devices recording; pad with silence (--pad).")
    return Alignment(tuple(timings), sources[0].sample_rate, start, end - start)


def _merge(sources: list[_Recording], alignment: Alignment) -> Iterator[Floats]:
    rate, streams = alignment.sample_rate, []
    frames = round(alignment.seconds * rate)
    for source, timing in zip(sources, alignment.timings, strict=True):
        true_rate = source.sample_rate * (1 + timing.drift_ppm / 1e6)
        blocks = resampled(source.blocks(), true_rate, rate, source.channels)
        start = round(alignment.start_s * rate) - round(timing.offset_s * rate)
        stream = chain(silence(-start, source.channels), skipping(start, blocks))
        streams.append(even_blocks(chain(stream, silence(frames, source.channels))))
    for remaining in range(frames, 0, -BLOCK_FRAMES):
        yield np.hstack([next(stream)[:remaining] for stream in streams])
