"""What the window remembers, in one JSON file."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct, field
from platformdirs import user_config_path

from rtsep import limits
from rtsep.engine.mixer import Faders
from rtsep.hosts.route import BLOCK_FRAMES
from rtsep.output import replacing


class Input(Struct, frozen=True):
    kind: Literal["device", "file", "demo"]
    name: str = ""  # the device's id, because numbers shift on replugging; or the file's path


class Microphone(Struct):
    """A device as it was in use before a file or the demo took its place."""

    id: str
    channels: tuple[int, ...]
    preset: str


class Mix(Struct):
    """What the user made of one preset."""

    faders: Faders
    latency_ms: float | None = None


class Lesson(Struct):
    """One source that is being taught."""

    name: str = ""
    examples: list[str] = []  # paths of files and folders
    keep: bool = True  # or else it is to be removed


class WindowSettings(Struct):
    """Monitoring, muting, the bypass and the virtual microphone are left out: they start off."""

    input: Input | None = None
    input_channels: tuple[int, ...] = ()
    output: str = ""
    microphone: Microphone | None = None
    device_names: dict[str, str] = {}  # by id, for when a device is unplugged
    block_frames: Annotated[int, Meta(ge=int(limits.BLOCK.low), le=int(limits.BLOCK.high))] = (
        BLOCK_FRAMES
    )
    details: bool = False
    preset: str = ""  # a name or a path
    mixes: dict[str, Mix] = {}
    lessons: Annotated[list[Lesson], Meta(max_length=int(limits.SOURCES.high))] = []
    mixture: Lesson = field(default_factory=lambda: Lesson("mixture"))  # for "All together"
    recordings: str = ""
    geometry: bytes = b""


def settings_path() -> Path:
    return user_config_path("rtsep", appauthor=False) / "window.json"


def load_settings() -> WindowSettings:
    """A damaged file gives the defaults. It is set aside, as it says what was being taught."""
    path = settings_path()
    with suppress(OSError):
        try:
            data = path.read_bytes()  # an editor may have saved it with a byte-order mark
            return msgspec.json.decode(data.decode(json.detect_encoding(data)), type=WindowSettings)
        except (msgspec.DecodeError, ValueError, RecursionError):
            path.replace(path.with_suffix(".damaged"))
    return WindowSettings()


def save_settings(settings: WindowSettings) -> None:
    with replacing(settings_path(), force=True) as temporary:
        temporary.write_bytes(msgspec.json.format(msgspec.json.encode(settings)))
