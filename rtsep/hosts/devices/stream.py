"""What any stream offers: a C function is called with each block, on a thread of the stream's."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rtsep.engine.graph import AudioGraph
from rtsep.engine.resampler import AsyncResampler
from rtsep.errors import DeviceError
from rtsep.hosts.devices.device import Device

_PRIORITY = 60
_STALL_SECONDS = 2.0


@contextmanager
def real_time_priority() -> Iterator[None]:
    """For this thread and any that it starts, where that is permitted."""
    policy = None
    with suppress(AttributeError, OSError):  # not Linux, or not permitted
        previous = os.sched_getscheduler(0), os.sched_getparam(0)
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(_PRIORITY))
        policy = previous
    try:
        yield
    finally:
        if policy:
            os.sched_setscheduler(0, *policy)


class Stream(ABC):
    """Of float32 samples. It advances `counter.frames`: when a device dies, that just stops."""

    latency_seconds: float

    def __init__(self, devices: list[Device], counter: AudioGraph | AsyncResampler) -> None:
        self.name = " and ".join(dict.fromkeys(repr(device.name) for device in devices))
        self._counter, self._seen_frames, self._idle_seconds = counter, counter.frames, 0.0
        self.flowed = False  # whether `watch` has seen any audio

    @abstractmethod
    def start(self) -> None: ...

    @abstractmethod
    def close(self, keep: object) -> bool:
        """False if it had to be left open. `keep` then stays alive, in case the callback runs."""

    @property
    @abstractmethod
    def load(self) -> float:
        """The share of the time that the callback takes."""

    def watch(self, interval_seconds: float) -> None:
        """Call at this interval. Adding up intervals survives the process being suspended."""
        frames = self._counter.frames
        if frames != self._seen_frames:
            self._seen_frames, self._idle_seconds, self.flowed = frames, 0.0, True
        else:
            self._idle_seconds += interval_seconds
        if self._idle_seconds > _STALL_SECONDS:
            raise self._lost(f"no audio for {_STALL_SECONDS:g} s")

    def _lost(self, cause: str) -> DeviceError:
        return DeviceError(f"Lost {self.name}: {cause}; reconnect it.")
