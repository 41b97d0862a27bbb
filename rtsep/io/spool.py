"""Audio of any length, kept on disk."""

import weakref
from pathlib import Path
from tempfile import SpooledTemporaryFile

import numpy as np

from rtsep.runtime.jit import Floats

_IN_MEMORY_BYTES = 2**22


class Spool:
    """Slicing gives float32 (frames, channels). Its file goes with it, however the process ends."""

    def __init__(self, channels: int, folder: Path | None = None) -> None:
        self.channels, self.peak, self._frames = channels, 0.0, 0
        where = None if folder is None else str(folder)
        self._file = SpooledTemporaryFile(_IN_MEMORY_BYTES, dir=where)  # noqa: SIM115
        self.close = weakref.finalize(self, self._file.close)

    def append(self, block: Floats) -> None:
        self._file.seek(4 * self.channels * self._frames)
        self._file.write(np.ascontiguousarray(block, np.float32).data)
        self._frames += len(block)
        self.peak = max(self.peak, float(np.abs(block).max(initial=0)))

    def __len__(self) -> int:
        return self._frames

    def __getitem__(self, span: slice) -> Floats:
        start, stop, _ = span.indices(self._frames)
        block = np.empty((max(stop - start, 0), self.channels), np.float32)
        self._file.seek(4 * self.channels * start)
        self._file.readinto(block.data)
        return block
