"""PortAudio itself: loading it, shutting it down safely, and finding its devices."""

import atexit
import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from rtsep.errors import DeviceError

Direction = Literal["input", "output"]
# A sound server takes any rate, so PortAudio reports 44.1 kHz. Most run at this one.
SERVER_RATE = 48000
# Copies of the library that a dead server has left unfit to shut down. They stay loaded.
_wedged: list[Any] = []


@cache
def library() -> Any:
    """sounddevice, imported late: it loads PortAudio, which nothing but live audio needs."""
    try:
        import sounddevice
    except OSError:
        raise DeviceError(
            "PortAudio is not installed; on Debian or Ubuntu: sudo apt install libportaudio2"
        ) from None
    atexit.unregister(sounddevice._exit_handler)
    atexit.register(_shut_down)
    return sounddevice


@contextmanager
def hushed() -> Iterator[None]:
    """Only Python writes to standard error in here.

    At a failure PortAudio prints its own source code there, and ALSA prints every underrun.
    """
    with ExitStack() as stack:
        with suppress(OSError), open(os.devnull, "wb") as nowhere:  # a window may have no stderr
            previous = os.dup(2)
            stack.callback(os.close, previous)
            stack.callback(os.dup2, previous, 2)
            if sys.stderr is sys.__stderr__:
                kept = stack.enter_context(open(previous, "w", 1, errors="replace", closefd=False))
                stack.enter_context(redirect_stderr(kept))
            os.dup2(nowhere.fileno(), 2)
        yield


def mark_wedged() -> None:
    """The copy of the library that is in use must never be shut down."""
    _wedged.append(library()._lib)


def _shut_down() -> bool:
    """False if that is unsafe: PortAudio aborts the process if its JACK server has gone."""
    sd = library()
    if sd._lib in _wedged:
        return False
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
    if not _shut_down():  # it cannot start twice either, so a new copy takes over
        mark_wedged()
        if not os.path.isabs(sd._libname):  # Linux names the library without its folder
            maps = Path("/proc/self/maps").read_text()
            sd._libname = re.findall(r"/.*/libportaudio.*", maps)[0]
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            sd._lib = sd._ffi.dlopen(shutil.copy(sd._libname, folder))
    sd._initialize()


@dataclass(frozen=True)
class Device:
    number: int
    name: str
    host_api: str
    inputs: int
    outputs: int
    sample_rate: int
    default_input: bool
    default_output: bool
    through_server: bool = False  # it is one of ALSA's names for PulseAudio or PipeWire


def _mark_server(devices: list[Device]) -> Iterator[Device]:
    plugins = {x.name for x in devices if x.host_api == "ALSA"} & {"pulse", "pipewire"}
    for device in devices:
        if plugins and device.name in (*plugins, "default"):
            # PipeWire's own plugin stalls when its cycle is longer than our buffer, as in a VM.
            best = device.name == ("pulse" if "pulse" in plugins else "default")
            device = replace(device, default_input=best, default_output=best)
            device = replace(device, sample_rate=SERVER_RATE, through_server=True)
        yield device


def list_devices() -> list[Device]:
    sd = library()
    devices = [
        Device(
            number=info["index"],
            name=info["name"],
            host_api=sd.query_hostapis(info["hostapi"])["name"],
            inputs=info["max_input_channels"],
            outputs=info["max_output_channels"],
            sample_rate=round(info["default_samplerate"]),
            default_input=info["index"] == sd.default.device["input"],
            default_output=info["index"] == sd.default.device["output"],
        )
        for info in sd.query_devices()
    ]
    return list(_mark_server(devices))


def find_device(query: str | None, direction: Direction) -> Device:
    """By number, by name or part of one; `None` and "default" mean the system's default."""
    devices = [device for device in list_devices() if getattr(device, f"{direction}s")]
    if not devices:
        raise DeviceError(f"There is no sound {direction}; plug one in, or try `rtsep demo`.")
    text = (query or "default").strip().casefold()
    defaults = [device for device in devices if getattr(device, f"default_{direction}")]
    if text == "default":
        return (defaults or devices)[0]
    matches = [device for device in devices if text == str(device.number)]
    if not text.isdecimal():
        matches = [device for device in devices if text == device.name.casefold()]
        matches = matches or [device for device in devices if text in device.name.casefold()]
    if not matches:
        raise DeviceError(f"No {direction} matches {query!r}; `rtsep devices` lists them.")
    # Windows lists each device once per host API, and the first is the one that always opens.
    matches = [device for device in matches if device.host_api == matches[0].host_api]
    if len(matches) > 1:
        choices = ", ".join(f"{device.number} ({device.name})" for device in matches)
        raise DeviceError(f"Several {direction}s match {query!r}; give a number: {choices}.")
    return matches[0]
