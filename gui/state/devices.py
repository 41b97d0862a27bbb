"""Sound devices, under names that outlast replugging."""

import re
from collections import Counter
from dataclasses import dataclass, field

from rtsep.errors import DeviceError
from rtsep.hosts.devices.portaudio import Device, list_devices, rescan_devices

_ALSA_CARD = re.compile(r" \(hw:\d+,\d+\)$")  # its number shifts


@dataclass(frozen=True)
class Devices:
    """The system's defaults come first."""

    inputs: dict[str, Device] = field(default_factory=dict)
    outputs: dict[str, Device] = field(default_factory=dict)

    @classmethod
    def scan(cls) -> "Devices":
        found = list_devices()
        inputs = _by_name([device for device in found if device.inputs])
        outputs = _by_name([device for device in found if device.outputs])
        return cls(
            dict(sorted(inputs.items(), key=lambda item: not item[1].default_input)),
            dict(sorted(outputs.items(), key=lambda item: not item[1].default_output)),
        )

    @classmethod
    def rescan(cls) -> "Devices":
        """Only while no stream is open."""
        rescan_devices()
        return cls.scan()


def pick(devices: dict[str, Device], name: str) -> Device:
    if name not in devices:
        raise DeviceError(
            f"{name!r} is not connected; plug it in and reconnect, or choose another."
        )
    return devices[name]


def _by_name(devices: list[Device]) -> dict[str, Device]:
    named, seen = {}, Counter[str]()
    for device in devices:
        name = _ALSA_CARD.sub("", device.name)
        seen[name] += 1
        if seen[name] > 1:  # Windows lists each device once per host API
            name = f"{name} ({device.host_api} {seen[name]})"
        named[name] = device
    return named
