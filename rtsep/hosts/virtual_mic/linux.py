"""The virtual microphone on Linux: modules loaded into PulseAudio or PipeWire."""

import os
from contextlib import AbstractContextManager, ExitStack, suppress
from typing import Self

from rtsep.errors import DeviceError
from rtsep.hosts.devices import pulse
from rtsep.hosts.devices.portaudio import SERVER_RATE, Device
from rtsep.hosts.devices.pulse import Side, pactl
from rtsep.hosts.virtual_mic.mic import VirtualMic

_MIC, _FEED, _INPUT = "rtsep", "rtsep_feed", "rtsep_input"
_OWN_DEVICES = {_MIC, _FEED, f"{_FEED}.monitor"}
_LISTENER, _FEEDER = "rtsep live", "rtsep virtual microphone"  # the names of our streams
# Each is a module and its arguments. Without `norewinds`, an idle sink runs two seconds ahead.
_MODULES = (
    f"module-null-sink sink_name={_FEED} rate={SERVER_RATE} format=float32le norewinds=1 "
    f"channel_map=front-left,front-right sink_properties=device.description={_FEED}",
    f"module-remap-source source_name={_MIC} master={_FEED}.monitor "
    f"source_properties=device.description={_MIC}",
)
# When its default source changes, PulseAudio moves whatever records from it, but no filter.
_ANCHOR = f"module-remap-source source_name={_INPUT} source_properties=device.description={_INPUT}"


class _ServerMic(VirtualMic):
    """A null sink, whose sound the server offers as a source."""

    def __init__(self, feed: Device, anchored: bool) -> None:
        super().__init__(_MIC, feed)
        self._anchored = anchored

    def __enter__(self) -> Self:
        if _is_fed():
            raise DeviceError("Another rtsep has the virtual microphone; stop that one first.")
        _remove()
        # Chosen first, because the server may make the new devices its defaults.
        self._homes: dict[Side, str] = {
            side: os.environ.get(f"PULSE_{side.upper()}") or pactl(f"get-default-{side}")
            for side in pulse.STREAMS_OF
        }
        if not any(self._homes["source"] in row for row in pulse.table("sources")):
            raise DeviceError(
                f"The sound server has no real input {self._homes['source']!r}; "
                "plug one in, or choose another."
            )
        with ExitStack() as stack:
            for module in _MODULES:
                stack.callback(_unload, pactl("load-module", *module.split()))
            if self._anchored:
                master, self._homes["source"] = f"master={self._homes['source']}", _INPUT
                stack.callback(_unload, pactl("load-module", *_ANCHOR.split(), master))
            stack.enter_context(pulse.subscribed(self._guard))
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def feeding(self) -> AbstractContextManager[None]:
        return pulse.connecting(_FEEDER, {"sink": _FEED})

    def avoiding(self) -> AbstractContextManager[None]:
        return pulse.connecting(_LISTENER, self._homes)

    def _guard(self, event: str) -> None:
        """PulseAudio moves streams when its default changes or their device goes.

        Ours go back, or rtsep would listen to itself, or play the feed on the speakers.
        """
        try:
            for side, kind in pulse.STREAMS_OF.items():
                if f" on {kind} " in event:
                    self._move_streams_back(side)
        except DeviceError:
            self.failure = DeviceError(
                "The sound server lost the input, the output or the virtual microphone; "
                "reconnect it and start again."
            )

    def _move_streams_back(self, side: Side) -> None:
        move = f"move-{pulse.STREAMS_OF[side]}"
        for number, device, application, _ in pulse.streams(side):
            if application == _FEEDER and device != _FEED:
                pactl(move, number, _FEED)
            elif application == _LISTENER and device in _OWN_DEVICES:
                pactl(move, number, self._homes[side])
            elif application == _LISTENER:
                self._homes[side] = device


def _is_fed() -> bool:
    return any(stream.application == _FEEDER for stream in pulse.streams("sink"))


def _unload(module_number: str) -> None:
    with suppress(DeviceError):  # it has gone already, perhaps with the server
        pactl("unload-module", module_number)


def _remove() -> None:
    for number, *description in reversed(pulse.table("modules")):
        if " ".join(description).startswith((*_MODULES, _ANCHOR)):
            _unload(number)


def remove_leftovers() -> None:
    """Remove a virtual microphone that a crash has left, if there is a server to ask."""
    with suppress(DeviceError):
        if not _is_fed():
            _remove()


def plan_server_mic(source: Device, devices: list[Device]) -> VirtualMic:
    anchored = "PipeWire" not in pactl("info") and source.through_server
    for device in devices:
        if device.name == "pulse":
            return _ServerMic(device, anchored)
    raise DeviceError(
        "The virtual microphone needs ALSA's pulse plugin; "
        "on Debian or Ubuntu: sudo apt install libasound2-plugins"
    )
