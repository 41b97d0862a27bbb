"""Streams to and from the server's devices, each with a connection and a thread of its own."""

import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from ctypes import byref
from dataclasses import replace

import numpy as np

from rtsep.engine.graph import AudioGraph
from rtsep.engine.resampler import AsyncResampler
from rtsep.errors import DeviceError
from rtsep.hosts.devices.device import End, not_connected
from rtsep.hosts.devices.pulse import libpulse, loops, server
from rtsep.hosts.devices.pulse.libpulse import SERVER_CHOOSES, BufferAttr, ChannelMap, SampleSpec
from rtsep.hosts.devices.stream import Stream, real_time_priority

_SAMPLE_BYTES = 4
_QUEUE_SECONDS = 2  # more than is ever sent ahead, so what the server asks for tells what it holds
_PLAYING_AHEAD_SECONDS = 0.06
_IDLE_US = 250_000


def _plan_loop(channels: int, most_frames: int, timeout_us: int, user_data: int) -> loops.Loop:
    return loops.Loop(
        user_data=user_data,
        timeout_us=timeout_us,
        frame_bytes=_SAMPLE_BYTES * channels,
        peeked=np.zeros(2, np.intp),
        block=np.zeros((most_frames, channels), np.float32),
    )


def compile_loops() -> None:
    """So that no audio piles up in the meantime. A loop that is not running returns at once."""
    pa = libpulse.library()
    for run in (loops.record, loops.play, loops.forward):
        run(_plan_loop(1, 1, 0, 0))
    mainloop = pa.pa_mainloop_new()
    loops.iterate(mainloop, 0)
    pa.pa_mainloop_free(mainloop)


