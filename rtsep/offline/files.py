"""Separating a file into files, in flat memory. Stems appear only once they are whole."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import soundfile

from rtsep.errors import AudioError
from rtsep.io.decoding import AudioFile
from rtsep.io.stem_files import StemFiles, native_name, sound_errors, stem_paths
from rtsep.offline.options import SeparationOptions
from rtsep.output import check_free, replacing
from rtsep.runtime.jit import Floats

_BLOCK_FRAMES = 65536
_LONG_RUN_SECONDS = 5
_FULL_SCALE = 1 - 2**-23  # of 24 bits


@dataclass(frozen=True)
class Written:
    paths: list[Path]
    gain_db: float  # below zero if all stems were turned down, so that none clips


def separate_file(
    path: Path,
    options: SeparationOptions,
    folder: Path,
    *,
    suffix: str = ".wav",
    force: bool = False,
    on_progress: Callable[[float], None] = lambda fraction: None,
    on_long_run: Callable[[Path, float], None] = lambda path, expected_seconds: None,
) -> Written:
    """Write `folder/<source>.wav` or `.flac`. `on_progress` may raise to cancel."""

    def paths_of(count: int | None) -> list[Path]:
        return [each.with_suffix(suffix) for each in stem_paths(folder, options.names(count))]

    check_free(paths_of(None), force)
    with AudioFile(path) as audio, ExitStack() as stack:
        stems = options.stems(
            audio,
            audio.sample_rate,
            audio.channels,
            lambda seconds: on_progress(seconds / max(audio.seconds, seconds, 1e-9)),
        )
        try:
            options.check_length(audio.seconds)
            seconds = options.expected_seconds(audio.seconds, audio.sample_rate)
            if seconds > _LONG_RUN_SECONDS:
                on_long_run(path, seconds)
            first = next(stems)
        except AudioError as error:
            named = f" {path}: " in str(error)  # as the decoder's errors are
            raise error if named else AudioError(f"Cannot separate {path}: {error}") from None
        paths = paths_of(len(first))
        temporaries = [stack.enter_context(replacing(each, force=force)) for each in paths]
        peak = _write(chain([first], stems), temporaries, audio.sample_rate, audio.channels)
        gain = _FULL_SCALE / max(peak, _FULL_SCALE) if suffix == ".flac" else 1
        for each in temporaries if suffix == ".flac" else ():
            _turn_into_flac(each, gain)
    return Written(paths, 20 * math.log10(gain))


def _write(blocks: Iterable[Floats], paths: Sequence[Path], rate: int, channels: int) -> float:
    """Returns the peak."""
    peak = 0.0
    with StemFiles(paths, rate, channels) as files:
        for stems in blocks:
            files.write(stems)
            peak = max(peak, float(np.abs(stems).max(initial=0)))
    return peak


def _turn_into_flac(path: Path, gain: float) -> None:
    """FLAC clips at full scale, so it is encoded only once the peak of all stems is known."""
    with (
        sound_errors(path.parent),
        replacing(path, force=True) as temporary,
        soundfile.SoundFile(native_name(path)) as wav,
        soundfile.SoundFile(
            native_name(temporary), "w", wav.samplerate, wav.channels, "PCM_24", format="FLAC"
        ) as flac,
    ):
        for block in wav.blocks(_BLOCK_FRAMES):
            flac.write(block * gain)
