"""Asking the server what it has, through pulsectl."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, Self

from rtsep.errors import DeviceError
from rtsep.hosts.devices.device import Device, not_connected

Connection = Any  # a `pulsectl.Pulse`, which one thread uses at a time
MIC, FEED = "rtsep", "rtsep_feed"  # the virtual microphone's source and sink
_OWN = {MIC, FEED, f"{FEED}.monitor"}
# The server converts to any rate, and most run at this one. pulsectl's `sample_spec` cannot tell:
# it points into freed memory.
RATE = 48000
PATIENCE_SECONDS = 5.0
_RETRY_SECONDS, _LISTENING_SECONDS = 0.1, 1.0


def no_server() -> DeviceError:
    return DeviceError("The sound server does not answer; is PulseAudio or pipewire-pulse running?")


@cache
def _binding() -> Any:
    """pulsectl, imported late: it loads libpulse, which not every system has."""
    with suppress(OSError):
        if sys.platform == "linux":
            import pulsectl

            return pulsectl
    return None


@contextmanager
def connected(client: str = "rtsep") -> Iterator[Connection]:
    """Whatever the server refuses in here is a `DeviceError`."""
    if not (pulsectl := _binding()):
        raise DeviceError("libpulse is missing; on Debian or Ubuntu: sudo apt install libpulse0")
    with pulsectl.Pulse(client, connect=False) as connection:
        try:
            connection.connect()  # given a timeout, pulsectl always waits it out; libpulse has one
            yield connection
        except (pulsectl.PulseError, pulsectl.PulseDisconnected) as error:
            if connection.connected:
                raise DeviceError(f"The sound server refused a request ({error}).") from None
            raise no_server() from None


def _default_input(name: str, default_sink: str, sources: list[Any]) -> str | None:
    """What is never meant is rtsep itself, or the speakers' sound for want of a microphone."""
    microphones = [each.name for each in sources if not each.monitor_of_sink_name]
    if name in _OWN:
        return microphones[0] if len(microphones) == 1 else None
    return name if microphones or name != f"{default_sink}.monitor" else None


def _describe(info: Any, host: str, *, is_source: bool, default: str | None) -> Device:
    return Device(
        number=0,
        name=info.description or info.name,
        host_api=host,
        inputs=info.channel_count if is_source else 0,
        outputs=0 if is_source else info.channel_count,
        sample_rate=RATE,
        default_input=is_source and info.name == default,
        default_output=not is_source and info.name == default,
        id=info.name,
        through_server=True,
        monitor_of=(info.monitor_of_sink_name or "") if is_source else "",
        channel_map=tuple(info.channel_list_raw),
    )


def list_devices() -> list[Device] | None:
    """Microphones, monitors and outputs, but not rtsep's own. `None` if there is no server."""
    try:
        with connected() as connection:
            about = connection.server_info()
            sources = [each for each in connection.source_list() if each.name not in _OWN]
            sinks = [each for each in connection.sink_list() if each.name not in _OWN]
    except DeviceError:
        return None
    host = "PipeWire" if "PipeWire" in about.server_name else "PulseAudio"
    sink = os.environ.get("PULSE_SINK") or about.default_sink_name
    source = os.environ.get("PULSE_SOURCE") or _default_input(
        about.default_source_name, about.default_sink_name, sources
    )
    sources.sort(key=lambda each: bool(each.monitor_of_sink_name))
    return [
        *(_describe(each, host, is_source=True, default=source) for each in sources),
        *(_describe(each, host, is_source=False, default=sink) for each in sinks),
    ]


def check_connected(device: Device) -> None:
    with connected() as connection:
        present = connection.source_list() if device.inputs else connection.sink_list()
    if not any(each.name == device.id for each in present):
        raise not_connected(device.name)


class ServerWatch:
    """A context manager whose thread follows the server, through restarts too.

    `on_change` gets the connection at first and after each change to one of the `facilities`, and
    the error when there is none. If it raises a `DeviceError`, the connection is made anew.
    """

    def __init__(
        self,
        client: str,
        facilities: tuple[str, ...],
        on_change: Callable[[Connection], object],
        on_error: Callable[[DeviceError], object],
    ) -> None:
        self._client, self._facilities = client, facilities
        self._on_change, self._on_error = on_change, on_error
        self._stopping, self._changed = threading.Event(), False
        self._listening: Connection | None = None
        self._lock = threading.Lock()
        self._thread = threading.Thread(target=self._run, name="rtsep server watch", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        with self._lock:
            if self._listening:
                self._listening.event_listen_stop()
        self._thread.join(PATIENCE_SECONDS)

    def _run(self) -> None:
        reported = ""
        while not self._stopping.is_set():
            try:
                with connected(self._client) as connection:
                    connection.event_callback_set(self._on_event)
                    connection.event_mask_set(*self._facilities)
                    self._changed = True
                    while self._wait(connection):
                        self._on_change(connection)
                        reported = ""
            except DeviceError as error:
                if str(error) != reported:
                    self._on_error(error)
                reported = str(error)
                self._stopping.wait(_RETRY_SECONDS if _binding() else None)

    def _on_event(self, _: object) -> None:
        self._changed = True
        raise _binding().PulseLoopStop

    def _wait(self, connection: Connection) -> bool:
        """For a change; false if it is time to stop."""
        self._listening = connection
        try:
            while not (self._changed or self._stopping.is_set()):
                connection.event_listen(_LISTENING_SECONDS)
        finally:
            with self._lock:
                self._listening = None
        self._changed = False
        return not self._stopping.is_set()
