"""Many files at once, on all cores. The kernels, the FFT and BLAS all release the GIL."""

import os
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from pathlib import Path
from threading import Event
from typing import Any

from threadpoolctl import threadpool_limits

from rtsep.errors import AudioError, RtsepError
from rtsep.io.decoding import audio_files
from rtsep.offline.files import Written, separate_file
from rtsep.offline.options import SeparationOptions
from rtsep.output import file_names


def input_files(paths: Iterable[Path], output: Path) -> list[Path]:
    """A folder stands for its audio files, but not for the stems of an earlier run inside it."""
    files, stems = [], output.resolve()
    for path in paths:
        inside = path.resolve() in stems.parents
        files += [x for x in audio_files(path) if not (inside and stems in x.resolve().parents)]
    if not files:
        raise AudioError(f"The only audio files there are in {output}; choose another output.")
    return list(dict.fromkeys(files))


def separate_files(
    paths: Sequence[Path],
    options: SeparationOptions,
    folder: Path,
    on_progress: Callable[[float], None],
    **file_options: Any,
) -> Generator[tuple[Path, Written | RtsepError], None, None]:
    """Each file's outcome, in order. One bad file does not stop the rest; closing this does.

    The `file_options` are `separate_file`'s.
    """
    fractions, cancelled = dict.fromkeys(paths, 0.0), Event()

    def run(path: Path, name: str) -> Written | RtsepError:
        def report(fraction: float) -> None:
            if cancelled.is_set():
                raise CancelledError
            fractions[path] = fraction
            on_progress(sum(fractions.values()) / len(fractions))

        try:
            report(0)
            return separate_file(path, options, folder / name, on_progress=report, **file_options)
        except RtsepError as error:
            return error
        finally:
            fractions[path] = 1

    cores = os.cpu_count() or 1
    with threadpool_limits(1 if len(paths) > 1 else None), ThreadPoolExecutor(cores) as pool:
        try:
            outcomes = pool.map(run, paths, file_names(path.stem for path in paths))
            yield from zip(paths, outcomes, strict=True)
        finally:
            cancelled.set()
