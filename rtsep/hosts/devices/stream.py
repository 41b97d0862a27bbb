"""A PortAudio stream whose callback is a C function."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress

from rtsep.engine.graph import AudioGraph
from rtsep.engine.resampler import AsyncResampler
from rtsep.errors import DeviceError
from rtsep.hosts.devices.portaudio import Device, hushed, library, mark_wedged

_PRIORITY = 60
_CLOSE_SECONDS = 1.0
_STALL_SECONDS = 2.0
_abandoned: list[object] = []


@contextmanager
def _real_time_priority() -> Iterator[None]:
    """A thread that starts here inherits it. ALSA's does; other hosts ask for themselves."""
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


class Stream:
    """A float32 stream. Each end is (device, channels); the caller keeps `user_data` alive.

    The callback advances `counter.frames`: when a server dies, the callbacks just stop.
    """

    def __init__(
        self,
        source: tuple[Device, int] | None,
        sink: tuple[Device, int] | None,
        sample_rate: int,
        block_frames: int,
        callback: int,
        user_data: int,
        counter: AudioGraph | AsyncResampler,
    ) -> None:
        self._counter, self._seen_frames, self._idle_seconds = counter, 0, 0.0
        sd = library()
        ends = [end for end in (source, sink) if end]
        self.name = " and ".join(dict.fromkeys(repr(device.name) for device, _ in ends))
        self._advice = f"its own rate is {ends[0][0].sample_rate} Hz"
        self._sample_rate = sample_rate
        self._through_server = any(device.through_server for device, _ in ends)
        self._on_jack, self._started = "JACK" in ends[0][0].host_api, False
        numbers, channels = [device.number for device, _ in ends], [count for _, count in ends]
        duplex = len(ends) == 2
        with self._errors():
            self._stream = sd._StreamBase(
                "duplex" if duplex else "input" if source else "output",
                device=numbers if duplex else numbers[0],
                channels=channels if duplex else channels[0],
                samplerate=sample_rate,
                blocksize=block_frames,
                dtype="float32",
                latency="low",
                callback=sd._ffi.cast("void *", callback),
                userdata=sd._ffi.cast("void *", user_data),
                wrap_callback=None,
            )
        reported = sum(self._stream.latency) if duplex else self._stream.latency
        # On JACK the report can be nonsense; each end holds at least one block.
        floor = len(ends) * block_frames / sample_rate
        self.latency_seconds: float = max(reported if 0 < reported < 2 else 0, floor)

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            with hushed():
                yield
        except library().PortAudioError as error:
            cause = str(error.args[0]).rpartition(": ")[2]
            advice = self._advice if "sample rate" in cause else "is it plugged in, and free?"
            raise DeviceError(
                f"Cannot open {self.name} at {self._sample_rate} Hz: {cause}; {advice}"
            ) from None

    def start(self) -> None:
        # PortAudio spins until a server's client thread has run, so it must not outrank that.
        with self._errors(), nullcontext() if self._through_server else _real_time_priority():
            self._stream.start()
        self._started = True

    def watch(self, interval_seconds: float) -> None:
        """Call at this interval. Adding up intervals survives the process being suspended."""
        frames = self._counter.frames
        self._idle_seconds = (self._idle_seconds + interval_seconds) * (frames == self._seen_frames)
        self._seen_frames = frames
        if self._idle_seconds > _STALL_SECONDS:
            raise DeviceError(
                f"Lost {self.name}: no audio for {_STALL_SECONDS:g} s; "
                "reconnect it and start again."
            )

    def _is_running(self) -> bool:
        frames, deadline = self._counter.frames, time.monotonic() + _CLOSE_SECONDS
        while self._counter.frames == frames and time.monotonic() < deadline:
            time.sleep(0.002)
        return self._counter.frames != frames

    @property
    def load(self) -> float:
        """The share of the time that the callback takes."""
        return float(self._stream.cpu_load)

    def close(self, graph: AudioGraph, owner: object) -> None:
        """PortAudio waits for ever on a dead server, and aborts if a new JACK server then starts.

        Such a stream is left open and silent, with `owner` alive in case its callback runs again.
        """
        if not (self._on_jack and self._started) or self._is_running():
            closer = threading.Thread(target=self._stream.close, daemon=True)
            closer.start()
            closer.join(_CLOSE_SECONDS)
            if not closer.is_alive():
                return
        graph.routing[:] = 0
        _abandoned.append((owner, self))
        mark_wedged()
