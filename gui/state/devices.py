"""The sound devices as the window offers them, kept up to date."""

import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from PyQt5.QtCore import QObject, pyqtSignal

from rtsep.gui.state.jobs import Worker
from rtsep.hosts.devices.device import Device, Direction
from rtsep.hosts.devices.listing import default_device, list_devices
from rtsep.hosts.devices.portaudio import ALSA_PLUGINS, rescan_devices
from rtsep.hosts.devices.pulse.server import ServerWatch


@dataclass(frozen=True)
class Side:
    """The inputs or the outputs, by id."""

    devices: dict[str, Device] = field(default_factory=dict)
    default: str = ""

    @classmethod
    def of(cls, found: list[Device], direction: Direction) -> "Side":
        default = default_device(found, direction)
        devices = {device.id: device for device in found if device.has(direction)}
        return cls(devices, default.id if default else "")

    def resolve(self, chosen: str) -> str:
        """A name for whatever is the default becomes the device that is the default now.

        On Linux it means the sound server's, so no card stands in for a server that is late.
        """
        default = self.devices.get(self.default)
        if chosen in self.devices or chosen not in ALSA_PLUGINS or not default:
            return chosen
        return default.id if default.through_server or sys.platform != "linux" else chosen

    def labels(self, chosen: str) -> dict[str, str]:
        """A sound server holds the cards, so with one, ALSA's names for them are left out."""
        served = any(device.through_server for device in self.devices.values())
        names = {
            key: device.name if device.through_server else key
            for key, device in self.devices.items()
            if key == chosen or not (served and device.host_api == "ALSA")
        }
        counts = Counter(names.values())
        return {key: f"{x} ({key})" if counts[x] > 1 else x for key, x in names.items()}


class Devices(QObject):
    """A sound server tells of its changes. PortAudio has to be made to look."""

    changed = pyqtSignal()
    failed = pyqtSignal(Exception)
    _server_changed = pyqtSignal()

    def __init__(self, parent: QObject, worker: Worker) -> None:
        super().__init__(parent)
        self.inputs, self.outputs = Side(), Side()
        self.scanned = False
        self._worker, self._pending, self._stale = worker, 0, False
        self._server_changed.connect(self.scan)

        def tell(_: object) -> None:
            self._server_changed.emit()

        self.server_watch = ServerWatch("rtsep", ("source", "sink", "server"), tell, tell)

    @property
    def is_looking(self) -> bool:
        return bool(self._pending)

    @property
    def has_server(self) -> bool:
        return any(device.through_server for device in self._all())

    @property
    def has_jack(self) -> bool:
        return any("JACK" in device.host_api for device in self._all())

    def _all(self) -> list[Device]:
        return [*self.inputs.devices.values(), *self.outputs.devices.values()]

    def scan(self) -> None:
        """A burst of changes, as from a volume slider, makes two scans at most."""
        self._stale = bool(self._pending)
        if not self._pending:
            self._submit(list_devices)

    def rescan(self) -> None:
        """Only while no stream is open, or about to be."""

        def look_again() -> list[Device]:
            rescan_devices()
            return list_devices()

        self._submit(look_again)

    def _submit(self, look: Callable[[], list[Device]]) -> None:
        def do_without(error: Exception) -> None:
            first = not self.scanned
            self._adopt([])
            if first:
                self.failed.emit(error)

        self._pending += 1
        self._worker.submit(look, self._adopt, do_without)

    def _adopt(self, found: list[Device]) -> None:
        before = self.inputs, self.outputs, self.scanned
        self.inputs, self.outputs = Side.of(found, "input"), Side.of(found, "output")
        self.scanned, self._pending = True, self._pending - 1
        if self._stale:
            self.scan()
        if before != (self.inputs, self.outputs, self.scanned):
            self.changed.emit()
