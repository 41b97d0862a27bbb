"""Separating raw samples on their way from one program to another."""

from collections.abc import Iterator
from io import BufferedIOBase

import numpy as np

from rtsep.engine.aligned import aligned_stems
from rtsep.engine.mixer import Faders, mix, plan_mixer, sum_stems
from rtsep.engine.separator import Separator
from rtsep.errors import AudioError
from rtsep.io.pcm import SampleFormat
from rtsep.runtime.jit import Floats

_READ_BYTES = 65536


def mixed_blocks(
    source: BufferedIOBase, separator: Separator, faders: Faders, sample_format: SampleFormat
) -> Iterator[bytes]:
    """The mix of whatever has arrived. In all, it lines up with the input and is as long."""
    mixer = plan_mixer(faders.gains(separator.sources), separator.sample_rate)
    combine = sum_stems if sample_format.kind == "f" else mix  # only integers would clip
    frame_bytes, pending = separator.channels * sample_format.width_bytes, b""

    def blocks() -> Iterator[Floats]:
        nonlocal pending
        while data := source.read1(_READ_BYTES):
            data = pending + data
            whole = len(data) - len(data) % frame_bytes
            pending = data[whole:]
            yield sample_format.decode(data[:whole]).reshape(-1, separator.channels)

    for stems in aligned_stems(separator, blocks()):
        mixed = np.empty(stems.shape[1:], np.float32)
        combine(mixer, np.ascontiguousarray(stems), mixed)
        yield sample_format.encode(mixed)
    if pending:
        raise AudioError("The input ended in the middle of a frame; check its format and channels.")
