"""Separating a sound device's input, live."""

import threading
import time
from contextlib import suppress
from itertools import count
from typing import Any, Self

import numpy as np

from rtsep import limits
from rtsep.engine.graph import mix_routing
from rtsep.engine.meters import FLOOR_DB
from rtsep.engine.mixer import Faders
from rtsep.errors import DeviceError
from rtsep.hosts.controller import Controller
from rtsep.hosts.devices.callbacks import compiled, on_output, plan_callback_data
from rtsep.hosts.devices.portaudio import rescan_devices
from rtsep.hosts.links import InputLink, Link, OutputLink
from rtsep.hosts.route import Route
from rtsep.hosts.status import Status
from rtsep.hosts.virtual_mic.mic import MIC_CHANNELS
from rtsep.preset.model import Preset

_PUMP_SECONDS, _PUMPS_PER_RETRY = 0.05, 10
_CLOCK_TOLERANCE = 2e-4  # a sound card's crystal against the system's
_ZEROS_SECONDS = 2.0
_ZEROS = (
    "The input gives only zeros. Is the microphone muted, or does the system's microphone "
    "permission leave rtsep out?"
)


class Live:
    """A context manager. `controller` has the controls, and `failure` is set if it must end.

    On a route that heals, a lost device is an `outage` instead, and listeners go on after it.
    """

    def __init__(self, preset: Preset, route: Route, faders: Faders | None = None) -> None:
        self.route = route
        self.failure: Exception | None = None
        source, sink, mic = route.source, route.sink, route.virtual_mic
        channels = route.channel_indices()
        rate = limits.SAMPLE_RATE.check_whole(route.sample_rate or source.sample_rate)
        limits.BLOCK.check_whole(route.block_frames)
        played = route.sink_routing(len(preset.sources))
        offered = mix_routing(len(channels), MIC_CHANNELS if mic else 0)
        self.controller = Controller(preset, rate, channels, len(played) + len(offered), faders)
        graph = self.controller.graph
        graph.routing = np.concatenate([played, offered])
        # Asked for fewer channels, a server would mix the others into them.
        recorded = source.inputs if source.through_server else max(channels) + 1
        data = plan_callback_data(graph, recorded, route.shares_clock, len(offered))
        self._input = InputLink(route, data, graph, rate)
        self._monitor = self._feed = None
        if sink and not route.shares_clock:
            self._monitor = OutputLink(route, sink, len(played), self._input)
        if mic:
            self._feed = OutputLink(route, mic.feed, len(offered), self._input)
        self._outputs = [link for link in (self._feed, self._monitor) if link]
        self._links: list[Link[Any]] = [self._input, *self._outputs]
        self._stopping = threading.Event()
        self._pump = threading.Thread(target=self._pump_and_watch, name="rtsep pump", daemon=True)
        self._first_seen: tuple[int, float] | None = None  # frames, and when

    def __enter__(self) -> Self:
        if not all(link.device.through_server for link in self._outputs):
            compiled(on_output)  # now, because the input starts first
        try:
            for link in self._links:
                link.open()
                self._connect()
        except BaseException:
            self._close()
            raise
        self._pump.start()
        return self

    def __exit__(self, *_: object) -> None:
        """Listeners get the audio first, because closing a lost device can stall."""
        self._stopping.set()
        self._pump.join()
        self._close()
        if not self.failure:
            self.controller.pump()

    def _connect(self) -> None:
        data = self._input.data
        data.resampler = self._monitor.data.address if self._monitor else 0
        data.mic_resampler = self._feed.data.address if self._feed else 0

    def _close(self) -> None:
        for link in reversed(self._links):
            link.close()

    def _pump_and_watch(self) -> None:
        try:
            for tick in count():
                stopping = self._stopping.wait(_PUMP_SECONDS)
                self.controller.pump()
                if stopping:
                    break
                self._watch()
                if tick % _PUMPS_PER_RETRY == 0 and not all(link.stream for link in self._links):
                    self._heal()
        except Exception as error:  # a bug too, or a recording would end unnoticed
            self.failure = error

    def _watch(self) -> None:
        for link in self._links:
            try:
                link.watch(_PUMP_SECONDS)
            except DeviceError as error:
                if not self.route.heals:
                    raise
                self._lose(link, error)
        if not self._first_seen and self._input.stream and self._input.stream.flowed:
            self._first_seen = self.controller.graph.frames, time.monotonic()

    def _lose(self, link: Link[Any], error: DeviceError) -> None:
        link.outage = link.outage or error
        if link is self._input:
            self._first_seen = None
            self._close()
            self.controller.rest_meters()
        link.close()

    def _heal(self) -> None:
        """PortAudio finds a device that is back only if none of its streams is open.

        That gap is worth it for any stream but the monitor, which a call can do without.
        """
        direct = [link for link in self._links if not link.device.through_server]
        lost = [link for link in direct if not link.stream]
        rescans = bool(lost) and (lost == direct or lost != [self._monitor])
        if rescans:
            for link in direct:
                link.close()
            with suppress(DeviceError):  # then no device is found, and the next try comes soon
                rescan_devices()
        for link in self._links:
            if not link.stream and (rescans or link.device.through_server):
                try:
                    link.open()
                except DeviceError as error:
                    self._lose(link, error)
                self._connect()
            if not self._input.stream:
                break

    @property
    def outage(self) -> DeviceError | None:
        """Why a device of the route has no audio at the moment."""
        return next(filter(None, (link.outage for link in self._links)), None)

    @property
    def feeds_virtual_mic(self) -> bool:
        return self._feed is not None and not (self._input.outage or self._feed.outage)

    def hindrance(self) -> str:
        """Why this input cannot be separated; or nothing. An output's monitor is often silent."""
        level, _ = self.controller.input_and_output_levels()
        first_seen = self._first_seen
        frames = self.controller.graph.frames - first_seen[0] if first_seen else 0
        is_long = frames > _ZEROS_SECONDS * self.controller.sample_rate
        if is_long and level.peak_dbfs < FLOOR_DB + 0.1 and not self.route.source.monitor_of:
            return _ZEROS
        return self.controller.hindrance()

    def status(self) -> Status:
        controller, outputs = self.controller, self._outputs
        now, frames, rate = time.monotonic(), controller.graph.frames, controller.sample_rate
        first_frames, since = self._first_seen or (frames, now)
        input_seconds = self._input.latency_seconds
        expected_seconds = (now - since) * (1 - _CLOCK_TOLERANCE) - input_seconds
        output_seconds = max((link.latency_seconds for link in outputs), default=0)
        return Status(
            seconds=frames / rate,
            algorithmic_latency_ms=1000 * controller.latency_samples / rate,
            device_latency_ms=1000 * (input_seconds + output_seconds),
            load=sum(link.load for link in self._links),
            dropouts=self._input.data.xruns + sum(link.data.interruptions for link in outputs),
            lost_seconds=max(0, expected_seconds - (frames - first_frames) / rate)
            + controller.dropped_frames / rate,
            buffer_growth_ms=1000 * max((link.growth_seconds for link in outputs), default=0),
        )
