"""A recording of any length, reduced to what shows when its sounds happen."""

from collections.abc import Iterable, Iterator
from typing import IO

import numpy as np
import soxr

from rtsep.offline.stft import SymmetricStft
from rtsep.runtime.jit import Floats

RATE = 16000
HOP = 512  # between the rows of `Sketch.onsets`
_BAND_EDGES = np.unique(np.geomspace(8, HOP, 17).astype(int))[:-1]
_HOPS_AT_ONCE = 1024
_BYTES = np.dtype(np.float32).itemsize


def resampled(blocks: Iterable[Floats], rate: float, to: float, channels: int) -> Iterator[Floats]:
    if rate == to:
        yield from blocks
        return
    stream = soxr.ResampleStream(rate, to, channels)
    yield from (stream.resample_chunk(np.ascontiguousarray(block)) for block in blocks)
    yield stream.resample_chunk(np.zeros((0, channels), np.float32), last=True)


class Sketch:
    """One channel at `RATE`, kept in `file` so that memory stays flat, and its onsets."""

    def __init__(self, blocks: Iterable[Floats], sample_rate: int, file: IO[bytes]) -> None:
        self._file, self.frames = file, 0  # at the recording's own rate
        for block in resampled(map(self._mono, blocks), sample_rate, RATE, 1):
            file.write(block.tobytes())
        self.samples = file.tell() // _BYTES
        starts = range(0, self.samples + 1, _HOPS_AT_ONCE * HOP)
        powers = np.concatenate([self._powers(at) for at in starts])[: self.samples // HOP + 1]
        levels = np.log(powers + 1e-4 * powers.mean(axis=0) + 1e-30)
        rises = np.maximum(np.diff(levels, axis=0, prepend=levels[:1]), 0)
        self.onsets: Floats = rises - rises.mean(axis=0)  # (hops, bands)

    def read(self, start: int, samples: int) -> Floats:
        """With silence beyond both ends."""
        early = min(max(0, -start), samples)
        self._file.seek(max(0, start) * _BYTES)
        found = np.frombuffer(self._file.read((samples - early) * _BYTES), np.float32)
        return np.pad(found, (early, samples - early - len(found)))

    def _powers(self, start: int) -> Floats:
        audio = self.read(start, (_HOPS_AT_ONCE + 1) * HOP)[:, None]
        spectra = SymmetricStft(RATE, HOP, overlaps=2).forward(audio)[0, 1 : _HOPS_AT_ONCE + 1]
        return np.add.reduceat(np.abs(spectra) ** 2, _BAND_EDGES, axis=1)

    def _mono(self, block: Floats) -> Floats:
        self.frames += len(block)
        # The weights differ, so that channels in antiphase do not cancel.
        return block @ (0.5 ** np.arange(block.shape[1], dtype=np.float32))[:, None]
