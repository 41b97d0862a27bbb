"""Audio that is read a span at a time, so that a case of any length fits in memory."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Protocol

import numpy as np

from rtsep.runtime.jit import Floats

_BLOCK_FRAMES = 65536


class Signal(Protocol):
    """Slicing gives (frames, channels). An array is one, and so is a `Spool`."""

    def __len__(self) -> int: ...

    def __getitem__(self, span: slice, /) -> Floats: ...


@dataclass(frozen=True)
class Derived:
    """A function of other signals, frame by frame, worked out as it is read."""

    function: Callable[..., Floats]
    signals: Sequence[Signal]

    def __len__(self) -> int:
        return len(self.signals[0])

    def __getitem__(self, span: slice) -> Floats:
        return self.function(*(signal[span] for signal in self.signals))


def summed(signals: Sequence[Signal]) -> Signal:
    return Derived(lambda *parts: reduce(np.add, parts), signals)


def first_channels(signal: Signal, count: int) -> Signal:
    return Derived(lambda part: part[:, :count], [signal])


def blocks_of(signal: Signal) -> Iterator[Floats]:
    return (signal[at : at + _BLOCK_FRAMES] for at in range(0, len(signal), _BLOCK_FRAMES))


def energy(signal: Signal) -> float:
    return sum(_inner(block, block) for block in blocks_of(signal))


def inner(a: Signal, b: Signal) -> float:
    return sum(map(_inner, blocks_of(a), blocks_of(b)))


def _inner(a: Floats, b: Floats) -> float:
    """Summed in double precision, without a copy."""
    return float(np.einsum("fc,fc->", a, b, dtype=np.float64))
