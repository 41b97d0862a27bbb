"""Separating a sound device's input, live."""

import threading
import time
from dataclasses import dataclass
from typing import Self

from rtsep import limits
from rtsep.engine.bridge import Bridge, plan_bridge
from rtsep.engine.mixer import Faders
from rtsep.errors import DeviceError, RtsepError
from rtsep.hosts.callbacks import compiled, on_input, on_output, plan_port
from rtsep.hosts.desk import Desk
from rtsep.hosts.portaudio import Device, Stream
from rtsep.preset.model import Preset

_PUMP_SECONDS = 0.05
_STALL_SECONDS = 2.0  # when a server dies, PortAudio says nothing: the callbacks just stop
_CLOCK_TOLERANCE = 2e-4  # a sound card's crystal against the system's
# What a callback may still touch, because its stream would not close.
_abandoned: list[object] = []


@dataclass(frozen=True)
class Route:
    source: Device
    sink: Device | None = None  # without one, nothing is played
    input_channels: tuple[int, ...] = ()  # counted from 1; by default the first two
    sample_rate: int | None = None  # by default the input's own
    block_frames: int = 128

    def channel_indices(self) -> list[int]:
        chosen = self.input_channels or (1, 2)[: self.source.inputs]
        for channel in chosen:
            if not 1 <= channel <= self.source.inputs:
                raise DeviceError(
                    f"{self.source.name!r} has no input channel {channel}; "
                    f"choose from 1 to {self.source.inputs}."
                )
        return [channel - 1 for channel in chosen]

    @property
    def shares_clock(self) -> bool:
        """Whether one duplex stream keeps both ends in step."""
        if not self.sink or self.sink.host_api != self.source.host_api:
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
    """Use as a context manager. `desk` has the controls, and `failure` is set if it must end."""

    def __init__(self, preset: Preset, route: Route, faders: Faders | None = None) -> None:
        self.route = route
        self.failure: RtsepError | None = None
        source, sink, channels = route.source, route.sink, route.channel_indices()
        rate = limits.SAMPLE_RATE.check_whole(route.sample_rate or source.sample_rate)
        limits.BLOCK.check_whole(route.block_frames)
        outputs = min(max(len(channels), 2), sink.outputs) if sink else 0
        self.desk = Desk(preset, rate, channels, outputs, faders)
        self._bridge: Bridge | None = None
        self._port = plan_port(self.desk.rig, max(channels) + 1, route.shares_clock)
        self._streams: list[Stream] = []
        self._stopping = threading.Event()
        self._pump = threading.Thread(target=self._pump_and_watch, name="rtsep pump", daemon=True)
        self._first_seen: tuple[int, float] | None = None  # frames, and when

    def _open(self) -> None:
        route, rate, block = self.route, self.desk.sample_rate, self.route.block_frames
        sink = (route.sink, len(self.desk.rig.routing)) if route.sink else None
        source = route.source, self._port.input_channels
        duplex_sink = sink if route.shares_clock else None
        callback = compiled(on_input).address
        self._streams.append(Stream(source, duplex_sink, rate, block, callback, self._port.address))
        if sink and not duplex_sink:
            sink_rate = sink[0].sample_rate
            # Hosts deliver in bursts as long as their buffers, and both ends may do so at once.
            delay_seconds = 2 * self._streams[0].latency_seconds + block / sink_rate
            self._bridge = plan_bridge(rate, sink_rate, sink[1], delay_seconds)
            self._port.bridge = self._bridge.address
            callback = compiled(on_output).address
            self._streams.append(
                Stream(None, sink, sink_rate, block, callback, self._bridge.address)
            )

    def __enter__(self) -> Self:
        try:
            self._open()
            for stream in reversed(self._streams):
                stream.start()
        except BaseException:
            self._close_streams()
            raise
        self._pump.start()
        return self

    def __exit__(self, *_: object) -> None:
        """Listeners get the last audio first, because closing a lost device can stall."""
        self._stopping.set()
        self._pump.join()
        self._close_streams()

    def _close_streams(self) -> None:
        streams, self._streams = self._streams, []
        if not all([stream.close() for stream in streams]):  # noqa: C419  # close every one
            _abandoned.append((self, streams))

    def _pump_and_watch(self) -> None:
        seen, idle_rounds, stopping = [0, 0], [0, 0], False
        try:
            while not stopping:
                stopping = self._stopping.wait(_PUMP_SECONDS)
                self.desk.pump()
                if not self._first_seen and (frames := self.desk.rig.frames):
                    self._first_seen = frames, time.monotonic()
                # Counting rounds, not seconds, survives the process being suspended.
                for i, end in enumerate(filter(None, (self.desk.rig, self._bridge))):
                    idle_rounds[i], seen[i] = (
                        (idle_rounds[i] + 1) * (end.frames == seen[i]),
                        end.frames,
                    )
                    if idle_rounds[i] * _PUMP_SECONDS > _STALL_SECONDS:
                        name = self._streams[i].name
                        raise DeviceError(
                            f"Lost {name}: no audio for {_STALL_SECONDS:g} s; "
                            "reconnect it and start again."
                        )
        except RtsepError as error:
            self.failure = error

    def status(self) -> Status:
        now, frames, rate = time.monotonic(), self.desk.rig.frames, self.desk.sample_rate
        latency_seconds = sum(stream.latency_seconds for stream in self._streams)
        first_frames, since = self._first_seen or (frames, now)
        expected_seconds = (now - since) * (1 - _CLOCK_TOLERANCE) - latency_seconds
        if self._bridge:
            latency_seconds += self._bridge.target_fill / rate
        return Status(
            seconds=frames / rate,
            algorithmic_latency_ms=1000 * self.desk.latency_samples / rate,
            device_latency_ms=1000 * latency_seconds,
            load=sum(stream.load for stream in self._streams),
            dropouts=self._port.xruns + (self._bridge.interruptions if self._bridge else 0),
            lost_seconds=max(0, expected_seconds - (frames - first_frames) / rate)
            + self.desk.dropped_frames / rate,
        )
