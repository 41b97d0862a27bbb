"""What a virtual microphone offers on any system."""

from typing import Self

from rtsep.errors import DeviceError
from rtsep.hosts.devices.device import Device

MIC_CHANNELS = 2


def parting_warning(programs: list[str]) -> str:
    """For when it goes from under its listeners."""
    return (
        f"Without the virtual microphone, {', '.join(programs)} may get another microphone, "
        "with all its noise."
    )


class VirtualMic:
    """A context manager. Inside it, the microphone carries what `feed` plays, or else silence."""

    def __init__(self, name: str, feed: Device) -> None:
        self.name, self.feed = name, feed  # what other programs choose, and what rtsep plays into
        self.outage: DeviceError | None = None  # why it does not exist at the moment

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def is_heard_on(self, source: Device) -> bool:
        """Whether rtsep would listen to itself on this input."""
        return False

    def listeners(self) -> list[str]:
        """The programs that are recording from it, where the system tells."""
        return []
