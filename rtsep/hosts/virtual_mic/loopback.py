"""The virtual microphone on macOS and Windows: an installed loopback driver."""

import re
import sys

from rtsep.errors import DeviceError
from rtsep.hosts.devices.device import Device
from rtsep.hosts.virtual_mic.mic import MIC_CHANNELS, VirtualMic

_LOOPBACK = re.compile(r"BlackHole|VB-Cable|CABLE (In|Out)put", re.IGNORECASE)


class _LoopbackMic(VirtualMic):
    def is_heard_on(self, source: Device) -> bool:
        return bool(_LOOPBACK.search(source.name))


def find_loopback(devices: list[Device]) -> VirtualMic:
    feeds = [x for x in devices if _LOOPBACK.search(x.name) and x.outputs >= MIC_CHANNELS]
    if not feeds:
        driver = (
            "BlackHole (brew install blackhole-2ch)"
            if sys.platform == "darwin"
            else "VB-Cable (https://vb-audio.com/Cable)"
        )
        raise DeviceError(f"The virtual microphone needs a loopback device; install {driver}.")
    return _LoopbackMic(feeds[0].name.replace("CABLE Input", "CABLE Output"), feeds[0])
