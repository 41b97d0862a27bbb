"""PortAudio itself: loading it, shutting it down safely, and finding its devices."""

import atexit
import os
import re
import shutil
import threading
from collections import Counter
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rtsep.errors import DeviceError
from rtsep.hosts.devices import alsa, windows
from rtsep.hosts.devices.device import Device
from rtsep.hosts.devices.hush import hushed

# ALSA's ways into a sound server. Each stands for whatever is the default at the moment.
ALSA_PLUGINS = ("default", "pulse", "pipewire")
_ALSA_CARD = re.compile(r" \(hw:\d+,\d+\)$")  # its number shifts
_scanning = threading.RLock()
# Copies of the library that a dead server has left unfit to shut down. They stay loaded.
_wedged: list[Any] = []


def _not_started(error: object) -> DeviceError:
    cause = str(error).removeprefix("Error initializing PortAudio: ")
    return DeviceError(f"The sound system did not start ({cause}); is its service running?")


@cache
def library() -> Any:
    """sounddevice, imported late: it loads PortAudio, which nothing but live audio needs."""
    alsa.keep_quiet()
    windows.open_com_to_every_thread()
    try:
        import sounddevice
    except OSError:
        raise DeviceError(
            "PortAudio is not installed; on Debian or Ubuntu: sudo apt install libportaudio2"
        ) from None
    except Exception as error:  # a PortAudioError, whose class went with the failed import
        raise _not_started(error) from None
    atexit.unregister(sounddevice._exit_handler)
    atexit.register(_shut_down)
    return sounddevice


def is_installed() -> bool:
    try:
        return bool(library())
    except DeviceError:
        return False


def mark_wedged() -> None:
    """The copy of the library that is in use must never be shut down."""
    _wedged.append(library()._lib)


def _shut_down() -> bool:
    """False if that is unsafe: PortAudio aborts the process if its JACK server has gone."""
    sd = library()
    if sd._lib in _wedged:
        return False
    if not sd._initialized:
        return True
    if jack := next((device for device in list_devices() if "JACK" in device.host_api), None):
        kind = sd.RawInputStream if jack.inputs else sd.RawOutputStream
        try:
            with hushed():  # a stream opens only while the server lives
                kind(device=jack.number, channels=1).close()
        except sd.PortAudioError:
            return False
    sd._terminate()
    return True


def rescan_devices() -> None:
    """Look for devices again. Close every stream first; `Device`s from before are then stale."""
    sd = library()
    with _scanning, hushed():
        if not _shut_down():  # it cannot start twice either, so a new copy takes over
            mark_wedged()
            sd._initialized = 0
            if not os.path.isabs(sd._libname):  # Linux names the library without its folder
                maps = Path("/proc/self/maps").read_text()
                sd._libname = re.findall(r"/.*/libportaudio.*", maps)[0]
            with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                sd._lib = sd._ffi.dlopen(shutil.copy(sd._libname, folder))
        try:
            sd._initialize()
        except sd.PortAudioError as error:
            raise _not_started(error) from None


def list_devices() -> list[Device]:
    """As they were at the first call, or at the last `rescan_devices`; if that failed, none."""
    sd, devices, seen = library(), [], Counter[object]()
    with _scanning:
        if not sd._initialized:
            return []
        apis = sd.query_hostapis()
        preferred = windows.preferred_api(apis)
        defaults = preferred or apis[sd.default.hostapi]
        for info in sd.query_devices():
            host_api = apis[info["hostapi"]]["name"]
            if preferred and host_api in windows.OLDER_APIS:
                continue
            name = _ALSA_CARD.sub("", info["name"])
            uses = [(name, side) for side in ("input", "output") if info[f"max_{side}_channels"]]
            seen.update(uses)  # two of one model have one name
            count = max((seen[use] for use in uses), default=1)
            device = Device(
                number=info["index"],
                name=info["name"],
                host_api=host_api,
                inputs=info["max_input_channels"],
                outputs=info["max_output_channels"],
                sample_rate=round(info["default_samplerate"]),
                default_input=info["index"] == defaults["default_input_device"],
                default_output=info["index"] == defaults["default_output_device"],
                id=name if count == 1 else f"{name} ({host_api} {count})",
            )
            devices.append(device)
    return devices
