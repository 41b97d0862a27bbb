"""Many states in little more than the room of one: what they have in common is stored once."""

import numpy as np
from numpy.typing import NDArray

from rtsep.runtime.structs import LINE_BYTES


class Pool:
    """Every array of a state starts on a cache line, so equal arrays give equal lines."""

    def __init__(self) -> None:
        self._numbers: dict[bytes, int] = {}

    def add(self, buffer: NDArray[np.uint8]) -> list[list[int]]:
        """Returns what to copy into zeros to get it back: (to, from, length), in bytes."""
        lines = np.pad(buffer, (0, -len(buffer) % LINE_BYTES)).reshape(-1, LINE_BYTES)
        spans: list[list[int]] = []
        ends = None
        for i in np.flatnonzero(lines.any(axis=1)).tolist():
            number = self._numbers.setdefault(lines[i].tobytes(), len(self._numbers))
            if (i, number) != ends:
                spans.append([i * LINE_BYTES, number * LINE_BYTES, 0])
            spans[-1][2] += LINE_BYTES
            ends = i + 1, number + 1
        return spans

    def __bytes__(self) -> bytes:
        return b"".join(self._numbers)
