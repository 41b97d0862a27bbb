"""What a virtual microphone offers on any system."""

from contextlib import AbstractContextManager, nullcontext
from typing import Self

from rtsep.errors import DeviceError
from rtsep.hosts.devices.portaudio import Device

MIC_CHANNELS = 2


class VirtualMic:
    """An installed loopback device. Use as a context manager; `failure` is set if it must end."""

    def __init__(self, name: str, feed: Device) -> None:
        self.name, self.feed = name, feed  # what other programs choose, and what rtsep plays into
        self.failure: DeviceError | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def steerable(self, device: Device) -> Device:
        """The same device, by the one way into the server that `avoiding` can steer."""
        return self.feed if device.through_server else device

    def feeding(self) -> AbstractContextManager[None]:
        """Open the stream to `feed` in here."""
        return nullcontext()

    def avoiding(self) -> AbstractContextManager[None]:
        """Open every other stream in here."""
        return nullcontext()
