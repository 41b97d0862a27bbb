"""All that touches PortAudio: finding devices, and streams whose callback is a C function."""

import atexit
import os
import re
import shutil
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, redirect_stderr, suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Literal

from rtsep.errors import DeviceError

if TYPE_CHECKING:  # listing devices need not wait for numba
    from rtsep.engine.bridge import Bridge
    from rtsep.engine.rig import Rig

Direction = Literal["input", "output"]
# A sound server takes any rate, so PortAudio reports 44.1 kHz. Most run at this one.
SERVER_RATE = 48000
_PRIORITY = 60
_CLOSE_SECONDS = 1.0
_STALL_SECONDS = 2.0
_abandoned: list[object] = []
# Copies of the library that a dead server has left unfit to shut down. They stay loaded.
_wedged: list[Any] = []


@cache
def _sounddevice() -> Any:
    """Imported late: it loads PortAudio, which nothing but live audio needs."""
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


def _shut_down() -> bool:
    """False if that is unsafe: PortAudio aborts the process if its JACK server has gone."""
    sd = _sounddevice()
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
    sd = _sounddevice()
    if not _shut_down():  # it cannot start twice either, so a new copy takes over
        _wedged.append(sd._lib)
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
    sd = _sounddevice()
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


@contextmanager
def _real_time_priority() -> Iterator[None]:
    """A thread that starts here inherits it. ALSA's does; other hosts ask for themselves."""
    policy = None
    with suppress(AttributeError, OSError):  # not Linux, or not permitted
        previous = os.sched_getscheduler(0), os.sched_getparam(0)
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(_PRIORITY))
        policy = previous
    try:
        yield
    finally:
        if policy:
            os.sched_setscheduler(0, *policy)


class Stream:
    """A float32 stream. Each end is (device, channels); the caller keeps `user_data` alive.

    The callback advances `counter.frames`: when a server dies, the callbacks just stop.
    """

    def __init__(
        self,
        source: tuple[Device, int] | None,
        sink: tuple[Device, int] | None,
        sample_rate: int,
        block_frames: int,
        callback: int,
        user_data: int,
        counter: "Rig | Bridge",
    ) -> None:
        self._counter, self._seen_frames, self._idle_seconds = counter, 0, 0.0
        sd = _sounddevice()
        ends = [end for end in (source, sink) if end]
        self.name = " and ".join(dict.fromkeys(repr(device.name) for device, _ in ends))
        self._advice = f"its own rate is {ends[0][0].sample_rate} Hz"
        self._sample_rate = sample_rate
        self._through_server = any(device.through_server for device, _ in ends)
        self._on_jack, self._started = "JACK" in ends[0][0].host_api, False
        numbers, channels = [device.number for device, _ in ends], [count for _, count in ends]
        duplex = len(ends) == 2
        with self._errors():
            self._stream = sd._StreamBase(
                "duplex" if duplex else "input" if source else "output",
                device=numbers if duplex else numbers[0],
                channels=channels if duplex else channels[0],
                samplerate=sample_rate,
                blocksize=block_frames,
                dtype="float32",
                latency="low",
                callback=sd._ffi.cast("void *", callback),
                userdata=sd._ffi.cast("void *", user_data),
                wrap_callback=None,
            )
        reported = sum(self._stream.latency) if duplex else self._stream.latency
        # On JACK the report can be nonsense; each end holds at least one block.
        floor = len(ends) * block_frames / sample_rate
        self.latency_seconds: float = max(reported if 0 < reported < 2 else 0, floor)

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            with hushed():
                yield
        except _sounddevice().PortAudioError as error:
            cause = str(error.args[0]).rpartition(": ")[2]
            advice = self._advice if "sample rate" in cause else "is it plugged in, and free?"
            raise DeviceError(
                f"Cannot open {self.name} at {self._sample_rate} Hz: {cause}; {advice}"
            ) from None

    def start(self) -> None:
        # PortAudio spins until a server's client thread has run, so it must not outrank that.
        with self._errors(), nullcontext() if self._through_server else _real_time_priority():
            self._stream.start()
        self._started = True

    def watch(self, interval_seconds: float) -> None:
        """Call at this interval. Adding up intervals survives the process being suspended."""
        frames = self._counter.frames
        self._idle_seconds = (self._idle_seconds + interval_seconds) * (frames == self._seen_frames)
        self._seen_frames = frames
        if self._idle_seconds > _STALL_SECONDS:
            raise DeviceError(
                f"Lost {self.name}: no audio for {_STALL_SECONDS:g} s; "
                "reconnect it and start again."
            )

    def _is_running(self) -> bool:
        frames, deadline = self._counter.frames, time.monotonic() + _CLOSE_SECONDS
        while self._counter.frames == frames and time.monotonic() < deadline:
            time.sleep(0.002)
        return self._counter.frames != frames

    @property
    def load(self) -> float:
        """The share of the time that the callback takes."""
        return float(self._stream.cpu_load)

    def close(self, rig: "Rig", owner: object) -> None:
        """PortAudio waits for ever on a dead server, and aborts if a new JACK server then starts.

        Such a stream is left open and silent, with `owner` alive in case its callback runs again.
        """
        if not (self._on_jack and self._started) or self._is_running():
            closer = threading.Thread(target=self._stream.close, daemon=True)
            closer.start()
            closer.join(_CLOSE_SECONDS)
            if not closer.is_alive():
                return
        rig.routing[:] = 0
        _abandoned.append((owner, self))
        _wedged.append(_sounddevice()._lib)
