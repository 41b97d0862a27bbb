"""Many files at once, on all cores. The kernels, the FFT and BLAS all release the GIL."""

import os
from collections.abc import Callable, Generator, Mapping
from concurrent.futures import CancelledError, ThreadPoolExecutor
from pathlib import Path
from threading import Event

from threadpoolctl import threadpool_limits

from rtsep.errors import OUT_OF_MEMORY, AudioError, RtsepError
from rtsep.offline.files import Progress, Written
from rtsep.output import Inputs, no_empty_folders


def write_all(
    write: Callable[..., Written], outputs: Mapping[Path, Path], on_progress: Progress
) -> Generator[tuple[Path, Written | RtsepError], None, None]:
    """Each input's outcome, in order. One bad file does not stop the rest; closing this does.

    `write` is `write_stems` or `write_mix`, with its request.
    """
    fractions, cancelled, inputs = dict.fromkeys(outputs, 0.0), Event(), Inputs(outputs)

    def run(path: Path) -> Written | RtsepError:
        def report(fraction: float) -> None:
            if cancelled.is_set():
                raise CancelledError
            fractions[path] = fraction
            on_progress(sum(fractions.values()) / len(fractions))

        try:
            report(0)
            return write(path, outputs[path], inputs=inputs, on_progress=report)
        except RtsepError as error:
            return error.with_traceback(None)  # which would keep the file's audio in memory
        except MemoryError:
            return AudioError(f"Cannot separate {path}: {OUT_OF_MEMORY}")
        finally:
            fractions[path] = 1

    with (
        no_empty_folders(outputs.values()),
        threadpool_limits(1 if len(outputs) > 1 else None),
        ThreadPoolExecutor(os.cpu_count()) as pool,
    ):
        try:
            yield from zip(outputs, pool.map(run, outputs), strict=True)
        finally:
            cancelled.set()
