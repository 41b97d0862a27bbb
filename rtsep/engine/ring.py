"""A lock-free queue of rows, for one writing and one reading thread."""

import numpy as np

from rtsep.runtime.jit import Floats, kernel
from rtsep.runtime.structs import Atomic, Matrix, Struct


class Ring(Struct):
    written: Atomic = 0  # rows, ever
    read: Atomic = 0
    dropped: Atomic = 0
    rows: Matrix  # their number is a power of two


def plan_ring(min_rows: float, width: int) -> Ring:
    return Ring(rows=np.zeros((1 << int(min_rows).bit_length(), width), np.float32))


@kernel
def push(ring: Ring, block: Floats) -> None:
    """Append (rows, width). The writer never waits: a block that does not fit is dropped."""
    rows, written = ring.rows, ring.written
    if written + len(block) - ring.read > len(rows):
        ring.dropped += len(block)
        return
    for i in range(len(block)):
        row = rows[(written + i) & (len(rows) - 1)]
        for column in range(len(row)):
            row[column] = block[i, column]
    ring.written = written + len(block)


@kernel
def pop(ring: Ring, out: Floats) -> int:
    """Move the oldest rows into `out`, (rows, width); returns how many."""
    rows, read = ring.rows, ring.read
    count = min(ring.written - read, len(out))
    for i in range(count):
        row = rows[(read + i) & (len(rows) - 1)]
        for column in range(len(row)):
            out[i, column] = row[column]
    ring.read = read + count
    return count


def drain(ring: Ring) -> Floats:
    """All the rows that wait."""
    out = np.empty((ring.written - ring.read, ring.rows.shape[1]), np.float32)
    return out[: pop(ring, out)]
