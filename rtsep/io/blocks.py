"""Streams of audio in blocks of (frames, channels)."""

from collections.abc import Iterable, Iterator

import numpy as np

from rtsep.runtime.jit import Floats

BLOCK_FRAMES = 16384


def silence(frames: int, channels: int) -> Iterator[Floats]:
    """Nothing if `frames` is negative."""
    for remaining in range(frames, 0, -BLOCK_FRAMES):
        yield np.zeros((min(remaining, BLOCK_FRAMES), channels), np.float32)


def even_blocks(blocks: Iterable[Floats]) -> Iterator[Floats]:
    """The same audio in blocks of `BLOCK_FRAMES`, but for the last."""
    waiting: list[Floats] = []
    for block in blocks:
        whole = np.concatenate([*waiting, block]) if waiting else block
        *full, rest = np.split(whole, range(BLOCK_FRAMES, len(whole) + 1, BLOCK_FRAMES))
        yield from full
        waiting = [rest] if len(rest) else []
    yield from waiting


def skipping(frames: int, blocks: Iterable[Floats]) -> Iterator[Floats]:
    """All of it if `frames` is negative."""
    for block in blocks:
        if frames < len(block):
            yield block[max(frames, 0) :]
        frames -= len(block)
