"""All the sound devices, and finding the one that is meant."""

from dataclasses import replace

from rtsep.errors import DeviceError
from rtsep.hosts.devices import portaudio
from rtsep.hosts.devices.device import Device, Direction, not_connected
from rtsep.hosts.devices.portaudio import ALSA_PLUGINS
from rtsep.hosts.devices.pulse import server


def list_devices() -> list[Device]:
    """With a sound server, its devices come first and its defaults are the only ones."""
    served = server.list_devices()
    if served is None:
        return portaudio.list_devices()
    direct = portaudio.list_devices() if portaudio.is_installed() else []
    return [
        *(replace(device, number=number) for number, device in enumerate(served, len(direct))),
        *(
            replace(device, default_input=False, default_output=False)
            for device in direct
            if device.name not in ALSA_PLUGINS
        ),
    ]


def default_device(devices: list[Device], direction: Direction) -> Device | None:
    """Without a sound server, any device is better than none."""
    offered = [device for device in devices if device.has(direction)]
    spare = [] if any(device.through_server for device in devices) else offered
    return next(iter([device for device in offered if device.is_default(direction)] or spare), None)


def find_device(query: str | None, direction: Direction) -> Device:
    """By number, by id, by name or part of one; `None` and "default" mean the system's default."""
    found = list_devices()
    devices = [device for device in found if device.has(direction)]
    if not devices:
        raise DeviceError(f"There is no sound {direction}; plug one in, or try `rtsep demo`.")
    text = (query or "default").strip().casefold()
    named = [device for device in devices if text in (device.name.casefold(), device.id.casefold())]
    if text == "default" or (text in ALSA_PLUGINS and not named):
        if default := default_device(found, direction):
            return default
        raise DeviceError(
            f"No real {direction} is the system's default; choose one from `rtsep devices`."
        )
    matches = [device for device in devices if text == str(device.number)]
    if not text.isdecimal():
        matches = named or [device for device in devices if text in device.name.casefold()]
    if not matches:
        raise DeviceError(f"No {direction} matches {query!r}; `rtsep devices` lists them.")
    # A headset's name is in its output's monitor too, and another host API may list it again.
    matches = [device for device in matches if not device.monitor_of] or matches
    matches = [device for device in matches if device.host_api == matches[0].host_api]
    if len(matches) > 1:
        choices = ", ".join(f"{device.number} ({device.name})" for device in matches)
        raise DeviceError(f"Several {direction}s match {query!r}; give a number: {choices}.")
    return matches[0]


def find_again(device: Device) -> Device:
    """The same device and no other, under the number that it has now."""
    if device.through_server:
        server.check_connected(device)
        return device
    direction: Direction = "input" if device.inputs else "output"
    for each in portaudio.list_devices():
        if each.id == device.id and each.has(direction):
            return each
    raise not_connected(device.name)
