"""Long signals in overlapping pieces, so that memory stays flat. Time is the last axis but one."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from rtsep.dsp.windows import rise
from rtsep.runtime.jit import Floats

_USUAL_FLOW = 8 * 2 * 48000  # samples of stems a second
_LEAST_SHARE = 1 / 3
_BLOCK_FRAMES = 32768


def piece_share(sample_rate: int, channels: int, sources: int) -> float:
    """Of its usual length, how long a piece should be so that it takes the usual memory."""
    return min(max(_USUAL_FLOW / (sample_rate * channels * sources), _LEAST_SHARE), 1)


def cut(blocks: Iterable[Floats], length: int, overlap: int) -> Iterator[Floats]:
    """Pieces of `length`. The last has from half to 1.5 times that, unless it is the only one."""
    waiting, frames = [], 0
    for block in blocks:
        waiting.append(block)
        frames += block.shape[-2]
        while frames >= 1.5 * length:
            whole = np.concatenate(waiting, axis=-2)
            waiting, frames = [whole[..., length - overlap :, :]], frames - (length - overlap)
            yield whole[..., :length, :]
    if frames:
        waiting = [np.concatenate(waiting, axis=-2)]
        yield waiting.pop()


def join(pieces: Iterable[Floats], overlap: int) -> Iterator[Floats]:
    """Blocks that follow one another, with each overlap crossfaded. Changes the pieces."""
    fade, tail = (rise(overlap) ** 2).astype(np.float32)[:, None], None
    for piece in pieces:
        if tail is not None:
            piece[..., :overlap, :] = tail + fade * (piece[..., :overlap, :] - tail)
        tail = piece[..., -overlap:, :].copy()
        # Small copies, so that whoever keeps a block does not keep the piece.
        end = piece.shape[-2] - overlap
        for start in range(0, end, _BLOCK_FRAMES):
            yield piece[..., start : min(start + _BLOCK_FRAMES, end), :].copy()
        del piece
    if tail is not None:
        yield tail


def piecewise(
    work: Callable[[Floats], Floats],
    blocks: Iterable[Floats],
    sample_rate: int,
    seconds: float,
    overlap_seconds: float,
) -> Iterator[Floats]:
    overlap = round(overlap_seconds * sample_rate)
    return join(map(work, cut(blocks, round(seconds * sample_rate), overlap)), overlap)
