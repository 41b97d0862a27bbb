"""Where live audio comes from and goes to."""

from dataclasses import dataclass

from rtsep.engine.graph import mix_routing, stem_routing
from rtsep.errors import DeviceError
from rtsep.hosts.devices.device import Device
from rtsep.hosts.virtual_mic.mic import VirtualMic
from rtsep.runtime.jit import Floats

BLOCK_FRAMES = 128


@dataclass(frozen=True)
class Route:
    source: Device
    sink: Device | None = None  # without one, nothing is played
    input_channels: tuple[int, ...] = ()  # counted from 1; by default the first two
    sample_rate: int | None = None  # by default the input's own
    block_frames: int = BLOCK_FRAMES
    virtual_mic: VirtualMic | None = None  # gets the mix too; the caller switches it on and off
    stems_out: bool = False  # the sink gets each stem on channels of its own, and not the mix
    heals: bool = False  # stay on these very devices, and wait for one that is lost

    def __post_init__(self) -> None:
        if self.sink and self.sink.id == self.source.monitor_of:
            raise DeviceError(
                f"{self.source.name!r} would hear itself on {self.sink.name!r}; "
                "choose another output."
            )
        if self.virtual_mic and self.virtual_mic.is_heard_on(self.source):
            raise DeviceError(
                f"{self.source.name!r} is the virtual microphone; choose another input."
            )

    def channel_indices(self) -> list[int]:
        chosen = self.input_channels or (1, 2)[: self.source.inputs]
        for channel in chosen:
            if not 1 <= channel <= self.source.inputs:
                raise DeviceError(
                    f"{self.source.name!r} has no input channel {channel}; "
                    f"choose from 1 to {self.source.inputs}."
                )
        return [channel - 1 for channel in chosen]

    def sink_routing(self, sources: int) -> Floats:
        channels, outputs = len(self.channel_indices()), self.sink.outputs if self.sink else 0
        if not (self.sink and self.stems_out):
            return mix_routing(channels, min(max(channels, 2), outputs))
        if sources * channels > outputs:
            raise DeviceError(
                f"The stems need {sources * channels} output channels and {self.sink.name!r} has "
                f"{outputs}; choose another output, or fewer input channels."
            )
        return stem_routing(channels, sources * channels)

    @property
    def shares_clock(self) -> bool:
        """Whether one duplex stream keeps both ends in step."""
        if not self.sink or self.sink.host_api != self.source.host_api:
            return False
        if self.source.through_server:  # its sources and sinks are apart
            return False
        return self.sink == self.source or "JACK" in self.source.host_api
