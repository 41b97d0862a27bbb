"""A sound device, whichever library reaches it."""

from dataclasses import dataclass
from typing import Literal

from rtsep.errors import DeviceError

Direction = Literal["input", "output"]


@dataclass(frozen=True)
class Device:
    number: int
    name: str  # as the desktop shows it
    host_api: str
    inputs: int
    outputs: int
    sample_rate: int
    default_input: bool
    default_output: bool
    id: str  # outlasts replugging, and is no other input's or no other output's
    through_server: bool = False  # it is a source or a sink of PulseAudio or PipeWire
    monitor_of: str = ""  # the id of the output whose sound this input carries
    channel_map: tuple[int, ...] = ()  # the server's channel positions

    def has(self, direction: Direction) -> bool:
        return bool(self.inputs if direction == "input" else self.outputs)

    def is_default(self, direction: Direction) -> bool:
        return self.default_input if direction == "input" else self.default_output


End = tuple[Device, int]  # of a stream: a device, and how many of its first channels


def not_connected(name: str) -> DeviceError:
    return DeviceError(f"{name!r} is not connected; plug it in, or choose another.")