class PulseStream(Stream):
    """The caller keeps `user_data` alive. Without a `callback`, it plays the resampler there.

    A `pinned` stream ends with its device. Otherwise the user may move it, and the server replace a
    lost output; an input is never replaced, because the next may be the speakers' own sound.
    """

    def __init__(
        self,
        end: End,
        sample_rate: int,
        block_frames: int,
        callback: int | None,
        user_data: int,
        counter: AudioGraph | AsyncResampler,
        *,
        pinned: bool,
    ) -> None:
        self._device, self._channels = end
        super().__init__([self._device], counter)
        self._pa, self._pinned, self._sample_rate = libpulse.library(), pinned, sample_rate
        compile_loops()
        playing = loops.play if callback else loops.forward
        self._run = loops.record if self._device.inputs else playing
        # The server says nothing when audio reaches a resampler, so that loop also looks by itself.
        timeout_us = _IDLE_US if callback else round(1e6 * block_frames / sample_rate)
        loop = self._loop = _plan_loop(self._channels, sample_rate, timeout_us, user_data)
        loop.callback = callback or 0
        self._resources = ExitStack()
        try:
            self._connect(block_frames)
            granted = self._open(block_frames * loop.frame_bytes)
        except BaseException:
            self._resources.close()
            raise
        frames = (granted.fragsize if self._device.inputs else granted.minreq) // loop.frame_bytes
        if self._run is loops.play:
            frames = loop.target_frames = 2 * frames + int(_PLAYING_AHEAD_SECONDS * sample_rate)
        loop.queue_bytes, self.latency_seconds = granted.tlength, frames / sample_rate
        self._thread = threading.Thread(target=self._serve, name="rtsep audio", daemon=True)
        self._began = time.monotonic()

    def _connect(self, block_frames: int) -> None:
        pa = self._pa
        self._loop.mainloop = mainloop = pa.pa_mainloop_new()
        self._resources.callback(pa.pa_mainloop_free, mainloop)
        # PipeWire has floors for clients' buffers, which a client may lower for itself.
        block = f"{block_frames}/{self._sample_rate}"
        floors = f"pulse.min.req={block} pulse.min.frag={block} pulse.min.quantum={block}"
        properties = pa.pa_proplist_from_string(floors.encode())
        self._resources.callback(pa.pa_proplist_free, properties)
        name = b"rtsep virtual microphone" if self._device.id == server.FEED else b"rtsep live"
        api = pa.pa_mainloop_get_api(mainloop)
        self._context = context = pa.pa_context_new_with_proplist(api, name, properties)
        self._resources.callback(pa.pa_context_unref, context)
        self._resources.callback(pa.pa_context_disconnect, context)
        pa.pa_context_connect(context, None, libpulse.NO_AUTOSPAWN, None)
        if not self._reaches(libpulse.CONTEXT_READY, lambda: pa.pa_context_get_state(context)):
            raise server.no_server()

    def _open(self, block_bytes: int) -> BufferAttr:
        pa, device, loop = self._pa, self._device, self._loop
        spec = SampleSpec(libpulse.FLOAT32, self._sample_rate, self._channels)
        positions = ChannelMap(self._channels, device.channel_map[: self._channels])
        if not (stream := pa.pa_stream_new(self._context, b"rtsep", byref(spec), byref(positions))):
            raise self._refusal()
        loop.stream = stream
        self._resources.callback(pa.pa_stream_unref, stream)
        queue_bytes = _QUEUE_SECONDS * self._sample_rate * loop.frame_bytes
        wanted = byref(BufferAttr(SERVER_CHOOSES, queue_bytes, *[block_bytes] * 3))
        flags, name = libpulse.DONT_MOVE if self._pinned else 0, device.id.encode()
        if device.inputs:
            pa.pa_stream_connect_record(stream, name, wanted, flags | libpulse.ADJUST_LATENCY)
        else:
            flags |= libpulse.EARLY_REQUESTS
            if self._channels < device.outputs:  # the other channels stay silent
                flags |= libpulse.NO_REMIX
            pa.pa_stream_connect_playback(stream, name, wanted, flags, None, None)
        if not self._reaches(libpulse.STREAM_READY, lambda: pa.pa_stream_get_state(stream)):
            raise self._refusal()
        if pa.pa_stream_get_device_name(stream) != name:  # PipeWire falls back on its default
            raise not_connected(device.name)
        if self._pinned or device.inputs:
            loop.device_index = pa.pa_stream_get_device_index(stream)
        return pa.pa_stream_get_buffer_attr(stream).contents

    def _reaches(self, ready: int, state: Callable[[], int]) -> bool:
        """A call to connect that was refused leaves the state at zero."""
        deadline = time.monotonic() + server.PATIENCE_SECONDS
        while 0 < state() < ready and time.monotonic() < deadline:
            loops.iterate(self._loop.mainloop, _IDLE_US)
        return state() == ready

    def _refusal(self) -> DeviceError:
        error = self._pa.pa_context_errno(self._context)
        cause = self._pa.pa_strerror(error).decode(errors="replace") if error else "no answer"
        return DeviceError(f"Cannot open {self.name}: {cause}; is it plugged in?")

    def start(self) -> None:
        self._loop.running = True
        self._thread.start()

    def _serve(self) -> None:
        with real_time_priority():
            self._run(self._loop)
            while self._follows_move():
                self._run(self._loop)

    def _follows_move(self) -> bool:
        """A move from an input that is still there is the user's choice."""
        pa, loop = self._pa, self._loop
        is_open = pa.pa_stream_get_state(loop.stream) == libpulse.STREAM_READY
        if self._pinned or not (loop.running and is_open):
            return False
        try:
            server.check_connected(self._device)
        except DeviceError:
            return False
        self._device = replace(self._device, id=pa.pa_stream_get_device_name(loop.stream).decode())
        loop.device_index = pa.pa_stream_get_device_index(loop.stream)
        return True

    def watch(self, interval_seconds: float) -> None:
        if not self._thread.is_alive():
            raise self._lost("it or the sound server is gone")
        super().watch(interval_seconds)

    @property
    def load(self) -> float:
        return self._loop.busy_us / 1e6 / max(time.monotonic() - self._began, 0.1)

    def close(self, keep: object) -> bool:
        self._loop.running = False
        if self._thread.is_alive():
            self._pa.pa_mainloop_wakeup(self._loop.mainloop)
            self._thread.join()
        self._resources.close()
        return True
