"""The streams of a live route. Each can be lost, and opened again on the same device."""

from abc import ABC, abstractmethod
from copy import copy
from typing import Generic, TypeVar

from rtsep.engine.graph import AudioGraph
from rtsep.engine.resampler import AsyncResampler, plan_resampler, restart
from rtsep.errors import DeviceError
from rtsep.hosts.devices.callbacks import CallbackData, compiled, on_input, on_output
from rtsep.hosts.devices.device import Device
from rtsep.hosts.devices.listing import find_again
from rtsep.hosts.devices.portaudio_stream import PortAudioStream
from rtsep.hosts.devices.pulse.stream import PulseStream
from rtsep.hosts.devices.stream import Stream
from rtsep.hosts.route import Route

Data = TypeVar("Data", CallbackData, AsyncResampler)
_SERVER_BLOCKS = 6  # the least buffer: it leaves room for the server, or rtsep, to be late


class Link(ABC, Generic[Data]):
    """`outage` says why there is no audio, from a loss until it flows again."""

    def __init__(self, route: Route, device: Device, data: Data) -> None:
        self._route, self.device = route, device
        self.data: Data = data  # the callback's
        self.stream: Stream | None = None
        self.outage: DeviceError | None = None

    @abstractmethod
    def _open(self, device: Device) -> Stream: ...

    def open(self) -> None:
        self.stream = self._open(find_again(self.device))
        self.stream.start()

    def watch(self, interval_seconds: float) -> None:
        if self.stream:
            self.stream.watch(interval_seconds)
            if self.stream.flowed:
                self.outage = None

    def close(self) -> None:
        stream, self.stream = self.stream, None
        if stream and not stream.close(keep=self.data):
            self._disown()

    def _disown(self) -> None:
        """Leave `data` to a callback that may yet run again."""
        self.data = copy(self.data)

    @property
    def latency_seconds(self) -> float:
        stream = self.stream
        return stream.latency_seconds if stream else 0.0

    @property
    def load(self) -> float:
        stream = self.stream
        return stream.load if stream else 0.0


class InputLink(Link[CallbackData]):
    """Runs the graph, and plays its output too if the route has one clock."""

    def __init__(
        self, route: Route, data: CallbackData, graph: AudioGraph, sample_rate: int
    ) -> None:
        super().__init__(route, route.source, data)
        self._graph, self.sample_rate = graph, sample_rate

    def _open(self, device: Device) -> Stream:
        route, data = self._route, self.data
        source = device, data.input_channels
        rest = self.sample_rate, route.block_frames, compiled(on_input).address, data.address
        if device.through_server:
            return PulseStream(source, *rest, self._graph, pinned=route.heals)
        sink = route.sink if route.shares_clock else None
        return PortAudioStream(
            source, (find_again(sink), data.duplex_channels) if sink else None, *rest, self._graph
        )

    def _disown(self) -> None:
        stale = self.data
        super()._disown()
        stale.graph = 0


class OutputLink(Link[AsyncResampler]):
    """Plays what `source` puts into its resampler."""

    def __init__(self, route: Route, device: Device, channels: int, source: InputLink) -> None:
        delay_seconds = _SERVER_BLOCKS * route.block_frames / source.sample_rate  # until it opens
        resampler = plan_resampler(source.sample_rate, device.sample_rate, channels, delay_seconds)
        super().__init__(route, device, resampler)
        self._channels, self._source = channels, source

    def _open(self, device: Device) -> Stream:
        sink, resampler = (device, self._channels), self.data
        rate, block = self.device.sample_rate, self._route.block_frames
        stream: Stream
        if device.through_server:
            pinned = self._route.heals
            stream = PulseStream(
                sink, rate, block, None, resampler.address, resampler, pinned=pinned
            )
        else:
            callback = compiled(on_output).address
            stream = PortAudioStream(
                None, sink, rate, block, callback, resampler.address, resampler
            )
        restart(resampler, self._delay_seconds(stream))
        return stream

    def _delay_seconds(self, stream: Stream) -> float:
        """Hosts may deliver in bursts as long as their buffers, and both ends at once."""
        bursts_seconds = 2 * self._source.latency_seconds
        block_seconds = self._route.block_frames / self.device.sample_rate
        if self.device.through_server or self._source.device.through_server:
            return max(bursts_seconds + stream.latency_seconds, _SERVER_BLOCKS * block_seconds)
        return bursts_seconds + block_seconds

    @property
    def latency_seconds(self) -> float:
        """A server's queue is part of the resampler's buffer."""
        own_seconds = 0.0 if self.device.through_server else super().latency_seconds
        return own_seconds + self.data.target_fill / self.data.input_rate

    @property
    def growth_seconds(self) -> float:
        """What dropouts have added to the buffer."""
        return (self.data.target_fill - self.data.least_fill) / self.data.input_rate
