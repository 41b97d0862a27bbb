"""Separating a sound device's input, live."""

import threading
import time
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from typing import Self

import numpy as np

from rtsep import limits
from rtsep.engine.graph import mix_routing, stem_routing
from rtsep.engine.mixer import Faders
from rtsep.engine.resampler import AsyncResampler, plan_resampler
from rtsep.errors import DeviceError
from rtsep.hosts.controller import Controller
from rtsep.hosts.devices.callbacks import compiled, on_input, on_output, plan_callback_data
from rtsep.hosts.devices.input_watch import InputWatch
from rtsep.hosts.devices.portaudio import Device
from rtsep.hosts.devices.stream import Stream
from rtsep.hosts.virtual_mic.choice import plan_virtual_mic
from rtsep.hosts.virtual_mic.linux import remove_leftovers
from rtsep.hosts.virtual_mic.mic import MIC_CHANNELS
from rtsep.preset.model import Preset
from rtsep.runtime.jit import Floats

_PUMP_SECONDS = 0.05
_CLOCK_TOLERANCE = 2e-4  # a sound card's crystal against the system's


@dataclass(frozen=True)
class Route:
    source: Device
    sink: Device | None = None  # without one, nothing is played
    input_channels: tuple[int, ...] = ()  # counted from 1; by default the first two
    sample_rate: int | None = None  # by default the input's own
    block_frames: int = 128
    virtual_mic: bool = False  # offer the mix to other programs as a microphone
    stems_out: bool = False  # the sink gets each stem on channels of its own, and not the mix

    def channel_indices(self) -> list[int]:
        chosen = self.input_channels or (1, 2)[: self.source.inputs]
        for channel in chosen:
            if not 1 <= channel <= self.source.inputs:
                raise DeviceError(
                    f"{self.source.name!r} has no input channel {channel}; "
                    f"choose from 1 to {self.source.inputs}."
                )
        return [channel - 1 for channel in chosen]

    def sink_routing(self, sources: int) -> Floats:
        channels, outputs = len(self.channel_indices()), self.sink.outputs if self.sink else 0
        if not (self.sink and self.stems_out):
            return mix_routing(channels, min(max(channels, 2), outputs))
        if sources * channels > outputs:
            raise DeviceError(
                f"The stems need {sources * channels} output channels and {self.sink.name!r} has "
                f"{outputs}; choose another output, or fewer input channels."
            )
        return stem_routing(channels, sources * channels)

    @property
    def shares_clock(self) -> bool:
        """Whether one duplex stream keeps both ends in step."""
        if not self.sink or self.sink.host_api != self.source.host_api:
            return False
        if self.source.through_server:  # two cards hide behind it, and each dropout adds delay
            return False
        return self.sink == self.source or "JACK" in self.source.host_api


@dataclass(frozen=True)
class Status:
    seconds: float  # of audio so far
    algorithmic_latency_ms: float
    device_latency_ms: float
    load: float  # the callback's share of the time
    dropouts: int
    lost_seconds: float  # audio that the clock expected and that never came


