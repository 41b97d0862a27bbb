"""Separating whole signals and files, with the stream's delay taken out."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from rtsep.dsp.jit import Floats
from rtsep.engine.separator import Separator, as_samples
from rtsep.hosts.decoding import AudioFile
from rtsep.hosts.stem_files import StemFiles, stem_paths
from rtsep.output import replacing
from rtsep.preset.model import Preset

_BLOCK_FRAMES = 65536


def aligned_stems(separator: Separator, blocks: Iterable[Floats]) -> Iterator[Floats]:
    """Blocks of stems that line up with the input and add up to its length."""
    early = separator.latency_samples
    for block in chain(blocks, [np.zeros((early, separator.channels), np.float32)]):
        yield separator.process(block)[:, early:]
        early = max(0, early - len(block))


def separate(
    audio: ArrayLike, sample_rate: int, preset: Preset, *, latency_ms: float | None = None
) -> dict[str, Floats]:
    """Split `audio`, (frames,) or (frames, channels), into float32 stems of its shape, by name."""
    samples = as_samples(audio)
    frames = samples if samples.ndim == 2 else samples[:, None]
    separator = Separator(preset, sample_rate, frames.shape[1], latency_ms=latency_ms)
    blocks = (frames[at : at + _BLOCK_FRAMES] for at in range(0, len(frames), _BLOCK_FRAMES))
    stems, done = np.empty((len(preset.sources), *frames.shape), np.float32), 0
    for block in aligned_stems(separator, blocks):
        stems[:, done : done + block.shape[1]] = block
        done += block.shape[1]
    return dict(zip(preset.sources, stems.reshape(len(stems), *samples.shape), strict=True))


def separate_file(
    path: Path,
    preset: Preset,
    folder: Path,
    *,
    force: bool = False,
    on_progress: Callable[[float], None] = lambda fraction: None,
) -> list[Path]:
    """Write `folder/<source>.wav`, in flat memory. The stems appear only once they are whole."""
    paths = stem_paths(folder, preset.sources)
    with AudioFile(path) as audio, ExitStack() as stack:
        separator = Separator(preset, audio.sample_rate, audio.channels)
        temporaries = [stack.enter_context(replacing(each, force=force)) for each in paths]
        files = stack.enter_context(StemFiles(temporaries, audio.sample_rate, audio.channels))
        seconds = 0.0
        for stems in aligned_stems(separator, audio):
            files.write(stems)
            seconds += stems.shape[1] / audio.sample_rate
            on_progress(seconds / max(audio.seconds, seconds, 1e-9))
    return paths
