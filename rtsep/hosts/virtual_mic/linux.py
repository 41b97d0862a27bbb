"""The virtual microphone on Linux: modules loaded into PulseAudio or PipeWire.

If its source went away, the server would move a call to the raw microphone and leave it there.
So the source stays whatever happens to rtsep's streams, and one that a crash left is taken over.
"""

import threading
from contextlib import suppress
from typing import Any, Self

from rtsep.errors import DeviceError
from rtsep.hosts.devices.device import Device
from rtsep.hosts.devices.pulse import server
from rtsep.hosts.devices.pulse.server import FEED, MIC, RATE, Connection
from rtsep.hosts.virtual_mic.mic import MIC_CHANNELS, VirtualMic

_OWNER = "rtsep virtual microphone owner"  # a client of this name is connected while it is on
_FEED_DEVICE = Device(
    number=-1,
    name=FEED,
    host_api="",
    inputs=0,
    outputs=MIC_CHANNELS,
    sample_rate=RATE,
    default_input=False,
    default_output=False,
    id=FEED,
    through_server=True,
    channel_map=(1, 2),  # front left and right
)
# Without `norewinds`, an idle sink runs two seconds ahead.
_SINK = (
    "module-null-sink",
    f"sink_name={FEED} rate={RATE} format=float32le norewinds=1 "
    f"channel_map=front-left,front-right sink_properties=device.description={FEED}",
)
_SOURCE = (
    "module-remap-source",
    f"source_name={MIC} master={FEED}.monitor source_properties=device.description={MIC}",
)


class ServerMic(VirtualMic):
    """A null sink, whose sound the server offers as a source. Both return after a restart."""

    def __init__(self) -> None:
        super().__init__(MIC, _FEED_DEVICE)
        self._answered, self._is_default, self._exists = threading.Event(), False, False
        facilities = "module", "source", "server"
        self._watch = server.ServerWatch(_OWNER, facilities, self._keep, self._miss)

    def __enter__(self) -> Self:
        self._watch.__enter__()
        answered = self._answered.wait(2 * server.PATIENCE_SECONDS)
        if error := self.outage if answered else server.no_server():
            self.__exit__()
            raise error
        return self

    def __exit__(self, *_: object) -> None:
        self._watch.__exit__()
        if self._exists:
            with suppress(DeviceError), server.connected() as connection:
                _unload(connection, _SOURCE, _SINK)

    def _keep(self, connection: Connection) -> None:
        if not self._exists and len(_owners(connection)) > 1:
            raise DeviceError("Another rtsep has the virtual microphone; stop that one first.")
        if not _modules(connection, _SINK):
            self._exists = False
            _unload(connection, _SOURCE)  # the server may have given it another input
            connection.module_load(*_SINK)
        if not _modules(connection, _SOURCE):
            self._exists = False
            connection.module_load(*_SOURCE)
        if not self._exists and self._is_default:
            connection.source_default_set(MIC)
        elif self._exists:
            self._is_default = connection.server_info().default_source_name == MIC
        self._exists, self.outage = True, None
        self._answered.set()

    def _miss(self, error: DeviceError) -> None:
        self._exists, self.outage = False, error
        self._answered.set()

    def listeners(self) -> list[str]:
        with suppress(DeviceError), server.connected() as connection:
            return _listeners(connection)
        return []


def _owners(connection: Connection) -> list[Any]:
    return [client for client in connection.client_list() if client.name == _OWNER]


def _listeners(connection: Connection) -> list[str]:
    own = [source.index for source in connection.source_list() if source.name == MIC]
    streams = (each for each in connection.source_output_list() if each.source in own)
    return sorted({each.proplist.get("application.name", "a program") for each in streams})


def _modules(connection: Connection, *wanted: tuple[str, str]) -> list[Any]:
    return [each for each in connection.module_list() if (each.name, each.argument) in wanted]


def _unload(connection: Connection, *modules: tuple[str, str]) -> None:
    for module in modules:
        for loaded in _modules(connection, module):
            connection.module_unload(loaded.index)


def remove_leftovers() -> None:
    """Remove a virtual microphone that a crash has left, unless a call is still on it."""
    with suppress(DeviceError), server.connected() as connection:
        if not (_owners(connection) or _listeners(connection)):
            _unload(connection, _SOURCE, _SINK)