class Live:
    """A context manager. `controller` has the controls, and `failure` is set if it must end."""

    def __init__(self, preset: Preset, route: Route, faders: Faders | None = None) -> None:
        self.route = route
        self.failure: Exception | None = None
        self.virtual_mic = plan_virtual_mic(route.source) if route.virtual_mic else None
        channels = route.channel_indices()
        rate = limits.SAMPLE_RATE.check_whole(route.sample_rate or route.source.sample_rate)
        limits.BLOCK.check_whole(route.block_frames)
        played = route.sink_routing(len(preset.sources))
        offered = mix_routing(len(channels), MIC_CHANNELS * route.virtual_mic)
        self.controller = Controller(preset, rate, channels, len(played) + len(offered), faders)
        self.controller.graph.routing = np.concatenate([played, offered])
        self._sink_channels = len(played)
        self._port = plan_callback_data(
            self.controller.graph, max(channels) + 1, route.shares_clock, len(offered)
        )
        self._streams: list[Stream] = []
        self._resamplers: list[AsyncResampler] = []  # one for each stream after the first
        self._resources, self._input_watch = ExitStack(), InputWatch()
        self._stopping = threading.Event()
        self._pump = threading.Thread(target=self._pump_and_watch, name="rtsep pump", daemon=True)
        self._first_seen: tuple[int, float] | None = None  # frames, and when

    def _open(self) -> None:
        route, port, mic = self.route, self._port, self.virtual_mic
        source, sink = route.source, route.sink
        rate, callback = self.controller.sample_rate, compiled(on_input).address
        if mic:
            self._resources.enter_context(mic)
            source, sink = mic.steerable(source), sink and mic.steerable(sink)
        elif source.through_server:
            remove_leftovers()  # one may be the default input
        self._resources.callback(self._close_streams)
        with mic.avoiding() if mic else nullcontext():
            playback = (sink, self._sink_channels) if sink else None
            ends = (source, port.input_channels), playback if route.shares_clock else None
            self._streams.append(
                Stream(
                    *ends, rate, route.block_frames, callback, port.address, self.controller.graph
                )
            )
            if playback and not route.shares_clock:
                port.resampler = self._resampler_to(*playback).address
        if mic:
            with mic.feeding():
                port.mic_resampler = self._resampler_to(mic.feed, MIC_CHANNELS).address

    def _resampler_to(self, sink: Device, channels: int) -> AsyncResampler:
        block, sink_rate = self.route.block_frames, sink.sample_rate
        # Hosts deliver in bursts as long as their buffers, and both ends may do so at once.
        delay_seconds = 2 * self._streams[0].latency_seconds + block / sink_rate
        resampler = plan_resampler(self.controller.sample_rate, sink_rate, channels, delay_seconds)
        callback = compiled(on_output).address
        self._streams.append(
            Stream(None, (sink, channels), sink_rate, block, callback, resampler.address, resampler)
        )
        self._resamplers.append(resampler)
        return resampler

    def __enter__(self) -> Self:
        try:
            self._open()
            for stream in reversed(self._streams):
                stream.start()
            if self.route.source.through_server:
                self._resources.enter_context(self._input_watch)
        except BaseException:
            self._resources.close()
            raise
        self._pump.start()
        return self

    def __exit__(self, *_: object) -> None:
        """Listeners get the last audio first, because closing a lost device can stall."""
        self._stopping.set()
        self._pump.join()
        self._resources.close()

    def _close_streams(self) -> None:
        streams, self._streams = self._streams, []
        for stream in streams:
            stream.close(self.controller.graph, owner=self)

    def _pump_and_watch(self) -> None:
        stopping = False
        try:
            while not stopping:
                stopping = self._stopping.wait(_PUMP_SECONDS)
                self.controller.pump()
                for guard in (self.virtual_mic, self._input_watch):
                    if guard and guard.failure:
                        raise guard.failure
                if not self._first_seen and (frames := self.controller.graph.frames):
                    self._first_seen = frames, time.monotonic()
                for stream in self._streams:
                    stream.watch(_PUMP_SECONDS)
        except Exception as error:  # a bug too, or a recording would end unnoticed
            self.failure = error

    def status(self) -> Status:
        now, frames, rate = (
            time.monotonic(),
            self.controller.graph.frames,
            self.controller.sample_rate,
        )
        latency_seconds = sum(stream.latency_seconds for stream in self._streams[:1])
        first_frames, since = self._first_seen or (frames, now)
        expected_seconds = (now - since) * (1 - _CLOCK_TOLERANCE) - latency_seconds
        resampled = zip(self._streams[1:], self._resamplers, strict=False)  # no streams once closed
        latency_seconds += max(
            (
                stream.latency_seconds + resampler.target_fill / rate
                for stream, resampler in resampled
            ),
            default=0,
        )
        return Status(
            seconds=frames / rate,
            algorithmic_latency_ms=1000 * self.controller.latency_samples / rate,
            device_latency_ms=1000 * latency_seconds,
            load=sum(stream.load for stream in self._streams),
            dropouts=self._port.xruns
            + sum(resampler.interruptions for resampler in self._resamplers),
            lost_seconds=max(0, expected_seconds - (frames - first_frames) / rate)
            + self.controller.dropped_frames / rate,
        )
