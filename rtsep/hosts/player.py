"""Separating a file or a clip as if it were live: looping, seeking, with or without a device."""

import threading
import time
from collections import deque
from itertools import count
from typing import Any, Self

import numpy as np
from numba import carray

from rtsep.engine.graph import CHUNK_FRAMES, AudioGraph, run_block
from rtsep.engine.mixer import Faders
from rtsep.engine.ring import Ring, plan_ring, pop, push
from rtsep.hosts.controller import Controller
from rtsep.hosts.devices.callbacks import CONTINUE, XRUN_FLAGS, compiled
from rtsep.hosts.devices.device import Device
from rtsep.hosts.devices.listing import find_again
from rtsep.hosts.devices.portaudio_stream import PortAudioStream
from rtsep.hosts.devices.pulse.stream import PulseStream
from rtsep.hosts.devices.stream import Stream
from rtsep.hosts.status import Status
from rtsep.hosts.tracks import PIECE_FRAMES, FileTrack, MemoryTrack, looped
from rtsep.preset.model import Preset
from rtsep.runtime.jit import Floats, kernel
from rtsep.runtime.structs import Atomic, Matrix, Struct, caster

_AHEAD_SECONDS = 1.0  # how long the decoder may be kept waiting before the sound drops out
_SERVER_BLOCK_FRAMES = 512
_TICK_SECONDS, _TICKS_PER_PUMP = 0.01, 5


class Feed(Struct):
    """Decoded audio, on its way to the audio thread."""

    graph: int  # an address
    outputs: int
    resume_row: Atomic = 0  # the rows before it were decoded before a seek
    starved: int = 0
    dropouts: Atomic = 0
    missing_frames: Atomic = 0
    ring: Ring
    block: Matrix


_feed_at, _graph_at = caster(Feed), caster(AudioGraph)


@kernel
def _play(feed: Feed, out: Floats) -> None:
    feed.ring.read = max(feed.ring.read, feed.resume_row)
    for start in range(0, len(out), len(feed.block)):
        block = feed.block[: len(out) - start]
        frames = pop(feed.ring, block)
        block[frames:] = 0
        feed.dropouts += frames < len(block) and not feed.starved
        feed.starved = frames < len(block)
        feed.missing_frames += len(block) - frames
        run_block(_graph_at(feed.graph), block, out[start:])


def on_playback(_in: Any, samples_out: Any, frames: Any, _: Any, status: Any, data: Any) -> int:
    feed = _feed_at(data)
    feed.dropouts += (status & XRUN_FLAGS) != 0
    _play(feed, carray(samples_out, (np.int64(frames), feed.outputs)))
    return CONTINUE


class Player:
    """Used like `Live`. A `sink` plays the mix, at its own rate; without one, a timer paces it."""

    def __init__(
        self,
        preset: Preset,
        track: MemoryTrack | FileTrack,
        sink: Device | None = None,
        faders: Faders | None = None,
        start_seconds: float = 0.0,
    ) -> None:
        self.track, self._sink = track, sink
        self.failure: Exception | None = None
        rate = (sink or track).sample_rate
        outputs = min(max(track.channels, 2), sink.outputs) if sink else 0
        self.controller = Controller(preset, rate, list(range(track.channels)), outputs, faders)
        self._feed = Feed(
            graph=self.controller.graph.address,
            outputs=outputs,
            ring=plan_ring(2 * _AHEAD_SECONDS * rate + 4 * PIECE_FRAMES, track.channels),
            block=np.zeros((CHUNK_FRAMES, track.channels), np.float32),
        )
        self._pieces = looped(track, start_seconds, rate)
        self._marks = deque([(0, start_seconds)])  # rows of the ring, and their places in the track
        self._seeks = deque[float](maxlen=1)
        self._stream: Stream | None = None
        self._busy_seconds = 0.0
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="rtsep player", daemon=True)
        self.position_seconds = start_seconds

    def seek(self, seconds: float) -> None:
        self._seeks.append(max(seconds, 0.0))

    def __enter__(self) -> Self:
        self._pass_time(0)  # which compiles
        self._decode_ahead()
        if self._sink:
            self._stream = self._open(find_again(self._sink))
            try:
                self._stream.start()
            except BaseException:
                self._close_stream()
                raise
        self._thread.start()
        return self

    def _open(self, device: Device) -> Stream:
        sink, rate, graph = (
            (device, self._feed.outputs),
            self.controller.sample_rate,
            self.controller.graph,
        )
        callback = compiled(on_playback).address, self._feed.address
        if device.through_server:
            return PulseStream(sink, rate, _SERVER_BLOCK_FRAMES, *callback, graph, pinned=True)
        return PortAudioStream(None, sink, rate, CHUNK_FRAMES, *callback, graph)

    def __exit__(self, *_: object) -> None:
        """Listeners get the last audio first, because closing a lost device can stall."""
        self._stopping.set()
        self._thread.join()
        self._close_stream()

    def _close_stream(self) -> None:
        stream, self._stream = self._stream, None
        if stream and not stream.close(keep=self):
            self.controller.graph.routing[:] = 0

    def _decode_ahead(self) -> None:
        feed, ring, rate = self._feed, self._feed.ring, self.controller.sample_rate
        resume_row = feed.resume_row
        if self._seeks and ring.read >= resume_row:
            self._pieces.close()
            self._pieces, resume_row = looped(self.track, self._seeks.pop(), rate), ring.written
        for _ in range(100):  # bounded, because a very short file may never fill the ring
            if ring.written - max(ring.read, resume_row) >= _AHEAD_SECONDS * rate:
                break
            seconds, piece = next(self._pieces)
            self._marks.append((ring.written, seconds))
            push(ring, piece)
        feed.resume_row = resume_row  # only now, so that a seek leaves no gap
        while len(self._marks) > 1 and self._marks[1][0] <= ring.read:
            self._marks.popleft()
        row, seconds = self._marks[0]
        self.position_seconds = seconds + (ring.read - row) / rate

    def _pass_time(self, frames: int) -> None:
        """Do the callback's work, for nobody to hear."""
        began = time.thread_time()
        _play(self._feed, np.empty((frames, 0), np.float32))
        self._busy_seconds += time.thread_time() - began

    def _run(self) -> None:
        rate = self.controller.sample_rate
        clock_frames = int(time.monotonic() * rate)
        try:
            for tick in count():
                if self._stopping.wait(_TICK_SECONDS):
                    break
                if not self._stream:  # after a stall it goes on from where it was
                    earlier, clock_frames = clock_frames, int(time.monotonic() * rate)
                    self._pass_time(min(clock_frames - earlier, rate // 4))
                self._decode_ahead()
                if tick % _TICKS_PER_PUMP == 0:
                    self.controller.pump()
                if self._stream:
                    self._stream.watch(_TICK_SECONDS)
            self.controller.pump()
        except Exception as error:  # a bug too, or a recording would end unnoticed
            self.failure = error
        finally:
            self._pieces.close()

    def hindrance(self) -> str:
        return self.controller.hindrance()

    def status(self) -> Status:
        rate, stream = self.controller.sample_rate, self._stream
        seconds = self.controller.graph.frames / rate
        return Status(
            seconds=seconds,
            algorithmic_latency_ms=1000 * self.controller.latency_samples / rate,
            device_latency_ms=1000 * stream.latency_seconds if stream else 0.0,
            load=stream.load if stream else self._busy_seconds / max(seconds, _TICK_SECONDS),
            dropouts=self._feed.dropouts,
            lost_seconds=(self._feed.missing_frames + self.controller.dropped_frames) / rate,
        )
